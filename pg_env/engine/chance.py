"""Random streams (SplitMix64), whose whole state is in the game."""

import numpy as np

from pg_env.engine.state import State
from pg_env.support.jit import kernel
from pg_env.support.structs import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
SEED_BITS = 53  # No more survive every JSON reader.


@kernel
def _mix(z: np.uint64) -> np.uint64:
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


@kernel
def game_seed(run_seed: int, index: int) -> int:
    """Return the seed of a run's game, from nothing but the run's seed and the game's index."""
    mixed = _mix(_mix(np.uint64(run_seed) + _GOLDEN) + np.uint64(index) * _GOLDEN)
    return np.int64(mixed >> np.uint64(64 - SEED_BITS))  # type: ignore[return-value]


@kernel
def hashed(value: int, place: int) -> int:
    """Return 64 bits that depend on all of a value, and on its place among others."""
    return np.int64(_mix(np.uint64(value) + np.uint64(place + 1) * _GOLDEN))  # type: ignore[return-value]


@kernel
def seed_streams(s: State, seed: int) -> None:
    s.seed = seed
    for stream in range(len(s.streams)):
        s.streams[stream] = _mix(np.uint64(seed << 3 | stream) * _GOLDEN + _GOLDEN)


@kernel
def below(s: State, stream: int, bound: int) -> int:
    s.streams[stream] += _GOLDEN
    high_half = _mix(s.streams[stream]) >> np.uint64(32)
    return np.int64(high_half * np.uint64(bound) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def shuffle(s: State, stream: int, items: Array, start: int, stop: int) -> None:
    for i in range(start, stop - 1):
        j = i + below(s, stream, stop - i)
        items[i], items[j] = items[j], items[i]


@kernel
def agent_draw(s: State, bound: int) -> int:
    """Return the mover's one draw for this decision. It leaves no trace, so a replay is the same game."""
    high_half = _mix(s.streams[s.seat] + np.uint64(s.decisions) * _GOLDEN) >> np.uint64(32)
    return np.int64(high_half * np.uint64(bound) >> np.uint64(32))  # type: ignore[return-value]
