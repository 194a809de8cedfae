"""Playing many whole games."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from pg_env.agents.base import Agent, Bot
from pg_env.agents.seating import CALLER, Seating
from pg_env.agents.specs import is_users_code, make_agents
from pg_env.components.limits import MAX_PLAYERS
from pg_env.components.names import Variant
from pg_env.engine.options import LONGEST_LIST
from pg_env.engine.setup import Setup, make_setup
from pg_env.games.batch import RawBatch, bytes_per_game
from pg_env.games.game import Game, game_of
from pg_env.games.kernels import seed_agents
from pg_env.games.outcomes import Outcomes
from pg_env.games.raw_game import RawGame
from pg_env.games.recording import RecordFolder
from pg_env.support.checks import check_flag, check_int, check_list, check_seed
from pg_env.support.memory import check_memory
from pg_env.support.structs import Array
from pg_env.support.threads import MAX_THREADS, run_in_slices

CHUNK = 256  # games whose states stay in the processor's cache, and that end within 100 ms
_BYTES_PER_SEAT = 10
_BYTES_PER_RESULT = 29
_COLUMNS = [field.name for field in fields(Outcomes)]

# Gives the batch that holds a slice of the games, and the moves with which they begin, if any.
Opener = Callable[[slice], tuple[RawBatch, Array | None]]


class Games(Outcomes):
    """Games are the outcomes of whole games, as `simulate` and `Positions.play_out` return them."""

    _game: Callable[[int], RawGame] | None = None

    def game(self, index: int) -> Game:
        """Return a copy of one finished game, with its history. This needs `keep_moves=True`."""
        index = check_int("index", index, 0, len(self) - 1)
        if self._game is None:
            raise ValueError("only the results of these games were kept: play them with keep_moves=True")
        return game_of(self._game(index))


def simulate(
    variant: Variant,
    agents: Sequence[Any],
    games: int = 1000,
    seed: int | None = None,
    threads: int = 1,
    *,
    keep_moves: bool = False,
    record_dir: Any = None,
    **options: Any,
) -> Games:
    """Play whole games, with one agent for each seat. Game i depends only on the seed and i.

    Args:
        threads: How many threads play. Users' own code is only ever called on the caller's thread.
        keep_moves: Keep every game with its history, for `game(i)` of the results.
        record_dir: A folder that gets a record of each game. It implies `keep_moves`.
        **options: Those of `Game`.
    """
    named = check_list("agents", agents, LONGEST_LIST)
    players = len(named)
    if not 2 <= players <= MAX_PLAYERS:
        raise ValueError(f"agents must name one agent for each of 2 to {MAX_PLAYERS} players, not {players}")
    if (wanted := options.pop("players", players)) != players:
        raise ValueError(f"agents must name one agent for each of {wanted!r:.60} players, not {players}")
    setup = make_setup(variant, players, options)
    count = check_int("games", games, 1)
    run_seed = check_seed(seed)
    threads = check_int("threads", threads, 1, MAX_THREADS)
    keep = check_flag("keep_moves", keep_moves) or record_dir is not None
    seated = make_agents(named)
    for agent in seated:
        agent.check(setup)
    # Compiled agents repeat a game exactly, so playing it again on request is cheaper than storing it.
    stored = keep and not all(isinstance(agent, Bot) for agent in seated)
    each = _BYTES_PER_SEAT * players + _BYTES_PER_RESULT + (bytes_per_game(setup, True) if stored else 0)
    check_memory(f"the results of {count:,} games", count * each)
    folder = None if record_dir is None else RecordFolder(record_dir)
    lineups = np.broadcast_to(np.arange(1, players + 1), (count, players))
    results = play_games(setup, seated, lineups, run_seed, np.arange(count), threads, stored, folder)
    if keep and not stored:
        results._game = partial(_played_again, setup, seated, run_seed)
    return results


def _played_again(setup: Setup, agents: Sequence[Agent], run_seed: int, index: int) -> RawGame:
    lineup = np.arange(1, len(agents) + 1)[None]
    return play_games(setup, agents, lineup, run_seed, np.array([index]), keep=True).game(0).raw


def play_games(
    setup: Setup,
    agents: Sequence[Agent],
    lineups: Array,
    run_seed: int,
    indexes: Array,
    threads: int = 1,
    keep: bool = False,
    folder: RecordFolder | None = None,
) -> Games:
    """Play the run's games of these indexes, each with its row of `lineups`."""
    logged = keep or folder is not None or any(agent.reads_history for agent in agents)

    def deal(part: slice) -> tuple[RawBatch, Array]:
        batch = RawBatch.empty([setup], part.stop - part.start, logged)
        return batch, batch.lay_out(batch.all_rows, np.full(len(batch), run_seed), indexes[part])

    return _play(Seating(RawBatch.empty([setup], 0), agents), deal, lineups, threads, keep, folder)


