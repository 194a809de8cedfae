"""Policies, the search and the review on the maps that change a rule."""

import pytest
from cases import MAPS

import pg_env


@pytest.mark.parametrize("board", MAPS)
def test_policies_and_the_search_finish_their_games(board):
    agents = [
        "search:policy=champion-2,playouts=2",
        "champion-1",
        "champion-2:temperature=1",
        "search:playouts=2",
    ]
    assert not pg_env.simulate(board, agents, 1, seed=0).truncated.any()
    assert pg_env.simulate(board, ["champion-2", "greedy", "greedy", "greedy"], 16, seed=0).win_rates[0] > 0.4


@pytest.mark.parametrize("board", MAPS)
def test_a_policy_plays_move_by_move_as_it_does_in_a_batch(board):
    """Each move is asked of a new agent, which must find out which choice the last purchases began."""
    policy = pg_env.load_policy("champion-2")
    played = pg_env.simulate(board, [policy] * 3, 1, seed=0, keep_moves=True, max_rounds=6).game(0)
    game = pg_env.Game(board, 3, seed=0, max_rounds=6)
    for _, move in played.history():
        assert policy.agent().choose(game) == move
        game.play(move)


@pytest.mark.parametrize("board", ["uk_ireland", "japan", "korea", "india", "australia"])
def test_a_reviews_better_turns_can_be_played(board):
    played = pg_env.simulate(board, ["greedy", "champion-2", "random"], 1, 0, keep_moves=True, max_rounds=5)
    moves = [move for _, move in played.game(0).history()]
    mistakes = pg_env.review(played.game(0), "champion-2", playouts=32).mistakes
    assert mistakes
    for mistake in mistakes:
        game = pg_env.Game(board, 3, seed=0, max_rounds=5)
        for move in moves[: mistake.position]:
            game.play(move)
        assert tuple(moves[mistake.position :][: len(mistake.played_moves)]) == mistake.played_moves
        for move in mistake.better_moves:
            assert game.to_move == mistake.seat
            game.play(move)
