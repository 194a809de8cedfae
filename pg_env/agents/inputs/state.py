"""The records of the network's inputs, and of the working that leads to them."""

from typing import Annotated

from pg_env.components.limits import MAX_CITIES, MAX_FUELS, MAX_PLAYERS
from pg_env.engine.classic.state import ECOLOGICAL
from pg_env.support.structs import Flag, Float32s, Int16s, Int32s, Int64, Int64s, Struct, dtype_of

OPTIONS, OPTION_SIZE = 12, 24
MARKET_ROWS, CARD_SIZE, COMPANY_SIZE = 8, 11, 14
SWITCHES = 16
LADDER = 8  # It looks this many houses ahead.
CLOSED = 255  # On the ladder, this price stands for a city that cannot be had.
LIMIT = 4.0  # No input is larger, whatever amounts a user's board deals in.
NO_PLAN = -1

# A plan is a move in the low bits, and above them a byte for each fuel (or for workers): how many to take.
MOVE_BITS = 16


class Inputs(Struct):
    """One decision as floats. The options are the largest field, and so lie last."""

    progress: Annotated[Float32s, 44]
    switches: Annotated[Float32s, SWITCHES]
    margins: Annotated[Float32s, 9, 5]
    deck: Annotated[Float32s, 11]
    supply: Annotated[Float32s, MAX_FUELS, 15]
    market: Annotated[Float32s, MARKET_ROWS, CARD_SIZE + 2]
    lot: Annotated[Float32s, OPTION_SIZE]
    auction: Annotated[Float32s, 4]
    players: Annotated[Float32s, MAX_PLAYERS, 20]
    companies: Annotated[Float32s, MAX_PLAYERS, COMPANY_SIZE]
    options: Annotated[Float32s, OPTIONS, OPTION_SIZE]


class Atlas(Struct):
    hidden_money: Flag
    switches: Annotated[Float32s, SWITCHES]
    fuel_row: Annotated[Int16s, MAX_FUELS]  # The hybrids' fuels come first, and uranium last.
    rank: Annotated[Int16s, MAX_CITIES]  # Ties between cities go by name, not by place in the board's list.
    city_of_rank: Annotated[Int16s, MAX_CITIES]
    distance: Annotated[Int16s, MAX_CITIES, MAX_CITIES]


BySeat = Annotated[Int32s, MAX_PLAYERS]
ByFuelKind = Annotated[Int32s, ECOLOGICAL + 1]
ByCity = Annotated[Int16s, MAX_CITIES]


class Ledger(Struct):
    plans: Annotated[Int64s, OPTIONS]
    option_count: Int64
    shortlist: Annotated[Int32s, OPTIONS]
    seats: BySeat  # The mover comes first, then the others in player order.
    money: BySeat
    place: BySeat
    supplied: BySeat  # It has had its turn to buy fuel or hire workers.
    built: BySeat
    capacity: BySeat
    ready: BySeat  # The output that it has the supplies for.
    bill: BySeat  # The cost of the supplies that it lacks.
    houses: BySeat  # How many more it can afford.
    powered: BySeat  # The cities that it can have and power this round.
    left: BySeat  # Its money after that.
    ladder: Annotated[Int32s, MAX_PLAYERS, LADDER + 1]  # What so many more houses would cost in all.
    price: ByFuelKind
    shortage: ByFuelKind
    need: ByFuelKind
    tokens: Annotated[Int32s, MAX_FUELS]
    keys: ByCity
    open: ByCity
    unowned: ByCity
    rivals: ByCity
    reach: ByCity


INPUTS, ATLAS, LEDGER = dtype_of(Inputs), dtype_of(Atlas), dtype_of(Ledger)
INPUT_SIZE = INPUTS.itemsize // 4
SITUATION_SIZE = INPUT_SIZE - OPTIONS * OPTION_SIZE
