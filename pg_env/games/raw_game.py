"""One game with its history, on which `Game` stands. It checks nothing: its callers do."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pg_env.encoding.encoder import Encoder
from pg_env.engine import snapshots
from pg_env.engine.deals import read_deal, write_deal
from pg_env.engine.moves import NO_MOVE, tokens_of
from pg_env.engine.notation import move_text
from pg_env.engine.play import deal_game, determinize_game, play_move, seed_of_game
from pg_env.engine.replay import play_texts, seats_and_texts
from pg_env.engine.restoring import with_guessed_money
from pg_env.engine.setup import Setup
from pg_env.engine.state import FORFEITED, NOBODY, PASS, State
from pg_env.games import kernels
from pg_env.games.batch_like import LOG_WIDTH, Stepper
from pg_env.games.outcomes import Forfeit, Outcomes, outcomes_of
from pg_env.support.checks import check_int
from pg_env.support.structs import Array

ONLY_ROW = np.zeros(1, np.int64)


class Guess(NamedTuple):
    """The money that was made up after so many decisions, and the state's `guessed` from then on."""

    decision: int
    guessed: int
    money: list[int]


class Notes(NamedTuple):
    """What a game's history has beside its moves. `RawGame` describes the fields."""

    start: bytes | None = None
    guesses: tuple[Guess, ...] = ()
    forfeits: tuple[Forfeit, ...] = ()


NO_NOTES = Notes()


