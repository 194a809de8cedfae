"""The maps that change a rule, from Northern Europe to Australia. Each rule is played from a position."""

import pytest
from cases import MAPS, play_randomly
from rules.arranging import WITHOUT_PROMOS, buy, idle_to_end, idle_until, play, position, see
from rules.sampling import face_down

from pg_env import Game

WITHOUT_TRUST = ("china", "korea", "india", "australia")


def moves(game, verb):
    return {move.partition(" ")[2] for move in game.legal_moves() if move.startswith(f"{verb} ")}


def refusal(game, move):
    with pytest.raises(ValueError, match="cannot play") as caught:
        game.play(move)
    return str(caught.value)


def finish_round(game):
    return idle_until(game, round=see(game, "round") + 1)


@pytest.mark.parametrize("variant", WITHOUT_TRUST)
def test_two_players_are_refused_with_the_reason(variant):
    with pytest.raises(ValueError, match="two players face the Trust, and no rule says how it plays"):
        Game(variant, 2)


@pytest.mark.parametrize("variant", MAPS)
def test_options_are_refused_only_where_no_rule_provides_for_them(variant):
    for option, value, refused in (("promos", "all", WITHOUT_PROMOS), ("starting_cities", True, ["japan"])):
        if variant in refused:
            with pytest.raises(ValueError, match=f"{option}: .*(no rule says how|has its own)"):
                Game(variant, 3, **{option: value})
        else:
            assert play_randomly(Game(variant, 3, seed=0, max_rounds=8, **{option: value})).result()


# Northern Europe


def test_an_area_in_play_brings_its_own_plants():
    own = position("northern_europe", 3, "bureaucracy", plants=[[21, 25]], cities=[9], fuel=[[0, 0, 0, 1]])
    assert own.legal_moves() == ["run 21", "run 25", "pass"]
    assert see(play(own, "run 21, run 25"), "money")[0] == 50 + 73
    areas = ["brown", "orange", "red"]
    usual = position("northern_europe", 3, "bureaucracy", areas=areas, plants=[[21, 25]], fuel=[[2]])
    assert usual.legal_moves() == ["run 21 coal coal", "run 25", "pass"]


def test_the_fuel_of_the_plant_in_play_decides_the_uranium_ban():
    market = [21, 22, 25, 26, 27, 29, 30, 32]
    assert moves(position("northern_europe", market=market, deck=[]), "offer") == {"21", "22", "26"}
    game = position("northern_europe", areas=["brown", "orange", "red"], market=market, deck=[])
    assert moves(game, "offer") == {"21", "22", "25", "26"}


def test_a_deal_that_changes_the_areas_gets_their_plants():
    for seed in range(5):
        deal = Game("northern_europe", 3, seed=seed).deal() | {"areas": ["orange", "pink", "purple"]}
        raw = Game("northern_europe", 3, seed=seed, deal=deal).raw
        in_play = raw.setup.cards_in_zone(raw.states[0].areas).values()
        assert set(raw.states[0].pile.tolist()) <= {0, *in_play}


# South Africa


def test_a_foreign_city_takes_one_house_for_its_link_but_no_first_house():
    game = position("south_africa", 3, "building", step=2, houses=[[], ["Rustenburg"]], money=[99] * 3)
    assert "a first house cannot go in a foreign city" in refusal(game, "build Botswana")
    game.play("build Pretoria N")
    assert game.cost("build Botswana") == 4 + 30
    play(game, "build Botswana, pass")
    assert (game.to_move, see(game, "cities")[2], "Botswana" in moves(game, "build")) == (1, 2, False)


def test_neither_the_trust_nor_a_mark_goes_abroad():
    foreign = {"Botswana", "Eswatini", "Mozambique", "Namibia", "Zimbabwe"}
    areas = ["brown", "green", "orange"]
    game = Game("south_africa", 2, areas=areas)
    assert len(moves(game, "trust")) == 21 - len(foreign)
    assert moves(play(game, "trust Rustenburg"), "trust") == {"Johannesburg N", "Kuruman", "Pretoria N"}
    assert not moves(Game("south_africa", 3, areas=areas, starting_cities=True), "mark") & foreign


