"""The opponents of a run, and the league of its past policies among them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.interface import Interface
from pg_env.agents.names import LEAGUE, SELF
from pg_env.agents.opponents import Opponents
from pg_env.agents.policies.policy import Policy
from pg_env.agents.specs import OpponentPool, StandIn, make_agent
from pg_env.engine.setup import Setup
from pg_env.games.batch_like import BatchLike
from pg_env.support.folding import fold
from pg_env.support.structs import Array
from pg_env.training.inputs import Inputs

SCRIPTED = {"heuristic": 0.8, "greedy": 0.2}  # They keep old lessons learned.


class League(Agent):
    """Its members are the policies in a folder, so it outlives an interrupted run.

    One member at a time plays all of its seats, so that their moves come in large batches. While the folder
    is empty, that is `heuristic`.
    """

    def __init__(self, folder: Path, size: int, interface: Interface, name: str = LEAGUE) -> None:
        self.name = name
        self.interface = interface
        self._folder = folder
        self._size = size
        self._members = {path: make_agent(path) for path in sorted(folder.glob("step-*.npz"))}
        self._member = make_agent("heuristic")

    def path_of(self, steps: int) -> Path:
        """Return the file of the member that joins after so many steps."""
        return self._folder / f"step-{steps:012}.npz"

    def add(self, policy: Policy, steps: int, writes: bool = True) -> None:
        """Admit a policy, and drop the oldest ones beyond the league's size."""
        path = self.path_of(steps)
        if writes:
            self._folder.mkdir(parents=True, exist_ok=True)
            policy.save(path)
        self._members[path] = make_agent(policy)
        for oldest in list(self._members)[: -self._size]:
            del self._members[oldest]
            if writes:
                oldest.unlink(missing_ok=True)

    def draw(self, seed: int) -> None:
        """Choose the member for a rollout. Half of the time that is the newest."""
        if members := list(self._members.values()):
            drawn = int(np.random.default_rng(seed).integers(2 * len(members)))
            self._member = members[min(drawn, len(members) - 1)]

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        return self._member.moves(batch, rows)


def read_opponents(given: Any, league: League, inputs: Inputs) -> Any:
    """Return opponents as an environment takes them, with the league and the contents of their files."""

    def member(entry: Any) -> Any:
        name = entry.name if isinstance(entry, StandIn) else entry
        if isinstance(name, str) and fold(name) in (LEAGUE, SELF):
            return league if fold(name) == LEAGUE else SELF
        return inputs.with_files(entry)

    if isinstance(given, OpponentPool):
        return OpponentPool(list(map(member, given.agents)), given.weights.tolist())
    if isinstance(given, Mapping):
        return OpponentPool(list(map(member, given)), list(given.values()))
    if isinstance(given, list | tuple):
        return list(map(member, given))
    return member(given)


def seat_opponents(given: Any, setups: tuple[Setup, ...]) -> Opponents:
    """Return opponents for these games, or refuse those that cannot play one of them."""
    if isinstance(given, list) and {len(given) + 1} != {setup.players for setup in setups}:
        raise ValueError(f"a list of {len(given)} opponents is for games of {len(given) + 1} players only")
    return Opponents(given, setups)


def changes_as_it_trains(opponents: Opponents) -> bool:
    """Tell whether the learner itself or a league is among some opponents."""
    return opponents.has_self or any(isinstance(agent, League) for agent in opponents.agents)


def share_of(agent: Agent, opponents: Opponents) -> float:
    """Return the share of the opponents' seats that go to an agent."""
    return float(opponents.odds[:, _columns_of(agent, opponents)].sum(axis=1).mean())


def add_scripted(opponents: Opponents, league: League, share: float) -> None:
    """Leave the league this share of its seats, and give the rest to scripted agents."""
    columns = _columns_of(league, opponents)
    given_away = opponents.odds[:, columns].sum(axis=1) * (1 - share)
    opponents.odds[:, columns] *= share
    opponents.odds = np.column_stack([opponents.odds, np.outer(given_away, list(SCRIPTED.values()))])
    opponents.agents += map(make_agent, SCRIPTED)


def _columns_of(agent: Agent, opponents: Opponents) -> list[int]:
    return [column for column, other in enumerate(opponents.agents, 1) if other is agent]
