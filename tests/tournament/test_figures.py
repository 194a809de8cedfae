"""The statistics, against the per-game results and against known truths."""

import numpy as np
import pytest

import pg_env
from pg_env.cli import main
from pg_env.tournament.rates import Rates
from pg_env.tournament.ratings import RATED_GAMES, rate

pytestmark = pytest.mark.usefixtures("no_plots")


def interval_of(wins):
    """`wins` has a row for each deal."""
    rates = Rates(1)
    rates.add(np.arange(len(wins))[:, None], np.zeros(1, int), wins, np.ones(1, bool))
    return rates.interval(0)


def test_the_summary_follows_from_the_finished_games(tmp_path, games_in):
    agents = {"a": "greedy", "b": "greedy", "c": "heuristic"}
    # A limit that about half of the games reach.
    limit = int(np.median(pg_env.simulate("germany", [*agents.values(), "greedy"], 200, 0).rounds))
    summary = pg_env.run_tournament(agents, games=1500, max_rounds=limit, out=tmp_path)
    games = [game for game in games_in(tmp_path) if not game["truncated"]]
    assert 0 < len(games) == 1500 - summary["truncated"] < 1500
    names, ranks, order = (np.array([game[key] for game in games]) for key in ("agents", "ranks", "order"))
    shares = (ranks == 1) / (ranks == 1).sum(axis=1, keepdims=True)
    for agent in summary["agents"]:
        theirs = names == agent["name"]
        assert (agent["seats"], agent["seats"] + agent["truncated"]) == (theirs.sum(), 2000)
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


def test_a_tournament_of_truncated_games_has_no_rates(capsys):
    summary = pg_env.run_tournament(["greedy", "random"], games=8, max_rounds=1)
    assert summary["truncated"] == 8
    assert [(a["win_rate"], a["interval"], a["rating"]) for a in summary["agents"]] == [(None,) * 3] * 2
    assert main(["tournament", "greedy", "random", "--games=8", "--max-rounds=1"]) == 0
    assert "left out of these figures: 8 games" in capsys.readouterr().out


@pytest.mark.parametrize("deals", [10, 100])
@pytest.mark.parametrize("shared", [0.0, 0.9])
def test_intervals_cover_the_truth_when_a_deals_games_go_together(deals, shared):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        luck = np.where(
            random.random((deals, 4)) < shared, random.random((deals, 1)), random.random((deals, 4))
        )
        low, high = interval_of(luck < 0.3)
        covered.append(low <= 0.3 <= high)
    assert 0.93 < np.mean(covered) < 0.99


def test_replaying_a_game_adds_no_confidence():
    wins = np.random.default_rng(0).random((50, 1)) < 0.5
    assert interval_of(np.repeat(wins, 4, axis=1)) == pytest.approx(interval_of(wins))


def test_a_clean_sweep_still_has_an_interval():
    assert interval_of(np.ones((10, 4))) == pytest.approx([0.7225, 1], abs=1e-4)  # Wilson's, for 10 of 10


def test_ratings_find_the_order_and_grow_surer():
    random = np.random.default_rng(0)
    lineups = random.integers(0, 4, (600, 4))
    ranks = (-lineups - random.gumbel(size=lineups.shape)).argsort().argsort() + 1
    outcomes = list(zip(lineups.tolist(), ranks.tolist(), strict=True))
    few, (*many, absent) = rate(outcomes[:30], 4), rate(outcomes, 5)
    assert many == sorted(many)
    assert all(sure[1] < unsure[1] for sure, unsure in zip(many, few, strict=True))
    assert absent is None


def test_a_long_tournament_rates_a_sample():
    summary = pg_env.run_tournament(["greedy"], players=2, games=3 * RATED_GAMES)
    assert RATED_GAMES / 2 < summary["rated_games"] <= RATED_GAMES
    assert summary["agents"][0]["win_rate"] == pytest.approx(0.5)
