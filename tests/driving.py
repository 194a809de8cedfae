"""Helpers that drive the environments."""

import numpy as np

from pg_env.encoding.encoder import map_arrays
from pg_env.envs.registry import env_id


def pick(masks, rng):
    """A random legal action for a mask, or for each of a batch."""
    return ((1 + rng.random(np.shape(masks))) * masks).argmax(axis=-1)


def first_row(observations):
    return map_arrays(lambda table: table[0], observations)


def gym_arguments(case):
    return {"id": env_id(case.variant), "players": case.players, **case.options}


def play_episode(env, seed, choose=None):
    """In a Gymnasium environment. Returns what each step returned."""
    rng, steps = np.random.default_rng(seed), []
    _, info = env.reset(seed=seed)
    while not steps or not any(steps[-1][2:4]):
        steps.append(env.step(choose(info) if choose else pick(info["action_mask"], rng)))
        info = steps[-1][4]
    return steps


def same(a, b):
    """Whether two results are equal in their types and values, through any dicts, lists and arrays."""
    if type(a) is not type(b) and not (isinstance(a, dict) and isinstance(b, dict)):
        return False
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, np.ndarray) and a.dtype != object:
        return a.dtype == b.dtype and np.array_equal(a, b)
    if isinstance(a, list | tuple | np.ndarray):
        return len(a) == len(b) and all(same(x, y) for x, y in zip(a, b, strict=True))
    return a == b
