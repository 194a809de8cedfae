"""The seven promo cards."""

import random

import pytest
from cases import random_action
from rules.arranging import DECK, WITHOUT_PROMOS, buy, idle_until, play, position, see, win_auction

from pg_env import EXPANSIONS, PROMOS, Game, make_agent

AUCTIONED = ["transformer", "warehouse", "theme_park", "supply_contract"]


def drawn(card, variant="germany", players=3, **given):
    """Seat 0 buys plant 13 for 13, and the card is drawn in its place."""
    return buy(position(variant, players, promos="all", deck=[card, *DECK], **given), 13)


def scrapping_4(plants, fuel):
    """Seat 0 has the Warehouse, and gives up coal plant 4 for plant 13."""
    return play(buy(position(promos="warehouse", warehouse=1, plants=[plants], fuel=[fuel]), 13), "scrap 4")


def drawn_in_phase_5(card, variant="germany", players=3, **given):
    return position(variant, players, "bureaucracy", promos="all", deck=[card, *DECK], **given)


@pytest.mark.parametrize(
    "variant", ["germany", "usa", "bremen", "manhattan", *sorted(set(EXPANSIONS) - WITHOUT_PROMOS)]
)
def test_they_lie_below_the_stacked_cards_and_above_the_step_3_card(variant):
    stacked = {"quebec": 3, "russia": 5}.get(variant, 1)
    for seed in range(30):
        game = Game(variant, seed=seed, promos="all")
        for deck in (game.deal()["deck"], game.determinize(seed).deal()["deck"]):
            above_step_3 = deck if variant == "manhattan" else deck[: deck.index("step3")]
            assert set(PROMOS) <= set(above_step_3[stacked:])
            assert len(deck) == len(Game(variant, seed=0).deal()["deck"]) + len(PROMOS)


@pytest.mark.parametrize("card", PROMOS)
def test_their_backs_show_a_socket(card):
    assert see(position(promos="all", deck=[card]), "deck")["top_back"] == "socket"


@pytest.mark.parametrize("card", AUCTIONED)
def test_an_auction_is_open_to_all_and_is_not_the_rounds_purchase(card):
    game = drawn(card, plants=[[], [4], [5]])
    assert (game.to_move, game.legal_moves()[0], game.legal_moves()[-1]) == (0, "bid 10", "pass")
    play(game, "bid 10, bid 12, pass, pass")
    assert see(game, "promos", "money", "may_buy") == ([[], [card], []], [37, 38, 50], [1, 2])
    assert see(game, "market")[-1] == 24


@pytest.mark.parametrize("card", AUCTIONED)
def test_a_card_that_nobody_bids_on_leaves(card):
    game = drawn_in_phase_5(card, plants=[[3], [4], [5]], order=[1, 0, 2])
    for seat in (1, 2, 0):
        assert see(game, "phase", "to_move") == ("bureaucracy", seat)
        game.play("pass")
    assert see(game, "promos", "round") == ([[], [], []], 7)


def test_flux_removes_the_smallest_plant_and_its_discount():
    assert see(drawn("flux"), "market", "discounted") == ([14, 15, 16, 18, 19, 21, 24, "flux"], None)


def test_flux_ranks_above_33_and_costs_33():
    game = position(promos="flux", phase="bureaucracy", step=3, market=[3, 4, 12, 33, 34], deck=["flux", 40])
    assert (see(game, "market"), game.cost("offer flux")) == ([12, 33, "flux", 34, 40], 33)


def test_flux_removes_itself_when_it_is_the_smallest():
    game = position(promos="flux", phase="bureaucracy", step=3, market=[3, 34, 35], deck=["flux", 40])
    assert see(game, "market") == [34, 35, 40]


def test_flux_drawn_below_the_discount_does_not_act():
    game = buy(position(promos="flux", step=3, market=[34, 35, 36], deck=["flux", 40]), 35)
    assert see(game, "market", "discounted") == ([34, 36, 40], None)


def test_flux_acts_again_when_it_returns():
    market = [12, 13, 14, 15, 16, 18, 19, "flux"]
    game = position(promos="flux", phase="bureaucracy", market=market, deck=["step3"])
    assert see(game, "market") == [15, 16, 18, 19, "flux"]  # Step 2, the Flux-Generator, Step 3


def test_flux_stores_six_of_any_fuel_and_burns_three_for_six_cities():
    game = position(promos="flux", phase="resources", plants=[["flux"]], money=[100], cities=[6])
    play(game, "buy coal, buy coal, buy coal, buy oil, buy garbage, buy uranium")
    money = see(game, "money", "phase")[0][0]
    assert len(idle_until(game, phase="bureaucracy").legal_moves()) == 8 + 1
    assert see(play(game, "run flux oil garbage uranium"), "money")[0] == money + 73


