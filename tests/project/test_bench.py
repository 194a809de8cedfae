"""That the harness measures and reports. No test here judges a speed."""

import json
from pathlib import Path

import numpy as np
import pytest

from pg_env.bench.kernels import pick_at_random
from pg_env.bench.measures import JOBS, RATES, measures_here
from pg_env.bench.results import Benchmark, Measurement, share_of_limit
from pg_env.cli import main

QUICK = ["--seconds", "0.001", "--repeats", "3"]
MEASURES = [name for name in RATES if "heuristic" not in name]


def test_the_random_policy_is_uniform_over_each_mask():
    masks, actions = np.tile(np.int8([0, 1, 0, 0, 1, 1]), (3000, 1)), np.empty(3000, np.int64)
    pick_at_random(masks, 0, actions)
    assert np.bincount(actions) == pytest.approx(masks[0] * 1000.0, rel=0.1)


def test_a_run_is_printed_saved_plotted_and_compared(tmp_path, capsys):
    saved, faster, plot = tmp_path / "a.json", tmp_path / "b.json", tmp_path / "a.png"
    arguments = ["--variant", "bremen", "--players", "2", "--only", ",".join([*MEASURES, "entities_mixed"])]
    assert main(["bench", *QUICK, *arguments, "--out", str(saved), "--plot", str(plot)]) == 0
    table = capsys.readouterr().out
    assert (table.count("share of the limit"), table.count("vs leaves_by_game")) == (3, 1)
    assert plot.read_bytes().startswith(b"\x89PNG")
    run = json.loads(saved.read_text())
    assert {"processor", "cores", "numba", "pg_env"} <= run["machine"].keys()
    assert [result["name"] for result in run["results"]] == [
        *MEASURES,
        "entities_mixed",
        "observation_width",
        "entities_size",
    ]
    for result in run["results"][:-2]:
        assert result["median"] == sorted(result["samples"])[1] > 0

    run["results"][0]["median"] *= 2
    faster.write_text(json.dumps(run))
    assert main(["bench", "--compare", str(saved), str(faster), "--json"]) == 0
    assert [row["ratio"] for row in json.loads(capsys.readouterr().out)][:2] == [2, 1]
    assert main(["bench", "--compare", str(saved), str(faster)]) == 0
    assert "2.00" in capsys.readouterr().out
    assert main(["bench", "--compare", str(saved), str(plot)]) == 2


@pytest.mark.slow
def test_every_job_is_measured(capsys):
    jobs = [name for name in measures_here(cold_starts=False) if name in JOBS or name == "help"]
    arguments = ["--seconds", "0.001", "--repeats", "1", "--variant", "bremen", "--players", "3"]
    assert main(["bench", *arguments, "--only", ",".join(jobs), "--json"]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    assert [result["name"] for result in results if result["median"] > 0] == jobs


def test_the_limit_is_the_time_of_the_rules_plus_that_of_the_copy():
    rates = {"entities": 2, "rules_alone": 10, "copy_limit_entities": 40, "floats": 1}
    results = [
        Measurement(name=name, variant="usa", players=4, unit="steps/s", median=rates[name]) for name in rates
    ]
    run = Benchmark(format=1, machine={}, seconds=1, repeats=1, results=results)
    assert [share_of_limit(run, result) for result in results] == [0.25, None, None, None]


@pytest.mark.slow
def test_training_is_measured_with_the_share_of_its_network(capsys):
    pytest.importorskip("torch")
    assert main(["bench", *QUICK, "--only", "training", "--json"]) == 0
    rate, share = (result["median"] for result in json.loads(capsys.readouterr().out)["results"])
    assert rate > 0 < share < 100


def test_a_state_is_small_and_batches_grow_linearly(capsys):
    assert (
        main(["bench", *QUICK, "--variant", "germany", "--variant", "outpost", "--only", "memory", "--json"])
        == 0
    )
    results = json.loads(capsys.readouterr().out)["results"]
    classic, outpost = (result["median"] for result in results if result["name"] == "state")
    assert classic <= 4096
    assert outpost <= 4608
    for variant in ("germany", "outpost"):
        per_game = [r["median"] for r in results if (r["name"], r["variant"]) == ("batch_memory", variant)]
        assert per_game == pytest.approx([per_game[0]] * 3, rel=0.05)


def test_a_run_of_format_1_still_opens(capsys):
    sample = str(Path(__file__).with_name("bench_format_1.json"))
    assert main(["bench", "--compare", sample, sample, "--json"]) == 0
    assert [row["measure"] for row in json.loads(capsys.readouterr().out)] == ["simulate", "simulate_greedy"]


@pytest.mark.parametrize("option", [["--plot", "a.png"], ["--only", "simulate"], ["--repeats", "3"]])
def test_a_comparison_refuses_the_options_that_it_would_ignore(option, capsys):
    sample = str(Path(__file__).with_name("bench_format_1.json"))
    assert main(["bench", "--compare", sample, sample, *option]) == 2
    assert "--compare" in capsys.readouterr().err
