"""What a move costs the player who makes it, and the most that a player may bid."""

from pg_env.engine.classic import flow as classic
from pg_env.engine.classic import jumps, prices
from pg_env.engine.classic import market as plant_market
from pg_env.engine.classic.state import NORTH
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.families import by_family
from pg_env.engine.moves import argument_of, kind_of
from pg_env.engine.network import house_price
from pg_env.engine.outpost import auctions as outpost_auctions
from pg_env.engine.outpost import company, structures
from pg_env.engine.outpost import market as card_market
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.state import (
    BID,
    BUILD,
    BUY,
    BUY_NORTH,
    HIRE,
    JUMP,
    OFFER,
    PLANT_SITE,
    SHELTER_SITE,
    Rules,
    State,
)
from pg_env.support.jit import entry, inlined, kernel
from pg_env.support.structs import Array

bid_limit = by_family(classic.bid_limit, outpost_auctions.bid_limit)


@kernel
def _classic_cost(s: ClassicState, r: ClassicRules, kind: int, argument: int) -> int:
    if kind == OFFER:
        return plant_market.minimum_bid(s, r, argument)
    if kind == BUY:
        return prices.price_for(s, r, s.seat, argument)
    if kind == BUILD:
        return house_price(s, s.seat, argument)
    if kind == BUY_NORTH:
        return prices.seat_price_in(s, r, s.seat, NORTH, argument)
    if kind == JUMP:
        return jumps.jump_price(s, r, s.seat, argument)
    return 0


@kernel
def _outpost_cost(s: OutpostState, r: OutpostRules, kind: int, argument: int) -> int:
    if kind == OFFER:
        return card_market.minimum_bid(s, r, argument)
    if kind == HIRE:
        return company.wage(s, r, s.seat)
    if kind == BUILD and argument < r.city_count:
        return house_price(s, s.seat, argument)
    if PLANT_SITE <= kind <= SHELTER_SITE and argument < r.city_count:
        return structures.site_price(s, r, s.seat, argument)
    return 0


_cost = by_family(_classic_cost, _outpost_cost)


@inlined
def move_cost(s: State, r: Rules, move: int) -> int:
    """An offer costs its minimum bid, and a bid its amount."""
    kind = kind_of(move)
    argument = argument_of(move)
    return s.lowest_bid + argument if kind == BID else _cost(s, r, kind, argument)


@entry
def cost_of_move(states: Array, rules: Array, move: int) -> int:
    return move_cost(states[0], rules[0], move)
