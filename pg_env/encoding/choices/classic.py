"""The columns about power plants and fuel."""

from pg_env.components.limits import MAX_FUELS
from pg_env.encoding.choices import columns as at
from pg_env.encoding.choices.columns import (
    ClassicCompany,
    ClassicProgress,
    Fuel,
    Outcome,
    OwnPlant,
    Plant,
    Tokens,
)
from pg_env.encoding.choices.prospects import (
    ChoiceLookups,
    Listing,
    Prospects,
    details_of,
    houses_for,
    near,
    note_prospects,
)
from pg_env.encoding.intrinsics import row_at
from pg_env.engine.classic import plants
from pg_env.engine.classic.bills import (
    ALL_PLANTS,
    SOLD_OUT,
    fuel_bill,
    replaced_plant,
    token_price,
    token_worth,
)
from pg_env.engine.classic.fuel import burns_fuel, refill_of
from pg_env.engine.classic.plants import burned_by, burned_by_slots
from pg_env.engine.classic.state import ANY_FUEL, HYBRID, MAX_PLANTS, Rules, State
from pg_env.engine.moves import NO_MOVE, argument_of, count_of, so_many, tokens_of
from pg_env.engine.state import BUY, DROP, NO_CARD, SCRAP, STEP_3, TRANSFORMER, has
from pg_env.support.intrinsics import copy_into
from pg_env.support.jit import entry, kernel
from pg_env.support.structs import Array


@kernel
def note_companies(s: State, r: Rules, p: Prospects) -> None:
    _note_fuel_market(s, r, p)
    for seat in range(r.players):
        capacity, bill = plants.capacity(s, r, seat), bill_with(s, r, p, seat, NO_CARD)
        missing = 0
        for fuel in range(MAX_FUELS):
            missing += so_many(fuel, plants.tokens_missing(s, r, seat, fuel))
        p.replaced[seat], p.missing[seat] = replaced_plant(s, r, seat), missing
        note_prospects(s, p, seat, capacity, plants.best_output(s, r, seat) if bill else capacity, bill)