def test_only_the_owner_of_a_plant_bids_on_the_transformer():
    assert see(drawn("transformer", plants=[[], [], [4]]), "auction")["bidders"] == [0, 2]
    assert see(drawn_in_phase_5("transformer"), "auction", "round") == (None, 7)


def test_the_transformer_adds_a_city_to_its_plant():
    game = win_auction(drawn("transformer", plants=[[22]], cities=[6]))
    assert game.legal_moves() == ["attach 13", "attach 22"]
    idle_until(play(game, "attach 22"), phase="bureaucracy")
    assert see(play(game.clone(), "run 13, pass"), "money")[0] == 27 + 22
    assert see(play(game, "run 22, pass"), "money")[0] == 27 + 44


def test_the_transformer_is_scrapped_with_its_plant():
    game = play(win_auction(drawn("transformer", plants=[[4, 5]], cities=[1])), "attach 4")
    idle_until(game, round=7)
    play(buy(game, see(game, "discounted")), "scrap 4")
    assert see(game, "transformer_on", "promos") == (None, [[], [], []])


def test_the_warehouse_holds_three_more_tokens_of_any_fuel():
    game = idle_until(win_auction(drawn("warehouse", plants=[[9]], money=[100])), phase="resources")
    play(game, "buy uranium, buy garbage, buy coal")
    assert game.legal_moves() == ["buy oil", "pass"]
    assert see(play(game, "buy oil, buy oil"), "phase") == "building"


def test_the_warehouse_takes_the_fuel_of_a_scrapped_plant():
    game = scrapping_4([4, 6, 9], [4, 0, 0, 0])
    assert (game.legal_moves(), see(game, "fuel")[0]) == (["drop coal", "pass"], [3, 0, 0, 0])
    assert len(see(game, "market")) == 7
    assert see(play(game, "pass"), "fuel")[0] == [3, 0, 0, 0]
    assert (see(game, "decision"), len(see(game, "market"))) == ("offer", 8)


@pytest.mark.parametrize(
    ("plants", "fuel", "drops", "left"),
    [
        ([4, 6, 9], [2, 0, 0, 1], 2, [0, 0, 0, 1]),  # Plant 4 burns no uranium.
        ([4, 6, 9], [6, 0, 0, 0], 1, [2, 0, 0, 0]),  # It stored four, and three drops are forced.
        ([4, 6, 9], [7, 0, 0, 0], 0, [3, 0, 0, 0]),
        ([4, 5, 6], [6, 0, 0, 0], 0, [6, 0, 0, 0]),  # The hybrid still burns coal.
    ],
)
def test_nobody_is_made_to_fill_the_warehouse(plants, fuel, drops, left):
    game = scrapping_4(plants, fuel)
    for _ in range(drops):
        assert game.legal_moves() == ["drop coal", "pass"]
        game.play("drop coal")
    assert (see(game, "decision"), see(game, "fuel")[0]) == ("offer", left)


@pytest.mark.parametrize("agent", ["greedy", "heuristic"])
def test_the_bots_keep_the_tokens_that_fit(agent):
    for seed in range(5):
        game = scrapping_4([4, 6, 9], [3, 0, 0, 0]).determinize(seed)
        game.play(make_agent(agent).choose(game))
        assert see(game, "fuel")[0] == [3, 0, 0, 0]


def test_the_voluntary_drop_is_masked_asked_and_told():
    game, rng = Game("usa", 3, seed=10, promos="warehouse"), random.Random(10)
    while see(game, "decision") != "drop" or "pass" not in game.legal_moves():
        game.step(random_action(game, rng))
    seat = game.to_move
    assert game.action_mask().sum() == len(game.legal_moves())
    assert "or pass if that is listed, and so keep the rest" in game.prompt()
    events = play(game, "pass").events()
    assert {"kind": "pass", "seat": seat, "decision": "drop"}.items() <= next(
        event for event in events if event["move"] == len(game.history())
    ).items()
    assert "keeps the other tokens" in game.prompt()


def test_a_wrong_drop_names_the_cause():
    with pytest.raises(ValueError, match="one that the scrapped plant burns"):
        scrapping_4([4, 6, 9], [2, 0, 0, 1]).play("drop uranium")


def test_a_plant_that_the_theme_park_makes_too_small_leaves_after_the_next_draw():
    given = {"market": [6, 13, 14, 15, 16, 18, 19, 21], "cities": [5], "plants": [[4]]}
    game = position("germany_2004", promos="all", deck=["theme_park", 24, "warehouse", 25], **given)
    win_auction(buy(game, 13))
    assert see(game, "auction")["card"] == "warehouse"
    assert see(game, "market") == [14, 15, 16, 18, 19, 21, 24]


