"""One game: move text in, plain data out."""

import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pg_env.components.loader import Variant
from pg_env.encoding.layout import Layout, layout_of
from pg_env.encoding.observation import observe_game, resolve_action
from pg_env.engine import notation, snapshots
from pg_env.engine.costs import cost_of_move
from pg_env.engine.deals import read_deal, write_deal
from pg_env.engine.jit import Array
from pg_env.engine.options import check_int, check_list, check_seed
from pg_env.engine.play import deal_game, determinize_game, play_move, seed_of_game
from pg_env.engine.setup import Setup, make_setup
from pg_env.engine.state import BID, NOBODY, PASS
from pg_env.records import MAX_NAME_LENGTH, Record, check_outcome, read_record, write_record


class Game:
    """A game of Power Grid. Decisions with only one legal move are played for you.

    Args:
        variant: A built-in variant's name, or the path of a board file.
        players: 2 to 6. Two play against the Trust.
        seed: Decides whatever `deal` leaves open. None draws a fresh one.
        deal: Any of `order`, `areas`, `market` with `deck`, `shuffles`, `blocked` and `link_costs`.
        **options: `areas`, `promos`, `starting_cities`, `max_rounds`, `bids` and `hidden_money`.
    """

    __slots__ = ("_bytes", "_layout", "_moves", "_names", "_seat", "_setup", "_states")
    _names: tuple[str, ...] | None

    def __init__(
        self,
        variant: Variant = "germany",
        players: int = 4,
        *,
        seed: int | None = None,
        deal: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self._start(make_setup(variant, players, options), seed_of_game(check_seed(seed), 0), deal)

    @property
    def players(self) -> int:
        return self._setup.players

    @property
    def to_move(self) -> int | None:
        """The seat that must decide, or None once the game is over."""
        return None if self._seat == NOBODY else self._seat

    @property
    def layout(self) -> Layout:
        """The names of this game's observation blocks and actions."""
        return self._layout

    @property
    def names(self) -> tuple[str, ...] | None:
        """Who plays each seat, for records and pictures."""
        return self._names

    @names.setter
    def names(self, names: Sequence[str] | None) -> None:
        self._names = None if names is None else self._check_names(names)

    def legal_moves(self) -> list[str]:
        return notation.legal_moves(self._setup, self._states)

    def play(self, move: str) -> None:
        """Play a move such as "offer 4". An illegal one raises a ValueError, and changes nothing."""
        self._play(notation.parse_move(self._setup, self._states, move))

    def cost(self, move: str) -> int:
        """The Elektro that a legal move costs: for an offer its minimum bid, and for a bid its amount."""
        parsed = notation.parse_move(self._setup, self._states, move)
        return int(cost_of_move(self._states, self._setup.rules, parsed))

    def snapshot(self) -> dict[str, Any]:
        """Everything that is public, as plain lists and numbers."""
        return snapshots.snapshot(self._setup, self._states[0])

    def result(self) -> dict[str, Any] | None:
        """None until the game is over."""
        return snapshots.result(self._setup, self._states[0])

    def board(self) -> dict[str, Any]:
        """The map, cards and prices, in the format of a board file."""
        return self._setup.board.to_data()

    def deal(self) -> dict[str, Any]:
        """The game's chance, hidden cards included. `Game(..., deal=game.deal())` starts it again."""
        return read_deal(self._setup, self._states[0])

    def history(self) -> list[tuple[int, str]]:
        """The seat and the move of each decision so far."""
        return [(game._seat, game._text(move)) for game, move in self._replay()]

    def clone(self) -> "Game":
        other = Game.__new__(Game)
        other._setup, other._layout, other._seat = self._setup, self._layout, self._seat
        other._bytes = self._bytes.copy()
        other._states = np.frombuffer(other._bytes, self._setup.dtype)
        other._moves, other._names = self._moves, self._names
        return other

    def determinize(self, seed: int | None = None) -> "Game":
        """A copy with the unseen cards dealt anew, true to everything that is public."""
        other = self.clone()
        determinize_game(other._states, self._setup.rules, seed_of_game(check_seed(seed), 0))
        return other

    def observe(self, seat: int | None = None) -> Array:
        """A seat's observation; by default that of the seat to move."""
        seat = max(self._seat, 0) if seat is None else check_int("seat", seat, 0, self.players - 1)
        return self._observe(seat)[0]

    def action_mask(self) -> Array:
        """Which actions the seat to move may take. Once the game is over, only `pass` is set."""
        return self._observe(max(self._seat, 0))[1].view(np.bool_)

    def step(self, action: int) -> None:
        """Play an action of the mask. Any other raises a ValueError, and changes nothing."""
        self._play(self._legal_move(action))

    def move_of(self, action: int) -> str:
        """The text of a legal action."""
        return self._text(self._legal_move(action))

    def action_of(self, move: str) -> int:
        """The action that plays a legal move."""
        parsed = notation.parse_move(self._setup, self._states, move)
        if parsed not in self._layout._moves:
            bids = [self._text(m) for m in notation.listed_moves(self._states[0]) if m & 15 == BID]
            raise ValueError(f"{move!r} is legal, but no action plays it; these have one: {', '.join(bids)}")
        return self._layout._moves.index(parsed)

    def save(self, path: str | os.PathLike[str], names: Sequence[str] | None = None) -> None:
        """Write a game record. The file is replaced only once the new one is whole."""
        names = self.names if names is None else self._check_names(names)
        write_record(
            path,
            self._setup,
            names=names and list(names),
            seed=int(self._states[0].seed),
            deal=self.deal(),
            moves=[move for _, move in self.history()],
            result=self.result(),
            reached=None if self.to_move is None else self._summary(),
        )

    def picture(self) -> Array:
        """The position as RGB pixels: height x width x 3, uint8. It needs the plot extra."""
        from pg_env.render.pictures import position_pixels

        return position_pixels(self)

    def save_picture(self, path: str | os.PathLike[str]) -> None:
        """Write the position as an .svg file, or with the plot extra as a .png file."""
        from pg_env.render.pictures import save_picture

        save_picture(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Game":
        """Replay a game record. Any fault is a ValueError that names the file and the cause."""
        record = read_record(path)
        try:
            return cls._from_record(record)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def __repr__(self) -> str:
        state = "over" if self.to_move is None else f"seat {self.to_move} to move"
        return f"<Game {self._setup}: round {self._states[0].round_number}, {state}>"

    def __str__(self) -> str:
        from pg_env.render.text import position_text

        return position_text(self)

    def _repr_svg_(self) -> str:
        from pg_env.render.pictures import position_svg

        return position_svg(self)

    def __copy__(self) -> "Game":
        return self.clone()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return Game._from_bytes, (self._setup, bytes(self._bytes), self._move_list(), self.names)

    @classmethod
    def _new(cls, setup: Setup, game_seed: int, deal: Mapping[str, Any] | None = None) -> "Game":
        game = cls.__new__(cls)
        game._start(setup, game_seed, deal)
        return game

    @classmethod
    def _from_bytes(
        cls, setup: Setup, state: bytes, moves: Sequence[int] = (), names: tuple[str, ...] | None = None
    ) -> "Game":
        """Without its moves a game plays on, but has no history."""
        game = cls.__new__(cls)
        game._attach(setup, bytearray(state))
        game._note_played(moves)
        game.names = names
        return game

    @classmethod
    def _from_record(cls, record: Record) -> "Game":
        game = cls._new(record.setup(), record.seed, record.deal)
        for key in game.deal().keys() - record.deal.keys():
            raise ValueError(f"deal: {key}: is required in a record")
        game.names, shuffles = record.names, game.deal()["shuffles"]
        illegal = None
        for number, move in enumerate(record.moves, 1):
            try:
                game.play(move)
            except ValueError as error:
                illegal = f"move {number}: {error}"
                break
        if game.deal()["shuffles"] != shuffles:  # which would also be why a later move is illegal
            raise ValueError("deal: shuffles: the moves lead to a shuffle of other cards than the recorded")
        if illegal:
            raise ValueError(illegal)
        check_outcome("result", record.result, game.result())
        check_outcome("reached", record.reached, game._summary())
        return game

    def _summary(self) -> dict[str, Any]:
        """Enough of a position to notice that a record's moves were cut short or changed."""
        snapshot = self.snapshot()
        return {key: snapshot[key] for key in ("round", "phase", "to_move", "money", "cities")}

    def _attach(self, setup: Setup, state: bytearray) -> None:
        self._setup, self._layout, self._bytes = setup, layout_of(setup), state
        self._states: Array = np.frombuffer(state, setup.dtype)
        self._moves: Any = None  # (the last move, the moves before), so that clones share it
        self._names = None

    def _start(self, setup: Setup, game_seed: int, deal: Mapping[str, Any] | None) -> None:
        self._attach(setup, bytearray(setup.dtype.itemsize))
        deal_game(self._states, setup.rules, game_seed)
        if deal is not None:
            write_deal(setup, self._states[0], deal)
        self._seat = int(play_move(self._states, setup.rules, PASS))

    def _play(self, move: int) -> None:
        self._seat = int(play_move(self._states, self._setup.rules, move))
        self._moves = (move, self._moves)

    def _note_played(self, moves: Sequence[int]) -> None:
        """Catch up with moves that a kernel has played."""
        self._seat = int(self._states["seat"][0])
        for move in moves:
            self._moves = (move, self._moves)

    def _text(self, move: int) -> str:
        return notation.move_text(self._setup, self._states[0], move)

    def _observe(self, seat: int) -> tuple[Array, Array]:
        layout = self._layout
        observation, mask = (
            np.empty(layout.observation_size, np.float32),
            np.empty(layout.action_count, np.int8),
        )
        observe_game(self._states, self._setup.rules, layout._codec, seat, observation, mask)
        return observation, mask

    def _resolve(self, action: Any) -> tuple[int, bool]:
        """The move that an action plays in an environment, and whether the action was legal."""
        if type(action) is not int or not 0 <= action < self._layout.action_count:
            value = (
                action.item() if isinstance(action, np.generic | np.ndarray) and action.size == 1 else action
            )
            action = check_int("action", value, 0, self._layout.action_count - 1)
        if self._seat == NOBODY:
            raise ValueError(f"cannot take action {action}: the game is over")
        return resolve_action(self._states, self._layout._codec, action)

    def _legal_move(self, action: Any) -> int:
        move, legal = self._resolve(action)
        if not legal:
            raise ValueError(self._layout._refusal(np.asarray(action).item(), self.action_mask()))
        return int(move)

    def _check_names(self, names: object) -> tuple[str, ...]:
        checked = check_list("names", names)
        if len(checked) != self.players or not all(isinstance(name, str) for name in checked):
            raise ValueError(f"names: must be {self.players} texts, one for each seat")
        if max(map(len, checked)) > MAX_NAME_LENGTH:
            raise ValueError(f"names: each may have at most {MAX_NAME_LENGTH} characters")
        return tuple(unicodedata.normalize("NFC", name).encode(errors="replace").decode() for name in checked)

    def _move_list(self) -> list[int]:
        moves, link = [], self._moves
        while link:
            move, link = link
            moves.append(move)
        return moves[::-1]

    def _replay(self) -> Iterator[tuple["Game", int]]:
        """Each earlier position, as one game that changes in place, and the move played there."""
        s, moves = self._states[0], self._move_list()
        if len(moves) != s.decisions:
            raise ValueError("this game was taken from a batch, which keeps no history of its moves")
        game = Game._new(self._setup, int(s.seed), self.deal())
        game._names = self._names
        for move in moves:
            yield game, move
            game._play(move)
