"""The heuristic's family of styles."""

import numpy as np
import pytest

import pg_env


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_styles_end_their_games_and_lie_between_greedy_and_the_heuristic(variant):
    assert not pg_env.simulate(variant, ["styles"] * 4, 300, seed=0).truncated.any()
    assert pg_env.simulate(variant, ["styles"] + ["greedy"] * 3, 600, seed=0).win_rates[0] > 0.35
    assert pg_env.simulate(variant, ["styles"] + ["heuristic"] * 3, 600, seed=0).win_rates[0] < 0.25


def test_each_game_draws_another_style_and_keeps_it():
    styles = pg_env.make_agent("styles")
    deal = pg_env.Game(seed=0).deal()
    histories = set()
    for seed in range(10):
        game = pg_env.Game(seed=seed, deal=deal)
        while game.to_move is not None:
            assert styles.choose(game) == styles.choose(game.clone())
            game.play(styles.choose(game))
        histories.add(tuple(game.history()))
    assert len(histories) == 10


def test_a_style_does_not_depend_on_the_batch():
    few, many = (pg_env.simulate("germany", ["styles"] * 4, games, seed=3) for games in (5, 50))
    assert np.array_equal(few.money, many.money[:5])


@pytest.mark.parametrize("variant", ["germany", "outpost"])
@pytest.mark.parametrize(
    ("agent", "bids", "jumps"),
    [("styles", "all", True), ("styles", "ladder", False), ("heuristic", "all", False)],
)
def test_only_styles_make_jump_bids_and_only_where_all_bids_are_offered(variant, agent, bids, jumps):
    played = pg_env.simulate(variant, [agent] * 4, 5, seed=0, keep_moves=True, bids=bids)
    found = False
    for index in range(5):
        game = pg_env.Game(variant, deal=played.game(index).deal(), bids=bids)
        for _, move in played.game(index).history():
            amounts = [legal for legal in game.legal_moves() if legal.startswith("bid")]
            found |= move in amounts[1:]
            game.play(move)
    assert found == jumps
