"""The notebooks and the example trainers, run small."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import children
import pytest

import pg_env
from pg_env.cli import main

ROOT = Path(__file__).parents[2]
SMALL = """
GAMES, MINUTES = 8, 0.01
HYPERPARAMETERS = {"hidden": [16], "envs": 16, "batch_size": 128, "checkpoint_steps": 2000}
"""


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """Child processes import this checkout, and write only to a temporary folder."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_pictures(path, elsewhere):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipykernel")
    if "training" in path.stem:
        pytest.importorskip("sb3_contrib")
    notebook = nbformat.read(path, as_version=4)
    (parameters,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    parameters.source += SMALL
    nbclient.execute(notebook, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum(any(kind.startswith("image/") for kind in output.get("data", {})) for output in outputs) >= 2


@pytest.mark.slow
def test_the_single_file_trainer_learns(one_thread):
    example = runpy.run_path(str(ROOT / "agents" / "self_play_ppo.py"))
    settings = example["Settings"](steps=400_000, envs=128, batch_size=1024, width=64)
    games = pg_env.simulate(
        "germany", [example["train"](settings), "random", "random", "random"], 100, seed=1
    )
    assert games.win_rates[0] > 0.8


def test_the_recurrent_trainer_replays_the_memory_that_it_played_with_and_is_an_agent(one_thread):
    torch = pytest.importorskip("torch")
    example = runpy.run_path(str(ROOT / "agents" / "recurrent_ppo.py"))
    settings = example["Settings"](steps=1, envs=2, rollout_steps=8, width=8, memory_size=4)
    network, games = example["train"](settings), example["SelfPlay"](settings, seed=1)
    games.play(network, 100)
    memories, rollout = games.play(network, 400)
    assert rollout.ended.any()
    memory = example["replay"](network, memories, rollout)
    _, guesses, _ = network(rollout.observations.flatten(0, 1), rollout.masks.flatten(0, 1), memory)
    assert torch.allclose(guesses, rollout.guesses.flatten(0, 1), atol=1e-5)
    played = pg_env.simulate(
        "germany", [network, *["greedy"] * 3], 2, seed=0, hidden_money=True, max_rounds=3
    )
    assert played.truncated.all()


@pytest.mark.slow
def test_the_recurrent_trainer_learns_to_guess_the_money(one_thread):
    example = runpy.run_path(str(ROOT / "agents" / "recurrent_ppo.py"))
    settings = example["Settings"](steps=200_000, width=32)
    untrained = example["Network"](example["SelfPlay"](settings, 0).envs.layout, settings)
    errors = [
        example["money_error"](network, settings, 300) for network in (untrained, example["train"](settings))
    ]
    assert errors[1] < errors[0] / 2


@pytest.mark.slow
def test_plain_maskable_ppo_learns(one_thread, tmp_path):
    pytest.importorskip("sb3_contrib")
    runpy.run_path(str(ROOT / "agents" / "maskable_ppo.py"))["train"](200_000).save(
        path := tmp_path / "model.zip"
    )
    assert pg_env.simulate("germany", [path, "random", "random", "random"], 100, seed=1).win_rates[0] > 0.5


@pytest.mark.slow
def test_the_alpha_zero_loop_learns(one_thread):
    example = runpy.run_path(str(ROOT / "agents" / "alpha_zero.py"))
    assert example["win_rate"](example["train"](iterations=25, games=128)) > 0.5


def test_the_sweep_leaves_runs_that_a_report_compares(tmp_path, capsys):
    pytest.importorskip("optuna")
    tuning = {"hidden": [8], "envs": 8, "rollout_steps": 16}
    sweep = runpy.run_path(str(ROOT / "agents" / "sweep.py"))["sweep"]
    sweep(
        tmp_path, 128, trials=2, seeds=2, hyperparameters=tuning, eval_games=2, max_rounds=3, progress=False
    )
    assert main(["report", *map(str, sorted(tmp_path.glob("[bd]*")))]) == 0
    report = capsys.readouterr().out
    assert report.count("seeds: 1, 2") == 2 and "learning_rate: 0.004" in report


def test_the_champions_recipe_leaves_out_the_boards_that_it_is_judged_on():
    recipe = runpy.run_path(str(ROOT / "agents" / "train_champion.py"))
    trained = {game.board()["name"] for game in recipe["classic_games"]()}
    unseen = {
        pg_env.Game(board).board()["name"] for board in (*recipe["HELD_OUT"], pg_env.generate_board(1000))
    }
    assert len(trained) == 82 and len(unseen) == 5 and not trained & unseen


def test_the_model_cards_script_runs(elsewhere):
    parts = ["--only", "calibration", "certain_wins", "outpost_steps"]
    with children.python(ROOT / "agents" / "judge_champion.py", "--games=8", *parts) as child:
        tables, errors = child.communicate()
    assert tables.count("| `champion` | ") == 2 and "| Brier score | 0." in tables, errors


@pytest.mark.slow
def test_the_rllib_example_trains_with_masks(elsewhere, tmp_path):
    """Its environment is strict, so an action outside the mask would end it. Ray stays on 127.0.0.1."""
    for module in ("torch", "ray", "tree", "lz4", "ormsgpack"):
        pytest.importorskip(module)
    flags = ["--iterations=1", "--batch-size=1200", "--env-runners=0", "--eval-games=4"]
    environment = os.environ | {"HOME": str(tmp_path)}  # RLlib makes ~/ray_results
    command = [sys.executable, ROOT / "agents" / "rllib_self_play.py", *flags]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=children.PATIENCE)
    assert re.search(r"1,200 steps\n.*against random: [\d.]+% wins in 4 games", done.stdout, re.S), (
        done.stderr
    )