class RawGame:
    """One game, which is quick to copy and to play move by move. It also serves as a `BatchLike` of one row.

    Attributes:
        buffer: The bytes of the state.
        seat: The seat to move, or NOBODY once the game is over.
        start: The state at which a game from a snapshot began, with nothing hidden in it, or None.
        guesses: In a copy of a game with hidden money, each time that the money was made up.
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
    guesses: tuple[Guess, ...]
    forfeits: tuple[Forfeit, ...]

    @staticmethod
    def of(setup: Setup, buffer: bytearray, moves: Sequence[int] = (), notes: Notes = NO_NOTES) -> "RawGame":
        """Return the game whose state is in this buffer. Without its moves it has no history."""
        game = RawGame()
        game.setup = setup
        game.buffer = buffer
        game.states = _ndarray(1, setup.dtype, buffer)
        game.seat = game.states["seat"].item()
        game._history = (moves, None)
        game.start, game.guesses, game.forfeits = notes
        return game

    @staticmethod
    def laid_out(
        setup: Setup, game_seed: int, deal: Mapping[str, Any] | None = None, start: bytes | None = None
    ) -> "RawGame":
        """Return a game that is dealt, anew or at a start, but in which nothing has happened yet."""
        game = RawGame.of(setup, bytearray(start or setup.dtype.itemsize), (), Notes(start))
        if start:
            determinize_game(game.states, setup.rules, game_seed)
        else:
            deal_game(game.states, setup.rules, game_seed)
        if deal is not None:
            write_deal(setup, game.states[0], deal)
        return game

    @staticmethod
    def dealt(
        setup: Setup, game_seed: int, deal: Mapping[str, Any] | None = None, start: bytes | None = None
    ) -> "RawGame":
        """Return a new game at its first decision. The seed decides whatever `deal` leaves open."""
        game = RawGame.laid_out(setup, game_seed, deal, start)
        game.begin()
        return game

    def begin(self) -> None:
        """Take a game that is laid out to its first decision."""
        move = self.forced_move()
        if move is not None:
            self.seat = int(play_move(self.states, self.setup.rules, move))
            self.states["decisions"] = 0

    def forced_move(self) -> int | None:
        """Return the move that takes a game that is laid out to its first decision, if it needs one."""
        s = self.states[0]
        if s.ending or s.move_count > 1:
            return None
        return int(s.moves[0]) if s.move_count else PASS

    def __reduce__(self) -> tuple[Any, ...]:
        return RawGame.of, (self.setup, self.buffer.copy(), self._known_moves(), self.notes)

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
        """Give the one seat whose money is true, if that of all the others is a guess."""
        guessed = self.states["guessed"].item()
        known = [seat for seat in range(self.players) if not guessed >> seat & 1] if guessed else []
        return known[0] if len(known) == 1 else None

    @property
    def notes(self) -> Notes:
        return Notes(self.start, self.guesses, self.forfeits)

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
        return other

    def make_up_secrets(self, seeds: Array, keep_money: bool = False) -> None:
        """Replace all that the mover may not know, by the one seed, or with `keep_money` only the cards."""
        kernels.make_up_secrets(self.states, self.setup.rules, ONLY_ROW, seeds, keep_money)
        if self.setup.options.hidden_money and self.seat != NOBODY and not keep_money:
            self.note_guess(self.states[0])

    def determinize(self, run_seed: int, belief: Array | None = None) -> None:
        """Deal the unseen cards anew. Hidden money becomes the belief, or else a guess unless it is one."""
        has_hidden_money = self.setup.options.hidden_money and self.seat != NOBODY
        has_true_money = has_hidden_money and not self.states["guessed"].item()
        kernels.determinize_rows(self.states, self.setup.rules, ONLY_ROW, ~run_seed, 0)
        if belief is not None:
            kernels.believe_money(self.states, self.setup.rules, ONLY_ROW, belief)
        if belief is not None or has_true_money:
            self.note_guess(self.states[0])

    def note_guess(self, s: State) -> None:
        """Add to the history that the money was made up here, as in this state."""
        if self.start and not self.guesses:
            true_start = self.start
            self.start = None
            if self.has_history:
                self.start = _start_for_mover(self.setup, bytes(self.buffer), tuple(self.moves()), true_start)
        self.guesses += (Guess(self.decisions, int(s.guessed), s.money.tolist()),)

    def seats_ever_guessed(self) -> int:
        """Return a bit for each seat whose money has been a guess at any point of the history."""
        guessed = self.states["guessed"].item()
        for guess in self.guesses:
            guessed |= guess.guessed
        if self.start:
            guessed |= np.frombuffer(self.start, self.setup.dtype)["guessed"].item()
        return guessed

    def repeat_guesses(self, states: Array, decision: int) -> None:
        """Give a replay of this game any money that was made up at the decision which it has reached."""
        for guess in self.guesses:
            if guess.decision == decision:
                states["guessed"] = guess.guessed
                states["money"] = guess.money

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

    def play_texts(self, texts: Sequence[str]) -> str | None:
        """Play moves as far as they are legal, and return why the next one is not."""
        moves, refusal = play_texts(self.setup, self.states, texts)
        self.seat = self.states["seat"].item()
        self._history = (moves, self._history)
        return refusal

    def play_choice(self, choice: int, settle: bool = False, jump_bids: bool = False) -> None:
        """Play a legal move or choice, and with `settle` the routine decisions after it."""
        if settle or tokens_of(choice):
            self.run(kernels.play_rows, ONLY_ROW, np.array([choice]), 1, settle, jump_bids)
        else:
            self.play_move(choice)

    def forfeit(self, rows: Array) -> None:
        """End the game with its mover last, as an illegal action does in an environment."""
        kernels.forfeit_rows(self.states, rows)
        self.seat = NOBODY

    def note_forfeit(self, forfeit: Forfeit) -> None:
        """Rank a seat last, however the game goes on."""
        self.states["forfeited"] |= 1 << forfeit.seat
        self.forfeits = tuple(sorted([*self.forfeits, forfeit]))

    def rewards(self, rows: Array, kind: int, gamma: float, potentials: Array) -> Array:
        """Return each seat's reward as one row, and update `potentials`."""
        out = np.zeros(potentials.shape)
        kernels.reward_rows(self.states, self.setup.rules, ONLY_ROW, rows, kind, gamma, potentials, out)
        return out

    def outcomes(self, rows: Array | None = None) -> Outcomes:
        """Return how the game stands, as one row."""
        return outcomes_of(self, ONLY_ROW)

    def moves_of(self, choice: int) -> list[int]:
        """Return the moves that a choice would play here."""
        if not tokens_of(choice):
            return [choice]
        states = _ndarray(1, self.setup.dtype, self.buffer.copy())
        first = self.decisions
        log = np.empty((1, first + LOG_WIDTH), np.int32)
        kernels.play_rows(states, self.setup.rules, ONLY_ROW, log, ONLY_ROW, np.array([choice]), False, False)
        return log[0, first : states["decisions"].item()].tolist()

    def last_move(self) -> int:
        """Return the latest move, or NO_MOVE if none is known."""
        link = self._history
        while link and not link[0]:
            link = link[1]
        return link[0][-1] if link else NO_MOVE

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

    def snapshot(self, seat: int | None = None) -> dict[str, Any]:
        """Return the position, with None for any money that is a guess, or that is hidden from the seat."""
        table = snapshots.snapshot(self.setup, self.buffer)
        if self.setup.options.hidden_money and self.seat != NOBODY:
            guessed = self.states["guessed"].item()
            for other in range(self.players):
                if guessed >> other & 1 or seat not in (None, other):
                    table["money"][other] = None
        return table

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

    def moves_since(self, decision: int) -> list[int]:
        """Return the moves from a decision on, in a time that grows only with their number."""
        count = self.decisions - decision
        moves: list[int] = []
        link = self._history
        while link and len(moves) < count:
            part, link = link
            moves += reversed(part[len(moves) - count :])
        return moves[::-1]

    def history(self) -> list[tuple[int, str]]:
        """Return the seat and the text of each decision so far."""
        moves = self.moves()
        states = self.first_position().states
        history = []
        pauses = sorted({0, len(moves), *(guess.decision for guess in self.guesses)})
        for first, stop in pairwise(pauses):
            self.repeat_guesses(states, first)
            history += seats_and_texts(self.setup, states, moves[first:stop])
        return history

    def first_position(self) -> "RawGame":
        """Return the game at its first decision, with the same cards to come."""
        game = self.laid_out_again()
        game.begin()
        return game

    def laid_out_again(self) -> "RawGame":
        """Return the game as it was laid out, with the same cards to come."""
        # Checking a deal takes longer than replaying a game, and the seed mostly gives it anyway.
        game = RawGame.of(self.setup, bytearray(self.setup.dtype.itemsize))
        if kernels.deal_again(self.states, self.setup.rules, game.states):
            return game
        s = self.states[0]
        return RawGame.laid_out(self.setup, int(s.seed), read_deal(self.setup, s), self.start)

    def replay(self) -> Iterator[tuple["RawGame", int]]:
        """Return each earlier position, as one game that changes in place, and the move played there."""
        moves = self.moves()
        game = self.first_position()
        for decision, move in enumerate(moves):
            self.repeat_guesses(game.states, decision)
            yield game, move
            game.play_move(move)

    def _known_moves(self) -> list[int]:
        parts = []
        link = self._history
        while link:
            part, link = link
            parts.append(part)
        return [move for part in reversed(parts) for move in part]


