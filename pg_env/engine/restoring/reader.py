"""A state in the making, with the snapshot that it is read from."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pg_env.engine import state
from pg_env.engine.deals import WRITERS
from pg_env.engine.restoring import kernels
from pg_env.engine.restoring.errors import Path, PositionError, in_range, require
from pg_env.engine.restoring.fields import (
    ClassicCompany,
    ClassicTable,
    Company,
    Keys,
    OutpostCompany,
    OutpostTable,
    Table,
    Trust,
    entries,
    validated,
)
from pg_env.engine.setup import Setup
from pg_env.engine.state import STEP_3, TRUST
from pg_env.support.structs import Array


class Reader:
    """What the functions that read a snapshot share. Each family has a subclass, which names its keys.

    Attributes:
        table: The keys that belong to no company.
        companies: The keys of each seat, and then those of any Trust.
        trust: The Trust's further keys.
        card_ids: The cards of this zone, by name.
        places: For each card, a player's words for where it lies.
        savings: For each seat, how much more than its money it may bid.
        phase: The phase, or for a game that is over the one in which it ended.
        decision: What the seat to move is asked for.
        most: The most cities that a seat has.
        past_step_1: Whether the market has had its change for Step 2.
        market_spaces: The cards that the market holds now, unless the deck has run out.
        is_untouched: Whether no card has been bought yet.
        has_begun: Whether a seat has left this round's auctions.
    """

    table_keys: ClassVar[type[Table]]
    company_keys: ClassVar[type[Company]]
    decisions: ClassVar[dict[str, tuple[str, ...]]]  # A phase has these, and the first is the default.

    table: Table
    companies: Sequence[Company]
    card_ids: Mapping[Any, int]
    phase: int
    decision: int
    most: int
    past_step_1: bool
    market_spaces: int
    is_untouched: bool
    has_begun: bool

    def __init__(self, setup: Setup, snapshot: Mapping[str, Any]) -> None:
        self.setup = setup
        self.snapshot = snapshot
        self.players = setup.players
        self.seats = range(setup.players)
        self.states = setup.new_states(1)
        self.s = self.states[0]
        self.r = setup.rules[0]
        self.places: defaultdict[int, list[str]] = defaultdict(list)
        self.savings = [0] * setup.players
        others = snapshot.keys() - self.company_keys.model_fields.keys() - {"trust"}
        self.table = validated(self.table_keys, {key: snapshot[key] for key in snapshot if key in others})
        self.companies = [self._company(seat, keys) for seat, keys in enumerate(self._keys_by_seat())]
        self.trust = Trust.model_construct()
        if snapshot.get("trust") is not None or self.r.trust:
            self.companies = [*self.companies, self._read_trust()]

    def _keys_by_seat(self) -> list[dict[str, Any]]:
        by_seat: list[dict[str, Any]] = [{} for _ in self.seats]
        for key in self.company_keys.model_fields:
            if self.snapshot.get(key) is not None:
                title = self.company_keys.title(key)
                for seat, entry in enumerate(
                    self.for_each_seat(key, title, entries(key, self.snapshot[key]))
                ):
                    by_seat[seat][key] = entry
        return by_seat

    def _read_trust(self) -> Company:
        require(self.r.trust, ("trust",), "only two players play against the Trust")
        keys = self.snapshot.get("trust") or {}
        require(isinstance(keys, Mapping), ("trust",), "the Trust's holdings need named entries")
        own = {key: keys[key] for key in Trust.model_fields if key in keys}
        try:
            self.trust = validated(Trust, own)
        except PositionError as error:
            raise PositionError(("trust", *error.field), error.args[1]) from None
        return self._company(TRUST, {key: keys[key] for key in keys if key not in own})

    def _company(self, seat: int, keys: Mapping[str, Any]) -> Company:
        try:
            return validated(self.company_keys, keys)
        except PositionError as error:
            key, *rest = error.field
            raise PositionError(
                (*self.field_of(seat, key), *rest), f"for {self.who(seat)}, {error.args[1]}"
            ) from None

    def for_each_seat(self, key: str, title: str, given: list[Any]) -> list[Any]:
        """Return a list, which must have an entry for each seat."""
        require(len(given) == self.players, (key,), f"enter {title} for each of the {self.players} players")
        return given

    def who(self, seat: int) -> str:
        return f"seat {seat}" if seat in self.seats else "the Trust"

    def field_of(self, seat: int, key: str | int) -> Path:
        """Return where the snapshot has a company's key."""
        return (key, seat) if seat in self.seats else ("trust", key)

    def number(self, key: str, low: int, high: int, default: int | None = None) -> int:
        """Return a number of the table, which without a default is required."""
        value = getattr(self.table, key)
        return in_range((key,), self.table.title(key), default if value is None else value, low, high)

    def seat(self, field: Path, keys: Keys, default: int | None = None) -> int:
        """Return the seat that a key names, which without a default is required."""
        key = str(field[-1])
        seat = getattr(keys, key)
        if seat is None:
            seat = default
        if seat is None:
            raise PositionError(field, f"choose {keys.title(key)}, which this position needs")
        return self.seats_in(field, [seat])[0]

    def seats_in(self, field: Path, seats: list[int]) -> list[int]:
        for seat in seats:
            require(
                seat in self.seats, field, f"this game has only {self.players} players: choose one of them"
            )
        return seats

    def card(self, field: Path, name: Any) -> int:
        """Return the card of this name, wherever it lies."""
        require(name is not None, field, "enter the card, which this position needs")
        card = self.card_ids.get(name) if type(name) in (int, str) else None
        if card is None:
            choices = ", ".join(map(str, self.card_ids))
            raise PositionError(field, f"this game has no card {name!s:.40}: choose from {choices}")
        return card

    def name(self, card: int) -> Any:
        return self.setup.card_names[card]

    def lay(self, field: Path, place: str, names: Sequence[Any], promos: bool = False) -> list[int]:
        """Return the named cards, and note that they lie in this place."""
        cards = [self.card(field, name) for name in names]
        for card in cards:
            name = self.name(card)
            require(promos or card < STEP_3, field, f"the card {name} cannot be in {place}: take it out")
            places = self.places[card]
            places.append(place)
            if len(places) > self.r.copies[card]:
                count = "two places"
                if len(places) > 2:
                    count = f"{len(places)} places, and the game has {self.r.copies[card]}"
                raise PositionError(field, f"card {name} is in {count}: {' and '.join(places)}. Take one out")
        return cards

    def cities(self, field: Path, names: Sequence[Any]) -> list[int]:
        """Return the named cities, which must be in play."""
        setup = self.setup
        for name in names:
            if not isinstance(name, str) or name not in setup.city_ids:
                choices = ", ".join(setup.city_names)
                raise PositionError(field, f"this map has no {name!s:.40}: choose from {choices}")
        cities = [setup.city_ids[name] for name in names]
        for city, count in Counter(cities).items():
            name = setup.city_names[city]
            require(count == 1, field, f"{name} is named twice: take one out")
            is_in_zone = self.s.areas >> self.r.area[city] & 1
            require(
                is_in_zone, field, f"{name} is outside the playing zone: take it out, or change the areas"
            )
            require(self.s.owners[city] != state.BLOCKED, field, f"{name} is blocked: take it out")
        return cities

    def write(self, key: str, given: list[Any] | None, default: list[Any] | None = None) -> None:
        """Write a key that deals have too, which without a default is required."""
        title = self.table.title(key)
        value = default if given is None else given
        if value is None:
            raise PositionError((key,), f"enter {title}, which this position needs")
        try:
            WRITERS[key](self.setup, self.s, value)
        except ValueError as error:
            words = str(error).translate(str.maketrans("", "", "[]'"))
            raise PositionError((key,), f"change {title}: {words}") from None

    def can_pay(self, seat: int, amount: int) -> bool:
        """Tell whether a seat has this much. If its money is a guess, that grows to the amount."""
        if self.s.guessed >> seat & 1:
            self.s.money[seat] = max(self.s.money[seat], amount)
        return bool(self.s.money[seat] >= amount)

    def push(self, *tasks: int) -> None:
        """Schedule tasks, of which the first runs first."""
        for task in reversed(tasks):
            self.s.tasks[self.s.task_count] = task
            self.s.task_count += 1

    def run(self, task: int) -> None:
        """Let the rules work out what one of their tasks does."""
        kernels.run_one_task(self.states, self.setup.rules, task)


class ClassicReader(Reader):
    """The reader of any edition but Outpost."""

    table_keys = ClassicTable
    company_keys = ClassicCompany
    decisions: ClassVar = {
        "setup": ("trust", "mark"),
        "auctions": ("offer", "bid", "scrap", "drop", "attach"),
        "resources": ("buy",),
        "building": ("build", "trust", "bid", "attach"),
        "bureaucracy": ("run", "sell", "bid", "attach"),
    }

    table: ClassicTable
    companies: Sequence[ClassicCompany]


class OutpostReader(Reader):
    """The reader of Outpost."""

    table_keys = OutpostTable
    company_keys = OutpostCompany
    decisions: ClassVar = {
        "setup": ("trust",),
        "auctions": ("offer", "bid"),
        "building": ("build", "moon", "install", "hire", "trust"),
    }

    table: OutpostTable
    companies: Sequence[OutpostCompany]

    def uses(self, seat: int, technology: int) -> bool:
        """Tell whether a seat has a technology. The Trust uses none."""
        return seat in self.seats and bool(self.s.cards[seat, self.r.technology[technology]])


def bits_of(places: Sequence[int] | Array) -> int:
    """Return a set of seats, or of other places, with a bit for each."""
    return sum(1 << int(place) for place in set(places))
