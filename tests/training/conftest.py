import numpy as np
import pytest

import pg_env
from pg_env.agents.policy import Policy
from pg_env.agents.policy_inputs import PolicyInputs


@pytest.fixture
def untrained():
    """Makes a policy with random weights, without torch."""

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
