"""The observations on boards that change a rule, such as Japan's jump or Korea's second market."""

import numpy as np
import pytest
from cases import MAPS
from driving import pick, same

import pg_env
from pg_env import Game, SelfPlayEnv
from pg_env.engine.state import BUILD, BUY

LAYOUT = Game().layout_of("choices")


def block(game, name, case=None):
    """Return a block of the choices by column."""
    values = LAYOUT.split(game.observe(None, "choices"))[name]
    names = LAYOUT.cases[name][case] if case else LAYOUT.columns[name]
    return {name: values[..., i] for i, name in enumerate(names)}


def decisions(game, kind=None):
    agent = pg_env.make_agent("heuristic")
    while game.to_move is not None:
        if kind in (None, game.raw.states[0].decision):
            yield game
        game.play(agent.choose(game))


def afresh(game):
    other = game.clone()
    other.raw.states["next_houses_known"] = 0
    return other.observe(None, "choices")


@pytest.mark.parametrize("variant", MAPS)
def test_each_choice_costs_what_it_shows(variant):
    for game in decisions(Game(variant, 3, seed=0)):
        choices, shown = game.choices(), block(game, "choices")["cost"]
        assert np.array_equal(game.observe(None, "choices"), afresh(game))
        assert len({tuple(moves) for moves in choices}) == len(choices)
        for moves, cost in zip(choices, shown, strict=False):
            trial, paid = game.clone(), 0
            for move in moves:
                assert trial.to_move == game.to_move
                paid += trial.cost(move)
                trial.play(move)
            assert cost == pytest.approx(paid / 30)


def cheapest_houses(game):
    """Return what the mover's next three houses cost, with all the money that it takes, or fewer."""
    game, seat, costs = game.clone(), game.to_move, []
    game.raw.states["money"][0, seat] = 999
    game = Game.from_snapshot(game.snapshot(), game.board(), seed=0)
    while game.to_move == seat and game.raw.states[0].decision == BUILD and len(costs) < 3:
        moves = [move for move in game.legal_moves() if move != "pass"]
        move = min(moves, key=lambda move: (game.cost(move), move.lower()))
        costs.append(game.cost(move))
        game.play(move)
    return costs


@pytest.mark.parametrize("variant", ["japan", "uk_ireland"])
def test_the_prospects_price_houses_by_the_boards_rules(variant):
    for game in list(map(Game.clone, decisions(Game(variant, 4, seed=1, max_rounds=5), BUILD)))[::2]:
        costs, players = cheapest_houses(game), block(game, "players")
        assert players["next_house"][0] == pytest.approx(min(costs[0], 50) / 25)
        assert players["next_three_houses"][0] == pytest.approx((sum(costs) if len(costs) == 3 else 150) / 70)


def test_a_jump_is_a_choice_unless_building_there_costs_the_same():
    offered = 0
    for game in decisions(Game("japan", 4, seed=0), BUILD):
        moves, rows = [choice[0] for choice in game.choices()], block(game, "choices", "city")
        for i, move in enumerate(moves):
            if move.startswith("jump"):
                build = move.replace("jump", "build")
                assert build not in game.legal_moves() or game.cost(build) > game.cost(move)
                assert rows["connection"][i] == 0
                offered += 1
    assert offered > 5


def test_the_cheaper_market_comes_first_and_no_choice_mixes_the_two():
    markets = []
    for game in decisions(Game("korea", 4, seed=0), BUY):
        costs = block(game, "choices")["cost"]
        by_tokens = {}
        for moves, cost in zip(game.choices()[1:], costs[1:], strict=False):
            (is_north,) = {move.endswith(" north") for move in moves}
            markets.append(is_north)
            by_tokens.setdefault(tuple(move.removesuffix(" north") for move in moves), []).append(cost)
        assert all(costs == sorted(costs) for tokens, costs in by_tokens.items() if len(tokens) > 2)
    assert 10 < sum(markets) < len(markets) - 10


def test_where_tokens_are_bought_singly_each_is_a_choice_that_shows_the_set_it_begins():
    counts = set()
    for game in decisions(Game("india", 4, seed=0), BUY):
        assert sorted(game.choices()) == sorted([move] for move in game.legal_moves())
        counts |= set(block(game, "choices", "buy")["count"][1 : len(game.choices())] * 4)
    assert counts >= {1, 2, 3}


def test_a_mine_pushes_out_no_plant_and_its_sale_is_routine():
    mines, sales = set(Game("australia").raw.setup.board.mines), 0
    for game in decisions(Game("australia", 4, seed=0)):
        snapshot, market = game.snapshot(), block(game, "market", "classic")
        for slot in np.flatnonzero(np.isin(np.rint(market["number"] * 30), list(mines))):
            assert (market["capacity_gain"][slot], market["powers"][slot]) == (0, 0)
            assert (market["profit"][slot] > 0) == (snapshot["uranium_market"] < 12)
        if snapshot["decision"] == "sell":
            ((move,),) = game.choices()
            sales += move.startswith("sell")
    assert sales


def test_a_sorted_deck_shows_its_next_card():
    game = Game("china", 4, seed=0)
    card = game.snapshot()["deck"]["on_top"][0]
    powers = {plant["number"]: plant["powers"] for plant in game.board()["plants"]}
    assert block(game, "deck")["next_output"] == powers[card] / 4


def test_a_mixed_batch_plays_and_shows_each_map_as_it_is_alone():
    envs = SelfPlayEnv(["germany", *MAPS], 3, 10, observation="entities", strict=True)
    batch, rng, played = envs.reset(seed=0), np.random.default_rng(0), set()
    for step in range(600):
        actions = pick(batch.action_mask, rng)
        played |= {envs.layout.action_names[action] for action in actions}
        batch = envs.step(actions)
        if step % 50 == 0:
            for slot in range(10):
                alone = envs.game(slot).observe(None, "entities")
                alone["game"][0] = slot
                for name, table in alone.items():
                    assert same(batch.observation[name][slot][: len(table)], table)
                    assert not batch.observation[name][slot][len(table) :].any()
    assert {"jump", "sell"} < {name.split()[0] for name in played} and "buy coal north" in played
    assert "extra_game" in batch.observation and "extra_game" not in Game().observe(None, "entities")


@pytest.mark.parametrize("variant", MAPS)
def test_a_champion_that_never_met_a_map_beats_the_heuristic_there(variant):
    assert pg_env.simulate(variant, ["champion-2", *["heuristic"] * 3], 48, seed=0).win_rates[0] > 0.4
