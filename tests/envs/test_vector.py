import copy

import gymnasium
import numpy as np
import pytest
from cases import CASES
from driving import gym_arguments, pick
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

import pg_env

GERMANY = "PowerGrid/Germany-v0"


def assert_same_steps(ours, theirs, steps, seed):
    rng, ended = np.random.default_rng(0), 0
    results = [envs.reset(seed=seed) for envs in (ours, theirs)]
    for _ in range(steps):
        actions = pick(results[0][-1]["action_mask"], rng)
        results = [envs.step(actions) for envs in (ours, theirs)]
        for a, b in zip(results[0][:4], results[1][:4], strict=True):
            assert (a == b).all()
        assert (results[0][4]["action_mask"] == results[1][4]["action_mask"]).all()
        ended += (results[0][2] | results[0][3]).sum()
        for game in np.flatnonzero(results[1][4].get("_final_obs", [])):
            assert (results[0][4]["final_obs"][game] == results[1][4]["final_obs"][game]).all()
            assert results[0][4]["final_info"]["seat"][game] == results[1][4]["final_info"]["seat"][game]
    assert ended


@pytest.mark.parametrize("case", CASES, ids=str)
def test_it_plays_as_single_environments_do(case):
    arguments = gym_arguments(case) | {"num_envs": 2, "reward": "shaped", "max_rounds": 4}
    native = gymnasium.make_vec(**arguments)
    assert not isinstance(native, gymnasium.vector.SyncVectorEnv)
    assert_same_steps(native, gymnasium.make_vec(**arguments, vectorization_mode="sync"), 90, [3, 4])


def test_same_step_autoreset_matches_gymnasiums():
    mode = {"autoreset_mode": AutoresetMode.SAME_STEP}
    native = gymnasium.make_vec(GERMANY, 3, **mode)
    assert native.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert_same_steps(native, gymnasium.make_vec(GERMANY, 3, "sync", vector_kwargs=mode), 250, [1, 2, 3])


def test_results_do_not_depend_on_threads():
    assert_same_steps(gymnasium.make_vec(GERMANY, 33), gymnasium.make_vec(GERMANY, 33, threads=3), 200, 7)


def test_a_copy_continues_identically():
    envs = gymnasium.make_vec(GERMANY, 4)
    envs.reset(seed=0)
    assert_same_steps(envs, copy.deepcopy(envs), 200, None)


def test_gymnasiums_wrappers_accept_it():
    native, rng = gymnasium.make_vec(GERMANY, 8, opponents="heuristic"), np.random.default_rng(0)
    assert native.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert native.observation_space == gymnasium.vector.utils.batch_space(native.single_observation_space, 8)
    assert native.reset(seed=0)[0] in native.observation_space
    assert native.observation_space.sample() in native.observation_space
    envs = RecordEpisodeStatistics(NormalizeObservation(native))
    _, info = envs.reset(seed=0)
    while "episode" not in info:
        *_, info = envs.step(pick(info["action_mask"], rng))
    assert info["episode"]["r"][info["_episode"]] == pytest.approx(-1 / 3)


def test_without_autoreset_the_caller_resets_the_games_that_ended():
    envs = gymnasium.make_vec(GERMANY, 6, autoreset_mode="disabled", max_rounds=1)
    _, info = envs.reset(seed=0)
    ended = np.zeros(6, bool)
    while not ended.any():
        before, _, _, ended, info = envs.step(info["action_mask"].argmax(axis=1))
    with pytest.raises(ValueError, match="reset_mask"):
        envs.step(np.zeros(6, int))
    after, info = envs.reset(options={"reset_mask": ended})
    assert ((before == after).all(axis=1) == ~ended).all()
    envs.step(info["action_mask"].argmax(axis=1))


class FirstAction:
    def __init__(self):
        self.batch_sizes = []

    def act(self, observations, masks):
        self.batch_sizes.append(len(observations))
        return masks.argmax(axis=1)


def test_a_policy_opponent_is_asked_in_batches_and_can_be_replaced():
    policy, rng = FirstAction(), np.random.default_rng(0)
    envs = gymnasium.make_vec(GERMANY, 64, opponents=pg_env.OpponentPool([policy, "greedy"]))
    _, info = envs.reset(seed=0)
    envs.step(pick(info["action_mask"], rng))
    assert max(policy.batch_sizes) > 16
    envs.set_opponents("random")
    policy.batch_sizes.clear()
    envs.step(pick(envs.action_masks(), rng))
    assert policy.batch_sizes == []
