"""What a request of the page may say."""

from typing import Annotated, Any

from pydantic import Field

from pg_env.components.fields import Part
from pg_env.components.limits import MAX_PLAYERS
from pg_env.web.players import Seat

Answer = dict[str, Any]


class Asked(Part):
    """The fields of all requests. Each reads those that it needs."""

    # These name a saved game, a moment of it, and who is looking.
    game: str = ""
    version: str = ""
    seat: int | None = None
    moves: Annotated[list[str], Field(max_length=200)] = Field(default_factory=list)

    # These name a position in a review: so many moves of the game, and then those that are being tried.
    move: int = 0
    line: Annotated[list[str], Field(max_length=5000)] = Field(default_factory=list)
    is_tried: bool = False

    # These describe a new game, or the editor's position.
    board: str = ""
    seats: Annotated[list[Seat], Field(max_length=MAX_PLAYERS)] = Field(default_factory=list)
    options: dict[str, Any] = Field(default_factory=dict)
    seed: int | None = None
    snapshot: dict[str, Any] | None = None
