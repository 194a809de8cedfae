"""The fields of a board file, and the range of each."""

# Pydantic copies a default for each model, so none is shared.
# ruff: noqa: RUF012

from functools import cached_property
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from pg_env.components import limits
from pg_env.components.fields import (
    FUELS,
    AnyCase,
    AreaName,
    ByKey,
    Count,
    Elektro,
    FuelName,
    LinkCost,
    Name,
    Number,
    Part,
    Switch,
    between,
)
from pg_env.components.rule_sets import RULE_SETS, RuleSet
from pg_env.support.folding import fold

BOARD_FORMAT = 1

Technology = Literal["data_library", "ecoplants", "robots", "nodule", "outpost", "laboratories", "moon_base"]
TECHNOLOGIES: tuple[Technology, ...] = get_args(Technology)

PlayerCount = Literal["2", "3", "4", "5", "6"]
Output = Annotated[int, between(0, 20)]
Coordinate = Annotated[float, Field(strict=True, ge=-10_000, le=10_000)]


def _rule_set(name: str) -> str:
    if name not in RULE_SETS:
        raise ValueError(f"choose from {', '.join(RULE_SETS)}")
    return name


class Table(Part):
    """What changes with the number of players."""

    areas: Annotated[int, between(1, limits.MAX_AREAS)]
    step2_cities: Annotated[int, between(1, 20)] | None = None
    end_cities: Annotated[int, between(1, 20)]
    boxed: Count = 0
    boxed_plugs: Count = 0
    boxed_sockets: Count = 0
    without: Annotated[list[Number], Field(fail_fast=True)] = []
    blocked: Annotated[dict[Annotated[int, Field(ge=0, le=999)], Count], ByKey] = {}
    workers_per_wage: Annotated[int, between(1, 20)] | None = None


class Plant(Part):
    """A power plant card."""

    number: Number
    fuel: Annotated[Literal[FuelName, "hybrid", "none"], AnyCase]
    burns: Annotated[int, between(0, limits.MAX_BURNS)]
    powers: Output
    stores: Annotated[int, between(1, 2 * limits.MAX_BURNS)] | None = None

    @property
    def storage(self) -> int:
        """The plant holds this many tokens: twice what it burns, unless `stores` says otherwise."""
        return self.stores or 2 * self.burns


Plants = Annotated[list[Plant], Field(max_length=limits.MAX_CARD_NUMBERS)]
Prices = Annotated[list[Elektro], Field(min_length=1, max_length=limits.MAX_TOKENS)]
TokensByStep = Annotated[dict[PlayerCount, tuple[Count, Count, Count]], ByKey]


class Fuel(Part):
    """One fuel's tokens and market."""

    tokens: Count
    start: Count
    prices: Prices
    refill: TokensByStep


class NorthFuel(Part):
    """One fuel's place on the second market. Its tokens are among those of the `Fuel`."""

    start: Count
    prices: Prices
    refill: TokensByStep


class UraniumMarket(Part):
    """The market on which mines sell."""

    start: Count
    prices: Prices
    removed: TokensByStep


class Card(Part):
    """An Outpost card."""

    number: Number
    copies: Annotated[int, between(1, 9)] = 1
    kind: Annotated[Literal["plant", "shelter", "technology"], AnyCase]
    name: Annotated[Technology, AnyCase] | None = None
    workers: Output = 0
    powers: Output = 0
    beds: Output = 0


class City(Part):
    """A city, a district of Bremen or a space of Manhattan."""

    name: Name
    area: AreaName
    spaces: Annotated[list[Elektro], Field(min_length=1, max_length=3)] = [10, 15, 20]
    opens: Annotated[list[Annotated[int, between(1, 3)]], Field(max_length=3)] | None = None
    district_cost: LinkCost | None = None
    site: Annotated[Literal["plant", "shelter"], AnyCase] | None = None
    at: tuple[Coordinate, Coordinate] | None = None

    @property
    def opening_steps(self) -> list[int]:
        """Each of the city's spaces opens in this Step."""
        return self.opens or [1, 2, 3][: len(self.spaces)]


def _with_cost(link: object) -> object:
    return [*link, None] if isinstance(link, list) and len(link) == 2 else link


Link = Annotated[tuple[Name, Name, LinkCost | None], BeforeValidator(_with_cost)]


