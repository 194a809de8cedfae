"""Run the examples of docs/libraries.md, and judge what they learn on deals that they did not train on."""

import re
from pathlib import Path

import numpy as np
import pytest

import pg_env

PAGE = Path(__file__).parents[2] / "docs" / "libraries.md"
BETTER_THAN_CHANCE = 0.35  # chance is 0.25, with a standard error of 0.022 in 400 games

pytestmark = pytest.mark.slow


def run_example(heading):
    section = PAGE.read_text(encoding="utf-8").partition(f"\n## {heading}\n")[2]
    names = {}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    return names


def wins_against_random(act):
    agent = type("Trained", (), {"act": staticmethod(act)})
    games = pg_env.simulate("germany", [agent, "random", "random", "random"], games=400, seed=10**6)
    print(f"{games.win_rates[0]:.1%} wins")
    return games.win_rates[0]


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    np.random.seed(0)
    return torch


def test_open_spiel_plays_a_game():
    pytest.importorskip("pyspiel")
    assert max(run_example("OpenSpiel")["state"].returns()) > 0


def test_tianshou_learns_to_beat_random(torch):
    data = pytest.importorskip("tianshou.data")
    policy = run_example("Tianshou")["policy"]

    def act(observations, masks):
        return policy(data.Batch(obs={"obs": observations, "mask": masks}, info={})).act

    assert wins_against_random(act) > BETTER_THAN_CHANCE


def test_torchrl_learns_to_beat_random(torch):
    pytest.importorskip("torchrl")
    policy = run_example("TorchRL")["policy"]

    def act(observations, masks):
        with torch.no_grad():
            seen = {"obs": torch.tensor(observations), "mask": torch.tensor(masks)}
            return policy(pytest.importorskip("tensordict").TensorDict(seen, len(masks)))["action"].numpy()

    assert wins_against_random(act) > BETTER_THAN_CHANCE
