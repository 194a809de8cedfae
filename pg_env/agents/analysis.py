"""What each move is worth in a position, and where a game was lost, from playouts on shared deals."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.base import recounted
from pg_env.agents.evaluators import Evaluator, Roots, make_evaluator
from pg_env.agents.names import DEFAULT_PHASES, MAX_PHASES, MAX_PLAYOUTS
from pg_env.agents.predictors import evaluated, in_parts, predict_fairly
from pg_env.agents.rivals import FIRST_LOOK, Loss, losses_in
from pg_env.agents.turns import (
    Line,
    Turn,
    batch_of,
    completed,
    goes_on,
    in_any_order,
    padded,
    playable,
    turns_of,
    variations,
)
from pg_env.engine.moves import NO_MOVE, first_move
from pg_env.engine.notation import listed_moves, parse_move
from pg_env.engine.state import BID, OFFER
from pg_env.games.game import Game
from pg_env.games.positions import positions_of
from pg_env.games.raw_game import RawGame
from pg_env.support.checks import check_int, check_list, check_seed
from pg_env.support.structs import Array

GRADES = {"blunder": 0.15, "mistake": 0.07, "inaccuracy": 0.0}  # The least loss for each, the worst first.
_TURNS_AT_ONCE = 48


class Mistake(NamedTuple):
    """A Mistake is a turn that clearly lowered its player's chance of winning.

    A turn is an offer, a bid, or all that a seat buys, builds or runs in a row. Of a
    seat's turns in one auction, only the worst counts.

    Attributes:
        move: The number of the turn's first move, counted from 1.
        seat: Whose turn it was.
        played: The turn in brief.
        better: The better turn in brief.
        loss: How much lower the seat's chance was after the turn than after the better one.
        error: The standard error of that loss.
        grade: "inaccuracy", or from a loss of 0.07 "mistake", or from 0.15 "blunder".
        position: The number of moves before the turn, which is also its row of the review's chances.
        played_moves: The moves of the turn.
        better_moves: The moves of the better turn, which can be played in order from that position.
    """

    move: int
    seat: int
    played: str
    better: str
    loss: float
    error: float
    grade: str
    position: int
    played_moves: tuple[str, ...]
    better_moves: tuple[str, ...]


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
    evaluator = _evaluator_for(game, policy)
    raw = recounted(game.raw) if evaluator.predictor.interface.counts_money else game.raw
    seed = check_seed(seed)
    playouts = check_int("playouts", playouts, 2, MAX_PLAYOUTS)
    phases = check_int("phases", phases, 0, MAX_PHASES)
    asked = [parse_move(raw.setup, raw.states, move) for move in check_list("moves", moves)]
    if game.to_move is None:
        return []
    root = Roots(evaluator, batch_of([raw]))
    choices = _choices(root, raw)
    first_moves = set(map(first_move, choices))
    choices += [move for move in dict.fromkeys(asked) if move not in first_moves]
    best: dict[str, dict[str, Any]] = {}
    for (choice,), figures in _ranked(root, [(choice,) for choice in choices], playouts, seed, phases):
        line = [raw.text(move) for move in raw.moves_of(choice)]
        best.setdefault(line[0], {"move": line[0], **figures, "moves": line})
    return list(best.values())


def analyse_turns(
    game: Game,
    played: Sequence[str] = (),
    policy: Any = "champion",
    playouts: int = 2048,
    seed: int | None = 0,
) -> list[dict[str, Any]]:
    """Do as `analyse` does for whole turns, of which no two differ only in their order.

    Each is a dict of its "moves", "chance" and "error", and of whether it is the one that was "played".
    """
    evaluator = _evaluator_for(game, policy)
    raw = recounted(game.raw) if evaluator.predictor.interface.counts_money else game.raw
    seed = check_seed(seed)
    playouts = check_int("playouts", playouts, 2, MAX_PLAYOUTS)
    own = _parse_turn(raw, check_list("played", played))
    if game.to_move is None:
        return []
    root = Roots(evaluator, batch_of([raw]))
    beginnings = [tuple(raw.moves_of(choice)) for choice in _choices(root, raw)]
    if own:
        beginnings = [own, *beginnings, *variations(Turn(0, raw, own))]
    different: dict[Line, Line] = {}
    for line in completed(evaluator, [(raw, beginning) for beginning in beginnings]):
        different.setdefault(in_any_order(line), line)
    lines = list(different.values())
    return [
        {"moves": list(_texts(raw, line)), **figures, "played": bool(own) and line == lines[0]}
        for line, figures in _ranked(root, lines, playouts, seed, DEFAULT_PHASES)
    ]


def review(
    game: Game,
    policy: Any = "champion",
    playouts: int = 256,
    seed: int | None = 0,
    progress: Callable[[int, int], object] | None = None,
) -> Review:
    """Judge every turn of a game by what its player could know, so that none is blamed for a draw.

    Args:
        policy: What plays the playouts and judges their ends, as `PolicySearch` takes it.
        playouts: The budget for a turn that a first look finds suspect.
        seed: Decides the deals of the unseen cards. None draws a fresh one.
        progress: It is called with the number of turns that are done, and the number of all.
    """
    evaluator = _evaluator_for(game, policy)
    seed = check_seed(seed)
    deals = check_int("playouts", playouts, 4 * FIRST_LOOK, MAX_PLAYOUTS) // 2
    if progress is not None and not callable(progress):
        raise ValueError(f"progress must be a function of two numbers, not {progress!r:.60}")
    turns = [turn for turn in turns_of(game.raw) if not _has_forfeited(game.raw, turn)]
    losses: list[Loss] = []
    for part in in_parts(len(turns), _TURNS_AT_ONCE):
        losses += losses_in(evaluator, turns[part], deals, seed)
        if progress:
            progress(min(part.stop, len(turns)), len(turns))
    mistakes = [_mistake(loss) for loss in _worst_of_each_auction(turns, losses)]
    return Review(_chances_throughout(evaluator, game.raw), mistakes)


def line_text(moves: Sequence[str]) -> str:
    """Return several moves in brief, such as "buy coal 3 times, buy oil". A pass after them is left out."""
    if len(moves) > 1 and moves[-1] == "pass":
        moves = moves[:-1]
    return ", ".join(
        move if count == 1 else f"{move} {count} times" for move, count in Counter(moves).items()
    )


def _evaluator_for(game: object, policy: Any) -> Evaluator:
    if not isinstance(game, Game):
        raise ValueError(f"game must be a pg_env.Game, not {game!r:.60}")
    _, evaluator = make_evaluator(policy)
    evaluator.predictor.check(game.raw.setup)
    return evaluator


def _choices(root: Roots, game: RawGame) -> list[int]:
    """Return the policy's choices, or at a routine decision other than a bid all the legal moves."""
    choices = [choice for choice in root.prediction.moves[0].tolist() if choice != NO_MOVE]
    if len(choices) == 1 and game.states[0].decision != BID:
        return listed_moves(game.states[0])
    return choices


