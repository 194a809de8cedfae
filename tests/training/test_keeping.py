"""A run keeps what it has trained, and says what it did."""

import errno
import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest

import pg_env
from pg_env.agents.policies.policy import Policy

torch = pytest.importorskip("torch")

from pg_env.training import devices, distributed, networks  # noqa: E402

AGENT = """
FIRST = 0

class Agent:
    observation = "choices"

    def act(self, observations, masks):
        return masks.argmax(axis=1) * FIRST
"""


def stored(folder):
    return json.loads((folder / "run.json").read_text())


def steps_in(folder):
    checkpoint = json.loads(torch.load(folder / "checkpoint.pt")["record"])
    assert checkpoint["steps"] == stored(folder)["steps"]
    return checkpoint["steps"]


class Linear(torch.nn.Module):
    observation = "choices"

    def __init__(self, layout):
        super().__init__()
        self.layer = torch.nn.Linear(layout.observation_size, layout.action_count + 1)
        self.shift = 0.0

    def forward(self, observations, masks):
        outputs = self.layer(observations + self.shift)
        return outputs[:, 1:], outputs[:, 0]


def test_sigterm_saves_the_run_and_ends_the_program(train, tmp_path):
    def terminate(figures):
        if figures["steps"] == 384:
            os.kill(os.getpid(), signal.SIGTERM)

    with pytest.raises(SystemExit, match="143"):
        train(tmp_path, steps=1024, callback=terminate)
    assert steps_in(tmp_path) == pg_env.load_policy(tmp_path / "policy.npz").about["steps"] == 384
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_folder_without_flock_trains_and_resumes(train, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert [train(tmp_path, steps=steps).result.steps for steps in (128, 256)] == [128, 256]


@pytest.mark.parametrize(("role", "kept"), [("opponents", 128), ("evaluate_against", 256)])
def test_an_agent_that_fails_late_costs_no_steps(train, tmp_path, role, kept):
    class Fails:
        is_broken = False

        def act(self, observations, masks):
            return masks.argmin(axis=1) if Fails.is_broken else masks.argmax(axis=1)

    arguments = {"steps": 512, "evaluate_against": "greedy"} | {role: Fails}
    with pytest.raises(ValueError, match="is not legal"):
        train(tmp_path, callback=lambda figures: setattr(Fails, "is_broken", True), **arguments)
    assert steps_in(tmp_path) == kept
    Fails.is_broken = False
    assert [point.steps for point in train(tmp_path, **arguments).curve] == [0, 256, 512]


def test_a_network_that_training_would_make_unfreezable_is_refused_at_once(train, tmp_path):
    class Forgetful(Linear):
        def forward(self, observations, masks):
            if self.training:
                self.shift = self.shift + 0.5
            return super().forward(observations, masks)

    with pytest.raises(ValueError, match=r"cannot be frozen.*state dict"):
        train(tmp_path / "run", network=Forgetful)
    assert not (tmp_path / "run").exists()


def test_a_network_that_can_no_longer_be_frozen_keeps_its_weights(train, tmp_path, monkeypatch):
    def refuse(*_):
        raise ValueError("it cannot be frozen")

    def spoil(figures):
        monkeypatch.setattr(networks.ChoiceNetwork, "frozen", refuse)

    with pytest.raises(ValueError, match="cannot be frozen"):
        train(tmp_path, steps=1024, callback=spoil)
    assert steps_in(tmp_path) == 256
    monkeypatch.undo()
    assert train(tmp_path, steps=256).policy.about["steps"] == 256


def test_a_run_names_every_game_and_is_judged_on_others(train, tmp_path):
    boards = ["germany", "usa", "italy", "benelux", "brazil", "russia", "generated:3-4", "germany"]
    arguments = {"variant": boards, "players": 3, "max_rounds": 2, "evaluate_on": "france"}
    run = train(tmp_path, steps=128, **arguments)
    for record in (stored(tmp_path), pg_env.load_policy(tmp_path / "policy.npz").about):
        games = {game["variant"]: game for game in record["games"]}
        assert list(games) == [*boards[:6], "generated:3", "generated:4"]
        assert [games["germany"][key] for key in ("players", "options", "weight")] == [
            3,
            {"max_rounds": 2},
            2,
        ]
        assert [game["board"] for game in record["evaluation_games"]] == ["France"]
    assert "on France, 3 players" in repr(run)
    with pytest.raises(ValueError, match="evaluate_on 'France"):
        train(tmp_path, **arguments | {"evaluate_on": "quebec"})


def test_only_the_boards_of_evaluate_on_are_in_its_games(train, tmp_path):
    short = pg_env.Game("usa", 3, max_rounds=1)
    run = train(tmp_path, steps=128, evaluate_on=[short])
    assert run.result.truncated == run.result.games and run.curve[0].truncated == run.curve[0].games


def test_the_policy_of_each_checkpoint_is_kept_and_never_replaced(train, tmp_path):
    first = train(tmp_path, steps=384, keep_policies=True).policy
    run = train(tmp_path, steps=512, keep_policies=True)
    kept = {int(path.stem): pg_env.load_policy(path) for path in (tmp_path / "policies").iterdir()}
    assert sorted(kept) == [0, 256, 384, 512]
    assert all(policy.about["steps"] == steps for steps, policy in kept.items())
    assert (kept[384].digest, kept[512].digest) == (first.digest, run.policy.digest)


def test_an_agents_file_counts_as_a_whole_and_its_copy_stays(train, tmp_path):
    (source := tmp_path / "agent.py").write_text(AGENT)
    arguments = {"opponents": f"{source}:Agent", "max_rounds": 2}
    train(tmp_path / "run", steps=128, **arguments)
    (copy,) = (tmp_path / "run" / "inputs").iterdir()
    source.write_text(AGENT.replace("FIRST = 0", "FIRST = 1"))
    with pytest.raises(ValueError, match="other weights or code than opponents"):
        train(tmp_path / "run", **arguments)
    assert copy.read_text() == AGENT
    source.unlink()
    assert train(tmp_path / "run", **arguments).result.steps == 256


def test_a_file_in_several_roles_is_read_once(train, tmp_path, monkeypatch):
    path = train(tmp_path / "first", steps=1).folder / "policy.npz"
    reads = []
    read_bytes = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda file: reads.append(file) or read_bytes(file))
    roles = {"init": path, "opponents": [path] * 3, "evaluate_against": f"last={path}", "clone": str(path)}
    train(tmp_path / "second", steps=1, max_rounds=2, **roles)
    assert reads.count(path) == 1


