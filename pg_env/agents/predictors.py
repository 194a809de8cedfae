"""Whatever gives each move a prior and each seat a chance of winning, and the agent that plays by that."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pg_env.agents.base import Agent, AgentError
from pg_env.agents.playouts import Prediction, TranspositionTable, draw_moves
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.moves import NO_MOVE, first_move
from pg_env.engine.setup import Setup
from pg_env.engine.state import PASS
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.games.positions import Positions, positions_of
from pg_env.support.checks import errors_prefixed, is_number
from pg_env.support.jit import entry
from pg_env.support.structs import Array

ROWS_AT_ONCE = 256  # Their numbers stay in the processor's cache, and Ctrl-C is heard in between.

_tables: WeakKeyDictionary["Predictor", TranspositionTable] = WeakKeyDictionary()


class Predictor:
    """A subclass gives `predict`. It can then be evaluated, play, and guide a search."""

    settles_routine = False  # It reads the choices, and so leaves the routine decisions to their rules.
    plays_whole_choices = True  # Otherwise it plays the first token of a choice, and decides anew.
    gives_chances = True
    is_repeatable = False  # What it predicts depends on nothing but the choices, and so may be kept.
    candidates = 4  # A search compares so many of its moves.

    def check(self, setup: Setup) -> None:
        """Raise a ValueError if it cannot play such games."""

    def predict(self, batch: RawBatch, rows: Array) -> Prediction:
        """Judge these games, none of which is over."""
        raise NotImplementedError

    def evaluate(self, positions: Positions | Game) -> tuple[Array, Array]:
        """Return the priors, as games x actions, and each seat's chance of winning, as games x seats.

        The actions are the single moves of `action_mask()`, and a choice counts for its first move. It sees
        only what the seat to move sees. A game that is over has all of its prior on `pass`, and the shares
        of the win as its chances. One `Game` gives one row of each, without the first axis.
        """
        if not self.gives_chances:
            raise ValueError(f"{self!r} gives no chances of winning: use `logits`")
        return evaluated("evaluate", positions, self.check, self.predict_fairly)

    def agent(self, temperature: float = 0) -> Agent:
        """Return an agent that plays the best move, or above a temperature of 0 draws one by the priors."""
        return PolicyAgent("Policy", self, temperature)

    def predict_fairly(self, worlds: RawBatch) -> Prediction:
        """Predict in copies of unfinished games. At a routine decision, the chances are those after it."""
        # A routine move may turn up a card, so it is played in a game whose deck is made up.
        worlds.make_up_secrets(np.zeros(len(worlds), np.int64))
        prediction, before = self.predict(worlds, worlds.all_rows), worlds.states["decisions"].copy()
        if self.settles_routine:
            worlds.settle(worlds.all_rows)
        if len(moved := np.flatnonzero(worlds.states["decisions"] != before)):
            prediction.chances[moved] = self.play_out(worlds.take(moved), np.full(len(moved), NO_MOVE), 0)
        return prediction

    def play_out(self, worlds: RawBatch, moves: Array, phases: int) -> Array:
        """Play a move in each world, and draw every seat's for so many phases. Return the chances there.

        Drawing them keeps a search from counting on what any one opponent would do.
        """
        table = _tables.pop(self, None)  # Another thread, or a call after an error, makes a new one.
        if table is None or table.setups != worlds.setups:
            table = TranspositionTable(worlds, self.is_repeatable)
        elif not self.is_repeatable:
            table.clear()
        chances = table.play_out(worlds, moves, phases, self.settles_routine, self.predict)
        _tables[self] = table
        return chances

    def best(self, prediction: Prediction) -> Array:
        """Return what it plays: the likeliest choice, or the move that the likeliest ones start with."""
        moves, priors, _ = prediction
        if not self.plays_whole_choices:
            moves = np.where(moves == NO_MOVE, NO_MOVE, first_move(moves))
            priors = np.einsum("gab,gb->ga", moves[:, :, None] == moves[:, None], priors.astype(np.float64))
        return moves[np.arange(len(moves)), priors.argmax(axis=1)]


class PolicyAgent(Agent):
    """It plays a predictor's best move, or draws one."""

    def __init__(self, name: str, policy: Predictor, temperature: float = 0) -> None:
        if not (is_number(temperature) and 0 <= temperature < math.inf):
            raise ValueError(f"temperature must be a number of 0 or more, not {temperature!r:.60}")
        self.name, self.policy, self.temperature = name, policy, temperature
        self.settles_routine = policy.settles_routine
        self.plays_whole_choices = policy.settles_routine and policy.plays_whole_choices

    def check(self, setup: Setup) -> None:
        """Raise a ValueError if the policy cannot play such games."""
        with errors_prefixed(f"policy {self.name}: "):
            self.policy.check(setup)

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        """Return the agent's move or choice in each of these games, none of which is over."""
        moves = np.empty(len(rows), np.int64)
        for part in in_parts(len(rows)):
            moves[part] = self._moves(batch, rows[part])
        return moves if self.plays_whole_choices else first_move(moves)

    def _moves(self, batch: RawBatch, rows: Array) -> Array:
        prediction = self.policy.predict(batch, rows)
        if not self.temperature:
            return self.policy.best(prediction)
        drawn, priors = np.empty(len(rows), np.int64), prediction.priors.astype(np.float32, copy=False)
        draw_moves(prediction.moves, priors, 1 / self.temperature, batch.states, rows, drawn)
        return drawn


