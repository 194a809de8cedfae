"""The entries by which a state in the making gets whatever follows from the rules."""

from pg_env.engine.classic import building, mines, plants
from pg_env.engine.classic import state as classic
from pg_env.engine.families import by_family
from pg_env.engine.network import connect, open_spaces, place_house
from pg_env.engine.outpost import state as outpost
from pg_env.engine.outpost.structures import take_site
from pg_env.engine.play import list_moves, run_task
from pg_env.engine.state import NO_DECISION
from pg_env.engine.trust import place_trust_house
from pg_env.support.jit import entry, kernel
from pg_env.support.structs import Array


@kernel
def _open_classic_map(s: classic.State, r: classic.Rules) -> None:
    open_spaces(s, r)
    if r.limits_first_house:
        building.close_to_first_houses(s, r)


@kernel
def _open_outpost_map(s: outpost.State, r: outpost.Rules) -> None:
    open_spaces(s, r)


@kernel
def _add_outpost_house(s: outpost.State, r: outpost.Rules, seat: int, city: int) -> None:
    s.cities[seat] += 1
    place_house(s, r, seat, city)
    connect(s, r, s.link_cost, seat, city)


_open_map = by_family(_open_classic_map, _open_outpost_map)
_add_house = by_family(building.add_house, _add_outpost_house)


@entry
def open_map(states: Array, rules: Array) -> None:
    """Price the spaces of a map that has no house yet."""
    _open_map(states[0], rules[0])


@entry
def put_house(states: Array, rules: Array, seat: int, city: int) -> None:
    """Give a seat or the Trust a house, for nothing."""
    s, r = states[0], rules[0]
    if seat < r.players:
        _add_house(s, r, seat, city)
    else:
        place_trust_house(s, r, city)


@entry
def put_site(states: Array, rules: Array, seat: int, city: int) -> None:
    """Give a seat or the Trust a site of Outpost, for nothing."""
    s, r = states[0], rules[0]
    take_site(s, r, seat, city)
    if seat < r.players:
        connect(s, r, s.link_cost, seat, city)


@entry
def put_card(states: Array, rules: Array, seat: int, card: int) -> None:
    """Give a seat or the Trust a plant or a mine."""
    s, r = states[0], rules[0]
    if r.mine_bit[card]:
        mines.add_mine(s, r, seat, card)
    else:
        plants.add_plant(s, r, seat, card)


@entry
def run_one_task(states: Array, rules: Array, task: int) -> None:
    run_task(states[0], rules[0], task)


@entry
def list_afresh(states: Array, rules: Array) -> None:
    """List the moves of the state's decision, if it has one."""
    s = states[0]
    s.move_count = 0
    if s.decision != NO_DECISION:
        list_moves(s, rules[0])
