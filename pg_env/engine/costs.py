"""What a move costs the player who makes it."""

from pg_env.engine.classic import fuel
from pg_env.engine.classic import market as plant_market
from pg_env.engine.jit import Array, Rules, State, by_family, entry, kernel
from pg_env.engine.network import house_price
from pg_env.engine.outpost import company, structures
from pg_env.engine.outpost import market as card_market
from pg_env.engine.state import BID, BUILD, BUY, HIRE, OFFER, PLANT_SITE, SHELTER_SITE


@kernel
def _classic_cost(s: State, r: Rules, kind: int, argument: int) -> int:
    if kind == OFFER:
        return plant_market.minimum_bid(s, r, argument)
    if kind == BUY:
        return fuel.fuel_price(s, r, argument)
    return house_price(s, s.seat, argument) if kind == BUILD else 0


@kernel
def _outpost_cost(s: State, r: Rules, kind: int, argument: int) -> int:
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


@kernel
def move_cost(s: State, r: Rules, move: int) -> int:
    """For an offer, its minimum bid; for a bid, its amount."""
    return s.lowest_bid + (move >> 4) if move & 15 == BID else _cost(s, r, move & 15, move >> 4)


@entry
def cost_of_move(states: Array, rules: Array, move: int) -> int:
    return move_cost(states[0], rules[0], move)
