"""How fast the trainer runs. It needs the `train` extra."""

import time
from typing import Any

import torch

from pg_env.agents.opponents import SELF, Opponents
from pg_env.agents.policies.modules import ChoiceNetwork
from pg_env.training.distributed import Processes
from pg_env.training.games import setups_of
from pg_env.training.networks import fastest_dtype
from pg_env.training.settings import Hyperparameters, Recipe, RunRecord
from pg_env.training.trainer import Trainer, own_torch


def training_speed(variant: Any, players: int, seconds: float) -> tuple[float, float]:
    """Return the steps a second of self-play on one thread, and the network's share of that time.

    The network's time is that of its forward passes in the rollouts, and of the updates.
    """
    tuning, processes = Hyperparameters(), Processes(torch.device("cpu"))
    opponents = Opponents(SELF, setups := setups_of(variant, players, {}))
    names = {"game": "", "opponents": "self", "evaluate_against": "", "clone": None}
    recipe = Recipe.model_validate(names | {"seed": 0, "hyperparameters": tuning})
    record, spent = RunRecord(recipe=recipe, budget={"steps": 1}, versions={}), {"learn": 0.0, "_judge": 0.0}

    def time_calls(owner: Any, name: str) -> None:
        method = getattr(owner, name)

        def call(*arguments: Any) -> Any:
            started, result = time.perf_counter(), method(*arguments)
            spent[name] += time.perf_counter() - started
            return result

        setattr(owner, name, call)

    with own_torch(threads=1, seed=0):
        network = ChoiceNetwork(tuning.hidden, fastest_dtype(processes))
        trainer = Trainer(network, setups, record, processes, opponents, opponents)
        trainer.reinforce()  # This compiles the kernels.
        time_calls(trainer, "learn")
        time_calls(trainer.rollouts(), "_judge")
        started, steps = time.perf_counter(), 0
        while not steps or time.perf_counter() - started < seconds:
            steps += trainer.reinforce()[0]
        elapsed = time.perf_counter() - started
    return steps / elapsed, sum(spent.values()) / elapsed
