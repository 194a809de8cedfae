"""The columns about Outpost's cards, sites and workers."""

from pg_env.encoding.choices import columns as at
from pg_env.encoding.choices.columns import (
    Card,
    Hire,
    Install,
    Labor,
    Moon,
    OutpostCompany,
    OutpostProgress,
    OutpostSupply,
    Sites,
)
from pg_env.encoding.choices.prospects import note_prospects
from pg_env.encoding.choices.state import ChoiceLookups, Listing, Prospects, details_of, near
from pg_env.encoding.intrinsics import row_at
from pg_env.engine.moves import argument_of, tokens_of
from pg_env.engine.outpost import company
from pg_env.engine.outpost.state import (
    COMPANY_SPACES,
    HOUSE,
    LABORATORIES,
    MOON_BASE,
    OUTPOST,
    PLANT,
    SHELTER,
    Rules,
    State,
)
from pg_env.engine.outpost.structures import has_room_on_outpost, site_is_free, site_price
from pg_env.engine.rounds import income
from pg_env.engine.state import BUILD, HIRE, INSTALL, NEVER, NO_CARD
from pg_env.support.intrinsics import lowest_bit
from pg_env.support.jit import kernel
from pg_env.support.lowering import many

NO_WORKER = 15  # A worker who is not on the market is reckoned at this wage.
USUAL_SITE = 10  # A site and its connection are reckoned at this price.

# The block `supply` has the labor market, the two kinds of site with a gap between them, and the rest.
_SITES = at.SUPPLY + at.LABOR_SIZE
_SITES_APART = at.SITES_SIZE + 1
_REST = _SITES + _SITES_APART + at.SITES_SIZE


@kernel
def _best_plants(s: State, r: Rules, seat: int, extra: int, spaces: int, wanted: int) -> tuple[int, int, int]:
    """Add up the output, workers and number of the best plants, with one more card, up to a wanted output."""
    moon = r.technology[MOON_BASE]
    bonus = company.uses(s, r, seat, LABORATORIES) or NO_CARD != extra == r.technology[LABORATORIES]
    output = workers = count = 0
    if moon != NO_CARD and (s.cards[seat, moon] > 0 or extra == moon):
        output = r.powers[moon] + bonus
        workers = r.workers[moon] - r.beds[moon]
    owned = s.plants_owned[seat] | r.plant_bit[extra]
    while owned:
        card = r.plants[lowest_bit(owned)]
        owned &= owned - 1
        for _ in range(s.cards[seat, card] + (card == extra)):
            if count < spaces and output < wanted:
                output += r.powers[card] + bonus
                workers += r.workers[card]
                count += 1
    return output, workers, count


@kernel
def _output_on(s: State, r: Rules, seat: int, spaces: int) -> int:
    return _best_plants(s, r, seat, NO_CARD, spaces, NEVER)[0]


@kernel
def _hands(s: State, r: Rules, seat: int, shelter_spaces: int) -> int:
    return company.beds_in_shelters(s, r, seat, shelter_spaces) + s.robots[seat]


@kernel
def capacity_with(s: State, r: Rules, p: Prospects, seat: int, card: int) -> int:
    """Return the output of the seat's best four plants, if it bought this card."""
    return _best_plants(s, r, seat, card, COMPANY_SPACES, NEVER)[0]


@kernel
def bill_with(s: State, r: Rules, p: Prospects, seat: int, card: int) -> int:
    """Estimate the wages and the plant sites that it takes to power two more cities than the seat has."""
    _, workers, count = _best_plants(s, r, seat, card, COMPANY_SPACES, s.cities[seat] + 2)
    workers -= _hands(s, r, seat, s.sites[seat, SHELTER])
    if r.kind[card] == SHELTER:
        workers -= r.beds[card]
    return company.wages(s, r, seat, workers, NO_WORKER) + USUAL_SITE * max(count - s.sites[seat, PLANT], 0)


