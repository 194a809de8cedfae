import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pg_env
from pg_env.cli import main

torch = pytest.importorskip("torch")
pytest.importorskip("sb3_contrib")

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator  # noqa: E402

from pg_env.agents.policy import Policy  # noqa: E402
from pg_env.agents.policy_inputs import PolicyInputs  # noqa: E402
from pg_env.training import checkpoints, network  # noqa: E402

TINY = {"hidden": [8], "envs": 8, "rollout_steps": 16, "batch_size": 64, "checkpoint_steps": 256}
TINY_FLAGS = [f"--set={name}={value}".replace("[8]", "8") for name, value in TINY.items()] + [
    "--eval-games=5"
]


def train(out, changes=None, **arguments):
    defaults = {"steps": 256, "eval_games": 5, "progress": False, "hyperparameters": TINY | (changes or {})}
    return pg_env.train(out=out, **defaults | arguments)


def weights(folder):
    with np.load(folder / "policy.npz") as file:
        return file["weight_0"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("variant", "players", "options"),
    [
        *((variant, 4, {}) for variant in pg_env.VARIANTS),
        ("germany", 2, {"promos": "all", "starting_cities": True, "bids": "all", "hidden_money": True}),
        ("outpost", 2, {}),
        ("europe", 6, {}),
    ],
)
def test_the_saved_policy_computes_what_the_network_does(variant, players, options, one_thread):
    layout = pg_env.SelfPlayEnv(variant, players, 1, **options).layout
    trained = network.Network(PolicyInputs(layout), [16, 16])
    trained.dtype = torch.float32
    for parameter in trained.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    shown = pg_env.demonstrations(variant, "heuristic", 1, players, seed=0, **options)
    log_probs, _ = trained(
        torch.tensor(trained.inputs(shown.observations)), torch.tensor(shown.action_masks).float()
    )
    logits = Policy(layout, trained.arrays(), {}).logits(shown.observations, shown.action_masks)
    np.testing.assert_allclose(log_probs.detach().exp(), torch.tensor(logits).softmax(dim=1), atol=1e-4)


def test_it_learns_to_beat_random_from_scratch(tmp_path):
    quick = {"hidden": [64], "envs": 256, "rollout_steps": 32, "batch_size": 1024, "checkpoint_steps": 10**6}
    run = train(tmp_path, quick, steps=300_000, opponents="random", eval_games=100)
    assert run.curve[0].high < 0.8 < run.result.low


def test_a_clone_plays_like_its_teacher(tmp_path):
    quick = {
        "hidden": [64],
        "envs": 128,
        "clone_share": 1,
        "clone_learning_rate": 0.01,
        "checkpoint_steps": 10**6,
    }
    run = train(tmp_path, quick, steps=200_000, clone="greedy", opponents="random", eval_games=100)
    shown = pg_env.demonstrations("germany", "greedy", games=5, seed=0)
    assert np.mean(run.policy.act(shown.observations, shown.action_masks) == shown.actions) > 0.75
    assert run.result.low > 0.8


def test_the_command_leaves_a_whole_run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = [
        "--variant=outpost",
        "--players=2",
        "--steps=512",
        "--seed=7",
        "--opponents=greedy,random",
        "--max-rounds=3",
    ]
    assert main(["train", *flags, *TINY_FLAGS, "--json"]) == 0
    out, progress = capsys.readouterr()
    record, folder = json.loads(out), tmp_path / "runs" / "outpost"
    assert (record["recipe"]["seed"], record["recipe"]["opponents"]) == (7, "greedy 50%, random 50%")
    assert record["versions"]["torch"] == torch.__version__
    assert [point["steps"] for point in record["curve"]] == [0, 256, 512]
    assert (record["result"]["truncated"], record["result"]["win_rate"]) == (5, 0)
    assert "256 steps" in progress
    assert pg_env.load_policy(folder / "policy.npz").about["result"] == record["result"]
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    logged = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert {"eval/win_rate", "rollout/ep_rew_mean", "train/approx_kl"} <= set(logged.Tags()["scalars"])


def test_a_seed_repeats_a_run_and_leaves_torch_as_it_was(tmp_path):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    a, b, other = (
        weights(train(tmp_path / name, seed=seed).folder) for name, seed in zip("abc", (1, 1, 2), strict=True)
    )
    assert np.array_equal(a, b) and not np.array_equal(a, other)
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads


def test_a_budget_in_minutes_ends_the_run(tmp_path):
    run = train(tmp_path, steps=None, minutes=0.005)
    assert run.result.seconds >= 0.3 and run.result.steps > 0


