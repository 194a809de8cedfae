"""Outages, as in India: too many new houses in one round cut everybody's income."""

from pg_env.engine.classic.state import Rules, State
from pg_env.engine.events import OUTAGE, note
from pg_env.engine.rounds import pay_income
from pg_env.support.jit import kernel

HOUSES_FOR_EACH_PLAYER = 2


@kernel
def houses_before_outage(s: State, r: Rules) -> int:
    """Return how many more houses this round can take without an outage. It is negative once it has one."""
    return HOUSES_FOR_EACH_PLAYER * r.players - s.houses_built


@kernel
def count_house(s: State, r: Rules) -> None:
    s.houses_built += 1
    if houses_before_outage(s, r) == -1:
        s.outage = r.outage_penalty
        note(s, OUTAGE, 0, 0)


@kernel
def pay_last_income(s: State, r: Rules) -> None:
    """A last round pays an income only if it has an outage."""
    if s.outage:
        for turn in range(r.players):
            seat = s.order[turn]
            pay_income(s, r, seat, s.powered[seat])


@kernel
def end_outage(s: State) -> None:
    s.outage = 0
    s.houses_built = 0
