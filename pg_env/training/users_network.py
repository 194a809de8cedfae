"""`--network`: a user's own module in training."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pg_env.agents.inputs.state import NO_PLAN
from pg_env.agents.policies.module import ModulePolicy, Outputs, UsersModule
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.training.learner import Learner
from pg_env.training.readers import ObservationReader, Reader

_TRIAL_GAMES = 3


class UsersNetwork(Learner):
    def __init__(self, setups: tuple[Setup, ...], spec: str) -> None:
        super().__init__()
        self._setups, self.module = setups, UsersModule(spec, setups)
        self._try()

    def forward(self, inputs: dict[str, Tensor], allowed: Tensor) -> Outputs:
        return self.module(inputs, allowed)

    def reader(self, threads: int) -> Reader:
        return ObservationReader(self.module.encoder)

    def start_from(self, policy: ModulePolicy) -> None:
        self.module.load(policy.arrays)

    def policy(self, trained_on: str, about: dict[str, Any]) -> ModulePolicy:
        return ModulePolicy(self.module.spec, self._setups, self.module.arrays(), trained_on, about)

    def _try(self) -> None:
        """Meet a module's faults before the run has made its folder."""
        batch = RawBatch.empty(self._setups, _TRIAL_GAMES)
        batch.deal(batch.all_rows, np.zeros(_TRIAL_GAMES, np.int64), batch.all_rows)
        inputs, plans, _ = self.reader(1).read(batch, batch.all_rows)
        tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
        if not self.eval()(tensors, torch.from_numpy(plans != NO_PLAN)).logits.requires_grad:
            raise ValueError(
                f"network {self.module.spec}: its logits depend on no parameter that can be trained"
            )
