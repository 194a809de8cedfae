"""What each move is worth in a position, and where a game was lost, from playouts on shared deals."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.evaluators import Evaluator, Roots, make_evaluator
from pg_env.agents.names import DEFAULT_PHASES, MAX_PHASES, MAX_PLAYOUTS
from pg_env.agents.predictors import evaluated, in_parts, predict_fairly
from pg_env.engine.moves import NO_MOVE, argument_of, first_move, kind_of, purchases, so_many
from pg_env.engine.notation import listed_moves, parse_move
from pg_env.engine.state import BID, BUY, HIRE
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.games.positions import positions_of
from pg_env.games.raw_game import RawGame
from pg_env.support.checks import check_int, check_list, check_seed
from pg_env.support.structs import Array

# A mistake loses at least so much of its player's chance, and so many of that loss's standard errors.
SMALLEST_LOSS, CLEARLY = 0.03, 3.0

_RIVALS = 3  # A review puts a move against so many of the policy's likeliest.
_FIRST_LOOK = 8  # It takes this many times fewer deals than the second, which only the suspects get.
_DECISIONS_AT_ONCE = 32


class Mistake(NamedTuple):
    """A Mistake is a move, or a run of purchases, that clearly lowered its player's chance of winning.

    At its `move`, counted from 1, the `seat` `played` one thing where another was `better`. The `loss` in
    its chance has the standard `error`.
    """

    move: int
    seat: int
    played: str
    better: str
    loss: float
    error: float


class Review(NamedTuple):
    """A Review has the chances by position and seat, and the mistakes, the worst first."""

    chances: Array
    mistakes: list[Mistake]


def analyse(
    game: Game,
    moves: Sequence[str] = (),
    policy: Any = "champion",
    playouts: int = 2048,
    seed: int | None = 0,
    phases: int = DEFAULT_PHASES,
) -> list[dict[str, Any]]:
    """Return the moves of the seat to move, best first, using nothing that this seat may not know.

    Each is a dict of its "move", the seat's "chance" of winning after it, the standard "error" of that,
    and the "moves" of the whole choice that it begins. A game that is over has none.

    Args:
        moves: Legal moves to judge beside the choices, such as a high bid.
        policy: What plays the playouts and judges their ends, as `PolicySearch` takes it.
        playouts: The budget. The moves share it evenly, and each needs two.
        seed: Decides the deals of the unseen cards. None draws a fresh one.
        phases: A playout ends so many phases on, and a round has four.
    """
    predictor, raw, seed = _predictor_for(game, policy), game.raw, check_seed(seed)
    playouts, phases = (
        check_int("playouts", playouts, 2, MAX_PLAYOUTS),
        check_int("phases", phases, 0, MAX_PHASES),
    )
    asked = [parse_move(raw.setup, raw.states, move) for move in check_list("moves", moves)]
    if game.to_move is None:
        return []
    root = Roots(predictor, _batch_of([raw]))
    listed = [int(move) for move in root.prediction.moves[0] if move != NO_MOVE]
    if len(listed) == 1 and raw.states[0].decision != BID:
        listed = listed_moves(raw.states[0])
    candidates = np.array(
        listed + [move for move in dict.fromkeys(asked) if move not in map(first_move, listed)]
    )
    if (deals := playouts // len(candidates)) < 2:
        raise ValueError(f"playouts must be {2 * len(candidates)} or more here, which is two for each move")
    chances = _chances(root, np.zeros_like(candidates), candidates, deals, seed, phases)
    best: dict[str, dict[str, Any]] = {}
    for i in np.argsort(-chances.mean(axis=1), kind="stable"):
        line = [raw.text(move) for move in raw.moves_of(int(candidates[i]))]
        figures = {"chance": float(chances[i].mean()), "error": _error(chances[i])}
        best.setdefault(line[0], {"move": line[0], **figures, "moves": line})
    return list(best.values())


def review(
    game: Game,
    policy: Any = "champion",
    playouts: int = 256,
    seed: int | None = 0,
    progress: Callable[[int, int], object] | None = None,
) -> Review:
    """Judge every move of a game by what its player could know, so that none is blamed for a draw.

    Args:
        playouts: The budget for a move that a first look finds suspect.
        progress: It is called with the decisions that are done, and the number of all.
    """
    predictor, seed = _predictor_for(game, policy), check_seed(seed)
    deals = check_int("playouts", playouts, 4 * _FIRST_LOOK, MAX_PLAYOUTS) // 2
    steps = [(earlier.clone(), move) for earlier, move in game.raw.replay()]
    positions = positions_of(_batch_of([*(earlier for earlier, _ in steps), game.raw]))
    own = predictor.predictor
    chances = evaluated("review", positions, own.check, partial(predict_fairly, own))[1]
    decisions = list(_decisions(steps))
    mistakes: list[Mistake] = []
    for part in in_parts(len(decisions), _DECISIONS_AT_ONCE):
        mistakes += _mistakes(predictor, decisions[part], deals, seed)
        if progress:
            progress(min(part.stop, len(decisions)), len(decisions))
    return Review(chances.astype(float), sorted(mistakes, key=lambda mistake: -mistake.loss))


def line_text(moves: Sequence[str]) -> str:
    """Return several moves in brief, such as "buy coal 3 times, buy oil"."""
    counted = [(move, len(list(same))) for move, same in groupby(moves)]
    return ", ".join(move if count == 1 else f"{move} {count} times" for move, count in counted)


def _decisions(steps: Sequence[tuple[RawGame, int]]) -> Iterator[tuple[int, RawGame, int]]:
    """Yield the number, the position and the move of each decision. A run of purchases is one."""

    def run_of(number: int) -> tuple[int, int]:
        earlier, move = steps[number]
        return (earlier.seat, -1) if kind_of(move) in (BUY, HIRE) else (earlier.seat, number)

    for _, run in groupby(range(len(steps)), run_of):
        first, *others = run
        earlier, move = steps[first]
        if kind_of(move) in (BUY, HIRE):
            move = purchases(move, sum(so_many(argument_of(steps[i][1]), 1) for i in (first, *others)))
        yield first + 1, earlier, move


def _mistakes(
    predictor: Evaluator, decisions: Sequence[tuple[int, RawGame, int]], deals: int, seed: int
) -> Iterator[Mistake]:
    """The second look has deals of its own, so that the luck which made a move suspect is not counted."""
    roots, played = (
        Roots(predictor, _batch_of([earlier for _, earlier, _ in decisions])),
        np.array([d[2] for d in decisions]),
    )
    moves, priors, _ = roots.prediction
    rivals = np.take_along_axis(moves, np.argsort(-priors, axis=1, kind="stable")[:, :_RIVALS], axis=1)
    rows, columns = np.nonzero((rivals != NO_MOVE) & (rivals != played[:, None]))
    asked, losses = np.unique(rows), np.full(rivals.shape, -1.0)
    both = np.concatenate([asked, rows]), np.concatenate([played[asked], rivals[rows, columns]])
    means = _chances(roots, *both, deals // _FIRST_LOOK, seed, DEFAULT_PHASES).mean(axis=1)
    losses[rows, columns] = means[len(asked) :] - means[asked.searchsorted(rows)]
    suspects = np.flatnonzero(losses.max(axis=1) > SMALLEST_LOSS / 2)
    better = rivals[suspects, losses[suspects].argmax(axis=1)]
    both = np.tile(suspects, 2), np.concatenate([better, played[suspects]])
    gains = np.subtract(*np.split(_chances(roots, *both, deals, seed ^ 1, DEFAULT_PHASES), 2))
    for row, rival, gain in zip(suspects.tolist(), better.tolist(), gains, strict=True):
        if gain.mean() > max(SMALLEST_LOSS, CLEARLY * _error(gain)):
            number, earlier, move = decisions[row]
            lines = (line_text([*map(earlier.text, earlier.moves_of(choice))]) for choice in (move, rival))
            yield Mistake(number, earlier.seat, next(lines), next(lines), float(gain.mean()), _error(gain))


def _chances(roots: Roots, rows: Array, moves: Array, deals: int, seed: int, phases: int) -> Array:
    """Return the mover's chance after each move in its row, on each of the same deals."""
    seeds, chances = np.random.default_rng(seed).integers(1 << 53, size=deals), np.empty(len(rows) * deals)
    for part in in_parts(len(chances)):
        which, deal = np.divmod(np.arange(*part.indices(len(chances))), deals)
        by_seat = roots.play_out(rows[which], moves[which], seeds[deal], phases)
        chances[part] = by_seat[np.arange(len(which)), roots.movers[rows[which]]]
    return chances.reshape(len(rows), deals)


def _error(samples: Array) -> float:
    return float(samples.std(ddof=1) / np.sqrt(len(samples)))


def _batch_of(games: Sequence[RawGame]) -> RawBatch:
    batch = RawBatch.empty([games[0].setup], len(games))
    batch.put(batch.all_rows, games)
    return batch


def _predictor_for(game: object, policy: Any) -> Evaluator:
    if not isinstance(game, Game):
        raise ValueError(f"game must be a pg_env.Game, not {game!r:.60}")
    predictor = make_evaluator(policy)[1]
    predictor.predictor.check(game.raw.setup)
    return predictor
