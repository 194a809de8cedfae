"""Two players against the Trust, and the default starting cities. Outpost's Trust is tested with Outpost."""

import pytest
from rules.arranging import AREAS, buy, idle_until, play, position, see

from pg_env import Game

SIX_CITIES = "trust Essen, trust Duisburg, trust Münster, trust Dortmund, trust Osnabrück, trust Kassel"


def germany(players=2, **options):
    order = list(range(players))[::-1]
    return Game("germany", players, seed=0, deal={"order": order, "areas": AREAS["germany"][:3]}, **options)


def trust(game):
    return see(game, "trust")


def test_example_six_adjacent_houses():
    game = germany()
    assert len(game.legal_moves()) == 21
    neighbors = {"trust Duisburg", "trust Münster", "trust Dortmund", "trust Düsseldorf"}
    assert set(play(game.clone(), "trust Essen").legal_moves()) == neighbors
    play(game, SIX_CITIES)
    assert [seat for seat, _ in game.history()] == [1, 0, 0, 1, 1, 0]
    assert (see(game, "phase"), trust(game)["houses_left"]) == ("auctions", 10)
    assert "build Essen" not in idle_until(game, phase="building").legal_moves()


def test_example_the_trust_takes_the_second_space_of_a_new_city():
    game = play(position(players=2, phase="building", step=2), "build Nürnberg, pass")
    assert ("Nürnberg" in trust(game)["houses"], trust(game)["houses_left"]) == (True, 9)
    assert "build Nürnberg" not in game.legal_moves()
    game = play(position(players=2, phase="building", step=3), "build Nürnberg, pass")
    assert game.cost("build Nürnberg") == 20


def test_the_trusts_own_cities_open_in_step_2_and_take_no_more_of_its_houses():
    game = position(players=2, phase="building", step=2)
    move = f"build {trust(game)['houses'][0]}"
    assert game.cost(move) == 15
    assert trust(play(game, move))["houses_left"] == 10


def test_the_trust_runs_out_of_houses():
    game = play(position(players=2, phase="building", trust_houses=0), "build Nürnberg")
    assert "Nürnberg" not in trust(game)["houses"]


def test_it_takes_the_fourth_plant_once_after_the_replacement_is_drawn():
    game = buy(position(players=2), 13)
    assert trust(game)["plants"] == [16]
    assert trust(buy(game, 14))["plants"] == [16]


def test_it_takes_a_plant_when_the_first_player_opts_out():
    assert trust(play(position(players=2), "pass"))["plants"] == [15]


@pytest.mark.parametrize(("before", "after"), [([14, 30, 40], [15, 30, 40]), ([16, 30, 40], [16, 30, 40])])
def test_with_three_plants_it_only_trades_up(before, after):
    assert trust(play(position(players=2, plants=[[], [], before]), "pass"))["plants"] == after


def test_in_step_3_it_takes_the_biggest_and_plant_39_ends_nothing():
    game = play(position(players=2, step=3, market=[12, 13, 14, 15, 16, 39]), "pass")
    assert (trust(game)["plants"], see(game, "uranium_phased_out")) == ([39], False)


@pytest.mark.parametrize(("owned", "lowest"), [([], 12), ([30, 40, 42], 13)])
def test_in_europe_its_plant_counts_as_sold(owned, lowest):
    assert see(play(position("europe", 2, plants=[[], [], owned]), "pass, pass"), "market")[0] == lowest


@pytest.mark.parametrize(
    ("variant", "plants", "market", "taken"),
    [
        ("germany", [46], [9, 9, 9, 9], [2, 1, 0, 0]),
        ("germany", [46], [0, 9, 9, 9], [0, 3, 0, 0]),
        ("germany", [20, 21], [3, 9, 9, 9], [3, 2, 0, 0]),
        ("germany", ["flux"], [9, 0, 9, 9], [1, 0, 1, 1]),
        ("usa", [20], [1, 9, 9, 9], [1, 0, 0, 0]),
        ("europe", [22], [9, 9, 9, 9], [0, 2, 1, 0]),
    ],
)
def test_it_takes_one_run_of_fuel_from_the_market(variant, plants, market, taken):
    promos = [plant for plant in plants if plant == "flux"]
    game = position(variant, 2, "resources", plants=[[], [], plants], fuel_market=market, promos=promos)
    assert trust(game)["fuel"] == taken


