"""What the engine tells the code that shows a position."""

from rules.arranging import buy, play, position

from pg_env.engine import queries


def ask(query, game, *arguments, **keywords):
    return query(game.raw.setup, game.raw.states, *arguments, **keywords)


def test_the_best_three_of_four_plants_count_while_one_is_scrapped():
    game = buy(position(plants=[[4, 7, 10]], fuel=[[8]]), 15)
    assert (ask(queries.capacity, game, 0), ask(queries.best_output, game, 0)) == (2 + 2 + 3, 3)
    game = buy(position(plants=[[4, 5, 10]], fuel=[[10, 2]]), 13)
    assert ask(queries.tokens_to_drop, play(game, "scrap 5")) == 4


def test_the_best_run_is_played_out_on_a_copy():
    game = position(phase="bureaucracy", plants=[[4, 10, 13]], fuel=[[4]], cities=[3])
    assert sorted(ask(queries.best_run, game)) == ["run 10", "run 13"]
    assert (ask(queries.powered_so_far, game), ask(queries.powered_so_far, play(game, "run 10"))) == (0, 2)


def test_privileges_come_with_a_house():
    game = position("central_europe", houses=[["Wien"]])
    assert [ask(queries.may_buy_uranium, game, seat) for seat in (0, 1)] == [False, False]
    assert [ask(queries.fuel_discounts, game, seat) for seat in (0, 1)] == [["garbage"], []]


def test_the_markets_are_priced_as_they_stand():
    assert ask(queries.fuel_prices, position("middle_east", oil_shift=18))[1] == [1] * 21 + [2] * 3
    assert ask(queries.fuel_prices, position("australia", step=3))[0][::3] == list(range(3, 11))
    assert ask(queries.uranium_price, position("australia", uranium_market=3)) == 6
    assert ask(queries.refill, position("korea"), north=True) == [2, 1, 0, 0]
    assert ask(queries.price_limit, position("india", step=2)) == 5


def test_an_outage_shows_in_the_income():
    game = position("india", 3, "building", cities=[4], houses_built=6)
    assert (ask(queries.houses_before_outage, game), ask(queries.income, game, 0, 4)) == (0, 54)
    game.play(game.legal_moves()[0])
    assert (ask(queries.outage, game), ask(queries.income, game, 0, 4)) == (3, 54 - 12)
