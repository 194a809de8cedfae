"""The kernels that write a whole observation, with a row for each choice, and turn actions into moves."""

import numpy as np

from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.action_table import board_of
from pg_env.encoding.choices import classic, outpost
from pg_env.encoding.choices import columns as at
from pg_env.encoding.choices.columns import CHOICE_SIZE, CHOICES, City, Outcome
from pg_env.encoding.choices.endings import to_beat, wins
from pg_env.encoding.choices.listing import is_about_cities, list_choices
from pg_env.encoding.choices.prospects import (
    LISTING,
    PROSPECTS,
    ChoiceLookups,
    Listing,
    Prospects,
    details_of,
    houses_for,
    near,
    note_seats,
)
from pg_env.encoding.choices.situation import write_price, write_purchase, write_situation
from pg_env.encoding.intrinsics import Tables, row_at
from pg_env.encoding.routine import routine_move
from pg_env.engine.families import by_family
from pg_env.engine.moves import NO_MOVE, argument_of, kind_of
from pg_env.engine.network import connection_cost, house_price, most_cities
from pg_env.engine.state import (
    BID,
    BUILD,
    DROP,
    MARKED,
    NEVER,
    NOBODY,
    OFFER,
    PASS,
    PLANT_SITE,
    RUN,
    SHELTER_SITE,
    WORD,
    Rules,
    State,
    count_bits,
    has,
)
from pg_env.support.intrinsics import zeros
from pg_env.support.jit import entry, inlined, kernel, scaling
from pg_env.support.structs import Array

_note_companies = by_family(classic.note_companies, outpost.note_companies)
_write_other_choice = by_family(classic.write_choice, outpost.write_choice)
_city_bonus = by_family(classic.city_bonus, outpost.city_bonus)


@inlined
def write_choices(
    s: State, r: Rules, lookups: ChoiceLookups, seat: int, tables: Tables, listed: Array
) -> None:
    p, c, out = zeros(PROSPECTS), zeros(LISTING), tables[0]
    _work_out(s, r, lookups, p, c, seat)
    for i in range(at.SIZE):
        out[i] = min(max(p.numbers[i], np.float32(-at.LIMIT)), np.float32(at.LIMIT))
    for action in range(CHOICES):
        listed[action] = c.choices[action] if action < c.count else NO_MOVE


@scaling
def _work_out(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, seat: int) -> None:
    note_seats(s, r, lookups, p, seat)
    _note_companies(s, r, p)
    write_situation(s, r, lookups, p)
    if seat == s.seat:
        list_choices(s, r, lookups, c)
        _write_rows(s, r, lookups, p, c)
    else:  # Learners fail on an empty mask, so a seat that waits may pass.
        c.count = 1
        write_price(p, at.SITUATION_SIZE, True, 0)
        row_at(Outcome, p.numbers, at.SITUATION_SIZE + at.OUTCOME, 0).real = 1


@inlined
def _write_rows(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing) -> None:
    """Write a row for each of the mover's choices."""
    if is_about_cities(s):
        for first in range(0, r.city_count, WORD):
            _note_houses(s, lookups, p, first)
    powered, money = to_beat(s, r, lookups, p)
    is_last_round = most_cities(s, r) >= r.end_cities
    is_last_house = s.cities[s.seat] + 1 >= r.end_cities
    for i in range(c.count):
        choice = c.choices[i]
        start = at.SITUATION_SIZE + i * CHOICE_SIZE
        write_price(p, start, choice == PASS or s.decision == DROP, c.costs[i])
        outcome = row_at(Outcome, p.numbers, start + at.OUTCOME, 0)
        outcome.real = 1
        outcome.ends_game = is_last_round | (is_last_house & (kind_of(choice) == BUILD))
        outcome.wins = powered < NEVER and wins(s, r, lookups, choice, powered, money)
        if choice != PASS and s.decision != RUN:
            _write_details(s, r, lookups, p, c, i)


@kernel
def _note_houses(s: State, lookups: ChoiceLookups, p: Prospects, first: int) -> None:
    """Note who has built in a word of cities. The casts let a vector hold more of them."""
    own, areas = np.uint8(1 << p.seat), np.uint16(s.areas)
    for i in range(WORD):
        city = first + i
        in_zone = np.uint16(lookups.area_bit[city] & areas) != 0
        p.unowned[city] = in_zone & (np.uint8(s.owners[city] & own) == 0)
        p.rivals[city] = count_bits(s.owners[city] & ~(own | MARKED))


