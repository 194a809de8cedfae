"""The trainer's networks against their twins in NumPy, its advantages, and users' own modules."""

import pickle
import shutil

import numpy as np
import pytest

import pg_env

torch = pytest.importorskip("torch")

from pg_env.agents.inputs.plans import settle  # noqa: E402
from pg_env.agents.inputs.state import NO_PLAN  # noqa: E402
from pg_env.agents.policies.base import by_seat  # noqa: E402
from pg_env.training import rollouts  # noqa: E402
from pg_env.training.format1_network import Format1Network  # noqa: E402
from pg_env.training.network import Network  # noqa: E402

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


def midgames(variant, players, **options):
    positions, random = pg_env.Positions(variant, players, 16, seed=0, **options), np.random.default_rng(0)
    for _ in range(60):
        masks = positions.action_mask()
        positions.step((random.random(masks.shape) * masks).argmax(axis=1))
    return positions


def randomized(network):
    torch.manual_seed(0)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    return network


def outputs_of(network, batch):
    inputs, plans, seats = network.reader(1).read(batch, batch.all_rows)
    allowed = torch.from_numpy(plans != NO_PLAN)
    with torch.no_grad():
        logits, _, wins = network({name: torch.tensor(array) for name, array in inputs.items()}, allowed)
    chances = rollouts.log_softmax(wins, torch.from_numpy(seats >= 0)).exp().numpy()
    return rollouts.log_softmax(logits, allowed).exp().numpy(), by_seat(chances, seats)


@pytest.mark.parametrize(("variant", "players"), [("germany", 4), ("manhattan", 2), ("outpost", 6)])
def test_a_saved_policy_computes_what_its_network_does(variant, players, one_thread):
    positions = midgames(variant, players)
    batch = positions.raw
    old = randomized(Format1Network(batch.setup, [16, 16]))
    logits = old.policy("", {}).logits(positions.observe(), positions.action_mask())
    np.testing.assert_allclose(outputs_of(old, batch)[0], torch.tensor(logits).softmax(dim=1), atol=1e-4)
    settle(batch, batch.all_rows)
    network = randomized(Network(batch.setups, [16, 16, 8], torch.float32))
    _, priors, chances = network.policy("", {}).judge(batch, batch.all_rows)
    for ours, theirs in zip(outputs_of(network, batch), (priors, chances), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_lambda_runs_along_each_seats_own_decisions():
    """Seat 0 moves, seat 1 moves twice, and seat 0 ends the game and wins."""
    seats = np.full((4, 6), -1)
    seats[:, :2] = [[0, 1], [1, 0], [1, 0], [0, 1]]
    potentials, rewards, shares, values, chances = np.zeros((5, 4, 6), np.float32)
    rewards[3, :2], values[:, 0] = (1, -1), (0.1, 0.2, 0.3, 0.4)
    ahead, advantages = np.zeros((3, 1, 6), np.float32), np.empty(4, np.float32)
    seen = (np.zeros(4, np.int64), seats, potentials, np.arange(4) == 3, rewards, shares)
    rollouts._estimate(*seen, 1.0, 0.5, *ahead, values, chances, advantages)
    np.testing.assert_allclose(advantages, [0.7 - 0.1, -0.35 - 0.2, -1 - 0.3, 1 - 0.4], atol=1e-6)


def test_a_users_network_trains_resumes_and_enters_a_tournament(train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.py").write_text(FLOATS)
    before = train("run", network="net.py:Net", opponents="self").policy.arrays["layer.weight"]
    after = train("run", network="net.py:Net", opponents="self", steps=512).policy
    assert 0 < np.abs(after.arrays["layer.weight"] - before).max() < 0.05
    assert train("next", init="run/policy.npz").policy.network == after.network
    monkeypatch.chdir(tmp_path / "run")
    shutil.move(tmp_path / "net.py", "net.py")
    report = pg_env.run_tournament(["policy.npz", "greedy"], games=4)
    assert [agent["forfeits"] for agent in report["agents"]] == [0, 0]
    with pytest.raises(ValueError, match="floats of Germany, 4 players, and cannot play USA"):
        pg_env.simulate("usa", ["policy.npz"] * 4, 1)
    with pytest.raises(ValueError, match="no chances of winning"):
        pg_env.make_agent("search:policy=policy.npz")


def test_a_network_on_entities_trains_on_mixed_games_and_plays_others(train, tmp_path):
    (tmp_path / "net.py").write_text(ENTITIES)
    games = {"variant": ["germany", "bremen"], "players": [2, 5], "opponents": "league", "max_rounds": 5}
    train(tmp_path / "run", network=f"{tmp_path / 'net.py'}:Net", steps=768, **games)
    policy = pickle.loads(pickle.dumps(pg_env.load_policy(tmp_path / "run" / "policy.npz")))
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