def test_the_trust_follows_into_no_foreign_city_even_if_it_has_room():
    game = position("germany", 2, "building", houses=[["Kassel"]], overrides={"foreign_cities": ["Fulda"]})
    trust = see(play(game, "pass, build Fulda"), "trust")["houses"]
    assert ("Kassel" in trust, "Fulda" in trust) == (True, False)


# UK & Ireland


def test_only_the_first_house_on_the_other_island_pays_the_crossing():
    game = position("uk_ireland", 3, "building", houses=[[], [], ["Leeds"]], money=[200] * 3)
    assert [game.cost(f"build {city}") for city in ("Sheffield", "Cork", "Sligo")] == [15, 30, 30]
    game.play("build Cork")
    assert [game.cost(f"build {city}") for city in ("Sheffield", "Waterford", "Sligo")] == [15, 18, 40]


def test_two_cards_lie_beneath_the_step_3_card_and_join_its_shuffle():
    assert all(
        Game("uk_ireland", 3, seed=seed, promos="all").deal()["deck"][-3] == "step3" for seed in range(9)
    )
    game = buy(position("uk_ireland", deck=["step3", 40, 42], under=[44, 46]), 12)
    assert sorted(face_down(game)) == [40, 42, 44, 46]
    deal = Game("uk_ireland", 3, seed=0).deal()
    deal["deck"][-3:] = deal["deck"][-3:][::-1]
    with pytest.raises(ValueError, match="must end with 'step3' and the 2 plants beneath"):
        Game("uk_ireland", 3, deal=deal)


def test_the_shuffle_does_not_tell_which_cards_lay_beneath_the_step_3_card():
    game = Game("uk_ireland", 3, seed=1)
    while not see(game, "step3_drawn"):
        under = set(see(game, "deck")["under"])
        play_randomly(game, seed=game.raw.decisions, decisions=1)
    copies = [game.determinize(seed) for seed in range(30)]
    decks = [set(face_down(copy)) for copy in copies]
    assert all(under & set(face_down(game)) <= deck for deck in decks)
    assert set().union(*decks) > set(face_down(game))
    assert all(copy.events() == game.events() for copy in copies)


@pytest.mark.parametrize(("empty", "step"), [(0, 2), (1, 1)])
def test_step_2_starts_once_every_city_has_a_house(empty, step):
    areas = ["brown", "green", "orange"]
    cities = [city["name"] for city in Game("uk_ireland").board()["cities"] if city["area"] in areas]
    houses = [cities[empty:][seat::3] for seat in range(3)]
    game = position("uk_ireland", 3, "bureaucracy", areas=areas, houses=houses, cities=[6, 6, 6])
    assert see(game, "step") == step


def test_the_trust_starts_on_an_island_with_room():
    cities = moves(Game("uk_ireland", 2, areas=["orange", "pink", "red"]), "trust")
    assert (len(cities), "Belfast" in cities) == (15, False)


# Japan


def test_round_1_allows_a_first_city_and_one_jump():
    game = position("japan", 3, "building", round=1)
    assert (moves(game, "build"), moves(game, "jump")) == ({"Osaka", "Sapporo", "Tokyo", "Yokohama"}, set())
    game.play("build Tokyo")
    assert (moves(game, "build"), moves(game, "jump")) == (set(), {"Osaka", "Sapporo", "Yokohama"})
    assert "the second is a 'jump'" in refusal(game, "build Yokohama")
    game.play("jump Yokohama")
    assert (game.to_move, *see(game, "money", "jumped")) == (1, [50, 50, 30], [False, False, True])


def test_a_later_build_keeps_the_jump_and_links_then_count_from_both_networks():
    game = position("japan", 3, "building", houses=[[], [], ["Tokyo"]], money=[99] * 3)
    assert game.cost("build Yokohama") == game.cost("jump Yokohama") == 10
    play(game, "build Yokohama, jump Sapporo")
    assert (game.cost("build Asahikawa"), game.cost("build Chiba")) == (18, 14)
    assert "has used its one jump" in refusal(game, "jump Osaka")


