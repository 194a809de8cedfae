"""Putting the turns of a game against rival turns, to find those that lost something."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pg_env.agents.evaluators import Evaluator, Roots
from pg_env.agents.names import DEFAULT_PHASES
from pg_env.agents.playouts import Prediction
from pg_env.agents.turns import Line, Turn, batch_of, completed, in_any_order, padded, variations
from pg_env.engine.moves import NO_MOVE
from pg_env.support.structs import Array

SMALLEST_LOSS = 0.03  # A mistake loses at least so much of its player's chance,
CLEARLY = 3.0  # and so many of that loss's standard errors.
LEAST_PRIOR = 0.005  # Against the likeliest choice's, this is the least prior of a third rival.
FIRST_LOOK = 8  # It takes this many times fewer deals than the second, which only the suspects get.
PARTS = 4  # The second look stops after any of so many parts, once it has had the fewest deals.
FEWEST_DEALS = 32
PRECISION = 0.1  # A loss is well known if its standard error is at most this part of it.


class Loss(NamedTuple):
    """A turn, a better one, and how much more chance of winning that gives, with its standard error."""

    turn: Turn
    better: Line
    size: float
    error: float


def losses_in(evaluator: Evaluator, turns: Sequence[Turn], deals: int, seed: int) -> list[Loss]:
    """Return the turns that were clearly worse than a rival.

    The second look has deals of its own, so that the luck which made a turn suspect is not counted.
    """
    roots = Roots(evaluator, batch_of([turn.position for turn in turns]))
    contests = _contests(evaluator, roots, turns)
    suspects = {}
    for row, chances in _compared(roots, contests, deals // FIRST_LOOK, seed).items():
        gains = chances.mean(axis=1) - chances[0].mean()
        if gains.max() > SMALLEST_LOSS / 2:
            suspects[row] = [contests[row][0], contests[row][gains.argmax()]]
    losses = []
    for row, gains in _second_look(roots, suspects, deals, seed).items():
        if gains.mean() > max(SMALLEST_LOSS, CLEARLY * _error(gains)):
            losses.append(Loss(turns[row], suspects[row][1], float(gains.mean()), _error(gains)))
    return losses


def _second_look(roots: Roots, suspects: dict[int, list[Line]], deals: int, seed: int) -> dict[int, Array]:
    """Return what each suspect's rival gains on each deal. Those still in doubt get the next part of them."""
    gains = {row: np.empty(0) for row in suspects}
    for part in range(1, PARTS + 1):
        count = deals * part // PARTS - deals * (part - 1) // PARTS
        for row, (played, rival) in _compared(roots, suspects, count, seed ^ part).items():
            gains[row] = np.append(gains[row], rival - played)
        suspects = {row: lines for row, lines in suspects.items() if _is_in_doubt(gains[row])}
    return gains


def _is_in_doubt(gains: Array) -> bool:
    """Tell whether the loss may be large enough to count, and its size is not yet well known."""
    if len(gains) < FEWEST_DEALS:
        return True
    error = _error(gains)
    return bool(gains.mean() + 2 * error > SMALLEST_LOSS and error > PRECISION * gains.mean())


def _error(gains: Array) -> float:
    return float(gains.std(ddof=1) / np.sqrt(len(gains)))


def _contests(evaluator: Evaluator, roots: Roots, turns: Sequence[Turn]) -> dict[int, list[Line]]:
    """Return for each turn that has rivals the turn itself, and then those."""
    begun: list[tuple[int, Line]] = []
    for row, turn in enumerate(turns):
        own = [tuple(turn.position.moves_of(choice)) for choice in _likeliest(roots.prediction, row)]
        begun += [(row, line) for line in dict.fromkeys([turn.moves, *own, *variations(turn)])]
    lines = completed(evaluator, [(turns[row].position, line) for row, line in begun])
    different: dict[int, dict[Line, Line]] = {}
    for (row, _), line in zip(begun, lines, strict=True):
        different.setdefault(row, {}).setdefault(in_any_order(line), line)
    return {row: list(lines.values()) for row, lines in different.items() if len(lines) > 1}


def _likeliest(prediction: Prediction, row: int) -> list[int]:
    """Return the policy's two likeliest choices, and the third unless the policy all but rules it out."""
    priors = prediction.priors[row]
    columns = np.argsort(-priors, kind="stable")[:3]
    if priors[columns[-1]] < LEAST_PRIOR * priors.max():
        columns = columns[:2]
    return [choice for choice in prediction.moves[row, columns].tolist() if choice != NO_MOVE]


def _compared(roots: Roots, contests: dict[int, list[Line]], deals: int, seed: int) -> dict[int, Array]:
    """Return for each contest the mover's chances, as lines x deals."""
    rows = np.array([row for row, lines in contests.items() for _ in lines], np.int64)
    lines = padded([line for lines in contests.values() for line in lines])
    chances = roots.compare(rows, lines, deals, seed, DEFAULT_PHASES)
    return {row: chances[rows == row] for row in contests}
