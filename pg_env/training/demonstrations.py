"""Games of agents or of records, as arrays for cloning and offline RL."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.specs import make_agents
from pg_env.encoding.encoder import map_arrays
from pg_env.engine.state import FINISHED, FORFEITED
from pg_env.envs.common import EnvSettings, count_combinations, is_list
from pg_env.games.game import Game
from pg_env.games.sources import GameSource
from pg_env.support.checks import check_int, check_seed
from pg_env.support.files import replacing
from pg_env.support.memory import check_memory
from pg_env.support.structs import Array
from pg_env.training.demonstrators import AgentsPlaying, Demonstrator, RecordsPlaying

FLOATS_FORMAT = 1
TABLES_FORMAT = 2  # It has an array such as `observations.cities` for each table, in place of `observations`.
MIXED_FORMAT = 3  # It has either kind of observations, and the fields that tell boards and agents apart.
_MIXED_FIELDS = ("boards", "agents", "exact", "board_names", "agent_names")
_USUAL_DECISIONS = 200  # of one seat in one game
_DEFAULT_GAMES = 100


@dataclass(frozen=True, repr=False)
class Demonstrations:
    """Demonstrations have a row for each decision, and a seat's decisions in a game lie together.

    Those are an episode. A row's reward is what the seat earns up to its next decision, as in the
    Gymnasium environment. The last row of an episode is `terminated`, or `truncated` if its game did not end.
    A seat that forfeited is paid as the last, and its rows from then on have the agent `greedy`.

    Attributes:
        boards: For each row, an index into `board_names`, which also give the players and the options.
        agents: For each row, an index into `agent_names`.
        exact: Whether the action is what was played. A record may have a move that no action plays.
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
    boards: Array
    agents: Array
    exact: Array
    board_names: tuple[str, ...]
    agent_names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Demonstrations: {len(self):,} decisions in {self.games[-1] + 1:,} games>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write its fields, and `format`, for `numpy.load`.

        With one board, one agent and only exact actions, it leaves out the five fields after `layout_hash`.
        """
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        version = FLOATS_FORMAT
        if isinstance(self.observations, dict):
            version = TABLES_FORMAT
            arrays |= {f"observations.{name}": table for name, table in arrays.pop("observations").items()}
        if len(self.board_names) == len(self.agent_names) == 1 and self.exact.all():
            arrays = {name: array for name, array in arrays.items() if name not in _MIXED_FIELDS}
        else:
            version = MIXED_FORMAT
        with replacing(path) as file:
            np.savez_compressed(file, format=version, **arrays)


class _Step(NamedTuple):
    """One decision in each of some games. An episode's number tells its game and its seat."""

    episodes: Array
    agents: Array
    potentials: Array
    actions: Array
    exact: Array
    masks: Array
    tables: tuple[Array, ...]


def demonstrations(
    variant: Any = None,
    agent: Any = None,
    games: int | None = None,
    players: int | Sequence[int] | None = None,
    seed: int | None = None,
    *,
    records: Any = None,
    **options: Any,
) -> Demonstrations:
    """Record the games of agents, or turn records into arrays.

    An agent's move that the actions lack gives way to the nearest that they have, which is then played.

    Args:
        variant: A board, by default "germany". With "choices" or "entities", it may be a list of them, as in
            `SelfPlayEnv`, and they take the games in turn.
        agent: The agent in every seat, by default "heuristic". The agents of a list take the seats in turn,
            game after game, so a list as long as the table has one for each seat. A dict of weights is an
            `OpponentPool`.
        games: The number of games, by default 100.
        players: A number or a list of them. By default there are 4.
        seed: The same seed gives the games that `simulate` does.
        records: In place of all these, games with their histories, as `event_table` takes them.
        **options: `observation`, `reward` and `gamma`, and without `records` the options of `Game`.
    """
    for name in ("render_mode", "strict", "any_action"):
        if name in options:
            raise ValueError(f"{name} is for environments, and would do nothing in demonstrations")
    if records is not None:
        given = {"variant": variant, "agent": agent, "games": games, "players": players, "seed": seed}
        for name, value in given.items():
            if value is not None:
                raise ValueError(f"records bring their own boards and moves: give no {name} beside them")
        return _of_records(records, options)

    count = _DEFAULT_GAMES if games is None else check_int("games", games, 1)
    boards = "germany" if variant is None else variant
    combinations = count_combinations(boards, players)
    if count < combinations:
        raise ValueError(f"games is {count}, but {combinations} combinations need a game each")
    run_seed = check_seed(seed)
    named = "heuristic" if agent is None else agent
    agents = make_agents(named if is_list(named) else [named])
    settings = EnvSettings(boards, players, True, **options)
    encoder = settings.encoder
    seats = count // combinations * encoder.players
    if not 0 < len(agents) <= seats:
        raise ValueError(f"agent lists {len(agents)} agents, and these games have seats for 1 to {seats}")
    needed = 2 * count * encoder.players * _USUAL_DECISIONS * encoder.bytes_per_game
    check_memory(f"demonstrations of {count:,} games", needed)
    return _demonstrate(AgentsPlaying(agents, encoder, count, run_seed), settings)


