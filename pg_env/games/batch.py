"""The batch of games that the other packages stand on. It checks nothing: its callers do."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoder import Encoder
from pg_env.encoding.intrinsics import Tables
from pg_env.engine.deals import began_at_snapshot
from pg_env.engine.families import MIXED_STATE
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.setup import Setup, is_mixed, rules_of
from pg_env.engine.state import PASS
from pg_env.games import kernels
from pg_env.games.batch_like import LOG_WIDTH, BatchLike, Stepper
from pg_env.games.outcomes import Outcomes, outcomes_of
from pg_env.games.raw_game import NO_NOTES, Notes, RawGame
from pg_env.support.memory import recycled
from pg_env.support.structs import Array, aligned_zeros, as_bytes
from pg_env.support.threads import run_in_slices

GAMES_PER_CALL = 4096
NO_LOG = np.empty((0, 0), np.int32)
UNKNOWN = -1  # in the log, a move that was played before the batch had the game


class RawBatch:
    """Games in one array. Rows and moves are arrays of int64, and moves are as the engine packs them.

    Attributes:
        states: A struct for each game.
        setups: The boards, player counts and options that the games have.
        setup: The first of them, which is the only one unless the batch is mixed.
        rules: A struct for each setup.
        setup_ids: For each row, an index into `setups` and `rules`.
        log: `log[row, n]` is the move of a game's decision n. It has no columns unless moves are kept.
        notes: The `Notes` of each game. It is None until a game has any.
        all_rows: The numbers of the rows.
    """

    __slots__ = ("all_rows", "log", "notes", "rules", "setup", "setup_ids", "setups", "states")

    def __init__(
        self,
        setups: tuple[Setup, ...],
        rules: Array,
        setup_ids: Array,
        states: Array,
        log: Array = NO_LOG,
        notes: Array | None = None,
    ) -> None:
        self.setups = setups
        self.setup = setups[0]
        self.rules = rules
        self.setup_ids = setup_ids
        self.states = states
        self.log = log
        self.notes = notes
        self.all_rows = np.arange(len(states))

    @staticmethod
    def empty(setups: Sequence[Setup], count: int, keep_moves: bool = False) -> "RawBatch":
        """Return a batch that is yet to be dealt, whose rows take the setups in turn."""
        log = np.zeros((count, LOG_WIDTH), np.int32) if keep_moves else NO_LOG
        setup_ids = np.arange(count) % len(setups)
        return RawBatch(
            tuple(setups), rules_of(tuple(setups)), setup_ids, aligned_zeros(count, _dtype(setups)), log
        )

    def __len__(self) -> int:
        return len(self.states)

    def __reduce__(self) -> tuple[Any, ...]:
        # Arrays may come back from a pickle read-only, as they do under Ray.
        return _unpickle, (
            self.setups,
            self.setup_ids,
            as_bytes(self.states).tobytes(),
            self.log,
            self.notes,
        )

    @property
    def players(self) -> int:
        """Give the most players that a game has."""
        return int(self.rules["players"].max())

    @property
    def keeps_moves(self) -> bool:
        return self.log.shape[1] > 0

    @property
    def has_history(self) -> bool:
        """Say whether every move of every game is known."""
        has_gaps = self.states["decisions"] > 0
        if self.keeps_moves:
            has_gaps &= self.log[:, 0] == UNKNOWN
        return not has_gaps.any()

    def to_move(self) -> Array:
        """Return the seat to move in each game, or NOBODY once it is over."""
        return self.states["seat"].astype(np.int64)

    def deal(self, rows: Array, run_seeds: Array, indexes: Array) -> None:
        """Replace each row by the game of its run and index, at that game's first decision."""
        self.play(rows, self.lay_out(rows, run_seeds, indexes))

    def lay_out(self, rows: Array, run_seeds: Array, indexes: Array) -> Array:
        """Deal as `deal` does, but leave it to a stepper to start the games with the returned moves."""
        kernels.deal_rows(self.states, self.rules, self.setup_ids, rows, run_seeds, indexes)
        return np.full(len(rows), PASS)

    def play(
        self, rows: Array, moves: Array, threads: int = 1, settle: bool = False, jump_bids: bool = False
    ) -> None:
        """Play a legal move or choice in each game, and with `settle` the routine decisions after it.

        Games that are over stay as they are. With `jump_bids`, no opening bid is routine under bids="all".
        """
        self.run(kernels.play_rows, rows, moves, threads, settle, jump_bids)

    def settle(self, rows: Array, jump_bids: bool = False) -> None:
        """Play the routine decisions that wait in these games."""
        self.play(rows, np.full(len(rows), NO_MOVE), settle=True, jump_bids=jump_bids)

    def forfeit(self, rows: Array) -> None:
        """End these games, none of which is over, with their movers last."""
        kernels.forfeit_rows(self.states, rows)

    def run(self, stepper: Stepper, rows: Array, moves: Array, threads: int, *arguments: Any) -> None:
        """Call a stepper until it has played these moves, and widen the log whenever it asks for room."""
        moves = moves.copy()
        done: list[bool] = []

        def work(part: slice) -> None:
            done.append(
                stepper(
                    self.states, self.rules, self.setup_ids, self.log, rows[part], moves[part], *arguments
                )
            )

        run_in_slices(work, len(rows), threads, GAMES_PER_CALL)
        while not all(done):
            self.make_room(2 * self.log.shape[1])
            done.clear()
            run_in_slices(work, len(rows), threads, GAMES_PER_CALL)

    def keep_moves(self) -> None:
        """Begin to keep the moves. The games in progress will have no history."""
        if not self.keeps_moves:
            self.log = np.full((len(self), LOG_WIDTH), UNKNOWN, np.int32)

    def make_room(self, decisions: int) -> None:
        """Widen the log, if there is one, to hold games of this many decisions."""
        width = self.log.shape[1]
        if 0 < width < decisions:
            self.log = np.pad(self.log, ((0, 0), (0, max(decisions - width, width))))

    def take(self, rows: Array) -> "RawBatch":
        """Return a new batch of copies of these rows."""
        room = recycled((len(rows), self.states.itemsize), np.uint8)
        # Under the default mode, NumPy would copy through a buffer of its own.
        states = np.frombuffer(as_bytes(self.states).take(rows, 0, room, mode="wrap"), self.states.dtype)
        log = self.log[rows] if self.keeps_moves else NO_LOG
        return RawBatch(self.setups, self.rules, self.setup_ids[rows], states, log, self._notes_of(rows))

    def determinize(
        self, rows: Array, run_seed: int, first: int = 0, belief: Array | None = None
    ) -> "RawBatch":
        """Take rows and determinize them as `RawGame` does, in row i as the run's copy `first + i`."""
        worlds = self.take(rows)
        kernels.determinize_rows(worlds.states, worlds.rules, worlds.setup_ids, ~run_seed, first)
        if belief is not None:
            kernels.believe_money(worlds.states, worlds.rules, worlds.setup_ids, belief)
        if self.rules["hidden_money"].any() and (self.keeps_moves or self.notes is not None):
            is_new = worlds.states["guessed"] != self.states["guessed"][rows]
            if belief is not None:
                is_new = worlds.states["ending"] == 0
            worlds._note_guesses(is_new.nonzero()[0], self, rows[is_new])
        return worlds

    def _note_guesses(self, rows: Array, originals: "RawBatch", their_rows: Array) -> None:
        """Add to the history of these rows that their money is no longer that of the originals."""
        notes = []
        for row, their_row in zip(rows, their_rows, strict=True):
            game = originals.game(their_row)
            game.note_guess(self.states[row])
            notes.append(game.notes)
        self._keep_notes(rows, notes)

    def make_up_secrets(self, seeds: Array, keep_money: bool = False) -> None:
        """Replace all that each row's mover may not know, or with `keep_money` only the cards.

        It takes a seed for each row. If it makes up any money, the games lose their histories.
        """
        kernels.make_up_secrets(self.states, self.rules, self.setup_ids, seeds, keep_money)
        if not keep_money and self.rules["hidden_money"].any():
            self.notes = None
            self.log[:, :1] = UNKNOWN

    def put(self, rows: Array, games: Sequence[RawGame]) -> None:
        """Replace each row by a copy of a game that has the row's setup."""
        size = self.states.itemsize
        joined = np.frombuffer(b"".join([game.buffer.ljust(size, b"\0") for game in games]), np.uint8)
        as_bytes(self.states)[rows] = joined.reshape(len(rows), size)
        if self.notes is not None or any(game.start or game.guesses or game.forfeits for game in games):
            self._keep_notes(rows, [game.notes for game in games])
        if self.keeps_moves:
            for row, game in zip(rows, games, strict=True):
                moves = game.moves() if game.has_history else [UNKNOWN] * game.decisions
                self.make_room(len(moves))
                self.log[row, : len(moves)] = moves

    def assign(self, other: "RawBatch", first: int = 0) -> None:
        """Replace the rows from `first` on by copies of another batch's games, which have their setups."""
        rows = slice(first, first + len(other))
        as_bytes(self.states)[rows] = as_bytes(other.states)
        if other.notes is not None:
            self._keep_notes(self.all_rows[rows], other.notes)
        if self.keeps_moves and other.keeps_moves:
            width = other.log.shape[1]
            self.make_room(width)
            self.log[rows, :width] = other.log
        elif self.keeps_moves:
            self.log[rows] = UNKNOWN

    def game(self, row: int) -> RawGame:
        """Return a copy of one game, with its history if the batch has kept all of it."""
        state = self.states[row : row + 1]
        setup = self.setups[self.setup_ids[row]]
        moves = []
        if self.keeps_moves and self.log[row, 0] != UNKNOWN:
            moves = self.log[row, : state["decisions"].item()].tolist()
        buffer = bytearray(state.view(np.uint8)[: setup.dtype.itemsize])
        return RawGame.of(setup, buffer, moves, self._notes_at(row))

    def _notes_at(self, row: int) -> Notes:
        """Kernels deal a row anew without a word, so only a game whose state needs notes has them."""
        if self.notes is None:
            return NO_NOTES
        s = self.states[row]
        if began_at_snapshot(s) or s.guessed or s.forfeited:
            return self.notes[row] or NO_NOTES
        return NO_NOTES

    def _notes_of(self, rows: Array) -> Array | None:
        return None if self.notes is None else self.notes[rows]

    def _keep_notes(self, rows: Array, notes: Iterable[Notes | None]) -> None:
        if self.notes is None:
            self.notes = np.full(len(self), None)
        self.notes[rows] = np.fromiter(notes, object, len(rows))

    def by_setup(self, rows: Array) -> Iterator[tuple["RawBatch", Array]]:
        """Yield for each setup among these rows a copy of its games, and where in `rows` they are."""
        ids = self.setup_ids[rows]
        for i in np.unique(ids):
            setup = self.setups[i]
            places = np.flatnonzero(ids == i)
            states = np.frombuffer(as_bytes(self.states)[rows[places], : setup.dtype.itemsize], setup.dtype)
            log = self.log[rows[places]] if self.keeps_moves else NO_LOG
            notes = self._notes_of(rows[places])
            yield RawBatch((setup,), setup.rules, np.zeros_like(places), states, log, notes), places

    def observe_into(
        self, encoder: Encoder, rows: Array, seats: Array, tables: Tables, threads: int = 1
    ) -> Array:
        """Write what a seat sees in each of these games into the tables, and return the int8 masks."""
        masks = encoder.new_masks(len(rows))

        def work(part: slice) -> None:
            encoder.observe_into(self.states, rows, seats, tables, masks, self.setup_ids, part)

        run_in_slices(work, len(rows), threads, GAMES_PER_CALL)
        return masks

    def rewards(self, rows: Array, kind: int, gamma: float, potentials: Array) -> Array:
        """Return each seat's reward in these games, and update their rows of the batch's `potentials`."""
        out = np.zeros((len(rows), potentials.shape[1]))
        kernels.reward_rows(self.states, self.rules, self.setup_ids, rows, kind, gamma, potentials, out)
        return out

    def worth(self, rows: Array, kind: int) -> Array:
        """Return for six seats the reward of a finished game, and the shaping's potential in others."""
        return self.rewards(rows, kind, 1.0, np.zeros((len(self), MAX_PLAYERS)))

    def outcomes(self, rows: Array | None = None) -> Outcomes:
        """Return how these games stand, or all of them. Seats that a game lacks have a rank of 0."""
        return outcomes_of(self, self.all_rows if rows is None else rows)


def as_batch(games: BatchLike) -> RawBatch:
    """Return a batch as it is, and a single game as a batch to copy rows from, which has no history."""
    if isinstance(games, RawGame):
        notes = None if games.notes == NO_NOTES else np.fromiter([games.notes], object)
        return RawBatch(games.setups, games.rules, games.setup_ids, games.states, NO_LOG, notes)
    assert isinstance(games, RawBatch)
    return games


def bytes_per_game(setup: Setup, keep_moves: bool) -> int:
    """Return the memory that a row of a batch takes."""
    log = LOG_WIDTH * NO_LOG.itemsize if keep_moves else 0
    return setup.dtype.itemsize + 16 + log


def _dtype(setups: Sequence[Setup]) -> np.dtype[Any]:
    return MIXED_STATE if is_mixed(setups) else setups[0].dtype


def _unpickle(
    setups: tuple[Setup, ...], setup_ids: Array, states: bytes, log: Array, notes: Array | None
) -> RawBatch:
    structs = np.frombuffer(bytearray(states), _dtype(setups))
    return RawBatch(setups, rules_of(setups), setup_ids.copy(), structs, log.copy(), copy(notes))
