"""Stable-Baselines3's MaskablePPO models as policies, with the statistics of their `VecNormalize`."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.encoding.floats.layout import Layout
from pg_env.support.extras import require
from pg_env.support.structs import Array


class SB3Policy:
    """A MaskablePPO model. Its file has no layout hash, so only the sizes of its spaces are checked.

    Attributes:
        model: The model, on the CPU.
        normalizer: The `VecNormalize` that it was trained under, or None if it reads raw observations.
    """

    def __init__(self, model: Any, normalizer: Any = None) -> None:
        self.model, self.normalizer = model, normalizer

    def act(self, observations: Array, masks: Array) -> Array:
        """Return the most likely legal action for each of the raw observations."""
        if self.normalizer is not None:
            observations = self.normalizer.normalize_obs(np.asarray(observations))
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0]

    def _misfit(self, layout: Layout) -> str | None:
        shape, actions = self.model.observation_space.shape, getattr(self.model.action_space, "n", None)
        if (shape, actions) == ((layout.observation_size,), layout.action_count):
            return None
        return (
            f"was trained on observations of shape {shape} and {actions} actions, and cannot play "
            f"{layout.encoder.setup} ({layout.observation_size} floats and {layout.action_count} actions)"
        )


def load_sb3(file: Path) -> SB3Policy:
    """Load a MaskablePPO `.zip`, which runs its code, and the statistics beside it if it needs any."""
    require("train", "sb3_contrib")
    from sb3_contrib import MaskablePPO

    try:
        # The saved seed would reset the global generators, and the saved sizes allocate a rollout buffer.
        model = MaskablePPO.load(file, device="cpu", custom_objects={"seed": None, "n_steps": 1})
    except Exception as error:
        raise ValueError(f"{file}: is not a MaskablePPO model: loading it raised {error!r:.200}") from error
    # The file does not name its wrappers. It does keep the last observations that the model was handed,
    # and under VecNormalize, even one that only scales rewards, some raw observations too.
    seen, under_vec_normalize = model._last_obs, model._last_original_obs is not None
    altered = isinstance(seen, np.ndarray) and (seen < 0).any()  # No raw observation is negative.
    if under_vec_normalize and (altered or seen is None):
        return SB3Policy(model, _load_statistics(file, model))
    if altered:
        raise ValueError(
            f"{file}: was trained on observations that a wrapper had normalized or rescaled, and would play "
            "other moves on raw ones: wrap it in a class whose act(observations, masks) does the same"
        )
    return SB3Policy(model)


def statistics_file(file: Path) -> Path | None:
    """Return the file of `VecNormalize.save` that goes with a model, if there is one."""
    checkpoint = re.sub(r"_(\d+_steps)$", r"_vecnormalize_\1", file.stem)  # as CheckpointCallback names it
    names = [f"{file.stem}_vecnormalize", checkpoint, file.stem, f"{file.stem}/vecnormalize"]
    candidates = (file.parent / f"{name}.pkl" for name in (*names, "vecnormalize", "vec_normalize"))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _load_statistics(file: Path, model: Any) -> Any:
    from stable_baselines3.common.vec_env import VecNormalize

    path = statistics_file(file)
    if path is None:
        wanted = file.with_name(f"{file.stem}_vecnormalize.pkl")
        raise ValueError(
            f"{file}: was trained under VecNormalize, and needs its statistics: "
            f"save them with model.get_vec_normalize_env().save({str(wanted)!r})"
        )
    try:
        normalizer = pickle.loads(path.read_bytes())
    except Exception as error:
        raise ValueError(f"{path}: is not a saved VecNormalize: loading it raised {error!r:.200}") from error
    if not isinstance(normalizer, VecNormalize):
        raise ValueError(f"{path}: is not a saved VecNormalize, which {file} needs")
    fits = normalizer.observation_space.shape == model.observation_space.shape
    if not fits or (model._last_obs is not None and not normalizer.norm_obs):
        raise ValueError(f"{path}: is not the VecNormalize that {file} was trained under")
    return normalizer