class Board(Part):
    """A map, its components and its rules."""

    format: int
    name: Name
    revision: Annotated[int, between(1, 1_000_000)] = 1
    rules: Annotated[str, AnyCase, AfterValidator(_rule_set)]
    rule_changes: RuleSet = RuleSet()
    credit: Annotated[str, Field(max_length=2000)] = ""
    stand_in: Switch = False
    money: Elektro
    payments: Annotated[list[Elektro], Field(min_length=1, max_length=21)]
    largest_plug: Number
    players: Annotated[dict[PlayerCount, Table], Field(min_length=1), ByKey]
    required_areas: Annotated[list[AreaName], Field(fail_fast=True)] = []
    plants: Plants = []
    fuels: Annotated[dict[FuelName, Fuel], Field(max_length=limits.MAX_FUELS)] = {}
    area_plants: Annotated[dict[AreaName, Plants], Field(max_length=limits.MAX_AREAS), ByKey] = {}
    north_fuels: Annotated[dict[FuelName, NorthFuel], Field(max_length=limits.MAX_FUELS)] = {}
    uranium_market: UraniumMarket | None = None
    cards: Annotated[list[Card], Field(max_length=limits.MAX_CARD_NUMBERS)] = []
    wages: Annotated[list[Elektro], Field(max_length=20)] = []
    link_cost_tiles: Annotated[list[LinkCost], Field(max_length=limits.MAX_LINKS)] = []
    cities: Annotated[list[City], Field(min_length=1, max_length=limits.MAX_CITIES)]
    links: Annotated[list[Link], Field(max_length=limits.MAX_LINKS)]

    @cached_property
    def rule_set(self) -> RuleSet:
        """These are the rules in force: those of the base, with the board's changes."""
        changes = {name: getattr(self.rule_changes, name) for name in self.rule_changes.model_fields_set}
        return RULE_SETS[self.rules].model_copy(update=changes)

    def changed_rules(self) -> dict[str, Any]:
        """Return the rules in which the board differs from its base, as plain data."""
        base = RULE_SETS[self.rules]
        given = self.rule_changes.model_fields_set
        changed = {name for name in given if getattr(self.rule_changes, name) != getattr(base, name)}
        return self.rule_changes.model_dump(mode="json", include=changed)

    @property
    def areas(self) -> list[str]:
        return sorted({city.area for city in self.cities})

    @property
    def fuel_names(self) -> list[FuelName]:
        """The fuels come in the order of the printed markets, whatever the order of the file's keys."""
        return [name for name in FUELS if name in self.fuels]

    @property
    def mines(self) -> list[int]:
        """These cards are mines: on a board with a `uranium_market`, those that would burn uranium."""
        if not self.uranium_market:
            return []
        return sorted(plant.number for plant in self.plants if plant.fuel == "uranium")

    def city_index(self, name: str) -> int | None:
        """Return where the city of this name is in `cities`, if it is there."""
        indexes = self._city_indexes
        return indexes[name] if name in indexes else indexes.get(fold(name))

    def linked_cities(self) -> tuple[tuple[int, int], ...]:
        """Return each link's two ends, as indexes into `cities`."""
        return self._linked_cities

    @cached_property
    def _city_indexes(self) -> dict[str, int]:
        """Most links spell a name as its city does, and so need not be folded."""
        return {name: i for i, city in enumerate(self.cities) for name in (city.name, fold(city.name))}

    @cached_property
    def _linked_cities(self) -> tuple[Any, ...]:
        return tuple((self.city_index(a), self.city_index(b)) for a, b, _ in self.links)

    def setting(self, name: str) -> Any:
        """Return the rule field, or the section of the board, that has this name."""
        return getattr(self.rule_set if name in RuleSet.model_fields else self, name)

    def copies(self, players: int) -> dict[int, int]:
        """Count the cards of each number that a game starts with, before any is boxed unseen."""
        without = self.table(players).without
        copies = {plant.number: 1 for plant in self.plants} | {c.number: c.copies for c in self.cards}
        return {number: copies[number] for number in sorted(copies) if number not in without}

    def table(self, players: int) -> Table:
        return {int(count): table for count, table in self.players.items()}[players]

    def sections(self) -> dict[str, Any]:
        """Return each field by its name. A board that is made from these need not check their parts again."""
        return {name: getattr(self, name) for name in Board.model_fields}

    def to_data(self) -> dict[str, Any]:
        """Return the board as a file that inherits nothing."""
        data: dict[str, Any] = {"format": BOARD_FORMAT, "name": self.name, "revision": self.revision}
        data["rules"] = self.rules
        if changes := self.changed_rules():
            data["rule_changes"] = changes
        data |= self.model_dump(mode="json", exclude_defaults=True, exclude={"rule_changes"})
        for city, row in zip(self.cities, data["cities"], strict=True):
            row["spaces"] = city.spaces
            if city.at:
                row["at"] = [int(x) if x == int(x) else x for x in row.pop("at")]
        if self.fuels:
            data["fuels"] = {name: data["fuels"][name] for name in self.fuel_names}
        if self.north_fuels:
            north = data["north_fuels"]
            data["north_fuels"] = {name: north[name] for name in FUELS if name in north}
        data["links"] = [
            [self.cities[a].name, self.cities[b].name] + ([] if cost is None else [cost])
            for (a, b), (_, _, cost) in zip(self.linked_cities(), self.links, strict=True)
        ]
        return data
