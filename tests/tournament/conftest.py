import json
import textwrap
from contextlib import ExitStack

import children
import pytest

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
    with ExitStack() as stack:
        yield lambda *words: stack.enter_context(children.python("-m", "pg_env", "tournament", *words))


@pytest.fixture
def no_plots(monkeypatch):
    for name in ("save_plots", "save_cross_play"):
        monkeypatch.setattr(f"pg_env.tournament.plots.{name}", lambda *_: None)
