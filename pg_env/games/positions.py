"""`Positions`: the batch of games as users see it, with every argument checked."""

from collections.abc import Iterable, Sequence
from operator import length_hint
from typing import TYPE_CHECKING, Any

import numpy as np

from pg_env.components.names import Variant
from pg_env.encoding.encoder import check_buffer
from pg_env.encoding.encoders import encoder_of
from pg_env.encoding.floats.layout import Layout
from pg_env.engine.setup import Setup, make_setup
from pg_env.games.batch import RawBatch, bytes_per_game
from pg_env.games.game import Game, game_of
from pg_env.games.hidden_money import check_belief, check_observer
from pg_env.games.outcomes import Outcomes
from pg_env.games.raw_game import RawGame
from pg_env.support.checks import check_flag, check_int, check_list, check_seed
from pg_env.support.guard import Guard
from pg_env.support.memory import check_memory
from pg_env.support.structs import Array
from pg_env.support.threads import MAX_THREADS

if TYPE_CHECKING:
    from pg_env.agents.simulation import Games

_MOST_GAMES = 10_000_000  # in a list that is made into a batch


class Positions:
    """Positions holds a batch of games of one board, player count and options, for search and rollouts.

    Whatever is refused raises a ValueError, and changes nothing.

    Args:
        variant: A built-in board's name, "generated:SEED", the path of a board file, or a board as a dict.
        players: The number of players, from 2 to 6.
        count: The number of games. Row i is game i of the seed's run.
        seed: The seed of the run. None draws a fresh one.
        threads: The threads that step, observe and play out this batch, and those taken from it.
        keep_moves: Keep each game's history, so that `game(i)` can be saved and replayed.
        **options: The options of a `Game`.
    """

    __slots__ = ("_guard", "_threads", "raw")
    raw: RawBatch
    _guard: Guard
    _threads: int

    def __init__(
        self,
        variant: Variant = "germany",
        players: int = 4,
        count: int = 1024,
        seed: int | None = None,
        *,
        threads: int = 1,
        keep_moves: bool = False,
        **options: Any,
    ) -> None:
        setup = make_setup(variant, players, options)
        count = check_int("count", count, 1)
        _check_size(setup, count, check_flag("keep_moves", keep_moves))
        self._attach(RawBatch.empty([setup], count, keep_moves), threads)
        self.raw.deal(self.raw.all_rows, np.full(count, check_seed(seed)), self.raw.all_rows)

    @classmethod
    def of(
        cls, games: Iterable["Game | Positions"], *, threads: int = 1, keep_moves: bool = False
    ) -> "Positions":
        """Copy games, or whole batches, into one batch. They must share their board, players and options."""
        parts = [games] if isinstance(games, Positions) else check_list("games", games, _MOST_GAMES)
        check_int("threads", threads, 1, MAX_THREADS)
        setup = _shared_setup(parts)
        single = np.array([not isinstance(part, Positions) for part in parts])
        sizes = np.array([len(part.raw) for part in parts])
        count = int(sizes.sum())
        firsts = sizes.cumsum() - sizes
        _check_size(setup, count, check_flag("keep_moves", keep_moves))
        batch = RawBatch.empty([setup], count, keep_moves)
        batch.put(firsts[single], [part.raw for part in parts if not isinstance(part, Positions)])
        for i in np.flatnonzero(~single):
            with parts[i]._guard.reading:
                batch.assign(parts[i].raw, firsts[i])
        return positions_of(batch, threads)

    def __len__(self) -> int:
        return len(self.raw)

    def __repr__(self) -> str:
        others = " and others" if len(self.raw.setups) > 1 else ""
        return f"<Positions: {len(self):,} of {self.raw.setup}{others}; {(self.to_move < 0).sum():,} over>"

    def __copy__(self) -> "Positions":
        return self.take(self.raw.all_rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return positions_of, (self.__copy__().raw, self._threads)

    @property
    def players(self) -> int:
        """Give the number of players in each game, or the most that a game of a mixed batch has."""
        return self.raw.players

    @property
    def layout(self) -> Layout:
        """Give the names of the default observation's blocks, and of the actions."""
        return self.layout_of("floats")

    @property
    def to_move(self) -> Array:
        """Give the seat that must decide in each game, or -1 once it is over."""
        with self._guard.reading:
            return self.raw.to_move()

    def take(self, indexes: Any) -> "Positions":
        """Copy these rows into a new batch. A row that is named more than once is forked."""
        _check_size(self.raw.setup, length_hint(indexes), self.raw.keeps_moves)
        rows = self._check_rows(indexes)
        with self._guard.reading:
            return positions_of(self.raw.take(rows), self._threads)

    def determinize(self, seed: int | None = None, *, money: Any = None) -> "Positions":
        """Copy the batch, and do in each row on its own what `Game.determinize` does.

        Args:
            seed: Deals the cards. None draws a fresh one.
            money: With `hidden_money`, your own belief: an amount for each seat, or such a row for each
                game. A game that is over keeps its money.
        """
        with self._guard.reading:
            raw = self.raw
            belief = None if money is None else check_belief(raw, money)
            return positions_of(raw.determinize(raw.all_rows, check_seed(seed), 0, belief), self._threads)

    def observe(self, observation: str = "floats", *, seat: int | None = None, out: Any = None) -> Any:
        """Return an observation of each game, with a row for each.

        Args:
            observation: "floats" or "choices" for one array, or "entities" for a dict of integer tables.
                The last two also come with "+recent".
            seat: The seat that observes. By default it is each game's seat to move.
            out: The array, or the dict of arrays, to write into and return.
        """
        encoder = encoder_of(self.raw.setups, observation)
        count = len(self)
        tables = encoder.empty(count) if out is None else encoder.check_out(out, count)
        with self._guard.reading:
            if seat is None:
                seats = self.raw.to_move().clip(0)
            else:
                seats = np.full(count, check_int("seat", seat, 0, self.players - 1))
                self._check_seat_in_every_game(seat)
                check_observer(self.raw, seat)
            self.raw.observe_into(encoder, self.raw.all_rows, seats, tables, self._threads)
        return encoder.wrap(tables) if out is None else out

    def action_mask(self, observation: str = "floats", *, out: Array | None = None) -> Array:
        """Return which actions the seat to move may take in each game, as booleans, in `out` if given.

        A game that is over has only the first action set.
        """
        encoder = encoder_of(self.raw.setups, observation)
        if out is not None:
            check_buffer("out", out, (len(self), encoder.action_count), np.bool_)
        with self._guard.reading:
            return encoder.masks(self.raw.states, self.raw.all_rows, self.raw.setup_ids, out)

    def step(self, actions: Any, observation: str = "floats") -> None:
        """Play one legal action in each game, in place. A game that is over ignores its action.

        With "choices" it plays a whole choice and the routine decisions after it, as an environment does.
        """
        with self._guard.changing, self._guard.reading:
            raw = self.raw
            encoder = encoder_of(raw.setups, observation)
            moves, _ = encoder.resolve(raw.states, raw.all_rows, actions, True, raw.setup_ids)
            raw.play(raw.all_rows, moves, self._threads, encoder.plays_choices, encoder.jump_bids)

    def layout_of(self, observation: str) -> Any:
        """Return the layout that names the parts of an observation, such as "entities"."""
        return encoder_of(self.raw.setups, observation).layout

    def advance(self, agents: Sequence[Any]) -> None:
        """Let agents play their seats, in place, until each game ends or a seat that has None must decide."""
        from pg_env.agents.simulation import play_seats

        with self._guard.changing, self._guard.reading:
            advanced = self.raw.take(self.raw.all_rows)  # an agent may raise half-way
            play_seats(advanced, agents, self._threads)
            self.raw = advanced

    def play_out(self, agents: Sequence[Any], seed: int | None = None) -> "Games":
        """Play a copy of each game to its end, with an agent for each seat, and return what `simulate` does.

        The seed decides the agents' draws, which differ from row to row. The cards stay as they were dealt.
        """
        from pg_env.agents.simulation import play_out

        with self._guard.reading:
            return play_out(self.raw, agents, check_seed(seed), self._threads)

    def outcomes(self) -> Outcomes:
        """Return how the games stand, as `simulate` does.

        One that is not over has ranks of 0, and -1 for any money that is only a guess.
        """
        with self._guard.reading:
            return self.raw.outcomes()

    def game(self, index: int) -> "Game":
        """Return a copy of one game. It has its history if the batch keeps its moves."""
        with self._guard.reading:
            return game_of(self.raw.game(check_int("index", index, 0, len(self) - 1)))

    def _attach(self, raw: RawBatch, threads: int) -> None:
        self.raw = raw
        self._guard = Guard()
        self._threads = check_int("threads", threads, 1, MAX_THREADS)

    def _check_seat_in_every_game(self, seat: int) -> None:
        players = self.raw.rules["players"][self.raw.setup_ids]
        if (players <= seat).any():
            row = players.argmin()
            raise ValueError(f"seat: game {row} has only {players[row]} players, and so no seat {seat}")

    def _check_rows(self, indexes: Any) -> Array:
        try:
            rows = np.asarray(indexes)
        except (TypeError, ValueError):
            rows = np.empty(())
        if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
            hint = "; np.flatnonzero turns a mask into indexes" if rows.dtype == np.bool_ else ""
            raise ValueError(f"indexes must be a flat list of whole numbers, not {indexes!r:.60}{hint}")
        wrong = np.flatnonzero((rows < 0) | (rows >= len(self)))
        if len(wrong):
            raise ValueError(f"indexes[{wrong[0]}] is {rows[wrong[0]]}; rows run from 0 to {len(self) - 1}")
        return rows.astype(np.int64)


def positions_of(raw: RawBatch, threads: int = 1) -> Positions:
    """Return the Positions that stands on a batch. Nothing is copied."""
    positions = Positions.__new__(Positions)
    positions._attach(raw, threads)
    return positions


def _shared_setup(games: Sequence[Any]) -> Setup:
    """Return the setup of a user's games and batches, which must all be the same game."""
    if not games:
        raise ValueError("games must hold at least one game")
    for i, given in enumerate(games):
        if not isinstance(getattr(given, "raw", None), RawBatch | RawGame):
            raise ValueError(f"games[{i}] must be a pg_env.Game or a Positions, not {given!r:.60}")
        if len(given.raw.setups) > 1:
            raise ValueError(f"games[{i}] mixes boards or numbers of players: take its games one by one")
        if given.raw.setup.digest != games[0].raw.setup.digest:
            raise ValueError(f"games[{i}] is {unlike(given.raw.setup, games[0].raw.setup, 'games[0] is')}")
    return games[0].raw.setup


def unlike(given: Setup, wanted: Setup, but: str) -> str:
    """Say how a game differs from the one that was wanted, whose name follows the words in `but`."""
    other = ", with other values on its board" if str(given) == str(wanted) else ""
    return f"{given}, but {but} {wanted}{other}"


def _check_size(setup: Setup, count: int, keep_moves: bool) -> None:
    check_memory(f"a batch of {count:,} games", count * bytes_per_game(setup, keep_moves))
