"""Playing many whole games."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pg_env.agents.adapters import Chooser
from pg_env.agents.base import Bot
from pg_env.agents.resources import MAX_THREADS, check_memory, run_in_slices
from pg_env.agents.specs import make_agent
from pg_env.agents.table import Roster
from pg_env.components.loader import Variant
from pg_env.engine.jit import Array
from pg_env.engine.options import check_int, check_list, check_seed
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import make_setup
from pg_env.engine.state import TRUNCATED
from pg_env.game import Game

CHUNK = 256  # games whose states stay in the processor's cache, and that end within 100 ms


@dataclass(frozen=True)
class Games:
    """The results of games. Arrays have a row for each game, and those by seat a column for each."""

    winners: Array
    ranks: Array
    powered: Array
    cities: Array
    money: Array
    rounds: Array
    decisions: Array
    truncated: Array

    def __len__(self) -> int:
        return len(self.rounds)

    @property
    def win_rates(self) -> Array:
        """By seat. A win shared by k seats counts 1/k."""
        return (self.winners / self.winners.sum(axis=1, keepdims=True)).mean(axis=0)

    @classmethod
    def _empty(cls, games: int, players: int) -> "Games":
        by_seat = [
            np.empty((games, players), kind) for kind in (np.bool_, np.int8, np.int16, np.int16, np.int32)
        ]
        return cls(*by_seat, *(np.empty(games, kind) for kind in (np.int32, np.int64, np.bool_)))

    def _read(self, rows: slice, states: Array) -> None:
        players = self.money.shape[1]
        for name in ("powered", "cities", "money"):
            getattr(self, name)[rows] = states[name][:, :players]
        standings = self.powered[rows].astype(np.int64) << 32 | self.money[rows]
        self.ranks[rows] = 1 + (standings[:, None, :] > standings[:, :, None]).sum(axis=2)
        self.winners[rows] = self.ranks[rows] == 1
        self.rounds[rows], self.decisions[rows] = states["round_number"], states["decisions"]
        self.truncated[rows] = states["ending"] == TRUNCATED


def simulate(
    variant: Variant,
    agents: Sequence[Any],
    games: int = 1000,
    seed: int | None = None,
    threads: int = 1,
    **options: Any,
) -> Games:
    """Play whole games, with one agent for each seat. Game i depends only on the seed and i."""
    seated = [make_agent(agent) for agent in check_list("agents", agents)]
    if options.pop("players", len(seated)) != len(seated) or not 2 <= len(seated) <= 6:
        raise ValueError(f"agents must name one agent for each of 2 to 6 players, not {len(seated)}")
    roster = Roster(make_setup(variant, len(seated), options), seated)
    count = check_int("games", games, 1)
    check_memory(f"the results of {count:,} games", count * (10 * len(seated) + 21))
    lineups = np.broadcast_to(np.arange(1, len(seated) + 1), (count, len(seated)))
    return play_games(
        roster, lineups, check_seed(seed), np.arange(count), check_int("threads", threads, 1, MAX_THREADS)
    )


def play_games(roster: Roster, lineups: Array, run_seed: int, indexes: Array, threads: int = 1) -> Games:
    """Play the run's games of these indexes, each with its row of `lineups`."""
    results = Games._empty(len(indexes), roster.setup.players)

    def work(part: slice) -> None:
        states, games = (
            np.empty(part.stop - part.start, roster.setup.dtype),
            np.arange(part.stop - part.start),
        )
        moves = roster.deal(states, games, np.full(len(games), run_seed), indexes[part])
        roster.advance(states, np.array(lineups[part], np.int64, order="C"), games, moves)
        results._read(part, states)

    def work_one_game(part: slice) -> None:
        game = Game._new(roster.setup, seed_of_game(run_seed, int(indexes[part.start])))
        roster.advance_game(game, np.array(lineups[part], np.int64, order="C"))
        results._read(part, game._states)

    if any(isinstance(agent, Chooser) for agent in roster.agents):
        # Such an agent may read the game's history, or remember its own earlier moves.
        run_in_slices(work_one_game, len(indexes), 1, 1)
        return results
    # Agents in Python hold the interpreter's lock, and may keep state.
    compiled = all(isinstance(agent, Bot) for agent in roster.agents)
    run_in_slices(work, len(indexes), threads if compiled else 1, CHUNK)
    return results
