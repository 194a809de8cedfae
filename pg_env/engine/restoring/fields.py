"""The keys of a snapshot, each with its type, its default and a player's words for it.

A key is declared by `read` or by `compared`. The first is taken as it is given, in any order and spelling.
The second follows from the others, always or in some positions, so it must agree with the finished state.
"""

import numbers
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from pg_env.components.limits import MAX_ROUNDS
from pg_env.engine.options import LONGEST_LIST
from pg_env.engine.restoring.errors import Path, PositionError
from pg_env.support.folding import fold

MAX_MONEY = 1000 * (MAX_ROUNDS + 1)

Entry = TypeVar("Entry")


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _folded(value: Any) -> Any:
    return fold(value) if isinstance(value, str) else value


def _as_stack(entry: Any) -> Any:
    return [entry, 1, 0] if isinstance(entry, str | numbers.Number) else entry


Whole = Annotated[int, Field(strict=True, ge=0, le=MAX_MONEY), BeforeValidator(_plain)]
Flag = Annotated[bool, Field(strict=True), BeforeValidator(_plain)]
Word = Annotated[str, Field(strict=True), BeforeValidator(_folded)]
Name = Annotated[
    Any, BeforeValidator(_folded), BeforeValidator(_plain)
]  # It is a card or a city, which only the board can check.
ListOf = Annotated[list[Entry], Field(max_length=LONGEST_LIST, fail_fast=True)]
Seats = Annotated[ListOf[Whole], AfterValidator(lambda seats: sorted(set(seats)))]
Stack = Annotated[tuple[Name, Whole, Whole], BeforeValidator(_as_stack)]


def read(title: str, default: Any = None) -> Any:
    """Declare a key that is taken as it is given."""
    return Field(default, title=title, exclude=True)


def compared(title: str, default: Any = None) -> Any:
    """Declare a key that must agree with what the rest of the position makes of it."""
    return Field(default, title=title)


class Keys(BaseModel):
    """Some keys of a snapshot."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def title(cls, key: str) -> str:
        """Return a player's words for a key."""
        return str(cls.model_fields[key].title)


class Auction(Keys):
    """The keys under `auction`."""

    card: Name = compared("the card that is up for auction")
    lowest_bid: Whole | None = compared("the lowest bid")
    high_bid: Whole | None = compared("the high bid")
    high_bidder: Whole | None = compared("the high bidder")
    bidders: Seats | None = compared("the players who are still bidding")


class Deck(Keys):
    """The keys under `deck`."""

    face_down: Whole | None = compared("the number of face-down cards")
    top_back: Word | None = compared("the back of the top card")
    on_top: ListOf[Name] | None = compared("the known cards on top of the deck")
    shuffled: Flag = compared("whether the deck was shuffled", False)
    under: ListOf[Name] | None = read("the cards under the deck")
    unseen: ListOf[Name] | None = read("the unseen cards")
    returned: ListOf[Name] = read("the known cards that were shuffled in", [])


class Recent(Keys):
    """The keys under `recent`."""

    this_round: ListOf[ListOf[Whole]] | None = read("the payments and bids of this round")
    last_round: ListOf[ListOf[Whole]] | None = read("the payments and bids of the last round")


class Company(Keys):
    """What a seat or the Trust owns. A snapshot has each key as a list by seat, and under `trust`."""

    houses: ListOf[Name] = read("the houses", [])


class Trust(Keys):
    """The keys under `trust` that no seat has."""

    houses_left: Whole | None = compared("the number of houses that the Trust has left")
    served: Flag | None = compared("whether the Trust has had its turn in the auctions")


class Table(Keys):
    """The keys that every edition has, apart from those of a company."""

    round: Whole = compared("the round", 1)
    step: Whole | None = compared("the Step")
    phase: Word = compared("the phase", "auctions")
    to_move: Whole | None = compared("the player to move")
    decision: Word | None = compared("the decision")
    turn: Whole | None = compared("the place in the order whose turn it is")
    order: ListOf[Whole] | None = compared("the player order")
    money: ListOf[Whole | None] = read("the money", ...)
    cities: ListOf[Whole] | None = compared("the numbers of cities")
    areas: ListOf[Word] | None = read("the areas in play")
    may_buy: Seats | None = compared("the players who may still buy")
    auction: Auction = read("the auction", Auction.model_construct())
    current_market: Whole | None = compared("the number of cards on sale")
    step3_drawn: Flag | None = compared("whether the Step 3 card has come up")
    deck: Deck = read("the deck", Deck.model_construct())
    truncated: Flag = compared("whether the game stopped at the round limit", False)
    powered: ListOf[Whole] | None = compared("the cities powered at the end")
    recent: Recent = read("the recent payments and bids", Recent.model_construct())


class ClassicCompany(Company):
    """A company of any edition but Outpost."""

    plants: ListOf[Name] = read("the plants", [])
    fuel: ListOf[Whole] | None = read("the fuel")
    promos: ListOf[Name] = read("the promo cards", [])
    mines: ListOf[Name] = read("the mines", [])
    jumped: Flag | None = compared("whether the jump is used")


