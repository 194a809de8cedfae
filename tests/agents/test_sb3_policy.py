"""A model of Stable-Baselines3 plays as it was trained to, or is refused."""

import pickle
import zipfile

import numpy as np
import pytest
from gymnasium.spaces import Dict

import pg_env
from pg_env.agents.policies.network import Session

sb3_contrib = pytest.importorskip("sb3_contrib")
sb3 = pytest.importorskip("stable_baselines3")
vec_env = pytest.importorskip("stable_baselines3.common.vec_env")

SMALL = {"net_arch": [8]}


def trained(path, env):
    kind = "MultiInputPolicy" if isinstance(env.observation_space, Dict) else "MlpPolicy"
    settings = {"n_steps": 16, "n_epochs": 1, "policy_kwargs": SMALL}
    model = sb3_contrib.MaskablePPO(kind, env, seed=0, **settings).learn(64)
    model.save(path)
    return model


def games(variant="germany", **settings):
    return pg_env.sb3.make_vec_env(variant, num_envs=4, seed=0, **settings)


def assert_plays_as(policy, model, env):
    """Check that a policy, on the raw observations, chooses what the model does on those of its env."""
    seen, raw = env.reset(), getattr(env, "get_original_obs", None)
    for _ in range(20):
        masks = np.array(env.env_method("action_masks"))
        expected = model.predict(seen, action_masks=masks, deterministic=True)[0]
        np.testing.assert_array_equal(policy.act(raw() if raw else seen, masks), expected)
        seen = env.step(expected)[0]


@pytest.mark.parametrize(
    ("settings", "refused"),
    [
        ({}, "usa"),
        ({"observation": "choices"}, None),
        ({"observation": "choices", "mask_in_observation": ("seen", "legal")}, None),
        ({"mask_in_observation": True}, "usa"),
        ({"observation": "entities"}, "bremen"),
        ({"observation": "entities", "variant": ["bremen", "germany"]}, "usa"),
    ],
)
def test_a_zip_plays_whichever_observation_it_was_trained_on(tmp_path, settings, refused):
    model = trained(path := tmp_path / "model.zip", env := games(**settings))
    policy = pickle.loads(pickle.dumps(pg_env.load_policy(path)))
    assert policy.observation == settings.get("observation", "floats")
    assert_plays_as(policy, model, env)
    assert len(pg_env.simulate("germany", [path, model, "greedy", "greedy"], 2, max_rounds=3)) == 2
    if refused:
        with pytest.raises(ValueError, match="cannot play"):
            pg_env.simulate(refused, [path, "greedy", "greedy"], 1)
    else:
        assert len(pg_env.simulate("france", [path, "greedy", "greedy"], 1, max_rounds=3)) == 1


def test_a_live_model_is_followed_as_it_trains(tmp_path):
    model = trained(tmp_path / "model.zip", env := games(observation="choices"))
    policy = pg_env.load_policy(model)
    before = policy.digest
    env.set_opponents(model)
    model.learn(64)
    assert policy.digest != before
    assert_plays_as(policy, model, env)


@pytest.mark.parametrize("settings", [{}, {"observation": "choices"}, {"observation": "entities"}])
def test_a_model_trained_under_vec_normalize_needs_and_uses_its_statistics(tmp_path, settings):
    model = trained(path := tmp_path / "model.zip", env := vec_env.VecNormalize(games(**settings)))
    with pytest.raises(ValueError, match=r"trained under VecNormalize.*model_vecnormalize\.pkl"):
        pg_env.load_policy(path)
    with pytest.raises(ValueError, match="trained under VecNormalize"):
        pg_env.load_policy(sb3_contrib.MaskablePPO.load(path))
    env.training = False
    env.save(tmp_path / "model_vecnormalize.pkl")
    for source in (path, model):
        assert_plays_as(pg_env.load_policy(source), model, env)
    (tmp_path / "model_vecnormalize.pkl").write_bytes(b"cut off")
    with pytest.raises(ValueError, match="is not a saved VecNormalize"):
        pg_env.load_policy(path)


def test_a_model_is_exported_with_its_statistics(tmp_path):
    model = trained(tmp_path / "model.zip", env := vec_env.VecNormalize(games(observation="choices")))
    policy, observations, masks = pg_env.load_policy(model), env.get_original_obs(), env.venv.action_masks()
    policy.export(tmp_path / "model.onnx")
    exported = Session((tmp_path / "model.onnx").read_bytes())(observations, masks)[0]
    np.testing.assert_allclose(exported, policy.logits(observations, masks), atol=1e-4)
    assert_plays_as(policy, model, env)
    assert policy.module().state_dict().keys() == {f"policy.{name}" for name in model.policy.state_dict()}


@pytest.mark.parametrize("observation", ["floats", "choices"])
def test_a_model_with_only_its_rewards_normalized_needs_nothing(tmp_path, observation):
    env = vec_env.VecNormalize(games(observation=observation), norm_obs=False)
    model = trained(tmp_path / "model.zip", env)
    assert_plays_as(pg_env.load_policy(tmp_path / "model.zip"), model, env)


