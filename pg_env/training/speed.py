"""How fast the trainer runs, for `pg-env bench`. It needs the `train` extra."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from pg_env.training.cast import SELF, Cast
from pg_env.training.crew import Crew
from pg_env.training.games import setups_of
from pg_env.training.learner import fastest_dtype
from pg_env.training.network import Network
from pg_env.training.settings import Hyperparameters, Recipe, RunRecord
from pg_env.training.trainer import Job, Trainer


def training_speed(variant: Any, players: int, seconds: float) -> tuple[float, float]:
    """Return the steps a second of self-play on one thread, and the network's share of that time.

    The network's time is that of its forward and backward passes, and of the optimizer.
    """
    setups, tuning, device = setups_of(variant, players, {}), Hyperparameters(), torch.device("cpu")
    cast, threads, spent = Cast(SELF, setups), torch.get_num_threads(), [0.0]
    names = dict.fromkeys(("game", "layout_hash", "opponents", "evaluate_against", "clone"), "")
    recipe = Recipe.model_validate(names | {"seed": 0, "hyperparameters": tuning})
    record = RunRecord(recipe=recipe, budget={"steps": 1}, versions={})

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            started, result = time.perf_counter(), function(*arguments)
            spent[0] += time.perf_counter() - started
            return result

        return call

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        torch.set_num_threads(1)
        try:
            network = Network(setups, tuning.hidden, fastest_dtype(device))
            trainer = Trainer(Job(Path(), setups, cast, cast, None, 0, 1), network, record, Crew(device))
            trainer.reinforce()  # This compiles the kernels.
            vars(network)["forward"], vars(trainer)["step"] = timed(network.forward), timed(trainer.step)
            started, steps = time.perf_counter(), 0
            while not steps or time.perf_counter() - started < seconds:
                steps += trainer.reinforce()[0]
            elapsed = time.perf_counter() - started
        finally:
            torch.set_num_threads(threads)
    return steps / elapsed, spent[0] / elapsed
