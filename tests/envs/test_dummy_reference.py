"""The native VecEnv beside a DummyVecEnv of monitored environments, given the same calls."""

import warnings

import gymnasium
import numpy as np
import pytest
from cases import play_randomly
from driving import pick, same

import pg_env

vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
Monitor = pytest.importorskip("stable_baselines3.common.monitor").Monitor

pytestmark = pytest.mark.filterwarnings("ignore:An action outside the mask")

ARGUMENTS = [
    {},
    {"reward": "shaped", "seat": 1, "max_episode_steps": 17},
    {"observation": "entities", "max_episode_steps": 17},
    {"render_mode": "ansi", "max_episode_steps": 4},
    {"render_mode": "human", "max_episode_steps": 4},
    {"render_mode": "rgb_array", "max_episode_steps": 4},
]


def step(env, actions):
    observations, rewards, dones, infos = env.step(actions)
    for info in infos:
        if "episode" in info:
            assert info["episode"].pop("t") >= 0
            assert info.pop("is_success", info["win_share"] > 0) == (info["win_share"] > 0)
    return observations, rewards, dones, infos, env.reset_infos


@pytest.mark.parametrize("arguments", ARGUMENTS, ids=lambda arguments: ",".join(arguments))
def test_every_call_gives_what_the_reference_gives(arguments, capsys):
    ours = pg_env.sb3.make_vec_env("germany", num_envs=2, seed=[5, 6], **arguments)
    theirs = vec_env.DummyVecEnv([lambda: Monitor(gymnasium.make("PowerGrid/Germany-v0", **arguments))] * 2)
    theirs.seed(5)
    rng, start = np.random.default_rng(0), play_randomly(pg_env.Game(seed=8), decisions=150)

    def both(call):
        result, printed = call(ours), capsys.readouterr().out
        assert same(result, call(theirs))
        assert printed == capsys.readouterr().out
        return result

    ended = 0
    for options in (None, {"game": start}, [{}, {"game": start, "unknown": 1}]):
        both(lambda env, options=options: (env.set_options(options), env.reset(), env.reset_infos))
        for number in range(5 if "render_mode" in arguments else 110):
            masks = both(lambda env: np.stack(env.env_method("action_masks")))
            actions = pick(masks if number % 9 else np.ones_like(masks), rng)
            ended += both(lambda env, actions=actions: step(env, actions))[2].sum()
    assert ended
    both(lambda env: (env.num_envs, env.render_mode, env.observation_space, env.action_space, env.reset()))
    both(lambda env: [env.has_attr(name) for name in ("action_masks", "game", "layout", "spec", "nonsense")])
    both(lambda env: env.env_is_wrapped(Monitor, indices=[1]) + env.env_is_wrapped(gymnasium.RewardWrapper))
    for indices in (None, 1, -1, [1, 0, 1]):
        both(lambda env, indices=indices: env.get_attr("seat", indices))
        both(lambda env, indices=indices: [game.snapshot() for game in env.get_attr("game", indices)])
        both(lambda env, indices=indices: list(env.env_method("action_masks", indices=indices)))
    both(lambda env: (env.set_attr("note", 1), env.set_attr("note", 2, indices=1), env.get_attr("note")))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        both(lambda env: (env.render(), env.get_images(), env.env_method("render", indices=1), env.close()))


def test_evaluation_under_vec_normalize_reports_the_games_own_rewards():
    evaluate = pytest.importorskip("stable_baselines3.common.evaluation").evaluate_policy

    class Passer:
        def predict(self, observations, **_):
            return np.zeros(len(observations), int), None

    env = vec_env.VecNormalize(pg_env.sb3.make_vec_env("germany", num_envs=2, seed=0))
    assert evaluate(Passer(), env, n_eval_episodes=4)[0] == pytest.approx(-1 / 3)


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda env: env.env_method("reset", indices=0), "on the batch itself"),
        (lambda env: env.env_method("set_opponents", "random", indices=0), "whole batch"),
        (lambda env: env.set_attr("render_mode", "ansi", indices=0), "for all of them"),
        (lambda env: env.get_attr("seat", indices=2), "index"),
        (lambda env: env.set_options([{}]), "a list of 2"),
        (lambda env: pg_env.sb3.make_vec_env(autoreset_mode="NextStep"), "same step"),
    ],
)
def test_what_it_cannot_match_is_refused(misuse, cause):
    env = pg_env.sb3.make_vec_env("germany", num_envs=2)
    env.reset()
    with pytest.raises(ValueError, match=cause):
        misuse(env)