class ClassicTable(Table):
    """The table of any edition but Outpost."""

    market: ListOf[Name] = read("the plants of the market", ...)
    discounted: Name = compared("the plant with the discount")
    transformer_on: Name = compared("the plant with the Transformer Station")
    fuels: ListOf[Word] | None = compared("the kinds of fuel")
    fuel_market: ListOf[Whole] | None = compared("the fuel on the market")
    fuel_supply: ListOf[Whole] | None = compared("the fuel in the supply")
    fuel_prices: ListOf[Whole | None] | None = compared("the prices of fuel")
    uranium_phased_out: Flag | None = compared("whether uranium is no longer refilled")
    marked: ListOf[Name] = read("the marked starting cities", [])
    blocked: ListOf[Name] | None = read("the blocked spaces")
    whole_market_on_sale: Flag = compared("whether the whole market is on sale", False)
    sold: Flag | None = compared("whether a plant was sold in the latest auctions")
    opted_out: Flag = compared("whether a player sat out the latest auctions", False)
    discount_expired: Flag = compared("whether the discounted plant went unsold", False)
    new_plant: Name = compared("the plant that was just bought")
    scrapped: Name = compared("the plant that was just scrapped")
    drops_left: Whole | None = compared("the number of tokens that may still be dropped")
    ran: ListOf[Name] = read("the plants that have run", [])
    built_cost: Whole | None = compared("the cost of the space just built on")
    contract_due: Flag = compared("whether the Supply Contract waits", False)
    pending: ListOf[Word] | None = compared("the work that the rules still owe")
    oil_shift: Whole = compared("the number of shut oil slots", 0)
    north_market: ListOf[Whole] | None = compared("the fuel on the North's market")
    north_prices: ListOf[Whole | None] | None = compared("the North's prices of fuel")
    buying_in: Word | None = compared("the market in which the player to move has bought")
    still_buying: Seats | None = compared("the players who have not passed on fuel")
    houses_built: Whole = compared("the number of houses built in this round", 0)
    outage: Flag | None = compared("whether this round has an outage")
    uranium_market: Whole | None = compared("the number of tokens on the uranium market")
    uranium_price: Whole | None = compared("the price at which uranium sells")
    selling: ListOf[Name] = read("the mines that are selling", [])


class OnOutposts(Keys):
    """The keys of a company's `on_outposts`."""

    plant: Whole = read("the number of plants on Outpost cards", 0)
    shelter: Whole = read("the number of shelters on Outpost cards", 0)
    house: Whole = read("the number of houses on Outpost cards", 0)


class OutpostCompany(Company):
    """A company of Outpost."""

    cards: ListOf[Name] = read("the cards", [])
    technologies: ListOf[Word] | None = compared("the technologies")
    installed: ListOf[Name] | None = read("the installed plants")
    installed_in_order: ListOf[Name] | None = read("the order of the installed plants")
    moon_base_on: Word | None = compared("the Moon Base's space")
    sites: ListOf[Whole] | None = compared("the numbers of unlocked spaces")
    site_cities: ListOf[Name] = read("the sites", [])
    on_outposts: OnOutposts = read("the structures on Outpost cards", OnOutposts.model_construct())
    beds: Whole | None = read("the number of beds")
    workers: Whole | None = read("the number of workers")
    robots: Whole = read("the number of robots", 0)
    making_robot: Flag = read("whether a robot is new", False)


class OutpostTable(Table):
    """The table of Outpost."""

    market: ListOf[Stack] = read("the cards of the market", ...)
    labor_market: Whole | None = compared("the number of workers for hire")
    wage: Whole | None = compared("the wage")
    link_costs: ListOf[Whole] = read("the costs of the links", ...)
    second_auction: Flag = compared("whether the second auctions are on", False)
    hired: Whole = compared("the number of workers hired in this turn", 0)
    trust_site: Word | None = compared("the kind of site that the Trust is taking")


Model = TypeVar("Model", bound=Keys)

_WANTED = {
    "int_type": "needs a whole number",
    "greater_than_equal": "cannot be below 0",
    "less_than_equal": f"cannot be above {MAX_MONEY:,}",
    "bool_type": "needs yes or no",
    "string_type": "needs a word",
    "list_type": "needs a list",
    "too_long": "has too many entries",
    "model_type": "needs named entries",
}


def validated(model: type[Model], given: Mapping[Any, Any]) -> Model:
    """Check some keys, of which a None counts as left out. The first fault is a PositionError."""
    try:
        return model.model_validate(_without_none(given))
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
    field: Path = fault["loc"]
    inner: Any = model
    title = ""
    for key in field:
        if key in getattr(inner, "model_fields", ()):
            title = inner.title(key)
            inner = inner.model_fields[key].annotation
    if fault["type"] in ("extra_forbidden", "invalid_key"):
        choices = ", ".join(inner.model_fields)
        raise PositionError(field, f"unknown key {field[-1]!r:.40}: choose from {choices}")
    if fault["type"] == "missing" and isinstance(field[-1], str):
        raise PositionError(field, f"enter {title}, which every position needs")
    wanted = _WANTED.get(fault["type"], "needs a number, its copies and its discount")
    raise PositionError(field, f"the entry for {title} {wanted}")


_ANY_LIST: TypeAdapter[list[Any]] = TypeAdapter(ListOf[Any], config=ConfigDict(defer_build=True))


def entries(key: str, given: object) -> list[Any]:
    """Return the entries of a key that is a list by seat."""
    try:
        return _ANY_LIST.validate_python(given)
    except ValidationError:
        raise PositionError((key,), "give a list with an entry for each player") from None


def _without_none(given: Mapping[Any, Any], depth: int = 1) -> dict[Any, Any]:
    kept = {}
    for key, value in given.items():
        if isinstance(value, Mapping) and depth:
            kept[key] = _without_none(value, depth - 1)
        elif value is not None:
            kept[key] = value
    return kept
