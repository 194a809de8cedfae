"""Stable-Baselines3's MaskablePPO models as policies, with the statistics of their `VecNormalize`."""

import json
import pickle
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from pg_env.agents.policies.network import Network, root_cause, shapes_text
from pg_env.agents.policies.policy import Policy
from pg_env.encoding.choices.columns import CHOICES, LAYOUT_SLICES, SIZE
from pg_env.encoding.encoder import Encoder, Observation
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.notation import VERBS
from pg_env.engine.setup import Setup, setup_from_source
from pg_env.support.extras import require
from pg_env.support.structs import Array

if TYPE_CHECKING:
    from pg_env.agents.policies.modules import SB3Module


class SB3Network(Network):
    """A model has no layout hash, so only the sizes of its spaces are checked. Torch runs it."""

    runs_code = True

    def __init__(self, model: Any, normalizer: Any) -> None:
        from pg_env.agents.policies.modules import SB3Module

        space, self.action_count = model.observation_space, int(model.action_space.n)
        self.keys = _keys(space, self.action_count)
        space = space[self.keys[0]] if self.keys else space
        boxes: dict[str, Any]
        if isinstance(space, spaces.Dict):
            self.observation, boxes = "entities", dict(space)
        else:
            self.observation = (
                "choices" if (space.shape, self.action_count) == ((SIZE,), CHOICES) else "floats"
            )
            boxes = {self.observation: space}
        self.forms = {name: (box.shape, box.dtype.type) for name, box in boxes.items()}
        self.setups = tuple(  # The space of a mixed batch names its games.
            setup_from_source(source if isinstance(source, str) else tuple(source), players, options)
            for source, players, options in json.loads(getattr(space, "games", "[]"))
        )
        self._module = SB3Module(model.policy, normalizer, self.keys)

    def check(self, setup: Setup) -> None:
        if self.setups:
            return super().check(setup)
        encoder = encoder_of(setup, self.observation)
        shapes = [{name: shape for name, (shape, _) in one.forms.items()} for one in (self, encoder)]
        if shapes[0] != shapes[1] or self.action_count != encoder.layout.action_count:
            raise ValueError(f"cannot play {setup} ({_sizes(encoder.forms, encoder.layout.action_count)})")

    def __call__(
        self, encoder: Encoder | None, observations: Observation, masks: Array
    ) -> tuple[Array, Array | None]:
        return self._module.judge(observations, masks)

    def graph(self) -> bytes:
        example: dict[str, Array] = {
            name: np.zeros((2, *shape), scalar) for name, (shape, scalar) in self.forms.items()
        }
        masks = np.ones((2, self.action_count), np.bool_)
        try:  # Tracing leaves its own tensors in a module, so it gets a copy.
            return self.module().export(example.get(self.observation, example), masks).SerializeToString()
        except RuntimeError as error:
            raise ValueError(f"this model cannot be exported: {root_cause(error)}") from error

    def module(self) -> "SB3Module":
        return pickle.loads(pickle.dumps(self._module))  # `deepcopy` refuses the last distribution it made.

    def contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {name: tensor.numpy(force=True) for name, tensor in self._module.state_dict().items()}
        for key, statistics in self._module.statistics().items():
            arrays |= {f"mean {key}": statistics.mean, f"variance {key}": statistics.var}
        return {}, arrays

    def frozen(self) -> Network:
        raise ValueError("a MaskablePPO model is saved by its own `save`, or as ONNX by `export`")


def is_model(thing: object) -> bool:
    """Tell whether something is a model of Stable-Baselines3, without importing that."""
    base = sys.modules.get("stable_baselines3.common.base_class")
    return base is not None and isinstance(thing, base.BaseAlgorithm)


def from_model(model: Any) -> Policy:
    """Return a policy that plays by a live model's present weights and statistics."""
    require("train", "sb3_contrib")
    from sb3_contrib import MaskablePPO

    if not isinstance(model, MaskablePPO):
        raise ValueError(f"only a MaskablePPO model is a policy, and not a {type(model).__name__}")
    normalizer = model.get_vec_normalize_env()
    if normalizer is not None and normalizer.norm_obs:
        return _policy(model, normalizer)
    if _needs_statistics(model, "this model"):
        raise ValueError("this model was trained under VecNormalize: load it with that as its `env`")
    return _policy(model, None)


