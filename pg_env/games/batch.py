"""The batch of games that the other packages stand on. It checks nothing: its callers do."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoder import Encoder
from pg_env.encoding.intrinsics import Tables
from pg_env.engine.deals import began_at_snapshot, read_deal, write_deal
from pg_env.engine.families import MIXED_STATE
from pg_env.engine.moves import NO_MOVE, tokens_of
from pg_env.engine.notation import move_text
from pg_env.engine.play import deal_game, determinize_game, play_move, seed_of_game
from pg_env.engine.setup import Setup, is_mixed, rules_of
from pg_env.engine.state import FORFEITED, NOBODY, PASS, TRUNCATED
from pg_env.games import kernels
from pg_env.games.outcomes import Outcomes
from pg_env.support.checks import check_int
from pg_env.support.memory import recycled
from pg_env.support.structs import Array, as_bytes
from pg_env.support.threads import run_in_slices

LOG_WIDTH = 1024  # decisions, which few games exceed
GAMES_PER_CALL = 4096
NO_LOG = np.empty((0, 0), np.int32)
ONLY_ROW = np.zeros(1, np.int64)
UNKNOWN = -1  # in the log, a move that was played before the batch had the game

Guesses = tuple[tuple[int, int, list[int]], ...]


class RawBatch:
    """Games in one array. Rows and moves are arrays of int64, and moves are as the engine packs them.

    Attributes:
        states: A struct for each game.
        setups: The boards, player counts and options that the games have.
        setup: The first of them, which is the only one unless the batch is mixed.
        rules: A struct for each setup.
        setup_ids: For each row, an index into `setups` and `rules`.
        log: `log[row, n]` is the move of a game's decision n. It has no columns unless moves are kept.
        starts: The `start` of each game that began at a snapshot. It is None until there is such a game.
        all_rows: The numbers of the rows.
    """

    __slots__ = ("all_rows", "log", "rules", "setup", "setup_ids", "setups", "starts", "states")

    def __init__(
        self,
        setups: tuple[Setup, ...],
        rules: Array,
        setup_ids: Array,
        states: Array,
        log: Array = NO_LOG,
        starts: Array | None = None,
    ) -> None:
        self.setups, self.setup, self.rules, self.setup_ids = setups, setups[0], rules, setup_ids
        self.states, self.log, self.starts, self.all_rows = states, log, starts, np.arange(len(states))

    @staticmethod
    def empty(setups: Sequence[Setup], count: int, keep_moves: bool = False) -> "RawBatch":
        """Return a batch that is yet to be dealt, whose rows take the setups in turn."""
        log = np.zeros((count, LOG_WIDTH), np.int32) if keep_moves else NO_LOG
        setup_ids = np.arange(count) % len(setups)
        return RawBatch(
            tuple(setups), rules_of(tuple(setups)), setup_ids, np.zeros(count, _dtype(setups)), log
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
            self.starts,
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
        begun = self.states["decisions"] > 0
        return not (begun & (self.log[:, 0] == UNKNOWN) if self.keeps_moves else begun).any()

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

    def play(self, rows: Array, moves: Array, threads: int = 1, settle: bool = False) -> None:
        """Play a legal move or choice in each game, and with `settle` the routine decisions after it.

        Games that are over stay as they are.
        """
        self.run(kernels.play_rows, rows, moves, threads, settle)

    def settle(self, rows: Array) -> None:
        """Play the routine decisions that wait in these games."""
        self.play(rows, np.full(len(rows), NO_MOVE), settle=True)

    def forfeit(self, rows: Array) -> None:
        """End these games, none of which is over, with their movers last."""
        kernels.forfeit_rows(self.states, rows)

    def run(
        self, stepper: Callable[..., bool], rows: Array, moves: Array, threads: int, *arguments: Any
    ) -> None:
        """Call `stepper(states, rules, setup_ids, log, rows, moves, *arguments)` until it is done.

        A stepper replaces each choice by what it has yet to play of it, and returns False if it left a game
        unplayed for want of room in the log.
        """
        moves, done = moves.copy(), []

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
        if 0 < (width := self.log.shape[1]) < decisions:
            self.log = np.pad(self.log, ((0, 0), (0, max(decisions - width, width))))

    def take(self, rows: Array) -> "RawBatch":
        """Return a new batch of copies of these rows."""
        room = recycled((len(rows), self.states.itemsize), np.uint8)
        # Under the default mode, NumPy would copy through a buffer of its own.
        states = np.frombuffer(as_bytes(self.states).take(rows, 0, room, mode="wrap"), self.states.dtype)
        log = self.log[rows] if self.keeps_moves else NO_LOG
        return RawBatch(self.setups, self.rules, self.setup_ids[rows], states, log, self._starts_of(rows))

    def determinize(self, rows: Array, run_seed: int, first: int = 0) -> "RawBatch":
        """Take rows and deal their unseen cards anew, in row i as the run's copy `first + i`."""
        worlds = self.take(rows)
        kernels.determinize_rows(worlds.states, worlds.rules, worlds.setup_ids, ~run_seed, first)
        return worlds

    def make_up_secrets(self, seeds: Array) -> None:
        """Replace all that each row's mover may not know, by a seed for each row."""
        kernels.make_up_secrets(self.states, self.rules, self.setup_ids, seeds)

    def put(self, rows: Array, games: Sequence["RawGame"]) -> None:
        """Replace each row by a copy of a game that has the row's setup."""
        size = self.states.itemsize
        joined = np.frombuffer(b"".join([game.buffer.ljust(size, b"\0") for game in games]), np.uint8)
        as_bytes(self.states)[rows] = joined.reshape(len(rows), size)
        if any(starts := [game.start for game in games]):
            self._keep_starts(rows, np.array(starts, object))
        if self.keeps_moves:
            for row, game in zip(rows, games, strict=True):
                moves = game.moves() if game.has_history and not game.guesses else [UNKNOWN] * game.decisions
                self.make_room(len(moves))
                self.log[row, : len(moves)] = moves

    def assign(self, other: "RawBatch", first: int = 0) -> None:
        """Replace the rows from `first` on by copies of another batch's games, which have their setups."""
        rows, width = slice(first, first + len(other)), other.log.shape[1]
        as_bytes(self.states)[rows] = as_bytes(other.states)
        if other.starts is not None:
            self._keep_starts(rows, other.starts)
        if self.keeps_moves:
            self.make_room(width)
            self.log[rows, : width or None] = other.log if width else UNKNOWN

    def game(self, row: int) -> "RawGame":
        """Return a copy of one game, with its history if the batch has kept all of it."""
        state = self.states[row : row + 1]
        moves = self.log[row, : state["decisions"].item()].tolist() if self.keeps_moves else []
        setup = self.setups[self.setup_ids[row]]
        return RawGame.of(
            setup,
            bytearray(state.view(np.uint8)[: setup.dtype.itemsize]),
            [] if UNKNOWN in moves[:1] else moves,
            self.starts[row] if self.starts is not None and began_at_snapshot(state[0]) else None,
        )

    def _starts_of(self, rows: Array) -> Array | None:
        return None if self.starts is None else self.starts[rows]

    def _keep_starts(self, rows: Array | slice, starts: Array) -> None:
        if self.starts is None:
            self.starts = np.full(len(self), None)
        self.starts[rows] = starts

    def by_setup(self, rows: Array) -> Iterator[tuple["RawBatch", Array]]:
        """Yield for each setup among these rows a copy of its games, and where in `rows` they are."""
        ids = self.setup_ids[rows]
        for i in np.unique(ids):
            setup, places = self.setups[i], np.flatnonzero(ids == i)
            states = np.frombuffer(as_bytes(self.states)[rows[places], : setup.dtype.itemsize], setup.dtype)
            log = self.log[rows[places]] if self.keeps_moves else NO_LOG
            starts = self._starts_of(rows[places])
            yield RawBatch((setup,), setup.rules, np.zeros_like(places), states, log, starts), places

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
        rows, states, players = self.all_rows if rows is None else rows, self.states, self.players
        ranks = np.zeros((len(rows), players), np.int8)
        kernels.rank_rows(states, self.rules, self.setup_ids, rows, ranks)
        return Outcomes(
            winners=ranks == 1,
            ranks=ranks,
            powered=states["powered"][rows, :players].astype(np.int16),
            cities=states["cities"][rows, :players].astype(np.int16),
            money=states["money"][rows, :players].astype(np.int32),
            rounds=states["round_number"][rows].astype(np.int32),
            decisions=states["decisions"][rows].astype(np.int64),
            truncated=states["ending"][rows] == TRUNCATED,
        )


