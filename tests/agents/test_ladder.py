"""Each built-in agent plays every game legally, and beats the one below it."""

import random

import numpy as np
import pytest
from cases import CASES, play_randomly, positions

import pg_env
from pg_env.games.game import game_of
from pg_env.games.raw_game import RawGame


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_agent_plays_legal_moves_in_any_position(case):
    agents = [pg_env.make_agent(name) for name in ("random", "greedy", "heuristic")]
    search = pg_env.make_agent("search:playouts=6")
    for number, game in enumerate(positions(case.game())):
        for agent in agents + [search] * (number % 40 == 0):
            assert game.action_mask()[game.action_of(agent.choose(game))]


@pytest.mark.parametrize("case", CASES, ids=str)
@pytest.mark.parametrize("name", ["greedy", "heuristic"])
def test_their_own_games_are_legal_and_end(case, name):
    game, agent = case.game(max_rounds=30), pg_env.make_agent(name)
    while game.to_move is not None:
        game.play(agent.choose(game))
    assert not game.result()["truncated"]
    options = case.options | {"max_rounds": 30}
    simulated = pg_env.simulate(case.variant, [name] * case.players, 1, seed=0, **options)
    assert simulated.money[0].tolist() == game.result()["money"]
    assert simulated.decisions[0] == len(game.raw.moves())


def win_rate(variant, agent, others, games):
    return pg_env.simulate(variant, [agent] + [others] * 3, games, seed=1).win_rates[0]


@pytest.mark.parametrize("variant", pg_env.VARIANTS)
def test_each_rung_beats_the_one_below(variant):
    assert win_rate(variant, "greedy", "random", 600) >= 0.9
    assert win_rate(variant, "heuristic", "greedy", 600) >= (0.6 if variant == "germany" else 0.45)


@pytest.mark.parametrize("variant", pg_env.EXPANSIONS)
def test_the_heuristic_beats_greedy_on_each_expansion_and_ends_its_games(variant):
    assert win_rate(variant, "heuristic", "greedy", 200) >= 0.45
    assert not pg_env.simulate(variant, ["heuristic"] * 4, 200, seed=1).truncated.any()


@pytest.mark.parametrize(("variant", "word"), [("japan", "jump"), ("korea", "north"), ("australia", "sell")])
def test_the_heuristic_uses_a_maps_own_moves(variant, word):
    game, heuristic = pg_env.Game(variant, 5, seed=0), pg_env.make_agent("heuristic")
    while game.to_move is not None:
        game.play(heuristic.choose(game))
    assert any(word in move.split() for _, move in game.history())


def test_heuristics_play_a_game_of_human_length_and_size():
    games = pg_env.simulate("germany", ["heuristic"] * 4, 600, seed=1)
    assert np.median(games.rounds) <= 10
    assert games.powered.max(axis=1).mean() >= 16


def test_a_small_search_beats_the_heuristic():
    assert win_rate("bremen", "search:playouts=24", "heuristic", 16) >= 0.5


def test_random_is_uniform_over_the_mask():
    deal, agent = pg_env.Game(seed=0).deal(), pg_env.make_agent("random")
    moves = [agent.choose(pg_env.Game(seed=seed, deal=deal)) for seed in range(800)]
    assert all(160 < moves.count(move) < 240 for move in pg_env.Game(deal=deal).legal_moves())


@pytest.mark.parametrize("variant", ["germany", "outpost"])
@pytest.mark.parametrize("name", ["greedy", "heuristic", "search:playouts=30"])
def test_no_agent_sees_the_true_deck(variant, name):
    agent, rng = pg_env.make_agent(name), random.Random(0)
    for _ in range(12):
        game = play_randomly(pg_env.Game(variant, seed=rng.randrange(999)), decisions=rng.randrange(60))
        seed, moves = int(game.raw.states[0].seed), set()
        for other in range(3):
            twin = game_of(RawGame.dealt(game.raw.setup, seed, game.determinize(other).deal()))
            for _, move in game.history():
                twin.play(move)
            assert twin.deal()["deck"] != game.deal()["deck"]
            moves.add(agent.choose(twin))
        assert moves == {agent.choose(game)}
