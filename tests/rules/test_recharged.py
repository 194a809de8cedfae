"""The Recharged rulebook, on Germany and the USA: its worked examples, then its rules by phase."""

from collections import Counter
from itertools import combinations_with_replacement, product

import pytest
from rules.arranging import buy, idle_to_end, idle_until, play, position, see

from pg_env import Game, make_agent

RUHR = [["Essen", "Münster"], ["Düsseldorf", "Köln"]]


def costs(game, *cities):
    return [game.cost(f"build {city}") for city in cities]


def test_example_opening_prices():
    assert see(Game("germany"), "fuel_prices") == [1, 3, 6, 14]


@pytest.mark.parametrize(
    ("plant", "fuel", "room"), [(14, "garbage", 4), (3, "oil", 4), (5, "coal", 4), (5, "oil", 4)]
)
def test_example_storage(plant, fuel, room):
    game = position(phase="resources", plants=[[], [], [plant]])
    play(game, ", ".join([f"buy {fuel}"] * room))
    assert see(game, "phase") == "building"
    assert sum(see(game, "fuel")[2]) == room


@pytest.mark.parametrize("plant", [13, 33])
def test_example_ecological_plants_store_nothing(plant):
    assert see(position(phase="resources", plants=[[plant]]), "phase") == "building"


def test_example_a_hybrid_stores_four_in_all():
    game = position(phase="resources", plants=[[], [], [5]])
    assert game.legal_moves() == ["buy coal", "buy oil", "pass"]
    play(game, "buy coal, buy oil, buy coal, buy oil")
    assert see(game, "phase") == "building"


def test_example_plants_14_5_and_33_run():
    game = position(phase="bureaucracy", plants=[[5, 14, 33]], fuel=[[2, 2, 4, 0]], cities=[6], step=2)
    hybrid = {"run 5 coal coal", "run 5 coal oil", "run 5 oil oil"}
    assert set(game.legal_moves()) == hybrid | {"run 14", "run 33", "pass"}
    for moves, income in [("run 5 coal oil", 22), ("run 14", 33), ("run 33", 54)]:
        assert see(play(game.clone(), f"{moves}, pass"), "money")[0] == 50 + income
    assert "run 14" not in play(game, "run 14").legal_moves()


@pytest.mark.parametrize("variant", ["germany", "north_america"])
def test_example_player_order(variant):
    game = position(variant, 4, "bureaucracy", cities=[4, 5, 5, 6], plants=[[40], [15], [17], [3]])
    assert see(idle_until(game, phase="auctions"), "order") == [3, 2, 1, 0]


def test_example_building_in_step_1():
    anna = position(phase="building", houses=RUHR, order=[1, 2, 0])
    assert costs(anna, "Duisburg", "Dortmund", "Aachen") == [10, 12, 21]
    assert not {"build Düsseldorf", "build Essen"} & set(anna.legal_moves())
    assert costs(position(phase="building", houses=RUHR, order=[0, 2, 1]), "Duisburg") == [12]


def test_example_building_in_step_2():
    anna = position(phase="building", houses=RUHR, order=[1, 2, 0], step=2)
    assert costs(anna, "Düsseldorf", "Köln") == [17, 21]
    assert see(play(anna, "build Düsseldorf, build Köln"), "money")[0] == 50 - 36


def test_example_income():
    game = position(phase="bureaucracy", plants=[[7, 10, 15]], fuel=[[8, 6, 0, 0]], cities=[6])
    play(game, "run 7, run 10, run 15")
    assert (see(game, "money")[0], see(game, "fuel")[0]) == (50 + 73, [4, 3, 0, 0])


def test_example_refill():
    game = position("germany", 5, "bureaucracy", fuel=[[6, 2, 1, 0]], fuel_market=[14, 16, 8, 2])
    assert see(game, "fuel_market", "fuel_prices") == ([18, 20, 11, 4], [3, 2, 5, 10])


