"""Games of an agent against itself, as arrays for cloning and offline RL."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.specs import make_agent
from pg_env.components.loader import Variant
from pg_env.encoding.encoder import agreeing
from pg_env.engine.moves import NO_MOVE, kind_of
from pg_env.engine.state import FINISHED, PASS, TRUNCATED
from pg_env.envs.common import EnvSettings
from pg_env.games.batch import RawBatch
from pg_env.support.checks import check_int, check_seed
from pg_env.support.files import replacing
from pg_env.support.memory import check_memory
from pg_env.support.structs import Array

FLOATS_FORMAT = 1
TABLES_FORMAT = 2  # it has an array such as `observations.cities` for each table, in place of `observations`
_USUAL_DECISIONS = 200  # of one seat in one game


@dataclass(frozen=True, repr=False)
class Demonstrations:
    """Demonstrations have a row for each decision, and a seat's decisions in a game lie together.

    Those are an episode. A row's reward is what the seat earns up to its next decision, as in the
    Gymnasium environment. The last row of an episode is `terminated` or `truncated`.
    """

    observations: Any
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
        version = TABLES_FORMAT if isinstance(self.observations, dict) else FLOATS_FORMAT
        if version == TABLES_FORMAT:
            arrays |= {f"observations.{name}": table for name, table in arrays.pop("observations").items()}
        with replacing(path) as file:
            np.savez_compressed(file, format=version, **arrays)


def demonstrations(
    variant: Variant = "germany",
    agent: Any = "heuristic",
    games: int = 100,
    players: int = 4,
    seed: int | None = None,
    **options: Any,
) -> Demonstrations:
    """Record the agent in every seat.

    It takes the options of `Game`, and `observation`, `reward` and `gamma`.
    A move that the actions lack gives way to the nearest that they have, which is then played.
    """
    for name in options.keys() & {"render_mode", "strict"}:
        raise ValueError(f"{name} is for environments, and would do nothing in demonstrations")
    settings, count = EnvSettings(variant, players, **options), check_int("games", games, 1)
    row_bytes = settings.encoder.bytes_per_game
    check_memory(f"demonstrations of {count:,} games", 2 * count * players * _USUAL_DECISIONS * row_bytes)
    return _demonstrate(settings, make_agent(agent), count, check_seed(seed))


def _demonstrate(settings: EnvSettings, agent: Agent, count: int, run_seed: int) -> Demonstrations:
    setup, encoder, kind = settings.setup, settings.encoder, settings.reward
    agent.check(setup)
    batch = RawBatch.empty([setup], count, agent.reads_history)
    rows, steps = batch.all_rows, []
    batch.deal(rows, np.full(count, run_seed), rows)
    while len(rows := rows[batch.states["ending"][rows] == 0]):
        seats, moves, tables = batch.to_move()[rows], agent.moves(batch, rows), encoder.empty(len(rows))
        masks = batch.observe_into(encoder, rows, seats, tables).view(np.bool_)
        listed = encoder.listed(batch.states, rows)
        worth = batch.worth(batch.all_rows, kind)[rows, seats]
        actions = _nearest_actions(agent, batch, rows, listed, moves)
        steps.append((rows * setup.players + seats, worth, actions, masks, *tables))
        batch.play(rows, listed[np.arange(len(rows)), actions], settle=encoder.settles_routine)

    episodes, potentials, actions, masks, *seen = _by_episode(steps)
    games, seats = np.divmod(episodes, setup.players)
    last, endings = np.append(np.diff(episodes) != 0, True), batch.states["ending"][games]
    terminated, truncated = last & (endings == FINISHED), last & (endings == TRUNCATED)
    following = np.where(last, batch.worth(batch.all_rows, kind)[games, seats], np.roll(potentials, -1))
    rewards = (np.where(terminated, 1, settings.gamma) * following - potentials).astype(np.float32)
    return Demonstrations(
        encoder.wrap(tuple(seen)),
        masks,
        actions,
        rewards,
        terminated,
        truncated,
        games,
        seats,
        encoder.layout.hash,
    )


def _nearest_actions(agent: Agent, batch: RawBatch, rows: Array, listed: Array, moves: Array) -> Array:
    """Return the action that plays each move. Of several, it is the most that the agent goes on to buy."""
    agrees = agreeing(listed, moves)
    # A city that is no choice gives way to the best one, which follows passing.
    actions = np.where(
        agrees.any(axis=1), agrees.argmax(axis=1), (listed[:, 0] == PASS) & (listed[:, 1] != NO_MOVE)
    )
    for i in np.flatnonzero(agrees.sum(axis=1) > 1):
        game, bought = batch.game(rows[i]), Counter[int]()
        wanted = {
            action: Counter(game.moves_of(int(listed[i, action]))) for action in np.flatnonzero(agrees[i])
        }
        while (game.seat, game.states[0].decision) == (batch.states[rows[i]].seat, kind_of(moves[i])):
            bought[move := agent.move(game)] += 1
            game.play_move(move)
        actions[i] = min(
            wanted, key=lambda action: ((wanted[action] - bought).total(), -wanted[action].total())
        )
    return actions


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