@pytest.mark.parametrize(("bids", "expected"), [("ladder", False), ("all", True)])
def test_a_policy_knows_whether_it_was_trained_with_jump_bids(train, tmp_path, bids, expected):
    train(tmp_path, steps=128, bids=bids, opponents="self", max_rounds=2)
    assert pg_env.load_policy(tmp_path / "policy.npz").interface.jump_bids is expected


def test_threads_keep_to_the_cores_that_the_process_may_use(train, tmp_path, monkeypatch):
    monkeypatch.setattr("pg_env.training.run.core_count", lambda: 1)
    seen = []
    train(tmp_path, steps=128, threads=8, callback=lambda figures: seen.append(torch.get_num_threads()))
    assert seen == [1]


def test_a_run_on_the_cpu_seeds_no_other_device(train, tmp_path, monkeypatch):
    seeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeded.append)
    train(tmp_path, steps=128)
    assert seeded == []


def test_a_gpu_is_seeded_and_repeatable_only_during_the_run(monkeypatch):
    state = {"seed": "the program's"}
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: state["seed"])
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda seed, device: state.update(seed=seed))
    monkeypatch.setattr(torch.cuda, "manual_seed", lambda seed: state.update(seed=seed))
    with devices.own_torch(1, 7, torch.device("cuda")):
        assert state["seed"] == 7 and torch.are_deterministic_algorithms_enabled()
    assert state["seed"] == "the program's" and not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("has_nccl", [False, True])
def test_nccl_is_used_only_where_torch_has_it(monkeypatch, has_nccl):
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    assert distributed.Processes(torch.device("cuda", 0))._suits_nccl() is has_nccl


def test_a_policy_object_is_an_init_as_its_path_is(train, tmp_path):
    first = train(tmp_path / "first", steps=1)
    runs = [
        train(tmp_path / name, steps=128, init=init)
        for name, init in (("object", first.policy), ("path", first.folder / "policy.npz"))
    ]
    assert runs[0].policy.digest == runs[1].policy.digest != first.policy.digest
    np.testing.assert_equal(runs[0].record.recipe.digests, runs[1].record.recipe.digests)


def test_a_pool_and_a_dict_of_weights_are_one_to_a_run(train, tmp_path):
    file = tmp_path / "agent.py"
    file.write_text(AGENT)
    weights = {f"{file}:Agent": 1, "league": 2}
    pool = pg_env.OpponentPool(list(weights), list(weights.values()))
    clone = {"greedy": 1, "heuristic": 1}
    train(tmp_path / "run", opponents=pool, clone=clone, steps=128, max_rounds=2)
    file.unlink()
    assert [copy.read_text() for copy in (tmp_path / "run" / "inputs").iterdir()] == [AGENT]
    resumed = train(tmp_path / "run", opponents=weights, clone=clone, steps=128, max_rounds=2)
    assert resumed.record.recipe.clone == "greedy 50%, heuristic 50%"


def test_a_policy_that_counts_money_trains_on_as_one(train, tmp_path):
    network = pg_env.load_policy("champion-2").network
    counter = Policy(network, "a test", {}, counts_money=True)
    options = {"init": counter, "opponents": "self", "max_rounds": 3}
    hidden = train(tmp_path / "hidden", steps=128, hidden_money=True, **options)
    shown = train(tmp_path / "open", steps=128, **options)
    assert hidden.policy.counts_money and hidden.policy.digest == shown.policy.digest
    assert train(tmp_path / "hidden", steps=256, hidden_money=True, **options).policy.counts_money


def test_boards_to_judge_on_take_the_players_and_options_of_games(train, tmp_path):
    games = [pg_env.Game(board, 3, hidden_money=True, max_rounds=2) for board in ("usa", "italy")]
    (judged,) = train(tmp_path, variant=games, evaluate_on="germany", steps=128).record.evaluation_games
    assert (judged.players, judged.options) == (3, {"hidden_money": True, "max_rounds": 2})
    with pytest.raises(ValueError, match="give Game objects here too"):
        train(tmp_path, variant=[*games, pg_env.Game("usa", 3)], evaluate_on="germany")
