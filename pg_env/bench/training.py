"""How fast the trainer runs. It needs the `train` extra."""

import time
from typing import Any

import torch

from pg_env.agents.opponents import SELF, Opponents
from pg_env.agents.policies.modules import ChoiceNetwork
from pg_env.training.devices import has_bfloat16, own_torch
from pg_env.training.distributed import Processes
from pg_env.training.games import list_games
from pg_env.training.learner import Learner
from pg_env.training.settings import Hyperparameters, Recipe, RunRecord

_CPU = torch.device("cpu")


def training_speed(variant: Any, players: int, seconds: float) -> tuple[float, float]:
    """Return the steps a second of self-play on one thread, and the network's share of that time.

    The network's time is all but that of the environment's steps.
    """
    setups = list_games(variant, players, {}).setups
    tuning = Hyperparameters()
    recipe = Recipe(game="", opponents=SELF, evaluate_against="", clone=None, seed=0, hyperparameters=tuning)
    record = RunRecord(recipe=recipe, budget={"steps": 10**12}, versions={})
    with own_torch(threads=1, seed=0, device=_CPU):
        network = ChoiceNetwork(tuning.hidden, torch.bfloat16 if has_bfloat16(_CPU) else torch.float32)
        learner = Learner(network, setups, record, Processes(_CPU), Opponents(SELF, setups))
        learner.prepare()
        learner.update()  # This compiles the kernels.
        record.steps = 0
        in_games = 0.0
        started = time.perf_counter()
        while not record.steps or time.perf_counter() - started < seconds:
            in_games += learner.update()["time/games_seconds"]
        elapsed = time.perf_counter() - started
    return record.steps / elapsed, 1 - in_games / elapsed
