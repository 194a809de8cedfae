"""Whatever gives each move a prior and each seat a chance of winning, and the agent that plays by that."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pg_env.agents.base import Agent, AgentError
from pg_env.agents.interface import SINGLE_MOVES, Interface
from pg_env.agents.playouts import Prediction, draw_moves
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.moves import NO_MOVE, first_move
from pg_env.engine.setup import Setup
from pg_env.engine.state import PASS
from pg_env.games.batch import RawBatch, as_batch
from pg_env.games.batch_like import BatchLike
from pg_env.games.game import Game
from pg_env.games.positions import Positions, positions_of
from pg_env.games.raw_game import RawGame
from pg_env.support.checks import errors_prefixed, is_number
from pg_env.support.jit import entry
from pg_env.support.structs import Array

ROWS_AT_ONCE = 256  # Their numbers stay in the processor's cache, and Ctrl-C is heard in between.


class Predictor:
    """A subclass gives `predict`. It can then play, and guide a search."""

    interface = SINGLE_MOVES

    def check(self, setup: Setup) -> None:
        """Raise a ValueError if it cannot play such games."""

    def predict(self, batch: BatchLike, rows: Array) -> Prediction:
        """Judge these games, none of which is over."""
        raise NotImplementedError

    def as_played(self, prediction: Prediction) -> Prediction:
        """Return a prediction with what an agent plays of each choice, which is all of it."""
        return prediction

    def best_moves(self, batch: BatchLike, rows: Array) -> Array:
        """Return the likeliest move or choice in each of these games, which are ROWS_AT_ONCE at most."""
        return self.as_played(self.predict(batch, rows)).likeliest()


class PolicyAgent(Agent):
    """It plays a predictor's best move, or draws one."""

    def __init__(self, name: str, policy: Predictor, temperature: float = 0) -> None:
        if not (is_number(temperature) and 0 <= temperature < math.inf):
            raise ValueError(f"temperature must be a number of 0 or more, not {temperature!r:.60}")
        self.name = name
        self.policy = policy
        self.temperature = temperature
        self.interface = policy.interface

    def check(self, setup: Setup) -> None:
        """Raise a ValueError if the policy cannot play such games."""
        with errors_prefixed(f"policy {self.name}: "):
            self.policy.check(setup)

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        """Return the agent's move or choice in each of these games, none of which is over."""
        if 0 < len(rows) <= ROWS_AT_ONCE:
            return self._moves(batch, rows)
        moves = np.empty(len(rows), np.int64)
        for part in in_parts(len(rows)):
            moves[part] = self._moves(batch, rows[part])
        return moves

    def _choice(self, game: RawGame) -> int:
        if self.temperature == 0:
            return self.policy.best_moves(game, game.all_rows).item()
        return super()._choice(game)

    def _moves(self, batch: BatchLike, rows: Array) -> Array:
        if self.temperature == 0:
            return self.policy.best_moves(batch, rows)
        prediction = self.policy.predict(batch, rows)
        played = self.policy.as_played(prediction)
        drawn = np.empty(len(rows), np.int64)
        priors = prediction.priors.astype(np.float32, copy=False)
        draw_moves(played.moves, priors, 1 / self.temperature, batch.states, rows, drawn)
        return drawn


