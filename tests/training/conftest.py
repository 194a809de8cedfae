import numpy as np
import pytest

import pg_env
from pg_env.agents.policies.format1 import Policy
from pg_env.agents.policies.format1_inputs import PolicyInputs

TINY = {"hidden": [8], "envs": 8, "rollout_steps": 16, "batch_size": 64, "checkpoint_steps": 256}


@pytest.fixture
def untrained():
    """Makes a policy of format 1 with random weights, without torch."""

    def make(variant="germany", players=4, **options):
        layout = pg_env.SelfPlayEnv(variant, players, 1, **options).layout
        inputs, random = PolicyInputs(layout), np.random.default_rng(0)
        shapes = [(inputs.network_size, 8), (8, inputs.output_size)]
        layers = [
            tuple(random.normal(0, 0.1, s).astype(np.float32) for s in (shape, shape[1])) for shape in shapes
        ]
        return Policy(layout, layers, {"seed": 0})

    return make


@pytest.fixture
def one_thread():
    torch = pytest.importorskip("torch")
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def train():
    """Makes a tiny run."""
    pytest.importorskip("torch")

    def run(out, changes=None, **arguments):
        tuning = TINY | (changes or {})
        if "network" in arguments or "init" in arguments:
            tuning = {name: value for name, value in tuning.items() if name != "hidden"} | (changes or {})
        defaults = {"steps": 256, "eval_games": 5, "progress": False, "hyperparameters": tuning}
        return pg_env.train(out=out, **defaults | arguments)

    return run


@pytest.fixture
def tiny_flags():
    return [*(f"--set={name}={value}".replace("[8]", "8") for name, value in TINY.items()), "--eval-games=5"]
