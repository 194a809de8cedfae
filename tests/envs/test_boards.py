"""Every environment plays a whole game of every built-in board, and they all play the same one."""

import gymnasium
import numpy as np
import pytest
from driving import first_row, pick, same

import pg_env
from pg_env.envs.registry import env_id

BOARDS = pg_env.VARIANTS + pg_env.EXPANSIONS


@pytest.mark.parametrize("observation", ["floats", "entities", "choices"])
@pytest.mark.parametrize("board", pg_env.EXPANSIONS)
def test_self_play_and_pettingzoo_agree(board, observation):
    arguments = {"observation": observation, "reward": "shaped", "strict": True}
    envs, env = pg_env.SelfPlayEnv(board, 3, 1, **arguments), pg_env.env(board, 3, **arguments)
    batch, rng, steps = envs.reset(seed=0), np.random.default_rng(0), 0
    env.reset(seed=0)
    while not (batch.terminated[0] or batch.truncated[0]):
        if steps % 25 == 0:
            seen = env.observe(env.agent_selection)
            assert seen in env.observation_space(env.agent_selection)
            assert same(seen["observation"], first_row(batch.observation))
        actions = pick(batch.action_mask, rng)
        env.step(actions[0])
        batch = envs.step(actions)
        steps += 1
    assert batch.rewards[0] == pytest.approx(list(env.rewards.values()), abs=1e-6)
    assert envs.outcomes().money[0].tolist() == env.game.result()["money"]


def test_a_batch_of_all_the_boards_plays_each_as_its_own_id_does():
    envs = gymnasium.make_vec("PowerGrid/Custom-v1", len(BOARDS), board=BOARDS)
    singles = {row: gymnasium.make(env_id(board, 1)) for row, board in enumerate(BOARDS)}
    envs.reset(seed=[0] * len(BOARDS))
    for env in singles.values():
        env.reset(seed=0)
    rng = np.random.default_rng(0)
    while singles:
        actions = rng.integers(12, size=len(BOARDS))
        observations, rewards, *_ = envs.step(actions)
        for row, env in list(singles.items()):
            observation, reward, terminated, truncated, _ = env.step(actions[row])
            assert same(observation, observations[row]) and reward == rewards[row]
            if terminated or truncated:
                assert singles.pop(row).game.result() == envs.game(row).result()
