"""Observations, actions and rewards for chosen games of a batch."""

from typing import Any

import numpy as np

from pg_env.encoding.layout import Layout
from pg_env.encoding.observation import move_of_action, observe, write_mask
from pg_env.encoding.rewards import write_rewards
from pg_env.engine.intrinsics import prefetch
from pg_env.engine.jit import Array, entry


def check_actions(layout: Layout, actions: Any, count: int) -> Array:
    """One action for each game, as the kernels take them."""
    try:
        array = np.asarray(actions)
    except (TypeError, ValueError) as error:
        raise ValueError(f"actions must be an array of {count} integers: {error}") from None
    if array.shape != (count,):
        raise ValueError(f"actions must have shape ({count},), one for each game, not {array.shape}")
    if array.dtype.kind not in "iu":
        raise ValueError(f"actions must be integers from 0 to {layout.action_count - 1}, not {array.dtype}")
    checked = array.astype(np.int64)
    if checked.view(np.uint64).max() >= layout.action_count:
        game = int(np.argmax(checked.view(np.uint64) >= layout.action_count))
        raise ValueError(f"actions[{game}] is {array[game]}; actions run from 0 to {layout.action_count - 1}")
    return checked


def resolve_batch(
    layout: Layout, states: Array, games: Array, actions: Any, strict: bool
) -> tuple[Array, Array]:
    """The move that each action plays, and which actions were illegal. With `strict`, those raise."""
    actions = check_actions(layout, actions, len(games))
    moves, illegal = np.empty(len(games), np.int64), np.empty(len(games), np.bool_)
    _resolve_games(states, layout._codec, games, actions, moves, illegal)
    if strict and illegal.any():
        i = int(illegal.argmax())
        _, masks = observe_batch(layout, states, games[i : i + 1])
        raise ValueError(f"actions[{i}]: {layout._refusal(actions[i], masks[0])}")
    return moves, illegal


def observe_batch(
    layout: Layout, states: Array, games: Array, seats: Array | None = None
) -> tuple[Array, Array]:
    """Fresh observations and masks; by default those of the seats to move."""
    if seats is None:
        seats = np.maximum(states["seat"][games], 0, dtype=np.int64)
    observations = np.empty((len(games), layout.observation_size), np.float32)
    masks = np.empty((len(games), layout.action_count), np.int8)
    observe_games(states, layout._setup.rules, layout._codec, games, seats, observations, masks)
    return observations, masks.view(np.bool_)


@entry
def observe_games(
    states: Array, rules: Array, codec: Array, games: Array, seats: Array, out: Array, masks: Array
) -> None:
    for i in range(len(games)):
        prefetch(states[games[min(i + 1, len(games) - 1)]])
        observe(states[games[i]], rules[0], codec[0], seats[i], out[i])
        write_mask(states[games[i]], codec[0], seats[i], masks[i])


@entry
def _resolve_games(
    states: Array, codec: Array, games: Array, actions: Array, moves: Array, illegal: Array
) -> None:
    for i in range(len(games)):
        moves[i], legal = move_of_action(states[games[i]], codec[0], actions[i])
        illegal[i] = not legal


@entry
def reward_games(states: Array, rules: Array, kind: int, gamma: float, potentials: Array, out: Array) -> None:
    for i in range(len(states)):
        write_rewards(states[i], rules[0], kind, gamma, potentials[i], out[i])
