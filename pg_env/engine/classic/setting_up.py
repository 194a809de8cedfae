"""Dealing a classic game, and setting its table."""

from pg_env.engine import rounds
from pg_env.engine.chance import below
from pg_env.engine.classic import area_plants, building, market
from pg_env.engine.classic.state import MARK_CITIES, REPLACE_BARRED, START_AUCTIONS, Rules, State
from pg_env.engine.deck import take_top
from pg_env.engine.state import BLOCKED, DEAL_STREAM, SET_UP_TRUST, push
from pg_env.support.jit import kernel


@kernel
def deal(s: State, r: Rules, seed: int) -> None:
    rounds.deal_shared(s, r, seed)
    for city in range(r.city_count):
        for _ in range(r.blocked[city]):
            _block_a_space(s, r, r.spaces[city, 0])


@kernel
def _block_a_space(s: State, r: Rules, cost: int) -> None:
    while True:
        city = below(s, DEAL_STREAM, r.city_count)
        if r.spaces[city, 0] == cost and s.owners[city] == 0:
            s.owners[city] = BLOCKED
            return


@kernel
def set_up(s: State, r: Rules) -> None:
    rounds.set_up_shared(s, r)
    while r.zones[s.zone] != s.areas:
        s.zone += 1
    for fuel in range(r.fuel_count):
        s.fuel_market[fuel] = r.start[fuel]
        s.north_market[fuel] = r.north_start[fuel]
        s.supply[fuel] = r.tokens[fuel] - r.start[fuel] - r.north_start[fuel]
    s.uranium_market = r.uranium_start
    if r.limits_first_house:
        building.close_to_first_houses(s, r)
    if r.has_area_plants:
        area_plants.exchange_plants(s, r)
    s.market_open = r.planned_market
    for _ in range(r.market_size):
        market.add_to_market(s, r, take_top(s))
    push(s, START_AUCTIONS)
    push(s, MARK_CITIES)
    push(s, SET_UP_TRUST)
    if r.step1_barred_fuels:
        push(s, REPLACE_BARRED)