def test_it_takes_fuel_between_the_players_and_returns_it_before_the_refill():
    game = position(players=2, phase="resources", plants=[[4], [8], [20]])
    assert (game.to_move, see(game, "fuel_market")[0]) == (1, 24)
    assert (play(game, "pass").to_move, see(game, "fuel_market")[0]) == (0, 21)
    assert see(idle_until(game, round=7), "fuel_market")[0] == 24


def test_bremens_trust_has_12_houses_and_starts_with_four():
    game = Game("bremen", 2, deal={"order": [1, 0], "areas": AREAS["bremen"][:3]})
    play(game, "trust Mitte, trust Walle, trust Häfen, trust Pusdorf")
    assert [seat for seat, _ in game.history()] == [1, 0, 0, 1]
    assert (see(game, "phase"), trust(game)["houses_left"]) == ("auctions", 8)


def test_in_bremen_it_fills_a_small_district():
    game = play(position("bremen", 2, "building", step=3), "build Seehausen, pass")
    assert "build Seehausen" not in game.legal_moves()


def offered_costs(game):
    costs = {city["name"]: city["spaces"][0] for city in game.board()["cities"]}
    return {costs[move.removeprefix("trust ")] for move in game.legal_moves()}


def test_manhattans_trust_starts_on_one_space_of_each_cost():
    game = Game("manhattan", 2, seed=0, deal={"order": [0, 1]})
    for seat, cost in [(0, 10), (1, 15), (1, 20), (0, 25), (0, 30), (1, 35)]:
        assert (game.to_move, offered_costs(game)) == (seat, {cost})
        game.play(game.legal_moves()[0])
    assert (see(game, "phase"), trust(game)["houses_left"]) == ("auctions", 10)


def test_example_on_manhattan_the_builder_places_its_house():
    game = position("manhattan", 2, "building")
    game.play(next(move for move in game.legal_moves() if game.cost(move) == 20))
    assert (game.to_move, offered_costs(game)) == (1, {20, 25})


def test_on_manhattan_no_house_is_placed_when_no_space_fits():
    game = position("manhattan", 2, "building", money=[50, 500])
    game.play(next(move for move in game.legal_moves() if game.cost(move) == 35))
    play(game, "trust M8, build M1, trust M2, build M3, trust M4, build M5")  # all six spaces of cost 40
    assert (see(game, "decision"), trust(game)["houses_left"]) == ("build", 7)


def test_on_manhattan_both_players_stay_after_the_discounted_plant():
    game = buy(position("manhattan", 2), 12)
    assert (see(game, "may_buy"), trust(game)["plants"]) == ([0, 1], [16])


def test_starting_cities_are_marked_in_player_order_and_open_to_anyone():
    game = play(germany(3, starting_cities=True), "mark Essen")
    assert "mark Essen" not in game.legal_moves()
    play(game, "mark Duisburg, mark Fulda")
    assert [seat for seat, _ in game.history()] == [2, 1, 0]
    idle_until(game, phase="building")
    assert set(game.legal_moves()) == {"build Essen", "build Duisburg", "build Fulda", "pass"}
    game.play("build Essen")
    assert set(see(game, "marked")) == {"Duisburg", "Fulda"}
    assert {"build Duisburg", "build Münster"} & set(game.legal_moves()) == {"build Münster"}


def test_from_step_2_anyone_builds_in_a_marked_city():
    game = position(phase="building", step=2, starting_cities=True, money=[50, 50, 500])
    for city in see(game, "marked"):
        game.play(f"build {city}")
    assert len(play(game, "pass").legal_moves()) == 22  # with no mark left, a first house goes anywhere


def test_a_mark_brings_the_trust_to_the_second_space():
    game = play(germany(starting_cities=True), SIX_CITIES)
    assert "mark Essen" not in game.legal_moves()
    play(game, "mark Köln, mark Fulda")
    assert trust(game)["houses_left"] == 8
    assert idle_until(game, phase="building").cost("build Köln") == 10
    assert trust(play(game, "build Köln"))["houses_left"] == 8
