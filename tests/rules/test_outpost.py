"""Outpost's rulebook, on the stand-in's cards."""

import pytest
from rules.arranging import OUTPOST_DECK, buy, idle_until, play, position, see

from pg_env import Game

DATA_LIBRARY, ECOPLANTS, NODULE, ROBOTS, OUTPOST, LABORATORIES, MOON_BASE = 8, 11, 21, 28, 30, 38, 42


def outpost(phase="auctions", players=3, **given):
    return position("outpost", players, phase, **given)


def expanding(cards, sites=(0, 0), **given):
    """Seat 0 is the first to expand."""
    return outpost("building", cards=[cards], sites=[sites], order=[1, 2, 0], **given)


def mine(game, *keys):
    return tuple(see(game, key)[0] for key in keys)


def numbers(game):
    return [number for number, _, _ in see(game, "market")]


def income(game):
    money = see(game, "money")[0]
    return see(idle_until(game, round=7), "money")[0] - money


def link_costs(wanted):
    board = Game("outpost").board()
    tiles = board["link_cost_tiles"]
    for cost in wanted.values():
        tiles.remove(cost)
    return [wanted.get("-".join(link)) or tiles.pop() for link in board["links"]]


def test_example_plant_12_needs_two_workers_for_two_cities():
    assert outpost(market=[10, 12, 14, 16, 19, 20, 22, 23]).cost("offer 12") == 12
    assert income(play(expanding([12], (1, 0), cities=[3]), "pass, hire, hire")) == 33
    assert income(play(expanding([12], (1, 0), cities=[3]), "pass, hire, pass")) == 10


def test_example_shelter_26_houses_three():
    game = play(expanding([26], (0, 1)), "pass")
    assert mine(idle_until(game, round=7), "beds", "workers", "money") == (3, 3, 60)


def test_example_structures_count_cities_and_unlock_spaces():
    game = play(expanding([], money=[100]), "build C1, build C2, plant C1")
    assert mine(game, "cities", "sites") == (2, [1, 0])


def test_example_player_order():
    game = outpost("bureaucracy", 4, cities=[3, 4, 4, 6], cards=[[50], [16], [22], [2]])
    assert see(game, "order") == [3, 2, 1, 0]


def test_example_a_purchase_ends_a_players_phase():
    game = buy(outpost(market=[4, 12, 14, 16, 19, 20, 22, 23]), 4)
    assert see(game, "cards", "money", "may_buy") == ([[4], [], []], [46, 50, 50], [1, 2])


def test_example_discounts_move_to_the_future_market_with_their_cards():
    game = outpost("bureaucracy", round=2, deck=[4, *OUTPOST_DECK])
    assert see(game, "market")[:6] == [[4, 1, 0], [12, 1, 2], [14, 1, 2], [16, 1, 2], [17, 1, 2], [19, 1, 0]]
    assert (game.cost("offer 12"), "offer 17" in game.legal_moves()) == (10, False)


def test_example_a_network_starts_on_a_site_beside_another_players_house():
    game = outpost("building", houses=[["C1"]])
    assert ("build C1" in game.legal_moves(), game.cost("plant C1")) == (False, 5)


def test_example_a_house_and_a_shelter_for_28():
    costs = link_costs({"C2-C3": 8, "C3-C4": 5})
    game = expanding([], houses=[["C2"], ["C4"]], link_costs=costs)
    assert mine(play(game, "build C3, shelter C4"), "money") == (50 - 28,)


def test_example_two_seasonal_workers_for_9_and_three_free():
    game = expanding([3, 25, 15, 26], (2, 2), workers=[2], labor_market=19)
    play(game, "pass, hire, hire")
    assert (game.to_move, *mine(game, "money", "workers", "beds")) == (2, 41, 7, 5)


def test_example_income_and_dismissal():
    game = play(expanding([3, 25, 15, 26], (2, 2), cities=[6]), "pass, hire, hire")
    assert income(game) == 73
    assert (*mine(game, "workers"), see(game, "labor_market"), see(game, "wage")) == (5, 25, 2)


def test_example_workers_in_shelters_raise_the_wage():
    game = idle_until(expanding([26, 26], (0, 2)), round=7)
    assert see(game, "wage") == 3


@pytest.mark.parametrize(
    ("players", "areas", "cards", "workers", "step_2", "end"),
    [
        (2, 1, 38, 30, 7, 18),
        (3, 1, 38, 30, 7, 17),
        (4, 2, 42, 40, 7, 17),
        (5, 3, 46, 50, 7, 15),
        (6, 3, 46, 50, 6, 14),
    ],
)
def test_what_the_number_of_players_decides(players, areas, cards, workers, step_2, end):
    game = Game("outpost", players)
    deal = game.deal()
    assert ("central" in deal["areas"], len(deal["areas"])) == (True, areas)
    assert len(deal["market"] + deal["deck"]) == cards
    assert max(deal["market"] + deal["deck"][:1]) <= 14
    assert sorted(deal["link_costs"]) == game.board()["link_cost_tiles"]
    assert see(game, "labor_market", "money") == (workers, [60] * players)
    after = [outpost("bureaucracy", players, cities=[n]) for n in (step_2 - 1, step_2, end - 1, end)]
    assert [see(game, "step") for game in after[:2]] == [1, 2]
    assert [game.to_move is None for game in after] == [False, False, False, True]


