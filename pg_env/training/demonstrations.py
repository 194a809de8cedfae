"""Games of an agent against itself, as arrays for cloning and offline RL."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.resources import check_memory
from pg_env.agents.specs import make_agent
from pg_env.agents.table import CALLER, Roster
from pg_env.components.files import replacing
from pg_env.components.loader import Variant
from pg_env.encoding.batches import observe_batch, reward_games
from pg_env.encoding.layout import Layout
from pg_env.engine.jit import Array
from pg_env.engine.options import check_int, check_seed
from pg_env.engine.state import BID, FINISHED, TRUNCATED
from pg_env.envs.common import Settings

DEMONSTRATIONS_FORMAT = 1
_USUAL_DECISIONS = 200  # of one seat in one game


@dataclass(frozen=True, repr=False)
class Demonstrations:
    """A row for each decision. One seat's decisions in one game are an episode, and lie together.

    A row's reward is what the seat earns up to its next decision, as in the Gymnasium environment. The
    last row of an episode is `terminated` or `truncated`.
    """

    observations: Array
    action_masks: Array
    actions: Array
    rewards: Array
    terminated: Array
    truncated: Array
    games: Array
    seats: Array
    layout_hash: str

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Demonstrations: {len(self):,} decisions in {self.games[-1] + 1:,} games>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every field, and `format`, for `numpy.load`."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        with replacing(path) as file:
            np.savez_compressed(file, format=DEMONSTRATIONS_FORMAT, **arrays)


def demonstrations(
    variant: Variant = "germany",
    agent: Any = "heuristic",
    games: int = 100,
    players: int = 4,
    seed: int | None = None,
    **options: Any,
) -> Demonstrations:
    """Record the agent in every seat. Takes the options of `Game`, and `reward` and `gamma`.

    A bid that the action space lacks is lowered to the nearest that it has.
    """
    settings, count = Settings(variant, players, **options), check_int("games", games, 1)
    row_bytes = 4 * settings.layout.observation_size + settings.layout.action_count
    check_memory(f"demonstrations of {count:,} games", 2 * count * players * _USUAL_DECISIONS * row_bytes)
    return record(settings, make_agent(agent), count, check_seed(seed))


def record(settings: Settings, agent: Agent, count: int, run_seed: int, slips: float = 0) -> Demonstrations:
    """With probability `slips` a random move is played in place of the recorded one."""
    setup, layout = settings.setup, settings.layout
    agent._check(setup)
    roster, lineups = Roster(setup, []), np.full((count, setup.players), CALLER)
    states, games = setup.new_states(count), np.arange(count)
    roster.advance(states, lineups, games, roster.deal(states, games, np.full(count, run_seed), games))
    steps, random = [], np.random.default_rng(run_seed)
    while len(games := games[states["ending"][games] == 0]):
        seats = states["seat"][games].astype(np.int64)
        actions = _actions(layout, agent._moves(setup, states, games))
        potentials = _worth(settings, states)[games, seats]
        steps.append(
            (games * setup.players + seats, potentials, actions, *observe_batch(layout, states, games))
        )
        moves = layout._codec[0]["move_of"][actions].astype(np.int64)
        if len(slipping := np.flatnonzero(random.random(len(games)) < slips)):
            moves[slipping] = make_agent("random")._moves(setup, states, games[slipping])
        roster.advance(states, lineups, games, moves)

    episodes, potentials, actions, observations, masks = _by_episode(steps)
    games, seats = np.divmod(episodes, setup.players)
    last, endings = np.append(np.diff(episodes) != 0, True), states["ending"][games]
    terminated, truncated = last & (endings == FINISHED), last & (endings == TRUNCATED)
    following = np.where(last, _worth(settings, states)[games, seats], np.roll(potentials, -1))
    rewards = (np.where(terminated, 1, settings.gamma) * following - potentials).astype(np.float32)
    return Demonstrations(
        observations, masks, actions, rewards, terminated, truncated, games, seats, layout.hash
    )


def _by_episode(steps: Sequence[tuple[Array, ...]]) -> list[Array]:
    """Join the steps' columns, sorted by the first."""
    places = np.concatenate([step[0] for step in steps]).argsort(kind="stable").argsort()
    columns = [np.empty((len(places), *part.shape[1:]), part.dtype) for part in steps[0]]
    start = 0
    for step in steps:
        for column, part in zip(columns, step, strict=True):
            column[places[start : start + len(part)]] = part
        start += len(step[0])
    return columns


def _worth(settings: Settings, states: Array) -> Array:
    """By seat, the outcome of each finished game, and the shaping's potential in the others."""
    out = np.empty((len(states), settings.setup.players))
    reward_games(states, settings.setup.rules, settings.reward, 1.0, np.zeros_like(out), out)
    return out


def _actions(layout: Layout, moves: Array) -> Array:
    r, bids = layout._setup.rules[0], moves & 15 == BID
    raises = r.raises[: r.raise_count].astype(np.int64)
    moves[bids] = BID | raises[raises.searchsorted(moves[bids] >> 4, side="right") - 1] << 4
    return layout._codec[0]["action_of"][moves].astype(np.int64)