@kernel
def note_companies(s: State, r: Rules, p: Prospects) -> None:
    """Note each player's prospects. Workers are hired in the same turn as houses are built."""
    for seat in range(r.players):
        p.supplied[seat] = p.built[seat]
        if p.built[seat]:
            ready = company.best_output(s, r, seat)
        else:
            ready = _output_on(s, r, seat, s.sites[seat, PLANT])
        if seat == s.seat and (s.decision == INSTALL or s.decision == HIRE):
            p.built[seat] = True
        capacity = _output_on(s, r, seat, COMPANY_SPACES)
        note_prospects(s, p, seat, capacity, ready, bill_with(s, r, p, seat, NO_CARD))


@kernel
def biggest_card(s: State, r: Rules, seat: int) -> int:
    """Return the number that breaks a tie in the player order."""
    card = r.card_count
    while card > NO_CARD and s.cards[seat, card] == 0:
        card -= 1
    return r.number[card]


@kernel
def city_bonus(s: State, r: Rules, kind: int, city: int) -> int:
    """Return 1 if the city's site is still free."""
    return int(site_is_free(s, city))


@kernel
def write_card(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, card: int, start: int) -> None:
    """Describe a card."""
    out = row_at(Card, p.numbers, start, 0)
    out.number = r.number[card] / 30
    out.powers = r.powers[card] / 4
    out.workers = r.workers[card] / 3
    out.beds = r.beds[card] / 2
    for technology in range(len(r.technology)):
        out.technology[technology] = r.technology[technology] == card


@kernel
def write_company(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, row: int) -> None:
    """Describe the company board of the player in a row."""
    out = row_at(OutpostCompany, p.numbers, at.COMPANIES, row)
    seat = p.seats[row]
    _, workers, count = _best_plants(s, r, seat, NO_CARD, COMPANY_SPACES, NEVER)
    out.workers = workers / 8
    out.plants = count / 3
    out.plant_spaces = s.sites[seat, PLANT] / 3
    out.shelter_spaces = s.sites[seat, SHELTER] / 3
    out.possible_hands = _hands(s, r, seat, COMPANY_SPACES) / 6
    out.hands = _hands(s, r, seat, s.sites[seat, SHELTER]) / 6
    out.fourth_plant = (p.capacity[seat] - _output_on(s, r, seat, COMPANY_SPACES - 1)) / 3
    for technology in range(len(r.technology)):
        out.uses[technology] = company.uses(s, r, seat, technology)


@kernel
def _write_labor(s: State, r: Rules, p: Prospects) -> None:
    out = row_at(Labor, p.numbers, at.SUPPLY, 0)
    seat = p.seat
    before = after = 0
    for rival in range(r.players):
        if rival != seat and not p.built[rival]:
            workers = _best_plants(s, r, rival, NO_CARD, COMPANY_SPACES, s.cities[rival] + 2)[1]
            missing = max(workers - s.beds[rival] - s.robots[rival], 0)
            if p.place[rival] > p.place[seat]:
                before += missing
            else:
                after += missing
    out.for_hire = s.labor_market / 20
    out.hired_before = before / 8
    out.hired_after = after / 8
    out.left_at_turn = near(s.labor_market - before - 6, 6)
    out.left_at_end = near(s.labor_market - before - after - 6, 6)
    for i in range(len(out.wages_of)):
        out.wages_of[i] = company.wages(s, r, seat, 1 + 2 * i, NO_WORKER) / (5 + 10 * i)
    out.hired = s.hired / 4
    out.robots = s.robots[seat] / 5
    out.placed = s.placed_count[seat] / 3
    out.placed_over_cities = near(company.capacity(s, r, seat) - s.cities[seat], 5)
    out.workers_missing = near(company.seasonal_workers_missing(s, r, seat), 6)


