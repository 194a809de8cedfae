"""The options that are cities: houses, Outpost's sites, marks and the Trust's pieces."""

import numpy as np

from pg_env.agents.inputs import classic, outpost
from pg_env.agents.inputs.ledger import add_option, houses_for, link_cost, near
from pg_env.agents.inputs.state import OPTIONS, Atlas, Inputs, Ledger
from pg_env.engine.costs import move_cost
from pg_env.engine.moves import argument_of, kind_of
from pg_env.engine.network import connection_cost, house_price, in_zone
from pg_env.engine.state import (
    BUILD,
    FAR,
    MARKED,
    PLANT_SITE,
    SHELTER_SITE,
    WORD,
    Rules,
    State,
    count_bits,
    has,
)
from pg_env.support.jit import by_family, kernel
from pg_env.support.structs import Array

NEAR = 20  # A dearer link makes no neighbor.
_MOVE_MASK = 0xFFF
_SITES = 3  # Of each kind, so that houses keep five of the options.

_city_bonus = by_family(classic.city_bonus, outpost.city_bonus)


@kernel
def list_cities(s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs) -> None:
    _survey(s, r, ledger)
    if s.decision == BUILD:
        _list_best(s, r, atlas, ledger, inputs, PLANT_SITE, _SITES)
        _list_best(s, r, atlas, ledger, inputs, SHELTER_SITE, _SITES)
    _list_best(s, r, atlas, ledger, inputs, s.decision, OPTIONS - ledger.option_count)


@kernel
def _survey(s: State, r: Rules, ledger: Ledger) -> None:
    seat, connected = s.seat, has(s.connected, s.seat)
    for city in range(r.city_count):
        ledger.open[city] = house_price(s, seat, city) < FAR
        ledger.unowned[city] = in_zone(s, r, city) & (not has(s.owners[city], seat))
        ledger.rivals[city] = count_bits(s.owners[city] & ~(1 << seat | MARKED))
        ledger.reach[city] = min(connection_cost(s, seat, city), NEAR) if connected else NEAR


@kernel
def _openings(s: State, r: Rules, ledger: Ledger, city: int) -> int:
    total = 0
    for edge in range(r.first_edge[city], r.first_edge[city + 1]):
        there = r.edge_to[edge]
        total += ledger.open[there] * max(ledger.reach[there] - link_cost(s, r, edge), 0)
    return total


@kernel
def _list_best(
    s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs, kind: int, most: int
) -> None:
    """List the moves of one kind that cost least, after some credit for their open neighbors."""
    count, lowest = 0, FAR
    for i in range(s.move_count):
        move = s.moves[i]
        if kind_of(move) == kind:
            cost, on_map = move_cost(s, r, move), argument_of(move) < r.city_count
            lowest = min(lowest, cost)
            score = 0
            if on_map:
                credit = _openings(s, r, ledger, argument_of(move)) if s.move_count > most else 0
                score = min(max(8 * cost - credit + 256, 1), 2047) << 7 | atlas.rank[argument_of(move)]
            key, place = score << 12 | move, min(count, most - 1)
            if count < most or key < ledger.shortlist[place]:
                while place > 0 and ledger.shortlist[place - 1] > key:
                    ledger.shortlist[place] = ledger.shortlist[place - 1]
                    place -= 1
                ledger.shortlist[place] = key
            count += 1
    for i in range(min(count, most)):
        _write_city(s, r, atlas, ledger, inputs, ledger.shortlist[i] & _MOVE_MASK, lowest)


@kernel
def _write_city(
    s: State, r: Rules, atlas: Atlas, ledger: Ledger, inputs: Inputs, move: int, lowest: int
) -> None:
    seat, kind, city, cost = s.seat, kind_of(move), argument_of(move), move_cost(s, r, move)
    option = inputs.options[add_option(ledger, inputs, move, cost)]
    option[3] = min(cost - lowest, 20) / 8
    option[4], option[5] = kind == PLANT_SITE, kind == SHELTER_SITE
    # The ladder's first rung is taken to be this house.
    money = ledger.money[seat] - cost + min(ledger.ladder[seat, 1], cost) * (kind == BUILD)
    option[6] = near(houses_for(ledger, seat, money) - ledger.houses[seat], 2)
    if city == r.city_count:
        option[7] = 1
        return
    option[8] = connection_cost(s, seat, city) / 15
    option[9] = ledger.rivals[city] / 2
    option[10] = r.space_count[city] - ledger.rivals[city] == 1
    _write_surroundings(r, atlas, ledger, option, city)
    for row in range(1, r.players):
        rival = ledger.seats[row]
        if has(s.connected, rival) and house_price(s, rival, city) < FAR:
            wanted = max(10 + min(ledger.ladder[rival, 1], 100) - house_price(s, rival, city), 0) / 10
            option[18] += wanted
            option[19] += wanted * (1 - ledger.built[rival])
            option[20] = max(option[20], wanted * (ledger.powered[rival] >= ledger.powered[seat]))
            option[21] = max(option[21], wanted * (row == 1))
    option[22], option[23] = has(s.owners[city], seat), _city_bonus(s, r, city)


@kernel
def _write_surroundings(r: Rules, atlas: Atlas, ledger: Ledger, option: Array, city: int) -> None:
    saving = later_saving = next_door = close = wide = crowd = wide_crowd = np.int32(0)
    distances, nothing = atlas.distance[city], np.int16(0)
    for other in range((r.city_count + WORD - 1) // WORD * WORD):  # Those beyond the last are far away.
        distance = distances[other]
        saved = max(np.int16(ledger.reach[other] - distance), nothing)
        nearness, wideness = max(np.int16(16 - distance), nothing), max(np.int16(36 - distance), nothing)
        saving = np.int32(saving + saved * ledger.open[other])
        later_saving = np.int32(later_saving + saved * ledger.unowned[other])
        next_door = np.int32(next_door + max(np.int16(7 - distance), nothing) * ledger.open[other])
        close = np.int32(close + nearness * ledger.open[other])
        wide = np.int32(wide + wideness * ledger.unowned[other])
        crowd = np.int32(crowd + nearness * ledger.rivals[other])
        wide_crowd = np.int32(wide_crowd + wideness * ledger.rivals[other])
    option[11], option[12] = np.sqrt(saving / 30), np.sqrt(later_saving / 30)
    option[13], option[14], option[15] = np.sqrt(next_door / 10), np.sqrt(close / 40), np.sqrt(wide / 250)
    option[16], option[17] = np.sqrt(crowd / 40), np.sqrt(wide_crowd / 250)