def test_the_set_up_stacks_the_fives_and_fills_the_market():
    deck = [
        12,
        15,
        15,
        15,
        15,
        15,
        26,
        26,
        26,
        26,
        30,
        30,
        35,
        35,
        16,
        17,
        19,
        20,
        21,
        22,
        23,
        25,
        27,
        28,
        29,
    ]
    deck = [10, 11, 14, *deck, 32, 34, 36, 38, 40, 42, 44, 50, 8, "step3"]
    game = Game("outpost", 5, deal={"market": [2, 3, 4, 5, 5, 5, 5, 7], "deck": deck})
    assert numbers(game) == [2, 3, 4, 5, 7, 10, 11, 14]
    assert see(game, "market")[3] == [5, 4, 0]


def test_round_1_has_two_auctions_with_a_new_order_between():
    game = outpost(round=1)
    assert "pass" not in game.legal_moves()
    for card in (12, 16, 14):
        buy(game, card)
    assert see(game, "phase", "order", "may_buy") == ("auctions", [1, 2, 0], [0, 1, 2])
    assert see(play(game, "pass, pass, offer 17"), "phase", "order") == ("building", [1, 2, 0])


@pytest.mark.parametrize(
    ("cards", "order"),
    [([[15], [15], [15]], [2, 1, 0]), ([[15, 2], [15, 3], [15]], [1, 0, 2]), ([[5], [5], [4]], [1, 0, 2])],
)
def test_ties_go_by_the_next_card_and_full_ties_reverse(cards, order):
    assert see(outpost("bureaucracy", cards=cards), "order") == order


def test_an_equal_card_stacks_in_the_current_market_only():
    game = buy(outpost(market=[12, 14, 15, 16, 19, 20, 26, 27], deck=[15, 26, 40]), 12)
    assert see(game, "market")[1] == [15, 2, 0]
    assert numbers(game) == [14, 15, 16, 19, 20, 26, 26, 27]


def test_equal_cards_merge_on_reaching_the_current_market():
    game = buy(outpost(market=[10, 12, 14, [15, 1, 3], 15, 19, 20, 22]), 10)
    assert see(game, "market")[2] == [15, 2, 3]
    assert numbers(game) == [12, 14, 15, 19, 20, 22, 25, 27]


def test_a_stack_in_the_future_market_grows():
    game = buy(outpost(market=[2, 3, 4, 7, 10, [15, 2, 0], 19, 20], deck=[15, 40]), 2)
    assert see(game, "market")[4] == [15, 3, 0]


def test_buying_from_a_stack_takes_the_discount_and_draws_nothing():
    game = buy(outpost(market=[[15, 2, 6], 16, 17, 19, 20, 22, 23, 27]), 15)
    assert (see(game, "market")[0], see(game, "money")[0]) == ([15, 1, 0], 41)
    assert see(game, "deck")["face_down"] == len(OUTPOST_DECK)


def test_cards_expire_when_their_discounts_reach_their_number():
    game = outpost("bureaucracy", round=3, market=[3, [4, 1, 1], [5, 2, 3], 7, 19, 20, 22, 23])
    assert see(game, "market")[:3] == [[5, 1, 0], [7, 1, 3], [19, 1, 0]]
    assert numbers(game)[3:] == [20, 22, 23, 25, 29]


@pytest.mark.parametrize(("round", "discount"), [(1, 1), (5, 5), (6, 0)])
def test_discounts_are_placed_in_rounds_1_to_5(round, discount):
    assert [space[2] for space in see(outpost("bureaucracy", round=round), "market")] == [discount] * 4 + [
        0
    ] * 4


def test_step_2_and_the_biggest_card_take_only_the_top_of_a_stack():
    game = outpost("bureaucracy", cities=[7], market=[[5, 2, 3], 12, 14, 16, 17, 19, 20, [26, 2, 0]])
    assert (see(game, "market")[0], see(game, "market")[-1]) == ([5, 1, 0], [26, 1, 0])
    assert (see(game, "deck")["under"], see(game, "deck")["face_down"]) == ([26], len(OUTPOST_DECK))


