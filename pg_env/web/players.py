"""Who plays each seat: its name in a record, and its name and colour on the page."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from pg_env.components.fields import Part
from pg_env.games.game import Game
from pg_env.render import palette
from pg_env.render.words import printable, short_names
from pg_env.web.opponents import title_of

YOU = "you"
PERSON = " (person)"  # It ends a person's name in a record, so that nobody is taken for an agent.


class Seat(Part):
    """Who plays a seat: an agent from the server's list, or else a person, who need have no name."""

    agent: str | None = None
    person: Annotated[str, Field(max_length=40)] = ""


class Player(NamedTuple):
    """A seat as the page shows it.

    Attributes:
        name: No other seat has it. It is the seat's colour if the record gives none, or the same twice.
        role: Who plays the seat, where the name does not say.
        sign: The letter on its houses.
        ink: A colour that can be read on `color`.
    """

    name: str
    role: str
    sign: str
    color: str
    ink: str


def recorded_names(seats: Sequence[Seat]) -> list[str]:
    """Return the name of each seat in a record. Among several people, one with no name takes its colour's."""
    people = {i: printable(seat.person) for i, seat in enumerate(seats) if seat.agent is None}
    for i, name in people.items():
        if not name:
            people[i] = palette.SEAT_NAMES[i] if len(people) > 1 else YOU
    counts = Counter(name.casefold() for name in people.values())
    for name in people.values():
        if counts[name.casefold()] > 1:
            raise ValueError(f"two people are called {name}: give each a name of their own")
    marked = {i: name if name == YOU else name + PERSON for i, name in people.items()}
    return [marked[i] if seat.agent is None else seat.agent for i, seat in enumerate(seats)]


def is_person(name: str) -> bool:
    return name == YOU or name.endswith(PERSON)


def people_in(game: Game) -> list[int]:
    """Return the seats that people play. In a record with no names they play all."""
    return [seat for seat, name in enumerate(game.names or [YOU] * game.players) if is_person(name)]


def seats_in(game: Game) -> list[dict[str, Any]]:
    """Return who plays each seat, as a request would say it. An agent that has no name is None."""
    seats: list[dict[str, Any]] = []
    for name in game.names or [""] * game.players:
        if is_person(name):
            seats.append({"person": "" if name == YOU else name.removesuffix(PERSON)})
        else:
            seats.append({"agent": name or None})
    return seats


@lru_cache(maxsize=64)
def players_of(recorded: tuple[str, ...]) -> list[Player]:
    """Return the players who have these names in a record."""
    titles = [name.removesuffix(PERSON) if is_person(name) else title_of(name) for name in recorded]
    roles = short_names(tuple(titles))
    colors = palette.SEAT_NAMES[: len(roles)]
    names = []
    for role, color in zip(roles, colors, strict=True):
        is_own = role not in ("", YOU) and roles.count(role) == 1 and (role == color or role not in colors)
        names.append(role if is_own else color)
    signs = [name[0].upper()[0] for name in names]
    if len(recorded) == 2:
        signs.append("T")  # The Trust's houses bear it.
    if len(set(signs)) < len(signs):
        signs = [color[0] for color in colors]
    return [
        Player(name, "" if role == name else role, sign, color, palette.ink_on(color))
        for name, role, sign, color in zip(names, roles, signs, palette.SEATS, strict=False)
    ]


def players_in(game: Game) -> list[Player]:
    return players_of(game.names or ("",) * game.players)
