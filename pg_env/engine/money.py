"""Paying, earning and bidding, all of which leave their trace in a state's `recent`."""

from pg_env.components.limits import MAX_PLAYERS
from pg_env.engine.state import (
    BIDS,
    EARNED,
    HIGHEST_BID,
    LARGEST_RAISE,
    LAST_ROUND,
    RECENT_WIDTH,
    THIS_ROUND,
    State,
)
from pg_env.support.jit import kernel


@kernel
def pay(s: State, seat: int, amount: int) -> None:
    s.money[seat] -= amount
    s.recent[THIS_ROUND, seat, s.phase] += amount


@kernel
def earn(s: State, seat: int, amount: int) -> None:
    s.money[seat] += amount
    s.recent[THIS_ROUND, seat, EARNED] += amount


@kernel
def count_bid(s: State, seat: int, amount: int, above_lowest: int) -> None:
    recent = s.recent[THIS_ROUND, seat]
    recent[BIDS] += 1
    recent[HIGHEST_BID] = max(recent[HIGHEST_BID], amount)
    recent[LARGEST_RAISE] = max(recent[LARGEST_RAISE], above_lowest)


@kernel
def close_accounts(s: State) -> None:
    """Make this round the last one."""
    for seat in range(MAX_PLAYERS):
        for column in range(RECENT_WIDTH):
            s.recent[LAST_ROUND, seat, column] = s.recent[THIS_ROUND, seat, column]
            s.recent[THIS_ROUND, seat, column] = 0
