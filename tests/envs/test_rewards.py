import numpy as np
import pytest
from driving import pick

import pg_env


def final_rewards(reward, money):
    """End a game in which nobody powers a city, so that money alone ranks the seats."""
    game = pg_env.Game("germany", len(money), seed=0)
    while game.snapshot()["decision"] != "build" or game.to_move != game.snapshot()["order"][0]:
        game.step(game.action_mask().argmax())
    s = game.raw.states[0]
    s.money[: len(money)], s.cities[0], s.plant_count = money, 18, 0
    env = pg_env.env("germany", len(money), reward=reward)
    env.reset(options={"game": game})
    env.step(0)
    assert all(env.terminations.values())
    return list(env.rewards.values())


@pytest.mark.parametrize("players", range(2, 7))
def test_shared_wins_are_shared(players):
    for sharing in range(1, players + 1):
        rewards = final_rewards("win", [9] * sharing + [1] * (players - sharing))
        win, loss = (players / sharing - 1) / (players - 1), -1 / (players - 1)
        assert rewards == pytest.approx([win] * sharing + [loss] * (players - sharing))
        assert sum(rewards) == pytest.approx(0)


def test_ranks_run_from_one_to_minus_one_and_ties_take_their_mean():
    assert final_rewards("rank", [2, 9, 5, 1, 7]) == pytest.approx([-0.5, 1, 0, -1, 0.5])
    assert final_rewards("rank", [5, 5, 9, 1]) == pytest.approx([0, 0, 1, -1])


@pytest.mark.parametrize("variant", ["germany", "outpost"])
def test_shaping_is_zero_sum_and_leaves_the_discounted_return_alone(variant):
    gamma, rng = 0.99, np.random.default_rng(0)
    envs = [
        pg_env.SelfPlayEnv(variant, 3, 1),
        pg_env.SelfPlayEnv(variant, 3, 1, reward="shaped", gamma=gamma),
    ]
    batches, returns, steps, shaped_steps = [env.reset(seed=5) for env in envs], np.zeros((2, 3)), 0, 0
    while not batches[0].terminated[0]:
        actions = pick(batches[0].action_mask, rng)
        batches = [env.step(actions) for env in envs]
        assert batches[1].rewards.sum() == pytest.approx(0, abs=1e-6)
        returns += gamma**steps * np.array([batch.rewards[0] for batch in batches])
        steps, shaped_steps = steps + 1, shaped_steps + batches[1].rewards.any()
    assert shaped_steps > 20
    assert returns[1] == pytest.approx(returns[0], abs=1e-5)