def test_a_first_city_takes_two_houses_in_step_1_and_some_cities_none():
    game = position("japan", 3, "building", houses=[["Tokyo"], ["Tokyo"], ["Yokohama"]])
    assert not moves(game, "build") & {"Tokyo", "Saitama"}
    assert game.cost("build Kofu") == 8 + 10


# China


@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_the_deck_is_planned(players):
    for seed in range(5):
        game = Game("china", players, seed=seed)
        for deal in (game.deal(), game.determinize(seed).deal()):
            cards = deal["market"] + deal["deck"]
            ordered = sorted(card for card in cards if card != "step3" and card <= 30)
            assert (len(deal["market"]), cards[: len(ordered)]) == (players, ordered)
            assert set(cards[len(ordered) :][:5]) == {31, 32, 34, 35, "step3"}
        assert len(moves(game, "offer")) == players
    with pytest.raises(ValueError, match="those up to 30 in ascending order"):
        Game("china", players, deal=deal | {"deck": deal["deck"][::-1]})


def test_a_plant_is_not_replaced_before_step_3():
    game = buy(position("china", market=[12, 13], deck=[25, 26]), 12)
    assert see(idle_until(game, phase="building"), "market") == [13]
    assert see(buy(position("china", step=3, market=[12, 13], deck=[25, 26]), 12), "market") == [13, 25]


@pytest.mark.parametrize(
    ("players", "market", "cities", "expected"),
    [
        (3, [], 0, [25, 26]),
        (3, [12, 13], 0, [13, 25]),
        (6, [12, 13, 14, 15], 0, [14, 15, 25, 26, 27]),
        (4, [12, 13], 7, [25, 26, 27]),
    ],
)
def test_phase_5_begins_by_stocking_the_market(players, market, cities, expected):
    deck = [25, 26, 27, 28, 29]
    game = position("china", players, "bureaucracy", market=market, deck=deck, cities=[cities], plants=[[22]])
    assert see(game, "decision", "market") == ("run", expected)
    assert see(finish_round(game), "market") == expected


def test_the_step_3_card_makes_a_market_of_four_and_step_3_waits_for_the_next_round():
    deck = [25, "step3", 36, 37, 38, 39, 40]
    game = position("china", 4, "bureaucracy", market=[12], deck=deck, plants=[[22]], fuel_market=[0] * 4)
    assert see(game, "step", "market") == (1, [36, 37, 38, 39])
    assert see(finish_round(game), "step", "market", "fuel_market") == (3, [36, 37, 38, 39], [6, 4, 3, 2])


# The Middle East

OPEN_MARKET = [12, 13, 15, 16, 18, 20, 21, 22]


def test_no_garbage_or_uranium_plant_stays_on_sale_in_step_1():
    game = buy(position("middle_east", market=[12, 13, 15, 16, 17, 19, 20, 21], deck=[14, 25, 26, 27]), 12)
    assert see(game, "market") == [13, 15, 16, 20, 21, 25, 26, 27]
    assert see(game, "deck")["under"] == [17, 19]
    for seed in range(20):
        assert not {"6", "11", "14", "17", "19"} & moves(Game("middle_east", 4, seed=seed), "offer")


def test_a_barred_plant_stays_once_the_deck_has_no_other_kind():
    game = position("middle_east", market=[12, 13, 15, 16, 17, 20, 21, 22], deck=["step3"], under=[24])
    assert "17" in moves(buy(game, 12), "offer")


def test_the_step_3_card_starts_step_2_and_goes_under_the_deck():
    under = [25, 26, 27, 29]
    game = position("middle_east", 3, "bureaucracy", market=OPEN_MARKET, deck=["step3"], under=under)
    market, deck = see(game, "market", "deck")
    assert (see(game, "step"), len(market), market[:2]) == (2, 8, [15, 16])
    assert (deck["face_down"], deck["under"]) == (2, ["step3"])
    no_card = position("middle_east", 3, "bureaucracy", market=OPEN_MARKET, cities=[9])
    assert see(no_card, "step") == 1


