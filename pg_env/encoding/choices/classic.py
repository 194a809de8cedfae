"""The columns about power plants, in any edition but Outpost."""

from pg_env.components.limits import MAX_FUELS
from pg_env.encoding.choices import columns as at
from pg_env.encoding.choices.columns import ClassicCompany, ClassicProgress, Fuel, Outcome, OwnPlant, Plant
from pg_env.encoding.choices.fuel import note_fuel_market, write_fuels, write_tokens
from pg_env.encoding.choices.prospects import note_prospects
from pg_env.encoding.choices.state import ChoiceLookups, Listing, Prospects, details_of, near
from pg_env.encoding.intrinsics import row_at
from pg_env.engine.classic import mines, plants
from pg_env.engine.classic.bills import ALL_PLANTS, SOLD_OUT, fuel_bill, replaced_plant, token_worth
from pg_env.engine.classic.building import every_city_has_a_house
from pg_env.engine.classic.fuel import burns_fuel
from pg_env.engine.classic.outages import houses_before_outage
from pg_env.engine.classic.plants import burned_by, burned_by_slots
from pg_env.engine.classic.state import HYBRID, MAX_PLANTS, Rules, State
from pg_env.engine.moves import argument_of, so_many
from pg_env.engine.state import BUILD, BUY, DROP, JUMP, NO_CARD, RESOURCES, SCRAP, STEP_3, TRANSFORMER, has
from pg_env.support.intrinsics import copy_into
from pg_env.support.jit import entry, kernel
from pg_env.support.structs import Array

_URANIUM_ROW = MAX_FUELS - 1


@kernel
def note_companies(s: State, r: Rules, p: Prospects) -> None:
    """Note the going prices of fuel, and each player's plants and prospects."""
    note_fuel_market(s, r, p)
    if r.round1_needs_jump and s.round_number == 1:
        s.next_houses_known = 0  # The prices of this round's houses do not hold in the next.
    for seat in range(r.players):
        if r.one_token_at_a_time and s.phase == RESOURCES:
            p.supplied[seat] = not has(s.buying, seat)
        missing = 0
        for fuel in range(MAX_FUELS):
            missing += so_many(fuel, plants.tokens_missing(s, r, seat, fuel))
        p.missing[seat] = missing
        p.replaced[seat] = replaced_plant(s, r, seat)
        capacity = plants.capacity(s, r, seat)
        bill = bill_with(s, r, p, seat, NO_CARD)
        ready = plants.best_output(s, r, seat) if bill else capacity
        note_prospects(s, p, seat, capacity, ready, bill)


@kernel
def _is_plant(r: Rules, card: int) -> bool:
    return NO_CARD < card < STEP_3 and not r.mine_output[card]


@kernel
def capacity_with(s: State, r: Rules, p: Prospects, seat: int, card: int) -> int:
    """Return the seat's capacity if it bought this card, and scrapped its weakest plant for it."""
    if _is_plant(r, card):
        return p.capacity[seat] + r.powers[card] - plants.plant_output(s, r, p.replaced[seat])
    return p.capacity[seat] + (card == TRANSFORMER)


@kernel
def bill_with(s: State, r: Rules, p: Prospects, seat: int, card: int) -> int:
    """Return the cost of the fuel that the seat would then lack to run all its plants."""
    burned = burned_by_slots(s, r, seat, ALL_PLANTS)
    if _is_plant(r, card):
        burned += burned_by(r, card) - burned_by(r, p.replaced[seat])
    return fuel_bill(s, r, seat, burned, SOLD_OUT)[0]


@kernel
def biggest_card(s: State, r: Rules, seat: int) -> int:
    """Return the number that breaks a tie in the player order."""
    return r.number[plants.biggest_plant(s, seat)]


@kernel
def city_bonus(s: State, r: Rules, kind: int, city: int) -> int:
    """Count what a house brings beside the city, less what it costs beside money."""
    bonus = 0
    if r.cheaper_fuels[city] > 0:
        bonus += 1
    if r.allows_uranium[city] and not has(s.uranium_buyers, s.seat):
        bonus += 1
    if kind == JUMP and not (r.round1_needs_jump and s.round_number == 1):
        bonus -= 1
    if r.outage_penalty and s.decision == BUILD and houses_before_outage(s, r) <= 0:
        bonus -= 1
    return bonus


@kernel
def write_card(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, card: int, start: int) -> None:
    """Describe a plant, a mine or a promo card."""
    copy_into(p.numbers[start:], lookups.plants[card])
    if card > STEP_3:
        return
    out = row_at(Plant, p.numbers, start, 0)
    if r.mine_output[card]:
        out.profit = r.mine_output[card] * mines.uranium_price(s, r) / 40
        return
    kind = r.fuel_of[card]
    burns = r.burns[card]
    out.run_cost = burns * p.price[kind] / 16
    out.shortage = near(p.shortage[kind] + burns, 6) * (burns > 0)
    out.profit = (r.payments[min(r.powers[card], 20)] - r.payments[0] - burns * p.price[kind]) / 40