@kernel
def _note_fuel_market(s: State, r: Rules, p: Prospects) -> None:
    """Note each fuel's going price, and by how much the table burns more than is refilled."""
    for kind in (HYBRID, ANY_FUEL):
        p.price[kind] = p.shortage[kind] = SOLD_OUT
    for fuel in range(r.fuel_count):
        burned = 0
        for company in range(r.players + r.trust):
            burned += 2 * s.burned[company, fuel] + s.burned[company, HYBRID] * r.hybrid[fuel]
        p.shortage[fuel] = burned // 2 - refill_of(s, r, fuel, s.step)
        p.price[fuel] = token_price(s, r, p.seat, fuel, 1 + burned // 4, SOLD_OUT)
        for kind in (HYBRID, ANY_FUEL):
            if kind == ANY_FUEL or r.hybrid[fuel]:
                p.price[kind] = min(p.price[kind], p.price[fuel])
                p.shortage[kind] = min(p.shortage[kind], p.shortage[fuel])


@kernel
def capacity_with(s: State, r: Rules, p: Prospects, seat: int, card: int) -> int:
    """Return the seat's capacity if it bought this card, and scrapped its weakest plant for it."""
    if card >= STEP_3:
        return p.capacity[seat] + (card == TRANSFORMER)
    return p.capacity[seat] + r.powers[card] - plants.plant_output(s, r, p.replaced[seat])


@kernel
def bill_with(s: State, r: Rules, p: Prospects, seat: int, card: int) -> int:
    burned = burned_by_slots(s, r, seat, ALL_PLANTS)
    if NO_CARD < card < STEP_3:
        burned += burned_by(r, card) - burned_by(r, p.replaced[seat])
    return fuel_bill(s, r, seat, burned, SOLD_OUT)[0]


@kernel
def biggest_card(s: State, r: Rules, seat: int) -> int:
    return r.number[plants.biggest_plant(s, seat)]


@kernel
def city_bonus(s: State, r: Rules, city: int) -> int:
    return (r.cheaper_fuels[city] > 0) + (r.allows_uranium[city] and not has(s.uranium_buyers, s.seat))


@kernel
def write_card(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, card: int, start: int) -> None:
    copy_into(p.numbers[start:], lookups.plants[card])
    if card <= STEP_3:
        out, kind, burns = row_at(Plant, p.numbers, start, 0), r.fuel_of[card], r.burns[card]
        out.run_cost = burns * p.price[kind] / 16
        out.shortage = near(p.shortage[kind] + burns, 6) * (burns > 0)
        out.profit = (r.payments[min(r.powers[card], 20)] - r.payments[0] - burns * p.price[kind]) / 40


@entry
def fill_plants(rules: Array, lookups: Array) -> None:
    """Write the columns of each card that never change."""
    r, plants, rows = rules[0], lookups[0].plants, lookups[0].fuel_row
    for card in range(STEP_3 + 1):
        out, powers = row_at(Plant, plants, 0, card), r.powers[card]
        out.number, out.powers, out.powers_over_4 = r.number[card] / 30, powers / 4, max(powers - 4, 0) / 2
        for fuel in range(r.fuel_count):
            out.burns[rows[fuel]] = burns_fuel(r, card, fuel) * (1 + r.burns[card]) / 3
    for card in range(TRANSFORMER, len(plants)):
        out = row_at(Plant, plants, 0, card)
        out.promo, out.burns[card - TRANSFORMER & 3] = 1, -1


@kernel
def write_company(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, row: int) -> None:
    out, seat = row_at(ClassicCompany, p.numbers, at.COMPANIES, row), p.seats[row]
    low, high, running, replaced = 99, 0, 0, p.replaced[seat]
    for slot in range(MAX_PLANTS):
        card = s.plants[seat, slot]
        low, high = min(low, r.powers[card]), max(high, r.powers[card])
        running += r.burns[card] * p.price[r.fuel_of[card]]
    out.weakest, out.middle, out.strongest = low / 3, (p.capacity[seat] - low - high) / 4, high / 5
    out.running_cost, out.replaced_cost = running / 40, r.burns[replaced] * p.price[r.fuel_of[replaced]] / 16
    for fuel in range(r.fuel_count):
        burned = s.burned[seat, fuel] + s.burned[seat, HYBRID] * r.hybrid[fuel] / 2
        out.burns[lookups.fuel_row[fuel]], out.holds[lookups.fuel_row[fuel]] = (
            burned / 3,
            s.fuel[seat, fuel] / 4,
        )
    out.promos = has(s.supply_contract, seat) + has(s.warehouse, seat) / 2


@kernel
def write_supply(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    seat, progress = p.seat, row_at(ClassicProgress, p.numbers, at.PROGRESS, 0)
    progress.sold, progress.discounted, progress.depleted_twice = s.sold, s.discounted > 0, s.depleted_twice
    progress.drops_left = s.drops_left / 4 if s.decision == DROP and has(s.warehouse, s.seat) else 0
    earlier = later = 0
    for rival in range(r.players):
        earlier += p.missing[rival] * (1 - p.supplied[rival]) * (p.place[rival] > p.place[seat])
        later += p.missing[rival] * (1 - p.supplied[rival]) * (p.place[rival] < p.place[seat])
    for fuel in range(r.fuel_count):
        out, tokens = row_at(Fuel, p.numbers, at.SUPPLY, lookups.fuel_row[fuel]), s.fuel_market[fuel]
        out.refilled = -1 if s.phased_out and fuel == r.uranium else 1
        for depth in range(3):
            out.price_after[depth] = token_price(s, r, seat, fuel, 3 * depth, SOLD_OUT) / 6
        out.on_market, out.in_supply = min(tokens, 16) / 8, min(s.supply[fuel], 12) / 8
        out.refill = refill_of(s, r, fuel, s.step) / 4
        out.next_refill = refill_of(s, r, fuel, min(s.step + 1, 3)) / 4
        before, after, missing = (
            count_of(earlier, fuel),
            count_of(later, fuel),
            count_of(p.missing[seat], fuel),
        )
        out.wanted_before, out.wanted_after, out.missing = before / 4, after / 4, missing / 3
        out.left_after_own = near(tokens - before - missing, 4)
        out.left_after_all = near(tokens - before - missing - after, 4)
        out.shortage, out.burned = near(p.shortage[fuel], 6), s.burned[seat, fuel] / 3


@kernel
def write_choice(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    """Describe a choice that is neither a card on sale nor a city."""
    if s.decision == BUY:
        _write_tokens(s, r, lookups, p, c, i)
    elif s.decision == DROP:
        outcome = row_at(Outcome, p.numbers, details_of(i) - at.PRICE_SIZE + at.OUTCOME, 0)
        outcome.dropped_worth = token_worth(s, r, argument_of(c.choices[i])) / 8
    else:
        _write_own_plant(s, r, lookups, p, argument_of(c.choices[i]), details_of(i))


@kernel
def _write_own_plant(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, slot: int, start: int) -> None:
    seat, card, out = s.seat, s.plants[s.seat, slot], row_at(OwnPlant, p.numbers, start + at.CARD_SIZE, 0)
    write_card(s, r, lookups, p, card, start)
    new, output = s.lot if s.decision == SCRAP else NO_CARD, plants.plant_output(s, r, card)
    burned = burned_by_slots(s, r, seat, ALL_PLANTS & ~(1 << slot)) + burned_by(r, new)
    capacity = p.capacity[seat] - output + r.powers[new]
    out.bill = fuel_bill(s, r, seat, burned, SOLD_OUT)[0] / 20
    out.capacity_over_cities = near(capacity - s.cities[seat], 4)
    out.capacity_over_end = near(capacity - r.end_cities, 3)
    out.over_weakest = output - plants.plant_output(s, r, p.replaced[seat])
    for fuel in range(MAX_FUELS):
        out.stock += burns_fuel(r, card, fuel) * s.fuel[seat, fuel] * p.price[fuel] / 20


@kernel
def _write_tokens(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    seat, cost, out = s.seat, c.costs[i], row_at(Tokens, p.numbers, details_of(i), 0)
    cities, ready, money = s.cities[seat], p.ready[seat], s.money[seat]
    output = max(c.outputs[i], ready)
    reach, reach_without = cities + houses_for(p, seat, money - cost), cities + houses_for(p, seat, money)
    powered, powered_without = min(output, reach), min(ready, reach_without)
    out.spare, out.supplies_all = c.outputs[i] == NO_MOVE, output == p.capacity[seat]
    out.output_gain, out.powered_gain = (output - ready) / 5, (powered - powered_without) / 4
    out.output_over_cities, out.output_over_reach = near(output - cities, 3), near(output - reach, 3)
    out.houses_gain, out.powered_over_best = (
        near(reach - reach_without, 2),
        near(powered - p.powered[seat], 2),
    )
    out.profit = (r.payments[min(powered, 20)] - r.payments[min(powered_without, 20)] - cost) / 30
    count = next_round = 0
    for fuel in range(r.fuel_count):
        tokens, wanted = count_of(tokens_of(c.choices[i]), fuel), 0
        if not tokens:
            continue
        for rival in range(r.players):
            wanted += count_of(p.missing[rival], fuel) * (p.place[rival] < p.place[seat])
        taken = max(wanted + tokens - refill_of(s, r, fuel, s.step), s.fuel_market[fuel] - r.slots[fuel])
        count += tokens
        next_round += tokens * token_price(s, r, seat, fuel, taken + 2, SOLD_OUT)
        out.wanted_after = max(out.wanted_after, wanted / 4)
        out.leaves_short = max(out.leaves_short, near(wanted + tokens - s.fuel_market[fuel] + 3, 3))
        out.shortage, out.stock = near(p.shortage[fuel], 6), (s.fuel[seat, fuel] - s.burned[seat, fuel]) / 3
        out.fuel[lookups.fuel_row[fuel]] = 1
    out.saving, out.count, out.mean_price = (next_round - cost) / count / 2, count / 4, cost / count / 4
