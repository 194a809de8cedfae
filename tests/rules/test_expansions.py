"""The 2004 edition and the maps that test_maps.py leaves: their set-ups, zones and rules."""

from functools import cache
from itertools import combinations

import pytest
from cases import EXPANSION_CASES, MAPS
from rules.arranging import buy, idle_to_end, idle_until, play, position, see

from pg_env import EXPANSIONS, VARIANTS, Game, make_agent, simulate
from pg_env.components.built_in import built_in_board

PLANTS = {*range(3, 41), 42, 44, 46, 50}
PLUGS = set(range(3, 16))
GARBAGE = {6, 14, 19, 24, 30, 38}
ECOLOGICAL = {13, 18, 22, 27, 33, 37, 44, 50}
WITHOUT_TRUST = {"germany_2004", "usa_2004", "baden_wurttemberg"}
ALL_TABLES = [(name, int(players)) for name in EXPANSIONS for players in built_in_board(name).players]
TABLES = [(name, players) for name, players in ALL_TABLES if name not in MAPS]

# By the number of players, these are the plugs and the sockets that go to the box unseen.
USUAL_BOX = {2: (1, 5), 3: (2, 6), 4: (1, 3)}
BOXES = {"france": {2: (0, 5), 3: (1, 6), 4: (0, 3)}, "russia": {2: (0, 6), 3: (0, 8), 4: (0, 4)}}
# These cards are never dealt, and those never boxed.
OUT = {"france": {13}, "russia": {6, 14}, "spain_portugal": {18, 22, 27}}
KEPT = {"france": {11}, "brazil": GARBAGE, "quebec": {*range(3, 11), *ECOLOGICAL}, "russia": PLUGS - {6, 14}}


@cache
def deals(variant, players):
    return [Game(variant, players, seed=seed).deal() for seed in range(150)]


def at(variant, players, place):
    """Every card that is ever dealt to the market, or to this place in the deck."""
    parts = (
        deal["market"] if place == "market" else [deal["deck"][place]] for deal in deals(variant, players)
    )
    return set().union(*parts)


def test_the_expansions_stand_apart_from_the_variants_and_each_has_a_case():
    assert (len(VARIANTS), set(VARIANTS) & set(EXPANSIONS)) == (7, set())
    assert [case.variant for case in EXPANSION_CASES] == list(EXPANSIONS)


@pytest.mark.parametrize("variant", sorted(WITHOUT_TRUST))
def test_a_board_without_the_trust_refuses_two_players(variant):
    with pytest.raises(ValueError, match="for 3, 4, 5, 6 players, not 2"):
        Game(variant, 2)


def test_a_mark_needs_a_space_that_is_open_in_step_1():
    game = Game("baden_wurttemberg", 6, starting_cities=True)
    late = {"Augsburg", "Basel", "Ludwigshafen", "Nürnberg", "Strasbourg"}
    cities = {city["name"] for city in game.board()["cities"]}
    assert set(game.legal_moves()) == {f"mark {city}" for city in cities - late}


@pytest.mark.parametrize(("variant", "players"), TABLES)
def test_set_up_boxes_the_right_cards(variant, players):
    cards, ever_boxed = PLANTS - OUT.get(variant, set()), set()
    for deal in deals(variant, players):
        *dealt, last = deal["market"] + deal["deck"]
        boxed = cards - set(dealt)
        assert (last, len(dealt) + len(boxed)) == ("step3", len(cards))
        if "2004" in variant:
            assert len(boxed) == {3: 8, 4: 4}.get(players, 0)
        else:
            assert (len(boxed & PLUGS), len(boxed - PLUGS)) == BOXES.get(variant, USUAL_BOX).get(
                players, (0, 0)
            )
        ever_boxed |= boxed
    boxable = cards - ({*range(3, 11), 13} if "2004" in variant else KEPT.get(variant, set()))
    if variant == "france" and players != 3:
        boxable -= PLUGS
    assert ever_boxed == (boxable if players < 5 else set())


@pytest.mark.parametrize(("variant", "players"), TABLES)
def test_set_up_fills_the_market_and_tops_the_deck(variant, players):
    plugs = PLUGS - OUT.get(variant, set())
    always = {"france": {11}, "brazil": {6, 14}}.get(variant, set())
    market, top = plugs, [plugs - always]
    if "2004" in variant:
        market, always, top = set(range(3, 11)), set(range(3, 11)), [{13}]
    elif variant == "quebec":
        market = {*range(3, 11), 13}
        top = [market, {18}, {22}]
    elif variant == "russia":
        top = [plugs] * 5
    assert at(variant, players, "market") == market
    assert set.intersection(*(set(deal["market"]) for deal in deals(variant, players))) == always
    assert {len(deal["market"]) for deal in deals(variant, players)} == {6 if variant == "russia" else 8}
    assert [at(variant, players, place) for place in range(len(top))] == top
    assert len(at(variant, players, len(top)) - PLUGS) > 15