def _ranked(
    root: Roots, lines: Sequence[Line], playouts: int, seed: int, phases: int
) -> list[tuple[Line, dict[str, float]]]:
    """Return each line with its chance and that chance's error, best first."""
    deals = playouts // len(lines)
    if deals < 2:
        raise ValueError(f"playouts must be {2 * len(lines)} or more here, which is two for each move")
    chances = root.compare(np.zeros(len(lines), np.int64), padded(lines), deals, seed, phases)
    means = chances.mean(axis=1)
    errors = chances.std(axis=1, ddof=1) / np.sqrt(deals)
    order = np.argsort(-means, kind="stable")
    return [(lines[i], {"chance": float(means[i]), "error": float(errors[i])}) for i in order]


def _parse_turn(position: RawGame, texts: Sequence[str]) -> Line:
    game = position.clone()
    moves: list[int] = []
    for text in texts:
        if moves and not goes_on(position, game):
            raise ValueError(f"played: the turn is over before {text!r:.60}")
        moves.append(parse_move(game.setup, game.states, text))
        game.play_move(moves[-1])
    return tuple(moves)


def _texts(position: RawGame, line: Line) -> tuple[str, ...]:
    """Return the moves of a line as text. The real deck may turn up a card that cuts the turn short."""
    game = position.clone()
    texts = []
    for move in playable(position, line)[1]:
        texts.append(game.text(move))
        game.play_move(move)
    return tuple(texts)


def _has_forfeited(game: RawGame, turn: Turn) -> bool:
    """Tell whether `greedy` played any of a turn, in the place of a seat that had forfeited."""
    end = turn.number + len(turn.moves)
    return any(each.seat == turn.position.seat and each.decision < end for each in game.forfeits)


def _worst_of_each_auction(turns: Sequence[Turn], losses: Iterable[Loss]) -> list[Loss]:
    """Keep one loss for each seat in an auction, since bidding on and on is one mistake. Worst first."""
    began_at: dict[int, int] = {}
    first = 0
    for turn in turns:
        if turn.position.states[0].decision != BID:
            first = turn.number
        began_at[turn.number] = first
    worst: dict[tuple[int, int], Loss] = {}
    for loss in sorted(losses, key=lambda loss: -loss.size):
        worst.setdefault((began_at[loss.turn.number], loss.turn.position.seat), loss)
    return list(worst.values())


def _mistake(loss: Loss) -> Mistake:
    turn = loss.turn
    played = _texts(turn.position, turn.moves)
    better = _texts(turn.position, loss.better)
    if turn.position.states[0].decision == OFFER:
        better = better[:1]
    return Mistake(
        move=turn.number + 1,
        seat=turn.position.seat,
        played=line_text(played),
        better=line_text(better),
        loss=loss.size,
        error=loss.error,
        grade=next(grade for grade, least in GRADES.items() if loss.size >= least),
        position=turn.number,
        played_moves=played,
        better_moves=better,
    )


def _chances_throughout(evaluator: Evaluator, game: RawGame) -> Array:
    positions = positions_of(batch_of([*(earlier.clone() for earlier, _ in game.replay()), game]))
    predictor = evaluator.predictor
    _, chances = evaluated("review", positions, predictor.check, partial(predict_fairly, predictor))
    return chances.astype(float)
