"""Playouts by a predictor's priors, with a transposition table: most of their positions come up again."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.interface import Interface
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.routine import routine_move
from pg_env.engine.chance import agent_draw, hashed
from pg_env.engine.deck import top_back
from pg_env.engine.families import fields_marked
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.play import is_full, play_and_log
from pg_env.engine.state import BUREAUCRACY, DERIVED, NOBODY, SECRET, Rules, State
from pg_env.games.batch import RawBatch
from pg_env.support.jit import entry, inlined, kernel
from pg_env.support.structs import Array, as_bytes

_SLOTS = 1 << 16  # They take 12 MB for the choices, and hold the playouts of some dozen decisions.
_SLOTS_FOR_ONE_CALL = 1 << 13
_ARRIVED = -1  # This stands in the place of a horizon.


class Prediction(NamedTuple):
    """A row for each decision. `priors` go with `moves`, which may be choices, and `chances` with seats."""

    moves: Array
    priors: Array
    chances: Array

    def likeliest(self) -> Array:
        """Return the move of each row that has the highest prior."""
        return self.moves[np.arange(len(self.moves)), self.priors.argmax(axis=1)]


class _Table(NamedTuple):
    """The arrays of a transposition table. All but the first have a row for each slot."""

    key_words: Array  # The index and the mask of each word of a state that counts for its key.
    keys: Array
    askers: Array  # The row of the game that waits for the slot's prediction, or NOBODY.
    moves: Array
    priors: Array
    chances: Array


class _Progress(NamedTuple):
    """How far the playouts have come. Each array has a row for each game."""

    words: Array  # The state, as words.
    horizons: Array  # The phase at which the playout ends, counted from the start of the game.
    slots: Array  # The slot whose prediction the game asks for, or NOBODY.
    chances: Array


class TranspositionTable:
    """The latest predictions in games like these, each in the slot that its position's hash points at.

    With `public`, positions count as the same if they differ only in what the observation does not show.
    """

    def __init__(self, games: RawBatch, interface: Interface, public: bool) -> None:
        self.setups = games.setups
        left_out = _unseen_fields(games.states.dtype, interface) if public else []
        self._routine = (interface.plays_choices, interface.jump_bids)
        key_words = _key_words(games.states.dtype, left_out)
        slots = _SLOTS if public else _SLOTS_FOR_ONE_CALL
        self._table = _Table(key_words, np.full(slots, NOBODY), np.full(slots, NOBODY), *_room(slots, 0))

    def clear(self) -> None:
        self._table.keys[:] = NOBODY

    def play_out(
        self,
        worlds: RawBatch,
        moves: Array,
        phases: int,
        predict: Callable[[RawBatch, Array], Prediction],
    ) -> Array:
        """Play a move in each world, and draw every seat's for so many phases. Return the chances there."""
        states = worlds.states
        progress = _Progress(
            words=as_bytes(states).view(np.int64),
            horizons=states["round_number"].astype(np.int64) * BUREAUCRACY + states["phase"] + phases,
            slots=np.empty(len(worlds), np.int64),
            chances=np.zeros((len(worlds), MAX_PLAYERS), np.float32),
        )
        no_moves = np.full(len(worlds), NO_MOVE)
        while True:
            worlds.run(_play_on, worlds.all_rows, moves, 1, *self._routine, progress, self._table)
            asking = (progress.slots != NOBODY).nonzero()[0]
            if len(asking) == 0:
                break
            self._store(progress.slots[asking], predict(worlds, asking))
            moves = no_moves
        ended = states["ending"].nonzero()[0]
        if len(ended):
            progress.chances[ended, : worlds.players] = worlds.outcomes(ended).win_shares
        return progress.chances

    def _store(self, slots: Array, prediction: Prediction) -> None:
        table = self._table
        width = prediction.moves.shape[1]
        if width != table.moves.shape[1]:
            table.keys[table.askers == NOBODY] = NOBODY
            table = _Table(table.key_words, table.keys, table.askers, *_room(len(table.keys), width))
            self._table = table
        table.askers[slots] = NOBODY
        table.moves[slots] = prediction.moves
        table.priors[slots] = prediction.priors
        table.chances[slots] = prediction.chances


