"""TorchRL's and Tianshou's own wrappers take the environments as they are."""

import gymnasium
import numpy as np
import pytest

import pg_env

GERMANY = "PowerGrid/Germany-v0"

pytestmark = pytest.mark.filterwarnings("ignore")  # TorchRL samples unmasked actions to learn the shapes


@pytest.mark.parametrize("observation", ["floats", "entities"])
def test_torchrl_registers_the_info_of_a_single_environment(observation):
    envs = pytest.importorskip("torchrl.envs")
    made = gymnasium.make(GERMANY, observation=observation, mask_in_observation=True, max_rounds=2)
    env = envs.GymWrapper(made, categorical_action_encoding=True).auto_register_info_dict()
    first_legal = pytest.importorskip("tensordict.nn").TensorDictModule(
        lambda mask: mask.argmax(), ["mask"], ["action"]
    )
    steps = env.rollout(500, first_legal)["next"]
    assert steps["truncated"][-1] and steps["rounds"][-1] == 2
    assert steps["action_mask"].any(dim=-1).all()


@pytest.mark.parametrize("mode", ["SameStep", "Disabled"])
def test_torchrl_carries_a_batch_past_the_end_of_its_games(mode):
    envs = pytest.importorskip("torchrl.envs")
    made = gymnasium.make_vec(GERMANY, 3, autoreset_mode=mode, mask_in_observation=True, max_rounds=1)
    steps = envs.GymWrapper(made, categorical_action_encoding=True).rollout(40, break_when_any_done=False)
    ended = steps["next", "done"][:, :-1, 0]
    same = (steps["next", "obs"][:, :-1] == steps["obs"][:, 1:]).all(dim=-1)
    assert ended.any(dim=1).all() and (same == ~ended).all()


def test_torchrl_plays_the_pettingzoo_environment_by_its_masks():
    envs = pytest.importorskip("torchrl.envs")
    made = pg_env.env(players=3, strict=True, max_rounds=2)
    env = envs.PettingZooWrapper(made, use_mask=True, categorical_actions=True, seed=0)
    assert env.rollout(500)["next", "done"][-1]
    assert made.game.result()["truncated"]


def test_tianshou_plays_the_pettingzoo_environment_by_its_masks():
    envs = pytest.importorskip("tianshou.env")
    made = pg_env.env(players=3, strict=True, overrides={"step2_cities": 2, "end_cities": 4})
    env, rng, over = envs.PettingZooEnv(made), np.random.default_rng(0), False
    seen, _ = env.reset(seed=0)
    while not over:
        seen, rewards, over, _, _ = env.step(rng.choice(np.flatnonzero(seen["mask"])))
    assert [np.argmax(rewards)] == made.game.result()["winners"] and max(rewards) == 1
