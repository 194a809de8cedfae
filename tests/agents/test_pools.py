"""An OpponentPool is an agent, which is drawn anew for each seat of each game."""

import numpy as np
import pytest

import pg_env
from pg_env import OpponentPool
from pg_env.agents.opponents import LearnerSeating, Opponents


class Passer:
    observation = "choices"

    def act(self, observations, masks):
        return np.zeros(len(masks), np.int64)


def cities(agent, games, **options):
    return pg_env.simulate("germany", [agent] * 3, games, seed=0, max_rounds=3, **options).cities


@pytest.mark.parametrize("agent", ["random", "heuristic", "champion"])
def test_a_pool_with_all_its_weight_on_one_agent_plays_as_that_one(agent):
    np.testing.assert_array_equal(cities(OpponentPool([Passer, agent], [0, 1]), 8), cities(agent, 8))


def test_each_seat_of_each_game_has_its_own_draw_by_the_weights():
    pool = OpponentPool([Passer(), "greedy"], [1, 3])
    built = cities(pool, 400)
    passed = built == 0
    assert passed.mean() == pytest.approx(0.25, abs=0.04)
    assert passed.all(axis=1).mean() < 0.05
    np.testing.assert_array_equal(cities(pool, 20), built[:20])


def test_forks_of_one_game_have_draws_of_their_own():
    forks = pg_env.Positions.of([pg_env.Game("germany", 3, seed=0, max_rounds=3)] * 40)
    built = forks.play_out([OpponentPool([Passer(), "greedy"])] * 3, seed=0).cities
    assert 5 < np.count_nonzero(built[:, 0]) < 35


def test_a_seat_has_the_same_agent_through_choose_and_over_calls_of_advance():
    pool = OpponentPool([Passer(), "greedy"])
    expected = cities(pool, 8)
    for seed in range(4):
        game = pg_env.Game("germany", 3, seed=seed, max_rounds=3)
        while game.to_move is not None:
            game.play(pool.choose(game))
        played = pg_env.simulate("germany", [pool] * 3, 1, seed=seed, max_rounds=3)
        assert game.result()["money"] == played.money[0].tolist()
    positions = pg_env.Positions("germany", 3, 8, seed=0, max_rounds=3)
    while (positions.to_move >= 0).any():
        positions.advance([pool, None, None])
        positions.advance([None, pool, pool])
    np.testing.assert_array_equal(positions.outcomes().cities, expected)


def test_one_draw_may_fill_a_whole_table():
    batch = pg_env.Positions("germany", 4, 400, seed=0).raw
    for share, alike in ((0, 0.25), (0.5, 0.625), (1, 1)):
        opponents = Opponents({"greedy": 1, "random": 1}, batch.setups)
        opponents.one_draw_share = share
        seating = LearnerSeating(batch, opponents, seat=0)
        seating.draw(batch.all_rows)
        assert np.mean(np.ptp(seating.lineups[:, 1:], axis=1) == 0) == pytest.approx(alike, abs=0.07)


@pytest.mark.parametrize("weights", [[1], [0, 0], [1, -1], [1, np.nan], [1, np.inf], ["1", "2"]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="a weight of 0 or more for each"):
        OpponentPool(["greedy", "random"], weights)


def test_self_is_refused_where_no_caller_plays():
    with pytest.raises(ValueError, match='"self" is for SelfPlayEnv'):
        cities(OpponentPool(["self", "greedy"]), 1)


def test_league_is_refused_outside_the_trainer():
    with pytest.raises(ValueError, match='"league" is for the opponents of the trainer'):
        cities({"league": 1, "greedy": 1}, 1)


def test_a_dict_of_weights_is_a_pool():
    pool = OpponentPool(["random", "greedy"], [1, 3])
    np.testing.assert_array_equal(cities({"random": 1, "greedy": 3}, 8), cities(pool, 8))


def test_a_seat_keeps_its_member_and_its_style_in_an_agents_copies():
    pool = OpponentPool([Passer(), "greedy"])
    seen = set()

    class Wrapper:
        def choose(self, game):
            (member,) = pool.draw(game.raw.states, game.raw.all_rows)
            seen.add((member, game.raw.states["streams"][0, game.to_move]))
            return pool.choose(game)

    built = pg_env.simulate("germany", [Wrapper, "greedy", "greedy"], 12, seed=0, max_rounds=2).cities[:, 0]
    assert len(seen) == 12
    assert 0 < sum(member for member, _ in seen) == np.count_nonzero(built) < 12