def test_step_2_puts_the_highest_plant_under_twice():
    game = position("middle_east", 3, "bureaucracy", step=2, market=OPEN_MARKET, deck=[40, 25])
    assert (see(game, "deck")["under"], see(game, "market")[-1]) == ([22, 40], 25)


def test_a_game_has_two_shuffles_which_its_deal_replays():
    game = play_randomly(Game("middle_east", 4, seed=0))
    deal = game.deal()
    assert len(deal["shuffles"]) == 2
    again = Game("middle_east", 4, seed=1, deal=deal)
    for _, move in game.history():
        again.play(move)
    assert (again.deal(), again.snapshot()) == (deal, game.snapshot())


@pytest.mark.parametrize(
    ("tokens", "shift", "held", "expected"),
    [(22, 0, 0, (3, 24, 1)), (4, 6, 18, (9, 6, 4)), (4, 20, 20, (21, 4, 1)), (0, 9, 18, (0, 5, 7))],
)
def test_oil_that_the_supply_lacks_makes_it_cheaper(tokens, shift, held, expected):
    given = {"fuel": [[0, held]], "fuel_market": [21, tokens], "oil_shift": shift, "market": OPEN_MARKET}
    shift, market, prices = see(
        position("middle_east", 3, "bureaucracy", **given), "oil_shift", "fuel_market", "fuel_prices"
    )
    assert (shift, market[1], prices[1]) == expected


# Korea


def test_the_first_token_fixes_the_market_for_that_turn():
    game = position("korea", 3, "resources", plants=[[4], [8], [5, 11]])
    assert moves(game, "buy") == {"coal", "oil", "uranium", "coal north", "oil north"}
    assert (game.cost("buy oil"), game.cost("buy oil north")) == (3, 3)
    game.play("buy oil north")
    assert (moves(game, "buy"), game.cost("buy oil north")) == ({"coal north", "oil north"}, 4)
    assert "has begun to buy in the North" in refusal(game, "buy uranium")
    assert moves(play(game, "pass, buy coal"), "buy") == {"coal"}
    assert see(game, "north_market", "fuel_market") == ([12, 5, 2], [11, 12, 4, 2])


def test_the_north_is_refilled_first():
    game = position("korea", 3, "bureaucracy", north_market=[9, 8, 2], fuel=[[7]], fuel_market=[5, 0, 4, 2])
    assert see(game, "north_market", "fuel_market") == ([11, 8, 2], [6, 1, 5, 3])


# India


def test_the_players_buy_one_token_at_a_time_and_a_pass_is_final():
    game = position("india", 3, "resources", plants=[[4], [8], [10]])
    seats = []
    for move in ("buy coal", "pass", "buy coal", "buy coal", "buy coal", "pass", "buy coal"):
        seats.append(game.to_move)
        game.play(move)
    assert seats == [2, 1, 0, 2, 0, 2, 0]


@pytest.mark.parametrize(("step", "tokens"), [(1, 14), (2, 8), (3, 1)])
def test_no_token_is_sold_above_the_steps_limit(step, tokens):
    game = position("india", 3, "resources", step=step, plants=[[], [], [5]], fuel_market=[tokens])
    assert "coal" in moves(game, "buy")
    game.play("buy coal")
    assert moves(game, "buy") == {"oil"}
    assert ("no token is sold for more than" if step < 3 else "sold out") in refusal(game, "buy coal")


def test_a_garbage_plant_burns_one_more_token_and_stores_no_more():
    game = play(
        position("india", 3, "resources", plants=[[], [], [14]], cities=[0, 0, 2]),
        ", ".join(["buy garbage"] * 4),
    )
    assert see(game, "phase") == "building"
    assert see(finish_round(game), "fuel")[2] == [0, 0, 1, 0]


