"""`analyse`, and the review of a whole game that the replay page shows."""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from cases import Case, play_randomly
from render.miser import Miser

import pg_env
from pg_env import Game, load_policy
from pg_env.agents.analysis import analyse_turns
from pg_env.cli import main

CHAMPION = pg_env.make_agent("champion-1")  # It never changes, and it can let a win go.
analyse, review = (partial(function, policy=CHAMPION.policy) for function in (pg_env.analyse, pg_env.review))


def until(game, stop):
    while not stop(game):
        game.play(CHAMPION.choose(game))
    return game


def at(decision, from_round):
    return lambda game: game.snapshot()["decision"] == decision and game.snapshot()["round"] >= from_round


def wins_at_once(game, move):
    trial = game.clone()
    trial.play(move)
    return trial.to_move is None and trial.result()["winners"] == [game.to_move]


@pytest.mark.parametrize("case", [Case("usa", 2, {"promos": "all"}), Case("outpost", 5, {})], ids=str)
def test_it_gives_legal_moves_best_first_and_repeats_for_a_seed(case):
    game = case.game()
    for decisions in (0, 17, 23, 31, 40):
        before = play_randomly(game, decisions=decisions).snapshot()
        found = analyse(game, playouts=48)
        assert found == analyse(game, playouts=48) != analyse(game, playouts=48, seed=1)
        assert (
            {moves[0] for moves in game.choices()}
            <= {each["move"] for each in found}
            <= {*game.legal_moves()}
        )
        assert [each["chance"] for each in found] == sorted((each["chance"] for each in found), reverse=True)
        assert all(0 <= each["chance"] <= 1 and 0 <= each["error"] < 0.3 for each in found)
        assert game.snapshot() == before


def test_it_uses_neither_the_deck_nor_hidden_money():
    game = until(Game("germany", 3, seed=0, hidden_money=True), at("offer", 3))
    other = game.clone()
    other.raw.make_up_secrets(np.array([5]))
    other.raw.states["money"] = game.raw.states["money"] + 40 * (np.arange(6) != game.to_move)
    assert game.deal() != other.deal()
    assert analyse(game, playouts=40) == analyse(other, playouts=40)


def test_the_error_is_that_of_the_chance():
    game = until(Game(seed=1), at("bid", 4))
    runs = [
        next(a for a in analyse(game, playouts=32, seed=seed) if a["move"] != "pass") for seed in range(30)
    ]
    assert 0.6 < np.std([run["chance"] for run in runs]) / np.mean([run["error"] for run in runs]) < 1.6


def test_a_gross_overbid_is_judged_and_caught():
    game = until(Game(seed=0), at("bid", 3))
    highest = [move for move in game.legal_moves() if move != "pass"][-1]
    found = analyse(game, [highest], playouts=192)
    assert found[-1]["move"] == highest and found[0]["chance"] - found[-1]["chance"] > 0.05
    game.play(highest)
    seen = []
    chances, (worst, *_) = review(game, progress=lambda *figures: seen.append(figures))
    assert (worst.move, worst.played) == (len(game.history()), highest) and worst.loss > 3 * worst.error
    assert worst.better in {each["move"] for each in found[:-1]}
    assert chances.shape == (len(game.history()) + 1, 4) and np.allclose(chances.sum(axis=1), 1, atol=1e-4)
    assert len(seen) > 1 and seen == sorted(seen) and seen[-1][0] == seen[-1][1]


def test_a_wasted_purchase_is_caught_as_one_mistake():
    game = until(Game(seed=2), at("buy", 2))
    position, seat = game.clone(), game.to_move
    while game.to_move == seat and at("buy", 2)(game):
        game.play(max(game.legal_moves(), key=game.cost))
    before = len(position.history())
    (mistake,) = [each for each in review(game).mistakes if each.position >= before]
    assert (mistake.move, mistake.position, mistake.seat) == (before + 1, before, seat)
    assert mistake.played_moves == tuple(move for _, move in game.history()[before:])
    for move in mistake.better_moves:
        assert position.to_move == seat
        position.play(move)
    assert position.to_move != seat


def turn_of_building(seed):
    """Return a position, and the two or more houses that the champion builds there before it passes."""
    game = Game(seed=seed)
    while True:
        position, moves = until(game, at("build", 2)).clone(), []
        while game.to_move == position.to_move and at("build", 2)(game):
            moves.append(CHAMPION.choose(game))
            game.play(moves[-1])
        if len(moves) > 2 and moves[-1] == "pass":
            return position, moves[:-1]


def mistakes_in(position, moves):
    game = Game.from_snapshot(position.snapshot(), seed=0)
    for move in moves:
        if game.to_move == position.to_move and at("build", 2)(game) and move in game.legal_moves():
            game.play(move)
    return review(game).mistakes


def test_a_change_of_order_is_never_a_mistake():
    for seed in range(3):
        position, houses = turn_of_building(seed)
        for mistake in mistakes_in(position, [*reversed(houses), "pass"]):
            assert {*mistake.better_moves} - {"pass"} != {*mistake.played_moves} - {"pass"}
        lines = analyse_turns(position, [*houses, "pass"], CHAMPION.policy, playouts=64)
        assert [line["moves"] for line in lines if line["played"]] == [[*houses, "pass"]]
        assert len({frozenset(line["moves"]) - {"pass"} for line in lines}) == len(lines) > 2