class UsersPredictor(Predictor):
    """A user's object with `evaluate(positions)`. It gets copies, and none of a game that is over."""

    def __init__(self, name: str, inner: Any) -> None:
        self.name = name
        self.inner = inner

    def predict(self, batch: BatchLike, rows: Array) -> Prediction:
        parts = [(self._predict(alike), places) for alike, places in as_batch(batch).by_setup(rows)]
        return merged(parts, len(rows))

    def _predict(self, batch: RawBatch) -> Prediction:
        moves = encoder_of(batch.setup).listed(batch.states, batch.all_rows)
        players = batch.setup.players
        given = self.inner.evaluate(positions_of(batch))
        wanted = [moves.shape, (len(batch), players)]
        if not isinstance(given, tuple | list) or [tuple(np.shape(part)) for part in given] != wanted:
            raise AgentError(
                f"{self.name}: evaluate(positions) must return priors of shape {wanted[0]} and chances of "
                f"winning of shape {wanted[1]}"
            )
        priors = np.asarray(given[0], np.float32)
        chances = np.zeros((len(batch), MAX_PLAYERS), np.float32)
        chances[:, :players] = np.asarray(given[1])
        if not (np.isfinite(priors).all() and np.isfinite(chances).all()) or (priors < 0).any():
            raise AgentError(
                f"{self.name}: evaluate(positions) must return finite numbers, and no prior below 0"
            )
        priors = np.where(moves == NO_MOVE, 0, priors + np.finfo(np.float32).tiny)
        return Prediction(moves, priors / priors.sum(axis=1, keepdims=True), chances)


def predict_fairly(predictor: Predictor, worlds: RawBatch) -> Prediction:
    """Predict in copies of unfinished games. At a routine decision, the chances are those after it."""
    # A routine move may turn up a card, so it is played in a game whose deck is made up.
    make_up_secrets(worlds, np.zeros(len(worlds), np.int64), predictor.interface)
    prediction = predictor.predict(worlds, worlds.all_rows)
    if not predictor.interface.plays_choices:
        return prediction
    before = worlds.states["decisions"].copy()
    worlds.settle(worlds.all_rows, predictor.interface.jump_bids)
    is_over = worlds.states["ending"] != 0
    playing = np.flatnonzero((worlds.states["decisions"] != before) & ~is_over)
    if len(playing):
        prediction.chances[playing] = predictor.predict(worlds, playing).chances
    if is_over.any():
        prediction.chances[is_over, : worlds.players] = worlds.outcomes(np.flatnonzero(is_over)).win_shares
    return prediction


def make_up_secrets(worlds: RawBatch, seeds: Array, interface: Interface) -> None:
    """Replace in each game all that its mover does not know. One that counts knows all the money."""
    worlds.make_up_secrets(seeds, keep_money=interface.counts_money)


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
    batch = as_batch(positions.raw)
    for setup in batch.setups:
        check(setup)
    encoder = encoder_of(batch.setups, "floats" if len(batch.setups) == 1 else "entities")
    is_over = batch.states["ending"] != 0
    priors = np.zeros((len(batch), encoder.action_count), np.float32)
    priors[is_over, PASS] = 1
    chances = batch.outcomes().win_shares.astype(np.float32)
    playing = np.flatnonzero(~is_over)
    for part in in_parts(len(playing)):
        rows = playing[part]
        prediction = predict(batch.take(rows))
        listed = np.nonzero(prediction.moves != NO_MOVE)
        games = rows[listed[0]]
        actions = encoder.actions_of(first_move(prediction.moves[listed]), batch.setup_ids[games])
        np.add.at(priors, (games, actions), prediction.priors[listed])
        chances[rows] = prediction.chances[:, : batch.players]
    if isinstance(positions, Game):
        return priors[0], chances[0]
    return priors, chances


def in_parts(count: int, size: int = ROWS_AT_ONCE) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def softmax(logits: Array, allowed: Array) -> Array:
    weights = np.empty(allowed.shape, np.float32)
    _softmax(np.ascontiguousarray(logits, np.float32), allowed, weights)
    return weights


@entry
def _softmax(logits: Array, allowed: Array, out: Array) -> None:
    """NumPy takes ten times as long over such short rows."""
    columns = out.shape[1]
    for i in range(len(out)):
        best = np.float32(-np.inf)
        for j in range(columns):
            if allowed[i, j]:
                best = max(best, logits[i, j])
        total = np.float32(0)
        for j in range(columns):
            out[i, j] = np.exp(logits[i, j] - best) if allowed[i, j] else 0
            total += out[i, j]
        for j in range(columns):
            out[i, j] /= total