class RawGame(RawBatch):
    """A batch of one game, which is quick to copy and to play move by move, and has its own history.

    Attributes:
        buffer: The bytes of the state.
        seat: The seat to move, or NOBODY once the game is over.
        start: The state at which a game from a snapshot began, with nothing hidden in it, or None.
        guesses: In an agent's copy with hidden money, each decision at which the money was made up, with
            the mover and what each seat was given.
    """

    __slots__ = ("_history", "buffer", "guesses", "seat", "start")
    all_rows = setup_ids = ONLY_ROW
    log = NO_LOG
    # The history is a chain of (some moves, the chain before them), so that copies can share it.
    _history: tuple[Sequence[int], Any] | None
    buffer: bytearray
    seat: int
    start: bytes | None
    guesses: Guesses
    # Without a constructor of its own, a blank game is the quickest start for a clone.
    __init__ = object.__init__

    @staticmethod
    def of(
        setup: Setup,
        buffer: bytearray,
        moves: Sequence[int] = (),
        start: bytes | None = None,
        guesses: Guesses = (),
    ) -> "RawGame":
        """Return the game whose state is in this buffer. Without its moves it has no history."""
        game = RawGame()
        game.setup, game.buffer, game._history, game.start = setup, buffer, (moves, None), start
        game.states, game.guesses = _ndarray(1, setup.dtype, buffer), guesses
        game.seat = game.states["seat"].item()
        return game

    @staticmethod
    def laid_out(
        setup: Setup, game_seed: int, deal: Mapping[str, Any] | None = None, start: bytes | None = None
    ) -> "RawGame":
        """Return a game that is dealt, anew or at a start, but in which nothing has happened yet."""
        game = RawGame.of(setup, bytearray(start or setup.dtype.itemsize), (), start)
        (determinize_game if start else deal_game)(game.states, setup.rules, game_seed)
        if deal is not None:
            write_deal(setup, game.states[0], deal)
        return game

    @staticmethod
    def dealt(
        setup: Setup, game_seed: int, deal: Mapping[str, Any] | None = None, start: bytes | None = None
    ) -> "RawGame":
        """Return a new game at its first decision. The seed decides whatever `deal` leaves open."""
        game = RawGame.laid_out(setup, game_seed, deal, start)
        if (move := game.forced_move()) is not None:
            game.seat = int(play_move(game.states, setup.rules, move))
            game.states[0].decisions = 0
        return game

    def forced_move(self) -> int | None:
        """Return the move that takes a game that is laid out to its first decision, if it needs one."""
        s = self.states[0]
        return None if s.ending or s.move_count > 1 else int(s.moves[0]) if s.move_count else PASS

    def __reduce__(self) -> tuple[Any, ...]:
        return RawGame.of, (self.setup, self.buffer.copy(), self._known_moves(), self.start, self.guesses)

    @property
    def setups(self) -> tuple[Setup, ...]:  # type: ignore[override]
        return (self.setup,)

    @property
    def rules(self) -> Array:  # type: ignore[override]
        return self.setup.rules

    @property
    def starts(self) -> Array | None:  # type: ignore[override]
        return None if self.start is None else np.array([self.start], object)

    @property
    def viewer(self) -> int | None:
        """Give the seat for which hidden money was made up, if it was."""
        return self.guesses[-1][1] if self.guesses else None

    @property
    def decisions(self) -> int:
        return self.states["decisions"].item()

    @property
    def has_history(self) -> bool:
        return len(self._known_moves()) == self.decisions

    def clone(self) -> "RawGame":
        other = RawGame()
        other.setup = setup = self.setup
        other.buffer = buffer = self.buffer.copy()
        other.states = _ndarray(1, setup.dtype, buffer)
        other.seat = self.seat
        other._history = self._history
        other.start = self.start
        other.guesses = self.guesses
        return other

    def movers_copy(self, seed: int) -> "RawGame":
        """Return a copy in which all that the mover may not know is made up."""
        other = self.clone()
        other.make_up_secrets(np.array([seed_of_copy(seed)]))
        if self.setup.options.hidden_money and self.seat != NOBODY:
            other.guesses += ((self.decisions, self.seat, other.states[0].money.tolist()),)
        return other

    def repeat_guesses(self, states: Array, decision: int) -> None:
        """Give a replay of this game any money that was made up at the decision which it has reached."""
        for decisions, _, money in self.guesses:
            if decisions == decision:
                states[0].money[:] = money

    def __deepcopy__(self, memo: dict[int, Any]) -> "RawGame":
        return self.clone()

    def game(self, row: int) -> "RawGame":
        return self.clone()

    def keep_moves(self) -> None:
        """Do nothing, since a single game always keeps its moves."""

    def resolve(self, encoder: Encoder, action: Any, strict: bool) -> tuple[int, bool]:
        """Return the move that an action plays, and whether it was legal. With `strict` it must be."""
        count = encoder.action_count
        if type(action) is not int or not 0 <= action < count:
            is_scalar = isinstance(action, np.generic | np.ndarray) and action.size == 1
            action = check_int("action", action.item() if is_scalar else action, 0, count - 1)
        if self.seat == NOBODY:
            raise ValueError(f"cannot take action {action}: the game is over")
        move, legal = encoder.resolve_one(self.states, action)
        if strict and not legal:
            raise ValueError(encoder.refusal(action, encoder.observe_one(self.states, self.seat)[1]))
        return int(move), legal

    def play_move(self, move: int) -> None:
        """Play a legal move."""
        self.seat = int(play_move(self.states, self.setup.rules, move))
        self._history = ((move,), self._history)

    def play_choice(self, choice: int, settle: bool = False) -> None:
        """Play a legal move or choice, and with `settle` the routine decisions after it."""
        if settle or tokens_of(choice):
            self.play(ONLY_ROW, np.array([choice]), settle=settle)
        else:
            self.play_move(choice)

    def forfeit(self, rows: Array) -> None:
        super().forfeit(rows)
        self.seat = NOBODY

    def moves_of(self, choice: int) -> list[int]:
        """Return the moves that a choice would play here."""
        if not tokens_of(choice):
            return [choice]
        other = RawGame.of(self.setup, self.buffer.copy())
        other.play_choice(choice)
        return other._known_moves()

    def run(
        self, stepper: Callable[..., bool], rows: Array, moves: Array, threads: int, *arguments: Any
    ) -> None:
        states, moves, done = self.states, moves.copy(), False
        decisions = states["decisions"]
        while not done:
            first = decisions.item()
            log = np.empty((1, first + LOG_WIDTH), np.int32)
            done = stepper(states, self.setup.rules, ONLY_ROW, log, rows, moves, *arguments)
            self._history = (log[0, first : decisions.item()].tolist(), self._history)
        self.seat = states["seat"].item()

    def result(self) -> dict[str, Any] | None:
        """Return the result as plain data, or None if the game is not over."""
        if self.seat != NOBODY:
            return None
        outcomes, offender = self.outcomes(), self.states["ending"].item() - FORFEITED
        return {
            "powered": outcomes.powered[0].tolist(),
            "money": outcomes.money[0].tolist(),
            "cities": outcomes.cities[0].tolist(),
            "winners": outcomes.winners[0].nonzero()[0].tolist(),
            "ranks": outcomes.ranks[0].tolist(),
            "rounds": outcomes.rounds.item(),
            "truncated": outcomes.truncated.item(),
        } | ({"forfeit": offender} if offender >= 0 else {})

    def text(self, move: int) -> str:
        """Return the text of a move that is legal here."""
        return move_text(self.setup, self.states[0], move)

    def moves(self) -> list[int]:
        """Return the move of each decision so far."""
        moves = self._known_moves()
        if len(moves) != self.decisions:
            raise ValueError(
                "this game has no history, because it was taken from a batch that did not keep its moves: "
                "make the batch with keep_moves=True"
            )
        return moves

    def replay(self) -> Iterator[tuple["RawGame", int]]:
        """Return each earlier position, as one game that changes in place, and the move played there."""
        s, moves = self.states[0], self.moves()
        game = RawGame.dealt(self.setup, int(s.seed), read_deal(self.setup, s), self.start)
        for decision, move in enumerate(moves):
            self.repeat_guesses(game.states, decision)
            yield game, move
            game.play_move(move)

    def _known_moves(self) -> list[int]:
        parts, link = [], self._history
        while link:
            part, link = link
            parts.append(part)
        return [move for part in reversed(parts) for move in part]


_ndarray = np.ndarray  # Looking it up takes a twentieth of the time of a clone.


def seed_of_copy(seed: int) -> int:
    """Return the seed of a determinized copy. No run has a negative seed, so no real game has this one."""
    return seed_of_game(~seed, 0)


def bytes_per_game(setup: Setup, keep_moves: bool) -> int:
    """Return the memory that a row of a batch takes."""
    return setup.dtype.itemsize + 16 + keep_moves * LOG_WIDTH * NO_LOG.itemsize


def _dtype(setups: Sequence[Setup]) -> np.dtype[Any]:
    return MIXED_STATE if is_mixed(setups) else setups[0].dtype


def _unpickle(
    setups: tuple[Setup, ...], setup_ids: Array, states: bytes, log: Array, starts: Array | None
) -> RawBatch:
    structs = np.frombuffer(bytearray(states), _dtype(setups))
    return RawBatch(setups, rules_of(setups), setup_ids.copy(), structs, log.copy(), copy(starts))