@pytest.mark.parametrize(
    ("players", "areas", "boxed", "step_2", "end"),
    [(2, 3, 6, 7, 18), (3, 3, 8, 7, 17), (4, 4, 4, 7, 17), (5, 5, 0, 7, 15), (6, 5, 0, 6, 14)],
)
@pytest.mark.parametrize("variant", ["germany", "usa", "europe", "north_america"])
def test_what_the_number_of_players_decides(variant, players, areas, boxed, step_2, end):
    deal = Game(variant, players).deal()
    assert (len(deal["areas"]), len(deal["market"] + deal["deck"])) == (areas, 43 - boxed)
    assert max(deal["market"] + deal["deck"][: variant != "europe"]) <= 15
    assert deal["deck"][-1] == "step3"
    after = {
        cities: position(variant, players, "bureaucracy", cities=[cities])
        for cities in (step_2 - 1, step_2, end - 1, end)
    }
    assert [see(game, "step") for game in after.values()][:2] == [1, 2]
    assert [game.to_move is None for game in after.values()] == [False, False, False, True]


def test_only_the_current_market_is_offered_and_the_lowest_plant_costs_1():
    game = position()
    assert game.legal_moves() == ["offer 12", "offer 13", "offer 14", "offer 15", "pass"]
    assert [game.cost(f"offer {plant}") for plant in (12, 13)] == [1, 13]


def test_the_opening_bid_cannot_be_passed():
    assert play(position(), "offer 14").legal_moves() == [f"bid {amount}" for amount in range(14, 51)]


def test_bidding_goes_clockwise_and_an_outbid_player_offers_again():
    game = play(position(order=[1, 0, 2]), "offer 14, bid 14")
    assert game.to_move == 2
    play(game, "pass, bid 20, bid 21")
    assert (game.to_move, game.legal_moves()[0]) == (0, "bid 22")
    play(game, "bid 30, pass")
    assert see(game, "money", "plants", "to_move", "may_buy") == ([20, 50, 50], [[14], [], []], 1, [1, 2])


def test_the_last_player_pays_the_minimum_without_a_bid():
    assert see(play(position(), "pass, pass, offer 15"), "money") == [50, 50, 35]


def test_round_1_has_no_opting_out_and_ends_in_a_new_order():
    game = position(round=1)
    assert "pass" not in game.legal_moves()
    for plant in (13, 15, 14):
        buy(game, plant)
    assert see(game, "order") == [1, 2, 0]


def test_in_round_1_a_player_who_can_afford_nothing_passes():
    assert see(position(round=1, money=[0, 50, 50]), "to_move", "may_buy") == (1, [1, 2])


def test_tied_players_keep_their_order():
    assert see(position(phase="bureaucracy", order=[2, 0, 1]), "order") == [2, 0, 1]


def test_a_plant_drawn_below_the_discount_leaves_with_the_token():
    game = buy(position(deck=[3, 4, 24]), 13)
    assert see(game, "market", "discounted") == ([4, 12, 14, 15, 16, 18, 19, 21], None)
    assert see(play(game, "pass, pass"), "market")[:2] == [4, 12]


def test_an_unsold_discounted_plant_is_replaced():
    assert see(play(position(), "pass, pass, pass"), "market") == [13, 14, 15, 16, 18, 19, 21, 24]


def test_a_fourth_plant_scraps_an_old_one_and_fuel_is_dropped_before_the_draw():
    game = buy(position(plants=[[5, 6, 21]], fuel=[[4, 4, 2, 0]]), 13)
    assert game.legal_moves() == ["scrap 5", "scrap 6", "scrap 21"]
    supply = see(play(game, "scrap 5"), "fuel_supply")
    assert game.legal_moves() == ["drop coal", "drop oil"]
    assert len(see(game, "market")) == 7
    play(game, "drop oil, drop oil, drop oil, drop coal")
    assert (see(game, "fuel")[0], len(see(game, "market"))) == ([3, 1, 2, 0], 8)
    assert see(game, "fuel_supply") == [supply[0] + 1, supply[1] + 3, *supply[2:]]


def test_a_scrap_gives_up_only_fuel_that_the_scrapped_plant_burns():
    game = play(buy(position(plants=[[4, 5, 6]], fuel=[[6, 2, 2, 0]]), 13), "scrap 4")
    assert (see(game, "fuel")[0], see(game, "decision")) == ([2, 2, 2, 0], "offer")


def test_fuel_is_bought_in_reverse_order_at_rising_prices():
    game = position(phase="resources", plants=[[4], [8], [10]], fuel_market=[4])
    play(game, "buy coal, buy coal, pass, buy coal, buy coal")
    assert see(game, "money", "phase") == ([50, 34, 35], "building")


