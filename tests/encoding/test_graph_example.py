"""The graph network in agents/."""

import runpy

import children
import pytest

import pg_env


@pytest.mark.slow
def test_it_learns_on_mixed_boards_and_wins_on_another():
    pytest.importorskip("torch")
    train = runpy.run_path(str(children.ROOT / "agents" / "graph_network.py"))["train"]
    before, after = (
        pg_env.simulate(
            pg_env.generate_board(7, cities=36), [train(steps), "random", "random", "random"], 100, seed=1
        ).win_rates[0]
        for steps in (0, 600_000)
    )
    assert (before < 0.05, after > 0.3) == (True, True), (before, after)
