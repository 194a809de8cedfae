"""The work that is timed in whole games and in environments.

Each function prepares a workload, and returns a call that does a little of it. A step is a decision with
two or more legal moves. Resets are included, and so is choosing the action, unless a workload is `alone`.
"""

import itertools
import random
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from pg_env.agents.simulation import simulate
from pg_env.bench import kernels
from pg_env.encoding.encoders import encoder_of
from pg_env.envs.multi_agent import PowerGridAEC
from pg_env.envs.self_play import SelfPlayEnv
from pg_env.envs.single_agent import PowerGridEnv
from pg_env.envs.vector import PowerGridVectorEnv
from pg_env.games.positions import Positions
from pg_env.support.structs import Array

# It returns how many units it did, and the seconds that they took.
Work = Callable[[], tuple[int, float]]

BATCH = 1024
_SETTLING_STEPS = 600  # After so many, the games of a batch are spread over all their rounds.


def timed(work: Callable[[], int]) -> Work:
    def run() -> tuple[int, float]:
        start = perf_counter()
        return work(), perf_counter() - start

    return run


def games_per_call(agent: str) -> int:
    return 2048 if agent == "random" else 256


def whole_games(
    variant: str, players: int, agent: str = "random", threads: int = 1, keep_moves: bool = False
) -> Work:
    seeds = itertools.count()
    agents = [agent] * players
    games = games_per_call(agent) * threads

    def work() -> int:
        played = simulate(variant, agents, games, next(seeds), threads, keep_moves=keep_moves)
        return int(played.decisions.sum())

    return timed(work)


def _settled(work: Work) -> Work:
    for _ in range(_SETTLING_STEPS):
        work()
    return work


def _stepping(step: Callable[[Array], Array], masks: Array, alone: bool = False) -> Work:
    actions = np.empty(len(masks), np.int64)
    seeds = itertools.count()

    def work() -> tuple[int, float]:
        nonlocal masks
        start = perf_counter()
        kernels.pick_at_random(masks.view(np.int8), next(seeds), actions)
        picked = perf_counter()
        masks = step(actions)
        return len(actions), perf_counter() - (picked if alone else start)

    return _settled(work)


def self_play(
    variant: str | Sequence[str],
    players: int,
    num_envs: int = BATCH,
    threads: int = 1,
    alone: bool = False,
    **options: Any,
) -> Work:
    env = SelfPlayEnv(variant, players, num_envs, threads, **options)
    batch = env.reset(seed=0)

    def step(actions: Array) -> Array:
        nonlocal batch  # It is held until the next one exists, as a trainer holds it.
        batch = env.step(actions)
        return batch.action_mask

    return _stepping(step, batch.action_mask, alone)


def rules_alone(variant: str, players: int) -> Work:
    """Step a batch with no observation and no mask, which is the floor for any environment."""
    games = Positions(variant, players, BATCH, seed=0).raw
    seeds = itertools.count()
    lookups = encoder_of(games.setup).lookups

    def work() -> int:
        kernels.step_rules_alone(games.states, games.rules, lookups, next(seeds))
        return BATCH

    return _settled(timed(work))


def copy_limit(variant: str, players: int, observation: str = "floats") -> Work:
    """Only copy SelfPlayEnv's output, which no environment that fills those arrays can beat."""
    batch = SelfPlayEnv(variant, players, BATCH, observation=observation).reset(seed=0)
    tables = batch.observation.values() if isinstance(batch.observation, dict) else [batch.observation]
    pairs = [(np.empty_like(array), array) for array in (*tables, batch.action_mask)]

    def work() -> int:
        for target, source in pairs:
            np.copyto(target, source)
        return BATCH

    return timed(work)


def vector_env(variant: str, players: int, num_envs: int = BATCH, **options: Any) -> Work:
    env = PowerGridVectorEnv(variant, players, num_envs=num_envs, autoreset_mode="SameStep", **options)
    return _stepping(lambda actions: env.step(actions)[4]["action_mask"], env.reset(seed=0)[1]["action_mask"])


def single_env(variant: str, players: int, **options: Any) -> Work:
    env = PowerGridEnv(variant, players, **options)
    choose = random.Random(0).choice
    env.reset(seed=0)

    def work() -> int:
        info = env.reset()[1]
        steps = 0
        over = False
        while not over:
            _, _, terminated, truncated, info = env.step(choose(info["action_mask"].nonzero()[0].tolist()))
            steps += 1
            over = terminated or truncated
        return steps

    return timed(work)


def aec_loop(env: Any) -> Work:
    """Play any PettingZoo environment that has an action mask."""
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
