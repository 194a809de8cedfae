"""On a copy of the package, through its smallest kernel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pg_env

pytestmark = pytest.mark.skipif("NUMBA_DISABLE_JIT" in os.environ, reason="nothing is compiled")

SEED_OF_GAME = "from pg_env.engine.play import seed_of_game; print(seed_of_game(1, 2))"


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(Path(pg_env.__file__).parent, tmp_path / "pg_env", ignore=lambda *_: ["__pycache__"])
    return tmp_path


def run(folder, **variables):
    """Returns the kernel's result, and whether it was compiled."""
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-c", SEED_OF_GAME]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return int(done.stdout), "compiling" in done.stderr


def test_the_cache_is_used_until_a_callee_is_edited_or_it_is_damaged(copy):
    first, compiled = run(copy)
    assert compiled
    assert run(copy) == (first, False)
    for cached in copy.rglob("*.nb[ic]"):
        cached.write_bytes(cached.read_bytes()[:40])
    assert run(copy) == (first, True)
    callee = copy / "pg_env" / "engine" / "chance.py"
    callee.write_text(callee.read_text().replace("0xBF58476D1CE4E5B9", "0xBF58476D1CE4E5B7"))
    edited, compiled = run(copy)
    assert compiled
    assert edited != first


def test_it_works_with_nowhere_to_write(copy):
    # A file in each folder's place stops even root, whom permissions do not.
    for folder in [path for path in copy.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (copy / "home").touch()
    seed, compiled = run(copy, HOME=str(copy / "home"), XDG_CACHE_HOME=str(copy / "home"))
    assert (seed, compiled) == (pg_env.engine.play.seed_of_game(1, 2), True)
    assert not list(copy.rglob("*.nbi"))
