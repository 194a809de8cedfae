"""The notebooks and the example trainers, run small."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import pg_env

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


def test_the_single_file_trainer_learns(one_thread):
    example = runpy.run_path(str(ROOT / "agents" / "self_play_ppo.py"))
    settings = example["Settings"](steps=400_000, envs=128, batch_size=1024, width=64)
    games = pg_env.simulate(
        "germany", [example["train"](settings), "random", "random", "random"], 100, seed=1
    )
    assert games.win_rates[0] > 0.8


def test_the_rllib_example_trains_with_masks(elsewhere, tmp_path):
    """Its environment is strict, so an action outside the mask would end it. Ray stays on 127.0.0.1."""
    for module in ("torch", "ray", "tree", "lz4", "ormsgpack"):
        pytest.importorskip(module)
    flags = ["--iterations=1", "--batch-size=1200", "--env-runners=0", "--eval-games=4"]
    environment = os.environ | {"HOME": str(tmp_path)}  # RLlib makes ~/ray_results
    command = [sys.executable, ROOT / "agents" / "rllib_self_play.py", *flags]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert re.search(r"1,200 steps\n.*against random: [\d.]+% wins in 4 games", done.stdout, re.S), (
        done.stderr
    )
