"""Whole turns: where one ends, and the other turns that a seat might have played in its place."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pg_env.agents.evaluators import Evaluator, Roots
from pg_env.agents.predictors import make_up_secrets
from pg_env.engine.moves import NO_MOVE, kind_of
from pg_env.engine.notation import listed_moves
from pg_env.engine.state import BID, BUILD, BUY, DROP, HIRE, OFFER, PASS, RUN, SELL_URANIUM
from pg_env.games.batch import RawBatch
from pg_env.games.raw_game import RawGame
from pg_env.support.structs import Array

SEVERAL = (BUY, DROP, BUILD, RUN, HIRE, SELL_URANIUM)  # In these, a seat makes several moves in a row.

Line = tuple[int, ...]  # Moves that one seat plays in a row.


class Turn(NamedTuple):
    """The moves that a seat played in a row, with the position before them and its number of moves."""

    number: int
    position: RawGame
    moves: Line


def goes_on(before: RawGame, now: RawGame) -> bool:
    """Tell whether the turn that began in one position still lasts. An offer's includes its opening bid."""
    if now.seat != before.seat:
        return False
    then = before.states[0]
    s = now.states[0]
    if s["round_number"] != then["round_number"]:
        return False
    if then["decision"] == OFFER and s["decision"] == BID:
        return s["moves"][0] != PASS and np.array_equal(s["market"], then["market"])
    return s["decision"] == then["decision"] and s["decision"] in SEVERAL


def turns_of(game: RawGame) -> list[Turn]:
    """Divide a game's moves into turns. An opening bid is apart from its offer, as either can be wrong."""
    turns: list[Turn] = []
    for number, (earlier, move) in enumerate(game.replay()):
        if turns and kind_of(move) != BID and goes_on(turns[-1].position, earlier):
            turns[-1] = turns[-1]._replace(moves=(*turns[-1].moves, move))
        else:
            turns.append(Turn(number, earlier.clone(), (move,)))
    return turns


def in_any_order(line: Line) -> Line:
    """Return the same for lines that differ only in their order, or in whether a pass ends them."""
    return tuple(sorted(move for move in line if move != PASS))


def variations(turn: Turn) -> Iterator[Line]:
    """Yield the beginnings of turns that mend one thing in a turn of building."""
    if turn.position.states[0]["decision"] != BUILD:
        return
    built = tuple(move for move in turn.moves if move != PASS)
    for i in range(len(built)):
        yield (*built[:i], *built[i + 1 :], PASS)
        yield built[: i + 1]


def playable(position: RawGame, line: Line) -> tuple[RawGame, Line]:
    """Play a line on a copy, for as long as it is legal and the turn lasts. Return the copy and that part."""
    game = position.clone()
    for count, move in enumerate(line):
        if (count > 0 and not goes_on(position, game)) or not _is_legal(game, move):
            return game, line[:count]
        game.play_move(move)
    return game, line


def completed(evaluator: Evaluator, begun: Sequence[tuple[RawGame, Line]]) -> list[Line]:
    """Return each line with the moves by which the policy would end that turn, on a deck that is made up."""
    if not begun:
        return []
    hidden = batch_of([position for position, _ in begun])
    make_up_secrets(hidden, np.zeros(len(hidden), np.int64), evaluator.predictor.interface)
    played = [playable(hidden.game(row), line) for row, (_, line) in enumerate(begun)]
    games = [game for game, _ in played]
    lines = [line for _, line in played]
    unfinished = [i for i, line in enumerate(lines) if not line or goes_on(begun[i][0], games[i])]
    while unfinished:
        choices = Roots(evaluator, batch_of([games[i] for i in unfinished])).prediction.likeliest()
        for i, choice in zip(unfinished, choices.tolist(), strict=True):
            for move in games[i].moves_of(choice):
                games[i].play_move(move)
                lines[i] += (move,)
        unfinished = [i for i in unfinished if goes_on(begun[i][0], games[i])]
    return lines


def padded(lines: Sequence[Line]) -> Array:
    """Return a row for each line, in which NO_MOVE stands before its moves."""
    rows = np.full((len(lines), max(map(len, lines), default=1)), NO_MOVE)
    for row, line in zip(rows, lines, strict=True):
        row[len(row) - len(line) :] = line
    return rows


def batch_of(games: Sequence[RawGame]) -> RawBatch:
    """Return copies of games that have one setup."""
    batch = RawBatch.empty([games[0].setup], len(games))
    batch.put(batch.all_rows, games)
    return batch


def _is_legal(game: RawGame, move: int) -> bool:
    """A line's bids were checked where they were read, since the rules do not list every legal amount."""
    if kind_of(move) == BID:
        return game.states[0]["decision"] == BID
    return move in listed_moves(game.states[0])
