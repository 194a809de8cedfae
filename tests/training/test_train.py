import errno
import json
import shutil
import signal
import socket
from pathlib import Path

import numpy as np
import pytest
from children import python, wait_for

import pg_env
from pg_env.agents.opponents import Opponents
from pg_env.cli import main
from pg_env.support import files

torch = pytest.importorskip("torch")

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator  # noqa: E402

from pg_env.training import checkpoints, digests, opponents, ppo  # noqa: E402

FILES = Path(__file__).parent / "files"
QUICK = {"hidden": [64], "envs": 256, "rollout_steps": 32, "batch_size": 1024, "checkpoint_steps": 10**6}


def weights(folder):
    with np.load(folder / "policy.npz") as file:
        return next(file[name] for name in file if name.endswith("weight_0"))


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".lock"]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.mark.slow
def test_it_learns_to_beat_random_from_scratch(train, tmp_path):
    run = train(tmp_path, QUICK, steps=300_000, opponents="random", eval_games=100)
    assert run.curve[0].high < 0.8 < run.result.low


@pytest.mark.slow
def test_self_play_on_several_games_learns_to_beat_an_agent_that_it_never_met(train, tmp_path):
    games = {"variant": ["germany", "generated:0-1"], "players": [3, 4]}
    run = train(
        tmp_path, QUICK, steps=800_000, opponents="self", evaluate_against="greedy", eval_games=200, **games
    )
    assert run.curve[0].high < 0.3 < run.result.low
    assert pg_env.simulate("france", [run.policy, *["greedy"] * 4], 200, seed=0).win_rates[0] > 0.25


@pytest.mark.slow
def test_a_clone_plays_like_its_teacher(train, tmp_path):
    quick = QUICK | {"clone_share": 1, "clone_learning_rate": 0.01}
    run = train(tmp_path, quick, steps=200_000, clone="greedy", opponents="random", eval_games=100)
    shown = pg_env.demonstrations("germany", "greedy", games=5, seed=0, observation="choices")
    assert np.mean(run.policy.act(shown.observations, shown.action_masks) == shown.actions) > 0.75
    assert run.result.low > 0.8


def test_one_run_mixes_boards_players_itself_the_league_and_bots(tmp_path, capsys, tiny_flags):
    flags = "--variant=germany,generated:3-4 --players=2,5 --opponents=self,self,league,greedy --clone=greedy"
    assert main(["train", *flags.split(), "--steps=4000", f"--out={tmp_path}", *tiny_flags, "--json"]) == 0
    recipe = json.loads(capsys.readouterr().out)["recipe"]
    assert recipe["opponents"] == "self 50%, league 25%, greedy 25%"
    assert recipe["game"].startswith("Germany, ") and recipe["game"].endswith("; 2, 5 players")
    assert len(pg_env.simulate("usa", [tmp_path / "policy.npz", "greedy", "greedy"], 2)) == 2
    with pytest.raises(ValueError, match="plays the classic boards, but not Outpost"):
        pg_env.simulate("outpost", [tmp_path / "policy.npz", "greedy", "greedy"], 2)


@pytest.mark.parametrize(
    ("init", "variant"), [("champion", "germany"), ("champion", "outpost"), ("ppo", "germany")]
)
def test_init_starts_from_the_saved_weights(train, tmp_path, init, variant):
    run = train(tmp_path, {"learning_rate": 1e-9}, variant=variant, init=init, opponents=init)
    game, start = pg_env.Game(variant, seed=1), pg_env.load_policy(init)
    inputs = game.observe(None, start.observation), game.action_mask(start.observation).astype(bool)
    tensors = [torch.from_numpy(array[None]) for array in inputs]
    with torch.no_grad():  # Modules are in float32 on both sides, while the champion plays in int8.
        before, after = (torch.cat(policy.module()(*tensors), dim=1) for policy in (start, run.policy))
    np.testing.assert_allclose(after, before, atol=1e-3)


