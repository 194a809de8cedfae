"""The structs in which the kernels of the choices do their working."""

from typing import Annotated

from pg_env.components.limits import MAX_CITIES, MAX_FUELS, MAX_PLAYERS
from pg_env.encoding.choices.columns import (
    CARD_SIZE,
    CHOICE_SIZE,
    CHOICES,
    PRICE_SIZE,
    SITUATION_SIZE,
    SIZE,
    Switches,
)
from pg_env.encoding.lookups import Lookups
from pg_env.engine.classic.state import ECOLOGICAL
from pg_env.engine.state import CARD_IDS, HOUSES_AHEAD
from pg_env.support.jit import kernel
from pg_env.support.structs import Flag, Float32s, Int16s, Int32, Int32s, Int64, Int64s, Struct, dtype_of

CLOSED = 255  # This price stands for a city that cannot be had.
RANK_BITS = 7

BySeat = Annotated[Int32s, MAX_PLAYERS]
ByFuelKind = Annotated[Int32s, ECOLOGICAL + 1]
ByCity = Annotated[Int16s, MAX_CITIES]


class ChoiceLookups(Lookups):
    """What the choices need to know of a setup, beyond its rules."""

    any_action: Flag
    jump_bids: Flag
    most_credit: Int32  # No city's open neighbors take more than this off its cost, in the listing.
    switches: Annotated[Float32s, len(Switches.declared)]
    fuel_row: Annotated[Int16s, MAX_FUELS]
    rank: ByCity  # Ties between cities go by name, not by place in the board's list.
    city_of_rank: ByCity
    plants: Annotated[Float32s, CARD_IDS, CARD_SIZE]  # These are the columns of a plant that never change.
    distance: Annotated[Int16s, MAX_CITIES, MAX_CITIES]


class Listing(Struct):
    """The choices of a decision. Kernels call it `c`."""

    count: Int64
    choices: Annotated[Int64s, CHOICES]
    costs: Annotated[Int32s, CHOICES]
    outputs: Annotated[Int32s, CHOICES]  # Tokens or workers let the mover power this, unless it is SPARE.
    cheapest: Annotated[Int32s, CHOICES]  # For a city, this is the cost of the cheapest move of its kind.
    open: ByCity  # It has an open space, and no house of the mover's.
    reach: ByCity  # Connecting it costs the mover this, up to a limit.


class Prospects(Struct):
    """The working that leads to an observation. Kernels call it `p`."""

    numbers: Annotated[Float32s, SIZE]
    seat: Int64  # It observes.
    seats: BySeat  # The observer comes first, then the others in player order.
    money: BySeat
    place: BySeat  # Its place in the player order.
    supplied: BySeat  # It has had its turn to buy fuel or hire workers.
    built: BySeat  # It has had its turn to build.
    capacity: BySeat
    ready: BySeat  # The output that it has the supplies for.
    bill: BySeat  # The cost of the supplies that it lacks.
    houses: BySeat  # How many more it can afford.
    powered: BySeat  # The cities that it can have and power this round.
    left: BySeat  # Its money after that.
    most_powered: BySeat  # In a last round, it cannot power more cities than this.
    missing: Annotated[Int64s, MAX_PLAYERS]  # The tokens of each fuel that would help it.
    replaced: BySeat  # The plant that a purchase would push out.
    house_costs: Annotated[Int32s, MAX_PLAYERS, HOUSES_AHEAD + 1]  # What so many more would cost in all.
    price: ByFuelKind  # The going price of a token.
    shortage: ByFuelKind  # What all plants burn beyond the refill.
    keys: ByCity  # A key is a city's price, with its rank to break ties.
    unowned: ByCity  # It is in the zone, and has no house of the observer's.
    rivals: ByCity  # The houses that others have there.


LISTING = dtype_of(Listing)
PROSPECTS = dtype_of(Prospects)
SPARE = -1


@kernel
def near(difference: int, span: int) -> float:
    """Put a difference on a scale from -1 to 1."""
    return min(max(difference, -span), span) / span


@kernel
def details_of(choice: int) -> int:
    """Return where the columns begin that depend on a choice's kind."""
    return SITUATION_SIZE + choice * CHOICE_SIZE + PRICE_SIZE
