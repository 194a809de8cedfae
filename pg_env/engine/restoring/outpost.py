"""Reading a position of Outpost."""

from collections import Counter
from operator import itemgetter

import numpy as np

from pg_env.components.limits import MAX_CARDS
from pg_env.engine import snapshots, state
from pg_env.engine.outpost import state as outpost
from pg_env.engine.outpost.auctions import DATA_LIBRARY_SAVING
from pg_env.engine.outpost.company import ECOPLANTS_SAVING, MAX_ROBOTS
from pg_env.engine.outpost.state import COMPANY_SPACES, HOUSE, PLANT, SHELTER
from pg_env.engine.restoring import kernels, table
from pg_env.engine.restoring.deck import read_deck
from pg_env.engine.restoring.errors import in_range, require
from pg_env.engine.restoring.reader import OutpostReader
from pg_env.engine.state import AUCTIONS, BUILDING, SETTING_UP, TRUST

MAX_DISCOUNTS = 60  # The first five rounds put so many on the market in all.


def read_outpost(reader: OutpostReader, seed: int) -> None:
    s, r = reader.s, reader.r
    table.read_zone(reader)
    table.read_phase(reader, None if reader.table.auction.card is None else "bid")
    reader.write("link_costs", reader.table.link_costs)
    cards = _read_cards(reader)
    _read_sites(reader)
    table.read_houses(reader, r.trust_houses - s.on_outposts[TRUST, HOUSE] if r.trust else 0)
    table.read_money(reader)
    table.read_step_3_card(reader)
    table.check_step(reader, reader.most)
    table.read_turn(reader, cards)
    _read_market(reader)
    s.moon_space = outpost.NOT_PLACED
    for seat in range(len(reader.companies)):
        _read_company_board(reader, seat)
    _read_workers(reader)
    _read_decision(reader)
    s.shuffled = s.step3_card != state.IN_DECK
    read_deck(reader, seed)


def _read_cards(reader: OutpostReader) -> list[list[int]]:
    s, r = reader.s, reader.r
    cards = []
    for seat, company in enumerate(reader.companies):
        held = reader.lay(reader.field_of(seat, "cards"), f"the cards of {reader.who(seat)}", company.cards)
        np.add.at(s.cards[seat], held, 1)
        np.add.at(s.card_counts[seat], r.kind[held], 1)
        s.plants_owned[seat] = np.bitwise_or.reduce(r.plant_bit[held])
        if reader.uses(seat, outpost.DATA_LIBRARY):
            reader.savings[seat] = DATA_LIBRARY_SAVING
        cards.append(held)
    return cards


def _read_sites(reader: OutpostReader) -> None:
    s, r = reader.s, reader.r
    s.site_owner[:] = state.BLOCKED
    s.site_owner[np.flatnonzero(s.areas >> r.area[: r.city_count] & 1)] = 0
    for seat, company in enumerate(reader.companies):
        who = reader.who(seat)
        room = s.cards[seat, r.technology[outpost.OUTPOST]]
        for kind, key in enumerate(snapshots.STRUCTURES):
            count = getattr(company.on_outposts, key)
            cause = f"the Outpost cards of {who} have room for {room} of each structure: take a {key} away"
            require(count <= room, (*reader.field_of(seat, "on_outposts"), key), cause)
            s.on_outposts[seat, kind] = count
        s.sites[seat] = s.on_outposts[seat, :HOUSE]
        if seat in reader.seats:
            s.cities[seat] = s.on_outposts[seat, HOUSE]
        field = reader.field_of(seat, "site_cities")
        too_many = f"a company has only {COMPANY_SPACES} plants and as many shelters: take a site from {who}"
        for city in reader.cities(field, company.site_cities):
            name = reader.setup.city_names[city]
            require(not s.site_owner[city], field, f"two companies have the site in {name}: take one away")
            kernels.put_site(reader.states, reader.setup.rules, seat, city)
            require(s.sites[seat].max() <= COMPANY_SPACES, field, too_many)
        require(s.sites[seat].max() <= COMPANY_SPACES, field, too_many)


