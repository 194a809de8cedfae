import numpy as np
import pytest

import pg_env
from pg_env.agents.policies.float_network import FrozenFloatNetwork, features_of
from pg_env.agents.policies.policy import Policy

TINY = {"hidden": [8], "envs": 8, "rollout_steps": 16, "batch_size": 64, "checkpoint_steps": 256}


@pytest.fixture
def untrained():
    """Makes a policy on the floats with random weights, without torch."""

    def make(variant="germany", players=4, **options):
        setup = pg_env.Game(variant, players, **options).raw.setup
        inputs, outputs, random = (
            features_of(setup).size,
            features_of(setup).output_size,
            np.random.default_rng(0),
        )
        shapes = {"weight_0": (inputs, 8), "bias_0": 8, "weight_1": (8, outputs), "bias_1": outputs}
        arrays = {name: random.normal(0, 0.1, shape) for name, shape in shapes.items()}
        return Policy(FrozenFloatNetwork(setup, arrays), str(setup), {"seed": 0})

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