def is_joined(board, areas):
    cities = {city["name"] for city in board["cities"] if city["area"] in areas}
    reached, links = {min(cities)}, [{a, b} for a, b, _ in board["links"] if {a, b} <= cities]
    while grown := [link for link in links if len(link & reached) == 1]:
        reached.update(*grown)
    return reached == cities


@pytest.mark.parametrize(("variant", "players"), TABLES)
def test_the_zones_are_the_sets_of_areas_whose_cities_are_all_joined(variant, players):
    board = Game(variant, players).board()
    areas = sorted({city["area"] for city in board["cities"]})
    joined = {zone for zone in combinations(areas, min(max(players, 3), 5)) if is_joined(board, zone)}
    assert {tuple(deal["areas"]) for deal in deals(variant, players)} == joined


def test_a_zone_that_strands_livorno_is_refused():
    with pytest.raises(ValueError, match="their own links must join all their cities"):
        Game("italy", 3, areas=["blue", "green", "red"])


@pytest.mark.parametrize(("variant", "players"), ALL_TABLES)
def test_every_bot_finishes_its_games(variant, players):
    for bot in ("random", "greedy", "heuristic"):
        assert not simulate(variant, [bot] * players, 20, seed=0).truncated.any()


@pytest.mark.parametrize("variant", EXPANSIONS)
def test_the_heuristic_beats_greedy(variant):
    assert simulate(variant, ["heuristic", *["greedy"] * 3], 300, seed=1).win_rates[0] > 0.45


@pytest.mark.parametrize(("variant", "stacked"), [("germany_2004", 1), ("quebec", 3), ("russia", 5)])
def test_determinize_keeps_what_set_up_stacked(variant, stacked):
    game = Game(variant, 3, seed=0)
    tops = {tuple(game.determinize(seed).deal()["deck"][:stacked]) for seed in range(20)}
    assert {frozenset(top) for top in tops} == {frozenset(game.deal()["deck"][:stacked])}
    assert (len(tops) > 1) == (variant == "russia")


@pytest.mark.parametrize(("variant", "kept"), [("brazil", GARBAGE), ("quebec", ECOLOGICAL)])
def test_determinize_boxes_no_card_that_set_up_keeps(variant, kept):
    game = Game(variant, 3, seed=0)
    for seed in range(30):
        deal = game.determinize(seed).deal()
        assert kept <= {*deal["market"], *deal["deck"]}


def test_2004_has_no_discount_and_replaces_the_lowest_plant_only_if_none_is_sold():
    game = position("germany_2004")
    assert (see(game, "discounted"), game.cost("offer 12")) == (None, 12)
    assert see(play(game.clone(), "pass, pass, pass"), "market") == [13, 14, 15, 16, 18, 19, 21, 24]
    assert see(play(buy(game, 13), "pass, pass"), "market") == [12, 14, 15, 16, 18, 19, 21, 24]


def test_2004_replaces_a_small_plant_and_a_step_3_card_drawn_for_it_acts_in_phase_5():
    given = {"order": [1, 2, 0], "cities": [11], "plants": [[50]], "deck": ["step3"], "under": [40, 42, 44]}
    game = position("usa_2004", phase="building", step=2, **given)
    game.play(game.legal_moves()[0])
    assert see(game, "step", "market") == (2, [14, 15, 16, 18, 19, 21])
    assert see(idle_until(game, phase="bureaucracy"), "step") == 3


@pytest.mark.parametrize(
    ("variant", "cities", "winners"),
    [("germany_2004", [17, 9, 4], [0]), ("usa_2004", [17, 17, 4], [0, 1]), ("italy", [17, 9, 4], [0, 1])],
)
def test_2004_breaks_a_last_tie_by_cities(variant, cities, winners):
    game = position(variant, phase="building", cities=cities, plants=[[33], [37], [13]], money=[5, 5, 5])
    assert idle_to_end(game)["winners"] == winners


@pytest.mark.parametrize("variant", EXPANSIONS)
def test_only_italy_phases_uranium_out_and_only_south_africa_stores_coal(variant):
    homes = {"central_europe": "Praha", "spain_portugal": "Toledo", "uk_ireland": "Leeds"}
    houses = [[homes[variant]]] if variant in homes else ()
    game = position(variant, market=[29, 31, 39, 40, 42, 44], deck=[50], houses=houses, fuel_market=[0])
    buy(game, 39)
    assert see(game, "uranium_phased_out") == (variant == "italy")
    assert see(game, "fuel_prices")[0] == (8 if variant == "south_africa" else None)