def test_one_house_too_many_is_one_mistake_and_the_advice_is_to_skip_it():
    position, houses = turn_of_building(0)
    table = position.snapshot()
    table["money"][position.to_move] += 60
    position = Game.from_snapshot(table, seed=0)
    after = position.clone()
    for house in houses:
        after.play(house)
    dearest = max(after.legal_moves(), key=after.cost)
    (mistake,) = mistakes_in(position, [dearest, *houses, "pass"])
    assert mistake.played_moves[:2] == (dearest, houses[0]) and dearest not in mistake.better_moves


def test_bidding_on_and_on_is_one_mistake_with_a_grade():
    game = Game("germany", 3, seed=0)
    for move in (game.legal_moves()[0], "bid 20", "bid 25", "pass", "bid 30", "bid 35", "bid 40", "bid 45"):
        game.play(move)
    mistakes = review(game).mistakes
    assert sorted(each.seat for each in mistakes) == sorted(seat for seat, _ in game.history()[1:3])
    for each in mistakes:
        assert each.grade == (
            "blunder" if each.loss >= 0.15 else "mistake" if each.loss >= 0.07 else "inaccuracy"
        )


def test_a_missed_win_is_caught_and_the_search_takes_it():
    for seed in range(100):
        game = Game("bremen", 2, seed=seed)
        until(
            game,
            lambda g: g.to_move is None or any(wins_at_once(g, m) for m in g.legal_moves() if "build" in m),
        )
        if game.to_move is not None and analyse(game, playouts=48)[-1]["chance"] < 0.8:
            break
    best, *_, worst = analyse(game, playouts=48)
    assert (best["chance"], best["error"]) == (1, 0)
    searched, search = game.clone(), pg_env.make_agent("search:policy=champion-1,playouts=4")
    while searched.to_move is not None:
        searched.play(search.choose(searched))
    assert searched.result()["winners"] == [game.to_move]
    game.play(worst["move"])
    ends = [each.position + len(each.played_moves) for each in review(game, playouts=64).mistakes]
    assert len(game.history()) in ends


def test_no_move_is_blamed_for_the_card_that_it_turns_up():
    reviews = []
    for seed in range(3):
        game = Game("germany", 3, seed=0).determinize(seed)
        for move in (game.legal_moves()[0], "bid 50"):
            game.play(move)
        reviews.append(review(game))
    assert len({each.chances[-1, 0] for each in reviews}) > 1
    assert all(each.mistakes == reviews[0].mistakes != [] for each in reviews)


def test_a_users_evaluator_can_judge():
    game = Game("bremen", 3, seed=0)
    game.play(game.legal_moves()[0])
    found = analyse(game, ["bid 50"], policy=Miser(), playouts=12, phases=0)
    assert (found[-1]["move"], found[-1]["chance"]) == ("bid 50", pytest.approx(1 / 103))


def test_bad_input_is_refused_and_a_finished_game_has_no_moves():
    for arguments, cause in [
        ({"moves": ["bid 3"]}, "cannot play 'bid 3'"),
        ({"moves": "pass"}, "must be a list"),
        ({"playouts": 7}, "8 or more"),
        ({"policy": "ppo"}, "no chances of winning"),
    ]:
        with pytest.raises(ValueError, match=cause):
            analyse(Game(seed=0), **arguments)
    assert analyse(play_randomly(Game(seed=0, max_rounds=1))) == []
    assert review(Game(seed=0)).mistakes == []


@pytest.fixture
def replay(tmp_path, monkeypatch, capsys):
    """Runs the command, and gives its status, its output and the page's analysis."""
    monkeypatch.chdir(tmp_path)
    play_randomly(Game(seed=0), decisions=20).save("game.json")

    def run(*flags):
        status, page = main(["replay", "game.json", *flags]), Path("game.html")
        data = page.exists() and re.search(r'json">(.*)</script>', page.read_text(encoding="utf-8"))
        return status, "".join(capsys.readouterr()), data and json.loads(data[1]).get("analysis")

    return run


def test_the_analysis_is_by_the_policy_named_or_by_none(replay):
    load_policy("champion").save("mine.npz")
    by_default, by_mine = replay()[2], replay("--analyse", "mine.npz")[2]
    assert (by_default["policy"], len(by_default["chances"][3])) == ("champion", 21)
    assert by_mine == by_default | {"policy": "mine.npz"}
    assert replay("--no-analyse") == (0, "Wrote game.html. Open it in a browser.\n", None)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--analyse", "gone.npz"], "no such file"),
        (["--analyse", "ppo"], "no chances of winning"),
        (["--analyse", "champion", "--no-analyse"], "not both"),
    ],
)
def test_a_wrong_policy_is_refused_and_no_page_is_written(flags, cause, replay):
    status, printed, analysis = replay(*flags)
    assert (status, analysis, cause in printed) == (2, False, True)