def _read_market(reader: OutpostReader) -> None:
    s = reader.s
    given = reader.table.market
    field = ("market",)
    require(len(given) <= reader.r.market_size, field, f"the market has only {reader.r.market_size} spaces")
    stacks = []
    for name, copies, discount in given:
        in_range(field, "the number of cards in a stack", copies, 1, MAX_CARDS)
        stacks.append((reader.lay(field, "the market", [name] * copies)[0], copies, discount))
    cause = f"the market has {MAX_DISCOUNTS} discount tiles at most: take some away"
    require(sum(discount for _, _, discount in stacks) <= MAX_DISCOUNTS, field, cause)
    for slot, stack in enumerate(sorted(stacks, key=itemgetter(0))):
        s.market[slot], s.copies[slot], s.discount[slot] = stack
        s.was_current[slot] = s.market_open or slot < state.CURRENT_MARKET
        is_apart = slot and s.was_current[slot] and s.market[slot - 1] == s.market[slot]
        require(not is_apart, field, "equal cards in the current market lie in one stack: join them")
    s.market_size = len(stacks)
    s.market_spaces = reader.market_spaces


def _read_moon_base(reader: OutpostReader, seat: int) -> int | None:
    """Return the kind of space that a company's Moon Base takes, if it takes any."""
    name = reader.companies[seat].moon_base_on
    if name is None:
        return None
    field = reader.field_of(seat, "moon_base_on")
    require(name in ("plant", "shelter"), field, "the Moon Base takes a plant space or a shelter space")
    space = snapshots.STRUCTURES.index(name)
    fits = reader.uses(seat, outpost.MOON_BASE) and reader.s.sites[seat, space]
    require(fits, field, f"for that, {reader.who(seat)} needs the Moon Base and an unlocked {name} space")
    reader.s.moon_space = space
    return space


def _read_company_board(reader: OutpostReader, seat: int) -> None:
    """Read what lies on a company's board. By default those are its best cards."""
    s, r = reader.s, reader.r
    moon_base = r.technology[outpost.MOON_BASE]
    moon_space = _read_moon_base(reader, seat)
    free = s.sites[seat].tolist()
    if moon_space is not None:
        free[moon_space] -= 1
    placed = _installed(reader, seat, moon_space is not None, free[PLANT])
    s.placed[seat, : len(placed)] = placed
    s.placed_count[seat] = len(placed)
    s.placed_workers[seat] = r.workers[placed].sum()
    shelters = [card for card in r.shelters[: r.shelter_count] for _ in range(s.cards[seat, card])]
    homes = shelters[: free[SHELTER]] + [card for card in placed if card == moon_base]
    most = r.beds[homes].sum()
    if reader.uses(seat, outpost.NODULE):
        most += len(homes)
    beds = reader.companies[seat].beds
    what = f"the number of beds of {reader.who(seat)}"
    s.beds[seat] = in_range(reader.field_of(seat, "beds"), what, most if beds is None else beds, 0, most)


def _installed(reader: OutpostReader, seat: int, has_moon_base: bool, spaces: int) -> list[int]:
    """Return the cards that a company has installed, in their order. It has so many spaces for plants."""
    s, r = reader.s, reader.r
    company = reader.companies[seat]
    who = reader.who(seat)
    field = reader.field_of(seat, "installed")
    decision = reader.decision if s.seat == seat else None
    moon_base = r.technology[outpost.MOON_BASE]
    best_first = [moon_base, *r.plants[: r.plant_count]]
    plants = [card for card in best_first[1:] for _ in range(s.cards[seat, card])]
    names = company.installed_in_order if company.installed is None else company.installed
    if names is None:
        placed = [moon_base] if has_moon_base else []
        placed += [] if decision == state.INSTALL else plants[:spaces]
    else:
        placed = [reader.card(field, name) for name in names]
        owned = Counter(plants) + Counter({moon_base: reader.uses(seat, outpost.MOON_BASE)})
        require(Counter(placed) <= owned, field, f"install only plant cards that {who} owns")
        placed.sort(key=best_first.index)
    if company.installed_in_order is not None:
        order_field = reader.field_of(seat, "installed_in_order")
        ordered = [reader.card(order_field, name) for name in company.installed_in_order]
        require(
            sorted(ordered) == sorted(placed), order_field, f"list just the cards that {who} has installed"
        )
        placed = ordered
    agrees = (moon_base in placed) == has_moon_base or decision == state.MOON
    require(agrees, field, f"the Moon Base of {who} is installed exactly if it takes a space")
    needed = len(placed) - placed.count(moon_base)
    if decision == state.INSTALL:
        needed += 1
    require(
        needed <= spaces, field, f"{who} has only {spaces} plant spaces: install fewer cards, or add a site"
    )
    return placed