def test_usa_sells_coal_at_8_while_the_supply_lasts():
    game = position("usa", phase="resources", plants=[[], [], [20]], fuel=[[22]], fuel_market=[0])
    play(game, "buy coal, buy coal")
    assert (see(game, "money")[2], see(game, "phase")) == (34, "building")


@pytest.mark.parametrize(("variant", "uranium"), [("germany", 2), ("usa", 3)])
def test_buying_plant_39_ends_the_uranium_refill_in_germany(variant, uranium):
    game = buy(position(variant, market=[12, 39, 40, 42, 44, 46, 50]), 39)
    assert see(idle_until(game, round=7), "fuel_market")[3] == uranium


@pytest.mark.parametrize(("step", "prices"), [(1, []), (2, [15]), (3, [15, 20])])
def test_each_step_opens_one_more_space_even_to_a_first_house(step, prices):
    game = play(position(players=4, phase="building", step=step), "build Essen, pass")
    for price in prices:
        assert costs(game, "Essen") == [price]
        play(game, "build Essen, pass")
    assert "build Essen" not in game.legal_moves()


def test_a_player_has_20_houses():
    game = play(position(phase="building", cities=[0, 0, 19], money=[50, 50, 500]), "build Essen")
    assert game.to_move == 1


def test_a_player_who_powers_nothing_earns_10():
    assert see(position(phase="bureaucracy", cities=[3]), "money") == [60, 60, 60]


def test_the_highest_plant_goes_under_the_deck():
    game = position(phase="bureaucracy")
    assert (see(game, "market"), see(game, "deck")["under"]) == ([12, 13, 14, 15, 16, 18, 19, 24], [21])


def test_step_2_replaces_the_lowest_plant_and_changes_the_refill():
    game = position(phase="bureaucracy", cities=[7], fuel_market=[0, 0, 0, 0])
    assert see(game, "market", "fuel_market") == ([13, 14, 15, 16, 18, 19, 21, 25], [5, 3, 2, 1])


def test_step_3_drawn_in_phase_2_begins_with_phase_3():
    game = buy(position(step=2, deck=["step3"], under=[40]), 12)
    assert see(game, "step", "step3_drawn", "current_market") == (2, True, 4)
    play(buy(game, 13), "pass")
    assert see(game, "step", "market", "current_market") == (3, [15, 16, 18, 19, 21, 40], 6)


def test_step_3_drawn_in_phase_5_refills_by_step_2():
    game = position(phase="bureaucracy", step=2, deck=["step3"], fuel_market=[0, 0, 0, 0])
    assert see(game, "step", "market", "fuel_market") == (3, [13, 14, 15, 16, 18, 19], [5, 3, 2, 1])


def test_step_3_before_step_2_makes_both_market_changes():
    game = position(phase="bureaucracy", deck=["step3"])
    assert see(game, "step", "market") == (3, [14, 15, 16, 18, 19, 21])


def test_step_3_drawn_as_step_2_starts_leaves_that_phase_in_step_2():
    game = position(phase="bureaucracy", cities=[7], deck=["step3"], under=[40], fuel_market=[0, 0, 0, 0])
    assert see(game, "step", "market", "fuel_market") == (3, [14, 15, 16, 18, 19, 40], [5, 3, 2, 1])
    assert see(game, "deck")["under"] == [21]


@pytest.mark.parametrize(("deck", "market"), [([40], [13, 14, 15, 16, 18, 40]), ([], [13, 14, 15, 16, 18])])
def test_step_3_removes_the_lowest_plant_each_round(deck, market):
    assert see(position(phase="bureaucracy", step=3, deck=deck), "market") == market


def test_the_game_ends_without_income_and_the_most_cities_powered_win():
    plants, fuel = [[50], [20, 25, 46], [44]], [[0, 0], [5, 3], [0, 0]]
    game = position(phase="building", cities=[17, 16, 3], plants=plants, fuel=fuel, money=[50, 20, 30])
    result = idle_to_end(game)
    assert (result["powered"], result["winners"], result["money"]) == ([6, 16, 3], [1], [50, 20, 30])


@pytest.mark.parametrize(("money", "winners"), [([5, 6, 9], [1]), ([6, 6, 9], [0, 1])])
def test_money_breaks_a_tie_and_a_full_tie_is_shared(money, winners):
    game = position(phase="bureaucracy", cities=[17, 4, 9], plants=[[33], [37], [13]], money=money)
    assert game.result()["winners"] == winners