def load_model(file: Path) -> Policy:
    """Load a MaskablePPO `.zip`, which runs its code, and the statistics beside it if it needs any."""
    require("train", "sb3_contrib")
    from sb3_contrib import MaskablePPO

    try:
        # The saved seed would reset the global generators, and the saved sizes allocate a rollout buffer.
        model = MaskablePPO.load(file, device="cpu", custom_objects={"seed": None, "n_steps": 1})
    except Exception as error:
        raise ValueError(f"{file}: is not a MaskablePPO model: loading it raised {error!r:.200}") from error
    return _policy(model, _load_statistics(file, model) if _needs_statistics(model, f"{file}:") else None)


def statistics_file(file: Path) -> Path:
    """Return where the file of `VecNormalize.save` must lie to go with a model."""
    return file.with_name(f"{file.stem}_vecnormalize.pkl")


def _policy(model: Any, normalizer: Any) -> Policy:
    if not isinstance(model.action_space, spaces.Discrete):
        raise ValueError(f"a policy chooses one of the actions, and this model's are {model.action_space}")
    network = SB3Network(model, normalizer)
    games = "; ".join(map(str, network.setups)) or _sizes(network.forms, network.action_count)
    return Policy(network, games, {})


def _sizes(forms: Any, actions: int) -> str:
    return f"{shapes_text(forms)}, and {actions} actions"


def _keys(space: Any, actions: int) -> tuple[str, ...]:
    """Return the keys of the observation and of the mask, if the space has `mask_in_observation`."""
    if not isinstance(space, spaces.Dict) or len(space) != 2:
        return ()
    return tuple(sorted(space, key=lambda key: space[key].shape == (actions,)))


def _needs_statistics(model: Any, name: str) -> bool:
    """Tell whether `VecNormalize` changed its observations, and raise if another wrapper did."""
    # A model does not name its wrappers. It does keep the last observations that it was handed, and under
    # VecNormalize, even one that only scales rewards, some raw observations too.
    seen, under_vec_normalize = model._last_obs, model._last_original_obs is not None
    if seen is None:
        return under_vec_normalize
    altered = any(map(_is_altered, seen.values() if isinstance(seen, dict) else [seen]))
    if altered and not under_vec_normalize:
        raise ValueError(
            f"{name} was trained on observations that a wrapper had normalized or rescaled, and would play "
            "other moves on raw ones: wrap it in a class whose act(observations, masks) does the same"
        )
    return altered


def _is_altered(array: Array) -> bool:
    if array.shape[1:] == (SIZE,) and array.dtype.kind == "f":  # The choices have a flag for each verb.
        return not np.isin(array[:, LAYOUT_SLICES["progress"]][:, : len(VERBS)], (0, 1)).all()
    return bool((array < 0).any())  # No other observation has a negative number.


def _load_statistics(file: Path, model: Any) -> Any:
    from stable_baselines3.common.vec_env import VecNormalize

    path = statistics_file(file)
    if not path.is_file():
        raise ValueError(
            f"{file}: was trained under VecNormalize, and needs its statistics: "
            f"save them with model.get_vec_normalize_env().save({str(path)!r})"
        )
    try:
        normalizer = pickle.loads(path.read_bytes())
    except Exception as error:
        raise ValueError(f"{path}: is not a saved VecNormalize: loading it raised {error!r:.200}") from error
    if not isinstance(normalizer, VecNormalize):
        raise ValueError(f"{path}: is not a saved VecNormalize, which {file} needs")
    fits = spaces.flatdim(normalizer.observation_space) == spaces.flatdim(model.observation_space)
    if not fits or (model._last_obs is not None and not normalizer.norm_obs):
        raise ValueError(f"{path}: is not the VecNormalize that {file} was trained under")
    return normalizer
