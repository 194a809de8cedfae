"""Games of an agent against itself, as arrays for cloning and offline RL."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.seating import Table
from pg_env.agents.specs import make_agent
from pg_env.components.loader import Variant
from pg_env.engine.moves import argument_of, kind_of, pack
from pg_env.engine.setup import Setup
from pg_env.engine.state import BID, FINISHED, TRUNCATED
from pg_env.envs.common import Settings
from pg_env.games.batch import RawBatch
from pg_env.support.checks import check_int, check_seed
from pg_env.support.files import replacing
from pg_env.support.resources import check_memory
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
    A bid that the action space lacks is lowered to the nearest that it has.
    """
    settings, count = Settings(variant, players, **options), check_int("games", games, 1)
    row_bytes = settings.encoder.bytes_per_game
    check_memory(f"demonstrations of {count:,} games", 2 * count * players * _USUAL_DECISIONS * row_bytes)
    return _demonstrate(settings, make_agent(agent), count, check_seed(seed))


def _demonstrate(settings: Settings, agent: Agent, count: int, run_seed: int) -> Demonstrations:
    setup, encoder = settings.setup, settings.encoder
    agent.check(setup)
    batch = RawBatch.empty([setup], count, agent.reads_history)
    table, rows, steps = Table(batch, []), batch.all_rows, []
    table.deal(rows, np.full(count, run_seed), rows)
    while len(rows := rows[batch.states["ending"][rows] == 0]):
        seats, moves = batch.to_move()[rows], _with_actions(setup, agent.moves(batch, rows))
        tables = encoder.empty(len(rows))
        masks = batch.observe_into(encoder, rows, seats, tables).view(np.bool_)
        worth = _worth(settings, batch)[rows, seats]
        steps.append((rows * setup.players + seats, worth, encoder.actions_of(moves), masks, *tables))
        table.advance(rows, moves)

    episodes, potentials, actions, masks, *seen = _by_episode(steps)
    games, seats = np.divmod(episodes, setup.players)
    last, endings = np.append(np.diff(episodes) != 0, True), batch.states["ending"][games]
    terminated, truncated = last & (endings == FINISHED), last & (endings == TRUNCATED)
    following = np.where(last, _worth(settings, batch)[games, seats], np.roll(potentials, -1))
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


def _worth(settings: Settings, batch: RawBatch) -> Array:
    """Return by seat the outcome of each finished game, and the shaping's potential in the others."""
    return batch.rewards(batch.all_rows, settings.reward, 1.0, np.zeros((len(batch), settings.setup.players)))


def _with_actions(setup: Setup, moves: Any) -> Array:
    """Lower each bid to the nearest that has an action."""
    r, bids = setup.rules[0], kind_of(moves) == BID
    raises = r.raises[: r.raise_count].astype(np.int64)
    moves[bids] = pack(BID, raises[raises.searchsorted(argument_of(moves[bids]), side="right") - 1])
    return moves
