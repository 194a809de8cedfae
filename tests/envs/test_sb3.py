import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from children import PATIENCE
from driving import pick

import pg_env

sb3_contrib = pytest.importorskip("sb3_contrib")
vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
maskable = pytest.importorskip("sb3_contrib.common.maskable.utils")

SMALL = {"n_steps": 16, "batch_size": 32, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}


def test_it_answers_what_sb3_asks():
    env = pg_env.sb3.make_vec_env("germany", num_envs=3)
    env.reset()
    assert env.get_attr("render_mode") == [None] * 3
    assert env.has_attr("action_masks")
    assert not env.has_attr("nonsense")
    assert env.env_is_wrapped(gymnasium.Wrapper) == [False] * 3
    assert maskable.get_action_masks(env).shape == (3, env.action_space.n)
    assert (env.env_method("action_masks", indices=1)[0] == env.action_masks()[1]).all()


@pytest.mark.parametrize("max_rounds", [2, 100])
def test_it_plays_as_the_gymnasium_vector_environment_does(max_rounds):
    ours = pg_env.sb3.make_vec_env("germany", num_envs=4, max_rounds=max_rounds)
    theirs = gymnasium.make_vec("PowerGrid/Germany-v0", 4, autoreset_mode="SameStep", max_rounds=max_rounds)
    ours.seed(5)
    assert (ours.reset() == theirs.reset(seed=5)[0]).all()
    rng, ended = np.random.default_rng(0), 0
    for _ in range(200):
        actions = pick(ours.action_masks(), rng)
        observations, rewards, dones, infos = ours.step(actions)
        expected, expected_rewards, terminated, truncated, info = theirs.step(actions)
        assert (observations == expected).all()
        assert rewards == pytest.approx(expected_rewards)
        assert (dones == terminated | truncated).all()
        for game in np.flatnonzero(dones):
            assert (infos[game]["terminal_observation"] == info["final_obs"][game]).all()
            assert infos[game]["TimeLimit.truncated"] == (max_rounds == 2)
            ended += 1
    assert ended


def test_stored_observations_match_their_masks():
    env = pg_env.sb3.make_vec_env("germany", num_envs=8, strict=True)
    buffer = sb3_contrib.MaskablePPO("MlpPolicy", env, seed=0, **SMALL).learn(128).rollout_buffer
    blocks = env.layout.split(buffer.observations.reshape(128, -1))
    offers = [name.startswith("offer") for name in env.layout.action_names]
    may_offer = buffer.action_masks.reshape(128, -1)[:, offers].any(axis=1)
    assert 0 < may_offer.sum() < 128
    assert (may_offer == blocks["decision"][:, 0]).all()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_masks_reach_the_trainer_from_subprocesses(method):
    make = partial(gymnasium.make, "pg_env:PowerGrid/Germany-v0", strict=True)
    env = vec_env.SubprocVecEnv([make, make], start_method=method)
    try:
        assert sb3_contrib.MaskablePPO("MlpPolicy", env, **SMALL).learn(64).num_timesteps == 64
    finally:
        env.close()


def test_an_unasked_render_mode_imports_no_renderer():
    code = (
        "import sys, gymnasium, pg_env\n"
        "gymnasium.make('PowerGrid/Germany-v0', render_mode='rgb_array').reset()\n"
        "print([name for name in ('PIL', 'matplotlib', 'torch', 'pg_env.render') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=PATIENCE).strip() == "[]"
