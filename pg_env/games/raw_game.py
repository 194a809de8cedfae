"""One game with its history, on which `Game` stands. It checks nothing: its callers do."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pg_env.encoding.encoder import Encoder
from pg_env.engine.deals import read_deal, write_deal
from pg_env.engine.moves import tokens_of
from pg_env.engine.notation import move_text
from pg_env.engine.play import deal_game, determinize_game, play_move, seed_of_game
from pg_env.engine.setup import Setup
from pg_env.engine.state import FORFEITED, NOBODY, PASS
from pg_env.games import kernels
from pg_env.games.batch_like import LOG_WIDTH, Stepper
from pg_env.games.outcomes import Forfeit, Outcomes, forfeiters_last, outcomes_of
from pg_env.support.checks import check_int
from pg_env.support.structs import Array

ONLY_ROW = np.zeros(1, np.int64)

Guesses = tuple[tuple[int, int, list[int]], ...]


class RawGame:
    """One game, which is quick to copy and to play move by move. It also serves as a `BatchLike` of one row.

    Attributes:
        buffer: The bytes of the state.
        seat: The seat to move, or NOBODY once the game is over.
        start: The state at which a game from a snapshot began, with nothing hidden in it, or None.
        guesses: In an agent's copy with hidden money, each decision at which the money was made up, with
            the mover and what each seat was given.
        forfeits: The seats that forfeited in a tournament, in their order.
    """

    __slots__ = ("_history", "buffer", "forfeits", "guesses", "seat", "setup", "start", "states")
    all_rows = setup_ids = ONLY_ROW
    # The history is a chain of (some moves, the chain before them), so that copies can share it.
    _history: tuple[Sequence[int], Any] | None
    setup: Setup
    states: Array
    buffer: bytearray
    seat: int
    start: bytes | None
    guesses: Guesses
    forfeits: tuple[Forfeit, ...]

    @staticmethod
    def of(
        setup: Setup,
        buffer: bytearray,
        moves: Sequence[int] = (),
        start: bytes | None = None,
        guesses: Guesses = (),
        forfeits: tuple[Forfeit, ...] = (),
    ) -> "RawGame":
        """Return the game whose state is in this buffer. Without its moves it has no history."""
        game = RawGame()
        game.setup = setup
        game.buffer = buffer
        game.states = _ndarray(1, setup.dtype, buffer)
        game.seat = game.states["seat"].item()
        game._history = (moves, None)
        game.start = start
        game.guesses = guesses
        game.forfeits = forfeits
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
        state = self.buffer.copy()
        return RawGame.of, (self.setup, state, self._known_moves(), self.start, self.guesses, self.forfeits)

    def __len__(self) -> int:
        return 1

    @property
    def setups(self) -> tuple[Setup, ...]:
        return (self.setup,)

    @property
    def rules(self) -> Array:
        return self.setup.rules

    @property
    def players(self) -> int:
        return self.setup.players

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
        other.forfeits = self.forfeits
        return other

    def movers_copy(self, seed: int) -> "RawGame":
        """Return a copy in which all that the mover may not know is made up."""
        other = self.clone()
        other.make_up_secrets(np.array([seed_of_copy(seed)]))
        if self.setup.options.hidden_money and self.seat != NOBODY:
            other.guesses += ((self.decisions, self.seat, other.states[0].money.tolist()),)
        return other

    def make_up_secrets(self, seeds: Array) -> None:
        """Replace all that the mover may not know, by the one seed."""
        kernels.make_up_secrets(self.states, self.setup.rules, ONLY_ROW, seeds)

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
            self.run(kernels.play_rows, ONLY_ROW, np.array([choice]), 1, settle)
        else:
            self.play_move(choice)

    def forfeit(self, rows: Array) -> None:
        """End the game with its mover last, as an illegal action does in an environment."""
        kernels.forfeit_rows(self.states, rows)
        self.seat = NOBODY

    def note_forfeit(self, forfeit: Forfeit) -> None:
        """Rank a seat last, however the game goes on."""
        self.forfeits = tuple(sorted([*self.forfeits, forfeit]))

    def rewards(self, rows: Array, kind: int, gamma: float, potentials: Array) -> Array:
        """Return each seat's reward as one row, and update `potentials`."""
        out = np.zeros(potentials.shape)
        kernels.reward_rows(self.states, self.setup.rules, ONLY_ROW, rows, kind, gamma, potentials, out)
        return out

    def outcomes(self, rows: Array | None = None) -> Outcomes:
        """Return how the game stands, as one row."""
        outcomes = outcomes_of(self, ONLY_ROW)
        if self.forfeits and self.seat == NOBODY:
            seats = [forfeit.seat for forfeit in self.forfeits]
            outcomes.ranks[0] = forfeiters_last(outcomes.ranks[0], seats)
            outcomes.winners[0] = outcomes.ranks[0] == 1
        return outcomes

    def take(self, rows: Array) -> Any:
        from pg_env.games.batch import as_batch

        return as_batch(self).take(rows)

    def by_setup(self, rows: Array) -> Any:
        from pg_env.games.batch import as_batch

        return as_batch(self).by_setup(rows)

    def moves_of(self, choice: int) -> list[int]:
        """Return the moves that a choice would play here."""
        if not tokens_of(choice):
            return [choice]
        other = RawGame.of(self.setup, self.buffer.copy())
        other.play_choice(choice)
        return other._known_moves()

    def run(self, stepper: Stepper, rows: Array, moves: Array, threads: int, *arguments: Any) -> None:
        """Call a stepper until it has played the move, and add what it played to the history."""
        states = self.states
        moves = moves.copy()
        done = False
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
        outcomes = self.outcomes()
        result = {
            "powered": outcomes.powered[0].tolist(),
            "money": outcomes.money[0].tolist(),
            "cities": outcomes.cities[0].tolist(),
            "winners": outcomes.winners[0].nonzero()[0].tolist(),
            "ranks": outcomes.ranks[0].tolist(),
            "rounds": outcomes.rounds.item(),
            "truncated": outcomes.truncated.item(),
        }
        ending = self.states["ending"].item()
        if ending >= FORFEITED:
            result["forfeit"] = ending - FORFEITED
        if self.forfeits:
            result["forfeits"] = [forfeit._asdict() for forfeit in self.forfeits]
        return result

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
