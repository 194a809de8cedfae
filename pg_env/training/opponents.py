"""The other agents of a run: the league of its past policies, evaluations, and telling agents apart."""

import hashlib
import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.opponents import SELF, LearnerSeating, Opponents
from pg_env.agents.policies.policy import Policy
from pg_env.agents.programs import Program
from pg_env.agents.specs import make_agent
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.support.files import fold
from pg_env.support.structs import Array
from pg_env.tournament.statistics import wilson_interval
from pg_env.training.settings import Evaluation, RunRecord

LEAGUE = "league"
SCRIPTED = {"heuristic": 0.8, "greedy": 0.2}  # They keep old lessons learned.


class League(Agent):
    """Its members are the policies in a folder, so it outlives an interrupted run.

    One member at a time plays all of its seats, so that their moves come in large batches. Until the first
    checkpoint that is `heuristic`.
    """

    name = LEAGUE

    def __init__(self, folder: Path, size: int, settles_routine: bool) -> None:
        self.settles_routine = settles_routine
        self._folder, self._size, self._member = folder, size, make_agent("heuristic")
        self._members = {path: make_agent(path) for path in sorted(folder.glob("step-*.npz"))}

    def add(self, policy: Any, steps: int, writes: bool) -> None:
        path = self._folder / f"step-{steps:012}.npz"
        if writes:
            self._folder.mkdir(exist_ok=True)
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

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        return self._member.moves(batch, rows)


def load_opponents(
    given: Any, setups: tuple[Setup, ...], league: League, find: Callable[[Any], Any]
) -> Opponents:
    """Return opponents as an environment takes them. `find` may give another name for an agent."""

    def member(name: Any) -> Any:
        return league if isinstance(name, str) and fold(name) == LEAGUE else find(name)

    if isinstance(given, Mapping):
        return Opponents({member(name): weight for name, weight in given.items()}, setups)
    if isinstance(given, list | tuple):
        if {len(given) + 1} != {setup.players for setup in setups}:
            raise ValueError(
                f"a list of {len(given)} opponents is for games of {len(given) + 1} players only"
            )
        return Opponents(list(map(member, given)), setups)
    return Opponents(member(given), setups)


def add_scripted(opponents: Opponents, league: League, share: float) -> None:
    """Leave the league this share of its seats, and give the rest to scripted agents."""
    columns = [i for i, agent in enumerate(opponents.agents, 1) if agent is league]
    scripted = np.outer(opponents.odds[:, columns].sum(axis=1) * (1 - share), list(SCRIPTED.values()))
    opponents.odds[:, columns] *= share
    opponents.odds = np.column_stack([opponents.odds, scripted])
    opponents.agents += map(make_agent, SCRIPTED)


def digest_of_agents(opponents: Opponents) -> str:
    """Return a digest of how agents play and where they sit, which leaves out the names of their files."""
    odds: dict[str, Any] = defaultdict(float)
    for agent, column in zip([SELF, *map(_contents, opponents.agents)], opponents.odds.T, strict=True):
        odds[repr(agent)] += column
    contents = sorted((agent, column.round(6).tolist()) for agent, column in odds.items())
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:32]


def _contents(agent: Any) -> list[Any]:
    """Return a policy's weights with its agent's settings, or a user's class with its object's data."""
    own, settings = (
        getattr(agent, "policy", agent),
        re.findall(r"^search|(?:playouts|phases)=\d+", agent.spec or agent.name),
    )
    if isinstance(own, Policy):
        return [own.digest, float(agent.temperature), *settings]
    if not hasattr(own, "inner"):
        return [agent.spec or agent.name]
    if isinstance(own := own.inner, Program):
        return [own.words, *(file.read_bytes() for file in own.files)]
    contents = [type(own).__qualname__, _data(own), *settings]
    with suppress(OSError, TypeError):  # A class that was typed at a prompt has no source.
        contents.append(inspect.getsource(type(own)))
    return contents


def _data(thing: Any, depth: int = 3) -> Any:
    """Return the numbers, texts and weights in an object. Generators of random numbers are left out."""
    if isinstance(thing, str | int | float | Policy):
        return getattr(thing, "digest", thing)
    if hasattr(thing, "tolist") and not isinstance(thing, type):
        return hashlib.sha256(repr(thing.tolist()).encode()).hexdigest()
    if hasattr(thing, "state_dict") and not isinstance(thing, type):
        thing = thing.state_dict()
    parts = dict(enumerate(thing)) if isinstance(thing, list | tuple) else getattr(thing, "__dict__", {})
    parts = thing if isinstance(thing, dict) else parts
    return {str(name): _data(part, depth - 1) for name, part in parts.items()} if depth else None


def evaluate(
    policy: Any, setups: tuple[Setup, ...], opponents: Opponents, games: int, seed: int, record: RunRecord
) -> Evaluation:
    """Play from a random seat in each game, and the setups in turn. Truncated games rank as they stand."""
    batch = RawBatch.empty(setups, games)
    if games < len(setups):
        batch.setup_ids[:] = np.random.default_rng(seed).choice(len(setups), games, replace=False)
    seating = LearnerSeating(batch, opponents, learner=make_agent(policy))
    seating.deal(batch.all_rows, np.full(games, seed), batch.all_rows)
    outcomes = batch.outcomes()
    win_rate = float(outcomes.win_shares[batch.all_rows, seating.seats].mean())
    low, high = wilson_interval(win_rate, games)
    return Evaluation(
        steps=record.steps,
        seconds=round(record.seconds, 1),
        games=games,
        win_rate=win_rate,
        low=round(low, 4),
        high=round(high, 4),
        truncated=int(outcomes.truncated.sum()),
    )
