"""The work that is timed on positions from the middle of games, as a search does it."""

import itertools
import random
from collections.abc import Callable
from functools import cache
from time import perf_counter

import numpy as np

from pg_env.bench import kernels
from pg_env.bench.workloads import BATCH, Work, games_per_call, timed
from pg_env.engine.moves import argument_of, kind_of
from pg_env.engine.state import BUILD
from pg_env.games.game import Game
from pg_env.games.positions import Positions

_POSITIONS = 256


@cache
def _positions(variant: str, players: int, building: bool = False) -> list[tuple[Game, int]]:
    """Return positions from random games, each with its move. With `building`, those that build a house."""
    rng = random.Random(0)
    found = []
    for seed in range(_POSITIONS):
        game = Game(variant, players, seed=seed)
        cities = len(game.raw.setup.city_names)
        while game.to_move is not None:
            s = game.raw.states[0]
            move = rng.choice(s.moves[: s.move_count].tolist())
            if not building or (kind_of(move) == BUILD and argument_of(move) < cities):
                found.append((game.clone(), move))
            game.raw.play_move(move)
        if len(found) >= 2 * _POSITIONS:
            break
    if not found:
        raise ValueError(f"random games of {variant} never reach the positions that this benchmark needs")
    return rng.choices(found, k=_POSITIONS)


def calls(variant: str, players: int, method: Callable[[Game], object], times: int = _POSITIONS) -> Work:
    """Call a function on one position after another, so many times between two looks at the clock."""
    games = itertools.cycle([game for game, _ in _positions(variant, players)])

    def work() -> int:
        for game in itertools.islice(games, times):
            method(game)
        return times

    return timed(work)


def restoring(variant: str, players: int) -> Work:
    snapshots = itertools.cycle([game.snapshot() for game, _ in _positions(variant, players)])

    def work() -> int:
        Game.from_snapshot(next(snapshots), variant, seed=0)
        return 1

    return timed(work)


def _leaves(variant: str, players: int) -> tuple[list[Game], list[int], list[int]]:
    """Return some roots, and for each leaf its root's index and a legal action there."""
    rng = random.Random(0)
    roots = [game for game, _ in _positions(variant, players)]
    parents = rng.choices(range(len(roots)), k=BATCH)
    return roots, parents, [rng.choice(np.flatnonzero(roots[i].action_mask()).tolist()) for i in parents]


def leaves(variant: str, players: int) -> Work:
    """Fork, determinize, step and observe, in one batch."""
    games, *lists = _leaves(variant, players)
    roots = Positions.of(games)
    (parents, actions) = map(np.array, lists)
    seeds = itertools.count()

    def work() -> int:
        forks = roots.take(parents).determinize(next(seeds))
        forks.step(actions)
        forks.observe(), forks.action_mask()
        return BATCH

    return timed(work)


def leaves_by_game(variant: str, players: int) -> Work:
    """Do as `leaves` does, one Game at a time, and stack the arrays as a network needs them."""
    (roots, parents, actions) = _leaves(variant, players)
    seeds = itertools.count()

    def work() -> int:
        observations = []
        masks = []
        for parent, action in zip(parents, actions, strict=True):
            fork = roots[parent].determinize(next(seeds))
            fork.step(action)
            observations.append(fork.observe())
            masks.append(fork.action_mask())
        np.array(observations), np.array(masks)
        return BATCH

    return timed(work)


def play_out(variant: str, players: int, agent: str = "random") -> Work:
    """Play out games that have just been dealt, so that the decisions are like those of `simulate`."""
    positions = Positions(variant, players, games_per_call(agent), seed=0)
    seeds = itertools.count()
    return timed(lambda: int(positions.play_out([agent] * players, next(seeds)).decisions.sum()))


def hot_path(variant: str, players: int, path: int) -> Work:
    """Take the positions in a new order each time, so that the processor cannot learn the branches."""
    positions = _positions(variant, players, path == kernels.CONNECTIONS)
    rng = np.random.default_rng(0)
    originals = Positions.of([game for game, _ in positions]).raw
    cities = np.array([argument_of(move) for _, move in positions])

    def work() -> tuple[int, float]:
        order = rng.permutation(len(cities))
        states = originals.take(order).states
        targets = cities[order]
        start = perf_counter()
        kernels.run_hot_path(states, originals.rules, path, targets)
        return len(order), perf_counter() - start

    return work