def test_a_supply_contract_won_in_phase_4_leaves_everybody_one_turn_there():
    given = {"market": [3, 13, 14, 15, 16, 18, 19, 21], "cities": [0, 2], "money": [99] * 3}
    game = position("germany_2004", phase="building", promos="all", deck=["supply_contract", *DECK], **given)
    game.play("pass")
    play(game, f"{game.legal_moves()[0]}, pass, bid 10, pass")
    for seat in (1, 0):
        assert see(game, "decision", "to_move", "order") == ("build", seat, [0, 1, 2])
        game.play("pass")
    assert see(game, "promos")[1] == ["supply_contract"]


@pytest.mark.parametrize(
    ("card", "before", "after"),
    [
        ("shortage", [24, 18, 9, 2], [21, 18, 9, 2]),
        ("shortage", [9, 18, 18, 2], [9, 15, 18, 2]),
        ("shortage", [3, 3, 3, 12], [3, 3, 3, 11]),
        ("shortage", [0, 2, 0, 1], [0, 0, 0, 1]),
        ("shortage", [0, 0, 0, 1], [0, 0, 0, 0]),
        ("shortage", [0, 0, 0, 0], [0, 0, 0, 0]),
        ("surplus", [24, 18, 9, 2], [24, 18, 9, 3]),
        ("surplus", [9, 3, 0, 12], [9, 6, 0, 12]),
        ("surplus", [0, 0, 0, 0], [0, 0, 0, 1]),
        ("surplus", [23, 24, 24, 12], [24, 24, 24, 12]),
    ],
)
def test_shortage_and_surplus(card, before, after):
    game = drawn(card, fuel_market=before)
    assert see(game, "fuel_market") == after
    assert [a + b for a, b in zip(after, see(game, "fuel_supply"), strict=True)] == [24, 24, 24, 12]
    assert see(game, "market")[-1] == 24


def test_surplus_adds_only_what_the_supply_has():
    game = drawn("surplus", fuel=[[0], [23]], fuel_market=[0, 18, 9, 12])
    assert see(game, "fuel_market") == [1, 18, 9, 12]


def test_surplus_adds_uranium_after_the_phase_out_but_never_in_bremen():
    assert see(drawn("surplus", phased_out=1), "fuel_market")[3] == 3
    assert see(drawn("surplus", "bremen"), "fuel_market") == [22, 19, 16]


def test_the_theme_park_is_a_city_that_is_not_on_the_map():
    game = idle_until(win_auction(drawn("theme_park")), phase="building", to_move=0)
    assert see(game, "cities", "houses") == ([1, 0, 0], [[], [], []])
    assert {game.cost(move) for move in game.legal_moves()[:-1]} == {10}
    assert see(play(game, "pass, run 13"), "money")[0] == 27 + 22


def test_the_theme_park_counts_for_step_2_and_the_end():
    assert see(idle_until(win_auction(drawn("theme_park", cities=[6])), round=7), "step") == 2
    assert idle_until(win_auction(drawn("theme_park", cities=[16])), phase="over").result()["rounds"] == 6


def test_the_supply_contract_moves_its_owner_back_at_once_and_in_every_round():
    game = win_auction(drawn("supply_contract", cities=[3, 2, 1]))
    assert see(game, "order") == [1, 0, 2]
    assert see(idle_until(game, round=8), "order") == [1, 0, 2]


def test_the_supply_contract_leaves_the_last_player_last():
    assert see(play(drawn("supply_contract"), "pass, pass, bid 10"), "order") == [0, 1, 2]


def test_the_supply_contract_applies_to_round_1s_new_order():
    game = play(drawn("supply_contract", round=1), "pass, pass, bid 10")
    assert see(buy(buy(game, 14), 15), "order") == [1, 2, 0]


def test_the_supply_contract_goes_behind_the_trust_and_the_other_player():
    game = drawn("supply_contract", players=2)
    assert see(game, "trust")["plants"] == []  # it waits for the replacement
    assert (see(win_auction(game), "order"), see(game, "trust")["plants"]) == ([1, 0], [16])


def test_an_auction_as_step_2_starts_comes_before_the_income():
    game = win_auction(drawn_in_phase_5("theme_park", cities=[7], plants=[[44, 50]]))
    assert see(play(game, "run 44, run 50"), "money")[0] == 40 + 90


def test_a_promo_card_that_depletes_manhattans_deck_is_replaced_from_the_discards():
    game = buy(position("manhattan", promos="all", deck=["shortage"], under=[40]), 13)
    assert see(game, "market")[-1] == 40