def _unseen_fields(dtype: np.dtype[Any], interface: Interface) -> list[str]:
    """Return the fields of a state that the observation does not show, or that follow from the others."""
    fields = [*fields_marked(SECRET, dtype), *fields_marked(DERIVED, dtype)]
    if interface.observation == "choices":
        fields.append("recent")
    return fields


def _key_words(dtype: np.dtype[Any], left_out: Iterable[str]) -> Array:
    counted = np.full(dtype.itemsize, 0xFF, np.uint8)
    for name in left_out:
        counted.view(dtype)[name] = 0
    words = counted.view(np.int64)
    return np.stack([np.flatnonzero(words), words[words != 0]], axis=1)


def _room(slots: int, width: int) -> Prediction:
    return Prediction(
        np.empty((slots, width), np.int64),
        np.empty((slots, width), np.float32),
        np.empty((slots, MAX_PLAYERS), np.float32),
    )


@kernel
def _key(s: State, r: Rules, setup_id: int, words: Array, key_words: Array) -> int:
    key = hashed(setup_id << 8 | top_back(s, r), len(key_words))
    for i in range(len(key_words)):
        key ^= hashed(words[key_words[i, 0]] & key_words[i, 1], i)
    return key


@inlined
def _known_move(s: State, key: int, row: int, progress: _Progress, table: _Table) -> int:
    """Return a move drawn by the table's priors, or NO_MOVE if the game has arrived or must wait.

    The first game to miss a slot asks for it, and the others wait for the answer.
    """
    slot = key & (len(table.keys) - 1)
    if table.keys[slot] != key and table.askers[slot] == NOBODY:
        table.keys[slot] = key
        table.askers[slot] = row
    if table.askers[slot] != NOBODY:
        if table.askers[slot] == row:
            progress.slots[row] = slot
        return NO_MOVE
    if s.round_number * BUREAUCRACY + s.phase >= progress.horizons[row]:
        for seat in range(MAX_PLAYERS):
            progress.chances[row, seat] = table.chances[slot, seat]
        progress.horizons[row] = _ARRIVED
        return NO_MOVE
    return _drawn(s, table.moves[slot], table.priors[slot], 1.0)


@entry
def _play_on(
    states: Array,
    rules: Array,
    setup_ids: Array,
    log: Array,
    rows: Array,
    moves: Array,
    settle: bool,
    jump_bids: bool,
    progress: _Progress,
    table: _Table,
) -> bool:
    """Play each game to its horizon, or to a position that the table lacks. This is a stepper."""
    done = True
    for i in range(len(rows)):
        row = rows[i]
        s, r = states[row], rules[setup_ids[row]]
        progress.slots[row] = NOBODY
        while progress.horizons[row] != _ARRIVED and not s.ending:
            if moves[i] == NO_MOVE and settle:
                moves[i] = routine_move(s, r, jump_bids)
            if moves[i] == NO_MOVE:
                key = _key(s, r, setup_ids[row], progress.words[row], table.key_words)
                moves[i] = _known_move(s, key, row, progress, table)
            if moves[i] == NO_MOVE:
                break
            if is_full(log, s):
                done = False
                break
            moves[i] = play_and_log(s, r, moves[i], log, row)
    return done


@entry
def draw_moves(moves: Array, priors: Array, power: float, states: Array, rows: Array, out: Array) -> None:
    """Write a move for each row, drawn by a power of its prior."""
    for i in range(len(rows)):
        out[i] = _drawn(states[rows[i]], moves[i], priors[i], power)


@kernel
def _drawn(s: State, moves: Array, priors: Array, power: float) -> int:
    best = 0.0
    for prior in priors:
        best = max(best, prior)
    total = 0.0
    for prior in priors:
        total += _weight(prior / best, power)
    left = agent_draw(s, 1 << 31) / 2**31 * total
    move = moves[0]
    for action in range(len(moves)):
        if priors[action] > 0 and left >= 0:
            move = moves[action]
            left -= _weight(priors[action] / best, power)
    return move


@kernel
def _weight(prior: float, power: float) -> float:
    return prior if power == 1 or prior == 0 else prior**power
