"""The trainer's advantages, and users' own modules in training."""

import pickle
import shutil

import numpy as np
import pytest

import pg_env

torch = pytest.importorskip("torch")

from pg_env.training.advantages import Trajectories, estimate  # noqa: E402

FLOATS = """
import torch

class Net(torch.nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.layer = torch.nn.Linear(layout.observation_size, layout.action_count + 1)

    def forward(self, observations, masks):
        outputs = self.layer(observations)
        return outputs[:, 1:], outputs[:, 0]
"""
ENTITIES = """
import torch

class Net(torch.nn.Module):
    observation = "entities"

    def __init__(self, layout):
        super().__init__()
        self.kinds = torch.nn.Linear(len(layout.columns["game"]), len(layout.kinds))
        self.seats = torch.nn.Linear(len(layout.columns["players"]), 2)
        self.register_buffer("action_kinds", torch.tensor(layout.action_kinds), persistent=False)
        self.players = max(board.players for board in layout.boards)

    def forward(self, observations, masks):
        values, wins = self.seats(observations["players"][:, : self.players] / 50).unbind(2)
        return self.kinds(observations["game"] / 50)[:, self.action_kinds], values, wins
"""


def test_lambda_runs_along_each_seats_own_decisions():
    """Seat 0 moves, seat 1 moves twice, and seat 0 ends the game and wins."""
    played = Trajectories.empty(steps=4, games=1, actions=12)
    played.seats[:] = -1
    played.seats[:, 0, :2] = [[0, 1], [1, 0], [1, 0], [0, 1], [0, 1]]
    played.values[:, 0, 0] = (0.1, 0.2, 0.3, 0.4, 9)
    played.ended[3] = True
    played.rewards[3, 0, :2] = (1, -1)
    advantages = estimate(played, gamma=1.0, gae_lambda=0.5)
    np.testing.assert_allclose(advantages[:, 0], [0.7 - 0.1, -0.35 - 0.2, -1 - 0.3, 1 - 0.4], atol=1e-6)


def test_a_users_network_resumes_by_its_outputs_and_plays_without_its_file(train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (source := tmp_path / "net.py").write_text(FLOATS)
    arguments = {"network": "net.py:Net", "opponents": "self"}
    before = train("run", **arguments).policy.network.state["layer.weight"]
    assert train("next", init="run/policy.npz").record.recipe.network == f"{source}:Net"
    source.write_text(FLOATS.replace("(observations)", "(observations).tanh()"))
    with pytest.raises(ValueError, match="gives other outputs than the one that was trained"):
        train("run", steps=512, **arguments)
    source.unlink()
    after = train("run", steps=512, **arguments).policy.network.state["layer.weight"]
    assert 0 < np.abs(after - before).max() < 0.05
    shutil.rmtree("run/inputs")
    report = pg_env.run_tournament(["run/policy.npz", "greedy"], games=4)
    assert [agent["forfeits"] for agent in report["agents"]] == [0, 0]


def test_a_class_trains_on_the_choices_of_any_board(train, tmp_path):
    class Net(torch.nn.Module):
        observation = "choices+recent"

        def __init__(self, layout):
            super().__init__()
            self.layer = torch.nn.Linear(layout.observation_size, layout.action_count + 1)

        def forward(self, observations, masks):
            outputs = self.layer(observations)
            return outputs[:, 1:], outputs[:, 0]

    with pytest.raises(ValueError, match="trainer's own network"):
        train(tmp_path, {"hidden": [8]}, network=Net)
    games = {"variant": ["germany", "outpost"], "players": [2, 4], "max_rounds": 4}
    run = train(tmp_path, {"averaging": 0.5}, network=Net, clone="greedy", steps=1000, **games)
    assert len(pg_env.simulate("usa", [run.policy, "random", "random"], 2, max_rounds=4)) == 2


def test_a_network_on_entities_trains_on_mixed_games_and_plays_others(train, tmp_path):
    (tmp_path / "net.py").write_text(ENTITIES)
    games = {"variant": ["germany", "bremen"], "players": [2, 5], "opponents": "league", "max_rounds": 5}
    train(tmp_path / "run", network=f"{tmp_path / 'net.py'}:Net", steps=768, evaluate_on="italy", **games)
    policy = pickle.loads(
        pickle.dumps(pg_env.load_policy(tmp_path / "run" / "policy.npz", f"{tmp_path / 'net.py'}:Net"))
    )
    for variant, players in (("bremen", 2), ("usa", 3)):
        positions = pg_env.Positions(variant, players, 3, seed=0, max_rounds=5)
        priors, chances = policy.evaluate(positions)
        np.testing.assert_array_equal(priors > 0, positions.action_mask())
        np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)
        assert len(positions.play_out([policy] * players, seed=0)) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("outputs[:, 1:], outputs[:, 0]", "outputs", r"must return logits of shape \(3, 77\)"),
        ("outputs[:, 1:], outputs[:, 0]", "outputs[:, 1:].detach(), outputs[:, 0]", "no parameter"),
        ("self, layout", "self", "calling it with a layout raised TypeError"),
        ("(observations)", "(masks.float())", "raised RuntimeError"),
        ("Module):", "Module):\n    observation = 'pixels'", "observation"),
    ],
)
def test_a_faulty_network_is_refused_before_the_run_has_a_folder(train, tmp_path, old, new, message):
    (tmp_path / "net.py").write_text(FLOATS.replace(old, new))
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", network=f"{tmp_path / 'net.py'}:Net")
    assert not (tmp_path / "run").exists()