def test_the_trainers_network_learns_from_the_recent_table_and_plays_by_it(train, tmp_path):
    settings = {"init": "champion-2", "opponents": "league", "hidden_money": True, "max_rounds": 3}
    run = train(tmp_path, observation="choices+recent", **settings)
    assert run.record.recipe.observation == "choices+recent"
    policy = train(tmp_path, steps=384, **settings).policy
    assert weights(tmp_path)[len(pg_env.load_policy("champion-2").module().classic.weights[0]) :].any()
    shown = pg_env.demonstrations(agent=policy, games=1, seed=0, observation="choices+recent", max_rounds=3)
    inputs = shown.observations, shown.action_masks
    with torch.no_grad():
        expected = policy.module()(*map(torch.from_numpy, inputs)).logits
    np.testing.assert_allclose(policy.logits(*inputs), expected, atol=1e-3)
    with pytest.raises(ValueError, match=r"observation 'choices\+recent', not None"):
        train(tmp_path, observation="choices", **settings)


def test_diverged_weights_stop_the_run_and_leave_the_last_policy(train, tmp_path, monkeypatch):
    train(tmp_path)
    before, losses = weights(tmp_path), ppo.outcome_losses
    monkeypatch.setattr(ppo, "outcome_losses", lambda *given: [loss * np.nan for loss in losses(*given)])
    with pytest.raises(ValueError, match="diverged after 256 steps"):
        train(tmp_path, steps=1024)
    monkeypatch.undo()
    assert np.array_equal(weights(tmp_path), before)
    assert train(tmp_path, steps=512).result.steps == 512


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_resumes(tmp_path, tiny_flags, stop):
    command, record = ["train", f"--out={tmp_path}", *tiny_flags], tmp_path / "run.json"
    with python("-m", "pg_env", *command, "--steps=100000000") as child:
        wait_for(
            lambda: child.poll() is not None or (record.exists() and json.loads(record.read_text())["steps"])
        )
        child.send_signal(stop)
        assert "Traceback" not in child.communicate()[1]
    saved = checkpoints.RunFolder(tmp_path, 0).read().record
    assert main([*command, f"--steps={saved.steps + 128}"]) == 0
    resumed = json.loads(record.read_text())
    assert resumed["steps"] == saved.steps + 128 and resumed["curve"][1]["steps"] == 256


TWO_PROCESSES = """
import os, sys, numpy as np, torch, pg_env

class Net(torch.nn.Module):
    "It draws its weights from NumPy, has buffers, and has a head that only one process uses."
    observation = "choices"

    def __init__(self, layout):
        super().__init__()
        self.first = torch.nn.Parameter(torch.Tensor(np.random.randn(layout.observation_size, 8) / 25))
        self.norm = torch.nn.BatchNorm1d(8)
        self.head, self.spare = (torch.nn.Linear(8, layout.action_count + 1) for _ in range(2))

    def forward(self, observations, masks):
        hidden = self.norm(observations @ self.first)
        outputs = self.head(hidden)
        if self.training and os.environ["RANK"] == "1":
            outputs = outputs + self.spare(hidden)
        return outputs[:, 1:], outputs[:, 0]

tuning = {"envs": 8, "rollout_steps": 16, "batch_size": 64, "checkpoint_steps": 2048}
common = {"eval_games": 5, "opponents": {"self": 1, "league": 1}, "hyperparameters": tuning}
own = pg_env.train(out=f"{sys.argv[1]}/own", steps=4096, clone="greedy", **common)
try:
    pg_env.train(out=f"{sys.argv[1]}/own", seed=1, **common)
except ValueError as error:
    refusal = "seed 0, not 1" in str(error)
stop = lambda figures: figures["steps"] < 512
mine = pg_env.train(out=f"{sys.argv[1]}/mine", network=Net, callback=stop, **common)
with open(f"{sys.argv[1]}/{os.environ['RANK']}.txt", "w") as file:
    print(own.policy.digest, mine.policy.digest, mine.result.steps, refusal, file=file)
"""


