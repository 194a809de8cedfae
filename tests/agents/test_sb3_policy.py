"""A MaskablePPO model plays as it was trained to, or is refused."""

import numpy as np
import pytest

import pg_env

sb3_contrib = pytest.importorskip("sb3_contrib")
vec_env = pytest.importorskip("stable_baselines3.common.vec_env")


def trained(path, env):
    model = sb3_contrib.MaskablePPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(64)
    model.save(path)
    return model


def games():
    return pg_env.sb3.make_vec_env(num_envs=4, seed=0)


def test_a_model_trained_under_vec_normalize_needs_and_uses_its_statistics(tmp_path):
    env = vec_env.VecNormalize(games())
    model = trained(path := tmp_path / "model_64_steps.zip", env)
    with pytest.raises(ValueError, match=r"trained under VecNormalize.*model_64_steps_vecnormalize\.pkl"):
        pg_env.load_policy(path)
    for name in ("model_64_steps_vecnormalize.pkl", "model_vecnormalize_64_steps.pkl", "vec_normalize.pkl"):
        env.save(tmp_path / name)
        shown = pg_env.demonstrations("germany", path, games=1, seed=0, max_rounds=2)
        expected, raw = (
            model.predict(observations, action_masks=shown.action_masks, deterministic=True)[0]
            for observations in (env.normalize_obs(shown.observations), shown.observations)
        )
        np.testing.assert_array_equal(shown.actions, expected)
        assert (raw != expected).any()
        (tmp_path / name).write_bytes(b"cut off")
        with pytest.raises(ValueError, match="is not a saved VecNormalize"):
            pg_env.load_policy(path)
        (tmp_path / name).unlink()


def test_a_model_with_only_its_rewards_normalized_needs_nothing(tmp_path):
    trained(tmp_path / "model.zip", vec_env.VecNormalize(games(), norm_obs=False))
    assert pg_env.load_policy(tmp_path / "model.zip").normalizer is None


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