def _read_workers(reader: OutpostReader) -> None:
    s, r = reader.s, reader.r
    if s.decision == state.HIRE:
        s.hired = reader.number("hired", 0, r.worker_count)
    for seat, company in enumerate(reader.companies):
        who = reader.who(seat)
        workers = company.workers
        if workers is None:
            workers = s.beds[seat] + (s.hired if seat == s.seat else 0)
        field = reader.field_of(seat, "workers")
        s.workers[seat] = in_range(field, f"the number of workers of {who}", workers, 0, r.worker_count)
        most = MAX_ROBOTS if reader.uses(seat, outpost.ROBOTS) else 0
        field = reader.field_of(seat, "robots")
        s.robots[seat] = in_range(field, f"the number of robots of {who}", company.robots, 0, most)
        s.making_robot[seat] = company.making_robot
        fits = not company.making_robot or (company.robots and s.phase == BUILDING)
        require(fits, reader.field_of(seat, "making_robot"), f"{who} can have no new robot here")
    s.labor_market = r.worker_count - s.workers.sum()
    require(s.labor_market >= 0, ("workers",), f"the game has only {r.worker_count} workers: take some away")


def _read_decision(reader: OutpostReader) -> None:
    s, r = reader.s, reader.r
    seat = int(s.seat)
    if reader.table.phase == "over":
        _end_game(reader)
    elif s.phase == SETTING_UP:
        reader.push(state.SET_UP_TRUST, outpost.START_AUCTIONS)
    elif s.phase == AUCTIONS:
        reader.push(state.NEXT_OFFER)
        s.second_auction = s.round_number == 1 and reader.table.second_auction
    else:
        reader.push(outpost.NEXT_EXPANDER)
    if s.decision == state.BID:
        table.put_on_sale(reader, reader.card(("auction", "card"), reader.table.auction.card))
        lowest = max(int(r.number[s.lot] - s.discount[s.lot_slot]), 1)
        table.read_bids(reader, lowest, [other for other in reader.seats if s.in_phase >> other & 1])
    elif s.decision == state.MOON:
        is_free = reader.uses(seat, outpost.MOON_BASE) and s.moon_space == outpost.NOT_PLACED
        require(is_free, ("decision",), f"seat {seat} has no Moon Base that waits for a space")
    elif s.decision == state.HIRE:
        _check_hiring(reader, seat)
    elif s.decision == state.PLACE_TRUST and s.phase == BUILDING:
        reader.push(outpost.EXPAND)
        s.trust_site = SHELTER if reader.table.trust_site == "shelter" else PLANT
        s.turn = 0
        s.decision = state.NO_DECISION
        reader.run(outpost.TRUST_EXPANDS)
        fits = s.decision == state.PLACE_TRUST and s.seat == seat
        require(fits, ("decision",), f"the Trust wants no site, or seat {seat} is not the last player")


def _end_game(reader: OutpostReader) -> None:
    s = reader.s
    if not reader.table.truncated:
        reader.run(outpost.BUREAUCRACY_BEGINS)
        return
    # The workers who powered these cities have left since.
    powered = reader.for_each_seat("powered", "the cities powered", reader.table.powered or [])
    for seat, count in enumerate(powered):
        what = f"the number of cities that seat {seat} powered"
        s.powered[seat] = in_range(("powered", seat), what, count, 0, s.cities[seat])
    reader.run(outpost.END_ROUND)


def _check_hiring(reader: OutpostReader, seat: int) -> None:
    s = reader.s
    wage = reader.r.wages[s.labor_market]
    if reader.uses(seat, outpost.ECOPLANTS):
        wage -= ECOPLANTS_SAVING
    can_hire = s.labor_market and reader.can_pay(seat, wage)
    require(can_hire, ("decision",), f"seat {seat} can pay for no worker: choose another decision")
    needed = s.placed_workers[seat]
    if reader.uses(seat, outpost.ROBOTS) and s.robots[seat] < MAX_ROBOTS:
        needed = max(needed, 1)
    is_short = needed > s.beds[seat] + s.robots[seat] + s.hired
    require(is_short, ("decision",), f"seat {seat} lacks no worker: choose another decision")
