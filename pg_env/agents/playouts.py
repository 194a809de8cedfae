"""Playouts by a predictor's priors, with a transposition table: most of their positions come up again."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.choices.listing import routine_move
from pg_env.engine.chance import agent_draw, hashed
from pg_env.engine.deck import top_back
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.play import is_full, play_and_log
from pg_env.engine.state import BUREAUCRACY, NOBODY, Rules, State
from pg_env.games.batch import RawBatch
from pg_env.support.jit import entry, kernel
from pg_env.support.structs import Array, as_bytes

_SLOTS = 1 << 16  # They take 12 MB for the choices, and hold the playouts of some dozen decisions.
_SLOTS_FOR_ONE_CALL = 1 << 13
_SECRET = ("streams", "seed", "pile", "decisions")  # No observation shows these.
_DERIVED = ("moves", "reach", "space_cost", "next_houses", "next_houses_known")  # These follow from the rest.
_ARRIVED = -1  # This stands in the place of a horizon.


class Prediction(NamedTuple):
    """A row for each decision. `priors` go with `moves`, which may be choices, and `chances` with seats."""

    moves: Array
    priors: Array
    chances: Array


class TranspositionTable:
    """The latest predictions in games like these, each in the slot that its position's hash points at.

    With `public`, positions count as the same if they differ only in what the choices do not show.
    """

    def __init__(self, games: RawBatch, public: bool) -> None:
        self.setups, dtype = games.setups, games.states.dtype
        counted = np.full(dtype.itemsize, 0xFF, np.uint8)
        for name in _SECRET + _DERIVED if public else ():
            counted[dtype.fields[name][1] :][: dtype[name].itemsize] = 0
        words = counted.view(np.int64)
        self._key_words = np.stack([np.flatnonzero(words), words[words != 0]], axis=1)
        self._keys, self._askers = np.full((2, _SLOTS if public else _SLOTS_FOR_ONE_CALL), NOBODY)
        self._known = self._room(0)

    def clear(self) -> None:
        self._keys[:] = NOBODY

    def play_out(
        self,
        worlds: RawBatch,
        moves: Array,
        phases: int,
        settle: bool,
        predict: Callable[[RawBatch, Array], Prediction],
    ) -> Array:
        """Play a move in each world, and draw every seat's for so many phases. Return the chances there."""
        rows, states, no_moves = worlds.all_rows, worlds.states, np.full(len(worlds), NO_MOVE)
        horizons = states["round_number"].astype(np.int64) * BUREAUCRACY + states["phase"] + phases
        slots, chances = np.empty_like(rows), np.zeros((len(rows), MAX_PLAYERS), np.float32)
        fixed = (as_bytes(states).view(np.int64), self._key_words, self._keys, self._askers)
        while True:
            worlds.run(_play_on, rows, moves, 1, settle, horizons, slots, chances, *fixed, *self._known)
            if not len(asking := (slots != NOBODY).nonzero()[0]):
                break
            self._store(slots[asking], predict(worlds, asking))
            moves = no_moves
        if len(ended := states["ending"].nonzero()[0]):
            chances[ended, : worlds.players] = worlds.outcomes(ended).win_shares
        return chances

    def _store(self, slots: Array, prediction: Prediction) -> None:
        if (width := prediction.moves.shape[1]) != self._known.moves.shape[1]:
            self._keys[self._askers == NOBODY], self._known = NOBODY, self._room(width)
        self._askers[slots] = NOBODY
        for known, values in zip(self._known, prediction, strict=True):
            known[slots] = values

    def _room(self, width: int) -> Prediction:
        forms = ((width, np.int64), (width, np.float32), (MAX_PLAYERS, np.float32))
        return Prediction(*(np.empty((len(self._keys), columns), scalar) for columns, scalar in forms))


@kernel
def _key(s: State, r: Rules, setup_id: int, words: Array, key_words: Array) -> int:
    key = hashed(setup_id << 8 | top_back(s, r), len(key_words))
    for i in range(len(key_words)):
        key ^= hashed(words[key_words[i, 0]] & key_words[i, 1], i)
    return key


@entry
def _play_on(
    states: Array,
    rules: Array,
    setup_ids: Array,
    log: Array,
    rows: Array,
    moves: Array,
    settle: bool,
    horizons: Array,
    slots: Array,
    chances: Array,
    words: Array,
    key_words: Array,
    keys: Array,
    askers: Array,
    known_moves: Array,
    known_priors: Array,
    known_chances: Array,
) -> bool:
    """Play each game to its horizon, or to a position that the table lacks. This is a stepper.

    The first game to miss a slot asks for it, in `slots`, and the others wait for the answer.
    """
    done = True
    for i in range(len(rows)):
        row, s, r = rows[i], states[rows[i]], rules[setup_ids[rows[i]]]
        slots[row] = NOBODY
        while horizons[row] != _ARRIVED and not s.ending:
            if moves[i] == NO_MOVE and settle:
                moves[i] = routine_move(s, r)
            if moves[i] == NO_MOVE:
                key = _key(s, r, setup_ids[row], words[row], key_words)
                slot = key & (len(keys) - 1)
                if keys[slot] != key and askers[slot] == NOBODY:
                    keys[slot], askers[slot] = key, row
                if askers[slot] != NOBODY:
                    slots[row] = slot if askers[slot] == row else NOBODY
                    break
                if s.round_number * BUREAUCRACY + s.phase >= horizons[row]:
                    for seat in range(MAX_PLAYERS):
                        chances[row, seat] = known_chances[slot, seat]
                    horizons[row] = _ARRIVED
                    break
                moves[i] = _drawn(s, known_moves[slot], known_priors[slot], 1.0)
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
    best, total, move = 0.0, 0.0, moves[0]
    for prior in priors:
        best = max(best, prior)
    for prior in priors:
        total += _weight(prior / best, power)
    left = agent_draw(s, 1 << 31) / 2**31 * total
    for action in range(len(moves)):
        if priors[action] > 0 and left >= 0:
            move, left = moves[action], left - _weight(priors[action] / best, power)
    return move


@kernel
def _weight(prior: float, power: float) -> float:
    return prior if power == 1 or prior == 0 else prior**power
