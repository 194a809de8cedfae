import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from cases import play_randomly
from render.miser import Miser

import pg_env
from pg_env import Game, load_policy
from pg_env.cli import main
from pg_env.render.analysis import Slip, analyse
from pg_env.render.position import games_so_far


def test_the_costliest_move_comes_with_the_preferred_one():
    game = Game("bremen", 3, seed=0)
    for move in (game.legal_moves()[0], "bid 1", "pass", "bid 50"):
        game.play(move)
    payer = game.history()[-1][0]
    chances, slips = analyse(Miser(), game)
    assert chances[-1, payer] == pytest.approx(1 / 103)
    # Its chance was 1/3 before the bid. Passing would have made it more, which is not counted as lost.
    assert slips == [Slip(4, payer, "bid 50", "pass", pytest.approx(1 / 3 - 1 / 103))]


def test_no_hidden_card_is_seen():
    class Peeper(Miser):
        def evaluate(self, positions):
            priors, chances = super().evaluate(positions)
            tops = [positions.game(i).deal()["deck"][-2] for i in range(len(positions))]
            return priors, chances * np.array(tops)[:, None] / 50

    game = play_randomly(Game("germany", 3, seed=0), decisions=30)
    one, other = analyse(Peeper(), game), analyse(Peeper(), game.determinize(5))
    assert one.slips == other.slips != []
    assert (one.chances == other.chances).all()


def test_no_move_is_blamed_for_the_card_that_it_turns_up():
    class MarketWatcher(Miser):
        def evaluate(self, positions):
            priors, chances = super().evaluate(positions)
            sums = [sum(positions.game(i).snapshot()["market"]) for i in range(len(positions))]
            return priors, chances * np.array(sums)[:, None] / 100

    analyses = []
    for seed in range(4):
        game = Game("germany", 3, seed=0).determinize(seed)
        for move in (game.legal_moves()[0], "bid 50"):
            game.play(move)
        analyses.append(analyse(MarketWatcher(), game))
    assert len({analysis.chances[-1, 0] for analysis in analyses}) > 1
    assert all(analysis.slips == analyses[0].slips != [] for analysis in analyses)


@pytest.mark.parametrize("variant", ["usa", "outpost"])
def test_the_champion_analyses_a_whole_game(variant):
    game = play_randomly(Game(variant, 2, seed=0, max_rounds=6, hidden_money=True))
    chances, slips = analyse(load_policy("champion"), game)
    games = games_so_far(game)
    assert chances.sum(axis=1) == pytest.approx(np.ones(len(games)), abs=1e-4)
    assert chances[-1].argmax() == game.result()["winners"][0]
    assert max(Counter(slip.seat for slip in slips).values(), default=0) <= 2
    for slip in slips:
        assert (slip.seat, slip.played) == game.history()[slip.move - 1]
        assert slip.preferred in set(games[slip.move - 1].legal_moves()) - {slip.played}


@pytest.fixture
def replay(tmp_path, monkeypatch, capsys):
    """Runs the command, and gives its status, its output and the page's analysis."""
    monkeypatch.chdir(tmp_path)
    play_randomly(Game(seed=0), decisions=20).save("game.json")

    def run(*flags):
        status, page = main(["replay", "game.json", *flags]), Path("game.html")
        data = page.exists() and re.search(r'json">(.*)</script>', page.read_text(encoding="utf-8"))
        return status, "".join(capsys.readouterr()), data and json.loads(data[1])["analysis"]

    return run


def test_the_analysis_is_by_the_policy_named_or_by_none(replay):
    load_policy("champion").save("mine.npz")
    by_default, by_mine = replay()[2], replay("--analyse", "mine.npz")[2]
    assert (by_default["policy"], len(by_default["chances"][3])) == ("champion", 21)
    assert by_mine == by_default | {"policy": "mine.npz"}
    assert replay("--no-analyse") == (0, "Wrote game.html. Open it in a browser.\n", None)


def test_a_policy_without_chances_gets_the_page_without_them(replay):
    status, printed, analysis = replay("--analyse", "ppo")
    assert (status, analysis) == (0, None)
    assert re.match("The page has no analysis by ppo: .*no chances of winning", printed)
    with pytest.raises(ValueError, match="no chances of winning"):
        analyse(pg_env.make_agent("greedy"), Game())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--analyse", "gone.npz"], "no such file"), (["--analyse", "champion", "--no-analyse"], "not both")],
)
def test_a_wrong_policy_is_refused_and_no_page_is_written(flags, cause, replay):
    status, printed, analysis = replay(*flags)
    assert (status, analysis, cause in printed) == (2, False, True)
