"""The table that "+recent" adds: what each player has paid, earned and bid in this round and the last."""

import numpy as np

from pg_env.encoding.columns import Columns, column, each
from pg_env.encoding.lookups import row_of_seat
from pg_env.engine.state import (
    AUCTIONS,
    BIDS,
    BUILDING,
    BUREAUCRACY,
    EARNED,
    HIGHEST_BID,
    LARGEST_RAISE,
    LAST_ROUND,
    RESOURCES,
    THIS_ROUND,
    Rules,
    State,
)
from pg_env.support.jit import kernel
from pg_env.support.structs import Array

_PHASES = ("auctions", "resources", "building", "bureaucracy")
# The columns of a round come from these of the state's.
_SOURCES = np.array([AUCTIONS, RESOURCES, BUILDING, BUREAUCRACY, EARNED, BIDS, HIGHEST_BID, LARGEST_RAISE])


class Recent(Columns, scalar=np.int32):
    """What a player has just done. Its row is the one that it has in `players`."""

    clockwise = column("How many seats from the observer it sits, which stays the same all game")
    round = column("The round, from 1")
    paid = each(_PHASES, "The Elektro that it has paid in this phase of this round")
    earned = column("The Elektro that it has earned in this round")
    bids = column("The bids that it has made in this round")
    highest_bid = column("The highest of them")
    largest_raise = column("The most by which one of them exceeded the lowest legal bid")
    last_paid = each(_PHASES, "The Elektro that it paid in this phase of the last round")
    last_earned = column("The Elektro that it earned in the last round")
    last_bids = column("The bids that it made in the last round")
    last_highest_bid = column("The highest of them")
    last_largest_raise = column("The most by which one of them exceeded the lowest legal bid")


RECENT_SIZE = len(Recent.declared)
_FIRST_PAID = list(Recent.declared).index("paid_auctions")
_FIRST_LAST_PAID = list(Recent.declared).index("last_paid_auctions")

# The choices multiply each column by this. Those that are not named hold Elektro.
_SCALES = {"clockwise": 1, "round": 1 / 10, "bids": 1 / 10, "last_bids": 1 / 10}
RECENT_SCALES = np.array([_SCALES.get(name, 1 / 100) for name in Recent.declared])


@kernel
def write_recent(s: State, r: Rules, observer: int, seat: int, out: Array) -> None:
    """Write a player's row, unscaled."""
    out[0] = row_of_seat(r, observer, seat)
    out[1] = s.round_number
    for i in range(len(_SOURCES)):
        out[_FIRST_PAID + i] = s.recent[THIS_ROUND, seat, _SOURCES[i]]
        out[_FIRST_LAST_PAID + i] = s.recent[LAST_ROUND, seat, _SOURCES[i]]