def play_out(batch: RawBatch, agents: Sequence[Any], run_seed: int, threads: int) -> Games:
    """Play copies of the games to their ends. In row i the agents draw as they do in the run's game i."""

    def fork(part: slice) -> tuple[RawBatch, None]:
        forks = batch.take(batch.all_rows[part])
        seed_agents(forks.states, run_seed, part.start)
        if any(agent.reads_history for agent in seating.agents):
            forks.keep_moves()
        return forks, None

    seating = Seating(batch, make_agents(_by_seat(batch, agents)))
    seating.lineups[:] = np.arange(1, batch.players + 1)
    return _play(seating, fork, seating.lineups, threads, batch.keeps_moves)


def play_seats(batch: RawBatch, agents: Sequence[Any], threads: int) -> None:
    """Play on in every game until it ends, or a seat whose agent is None must decide."""
    seated = {seat: agent for seat, agent in enumerate(_by_seat(batch, agents)) if agent is not None}
    made = make_agents(seated.values())
    if len(seated) < batch.players and any(agent.interface.has_memory for agent in made):
        raise ValueError(
            "an agent with memory would lose it between calls of advance: "
            "use play_out, or make it an opponent in an environment"
        )
    seating = Seating(batch, made, threads)
    seating.lineups[:, list(seated)] = CALLER + 1 + np.arange(len(seated))
    for start in range(0, len(batch), CHUNK * threads):
        seating.advance(batch.all_rows[start : start + CHUNK * threads])


def _by_seat(batch: RawBatch, agents: Sequence[Any]) -> list[Any]:
    listed = check_list("agents", agents, LONGEST_LIST)
    if len(listed) != batch.players:
        raise ValueError(f"agents must name one agent for each of {batch.players} seats, not {len(listed)}")
    return listed


def _play(
    seating: Seating,
    opener: Opener,
    lineups: Array,
    threads: int,
    keep: bool,
    folder: RecordFolder | None = None,
) -> Games:
    """Play the games to their ends, a chunk at a time, with the seating's agents."""
    results = _room_for(seating.batch.outcomes(np.empty(0, np.int64)), len(lineups))
    kept: dict[int, RawBatch] = {}  # by the number of its first game
    # Users' code may keep state, so it stays on this thread and only the kernels between its moves share.
    shares_chunks = not any(map(is_users_code, seating.agents))
    # One that reads a game's history may also remember its own earlier moves, so it meets one game at a time.
    size = 1 if any(agent.reads_history for agent in seating.agents) else CHUNK

    def work(part: slice) -> None:
        chunk, moves = opener(part)
        own = copy.copy(seating)
        own.threads = 1 if shares_chunks else threads
        own.seat(chunk)
        own.lineups[:] = lineups[part]
        own.advance(chunk.all_rows, moves)
        outcomes = chunk.outcomes()
        for name in _COLUMNS:
            getattr(results, name)[part] = getattr(outcomes, name)
        if keep:
            kept[part.start] = chunk
        if folder:
            for row in range(len(chunk)):
                folder.add(chunk.game(row))

    run_in_slices(work, len(lineups), threads if shares_chunks else 1, size)
    if keep:
        results._game = partial(_stored_game, kept, sorted(kept))
    return results


def _room_for(like: Outcomes, count: int) -> Games:
    columns = [getattr(like, name) for name in _COLUMNS]
    return Games(*(np.empty((count, *column.shape[1:]), column.dtype) for column in columns))


def _stored_game(chunks: Mapping[int, RawBatch], firsts: Sequence[int], index: int) -> RawGame:
    first = firsts[bisect_right(firsts, index) - 1]
    return chunks[first].game(index - first)
