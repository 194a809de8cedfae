"""With `any_action`, and so under the -v1 ids, every action picks a choice."""

import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
from driving import same
from gymnasium.utils.env_checker import check_env

import pg_env
from pg_env.envs.registry import env_id

V0, V1 = "PowerGrid/Germany-v0", "PowerGrid/Germany-v1"
CHOICES = {"observation": "choices", "reward": "shaped", "max_rounds": 3}

pytestmark = pytest.mark.filterwarnings("error:An action outside the mask")


def wrapped(actions, masks):
    return actions % np.sum(masks, axis=-1)


@pytest.mark.parametrize("strict", [False, True])
def test_a_v1_id_plays_the_choice_modulo_their_number(strict):
    env, masked = gymnasium.make(V1, max_rounds=3, strict=strict), gymnasium.make(V0, **CHOICES)
    rng, over = np.random.default_rng(0), False
    assert same(env.reset(seed=0), masked.reset(seed=0))
    while not over:
        action = rng.integers(12)
        step = env.step(action)
        assert same(step, masked.step(wrapped(action, masked.action_masks())))
        over = step[2] or step[3]
    assert env.game.history() == masked.game.history()


def test_so_does_the_vector_environment():
    envs, masked = gymnasium.make_vec(V1, 5, max_rounds=3), gymnasium.make_vec(V0, 5, **CHOICES)
    assert same(envs.reset(seed=0), masked.reset(seed=0))
    for actions in np.random.default_rng(0).integers(12, size=(60, 5)):
        assert same(envs.step(actions), masked.step(wrapped(actions, masked.action_masks())))


@pytest.mark.parametrize(
    "arguments", [{}, {"strict": True}, {"opponents": "greedy"}, {"bids": "all"}], ids=str
)
def test_so_does_self_play(arguments):
    envs = pg_env.SelfPlayEnv(num_envs=5, any_action=True, **CHOICES, **arguments)
    masked = pg_env.SelfPlayEnv(num_envs=5, **CHOICES, **arguments)
    envs.reset(seed=0)
    batch = masked.reset(seed=0)
    for actions in np.random.default_rng(0).integers(12, size=(150, 5)):
        batch = masked.step(wrapped(actions, batch.action_mask))
        assert same(envs.step(actions), batch)


def test_so_does_pettingzoo():
    env, masked = pg_env.env(any_action=True, **CHOICES), pg_env.env(**CHOICES)
    parallel, rng = pg_env.parallel_env(any_action=True, **CHOICES), np.random.default_rng(0)
    for each in (env, masked, parallel):
        each.reset(seed=0)
    while parallel.agents:
        action = rng.integers(12)
        env.step(action)
        parallel.step(dict.fromkeys(parallel.agents, action))
        masked.step(wrapped(action, masked.last()[0]["action_mask"]))
    assert env.game.history() == parallel.game.history() == masked.game.history()


@pytest.mark.parametrize("variant", pg_env.VARIANTS + pg_env.EXPANSIONS)
def test_every_board_has_both_ids(variant):
    assert gymnasium.spec(env_id(variant, 0)).kwargs == {"variant": variant}
    defaults = {"observation": "choices", "reward": "shaped", "any_action": True}
    assert gymnasium.spec(env_id(variant, 1)).kwargs == {"variant": variant, **defaults}


def test_the_checker_passes_the_id_that_takes_any_board():
    check_env(gymnasium.make("PowerGrid/Custom-v1", board="generated:7").unwrapped, skip_render_check=True)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="needs PettingZoo's registry")
def test_pettingzoo_knows_the_id():
    assert pettingzoo.make("aec", V1).action_space("player_0").any_action


def test_an_action_space_says_how_its_actions_are_meant_wherever_it_is_saved():
    def marks(name, **arguments):
        space = pickle.loads(pickle.dumps(gymnasium.make(name, **arguments).action_space))
        return [mark for mark in ("any_action", "jump_bids") if getattr(space, mark, False)]

    assert marks(V1) == ["any_action"]
    assert marks(V1, bids="all") == ["any_action", "jump_bids"]
    assert marks(V0, observation="choices") == marks(V0, bids="all") == []


def test_a_value_outside_the_action_space_still_raises():
    env, envs = gymnasium.make(V1), pg_env.SelfPlayEnv(num_envs=1, any_action=True, **CHOICES)
    env.reset(seed=0)
    envs.reset(seed=0)
    for step in (lambda: env.step(12), lambda: envs.step([12])):
        with pytest.raises(ValueError, match="0 to 11"):
            step()


@pytest.mark.parametrize("observation", ["floats", "entities"])
def test_it_is_for_the_choices_only(observation):
    with pytest.raises(ValueError, match="any_action"):
        gymnasium.make(V1, observation=observation)
    assert gymnasium.make(V1, observation=observation, any_action=False).action_space.n > 12