@pytest.mark.slow
def test_two_processes_end_with_one_network(tmp_path):
    (script := tmp_path / "script.py").write_text(TWO_PROCESSES)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = [
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--local-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    with python(
        "-m", "torch.distributed.run", *flags, script, tmp_path, env={"GLOO_SOCKET_IFNAME": "lo"}
    ) as child:
        errors = child.communicate()[1]
        assert child.returncode == 0, errors
    saved = [pg_env.load_policy(tmp_path / run / "policy.npz").digest for run in ("own", "mine")]
    for rank in range(2):
        assert (tmp_path / f"{rank}.txt").read_text().split() == [*saved, "512", "True"]


def test_the_command_leaves_a_whole_run(tmp_path, tiny_flags, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = [
        "--variant=outpost",
        "--players=2",
        "--steps=512",
        "--seed=7",
        "--opponents=greedy,random",
        "--max-rounds=3",
        "--hidden-money",
        "--bids=all",
    ]
    assert main(["train", *flags, *tiny_flags, "--json"]) == 0
    out, progress = capsys.readouterr()
    record, folder = json.loads(out), tmp_path / "runs" / "outpost"
    assert (record["recipe"]["seed"], record["recipe"]["opponents"]) == (7, "greedy 50%, random 50%")
    assert "hidden_money=True" in record["recipe"]["game"] and "bids='all'" in record["recipe"]["game"]
    assert record["versions"]["torch"] == torch.__version__
    assert [point["steps"] for point in record["curve"]] == [0, 256, 512]
    assert record["result"]["truncated"] == 5
    assert "256 steps" in progress
    assert pg_env.load_policy(folder / "policy.npz").about["result"] == record["result"]
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    logged = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert {"eval/win_rate", "rollout/ep_rew_mean", "train/approx_kl"} <= set(logged.Tags()["scalars"])


def test_a_seed_repeats_a_run_and_leaves_torch_as_it_was(train, tmp_path):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    a, b, other = (
        weights(train(tmp_path / name, seed=seed).folder) for name, seed in zip("abc", (1, 1, 2), strict=True)
    )
    assert np.array_equal(a, b) and not np.array_equal(a, other)
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads


def test_a_budget_in_minutes_ends_the_run(train, tmp_path):
    run = train(tmp_path, steps=None, minutes=0.005)
    assert run.result.seconds >= 0.3 and run.result.steps > 0


def test_an_interrupted_run_resumes_and_a_finished_one_stays(train, tmp_path):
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
    finished, calls_left = contents(tmp_path), Interrupts.calls_left
    assert train(tmp_path, {"checkpoint_steps": 2048}, **arguments).result == run.result
    assert train(tmp_path, {"checkpoint_steps": 2048}, eval_games=7, **arguments).result.games == 7
    assert contents(tmp_path) == finished and Interrupts.calls_left == calls_left


def test_a_callback_watches_and_stops_a_run(train, tmp_path):
    seen = []
    run = train(tmp_path, steps=1024, callback=lambda figures: seen.append(figures) or figures["steps"] < 384)
    assert [(figures["steps"], "eval/win_rate" in figures) for figures in seen] == [
        (128, False),
        (256, True),
        (384, False),
    ]
    assert run.result.steps == 384 and "train/value_loss" in seen[0]
    with pytest.raises(ZeroDivisionError):
        train(tmp_path, steps=1024, callback=lambda figures: 1 / (640 - figures["steps"]))
    seen.clear()
    assert train(tmp_path, steps=1024, callback=seen.append).result.steps == 1024
    assert [figures["steps"] for figures in seen] == [768, 896, 1024]


def test_the_averaged_policy_lags_behind_the_network_and_resumes(train, tmp_path):
    def saved():
        checkpoint = torch.load(tmp_path / "checkpoint.pt")
        return checkpoint["network"]["weights.0"].numpy(), weights(tmp_path)

    train(tmp_path, {"averaging": 0.75}, steps=256)
    before = saved()[1]
    train(tmp_path, {"averaging": 0.75}, steps=384)
    network, averaged = saved()
    assert not np.allclose(network, averaged, atol=1e-6)
    np.testing.assert_allclose(averaged, 0.75 * before + 0.25 * network, atol=1e-7)


def test_truncated_games_are_ranked_as_they_stand(train, tmp_path):
    result = train(tmp_path, init="champion", opponents="random", max_rounds=4, eval_games=20).result
    assert result.truncated == 20 and result.win_rate > 0.5 and "20 of them truncated" in str(result)


@pytest.mark.parametrize("role", ["opponents", "evaluate_against", "clone", "init"])
def test_resuming_compares_contents_and_needs_only_the_folder(train, tmp_path, role):
    first, second = (train(tmp_path / str(seed), steps=1, seed=seed).policy for seed in (1, 2))
    first.save(path := tmp_path / "agent.npz")
    steps = train(tmp_path / "run", **{role: path}).result.steps
    second.save(path)
    for other in (path,) if role == "init" else (path, second):
        with pytest.raises(ValueError, match=f"holds a run with .*{role}"):
            train(tmp_path / "run", steps=steps + 1, **{role: other})
    path.unlink()
    first.save(moved := tmp_path / "moved.npz")
    for same in (path, moved):
        before, steps = steps, train(tmp_path / "run", steps=steps + 1, **{role: same}).result.steps
        assert steps > before


def test_users_agents_are_told_apart_by_their_code_and_their_data():
    class Linear:
        def __init__(self, weight):
            self.weights, self.random = np.full(3, weight), np.random.default_rng()

        def act(self, observations, masks):
            return masks.argmax(axis=1)

    def digest(agent):
        return digests.digest_of_agents(Opponents(agent, [pg_env.Game().raw.setup]))

    assert digest(Linear(1)) == digest(Linear(1)) != digest(Linear(2))
    names = ["champion", "champion:temperature=1", "search:policy=champion", "search", "greedy", "ppo"]
    assert len(set(map(digest, names))) == len(names)


def test_a_checkpoint_that_cannot_be_written_is_named(tmp_path, tiny_flags, capsys, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fill_the_disk)
    assert main(["train", f"--out={tmp_path}", "--steps=256", *tiny_flags]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "No space left" in line and "checkpoint.pt" in line


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_log_that_cannot_be_written_is_named(tmp_path, tiny_flags, capsys, monkeypatch):
    def open_logs_on_a_full_disk(path, mode):
        return open("/dev/full" if "a" in mode else path, mode)

    monkeypatch.setattr(files, "open", open_logs_on_a_full_disk, raising=False)
    assert main(["train", f"--out={tmp_path}", "--steps=256", *tiny_flags]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"[Errno {errno.ENOSPC}]" in line and "events.out.tfevents" in line


def test_a_report_groups_runs_over_their_seeds(train, tmp_path, capsys):
    folders = {"a": (1, 1), "b": (2, 1), "c": (1, 2)}
    runs = [
        train(tmp_path / name, {"epochs": epochs}, seed=seed, opponents="random", max_rounds=3)
        for name, (seed, epochs) in folders.items()
    ]
    before = contents(tmp_path)
    assert main(["report", *(str(run.folder) for run in runs), "--json"]) == 0
    pair, single = json.loads(capsys.readouterr().out)["groups"]
    assert (pair["seeds"], pair["settings"], single["settings"]) == ([1, 2], {"epochs": 1}, {"epochs": 2})
    assert pair["result"]["win_rate"] == pytest.approx(
        (runs[0].result.win_rate + runs[1].result.win_rate) / 2
    )
    assert pair["result"]["low"] < pair["result"]["high"] and len(pair["curve"]) == 2
    assert contents(tmp_path).items() > before.items() and (tmp_path / "curves.png").exists()
    assert main(["report", str(FILES / "run-1"), str(FILES / "run-2"), f"--plot={tmp_path / 'old.svg'}"]) == 0
    assert "entropy: 0.12" in capsys.readouterr().out
    assert main(["report", str(runs[0].folder), str(tmp_path / "d")]) == 2
    assert "run.json: cannot be read" in capsys.readouterr().err


def test_a_failed_write_keeps_the_last_checkpoint(train, tmp_path, monkeypatch):
    def fill_the_disk(saved, file):
        file.write(b"half")
        raise OSError("No space left on device")

    train(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(torch, "save", fill_the_disk)
        train(tmp_path, steps=512)
    assert [point.steps for point in train(tmp_path, steps=512).curve] == [0, 256, 512]


@pytest.mark.parametrize("sample", ["run-1", "run-2", "run-3", "run-4"])
def test_a_stored_run_still_resumes(train, tmp_path, sample):
    folder = shutil.copytree(FILES / sample, tmp_path / "run")
    recipe = json.loads((folder / "run.json").read_text())["recipe"]
    pg_env.load_policy(folder / "policy.npz").save(tmp_path / "policy.npz")
    before = weights(tmp_path)
    with pytest.raises(ValueError, match="other boards, values or options"):
        train(folder, recipe["hyperparameters"], steps=384, variant=pg_env.Game().board() | {"money": 60})
    assert train(folder, recipe["hyperparameters"], steps=384).result.steps == 384
    assert 0 < np.abs(weights(folder) - before).max() < 0.05
    assert [point.steps for point in train(folder, recipe["hyperparameters"], steps=512).curve] == [
        0,
        256,
        512,
    ]


def test_a_run_of_format_1_resumes_with_the_defaults_that_it_had(train, tmp_path):
    folder = shutil.copytree(FILES / "run-1", tmp_path / "run")
    saved = torch.load(folder / "checkpoint.pt")
    record = json.loads(saved["record"])
    tuning = record["recipe"]["hyperparameters"]
    tuning["entropy"] = 0.02
    torch.save(saved | {"record": json.dumps(record)}, folder / "checkpoint.pt")
    del tuning["entropy"]
    assert train(folder, tuning, steps=384).result.steps == 384


def test_a_stored_run_resumes_with_a_hyperparameter_that_a_new_one_would_refuse(train, tmp_path):
    folder = shutil.copytree(FILES / "run-3", tmp_path / "run")
    saved = torch.load(folder / "checkpoint.pt")
    record = json.loads(saved["record"])
    record["recipe"]["hyperparameters"]["league_size"] = 3
    torch.save(saved | {"record": json.dumps(record)}, folder / "checkpoint.pt")
    run = train(folder, {"league_size": 3}, steps=384)
    assert run.result.steps == 384 and [game.variant for game in run.record.games] == ["germany"]


def test_a_stored_run_resumes_against_a_class_that_holds_a_built_in_agent(train, tmp_path):
    class Wraps:
        def __init__(self, name="greedy"):
            self.inner = pg_env.make_agent(name)

        def choose(self, game):
            return self.inner.choose(game)

    folder = shutil.copytree(FILES / "run-3", tmp_path / "run")
    saved = torch.load(folder / "checkpoint.pt")
    record = json.loads(saved["record"])
    record["recipe"]["evaluate_against"] = "Wraps"
    record["recipe"]["digests"]["evaluate_against"] = "f05482839f26a1d0040cf5bd78c6d7a9"
    torch.save(saved | {"record": json.dumps(record)}, folder / "checkpoint.pt")
    assert train(folder, steps=384, evaluate_against=Wraps, eval_games=1).result.steps == 384
    with pytest.raises(ValueError, match="other weights or code than evaluate_against"):
        train(folder, steps=512, evaluate_against=Wraps("random"))


def test_the_league_plays_its_newest_checkpoints(train, tmp_path, monkeypatch):
    members, moves = [], opponents.League.moves

    def spy(league, batch, rows):
        member = league._member
        members.append(member.policy.about["steps"] if hasattr(member, "policy") else member.name)
        return moves(league, batch, rows)

    monkeypatch.setattr(opponents.League, "moves", spy)
    arguments = {"opponents": "league", "eval_games": 1, "changes": {"league_size": 2, "league_share": 1}}
    assert train(tmp_path, steps=768, **arguments).evaluated_against == "heuristic"
    assert [int(path.stem[5:]) for path in sorted((tmp_path / "league").iterdir())] == [512, 768]
    assert set(members) == {"heuristic", 256, 512}
    members.clear()
    train(tmp_path, steps=896, **arguments)
    assert set(members) in ({512}, {768})


def test_another_runs_folder_is_left_alone(train, tmp_path):
    train(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="seed 0, not 1; epochs 1, not 2"):
        train(tmp_path, {"epochs": 2}, seed=1)
    with (
        checkpoints.RunFolder(tmp_path, 0).claimed(),
        pytest.raises(ValueError, match="another run is training"),
    ):
        train(tmp_path)
    assert contents(tmp_path) == before
    saved = torch.load(path := tmp_path / "checkpoint.pt")
    torch.save(saved | {"record": '{"format": 5}'}, path)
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
        ("--players=3,many", "--players takes numbers"),
        ("--players=3,7", "players must be"),
        ("--variant=germany,outpost", "network of its own"),
        ("--variant=generated:0-99999999", "limit of 2,000"),
        ("--variant=generated:0-1999 --players=3,4", "at most 2,000"),
        ("--evaluate-on=outpost", "evaluate_on: the network plays the classic boards"),
        ("--evaluate-on=atlantis", "evaluate_on: "),
        ("--init=ppo --evaluate-on=usa", "cannot play USA"),
        ("--observation=entities", "this network reads 'choices'"),
        ("--observation=pixels", "unknown observation"),
        ("--init=ppo --observation=choices+recent", "this network reads 'floats'"),
        ("--init=greedy", "only a policy has weights"),
        ("--set=league_size=3", "league is not among the opponents"),
        ("--opponents=self --set=league_share=1", "league is not among the opponents"),
        ("--opponents=league --set=league_share=0 --set=league_size=3", "league_share is 0"),
        ("--set=clone_share=0.5", "no agent to clone"),
        ("--set=clone_learning_rate=0.1", "no agent to clone"),
        ("--set=one_opponent_share=1", "not drawn from a pool"),
        ("--variant=generated:5-1", "lower seed first"),
        ("--evaluate-against=self", "stay the same"),
        ("--init=missing.npz", "no such file"),
        ("--init=ppo --variant=usa", "trained on Germany"),
        ("--init=champion --set=hidden=8", "has hidden (256"),
        ("--init=champion --network=net.py:Net", "leave out `network`"),
        ("--network=missing.py:Net", "no file"),
        ("--network=json:loads", "not a subclass"),
        ("--set=epochs=1 --set=epochs=2", "two values"),
        ("--eval-games=100000000000", "GB"),
        ("--device=abacus", "device 'abacus' cannot be used"),
        ("--override=monney=3", "monney"),
    ],
)
def test_bad_flags_get_one_line_and_no_folder(tmp_path, capsys, flags, message):
    assert main(["train", f"--out={tmp_path / 'run'}", *flags.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not (tmp_path / "run").exists()


def test_without_the_extra_it_says_how_to_install_it(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from pg_env.cli import main; sys.exit(main())"
    with python("-c", program, "train", "--out", tmp_path) as child:
        assert 'pip install ".[train]"' in child.communicate()[1] and child.returncode == 2
