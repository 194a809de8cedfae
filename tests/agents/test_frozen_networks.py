"""A user's own network is frozen, and then needs neither its source nor torch."""

import json
import pickle

import numpy as np
import pytest
from children import python

import pg_env
from pg_env.agents.policies.policy import Policy

torch = pytest.importorskip("torch")

from pg_env.agents.policies.users_module import UsersModule  # noqa: E402
from pg_env.training.networks import freeze, trainable  # noqa: E402

FLOATS = """
from pathlib import Path
import torch

Path(__file__).with_suffix(".ran").touch()

class Net(torch.nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.layer = torch.nn.Linear(layout.observation_size, layout.action_count + 1)

    def forward(self, observations, masks):
        outputs = self.layer(observations.reshape(len(masks), -1)).tanh()
        return outputs[:, 1:], outputs[:, 0]
"""


class Entities(torch.nn.Module):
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


def setups_of(*games):
    return tuple(pg_env.Game(*game).raw.setup for game in games)


def made(folder, source=FLOATS):
    (folder / "net.py").write_text(source)
    return UsersModule(f"{folder / 'net.py'}:Net", setups_of(("germany", 4)))


def frozen(module):
    return Policy(freeze(module, module.encoder.setups), "its games", {})


def logits_of(policy):
    positions = pg_env.Positions("germany", 4, 3, seed=0)
    return policy.logits(positions.observe(), positions.action_mask())


def test_it_plays_as_it_was_trained_whatever_becomes_of_its_source(tmp_path):
    module, path, source = made(tmp_path), tmp_path / "policy.npz", tmp_path / "net.py"
    first = logits_of(frozen(module))
    module.inner.layer.weight.data *= 2
    frozen(module).save(path)
    logits = logits_of(policy := pg_env.load_policy(path))
    assert not np.array_equal(logits, first) and b"reshape(len" not in path.read_bytes()
    assert torch.equal(policy.module().layer.weight, module.inner.layer.weight)

    (tmp_path / "net.ran").unlink()
    source.write_text(FLOATS.replace("tanh", "relu"))
    np.testing.assert_array_equal(logits_of(pickle.loads(pickle.dumps(pg_env.load_policy(path)))), logits)
    with pytest.raises(ValueError, match="has changed or moved"):
        policy.module()
    assert not (tmp_path / "net.ran").exists()
    with pytest.raises(ValueError, match="computes other outputs"):
        pg_env.load_policy(path, network=f"{source}:Net")

    (tmp_path / "moved.py").write_text(FLOATS + "# a comment")
    source.unlink()
    assert type(pg_env.load_policy(path, network=f"{tmp_path / 'moved.py'}:Net").module()).__name__ == "Net"
    with pytest.raises(ValueError, match="cannot play USA"):
        pg_env.simulate("usa", [path] * 4, 1)
    program = "import sys, pg_env; sys.modules['torch'] = None\n"
    program += "print(len(pg_env.simulate('germany', [sys.argv[1]] * 4, 2, max_rounds=3)))"
    with python("-c", program, str(path)) as child:
        assert child.communicate()[0] == "2\n"


def test_on_the_entities_it_plays_other_games_only_with_its_class(tmp_path):
    frozen(UsersModule(Entities, setups_of(("germany", 2), ("bremen", 5)))).save(
        path := tmp_path / "policy.npz"
    )
    own, other = (pg_env.Positions(*game, 3, seed=0) for game in (("bremen", 5), ("usa", 3)))
    with pytest.raises(ValueError, match=r"cannot play USA.*network="):
        pg_env.load_policy(path).evaluate(other)
    for policy, positions in ((pg_env.load_policy(path), own), (pg_env.load_policy(path, Entities), other)):
        priors, chances = pickle.loads(pickle.dumps(policy)).evaluate(positions)
        np.testing.assert_array_equal(priors > 0, positions.action_mask())
        np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("observations if observations.sum() > 0 else -observations", "data-dependent"),
        ("observations - observations.mean(0)", "other outputs than torch"),
    ],
)
def test_a_network_that_cannot_be_frozen_is_refused_with_the_cause(tmp_path, body, cause):
    with pytest.raises(ValueError, match=f"cannot be frozen.*{cause}"):
        frozen(made(tmp_path, FLOATS.replace("observations.reshape(len(masks), -1)", body)))


def test_format_2_opens_from_the_file_that_it_names_even_if_it_cannot_be_frozen(tmp_path):
    module = made(tmp_path, FLOATS.replace(".tanh()", " * (1 if masks.any() else 2)"))
    (folder := tmp_path / "downloads").mkdir()
    (folder / "net.py").write_text(FLOATS)
    games = [{"board": ["germany", 1], "players": 4, "options": {}}]
    header = {
        "format": 2,
        "trained_on": "",
        "about": {},
        "families": [],
        "games": games,
        "network": module.spec,
    }
    state = {f"module.{name}": tensor.numpy() for name, tensor in module.inner.state_dict().items()}
    np.savez(path := folder / "policy.npz", header=json.dumps(header), **state)
    logits = logits_of(policy := pg_env.load_policy(path))
    assert len(pg_env.simulate("germany", [policy] * 4, 1, max_rounds=2)) == 1
    (tmp_path / "net.py").rename(tmp_path / "moved.py")
    with pytest.raises(ValueError, match=r"no file.*network="):
        pg_env.load_policy(path)
    np.testing.assert_array_equal(logits_of(pg_env.load_policy(path, f"{tmp_path / 'moved.py'}:Net")), logits)
    assert not (folder / "net.ran").exists()


@pytest.mark.parametrize(("name", "variant"), [("champion-1", "outpost"), ("ppo", "germany")])
def test_a_shipped_policy_keeps_its_weights_through_a_module(name, variant):
    policy, setups = pg_env.load_policy(name), setups_of((variant, 4))
    again = freeze(trainable(policy, setups, torch.float32), setups)
    ours, theirs = (one.contents()[1] for one in (again, policy.network))
    assert ours and all(np.array_equal(array, theirs[key]) for key, array in ours.items())
