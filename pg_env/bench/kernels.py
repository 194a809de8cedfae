"""Kernels that only the benchmark needs: a random policy, the rules alone, and each hot path alone."""

from pg_env.encoding.lookups import prefetch
from pg_env.engine.chance import game_seed
from pg_env.engine.classic.building import extend_network
from pg_env.engine.classic.fuel import refill_fuel_market
from pg_env.engine.families import by_family
from pg_env.engine.network import connect
from pg_env.engine.outpost import market
from pg_env.engine.outpost import state as outpost
from pg_env.engine.play import deal, list_moves, play
from pg_env.engine.state import PASS
from pg_env.support.jit import entry, kernel
from pg_env.support.structs import Array

LEGAL_MOVES, CONNECTIONS, REFILL = range(3)


@entry
def pick_at_random(masks: Array, seed: int, actions: Array) -> None:
    for game in range(len(masks)):
        mask = masks[game]
        legal = 0
        for action in range(len(mask)):
            legal += mask[action]
        left = (game_seed(seed, game) >> 21) * legal >> 32
        action = 0
        while left >= mask[action]:
            left -= mask[action]
            action += 1
        actions[game] = action


@entry
def step_rules_alone(states: Array, rules: Array, lookups: Array, seed: int) -> None:
    """Play a random move in each game, or replace one that is over, and observe nothing."""
    for game in range(len(states)):
        prefetch(states[min(game + 1, len(states) - 1)], lookups[0])
        s = states[game]
        draw = game_seed(seed, game)
        move = PASS
        if s.ending:
            deal(s, rules[0], draw)
        else:
            move = s.moves[(draw >> 21) * s.move_count >> 32]
        play(s, rules[0], move)


@kernel
def _connect_outpost(s: outpost.State, r: outpost.Rules, seat: int, city: int) -> None:
    connect(s, r, s.link_cost, seat, city)


@kernel
def _refill_cards(s: outpost.State, r: outpost.Rules) -> None:
    if s.market_size:
        market.remove_stack(s, 0)
    market.refill(s, r)


_connect = by_family(extend_network, _connect_outpost)
_refill = by_family(refill_fuel_market, _refill_cards)


@entry
def run_hot_path(states: Array, rules: Array, path: int, cities: Array) -> None:
    """Run a hot path once in each state, which that spoils."""
    for i in range(len(states)):
        s, r = states[i], rules[0]
        if path == LEGAL_MOVES:
            s.move_count = 0
            list_moves(s, r)
        elif path == CONNECTIONS:
            _connect(s, r, s.seat, cities[i])
        else:
            _refill(s, r)
