"""The fields of a board file, and the range of each."""

import unicodedata
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from pg_env.components import limits
from pg_env.components.files import fold
from pg_env.components.rule_sets import RULE_SETS, VARIANTS, RuleSet

BOARD_FORMAT = 1
MAX_NAME_LENGTH = 60

FuelName = Literal["coal", "gas", "oil", "garbage", "uranium"]
Technology = Literal["data_library", "ecoplants", "robots", "nodule", "outpost", "laboratories", "moon_base"]
FUELS: tuple[FuelName, ...] = get_args(FuelName)
TECHNOLOGIES: tuple[Technology, ...] = get_args(Technology)


def _tidy(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"a name has at most {MAX_NAME_LENGTH} characters")
    kinds = set(map(unicodedata.category, name))
    if kinds <= {"Cf", "Zs"} or kinds & {"Cc", "Cs"}:
        raise ValueError("a name needs a visible character, and no control characters")
    return name


def _rule_set(name: str) -> str:
    if name not in RULE_SETS:
        raise ValueError(f"choose from {', '.join(VARIANTS)}")
    return name


def _between(low: int, high: int) -> Any:
    return Field(strict=True, ge=low, le=high)


AnyCase = BeforeValidator(lambda word: fold(word) if isinstance(word, str) else word)
ByKey = AfterValidator(lambda table: dict(sorted(table.items())))
Name = Annotated[str, AfterValidator(_tidy)]
AreaName = Annotated[Name, AnyCase]
PlayerCount = Literal["2", "3", "4", "5", "6"]
Elektro = Annotated[int, _between(0, 999)]
Number = Annotated[int, _between(1, 999)]
Count = Annotated[int, _between(0, limits.MAX_TOKENS)]
Output = Annotated[int, _between(0, 20)]
LinkCost = Annotated[int, _between(0, limits.MAX_LINK_COST)]
Coordinate = Annotated[float, Field(strict=True, ge=-10_000, le=10_000)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Table(Part):
    """What changes with the number of players."""

    areas: Annotated[int, _between(1, limits.MAX_AREAS)]
    step2_cities: Annotated[int, _between(1, 20)] | None = None
    end_cities: Annotated[int, _between(1, 20)]
    boxed_plugs: Count = 0
    boxed_sockets: Count = 0
    without: list[Number] = []
    blocked: Annotated[dict[Annotated[int, Field(ge=0, le=999)], Count], ByKey] = {}
    workers_per_wage: Annotated[int, _between(1, 20)] | None = None


class Plant(Part):
    number: Number
    fuel: Annotated[Literal[FuelName, "hybrid", "none"], AnyCase]
    burns: Annotated[int, _between(0, limits.MAX_BURNS)]
    powers: Output


class Fuel(Part):
    tokens: Count
    start: Count
    prices: Annotated[list[Elektro], Field(min_length=1, max_length=limits.MAX_TOKENS)]
    refill: Annotated[dict[PlayerCount, tuple[Count, Count, Count]], ByKey]


class Card(Part):
    """An Outpost card."""

    number: Number
    copies: Annotated[int, _between(1, 9)] = 1
    kind: Annotated[Literal["plant", "shelter", "technology"], AnyCase]
    name: Annotated[Technology, AnyCase] | None = None
    workers: Output = 0
    powers: Output = 0
    beds: Output = 0


class City(Part):
    name: Name
    area: AreaName
    spaces: Annotated[list[Elektro], Field(min_length=1, max_length=3)] = [10, 15, 20]
    district_cost: LinkCost | None = None
    site: Annotated[Literal["plant", "shelter"], AnyCase] | None = None
    at: tuple[Coordinate, Coordinate] | None = None


def _with_cost(link: object) -> object:
    return [*link, None] if isinstance(link, list) and len(link) == 2 else link


Link = Annotated[tuple[Name, Name, LinkCost | None], BeforeValidator(_with_cost)]


class Board(Part):
    format: int
    name: Name
    revision: Annotated[int, _between(1, 1_000_000)] = 1
    rules: Annotated[str, AnyCase, AfterValidator(_rule_set)]
    credit: Annotated[str, Field(max_length=2000)] = ""
    stand_in: Annotated[bool, Field(strict=True)] = False
    money: Elektro
    payments: Annotated[list[Elektro], Field(min_length=1, max_length=21)]
    largest_plug: Number
    players: Annotated[dict[PlayerCount, Table], Field(min_length=1), ByKey]
    required_areas: list[AreaName] = []
    plants: Annotated[list[Plant], Field(max_length=limits.MAX_CARD_NUMBERS)] = []
    fuels: Annotated[dict[FuelName, Fuel], Field(max_length=limits.MAX_FUELS)] = {}
    cards: Annotated[list[Card], Field(max_length=limits.MAX_CARD_NUMBERS)] = []
    wages: Annotated[list[Elektro], Field(max_length=20)] = []
    link_cost_tiles: Annotated[list[LinkCost], Field(max_length=limits.MAX_LINKS)] = []
    cities: Annotated[list[City], Field(min_length=1, max_length=limits.MAX_CITIES)]
    links: Annotated[list[Link], Field(max_length=limits.MAX_LINKS)]

    @property
    def rule_set(self) -> RuleSet:
        return RULE_SETS[self.rules]

    @property
    def areas(self) -> list[str]:
        return sorted({city.area for city in self.cities})

    @property
    def fuel_names(self) -> list[FuelName]:
        """In the order of the printed markets, whatever the order of the file's keys."""
        return [name for name in FUELS if name in self.fuels]

    def linked_cities(self) -> list[tuple[int, int]]:
        """Each link's two ends, as indexes into `cities`."""
        index = {fold(city.name): i for i, city in enumerate(self.cities)}
        return [(index[fold(a)], index[fold(b)]) for a, b, _ in self.links]

    def copies(self, players: int) -> dict[int, int]:
        """How many cards of each number a game starts with, before any is boxed unseen."""
        without = self.table(players).without
        copies = {plant.number: 1 for plant in self.plants} | {c.number: c.copies for c in self.cards}
        return {number: copies[number] for number in sorted(copies) if number not in without}

    def table(self, players: int) -> Table:
        return {int(count): table for count, table in self.players.items()}[players]

    def to_data(self) -> dict[str, Any]:
        """The board as a file that inherits nothing."""
        data: dict[str, Any] = {"format": BOARD_FORMAT, "name": self.name, "revision": self.revision}
        data |= self.model_dump(mode="json", exclude_defaults=True)
        for city, row in zip(self.cities, data["cities"], strict=True):
            row["spaces"] = city.spaces
            if city.at:
                row["at"] = [int(x) if x == int(x) else x for x in row.pop("at")]
        if self.fuels:
            data["fuels"] = {name: data["fuels"][name] for name in self.fuel_names}
        data["links"] = [
            [self.cities[a].name, self.cities[b].name] + [cost] * (cost is not None)
            for (a, b), (_, _, cost) in zip(self.linked_cities(), self.links, strict=True)
        ]
        return data