@lru_cache(maxsize=16)  # The forks of one game ask alike.
def _start_for_mover(setup: Setup, state: bytes, moves: tuple[int, ...], start: bytes) -> bytes:
    """Return a game's start, with each of the mover's rivals at the least money that allows these moves.

    Money decides which moves are forced, so not any amount would do. This one follows from public moves.
    """
    game = RawGame.of(setup, bytearray(state), moves, Notes(start))
    laid_out = game.laid_out_again()
    texts = [text for _, text in game.history()]
    reached = game.snapshot() | {"money": None}

    def is_enough(seat: int, money: int) -> bool:
        trial = RawGame.of(setup, with_guessed_money(setup, laid_out.buffer, {seat: money}))
        trial.begin()
        refusal = trial.play_texts(texts)
        return not refusal and trial.snapshot() | {"money": None} == reached

    least = {}
    for seat in range(setup.players):
        if seat != game.seat:
            amounts = range(laid_out.states[0].money[seat])
            least[seat] = bisect_left(amounts, True, key=partial(is_enough, seat))
    return bytes(with_guessed_money(setup, start, least))


_ndarray = np.ndarray  # Looking it up takes a twentieth of the time of a clone.


def seed_of_copy(seed: int) -> int:
    """Return the seed of a determinized copy. No run has a negative seed, so no real game has this one."""
    return seed_of_game(~seed, 0)