def test_step_3_takes_the_whole_lowest_stack_and_merges_the_rest():
    market = [[5, 3, 0], 12, 14, 16, 17, 26, 26, 40]
    game = outpost("bureaucracy", step=2, market=market, deck=["step3"])
    assert (see(game, "step"), numbers(game)) == (3, [12, 14, 16, 17, 26, 40])
    assert see(game, "market")[4] == [26, 2, 0]


def test_step_3_drawn_in_phase_2_begins_with_phase_3():
    game = buy(outpost(step=2, deck=["step3"], under=[40]), 12)
    assert (see(game, "step"), len(numbers(game))) == (2, 7)
    assert (see(play(game, "pass, pass"), "step"), numbers(game)) == (3, [16, 17, 19, 20, 22, 23])


def test_step_3_before_step_2_makes_both_market_changes():
    game = outpost("bureaucracy", deck=["step3"])
    assert (see(game, "step"), numbers(game)) == (3, [16, 17, 19, 20, 22, 23])


def test_step_3_drawn_for_an_expired_card_still_sends_the_biggest_under_the_deck():
    market = [4, 14, 16, 17, 19, 20, 22, 23]
    game = outpost("bureaucracy", step=2, round=5, market=market, deck=["step3"], under=[40])
    assert (numbers(game), see(game, "deck")["under"]) == ([16, 17, 19, 20, 22, 40], [23])


def test_step_3_removes_no_card():
    assert numbers(outpost("bureaucracy", step=3)) == [12, 14, 16, 17, 19, 20]


def test_a_site_extends_the_network_and_takes_one_structure():
    game = play(expanding([], link_costs=link_costs({"C1-C2": 2})), "plant C1")
    assert [game.cost(move) for move in ("build C1", "build C2", "shelter C2")] == [10, 12, 7]
    assert not {"plant C1", "shelter C1"} & set(play(game, "pass").legal_moves())


def test_a_player_has_18_houses_and_four_of_each_site():
    game = expanding([], (4, 3), cities=[18])
    assert {move.split()[0] for move in game.legal_moves()} == {"shelter", "pass"}


def test_the_largest_shelters_are_placed_without_asking():
    assert mine(play(expanding([5, 15, 35], (0, 2)), "pass"), "beds", "workers") == (6, 6)


def test_plants_that_do_not_all_fit_are_chosen_afresh_each_round():
    game = play(expanding([3, 4, 12], (2, 0)), "pass")
    assert set(game.legal_moves()) == {"install 3", "install 4", "install 12"}
    assert mine(play(game, "install 3, install 4"), "installed") == ([3, 4],)
    assert len(idle_until(game, round=7, decision="install").legal_moves()) == 3


def test_an_empty_labor_market_has_nobody_to_hire_or_house():
    game = play(expanding([3, 15], (1, 1), labor_market=1), "pass, hire")
    assert (game.to_move, *mine(game, "workers"), see(game, "labor_market")) == (2, 1, 0)


def test_the_best_plants_run_without_a_decision():
    game = play(expanding([3, 17, 19, 26], (3, 1), cities=[6]), "pass, pass")
    assert income(game) == 64  # three workers run 17 and 19


def test_example_the_data_library_saves_5_on_later_cards():
    game = outpost(market=[DATA_LIBRARY, 12, 14, 16, 19, 20, 22, 23])
    assert mine(buy(game, DATA_LIBRARY), "money") == (42,)
    assert mine(buy(outpost(cards=[[DATA_LIBRARY]]), 12), "money") == (43,)


def test_the_data_library_bids_5_beyond_its_money_and_never_pays_below_0():
    assert play(outpost(cards=[[DATA_LIBRARY]], money=[10]), "offer 14").legal_moves() == ["bid 14", "bid 15"]
    game = outpost(cards=[[DATA_LIBRARY]], market=[2, 12, 14, 16, 19, 20, 22, 23])
    assert mine(buy(game, 2), "money") == (50,)


@pytest.mark.parametrize(("labor_market", "wage"), [(30, 0), (18, 2), (1, 7)])
def test_ecoplants_save_3_on_each_wage(labor_market, wage):
    assert play(expanding([ECOPLANTS, 4], (1, 0), labor_market=labor_market), "pass").cost("hire") == wage


def test_a_nodule_adds_a_bed_to_each_placed_shelter():
    assert mine(play(expanding([NODULE, 5, 15, 26], (0, 2)), "pass"), "beds") == (7,)


def test_laboratories_add_a_city_to_each_plant():
    assert income(play(expanding([LABORATORIES, 4, 17, 15], (2, 1), cities=[6]), "pass")) == 64


def test_robots_need_one_worker_to_start():
    game = play(expanding([ROBOTS]), "pass")
    assert mine(play(game.clone(), "pass"), "robots") == (0,)
    assert mine(play(game, "hire"), "robots", "workers") == (1, 1)
    assert mine(idle_until(game, round=8), "robots", "workers") == (2, 0)


