"""`styles` is the heuristic with weights that are drawn anew for each seat of each game."""

from typing import Annotated

from pg_env.agents.bots.heuristic.choice import heuristic_move
from pg_env.agents.bots.heuristic.state import Weights
from pg_env.engine.chance import hashed
from pg_env.engine.state import Rules, State
from pg_env.support.intrinsics import copy_of, viewed_as
from pg_env.support.jit import kernel
from pg_env.support.structs import Float64s, Struct, dtype_of

_WEIGHT_COUNT = dtype_of(Weights).itemsize // 8


class _FlatWeights(Struct):
    values: Annotated[Float64s, _WEIGHT_COUNT]


_FLAT_WEIGHTS = dtype_of(_FlatWeights)


@kernel
def _uniform(style: int, index: int) -> float:
    """Return a number from 0 up to 1, which a style and an index fix."""
    return (hashed(style, index) & 0xFFFF) / 0x10000


@kernel
def styled_move(s: State, r: Rules, tuned: Weights) -> int:
    """Play by the mover's style, which follows from the seat's random stream. A game never advances that.

    A style strays from the tuned weights by a share of its own, which scales each from 0 to 2 times at most.
    Half of the styles make jump bids, which the heuristic never does.
    """
    style = hashed(s.streams[s.seat], 0)
    spread = _uniform(style, _WEIGHT_COUNT)
    w = copy_of(tuned)
    values = viewed_as(w, _FLAT_WEIGHTS).values
    for i in range(_WEIGHT_COUNT):
        values[i] *= 1 + spread * (2 * _uniform(style, i) - 1)
    w.jump_share = max(2 * _uniform(style, _WEIGHT_COUNT + 1) - 1, 0)
    return heuristic_move(s, r, w)
