"""The statistics, against the per-game results and against known truths."""

import tracemalloc

import numpy as np
import pytest

import pg_env
from pg_env.cli import main
from pg_env.tournament.statistics import ratings_of, wilson_interval
from pg_env.tournament.summary import RATED_GAMES

pytestmark = pytest.mark.usefixtures("no_plots")


def test_the_summary_follows_from_all_the_games(tmp_path, games_in):
    agents = {"a": "greedy", "b": "greedy", "c": "heuristic"}
    # A limit that about half of the games reach.
    limit = int(np.median(pg_env.simulate("germany", [*agents.values(), "greedy"], 200, 0).rounds))
    summary = pg_env.run_tournament(agents, games=1500, max_rounds=limit, out=tmp_path)
    games = games_in(tmp_path)
    assert 0 < summary["truncated"] == sum(game["truncated"] for game in games) < 1500
    names, ranks, order = (np.array([game[key] for game in games]) for key in ("agents", "ranks", "order"))
    shares = (ranks == 1) / (ranks == 1).sum(axis=1, keepdims=True)
    for agent in summary["agents"]:
        theirs = names == agent["name"]
        assert agent["seats"] == theirs.sum() == 2000
        assert agent["win_rate"] == pytest.approx(shares[theirs].mean())
        assert agent["mean_rank"] == pytest.approx(ranks[theirs].mean())
        assert agent["interval"][0] < agent["win_rate"] < agent["interval"][1]
    assert [seat["win_rate"] for seat in summary["seats"]] == pytest.approx(shares.mean(axis=0))
    by_order = np.mean([share[seats] for share, seats in zip(shares, order, strict=True)], axis=0)
    assert [place["win_rate"] for place in summary["first_order"]] == pytest.approx(by_order)
    assert len(summary["head_to_head"]) == 6
    for pair in summary["head_to_head"]:
        met = (names == pair["agent"])[:, :, None] & (names == pair["opponent"])[:, None, :]
        lead = (ranks[:, None, :] - ranks[:, :, None])[met]
        assert pair["ahead"] == pytest.approx(np.mean((lead > 0) + (lead == 0) / 2))


def test_truncated_games_are_ranked_as_they_stand(capsys):
    summary = pg_env.run_tournament(["heuristic", "random"], players=2, games=40, max_rounds=3)
    tables = (["heuristic", "random"], ["random", "heuristic"])
    stood = [pg_env.simulate("germany", t, 20, 0, max_rounds=3).win_rates[s] for s, t in enumerate(tables)]
    assert (summary["truncated"], summary["agents"][0]["win_rate"]) == (40, pytest.approx(np.mean(stood)))
    assert main(["tournament", "greedy", "random", "--games=8", "--max-rounds=1"]) == 0
    assert "ranked as they stood: 8 games" in capsys.readouterr().out


@pytest.mark.parametrize("fresh", [False, True])
def test_intervals_cover_the_truth(fresh):
    agents = ["heuristic", "greedy", "greedy", "greedy"]
    parts = pg_env.run_tournament(agents, games=4000, seed=999)["agents"]
    runs = [pg_env.run_tournament(agents, games=40, seed=seed, fresh_deals=fresh) for seed in range(60)]
    ends = np.array([run["agents"][0]["interval"] for run in runs])
    assert np.mean((ends[:, 0] <= parts[0]["win_rate"]) & (parts[0]["win_rate"] <= ends[:, 1])) > 0.9


def test_more_wins_never_lower_an_end_of_the_interval():
    agents = ["greedy", "heuristic", "heuristic", "heuristic"]
    rows = [pg_env.run_tournament(agents, games=100, seed=seed)["agents"][0] for seed in range(12)]
    ends = [row["interval"] for row in sorted(rows, key=lambda row: row["wins"])]
    assert len({row["wins"] for row in rows}) > 2
    assert (np.diff(ends, axis=0) >= 0).all()
    assert (np.diff([wilson_interval(wins / 30, 30) for wins in range(31)], axis=0) > 0).all()
    assert wilson_interval(1, 10) == pytest.approx([0.7225, 1], abs=1e-4)


def test_many_entrants_take_little_memory():
    tracemalloc.start()
    try:
        pg_env.run_tournament({str(number): "random" for number in range(256)}, games=1024, max_rounds=1)
        assert tracemalloc.get_traced_memory()[1] < 100 << 20
    finally:
        tracemalloc.stop()


def test_ratings_find_the_order_and_grow_surer():
    random = np.random.default_rng(0)
    lineups = random.integers(0, 4, (600, 4))
    ranks = (-lineups - random.gumbel(size=lineups.shape)).argsort().argsort() + 1
    outcomes = list(zip(lineups.tolist(), ranks.tolist(), strict=True))
    few, (*many, absent) = ratings_of(outcomes[:30], 4), ratings_of(outcomes, 5)
    assert many == sorted(many)
    assert all(sure[1] < unsure[1] for sure, unsure in zip(many, few, strict=True))
    assert absent is None


def test_a_long_tournament_rates_a_sample():
    summary = pg_env.run_tournament(["greedy"], players=2, games=3 * RATED_GAMES)
    assert RATED_GAMES / 2 < summary["rated_games"] <= RATED_GAMES
    assert summary["agents"][0]["win_rate"] == pytest.approx(0.5)