@kernel
def _write_sites(s: State, r: Rules, p: Prospects, kind: int, gain: float) -> None:
    out = row_at(Sites, p.numbers, _SITES + _SITES_APART * kind, 0)
    seat = p.seat
    cheapest = 40
    count = 0
    for city in range(many(r.city_count)):
        if r.site[city] == kind:
            cheapest = min(cheapest, site_price(s, r, seat, city))
            count += site_price(s, r, seat, city) < 15
    waiting = s.card_counts[seat, kind] - s.sites[seat, kind]
    out.cheapest = cheapest / 15
    out.cheap = count / 3
    out.cards_over_spaces = near(waiting, 2)
    out.needs_space = waiting > 0
    out.room_on_outpost = has_room_on_outpost(s, r, seat, kind)
    out.gain = gain


@kernel
def write_supply(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    """Write the labor market and the sites, and the columns of the game's progress that only Outpost has."""
    progress = row_at(OutpostProgress, p.numbers, at.PROGRESS, 0)
    progress.second_auction = s.second_auction
    progress.first_building = s.decision == BUILD and s.round_number == 1
    seat = p.seat
    plant_spaces = s.sites[seat, PLANT]
    hands = _hands(s, r, seat, s.sites[seat, SHELTER])
    _write_labor(s, r, p)
    _write_sites(s, r, p, PLANT, (_output_on(s, r, seat, plant_spaces + 1) - p.ready[seat]) / 3)
    _write_sites(s, r, p, SHELTER, (_hands(s, r, seat, s.sites[seat, SHELTER] + 1) - hands) / 2)
    out = row_at(OutpostSupply, p.numbers, _REST, 0)
    out.room_for_house = has_room_on_outpost(s, r, seat, HOUSE)
    out.outpost_cards = s.cards[seat, r.technology[OUTPOST]]
    for more in range(len(out.wages_for_more)):
        output, workers, _ = _best_plants(s, r, seat, NO_CARD, plant_spaces, s.cities[seat] + more)
        wages = company.wages(s, r, seat, workers - hands, NO_WORKER)
        out.wages_for_more[more] = wages / 30
        out.output_for_more[more] = near(output - s.cities[seat] - more + 1, 1)
        out.money_for_more[more] = near(s.money[seat] - wages - min(p.house_costs[seat, more], 999), 15)
    for slot in range(min(s.market_size, len(out.discount))):
        out.further_copies[slot] = s.copies[slot] - 1
        out.discount[slot] = s.discount[slot] / 8


@kernel
def write_choice(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    """Describe a choice that is neither a card on sale nor a city."""
    if s.decision == HIRE:
        _write_hire(s, r, p, c, i)
    elif s.decision == INSTALL:
        _write_install(s, r, lookups, p, c, i)
    else:
        row_at(Moon, p.numbers, details_of(i), 0).space[argument_of(c.choices[i])] = 1


@kernel
def _write_hire(s: State, r: Rules, p: Prospects, c: Listing, i: int) -> None:
    out = row_at(Hire, p.numbers, details_of(i), 0)
    seat = s.seat
    cities = s.cities[seat]
    powered = c.outputs[i]
    powered_without = min(company.output_with_hired(s, r, 0), cities)
    out.idle = powered == powered_without
    out.powered_gain = (powered - powered_without) / 4
    out.powers_all = powered == cities
    out.profit = (income(s, r, seat, powered) - income(s, r, seat, powered_without) - c.costs[i]) / 20
    out.count = tokens_of(c.choices[i]) / 4
    out.powered_over_cities = near(powered - cities, 3)


@kernel
def _write_install(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    seat = s.seat
    card = argument_of(c.choices[i])
    write_card(s, r, lookups, p, card, details_of(i))
    out = row_at(Install, p.numbers, details_of(i) + at.CARD_SIZE, 0)
    lack = s.placed_workers[seat] + r.workers[card] - s.beds[seat] - s.robots[seat]
    out.output_over_cities = near(company.capacity(s, r, seat) + r.powers[card] - s.cities[seat], 4)
    out.wages = company.wages(s, r, seat, lack, NO_WORKER) / 30
    out.output_over_workers = (r.powers[card] - r.workers[card]) / 2
    out.strongest = i == 0
