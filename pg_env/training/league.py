"""Self-play against past checkpoints, with scripted agents among them so that old lessons stay learned."""

from pathlib import Path

import numpy as np

from pg_env.agents.policy import Policy
from pg_env.agents.specs import make_agent
from pg_env.envs.opponents import OpponentPool
from pg_env.training.settings import Hyperparameters

SCRIPTED = {"heuristic": 0.8, "greedy": 0.2}


class League:
    """Its members are the policies in a folder, so it outlives an interrupted run."""

    def __init__(self, folder: Path, tuning: Hyperparameters) -> None:
        self._folder, self._share, self._size = folder, tuning.league_share, tuning.league_size
        self._members = {path: make_agent(path) for path in sorted(folder.glob("step-*.npz"))}

    def add(self, policy: Policy, steps: int) -> None:
        self._folder.mkdir(exist_ok=True)
        policy.save(path := self._folder / f"step-{steps:012}.npz")
        self._members[path] = make_agent(policy)
        for oldest in list(self._members)[: -self._size]:
            oldest.unlink(missing_ok=True)
            del self._members[oldest]

    def draw(self, seed: int) -> OpponentPool:
        """The opponents of one rollout. It has one member, so that its moves come in large batches.

        Half of the time that is the newest.
        """
        scripted, members = list(SCRIPTED), list(self._members.values())
        if not members:
            return OpponentPool(scripted, list(SCRIPTED.values()))
        member = members[min(int(np.random.default_rng(seed).integers(2 * len(members))), len(members) - 1)]
        weights = [weight * (1 - self._share) for weight in SCRIPTED.values()]
        return OpponentPool([member, *scripted], [self._share, *weights])
