"""The jump, as in Japan: once in a game, a player may start a second network in another first city."""

from pg_env.engine.classic.state import Rules, State
from pg_env.engine.network import budget
from pg_env.engine.state import FAR, JUMP, allow, has
from pg_env.support.jit import kernel


@kernel
def jump_price(s: State, r: Rules, seat: int, city: int) -> int:
    """A jump pays for the space alone. The price is FAR where the seat cannot jump."""
    has_jump = r.jump and has(s.connected, seat) and not has(s.jumped, seat)
    if has_jump and r.first_city[city] and not has(s.owners[city], seat):
        return s.space_cost[city]
    return FAR


@kernel
def may_use_links(s: State, r: Rules, seat: int) -> bool:
    """Under some rules, a second house of round 1 must be a jump."""
    return not (r.round1_needs_jump and s.round_number == 1 and has(s.connected, seat))


@kernel
def list_jumps(s: State, r: Rules) -> None:
    for city in range(r.city_count):
        allow(s, JUMP, city, jump_price(s, r, s.seat, city) <= budget(s, s.seat))