def test_an_interrupted_run_resumes_and_a_finished_one_stays(tmp_path):
    class Interrupts:
        calls_left = 1000

        def act(self, observations, masks):
            Interrupts.calls_left -= 1
            if Interrupts.calls_left == 0:
                raise KeyboardInterrupt
            return masks.argmax(axis=1)

    arguments = {"steps": 4096, "opponents": Interrupts, "evaluate_against": "greedy"}
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, {"checkpoint_steps": 2048}, **arguments)
    before = json.loads((tmp_path / "run.json").read_text())
    assert 0 < before["steps"] < 4096 and before["result"] is None
    run = train(tmp_path, {"checkpoint_steps": 2048}, **arguments)
    assert [point.steps for point in run.curve] == [0, 2048, 4096]
    trained, calls_left = weights(tmp_path), Interrupts.calls_left
    assert train(tmp_path, {"checkpoint_steps": 2048}, **arguments).result == run.result
    assert np.array_equal(weights(tmp_path), trained) and Interrupts.calls_left == calls_left


def test_a_failed_write_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def fill_the_disk(saved, file):
        file.write(b"half")
        raise OSError("No space left on device")

    train(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(torch, "save", fill_the_disk)
        train(tmp_path, steps=512)
    assert [point.steps for point in train(tmp_path, steps=512).curve] == [0, 256, 512]


def test_the_first_format_still_resumes(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "files" / "run-1", tmp_path / "run")
    recipe, before = json.loads((folder / "run.json").read_text())["recipe"], weights(folder)
    assert train(folder, recipe["hyperparameters"], steps=384).result.steps == 384
    assert 0 < np.abs(weights(folder) - before).max() < 0.05


def test_the_league_plays_its_newest_checkpoints(tmp_path, monkeypatch):
    opponents, act = [], Policy.act

    def spy(policy, observations, masks):
        if len(observations) > 1:  # the evaluations are of one game
            opponents.append(policy.about["steps"])
        return act(policy, observations, masks)

    monkeypatch.setattr(Policy, "act", spy)
    arguments = {"opponents": "league", "eval_games": 1, "changes": {"league_size": 2, "league_share": 1}}
    assert train(tmp_path, steps=768, **arguments).evaluated_against == "heuristic"
    assert [int(path.stem[5:]) for path in sorted((tmp_path / "league").iterdir())] == [512, 768]
    assert set(opponents) == {256, 512}
    opponents.clear()
    train(tmp_path, steps=896, **arguments)
    assert set(opponents) in ({512}, {768})


def test_another_runs_folder_is_left_alone(tmp_path):
    train(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="seed 0, not 1; epochs 1, not 2"):
        train(tmp_path, {"epochs": 2}, seed=1)
    with checkpoints.claim(tmp_path), pytest.raises(ValueError, match="another run is training"):
        train(tmp_path)
    assert contents(tmp_path) == before
    saved = torch.load(path := tmp_path / "checkpoint.pt")
    torch.save(saved | {"record": '{"format": 2}'}, path)
    with pytest.raises(ValueError, match="newer than this pg_env"):
        train(tmp_path)
    path.write_bytes(b"cut")
    with pytest.raises(ValueError, match="damaged"):
        train(tmp_path)
    path.unlink()
    with pytest.raises(ValueError, match=r"has a policy\.npz but no checkpoint"):
        train(tmp_path)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--minutes=1 --steps=5", "not both"),
        ("--minutes=nan", "minutes must be"),
        ("--steps=0", "steps must be"),
        ("--opponents=nobody", "unknown agent"),
        ("--clone=missing.npz", "no such file"),
        ("--variant=atlantis", "germany"),
        ("--seed=-1", "seed must be"),
        ("--eval-games=0", "eval_games must be"),
        ("--set=speed=9", "choose from hidden, envs"),
        ("--set=epochs", "NAME=VALUE"),
        ("--set=learning_rate=nan", "learning_rate"),
        ("--set=reward=cash", "win, rank, shaped"),
        ("--set=rollout_steps=1000000000", "GB"),
    ],
)
def test_bad_flags_get_one_line_and_no_folder(tmp_path, capsys, flags, message):
    assert main(["train", f"--out={tmp_path / 'run'}", *flags.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not (tmp_path / "run").exists()


def test_without_the_extra_it_says_how_to_install_it(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from pg_env.cli import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", program, "train", "--out", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 2 and 'pip install ".[train]"' in done.stderr