@kernel
def _write_details(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    if c.choices[i] == BID:  # The lot is already described at the lowest bid.
        for column in range(at.OUTCOME - at.PRICE_SIZE):
            p.numbers[details_of(i) + column] = p.numbers[at.LOT + at.PRICE_SIZE + column]
    elif s.decision == BID:
        write_purchase(s, r, lookups, p, details_of(i), s.lot, c.costs[i], s.bidders)
    elif s.decision == OFFER:
        card = s.market[argument_of(c.choices[i])]
        write_purchase(s, r, lookups, p, details_of(i), card, c.costs[i], s.in_phase)
    elif is_about_cities(s):
        _write_city(s, r, lookups, p, c, i)
    else:
        _write_other_choice(s, r, lookups, p, c, i)


@kernel
def _write_city(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    out, seat, cost = row_at(City, p.numbers, details_of(i), 0), s.seat, c.costs[i]
    kind, city = kind_of(c.choices[i]), argument_of(c.choices[i])
    out.over_cheapest = min(cost - c.outputs[i], 20) / 8
    out.plant_site, out.shelter_site = kind == PLANT_SITE, kind == SHELTER_SITE
    # The cheapest of the houses to come is taken to be this one.
    money = p.money[seat] - cost + min(p.house_costs[seat, 1], cost) * (kind == BUILD)
    out.houses_gain = near(houses_for(p, seat, money) - p.houses[seat], 2)
    if city == r.city_count:
        out.on_outpost = 1
        return
    out.connection, out.rivals = connection_cost(s, seat, city) / 15, p.rivals[city] / 2
    out.last_space = r.space_count[city] - p.rivals[city] == 1
    out.own_house, out.bonus = has(s.owners[city], seat), _city_bonus(s, r, city)
    _write_surroundings(r, lookups, p, c, out, city)
    for row in range(1, r.players):
        rival = p.seats[row]
        saved = max(10 + min(p.house_costs[rival, 1], 100) - house_price(s, rival, city), 0)
        wanted = saved * has(s.connected, rival) / 10
        out.wanted += wanted
        out.wanted_now += wanted * (1 - p.built[rival])
        out.wanted_by_leader = max(out.wanted_by_leader, wanted * (p.powered[rival] >= p.powered[seat]))
        out.wanted_by_first = max(out.wanted_by_first, wanted * (row == 1))


@kernel
def _write_surroundings(
    r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, out: City, city: int
) -> None:
    saving = later_saving = next_door = close = wide = crowd = wide_crowd = np.int32(0)
    distances, nothing = lookups.distance[city], np.int16(0)
    for first in range(0, r.city_count, WORD):  # Those beyond the last are far away.
        for i in range(WORD):
            other = first + i
            distance = distances[other]
            saved = max(np.int16(c.reach[other] - distance), nothing)
            nearness, wideness = max(np.int16(16 - distance), nothing), max(np.int16(36 - distance), nothing)
            saving = np.int32(saving + saved * c.open[other])
            later_saving = np.int32(later_saving + saved * p.unowned[other])
            next_door = np.int32(next_door + max(np.int16(7 - distance), nothing) * c.open[other])
            close = np.int32(close + nearness * c.open[other])
            wide = np.int32(wide + wideness * p.unowned[other])
            crowd = np.int32(crowd + nearness * p.rivals[other])
            wide_crowd = np.int32(wide_crowd + wideness * p.rivals[other])
    out.saving, out.later_saving = np.sqrt(saving / 30), np.sqrt(later_saving / 30)
    out.open_next_door, out.open_nearby = np.sqrt(next_door / 10), np.sqrt(close / 40)
    out.unowned_around = np.sqrt(wide / 250)
    out.rivals_nearby, out.rivals_around = np.sqrt(crowd / 40), np.sqrt(wide_crowd / 250)


@inlined
def mask_of_choices(s: State, lookups: ChoiceLookups, seat: int, listed: Array, out: Array) -> None:
    for action in range(CHOICES):
        out[action] = listed[action] != NO_MOVE


@inlined
def choice_of_action(s: State, lookups: ChoiceLookups, action: int, listed: Array) -> tuple[int, bool]:
    if lookups.any_action:
        count = 0
        for i in range(CHOICES):
            count += listed[i] != NO_MOVE
        action %= count
    return listed[action], listed[action] != NO_MOVE


@inlined
def routine_choice(s: State, r: Rules, lookups: ChoiceLookups) -> int:
    return routine_move(s, r, lookups.jump_bids)


@entry
def list_games(rules: Array, lookups: Array, states: Array, boards: Array, games: Array, out: Array) -> None:
    """Write the choice of each action in each of these games, or NO_MOVE."""
    for i in range(len(games)):
        c, board = zeros(LISTING), board_of(boards, games[i])
        list_choices(states[games[i]], rules[board], lookups[board], c)
        for action in range(CHOICES):
            out[i, action] = c.choices[action] if action < c.count else NO_MOVE


@entry
def order_games(rules: Array, states: Array, boards: Array, games: Array, out: Array) -> None:
    """Write the seat to move in each of these games, then the others in player order, and then NOBODY."""
    for i in range(len(games)):
        s, players, row = states[games[i]], rules[board_of(boards, games[i])].players, 1
        out[i, 0] = mover = max(s.seat, 0)
        for place in range(MAX_PLAYERS):
            if place >= players or s.order[place] != mover:
                out[i, row] = s.order[place] if place < players else NOBODY
                row += 1
