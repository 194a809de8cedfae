"""Kernels that only the benchmark needs: a random policy, and each hot path alone."""

from pg_env.engine.chance import game_seed
from pg_env.engine.classic.building import extend_network
from pg_env.engine.classic.fuel import refill_fuel_market
from pg_env.engine.jit import Array, Rules, State, by_family, entry, kernel
from pg_env.engine.network import connect
from pg_env.engine.outpost import market
from pg_env.engine.play import list_moves

LEGAL_MOVES, CONNECTIONS, REFILL = range(3)


@entry
def pick_at_random(masks: Array, seed: int, actions: Array) -> None:
    for game in range(len(masks)):
        mask, legal = masks[game], 0
        for action in range(len(mask)):
            legal += mask[action]
        left, action = (game_seed(seed, game) >> 21) * legal >> 32, 0
        while left >= mask[action]:
            left -= mask[action]
            action += 1
        actions[game] = action


@kernel
def _connect_outpost(s: State, r: Rules, seat: int, city: int) -> None:
    connect(s, r, s.link_cost, seat, city)


@kernel
def _refill_cards(s: State, r: Rules) -> None:
    if s.market_size:
        market.remove_stack(s, 0)
    market.refill(s, r)


_connect = by_family(extend_network, _connect_outpost)
_refill = by_family(refill_fuel_market, _refill_cards)


@entry
def run_hot_path(states: Array, rules: Array, path: int, cities: Array) -> None:
    """Once in each state, which it spoils."""
    for i in range(len(states)):
        s, r = states[i], rules[0]
        if path == LEGAL_MOVES:
            s.move_count = 0
            list_moves(s, r)
        elif path == CONNECTIONS:
            _connect(s, r, s.seat, cities[i])
        else:
            _refill(s, r)
