"""Past checkpoints as opponents, with scripted agents among them so that old lessons stay learned."""

from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.seating import ask
from pg_env.agents.specs import make_agent
from pg_env.games.batch import RawBatch
from pg_env.support.structs import Array

SCRIPTED = {"heuristic": 0.8, "greedy": 0.2}


class League(Agent):
    """Its members are the policies in a folder, so it outlives an interrupted run.

    One member at a time plays all of its seats, so that their moves come in large batches. Until the first
    checkpoint that is `heuristic`.
    """

    name, mixes = "league", True

    def __init__(self) -> None:
        self.member = make_agent("heuristic")
        self._members: dict[Path, Agent] = {}

    def open(self, folder: Path, size: int) -> None:
        self._folder, self._size = folder, size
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

    def draw(self, random: np.random.Generator) -> None:
        """Choose the member for a rollout. Half of the time that is the newest."""
        if members := list(self._members.values()):
            self.member = members[min(int(random.integers(2 * len(members))), len(members) - 1)]

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        return ask(self.member, batch, rows)