def _of_records(records: Any, options: dict[str, Any]) -> Demonstrations:
    games: list[Game] = []
    decisions = 0
    for game in GameSource(records):
        if game.raw.guesses:
            raise ValueError("records: an agent's copy of a game has made-up money, and shows no true play")
        if not games:
            row_bytes = EnvSettings([game], None, True, **options).encoder.bytes_per_game
        games.append(game)
        decisions += game.raw.decisions
        check_memory(f"demonstrations of {len(games):,} records or more", 2 * decisions * row_bytes)
    if not decisions:
        raise ValueError("records: there is no move in them")
    settings = EnvSettings(list(dict.fromkeys(game.raw.setup for game in games)), None, True, **options)
    return _demonstrate(RecordsPlaying(games, settings.encoder), settings)


def _demonstrate(demonstrator: Demonstrator, settings: EnvSettings) -> Demonstrations:
    batch = demonstrator.batch
    shown = _by_episode(_watch(demonstrator, settings))
    games, seats = np.divmod(shown.episodes, batch.players)
    is_last = np.append(np.diff(shown.episodes) != 0, True)
    ends = demonstrator.last_positions()
    endings = ends.states["ending"][games]
    terminated = is_last & ((endings == FINISHED) | (endings >= FORFEITED))
    final_worth = ends.worth(ends.all_rows, settings.reward)[games, seats]
    following = np.where(is_last, final_worth, np.roll(shown.potentials, -1))
    rewards = np.where(terminated, 1, settings.gamma) * following - shown.potentials
    return Demonstrations(
        observations=settings.encoder.wrap(shown.tables),
        action_masks=shown.masks,
        actions=shown.actions,
        rewards=rewards.astype(np.float32),
        terminated=terminated,
        truncated=is_last & ~terminated,
        games=games,
        seats=seats,
        layout_hash=settings.layout.hash,
        boards=batch.setup_ids[games],
        agents=shown.agents,
        exact=shown.exact,
        board_names=tuple(map(str, settings.setups)),
        agent_names=tuple(demonstrator.names),
    )


def _watch(demonstrator: Demonstrator, settings: EnvSettings) -> list[_Step]:
    batch = demonstrator.batch
    steps = []
    while len(rows := demonstrator.waiting()):
        seats = batch.to_move()[rows]
        tables = settings.encoder.empty(len(rows))
        masks = batch.observe_into(settings.encoder, rows, seats, tables).view(np.bool_)
        potentials = batch.worth(batch.all_rows, settings.reward)[rows, seats]
        agents = demonstrator.movers(rows)
        actions, exact = demonstrator.play(rows)
        steps.append(_Step(rows * batch.players + seats, agents, potentials, actions, exact, masks, tables))
    if not steps:
        raise ValueError("these games have no decision with more than one action")
    return steps


def _by_episode(steps: Sequence[_Step]) -> _Step:
    """Join the steps, sorted by their episodes. Each array is written once, since they are large."""
    places = np.concatenate([step.episodes for step in steps]).argsort(kind="stable").argsort()

    def joined(*parts: Array) -> Array:
        whole = np.empty((len(places), *parts[0].shape[1:]), parts[0].dtype)
        start = 0
        for part in parts:
            whole[places[start : start + len(part)]] = part
            start += len(part)
        return whole

    return _Step(*map_arrays(joined, *steps))