def test_the_maker_is_busy_and_the_new_robot_works_at_once():
    assert income(play(expanding([ROBOTS, 12], (1, 0), robots=[2], cities=[2]), "pass")) == 33
    assert income(play(expanding([ROBOTS, 12], (1, 0), robots=[1], cities=[2]), "pass, pass")) == 10


def test_there_are_nine_robots():
    game = expanding([ROBOTS, 20, 25], (2, 0), robots=[9], cities=[10], step=2)
    assert (income(game), *mine(game, "robots")) == (105, 9)


def test_an_outpost_card_takes_one_free_structure_of_each_kind_off_the_map():
    game = play(expanding([OUTPOST]), "build outpost, plant outpost, shelter outpost")
    assert mine(game, "money", "cities", "sites") == (50, 1, [1, 1])
    assert not any(move.endswith("outpost") for move in game.legal_moves())
    assert {game.cost(move) for move in game.legal_moves()} == {0, 5, 10}  # no network yet
    assert mine(play(expanding([OUTPOST, OUTPOST]), "build outpost, build outpost"), "cities") == (2,)


@pytest.mark.parametrize("space", ["plant", "shelter"])
def test_the_moon_base_is_a_shelter_and_a_plant_on_either_space(space):
    game = play(expanding([MOON_BASE], (1, 1), cities=[6]), "pass")
    assert game.legal_moves() == ["moon plant", "moon shelter", "pass"]
    assert mine(play(game, f"moon {space}"), "moon_base_on", "workers") == (space, 3)
    assert income(game) == 54


def test_the_moon_base_displaces_a_card_and_gains_from_nodule_and_laboratories():
    game = expanding([MOON_BASE, NODULE, LABORATORIES, 35], (0, 1), cities=[6])
    assert mine(play(game, "pass, moon shelter"), "beds") == (4,)
    assert income(game) == 64


def test_leaving_the_moon_base_out_dismisses_its_workers():
    game = play(expanding([MOON_BASE], (1, 0), workers=[3]), "pass, pass")
    assert (*mine(game, "workers"), see(game, "labor_market")) == (0, 30)


def trust(game, *keys):
    return tuple(see(game, "trust")[key] for key in keys)


def trusts_turn(cards, sites=(0, 0), **given):
    """Its houses are in C1 to C6."""
    return play(outpost("building", 2, cards=[[], [], cards], sites=[(0, 0), (0, 0), sites], **given), "pass")


def test_the_trust_takes_a_card_in_each_auction_after_the_replacement():
    game = buy(outpost(players=2, round=1), 12)
    assert trust(game, "cards") == ([19],)
    assert len(trust(play(buy(game, 14), "pass"), "cards")[0]) == 2


def test_the_trust_fills_an_outpost_card_at_once():
    game = play(outpost(players=2, market=[12, 14, 16, OUTPOST, 32, 34, 36, 40]), "pass")
    assert trust(game, "sites", "houses_left") == ([1, 1], 9)


def test_the_trust_takes_the_second_space_beside_a_house_but_not_beside_a_site():
    game = play(outpost("building", 2), "plant C21")
    assert trust(game, "houses_left") == (10,)
    assert "C21" in trust(play(game, "build C21"), "houses")[0]


def test_the_last_player_chooses_the_trusts_sites_plants_first():
    game = trusts_turn([12, 15])
    assert (game.to_move, game.legal_moves()) == (1, ["trust C1", "trust C3", "trust C5"])
    assert play(game, "trust C3").legal_moves() == ["trust C2", "trust C4", "trust C6"]
    assert trust(play(game, "trust C2"), "sites", "installed", "workers") == ([1, 1], [12], 2)


def test_with_no_site_at_home_the_trust_takes_the_cheapest_next_door():
    game = trusts_turn([2, 3, 4, 12], link_costs=link_costs({"C4-C11": 2}))
    assert "C11" in trust(play(game, "trust C1, trust C3"), "site_cities")[0]


def test_with_no_site_in_reach_the_trusts_card_waits():
    game = outpost("building", 2, cards=[[], [], [15]], money=[500, 500], site_owner=[0] * 11 + [1])
    play(game, "shelter C2, shelter C4, shelter C6, shelter C8, pass")  # and seat 0 has C12
    assert (game.to_move, *trust(game, "sites", "beds")) == (0, [0, 0], 0)


def test_the_trust_places_its_best_plants_and_uses_no_technology():
    game = trusts_turn([2, 20, 25, 32, 36, 50, 5, NODULE, MOON_BASE, ROBOTS], (4, 1))
    assert trust(game, "installed", "beds", "workers", "robots") == ([25, 32, 36, 50], 1, 12, 0)
    assert trust(idle_until(game, round=7), "workers") == (1,)


def test_the_trust_fills_every_bed():
    assert trust(trusts_turn([35, 4], (1, 1)), "workers") == (4,)
