"""The work that is timed. Each function prepares a workload, and returns a call that does a little of it.

A step is a decision with two or more legal moves. Resets are included, and so is choosing the action.
"""

import itertools
import random
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from pg_env.agents.simulation import simulate
from pg_env.bench import kernels
from pg_env.engine.jit import Array
from pg_env.engine.state import BUILD
from pg_env.envs.multi_agent import PowerGridAEC
from pg_env.envs.self_play import SelfPlayEnv
from pg_env.envs.single_agent import PowerGridEnv
from pg_env.envs.vector import PowerGridVectorEnv
from pg_env.game import Game

# Returns how many units it did, and the seconds that they took.
Work = Callable[[], tuple[int, float]]

BATCH = 1024
_SETTLING_STEPS = 600  # until the games of a batch are spread over all their rounds
_POSITIONS = 256


def timed(work: Callable[[], int]) -> Work:
    def run() -> tuple[int, float]:
        start = perf_counter()
        return work(), perf_counter() - start

    return run


def whole_games(variant: str, players: int, agent: str = "random", threads: int = 1) -> Work:
    seeds, games = itertools.count(), 2048 if agent == "random" else 256

    def work() -> int:
        return int(
            simulate(variant, [agent] * players, games * threads, next(seeds), threads).decisions.sum()
        )

    return timed(work)


def _stepping(step: Callable[[Array], Array], masks: Array) -> Work:
    actions, seeds = np.empty(len(masks), np.int64), itertools.count()

    def work() -> int:
        nonlocal masks
        kernels.pick_at_random(masks.view(np.int8), next(seeds), actions)
        masks = step(actions)
        return len(actions)

    for _ in range(_SETTLING_STEPS):
        work()
    return timed(work)


def self_play(variant: str, players: int, num_envs: int = BATCH, threads: int = 1, copy: bool = True) -> Work:
    env = SelfPlayEnv(variant, players, num_envs, threads, copy=copy)
    batch = env.reset(seed=0)

    def step(actions: Array) -> Array:
        nonlocal batch  # held until the next one exists, as a trainer holds it
        batch = env.step(actions)
        return batch.action_mask

    return _stepping(step, batch.action_mask)


def copy_limit(variant: str, players: int) -> Work:
    """Only copying SelfPlayEnv's output, which no environment that fills those arrays can beat."""
    batch = SelfPlayEnv(variant, players, BATCH).reset(seed=0)
    pairs = [(np.empty_like(array), array) for array in (batch.observation, batch.action_mask)]

    def work() -> int:
        for target, source in pairs:
            np.copyto(target, source)
        return BATCH

    return timed(work)


def vector_env(variant: str, players: int) -> Work:
    env = PowerGridVectorEnv(variant, players, num_envs=BATCH, opponents="greedy", autoreset_mode="SameStep")
    return _stepping(lambda actions: env.step(actions)[4]["action_mask"], env.reset(seed=0)[1]["action_mask"])


def single_env(variant: str, players: int) -> Work:
    env, choose = PowerGridEnv(variant, players, opponents="greedy"), random.Random(0).choice
    env.reset(seed=0)

    def work() -> int:
        steps, over, info = 0, False, env.reset()[1]
        while not over:
            _, _, terminated, truncated, info = env.step(choose(info["action_mask"].nonzero()[0].tolist()))
            steps, over = steps + 1, terminated or truncated
        return steps

    return timed(work)


def aec_loop(env: Any) -> Work:
    """For any PettingZoo environment with an action mask."""
    choose = random.Random(0).choice
    env.reset(seed=0)

    def work() -> int:
        env.reset()
        steps = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(choose(observation["action_mask"].nonzero()[0].tolist()))
                steps += 1
        return steps

    return timed(work)


def aec(variant: str, players: int) -> Work:
    return aec_loop(PowerGridAEC(variant, players))


def _positions(variant: str, players: int, building: bool) -> list[tuple[Game, int]]:
    """From random games, each with the move played there; only moves that build on the map, if asked."""
    rng, found = random.Random(0), []
    for seed in range(_POSITIONS):
        game = Game(variant, players, seed=seed)
        while game.to_move is not None:
            s = game._states[0]
            move = rng.choice(s.moves[: s.move_count].tolist())
            if not building or (move & 15 == BUILD and move >> 4 < len(game._setup.city_names)):
                found.append((game.clone(), move))
            game._play(move)
        if len(found) >= 2 * _POSITIONS:
            break
    if not found:
        raise ValueError(f"random games of {variant} never reach the positions that this benchmark needs")
    return rng.choices(found, k=_POSITIONS)


def clone(variant: str, players: int) -> Work:
    games = [game for game, _ in _positions(variant, players, building=False)]

    def work() -> int:
        for game in games:
            game.clone()
        return len(games)

    return timed(work)


def hot_path(variant: str, players: int, path: int) -> Work:
    """In a new order each time, so that the processor cannot learn the branches."""
    positions = _positions(variant, players, building=path == kernels.CONNECTIONS)
    setup, rng = positions[0][0]._setup, np.random.default_rng(0)
    originals = np.array([game._bytes for game, _ in positions], np.uint8)
    cities = np.array([move >> 4 for _, move in positions])

    def work() -> tuple[int, float]:
        order = rng.permutation(len(cities))
        states, targets = originals[order].reshape(-1).view(setup.dtype), cities[order]
        start = perf_counter()
        kernels.run_hot_path(states, setup.rules, path, targets)
        return len(order), perf_counter() - start

    return work