class UsersPredictor(Predictor):
    """A user's object with `evaluate(positions)`. It gets copies, and none of a game that is over."""

    def __init__(self, name: str, inner: Any) -> None:
        self.name, self.inner = name, inner

    def predict(self, batch: RawBatch, rows: Array) -> Prediction:
        return merged([(self._predict(alike), places) for alike, places in batch.by_setup(rows)], len(rows))

    def _predict(self, batch: RawBatch) -> Prediction:
        moves, players = encoder_of(batch.setup).listed(batch.states, batch.all_rows), batch.setup.players
        given, wanted = self.inner.evaluate(positions_of(batch)), [moves.shape, (len(batch), players)]
        if not isinstance(given, tuple | list) or [tuple(np.shape(part)) for part in given] != wanted:
            raise AgentError(
                f"{self.name}: evaluate(positions) must return priors of shape {wanted[0]} and chances of "
                f"winning of shape {wanted[1]}"
            )
        priors, chances = np.asarray(given[0], np.float32), np.zeros((len(batch), MAX_PLAYERS), np.float32)
        chances[:, :players] = np.asarray(given[1])
        if not (np.isfinite(priors).all() and np.isfinite(chances).all()) or (priors < 0).any():
            raise AgentError(
                f"{self.name}: evaluate(positions) must return finite numbers, and no prior below 0"
            )
        priors = (priors + np.finfo(np.float32).tiny) * (moves != NO_MOVE)
        return Prediction(moves, priors / priors.sum(axis=1, keepdims=True), chances)


def merged(parts: Sequence[tuple[Prediction, Array | slice]], count: int) -> Prediction:
    """Join predictions, each of which comes with the places of its rows."""
    if len(parts) == 1:
        return parts[0][0]
    shape = (count, max(part.moves.shape[1] for part, _ in parts))
    whole = Prediction(
        np.full(shape, NO_MOVE), np.zeros(shape, np.float32), np.zeros((count, MAX_PLAYERS), np.float32)
    )
    for part, places in parts:
        for array, values in zip(whole, part, strict=True):
            array[places, : values.shape[1]] = values
    return whole


def evaluated(
    method: str,
    positions: object,
    check: Callable[[Setup], None],
    predict: Callable[[RawBatch], Prediction],
) -> tuple[Array, Array]:
    """Return priors by action and chances by seat. `predict` gets copies of the unfinished games."""
    if not isinstance(positions, Positions | Game):
        raise ValueError(f"{method} takes a pg_env.Positions or a pg_env.Game, not {positions!r:.60}")
    batch = positions.raw
    for setup in batch.setups:
        check(setup)
    encoder = encoder_of(batch.setups, "floats" if len(batch.setups) == 1 else "entities")
    priors, over = np.zeros((len(batch), encoder.action_count), np.float32), batch.states["ending"] != 0
    chances, playing = batch.outcomes().win_shares.astype(np.float32), np.flatnonzero(~over)
    priors[over, PASS] = 1
    for part in in_parts(len(playing)):
        rows = playing[part]
        moves, weights, theirs = predict(batch.take(rows))
        listed = np.nonzero(moves != NO_MOVE)
        actions = encoder.actions_of(first_move(moves[listed]), batch.setup_ids[rows[listed[0]]])
        np.add.at(priors, (rows[listed[0]], actions), weights[listed])
        chances[rows] = theirs[:, : batch.players]
    return (priors[0], chances[0]) if isinstance(positions, Game) else (priors, chances)


def in_parts(count: int, size: int = ROWS_AT_ONCE) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def softmax(logits: Array, allowed: Array) -> Array:
    weights = np.empty(allowed.shape, np.float32)
    _softmax(np.ascontiguousarray(logits, np.float32), allowed, weights)
    return weights


@entry
def _softmax(logits: Array, allowed: Array, out: Array) -> None:
    """NumPy takes ten times as long over such short rows."""
    for i in range(len(out)):
        best, total, columns = np.float32(-np.inf), np.float32(0), range(out.shape[1])
        for j in columns:
            best = max(best, logits[i, j]) if allowed[i, j] else best
        for j in columns:
            out[i, j] = np.exp(logits[i, j] - best) if allowed[i, j] else 0
            total += out[i, j]
        for j in columns:
            out[i, j] /= total
