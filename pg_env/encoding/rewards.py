"""Rewards. Each kind sums to zero over the seats, at every step."""

import numbers

from pg_env.engine.classic import plants
from pg_env.engine.families import by_family
from pg_env.engine.outpost import company
from pg_env.engine.rounds import end_game, standing
from pg_env.engine.state import FINISHED, FORFEITED, Rules, State
from pg_env.support.checks import check_choice
from pg_env.support.jit import kernel
from pg_env.support.structs import Array

REWARDS = ("win", "rank", "shaped")
WIN, RANK, SHAPED = range(3)

capacity = by_family(plants.capacity, company.capacity)


def check_reward(reward: object, gamma: object) -> tuple[int, float]:
    """Return the kind of reward and the discount as kernels take them, or raise a ValueError."""
    if isinstance(gamma, bool) or not isinstance(gamma, numbers.Real) or not 0 < float(gamma) <= 1:
        raise ValueError(f"gamma must be a number above 0 and at most 1, not {gamma!r:.60}")
    return REWARDS.index(check_choice("reward", reward, REWARDS)), float(gamma)


@kernel
def forfeit(s: State) -> None:
    """End the game with the mover last, and all the others sharing the win."""
    end_game(s, FORFEITED + s.seat)
    s.move_count = 0


@kernel
def ahead_and_level(s: State, r: Rules, seat: int) -> tuple[int, int]:
    """Count the other seats that rank above this one, and those that tie with it."""
    if s.ending >= FORFEITED:
        return (r.players - 1, 0) if s.ending == FORFEITED + seat else (0, r.players - 2)
    ahead = 0
    level = -1  # The seat ties with itself.
    for other in range(r.players):
        ahead += standing(s, r, other) > standing(s, r, seat)
        level += standing(s, r, other) == standing(s, r, seat)
    return ahead, level


@kernel
def outcome(s: State, r: Rules, kind: int, seat: int) -> float:
    """Return a seat's reward at the end, which is 1 for a sole winner."""
    ahead, level = ahead_and_level(s, r, seat)
    if kind == RANK:
        return 1 - (2 * ahead + level) / (r.players - 1)
    share = 0.0 if ahead else 1 / (level + 1)
    return (share * r.players - 1) / (r.players - 1)


@kernel
def _progress(s: State, r: Rules, seat: int) -> float:
    """Score cities and the capacity to power them. Rewarding cash would teach hoarding."""
    able = min(capacity(s, r, seat), r.end_cities)
    return (s.cities[seat] + able + 2 * min(s.cities[seat], able)) / (2 * r.end_cities)


@kernel
def write_rewards(s: State, r: Rules, kind: int, gamma: float, potentials: Array, out: Array) -> None:
    """Write the rewards of the step that led here, and update `potentials` from the previous position's."""
    finished = s.ending == FINISHED or s.ending >= FORFEITED
    for seat in range(len(out)):
        out[seat] = outcome(s, r, kind, seat) if finished and seat < r.players else 0
    if kind != SHAPED:
        return
    mean = 0.0
    for seat in range(r.players):
        mean += _progress(s, r, seat) / r.players
    for seat in range(r.players):
        potential = 0.0 if finished else _progress(s, r, seat) - mean
        out[seat] += gamma * potential - potentials[seat]
        potentials[seat] = potential