def test_another_zip_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as file:
        file.writestr("notes.txt", "")
    with pytest.raises(ValueError, match="not a Stable-Baselines3 model"):
        pg_env.make_agent(tmp_path / "model.zip")


def test_a_model_whose_observations_another_wrapper_shifted_is_refused(tmp_path):
    class Centred(vec_env.VecEnvWrapper):
        def reset(self):
            return self.venv.reset() - 0.5

        def step_wait(self):
            observations, *rest = self.venv.step_wait()
            return observations - 0.5, *rest

    trained(tmp_path / "model.zip", Centred(games()))
    with pytest.raises(ValueError, match="a wrapper had normalized or rescaled"):
        pg_env.load_policy(tmp_path / "model.zip")


def test_a_checkpoint_plays_with_the_statistics_that_its_callback_saved(tmp_path):
    env = vec_env.VecNormalize(games(observation="choices"))
    model = sb3_contrib.MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=32, policy_kwargs=SMALL)
    model.learn(32, callback=sb3.common.callbacks.CheckpointCallback(8, tmp_path, save_vecnormalize=True))
    saved = vec_env.VecNormalize.load(tmp_path / "rl_model_vecnormalize_32_steps.pkl", env.venv)
    saved.training = False
    path = tmp_path / "rl_model_32_steps.zip"
    policy = pickle.loads(pickle.dumps(pg_env.load_policy(path)))
    assert_plays_as(policy, sb3_contrib.MaskablePPO.load(path), saved)
    policy.export(tmp_path / "model.onnx")


def test_a_model_with_a_class_from_its_script_is_pickled_and_exported(tmp_path):
    class Scaled(sb3.common.torch_layers.FlattenExtractor):
        def forward(self, observations):
            return observations / 2

    settings = SMALL | {"features_extractor_class": Scaled}
    env = games(observation="choices", any_action=True)
    sb3.PPO("MlpPolicy", env, policy_kwargs=settings).save(tmp_path / "model.zip")
    policy = pickle.loads(pickle.dumps(pg_env.load_policy(tmp_path / "model.zip")))
    policy.export(tmp_path / "model.onnx")
    observations = env.reset()
    exported = Session((tmp_path / "model.onnx").read_bytes())(observations, env.action_masks())[0]
    np.testing.assert_allclose(exported, policy.logits(observations, env.action_masks()), atol=1e-4)


@pytest.mark.parametrize(
    ("algorithm", "settings", "normalized"),
    [
        ("PPO", {}, False),
        ("PPO", {"bids": "all", "observation": "choices+recent"}, False),
        ("DQN", {}, False),
        ("DQN", {}, True),
        ("RecurrentPPO", {}, False),
        ("RecurrentPPO", {"mask_in_observation": True, "bids": "all"}, True),
    ],
)
def test_a_model_without_masks_plays_the_games_that_it_did_in_training(
    tmp_path, algorithm, settings, normalized
):
    rules = {"max_rounds": 3, "bids": settings.get("bids", "ladder")}
    settings = {"observation": "choices", "any_action": True, "seat": 0, "keep_moves": True} | settings
    env = games(**rules | settings)
    if normalized:
        env = vec_env.VecNormalize(env)
    model = unmasked(algorithm, env).learn(32)
    model.save(path := tmp_path / "model.zip")
    if normalized:
        env.training = False
        env.save(tmp_path / "model_vecnormalize.pkl")

    env.seed(5)
    seen = env.reset()
    state = None
    over = [False]
    while not over[0]:
        history = env.unwrapped.game(0).history()
        actions, state = model.predict(seen, state, deterministic=True)
        seen, _, over, _ = env.step(actions)
    assert len(history) > 40
    for agent in (path, model, pickle.loads(pickle.dumps(pg_env.load_policy(path)))):
        played = pg_env.simulate("germany", [agent, *["greedy"] * 3], 3, seed=5, keep_moves=True, **rules)
        assert played.game(0).history()[: len(history)] == history


def unmasked(algorithm, env):
    kind = "MultiInput" if isinstance(env.observation_space, Dict) else "Mlp"
    if algorithm == "DQN":
        return sb3.DQN(f"{kind}Policy", env, buffer_size=64, learning_starts=8, policy_kwargs=SMALL, seed=0)
    settings = {"n_steps": 8, "batch_size": 32, "n_epochs": 1, "seed": 0}
    if algorithm == "PPO":
        return sb3.PPO(f"{kind}Policy", env, policy_kwargs=SMALL, **settings)
    small = SMALL | {"lstm_hidden_size": 8, "n_lstm_layers": 2}
    return sb3_contrib.RecurrentPPO(f"{kind}LstmPolicy", env, policy_kwargs=small, **settings)


@pytest.mark.parametrize("observation", ["floats", "choices"])
def test_a_model_that_knows_neither_masks_nor_any_action_is_refused(observation):
    with pytest.raises(ValueError, match="trained without any_action=True"):
        pg_env.make_agent(unmasked("PPO", games(observation=observation)))


def test_a_model_with_memory_is_not_exported(tmp_path):
    model = unmasked("RecurrentPPO", games(observation="choices", any_action=True))
    with pytest.raises(ValueError, match="has no memory"):
        pg_env.load_policy(model).export(tmp_path / "model.onnx")
