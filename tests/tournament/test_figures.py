"""The statistics, against the per-game results and against known truths."""

import tracemalloc
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

import pg_env
from pg_env.cli import main
from pg_env.tournament.entrants import enter
from pg_env.tournament.plans import Request, make_plan, setups_by_name
from pg_env.tournament.rates import Rates, binomial_interval
from pg_env.tournament.referee import Referee
from pg_env.tournament.results import Results
from pg_env.tournament.statistics import ratings_of, wilson_interval
from pg_env.tournament.summary import RATED_GAMES, Figures, Tally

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
    summary = pg_env.run_tournament(
        ["heuristic", "random"], players=2, games=40, max_rounds=3, fresh_deals=False
    )
    tables = (["heuristic", "random"], ["random", "heuristic"])
    stood = [pg_env.simulate("germany", t, 20, 0, max_rounds=3).win_rates[s] for s, t in enumerate(tables)]
    assert (summary["truncated"], summary["agents"][0]["win_rate"]) == (40, pytest.approx(np.mean(stood)))
    assert main(["tournament", "greedy", "random", "--games=8", "--max-rounds=1"]) == 0
    assert "ranked as they stood: 8 games" in capsys.readouterr().out


def rates_of(summary):
    """Every rate of a summary with its interval, by its place there."""
    found = {
        (key, index): (entry.get("win_rate", entry.get("ahead")), entry["interval"])
        for key in ("agents", "head_to_head", "seats", "first_order")
        for index, entry in enumerate(summary[key])
    }
    matrix = summary.get("cross_play", {"intervals": []})
    for row, intervals in enumerate(matrix["intervals"]):
        for column, interval in enumerate(intervals):
            if interval:
                found["cross_play", row, column] = matrix["win_rates"][row][column], interval
    return found


def coverages(agents, request, trials, monkeypatch):
    """How often each interval covers the rate of a long tournament, in short ones drawn from its blocks."""
    monkeypatch.setattr("pg_env.tournament.summary.ratings_of", lambda _, count: [None] * count)
    monkeypatch.setattr("pg_env.tournament.summary.nash_ranking", lambda *_: [])
    short, long = (
        make_plan(enter(agents), setups_by_name("germany", 4, {}), replace(request, games=games), None)
        for games in (request.games, 1920)
    )
    rows = Referee(long).play(long.schedule.numbers_of(np.arange(long.schedule.games))).rows
    blocks = rows.reshape(-1, long.schedule.block_size)
    numbers = short.schedule.numbers_of(np.arange(short.schedule.games))

    def rates(schedule, rows):
        figures = Figures(schedule)
        figures.add(rows)
        return rates_of(figures.summary())

    truths = {key: rate for key, (rate, _) in rates(long.schedule, rows).items()}
    hits = Counter()
    for drawn in np.random.default_rng(0).integers(
        len(blocks), size=(trials, len(numbers) // blocks.shape[1])
    ):
        sample = blocks[drawn].ravel()
        sample["game"] = numbers
        hits.update(
            key
            for key, (_, (low, high)) in rates(short.schedule, sample).items()
            if low <= truths[key] <= high
        )
    return {key: hits[key] / trials for key in truths}


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize(
    ("agents", "cross_play"),
    [
        (["heuristic", "greedy", "greedy", "greedy"], False),
        (["a=heuristic", "b=heuristic"], False),
        pytest.param(["a=greedy", "b=greedy", "heuristic"], False, marks=pytest.mark.slow),
        pytest.param(["heuristic", "greedy"], True, marks=pytest.mark.slow),
    ],
)
def test_each_interval_covers_the_truth_neither_too_seldom_nor_too_often(
    agents, cross_play, fresh, monkeypatch
):
    request = Request(games=240, fresh_deals=fresh, cross_play=cross_play)
    # On paired deals, equal entrants play the same game in each rotation, and so split every deal evenly.
    has_no_luck = not fresh and agents == ["a=heuristic", "b=heuristic"]
    for key, coverage in coverages(agents, request, 1500, monkeypatch).items():
        most = 1 if has_no_luck and key[0] in ("agents", "head_to_head") else 0.99
        assert 0.93 <= coverage <= most, key


def test_an_interval_covers_a_rare_win_too():
    games = 400
    ends = np.array([binomial_interval(wins / games, games) for wins in range(games + 1)])
    for truth in np.geomspace(1e-4, 0.5, 300):
        chances = binom.pmf(np.arange(games + 1), games, truth)
        assert chances[(ends[:, 0] <= truth) & (truth <= ends[:, 1])].sum() >= 0.93


def test_replaying_a_game_adds_no_confidence():
    wins = np.random.default_rng(0).random((50, 1)) < 0.5
    once, four_times = Rates(True, 1), Rates(True, 4)
    once.add(np.arange(50)[:, None], np.zeros(1, int), wins)
    four_times.add(np.arange(50)[:, None], np.zeros(4, int), wins)
    assert four_times.interval(0) == pytest.approx(once.interval(0))


def test_the_order_of_the_games_changes_no_figure(monkeypatch):
    monkeypatch.setattr("pg_env.tournament.summary.ROWS_AT_ONCE", 10)
    request = Request(games=240, fresh_deals=False)
    plan = make_plan(enter(["a=greedy", "b=greedy", "random"]), setups_by_name("usa", 2, {}), request, None)
    rows = Referee(plan).play(np.arange(237)).rows
    in_order, shuffled = Tally(plan.schedule), Tally(plan.schedule)
    in_order.add(Results(rows))
    for part in np.array_split(np.random.default_rng(0).permutation(rows), 30):
        shuffled.add(Results(part))
    assert shuffled.summary("") == in_order.summary("")


def test_on_fresh_deals_more_wins_never_lower_an_end_of_the_interval():
    agents = ["greedy", "heuristic", "heuristic", "heuristic"]
    rows = [pg_env.run_tournament(agents, games=100, seed=seed)["agents"][0] for seed in range(12)]
    ends = [row["interval"] for row in sorted(rows, key=lambda row: row["wins"])]
    assert len({row["wins"] for row in rows}) > 2
    assert (np.diff(ends, axis=0) >= 0).all()
    assert (np.diff([binomial_interval(wins / 30, 30) for wins in range(31)], axis=0) > 0).all()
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