@pytest.mark.parametrize(
    ("plants", "fuel", "warehouse", "runs"),
    [
        ([3, 5], [4, 4], 0, ["run 5 coal coal"]),
        ([3, 5], [3, 4], 0, ["run 5 coal coal", "run 5 coal oil"]),
        ([3, 5], [2, 4], 0, ["run 5 coal coal", "run 5 coal oil", "run 5 oil oil"]),
        ([3, 5], [4, 4], 1, ["run 5 coal coal", "run 5 coal oil", "run 5 oil oil"]),
        ([3, 5, 12], [8, 4], 0, ["run 5 coal coal"]),
    ],
)
def test_a_hybrid_burns_only_tokens_that_can_lie_on_it(plants, fuel, warehouse, runs):
    game = position(phase="bureaucracy", plants=[plants], fuel=[fuel], warehouse=warehouse)
    assert [move for move in game.legal_moves() if move.startswith("run 5")] == runs


def fits(tokens, stores):
    """By trying every arrangement. A store is its room and the fuels that it takes."""
    if not tokens:
        return True
    return any(
        fits(tokens[1:], [*stores[:i], (room - 1, fuels), *stores[i + 1 :]])
        for i, (room, fuels) in enumerate(stores)
        if room and tokens[0] in fuels
    )


@pytest.mark.parametrize(("plants", "warehouse"), [([9, 29, 6], 0), ([9, 29, "flux"], 0), ([9, 29], 1)])
def test_the_runs_are_those_that_some_arrangement_allows(plants, warehouse):
    fuels, barred = ["coal", "oil", "garbage", "uranium"], 0
    kinds = {
        6: (1, ["garbage"]),
        9: (1, ["oil"]),
        29: (1, fuels[:2]),
        "flux": (3, fuels),
    }
    for holding in product(range(0, 7, 2), range(4), (0, 1, 3), (0, 2)):
        tokens = Counter(dict(zip(fuels, holding, strict=True)))
        stores = {card: (2 * kinds[card][0], kinds[card][1]) for card in plants} | {0: (3 * warehouse, fuels)}
        if not any(holding[:2]) or not fits([*tokens.elements()], [*stores.values()]):
            continue
        game = position(
            phase="bureaucracy", plants=[plants], fuel=[holding], warehouse=warehouse, promos="all"
        )
        for card in {29, "flux"}.intersection(plants):
            burns, takes = kinds[card]
            for mix in combinations_with_replacement(takes, burns):
                is_held = Counter(mix) <= tokens
                left = [*(tokens - Counter(mix)).elements()], [*(stores | {card: (burns, takes)}).values()]
                is_legal = is_held and fits(*left)
                assert (f"run {card} {' '.join(mix)}" in game.legal_moves()) == is_legal
                barred += is_held and not is_legal
    assert barred


def test_running_another_plant_first_frees_a_hybrid_of_its_tokens():
    game = position(phase="bureaucracy", plants=[[3, 5, 12]], fuel=[[8, 4]])
    assert "run 5 oil oil" in play(game, "run 12 coal coal").legal_moves()


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("run 5 oil oil", "with oil oil on plant 5 seat 0's other tokens would have no room"),
        ("run 18.", "there is no card '18.'"),
        ("run 13", "seat 0 does not own plant 13"),
        ("run 4", "it takes 2 coal, and seat 0 holds 0"),
        ("run 5 oil coal", "in the board's order of fuels, as in 'run 5 coal oil'"),
        ("run 3 oil", "its move is 'run 3'"),
    ],
)
def test_a_refused_run_says_why(move, reason):
    plants, fuel = ([3, 4], [0, 4]) if move == "run 4" else ([3, 5], [4, 4])
    with pytest.raises(ValueError, match=reason):
        position(phase="bureaucracy", plants=[plants], fuel=[fuel]).play(move)


@pytest.mark.parametrize(("plants", "fuel"), [([3, 5], [2, 2]), ([4, 5], [2, 2]), ([3, 5, 12], [4, 2])])
def test_the_heuristic_leaves_each_plant_its_fuel(plants, fuel):
    game = position(phase="bureaucracy", plants=[plants], fuel=[fuel], cities=[5], money=[0])
    agent = make_agent("heuristic")
    while see(game, "phase") == "bureaucracy":
        game.play(agent.choose(game))
    assert see(game, "fuel")[0] == [0, 0, 0, 0]
