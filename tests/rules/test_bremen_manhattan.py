"""The Bremen and Manhattan expansion."""

from collections import Counter

import pytest
from rules.arranging import MARKET, buy, idle_until, play, position, see

from pg_env import Game


def building_costs(game):
    return {city["name"]: city["spaces"][0] for city in game.board()["cities"]}


def test_example_district_costs():
    game = position("bremen", phase="building")
    assert game.cost("build Seehausen") == 8
    assert play(game, "build Seehausen").cost("build Gröpelingen") == 25


def test_example_a_small_district_has_two_spaces():
    game = play(position("bremen", phase="building", step=3), "build Findorff, pass")
    assert game.cost("build Findorff") == 14
    assert "build Findorff" not in play(game, "build Findorff, pass").legal_moves()


@pytest.mark.parametrize(("players", "step_2", "end"), [(2, 5, 13), (4, 5, 13), (5, 5, 12), (6, 4, 11)])
def test_bremens_deck_fuels_and_thresholds(players, step_2, end):
    game = Game("bremen", players)
    removed = {11, 17, 23, 28, 34, 36, 38, 39, 46} | ({31, 50} if players < 5 else set())
    every_plant = {*range(3, 41), 42, 44, 46, 50, "step3"}
    assert set(game.deal()["market"] + game.deal()["deck"]) == every_plant - removed
    assert see(game, "fuels", "fuel_prices") == (["coal", "oil", "garbage"], [1, 3, 3])
    after = [
        position("bremen", players, "bureaucracy", cities=[n]) for n in (step_2 - 1, step_2, end - 1, end)
    ]
    assert [see(game, "step") for game in after[:2]] == [1, 2]
    assert [game.to_move is None for game in after] == [False, False, False, True]


def test_example_transit():
    game = position("manhattan", 5, "building", houses=[["M37"], ["M41"]], order=[1, 2, 3, 4, 0])
    assert "build M41" not in game.legal_moves()
    assert game.cost("build M32") == 20  # next door
    assert game.cost("build M48") == 25  # through the taken M41
    assert game.cost("build M62") == 35  # through three spaces
    assert game.cost("build M46") == 30  # through two, as in the rulebook


@pytest.mark.parametrize(("players", "colors"), [(2, 2), (3, 2), (4, 1), (5, 0), (6, 0)])
def test_manhattans_set_up(players, colors):
    game = Game("manhattan", players)
    deal, costs = game.deal(), building_costs(game)
    one_color = [10, 10, 10, 15, 15, 15, 20, 20, 25, 25, 30, 30, 35, 35]
    assert Counter(costs[space] for space in deal["blocked"]) == Counter(one_color * colors)
    sockets = {*range(16, 41), 42, 44, 46, 50} - ({20, 22, 37} if players < 4 else set())
    assert max(deal["market"] + deal["deck"][:1]) <= 15
    assert sorted(deal["deck"][1:]) == sorted(sockets)
    assert see(game, "fuel_prices") == [3, 3, 6, 10]


def test_any_space_but_a_blocked_one_takes_a_first_house_at_its_own_cost():
    game = position("manhattan", phase="building")
    free = {space: cost for space, cost in building_costs(game).items() if space not in see(game, "blocked")}
    assert {move[6:]: game.cost(move) for move in game.legal_moves()[:-1]} == free


def test_the_buyer_of_the_discounted_plant_may_buy_again_or_pass_even_in_round_1():
    game = buy(position("manhattan", round=1), 12)
    assert (game.to_move, game.legal_moves()[-1]) == (0, "pass")
    assert see(buy(game, 13), "may_buy") == [1, 2]


def test_manhattan_stays_in_step_1_and_discards_two_plants():
    game = position("manhattan", phase="bureaucracy", cities=[12])
    assert see(game, "step", "market") == (1, [12, 13, 14, 15, 16, 18, 24, 25])
    assert sorted(see(game, "deck")["under"]) == [19, 21]


def test_the_first_depletion_shuffles_the_discards_for_the_second_draw():
    game = position("manhattan", phase="bureaucracy", deck=[3])
    assert see(game, "market")[:7] == [3, *MARKET[:6]]
    assert sorted(see(game, "market")[7:] + see(game, "deck")["unseen"]) == [19, 21]


def test_after_the_first_depletion_one_plant_goes_under_the_deck():
    game = buy(position("manhattan", deck=[24], under=[40, 42, 44]), 12)
    assert (see(game, "deck")["face_down"], see(game, "deck")["under"]) == (3, [])
    assert see(idle_until(game, round=7), "deck")["under"] == [24]


def test_the_second_depletion_removes_the_smallest_at_once_and_opens_the_market_next_round():
    game = buy(buy(position("manhattan", deck=[24], under=[40]), 12), 13)
    assert see(game, "current_market") == 4
    assert see(idle_until(game, round=7), "market", "current_market") == ([15, 16, 18, 19, 21, 24, 40], 7)


def test_play_goes_on_with_an_empty_market():
    game = buy(buy(position("manhattan", deck=[24], under=[40]), 12), 13)
    assert see(idle_until(game, round=15), "market", "may_buy") == ([], [])
