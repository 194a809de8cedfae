"""The deluxe rulebook: Europe and North America."""

import pytest
from rules.arranging import buy, idle_until, play, position, see

from pg_env import Game

EAST_COAST = [["New York N", "Pittsburgh"], ["Philadelphia", "Washington"]]
SMALL_MARKET = [6, 13, 14, 15, 16, 18, 19, 21]


@pytest.mark.parametrize(("variant", "prices"), [("europe", [2, 3, 3, 8]), ("north_america", [2, 3, 4, 9])])
def test_example_opening_prices(variant, prices):
    assert see(Game(variant), "fuels", "fuel_prices") == (["coal", "gas", "oil", "uranium"], prices)


@pytest.mark.parametrize(
    ("plant", "tokens"),
    [(20, ["coal"] * 6), (22, ["gas", "oil"] * 3), (4, ["coal"] * 4), (35, ["oil"] * 4), (31, []), (36, [])],
)
def test_example_storage(plant, tokens):
    game = position("europe", phase="resources", plants=[[], [], [plant]])
    for token in tokens:
        game.play(f"buy {token}")
    assert (see(game, "phase"), sum(see(game, "fuel")[2])) == ("building", len(tokens))


def test_example_plants_20_22_and_36_run():
    game = position("europe", phase="bureaucracy", plants=[[20, 22, 36]], fuel=[[3, 3, 1, 0]], cities=[6])
    assert game.legal_moves() == ["run 20", "run 22 gas gas gas", "run 22 gas gas oil", "run 36", "pass"]
    for move, income in [("run 20", 54), ("run 22 gas gas oil", 64), ("run 36", 64)]:
        assert see(play(game.clone(), f"{move}, pass"), "money")[0] == 50 + income


def test_example_building():
    game = position("north_america", phase="building", houses=EAST_COAST, order=[1, 2, 0])
    assert [game.cost(f"build {city}") for city in ("New York S", "Toronto", "Charlotte")] == [10, 21, 29]
    game = position("north_america", phase="building", houses=EAST_COAST, order=[1, 2, 0], step=2)
    assert [game.cost(f"build {city}") for city in ("Philadelphia", "Washington")] == [18, 22]
    assert see(play(game, "build Philadelphia, build Washington"), "money")[0] == 50 - 38


def test_example_a_sixth_city_removes_plant_6():
    game = position("north_america", 3, "building", market=SMALL_MARKET, cities=[0, 0, 5], plants=[[3, 4, 5]])
    game.play("build Toronto")
    assert (see(game, "market"), see(game, "plants")[0]) == ([13, 14, 15, 16, 18, 19, 21, 24], [3, 4, 5])


def test_example_income():
    game = position("europe", phase="bureaucracy", plants=[[10, 14, 21]], fuel=[[0, 2, 4, 2]], cities=[6])
    play(game, "run 10, run 14, run 21")
    assert (see(game, "money")[0], see(game, "fuel")[0]) == (50 + 73, [0, 1, 2, 1])


def test_example_refill():
    game = position("north_america", 5, "bureaucracy", fuel=[[10, 2, 1, 0]], fuel_market=[13, 16, 13, 2])
    assert see(game, "fuel_market", "fuel_prices") == ([17, 19, 17, 5], [3, 2, 2, 7])


@pytest.mark.parametrize(("step", "refill"), [(1, [5, 4, 5, 3]), (2, [8, 4, 3, 2]), (3, [5, 7, 6, 4])])
def test_example_refill_card_for_six(step, refill):
    game = position("north_america", 6, "bureaucracy", step=step, fuel_market=[0, 0, 0, 0])
    assert see(game, "fuel_market") == refill


def test_europe_has_nine_plants_and_no_discount():
    game = Game("europe", seed=0)
    market = see(game, "market")
    assert (len(market), see(game, "discounted"), game.cost(f"offer {market[0]}")) == (9, None, market[0])


def test_europe_replaces_the_lowest_plant_only_if_none_was_sold():
    assert see(play(position("europe"), "pass, pass, pass"), "market")[0] == 13
    assert see(play(position("europe"), "pass, pass, offer 15"), "market")[0] == 12


def test_europes_market_shrinks_in_step_2():
    game = position("europe", phase="bureaucracy", cities=[7])
    assert see(game, "market") == [13, 14, 15, 16, 18, 19, 21, 24]


def test_europe_has_six_plants_when_step_3_comes_first():
    game = position("europe", phase="bureaucracy", deck=["step3"])
    assert see(game, "step", "market") == (3, [14, 15, 16, 18, 19, 21])


def test_in_north_america_a_smaller_plant_ends_the_discount_and_stays():
    game = buy(position("north_america", deck=[5, 24]), 13)
    assert (see(game, "market")[:2], see(game, "discounted")) == ([5, 12], None)


def test_a_plant_too_small_for_the_market_leaves_the_discount():
    game = buy(position("north_america", deck=[5, 3, 24], cities=[5]), 13)
    assert see(game, "market", "discounted") == ([12, 14, 15, 16, 18, 19, 21, 24], 12)


def test_recharged_keeps_small_plants():
    game = play(position(phase="building", market=SMALL_MARKET, cities=[0, 0, 5]), "build Essen")
    assert see(game, "market") == SMALL_MARKET


def test_step_3_drawn_in_phase_4_is_resolved_at_once_and_begins_with_phase_5():
    given = {"market": SMALL_MARKET, "deck": ["step3"], "under": [40], "fuel_market": [0, 0, 0, 0]}
    game = play(position("north_america", 3, "building", step=2, cities=[0, 0, 5], **given), "build Toronto")
    assert see(game, "step", "market") == (2, [14, 15, 16, 18, 19, 21])
    assert see(idle_until(game, round=7), "market", "fuel_market") == ([15, 16, 18, 19, 21, 40], [2, 4, 3, 2])