URANIUM_MARKET = [11, 12, 14, 15, 16, 17, 19, 21]


@pytest.mark.parametrize(
    ("variant", "barred", "allowed"),
    [("spain_portugal", "Lisboa", "León"), ("central_europe", "Wien", "Brno")],
)
def test_a_uranium_plant_needs_a_city_in_the_right_areas(variant, barred, allowed):
    for cities, may_offer in (([], False), ([barred], False), ([allowed], True), ([barred, allowed], True)):
        game = position(variant, market=URANIUM_MARKET, houses=[cities])
        assert ("offer 11" in game.legal_moves()) == may_offer
    with pytest.raises(ValueError, match="a uranium plant needs a city in one of the areas brown, green"):
        position(variant, market=URANIUM_MARKET).play("offer 11")


def test_barred_players_sit_an_auction_out_but_the_offerer_still_bids():
    game = play(position("spain_portugal", market=URANIUM_MARKET, houses=[["León"], ["Faro"]]), "offer 11")
    assert (game.to_move, "pass" in game.legal_moves()) == (0, False)
    assert see(play(game, "bid 3"), "plants", "money") == ([[11], [], []], [47, 50, 50])
    game = position("spain_portugal", market=URANIUM_MARKET, houses=[["León"], ["Faro"], ["Toledo"]])
    assert play(game, "offer 11, bid 3").to_move == 2


def test_the_trust_ignores_a_uranium_ban():
    game = play(position("spain_portugal", 2, market=[12, 14, 15, 17, 19, 20, 21, 23]), "pass")
    assert see(game, "trust")["plants"][-1] == 17


def test_spains_wind_plants_top_the_deck_at_step_2():
    given = {"market": URANIUM_MARKET, "deck": [40, 42], "plants": [[50]], "cities": [7]}
    game = position("spain_portugal", phase="bureaucracy", **given)
    assert see(game, "step", "market") == (2, [12, 14, 15, 16, 17, 18, 19, 21])
    assert see(game, "deck")["unseen"] == [22, 27, 40, 42]
    market = see(idle_until(game, phase="auctions"), "market")
    assert (market[-1], 22 in see(game, "deck")["unseen"]) == (22, False)


def test_spains_wind_plants_come_after_the_shuffle_if_step_3_comes_first():
    game = position("spain_portugal", market=URANIUM_MARKET, deck=["step3"], under=[40, 42, 44], plants=[[4]])
    idle_until(buy(game, 12), phase="resources")
    assert see(game, "step") == 3
    assert 18 in see(game, "market")
    assert {22, 27} <= set(see(game, "deck")["unseen"])
    assert {22, 27} & set(see(idle_until(game, phase="auctions"), "market")) == {22}


def test_spains_later_wind_plants_are_shuffled_in_if_step_3_comes_first_in_phase_5():
    given = {"market": URANIUM_MARKET, "deck": ["step3"], "under": [40, 42], "plants": [[4]]}
    game = idle_until(position("spain_portugal", phase="bureaucracy", **given), phase="auctions")
    assert (see(game, "step"), 18 in see(game, "market")) == (3, True)
    assert see(game, "deck")["unseen"] == sorted([22, 27, 40, 42, URANIUM_MARKET[-1]])
    tops = {idle_until(game.determinize(seed), round=8).snapshot()["market"][-1] for seed in range(20)}
    assert {40, 42} <= tops


def test_spains_deal_and_determinize_stay_true_once_the_wind_plants_are_in():
    game, agent = Game("spain_portugal", 4, seed=0, overrides={"step2_cities": 2}), make_agent("greedy")
    dealt = game.deal()["deck"]
    while see(game, "step") == 1:
        game.play(agent.choose(game))
    assert game.deal()["deck"] == dealt
    for seed in range(5):
        other = game.determinize(seed)
        assert other.deal()["deck"] != dealt
        for card in (22, 27):
            unseen = set(see(other, "deck")["unseen"])
            while not unseen - set(see(other, "deck")["unseen"]):
                other.step(int(other.action_mask().argmax()))
            assert unseen - set(see(other, "deck")["unseen"]) == {card}


@pytest.mark.parametrize(("on_market", "prices"), [(6, [6, 7]), (19, [1, 2]), (24, [1, 1])])
def test_wien_makes_garbage_cheaper_but_never_free(on_market, prices):
    paid = []
    for city in ("Wien", "Linz"):
        given = {"plants": [[4, 6]], "houses": [[city]], "fuel_market": [6, 6, on_market]}
        game = position("central_europe", phase="resources", **given)
        assert game.cost("buy coal") == 7
        paid.append(50 - see(play(game, "buy garbage"), "money")[0])
    assert paid == prices


