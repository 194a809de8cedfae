"""One game: move text in, plain data out."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any

from pg_env.components.names import Variant
from pg_env.encoding.encoder import Encoder
from pg_env.encoding.encoders import encoder_of
from pg_env.encoding.floats.layout import Layout
from pg_env.engine import notation
from pg_env.engine.costs import cost_of_move
from pg_env.engine.deals import read_deal
from pg_env.engine.loose_moves import meant_move
from pg_env.engine.moves import NO_MOVE, kind_of
from pg_env.engine.play import seed_of_game
from pg_env.engine.restoring import money_in, start_of
from pg_env.engine.setup import make_setup
from pg_env.engine.state import BID, NOBODY
from pg_env.games.events import events_of
from pg_env.games.hidden_money import check_belief, check_observer
from pg_env.games.raw_game import RawGame
from pg_env.games.records import Aids, Names, check_aids, check_names, load_record, record_text
from pg_env.support.checks import check_flag, check_int, check_seed
from pg_env.support.files import write_text
from pg_env.support.guard import IN_USE
from pg_env.support.structs import Array


class Game:
    """A Game is one game of Power Grid. Decisions with only one legal move are played for you.

    Args:
        variant: A built-in board's name, "generated:SEED", the path of a board file, or a board as a dict.
        players: 2 to 6. Two play against the Trust.
        seed: Decides whatever `deal` leaves open. None draws a fresh one.
        deal: Any of `order`, `areas`, `market` with `deck`, `shuffles`, `blocked` and `link_costs`. A shuffle
            is used only if it lists exactly the cards being shuffled, so a game may be played differently.
        **options: `areas`, `promos`, `starting_cities`, `max_rounds`, `bids`, `hidden_money` and `overrides`.
    """

    __slots__ = ("_aids", "_floats", "_names", "_playing", "raw")
    raw: RawGame
    _names: Names | None
    _aids: Aids | None

    def __init__(
        self,
        variant: Variant = "germany",
        players: int = 4,
        *,
        seed: int | None = None,
        deal: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        setup = make_setup(variant, players, options)
        self._attach(RawGame.dealt(setup, seed_of_game(check_seed(seed), 0), deal))

    @classmethod
    def from_snapshot(
        cls,
        snapshot: Mapping[str, Any],
        board: Variant = "germany",
        *,
        seed: int | None = None,
        deal: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> "Game":
        """Return a game that begins at a position. An impossible one raises a ValueError that says why.

        That error has the path of the key as its `field`, and a sentence for a player as its `reason`. The
        checks cover the pieces and the rules, but not whether some game could have led there.

        A key that is left out, or None, becomes what follows from the rest, or else as follows.

        - `round`, `phase`, `fuel_market` and what the seats own are as in the first auction.
        - `step` is what the cities give. State it in Step 3, in a building phase with enough cities for
          Step 2, and where something else starts Step 2.
        - `to_move`, `decision` and `may_buy` are the phase's first turn. With `to_move` in the auctions,
          the seats before it are out. A seat with four plants must scrap one other than its `new_plant`.
        - `discounted` is the lowest plant throughout the auctions. Give None once the discount is gone.
        - `deck` is a guess from the round and the market, which a count of its `face_down` cards improves.
        - `recent` has no payments and no bids.
        - In Outpost, the best cards that fit are `installed`, and every bed has a worker.

        Args:
            snapshot: What `snapshot()` gave, or a part of it that has `money`, `areas` and `market`.
                A seat's money may be None, as in another seat's view. It is then guessed and stays hidden,
                and the game has `hidden_money`.
            board: Whatever `variant` may be for a new game.
            seed: Deals the unseen cards. None draws a fresh one.
            deal: The face-down cards as `deck`, and the later shuffle as `shuffles`, if they are known.
            **options: The options of a `Game`.
        """
        money = money_in(snapshot)
        if any(amount is None for amount in money):
            options.setdefault("hidden_money", True)
        setup = make_setup(board, len(money), options)
        seed = seed_of_game(check_seed(seed), 0)
        return game_of(RawGame.dealt(setup, seed, deal, start_of(setup, snapshot, seed)))

    @property
    def players(self) -> int:
        """Give the number of players."""
        return self.raw.setup.players

    @property
    def to_move(self) -> int | None:
        """Give the seat that must decide, or None once the game is over."""
        return None if self.raw.seat == NOBODY else self.raw.seat

    @property
    def layout(self) -> Layout:
        """Give the names of the default observation's blocks, and of the actions."""
        return self._encoder.layout

    @property
    def names(self) -> tuple[str, ...] | None:
        """Give or set who plays each seat, for records and pictures, in at most 500 characters each."""
        return self._names

    @names.setter
    def names(self, names: Sequence[str] | None) -> None:
        self._names = None if names is None else check_names(names, self.players)

    @property
    def aids(self) -> Aids:
        """Give or set the `hints` and `undos` that each seat has had. Count in place: records keep them."""
        self._aids = self._aids or check_aids({}, self.players)
        return self._aids

    @aids.setter
    def aids(self, aids: Mapping[str, Sequence[int]]) -> None:
        self._aids = check_aids(aids, self.players)

    @property
    def forfeits(self) -> list[dict[str, Any]]:
        """Give each forfeit in a tournament's game: its `seat`, `decision`, `cause` and `detail`.

        After so many decisions, `greedy` took over the seat, which ranks last.
        """
        return [forfeit._asdict() for forfeit in self.raw.forfeits]

    def legal_moves(self) -> list[str]:
        """Return the text of every legal move."""
        return notation.legal_moves(self.raw.setup, self.raw.states)

    def play(self, move: str) -> None:
        """Play a move such as "offer 4". An illegal one raises a ValueError, and changes nothing."""
        self._claim()
        try:
            self.raw.play_move(self._parse(move))
        finally:
            self._playing = False

    def cost(self, move: str) -> int:
        """Return the Elektro that a legal move costs. That is an offer's minimum bid, and a bid's amount."""
        return int(cost_of_move(self.raw.states, self.raw.setup.rules, self._parse(move)))

    def snapshot(self, seat: int | None = None) -> dict[str, Any]:
        """Return the position as plain lists and numbers, with None for the money that `seat` may not see.

        Without a seat it has all the money that is known. A guess, as in an agent's copy, is always None.
        """
        if seat is not None:
            seat = check_int("seat", seat, 0, self.players - 1)
        return self.raw.snapshot(seat)

    def result(self) -> dict[str, Any] | None:
        """Return the winners, the ranks and each seat's final figures, or None until the game is over."""
        return self.raw.result()

    def board(self) -> dict[str, Any]:
        """Return the map, cards and prices, in the format of a board file."""
        return self.raw.setup.board.to_data()

    def deal(self) -> dict[str, Any]:
        """Return the game's chance, hidden cards included. `Game(..., deal=game.deal())` repeats it."""
        return read_deal(self.raw.setup, self.raw.states[0])

    def history(self) -> list[tuple[int, str]]:
        """Return the seat and the move of each decision so far."""
        return self.raw.history()

    def events(self) -> list[dict[str, Any]]:
        """Return everything public that has happened, forced moves included, as plain dicts."""
        return events_of(self.raw)

    def prompt(self, seat: int | None = None, *, rules: bool = True) -> str:
        """Return the rules, the position, recent events and the legal moves, as text for a seat.

        By default it is for the seat to move. It leaves out the rules if `rules` is False.
        """
        from pg_env.render.prompt import prompt

        seat = max(self.raw.seat, 0) if seat is None else check_int("seat", seat, 0, self.players - 1)
        return prompt(self, seat, check_flag("rules", rules))

    def parse_move(self, text: str) -> str:
        """Return the legal move that a text means, whatever its case, accents, quotes or punctuation.

        Any other text raises a ValueError whose message says why, and lists the legal moves.
        """
        return meant_move(self.raw.setup, self.raw.states, text)

    def clone(self) -> "Game":
        """Return an independent copy."""
        other = _new(Game)
        other.raw = self.raw.clone()
        other._floats = self._floats
        other._names = self._names
        other._aids = self._aids and copy.deepcopy(self._aids)
        other._playing = False
        return other

    def determinize(self, seed: int | None = None, *, money: Sequence[int] | None = None) -> "Game":
        """Return a copy with the unseen cards dealt anew, true to everything that is public.

        With `hidden_money`, the rivals of the seat to move get a guess in place of their money, as in an
        agent's copy. Money that is already made up stays as it is.

        Args:
            seed: Deals the cards. None draws a fresh one.
            money: Your own belief in place of that guess, as an amount for each seat. The seat to move
                keeps its true amount, and a high bidder must be able to pay.
        """
        if money is not None and self.to_move is None:
            raise ValueError("money: the game is over, so nobody's money is hidden")
        belief = None if money is None else check_belief(self.raw, money)
        other = self.clone()
        other.raw.determinize(check_seed(seed), belief)
        return other

    def observe(self, seat: int | None = None, observation: str = "floats") -> Any:
        """Return what a seat sees, by default the seat to move, as an observation such as "choices".

        A seat whose money is only a guess in this copy can observe only while it is to move.
        """
        raw = self.raw
        if seat is None:
            seat = max(raw.seat, 0)
        else:
            seat = check_int("seat", seat, 0, self.players - 1)
            if raw.setup.options.hidden_money and seat != raw.seat:
                check_observer(raw, seat)
        return self._encoder_of(observation).observe_one(raw.states, seat)[0]

    def layout_of(self, observation: str) -> Any:
        """Return the layout that names the parts of an observation, such as "entities"."""
        return encoder_of(self.raw.setup, observation).layout

    def choices(self) -> list[list[str]]:
        """Return the moves of each choice, in the order of the actions under `observation="choices"`.

        A routine decision has one choice, and a game that is over has none.
        """
        raw = self.raw
        if raw.seat == NOBODY:
            return []
        listed = self._encoder_of("choices").listed(raw.states, raw.all_rows)[0]
        return [[*map(raw.text, raw.moves_of(int(choice)))] for choice in listed if choice != NO_MOVE]

    def action_mask(self, observation: str = "floats") -> Array:
        """Return which actions the seat to move may take. Once the game is over, only the first is set."""
        return self._encoder_of(observation).masks(self.raw.states, self.raw.all_rows)[0]

    def step(self, action: int, observation: str = "floats") -> None:
        """Play an action of the mask. Any other raises a ValueError, and changes nothing.

        With "choices" it plays a whole choice and the routine decisions after it, as an environment does.
        """
        encoder = self._encoder_of(observation)
        self._claim()
        try:
            choice = self.raw.resolve(encoder, action, strict=True)[0]
            self.raw.play_choice(choice, encoder.plays_choices, encoder.jump_bids)
        finally:
            self._playing = False

    def move_of(self, action: int) -> str:
        """Return the text of a legal action."""
        return self.raw.text(self.raw.resolve(self._encoder, action, True)[0])

    def action_of(self, move: str) -> int:
        """Return the action that plays a legal move."""
        parsed = self._parse(move)
        if parsed not in self._encoder.moves:
            bids = [self.raw.text(m) for m in notation.listed_moves(self.raw.states[0]) if kind_of(m) == BID]
            raise ValueError(f"{move!r} is legal, but no action plays it; these have one: {', '.join(bids)}")
        return self._encoder.moves.index(parsed)

    def save(self, path: str | os.PathLike[str], names: Sequence[str] | None = None) -> None:
        """Write a game record. The file is replaced only once the new one is whole."""
        checked = self.names if names is None else check_names(names, self.players)
        aids = self._aids and check_aids(self._aids, self.players)
        write_text(path, record_text(self.raw, checked, aids))

    def picture(self) -> Array:
        """Return the position as height x width x 3 RGB bytes. It needs the plot extra."""
        from pg_env.render.pictures import position_pixels

        return position_pixels(self)

    def save_picture(self, path: str | os.PathLike[str]) -> None:
        """Write the position as an .svg file, or with the plot extra as a .png file."""
        from pg_env.render.pictures import save_picture

        save_picture(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Game":
        """Replay a game record. Any fault is a ValueError that names the file and the cause.

        A record may be up to 16 MiB long. It is not signed, so it proves only that its moves are legal.
        """
        raw, names, aids = load_record(path)
        has_aids = any(map(any, aids.values()))  # A game without them is quicker to clone.
        return game_of(raw, names, aids if has_aids else None)

    def __repr__(self) -> str:
        state = "over" if self.to_move is None else f"seat {self.to_move} to move"
        return f"<Game {self.raw.setup}: round {self.raw.states[0].round_number}, {state}>"

    def __str__(self) -> str:
        from pg_env.render.text import position_text

        return position_text(self)

    def _repr_svg_(self) -> str:
        from pg_env.render.pictures import position_svg

        return position_svg(self)

    def __copy__(self) -> "Game":
        return self.clone()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        # Through the memo, a copied environment's table is seated at the copied game.
        return game_of(copy.deepcopy(self.raw, memo), self._names, copy.deepcopy(self._aids))

    def __reduce__(self) -> tuple[Any, ...]:
        return game_of, (self.raw, self._names, self._aids)

    def _attach(self, raw: RawGame, names: Names | None = None, aids: Aids | None = None) -> None:
        self.raw = raw
        self._floats: Encoder | None = None
        self._names = names
        self._aids = aids
        self._playing = False

    def _claim(self) -> None:
        """The kernels check nothing, so no other thread may play between the check of a move and the move."""
        if self._playing:
            raise RuntimeError(IN_USE)
        self._playing = True

    def _parse(self, move: str) -> int:
        return notation.parse_move(self.raw.setup, self.raw.states, move)

    @property
    def _encoder(self) -> Encoder:
        if self._floats is None:  # Making it takes a third of the time of a game on a new board.
            self._floats = encoder_of(self.raw.setup)
        return self._floats

    def _encoder_of(self, observation: str) -> Encoder:
        return self._encoder if observation == "floats" else encoder_of(self.raw.setup, observation)


def game_of(raw: RawGame, names: Names | None = None, aids: Aids | None = None) -> Game:
    """Return the Game that stands on a raw one. Nothing is copied."""
    game = _new(Game)
    game._attach(raw, names, aids)
    return game


_new = object.__new__
