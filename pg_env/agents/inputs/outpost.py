"""The inputs about Outpost's cards and workers, and the options of placing cards and hiring."""

from pg_env.agents.inputs.ledger import add_option, near, note_prospects, taking
from pg_env.agents.inputs.state import OPTIONS, Atlas, Inputs, Ledger
from pg_env.engine.moves import argument_of
from pg_env.engine.outpost import company
from pg_env.engine.outpost.state import (
    COMPANY_SPACES,
    ECOPLANTS,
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
from pg_env.engine.state import BUILD, HIRE, INSTALL, NO_CARD
from pg_env.support.intrinsics import lowest_bit
from pg_env.support.jit import kernel
from pg_env.support.structs import Array

NO_WORKER = 15  # A worker who is not on the market is reckoned at this wage.
USUAL_SITE = 10  # A site and its connection are reckoned at this price.


@kernel
def _wages(s: State, r: Rules, seat: int, workers: int) -> int:
    saving, total = company.ECOPLANTS_SAVING * company.uses(s, r, seat, ECOPLANTS), 0
    for hired in range(workers):
        total += max(r.wages[s.labor_market - hired] - saving, 0) if hired < s.labor_market else NO_WORKER
    return total


@kernel
def _best_plants(s: State, r: Rules, seat: int, extra: int, spaces: int, wanted: int) -> tuple[int, int, int]:
    """The output, workers and number of the seat's best plants, with one more card, up to a wanted output."""
    bonus = company.uses(s, r, seat, LABORATORIES) or (
        extra != NO_CARD and extra == r.technology[LABORATORIES]
    )
    moon = r.technology[MOON_BASE]
    output = workers = count = 0
    if moon != NO_CARD and (s.cards[seat, moon] > 0 or extra == moon):
        output, workers = r.powers[moon] + bonus, r.workers[moon] - r.beds[moon]
    owned = s.plants_owned[seat] | r.plant_bit[extra]
    while owned:
        card, owned = r.plants[lowest_bit(owned)], owned & owned - 1
        for _ in range(s.cards[seat, card] + (card == extra)):
            if count < spaces and output < wanted:
                output, workers, count = output + r.powers[card] + bonus, workers + r.workers[card], count + 1
    return output, workers, count


@kernel
def capacity_with(s: State, r: Rules, ledger: Ledger, seat: int, card: int) -> int:
    return _best_plants(s, r, seat, card, COMPANY_SPACES, 99)[0]


@kernel
def _permanent_hands(s: State, r: Rules, seat: int, spaces: int) -> int:
    return company.beds_in_shelters(s, r, seat, spaces) + s.robots[seat]


@kernel
def bill_with(s: State, r: Rules, ledger: Ledger, seat: int, card: int) -> int:
    """Roughly the wages and the plant sites that it takes to power two more cities than it has."""
    _, workers, count = _best_plants(s, r, seat, card, COMPANY_SPACES, s.cities[seat] + 2)
    workers -= _permanent_hands(s, r, seat, s.sites[seat, SHELTER]) + r.beds[card] * (r.kind[card] == SHELTER)
    return _wages(s, r, seat, workers) + USUAL_SITE * max(count - s.sites[seat, PLANT], 0)


@kernel
def note_companies(s: State, r: Rules, ledger: Ledger) -> None:
    for seat in range(r.players):
        ledger.supplied[seat] = ledger.built[seat]
        if ledger.built[seat]:
            ready = company.best_output(s, r, seat)
        else:
            ready = _best_plants(s, r, seat, NO_CARD, s.sites[seat, PLANT], 99)[0]
        capacity, bill = capacity_with(s, r, ledger, seat, NO_CARD), bill_with(s, r, ledger, seat, NO_CARD)
        if seat == s.seat and (s.decision == INSTALL or s.decision == HIRE):
            ledger.built[seat] = True
        note_prospects(s, ledger, seat, capacity, ready, bill)


@kernel
def biggest_card(s: State, r: Rules, seat: int) -> int:
    card = r.card_count
    while card > NO_CARD and s.cards[seat, card] == 0:
        card -= 1
    return r.number[card]


@kernel
def write_card(s: State, r: Rules, atlas: Atlas, ledger: Ledger, card: int, out: Array) -> None:
    out[0], out[1], out[2], out[3] = (
        r.number[card] / 30,
        r.powers[card] / 4,
        r.workers[card] / 3,
        r.beds[card] / 2,
    )
    for technology in range(len(r.technology)):
        out[4 + technology] = r.technology[technology] == card


@kernel
def write_company(s: State, r: Rules, atlas: Atlas, ledger: Ledger, seat: int, out: Array) -> None:
    _, workers, count = _best_plants(s, r, seat, NO_CARD, COMPANY_SPACES, 99)
    out[0], out[1], out[2] = workers / 8, count / 3, s.sites[seat, PLANT] / 3
    out[3] = _permanent_hands(s, r, seat, COMPANY_SPACES) / 6
    out[4] = _permanent_hands(s, r, seat, s.sites[seat, SHELTER]) / 6
    out[5] = s.sites[seat, SHELTER] / 3
    out[6] = (ledger.capacity[seat] - _best_plants(s, r, seat, NO_CARD, COMPANY_SPACES - 1, 99)[0]) / 3
    for technology in range(len(r.technology)):
        out[7 + technology] = company.uses(s, r, seat, technology)


@kernel
def city_bonus(s: State, r: Rules, city: int) -> int:
    """Count the sites that a piece there connects to for nothing."""
    return int(site_is_free(s, city))


@kernel
def write_supply(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    seat, labor, sites, own, stacks = (
        s.seat,
        inputs.supply[0],
        inputs.supply[1],
        inputs.supply[2],
        inputs.supply[3],
    )
    before = after = 0
    for rival in range(r.players):
        if rival != seat and not ledger.built[rival]:
            workers = _best_plants(s, r, rival, NO_CARD, COMPANY_SPACES, s.cities[rival] + 2)[1]
            missing = max(workers - s.beds[rival] - s.robots[rival], 0)
            before += missing * (ledger.place[rival] > ledger.place[seat])
            after += missing * (ledger.place[rival] < ledger.place[seat])
    labor[0], labor[1], labor[2] = s.labor_market / 20, before / 8, after / 8
    labor[3], labor[4] = near(s.labor_market - before - 6, 6), near(s.labor_market - before - after - 6, 6)
    hands = _permanent_hands(s, r, seat, s.sites[seat, SHELTER])
    for more in range(5):
        labor[5 + more] = _wages(s, r, seat, 1 + 2 * more) / (5 + 10 * more)
        output, workers, _ = _best_plants(s, r, seat, NO_CARD, s.sites[seat, PLANT], s.cities[seat] + more)
        wages = _wages(s, r, seat, workers - hands)
        own[more], own[5 + more] = wages / 30, near(output - s.cities[seat] - more + 1, 1)
        own[10 + more] = near(s.money[seat] - wages - min(ledger.ladder[seat, more], 999), 15)
    labor[10], labor[11], labor[12] = s.hired / 4, s.robots[seat] / 5, s.placed_count[seat] / 3
    labor[13] = near(company.capacity(s, r, seat) - s.cities[seat], 5)
    labor[14] = near(company.seasonal_workers_missing(s, r, seat), 6)
    for kind in (PLANT, SHELTER):
        cheapest, count = 40, 0
        for city in range(r.city_count):
            if r.site[city] == kind:
                cheapest = min(cheapest, site_price(s, r, seat, city))
                count += site_price(s, r, seat, city) < 15
        out = sites[7 * kind :]
        out[0], out[1] = cheapest / 15, count / 3
        out[2] = near(s.card_counts[seat, kind] - s.sites[seat, kind], 2)
        out[3] = s.card_counts[seat, kind] > s.sites[seat, kind]
        out[4] = has_room_on_outpost(s, r, seat, kind)
    sites[5] = (_best_plants(s, r, seat, NO_CARD, s.sites[seat, PLANT] + 1, 99)[0] - ledger.ready[seat]) / 3
    sites[12] = (_permanent_hands(s, r, seat, s.sites[seat, SHELTER] + 1) - hands) / 2
    sites[13], sites[14] = has_room_on_outpost(s, r, seat, HOUSE), s.cards[seat, r.technology[OUTPOST]]
    for slot in range(min(s.market_size, 7)):
        stacks[slot], stacks[7 + slot] = s.copies[slot] - 1, s.discount[slot] / 8
    inputs.progress[41], inputs.progress[42] = s.second_auction, s.decision == BUILD and s.round_number == 1


@kernel
def list_company_options(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    if s.decision == HIRE:
        _list_hires(s, r, ledger, inputs)
        return
    seat = s.seat
    for i in range(ledger.option_count, min(s.move_count, OPTIONS)):
        option, argument = inputs.options[add_option(ledger, inputs, s.moves[i], 0)], argument_of(s.moves[i])
        if s.decision == INSTALL:
            write_card(s, r, atlas, ledger, argument, option[3:])
            lack = s.placed_workers[seat] + r.workers[argument] - s.beds[seat] - s.robots[seat]
            option[14] = near(company.capacity(s, r, seat) + r.powers[argument] - s.cities[seat], 4)
            option[15], option[16] = (
                _wages(s, r, seat, lack) / 30,
                (r.powers[argument] - r.workers[argument]) / 2,
            )
            option[17] = i == 0
        else:
            option[4 + argument] = 1


@kernel
def _list_hires(s: State, r: Rules, ledger: Ledger, inputs: Inputs) -> None:
    """One option for each number of workers that powers more, and one for a single worker."""
    seat, cities = s.seat, s.cities[s.seat]
    hands = s.beds[seat] + s.robots[seat] + s.hired
    now = best = min(company.output_with(s, r, seat, hands), cities)
    for more in range(1, min(company.seasonal_workers_missing(s, r, seat), s.labor_market) + 1):
        powered, cost = min(company.output_with(s, r, seat, hands + more), cities), _wages(s, r, seat, more)
        if cost <= s.money[seat] and (powered > best or more == 1) and ledger.option_count < OPTIONS:
            best, option = powered, inputs.options[add_option(ledger, inputs, HIRE | taking(0, more), cost)]
            option[3], option[4], option[5] = powered == now, (powered - now) / 4, powered == cities
            option[6] = (income(s, r, seat, powered) - income(s, r, seat, now) - cost) / 20
            option[7], option[8] = more / 4, near(powered - cities, 3)