@pytest.mark.parametrize(
    ("market", "under"),
    [
        ([12, 14, 15, 16, 19, 21, 22, 27], [21]),
        ([12, 13, 18, 22, 27, 33, 37, 44], [12]),
        (sorted(ECOLOGICAL), []),
    ],
)
def test_quebec_puts_the_highest_plant_that_burns_fuel_under_the_deck(market, under):
    game = position("quebec", phase="bureaucracy", market=market, deck=[40, 42])
    assert see(game, "deck")["under"] == under
    assert see(game, "market") == sorted({*market, *[40] * len(under)} - {*under})


def test_quebecs_ecological_plants_still_leave_as_the_lowest():
    game = position("quebec", phase="bureaucracy", step=3, market=[13, 14, 15, 16, 19, 21], deck=[40])
    assert see(game, "market") == [14, 15, 16, 19, 21, 40]


def test_benelux_sells_the_fifth_plant_while_it_is_ecological():
    game = position("benelux", market=[12, 14, 15, 16, 18, 19, 22, 23], deck=[40, 42, 44])
    assert (see(game, "current_market"), "offer 18" in game.legal_moves()) == (5, True)
    assert see(buy(game, 14), "current_market") == 4
    assert see(buy(game, 15), "current_market") == 5
    game = position("benelux", 2, market=[12, 14, 15, 16, 18, 19, 22, 23])
    assert see(play(game, "pass"), "trust")["plants"] == [18]


@pytest.mark.parametrize(("bought", "highest"), [(12, [25, 26]), (13, [24, 26])])
def test_benelux_also_removes_the_lowest_plant_unless_the_discounted_one_went_unsold(bought, highest):
    game = idle_until(buy(position("benelux"), bought), round=7)
    assert see(game, "market") == [14, 15, 16, 18, 19, 21, *highest]


def test_benelux_removes_both_plants_before_it_draws():
    game = position("benelux", phase="bureaucracy", deck=[3, 4])
    assert (see(game, "market"), see(game, "deck")["under"]) == ([3, 4, 13, 14, 15, 16, 18, 19], [21])


RUSSIAN_MARKET = [12, 13, 15, 16, 18, 19]


def test_russia_sells_three_plants_and_all_four_in_step_3():
    assert position("russia", market=RUSSIAN_MARKET).legal_moves() == [
        "offer 12",
        "offer 13",
        "offer 15",
        "pass",
    ]
    game = position(
        "russia", phase="bureaucracy", market=RUSSIAN_MARKET, cities=[7], deck=["step3"], under=[40]
    )
    assert see(game, "step", "current_market") == (3, 4)
    assert len(see(game, "market")) == 4


@pytest.mark.parametrize("money", [50, 0])
def test_russias_first_opting_out_replaces_the_lowest_plant_and_its_discount(money):
    game = position("russia", market=RUSSIAN_MARKET, money=[money, 50, 50])
    if money:
        game.play("pass")
    assert see(game, "to_move", "market", "discounted") == (1, [13, 15, 16, 18, 19, 24], None)
    assert see(play(game, "pass"), "market") == [13, 15, 16, 18, 19, 24]


def test_russias_trust_takes_its_plant_after_that():
    assert see(play(position("russia", 2, market=RUSSIAN_MARKET), "pass"), "trust")["plants"] == [16]


def test_baden_wurttemberg_sets_the_order_after_the_auctions():
    game = position("baden_wurttemberg", phase="bureaucracy", cities=[1, 2, 3])
    assert see(game, "phase", "order") == ("auctions", [0, 1, 2])
    assert see(idle_until(game, phase="building"), "order") == [2, 1, 0]


def test_baden_wurttemberg_removes_two_plants_together_if_none_is_sold():
    game = position("baden_wurttemberg", deck=[3, 4, 40])
    assert see(game, "discounted") is None
    assert see(play(game, "pass, pass, pass"), "market") == [3, 4, 14, 15, 16, 18, 19, 21]


@pytest.mark.parametrize(("step", "costs"), [(1, []), (2, [15]), (3, [15, 20])])
def test_baden_wurttembergs_outside_cities_open_a_step_late(step, costs):
    game, found = position("baden_wurttemberg", phase="building", step=step), []
    while see(game, "phase") == "building" and "build Basel" in game.legal_moves():
        found.append(game.cost("build Basel"))
        play(game, "build Basel, pass")
    assert found == costs
