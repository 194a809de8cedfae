import copy
import pickle
import warnings

import numpy as np
import pettingzoo
import pytest
from driving import pick

import pg_env


def play_aec(env, seed):
    """Returns each agent's total reward, as `last` reports it."""
    rng, totals = np.random.default_rng(seed), dict.fromkeys(env.possible_agents, 0.0)
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        totals[agent] += reward
        env.step(None if terminated or truncated else pick(observation["action_mask"], rng))
    return list(totals.values())


def test_observations_and_spaces_follow_the_conventions():
    env = pg_env.env()
    env.reset(seed=0, options={"unknown": 1})
    agent = env.agent_selection
    assert list(env.observe(agent)) == list(env.observation_space(agent)) == ["observation", "action_mask"]
    assert env.observe(agent)["action_mask"].dtype == np.int8
    assert env.observation_space(agent) is env.observation_space(agent)
    assert env.action_space(agent) is env.action_space(agent)
    assert agent == f"player_{env.unwrapped.game.to_move}"
    assert env.state() in env.state_space


@pytest.mark.parametrize("players", range(2, 7))
def test_every_seat_is_paid_at_the_end(players):
    env = pg_env.env("usa", players)
    env.reset(seed=players)
    totals = play_aec(env, 0)
    (winner,) = env.game.result()["winners"]
    assert totals == pytest.approx([1 if seat == winner else -1 / (players - 1) for seat in range(players)])


def test_every_agent_can_be_observed_and_infos_hold_the_same_plain_keys_throughout():
    env, rng = pg_env.env(), np.random.default_rng(0)
    env.reset(seed=0)
    while not env.terminations[env.agent_selection]:
        env.step(pick(env.last()[0]["action_mask"], rng))
        assert all(env.observe(agent)["action_mask"].any() for agent in env.agents)
        assert all(info == {"illegal_action": False} for info in env.infos.values())
        assert env.rewards.keys() == set(env.agents)
    assert max(env.rewards.values()) == 1


def test_render_takes_the_argument_that_rllib_passes():
    env = pg_env.env(render_mode="ansi")
    env.reset(seed=0)
    assert env.render("human") == str(env.game)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically(duplicate):
    env, rng = pg_env.env("outpost", 3, reward="shaped"), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(80):
        env.step(pick(env.last()[0]["action_mask"], rng))
    twin = duplicate(env)
    assert play_aec(env, 1) == play_aec(twin, 1)
    assert env.game.history() == twin.game.history()


def test_waiting_seats_may_only_pass_and_are_ignored_silently():
    env, rng = pg_env.parallel_env(strict=True), np.random.default_rng(0)
    observations, infos = env.reset(seed=0)
    twin = pg_env.Game(seed=0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        while env.agents:
            (mover,) = (agent for agent in env.agents if infos[agent]["to_move"])
            for agent in set(env.agents) - {mover}:
                assert observations[agent]["action_mask"].nonzero()[0].tolist() == [0]
            actions = dict.fromkeys(env.agents, 5) | {mover: pick(observations[mover]["action_mask"], rng)}
            twin.step(actions[mover])
            observations, rewards, terminations, _, infos = env.step(actions)
    assert env.game.result() == twin.result()
    assert all(terminations.values())
    assert sum(rewards.values()) == pytest.approx(0)


def test_a_bad_parallel_step_changes_nothing():
    env = pg_env.parallel_env()
    env.reset(seed=0)
    mover, other = (f"player_{(env.game.to_move + i) % 4}" for i in (0, 1))
    for actions, cause in (
        ({other: 0}, mover),
        ({mover: 1, other: -1}, "from 0 to"),
        ({mover: 1, "x": 0}, "'x'"),
    ):
        with pytest.raises(ValueError, match=cause):
            env.step(actions)
    assert env.game.history() == []


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_the_registry_makes_both_forms_and_forwards_max_cycles():
    env = pettingzoo.make("aec", "PowerGrid/Bremen-v0", players=3, max_cycles=10)
    env.reset(seed=0)
    assert play_aec(env, 0) == [0, 0, 0]
    assert len(env.game.history()) == 10
    assert isinstance(pettingzoo.make("parallel", "PowerGrid/Outpost-v0"), pettingzoo.ParallelEnv)
