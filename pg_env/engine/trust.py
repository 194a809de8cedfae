"""The Trust's houses, which every edition places alike."""

from pg_env.engine.events import TRUST_HOUSE, note
from pg_env.engine.network import is_empty_and_open, place_house
from pg_env.engine.state import PLACE_TRUST, SET_UP_TRUST, TRUST, Rules, State, allow, ask, has, push
from pg_env.support.jit import kernel


@kernel
def set_up_trust(s: State, r: Rules) -> None:
    """The first player places one house, then the players take turns of two."""
    if s.turn < r.trust_setup_houses:
        s.turn += 1
        push(s, SET_UP_TRUST)
        ask(s, PLACE_TRUST, s.order[s.turn // 2 % 2])
    else:
        s.turn = 0


@kernel
def list_adjacent_houses(s: State, r: Rules) -> None:
    for city in range(r.city_count):
        adjacent = s.trust_houses == r.trust_houses
        for edge in range(r.first_edge[city], r.first_edge[city + 1]):
            adjacent |= has(s.owners[r.edge_to[edge]], TRUST)
        allow(s, PLACE_TRUST, city, adjacent and is_empty_and_open(s, city))


@kernel
def place_trust_house(s: State, r: Rules, city: int) -> None:
    s.trust_houses -= 1
    place_house(s, r, TRUST, city)


@kernel
def follow_into(s: State, r: Rules, city: int) -> None:
    """Put a house of the Trust on a city's second space, if there is such a house and such a space."""
    if s.trust_houses and r.space_count[city] > 1:
        place_trust_house(s, r, city)
        note(s, TRUST_HOUSE, city, 0)


@kernel
def block_second_space(s: State, r: Rules, city: int) -> None:
    """The Trust follows a player who has built the first house of a city."""
    if s.trust_houses and s.owners[city] == 1 << s.seat:
        follow_into(s, r, city)