@pytest.mark.parametrize(("built", "incomes"), [(5, [10, 10, 22]), (6, [0, 7, 19])])
def test_too_many_houses_in_a_round_cut_every_income(built, incomes):
    game = position("india", 3, "building", cities=[4, 1], plants=[[], [], [13]], houses_built=built)
    cost = game.cost(move := game.legal_moves()[0])
    money = see(finish_round(play(game, move)), "money")
    assert money == [50 + incomes[0], 50 + incomes[1], 50 - cost + incomes[2]]


@pytest.mark.parametrize(("built", "money"), [(5, [99, 50]), (6, [99 + 73 - 3 * 17, 60])])
def test_the_last_round_pays_only_if_it_has_an_outage(built, money):
    given = {"cities": [17], "plants": [[50]], "money": [99, 50, 50], "houses_built": built}
    game = position("india", 3, "building", step=3, market=[], deck=[], **given)
    assert idle_to_end(play(game, game.legal_moves()[0]))["money"][:2] == money


def test_no_city_stays_dark_that_could_be_powered():
    given = {"plants": [[4, 5]], "fuel": [[2, 2]]}
    game = position("india", 3, "bureaucracy", cities=[2], **given)
    assert game.legal_moves() == ["run 4", "run 5 oil oil"]
    assert "may not pass while it can power more" in refusal(game, "pass")
    game = position("india", 3, "bureaucracy", cities=[1], **given)
    assert len(game.legal_moves()) == 4
    assert play(game, "run 4").legal_moves() == ["run 5 oil oil", "pass"]


# Australia


def test_any_city_is_reached_for_20_at_most():
    game = position("australia", 3, "building", houses=[[], [], ["Albury"]], money=[200] * 3)
    assert [game.cost(f"build {city}") for city in ("Bendigo", "Newcastle", "Hobart", "Perth")] == [
        16,
        27,
        30,
        30,
    ]
    game.play("build Perth")
    assert [game.cost(f"build {city}") for city in ("Bunbury", "Broome")] == [14, 30]


def test_a_mine_is_no_plant_but_counts_for_the_order():
    game = position(
        "australia", market=[23, 24, 25, 26], deck=[], plants=[[4], [5], [3, 6, 7]], order=[2, 0, 1]
    )
    game = finish_round(buy(game, 23))
    assert see(game, "plants", "mines") == ([[4], [5], [3, 6, 7]], [[], [], [23]])
    assert see(position("australia", 3, "bureaucracy", plants=[[10], [22]], mines=[[23]]), "order") == [
        0,
        1,
        2,
    ]


def test_mines_sell_in_reverse_order_at_the_price_of_the_moment():
    game = position("australia", 3, "bureaucracy", mines=[[39], [], [11, 23, 28]], uranium_market=5)
    assert (game.to_move, game.legal_moves()) == (2, ["sell 11", "sell 23", "sell 28", "pass"])
    assert see(play(game, "sell 28, sell 11"), "money") == [60, 60, 60]
    assert see(play(game, "pass"), "money", "uranium_market") == ([60, 60, 60 + 5 * (4 + 2)], 7)
    assert see(play(game, "sell 39"), "money", "uranium_market") == ([60 + 4 * 6, 60, 90], 8 - 1)


def test_nobody_is_asked_while_the_uranium_market_is_full():
    game = position("australia", 3, "bureaucracy", mines=[[39], [], [11, 23]], uranium_market=11)
    play(game, "sell 11, sell 23")
    assert see(game, "phase", "money", "uranium_market") == ("auctions", [60, 60, 60 + 2 * 5], 11)


def test_every_mine_sells_in_the_last_round():
    game = position("australia", 3, "bureaucracy", cities=[17], mines=[[39], [11, 23]], uranium_market=0)
    assert game.result()["money"] == [50 + 6 * 6, 50 + 7 * 5, 50]


@pytest.mark.parametrize(("step", "price"), [(2, 1), (3, 3)])
def test_step_3_makes_every_token_dearer(step, price):
    game = position("australia", 3, "resources", step=step, plants=[[], [], [4]], fuel_market=[24])
    assert game.cost("buy coal") == price
