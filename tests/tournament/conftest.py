import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

PRELUDE = """
import os, random, signal, sys, time
import numpy as np
import pg_env

GREEDY = pg_env.make_agent("greedy")
"""


@pytest.fixture
def agent_file(tmp_path):
    """Writes source, after some imports and GREEDY, to a file. Gives the file's path."""

    def write(source, name="mine.py"):
        (tmp_path / name).write_text(PRELUDE + textwrap.dedent(source))
        return tmp_path / name

    return write


@pytest.fixture
def games_in():
    return lambda folder: [json.loads(line) for line in (folder / "games.jsonl").read_text().splitlines()]


@pytest.fixture
def start():
    """Starts `pg-env tournament` as a process."""
    started = []

    def command(*arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", "pg_env", "tournament", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
        )
        started.append(process)
        return process

    yield command
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr("pg_env.tournament.run._plot", lambda *_: None)