@entry
def fill_plants(rules: Array, lookups: Array) -> None:
    """Write the columns of each card that never change."""
    r = rules[0]
    table = lookups[0].plants
    for card in range(STEP_3 + 1):
        out = row_at(Plant, table, 0, card)
        out.number = r.number[card] / 30
        out.powers = r.powers[card] / 4
        out.powers_over_4 = max(r.powers[card] - 4, 0) / 2
        for fuel in range(r.fuel_count):
            if burns_fuel(r, card, fuel):
                out.burns[lookups[0].fuel_row[fuel]] = (1 + r.burns[card]) / 3
    for card in range(TRANSFORMER, len(table)):
        out = row_at(Plant, table, 0, card)
        out.promo = 1
        out.burns[(card - TRANSFORMER) % MAX_FUELS] = -1


@kernel
def write_company(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, row: int) -> None:
    """Describe the plants and the fuel of the player in a row."""
    out = row_at(ClassicCompany, p.numbers, at.COMPANIES, row)
    seat = p.seats[row]
    weakest = 99
    strongest = 0
    running_cost = 0
    for slot in range(MAX_PLANTS):
        card = s.plants[seat, slot]
        weakest = min(weakest, r.powers[card])
        strongest = max(strongest, r.powers[card])
        running_cost += r.burns[card] * p.price[r.fuel_of[card]]
    out.weakest = weakest / 3
    out.middle = (p.capacity[seat] - weakest - strongest) / 4
    out.strongest = strongest / 5
    out.running_cost = running_cost / 40
    replaced = p.replaced[seat]
    out.replaced_cost = r.burns[replaced] * p.price[r.fuel_of[replaced]] / 16
    for fuel in range(r.fuel_count):
        burned = s.burned[seat, fuel] + s.burned[seat, HYBRID] * r.hybrid[fuel] / 2
        out.burns[lookups.fuel_row[fuel]] = burned / 3
        out.holds[lookups.fuel_row[fuel]] = s.fuel[seat, fuel] / 4
    if _shows_mines(r):
        out.holds[_URANIUM_ROW] = mines.mine_output(s, r, seat) / 4
    out.promos = has(s.supply_contract, seat) + has(s.warehouse, seat) / 2


@kernel
def _shows_mines(r: Rules) -> bool:
    """Where there are mines, no plant burns uranium, so its row is free unless a fourth fuel takes it."""
    return r.mine_count > 0 and r.fuel_count < MAX_FUELS


@kernel
def write_supply(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    """Write the fuels, and the columns of the game's progress that Outpost lacks."""
    progress = row_at(ClassicProgress, p.numbers, at.PROGRESS, 0)
    progress.sold = s.sold
    progress.discounted = s.discounted > 0
    progress.depleted_twice = s.depleted_twice
    if s.decision == DROP and has(s.warehouse, s.seat):
        progress.drops_left = s.drops_left / 4
    if r.full_map_starts_step2 and s.step == 1 and every_city_has_a_house(s, r):
        progress.step_2_near = 1
        progress.step_2_due = 1
    write_fuels(s, r, lookups, p)
    if _shows_mines(r):
        uranium = row_at(Fuel, p.numbers, at.SUPPLY, _URANIUM_ROW)
        uranium.price_after[0] = mines.uranium_price(s, r) / 6
        uranium.on_market = min(s.uranium_market, 16) / 8


@kernel
def write_choice(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    """Describe a choice that is neither a card on sale nor a city."""
    if s.decision == BUY:
        write_tokens(s, r, lookups, p, c, i)
    elif s.decision == DROP:
        outcome = row_at(Outcome, p.numbers, details_of(i) - at.PRICE_SIZE + at.OUTCOME, 0)
        outcome.dropped_worth = token_worth(s, r, argument_of(c.choices[i])) / 8
    else:
        _write_own_plant(s, r, lookups, p, argument_of(c.choices[i]), details_of(i))


@kernel
def _write_own_plant(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, slot: int, start: int) -> None:
    """Describe one of the mover's plants, and what doing without it would change."""
    seat = s.seat
    card = s.plants[seat, slot]
    write_card(s, r, lookups, p, card, start)
    out = row_at(OwnPlant, p.numbers, start + at.CARD_SIZE, 0)
    new = s.lot if s.decision == SCRAP else NO_CARD
    output = plants.plant_output(s, r, card)
    burned = burned_by_slots(s, r, seat, ALL_PLANTS & ~(1 << slot)) + burned_by(r, new)
    capacity = p.capacity[seat] - output + r.powers[new]
    out.bill = fuel_bill(s, r, seat, burned, SOLD_OUT)[0] / 20
    out.capacity_over_cities = near(capacity - s.cities[seat], 4)
    out.capacity_over_end = near(capacity - r.end_cities, 3)
    out.over_weakest = output - plants.plant_output(s, r, p.replaced[seat])
    for fuel in range(MAX_FUELS):
        out.stock += burns_fuel(r, card, fuel) * s.fuel[seat, fuel] * p.price[fuel] / 20
