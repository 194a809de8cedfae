"""Stable-Baselines3's models as agents, with the statistics of their `VecNormalize`."""

import json
import pickle
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import numpy as np
from gymnasium import spaces

from pg_env.agents.policies.network import Network, Session, root_cause, shapes_text
from pg_env.agents.policies.policy import Policy
from pg_env.encoding.choices.columns import CHOICES, LAYOUT_SLICES, SIZE
from pg_env.encoding.encoder import Encoder, Observation
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup, setup_from_source
from pg_env.support.checks import errors_prefixed
from pg_env.support.extras import require
from pg_env.support.structs import Array

if TYPE_CHECKING:
    from pg_env.agents.policies.sb3_module import SB3Module

_CHECKPOINT = re.compile(r"(.*)_(\d+_steps)")  # `CheckpointCallback` names its models so.
_FLAGS = 16  # At least so many numbers at the start of the choices' block "progress" are 0 or 1.


class _PickledWithClasses:
    """A model may have classes from its training script, which plain pickle would look up by their names."""

    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


class SB3Network(_PickledWithClasses, Network):
    """A model without memory. It has no layout hash, so only the sizes of its spaces are checked.

    Under `any_action`, a choice's logit is the best among those of the actions that pick it.
    """

    runs_code = True

    def __init__(self, policy: Any, normalizer: Any) -> None:
        from pg_env.agents.policies.sb3_module import SB3Module, Wrappers

        self.action_count = int(policy.action_space.n)
        self.keys = _keys(policy)
        self.observation = _observation_of(policy)
        space = _space_without_mask(policy)
        boxes: Any = dict(space) if isinstance(space, spaces.Dict) else {self.observation: space}
        self.forms = {name: (box.shape, box.dtype.type) for name, box in boxes.items()}
        self.setups = tuple(  # The space of a mixed batch names its games.
            setup_from_source(source if isinstance(source, str) else tuple(source), players, options)
            for source, players, options in json.loads(getattr(space, "games", "[]"))
        )
        self._module = SB3Module(policy, Wrappers(normalizer, self.keys))

    def check(self, setup: Setup) -> None:
        if self.setups:
            return super().check(setup)
        encoder = encoder_of(setup, self.observation)
        ours = [shape for _, (shape, _) in sorted(self.forms.items())]
        theirs = [shape for _, (shape, _) in sorted(encoder.forms.items())]
        if ours != theirs or self.action_count != encoder.layout.action_count:
            raise ValueError(f"cannot play {setup} ({_sizes(encoder.forms, encoder.layout.action_count)})")

    def __call__(
        self, encoder: Encoder | None, observations: Observation, masks: Array
    ) -> tuple[Array, Array | None]:
        return self._module.judge(observations, masks)

    def graph(self) -> bytes:
        module = self.module()  # Tracing leaves its own tensors in a module, so it gets a copy.
        trial = self._example(3)
        try:
            graph = module.export(*self._example(2)).SerializeToString()
            logits, _ = Session(graph)(*trial)
        except Exception as error:  # The errors of torch and of ONNX Runtime share no other base.
            raise ValueError(f"this model cannot be exported: {root_cause(error)}") from error
        if not np.allclose(logits, self._module.judge(*trial)[0], rtol=1e-3, atol=1e-3):
            raise ValueError("this model cannot be exported: its graph gives other outputs than torch")
        return graph

    def module(self) -> "SB3Module":
        try:  # `deepcopy` refuses the last distribution that it made.
            return pickle.loads(cloudpickle.dumps(self._module))
        except (TypeError, pickle.PicklingError) as error:
            raise ValueError(f"this model cannot be copied or exported: {error}") from error

    def contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {name: tensor.numpy(force=True) for name, tensor in self._module.state_dict().items()}
        for key, statistics in self._module.wrappers.statistics.items():
            arrays[f"mean {key}"] = statistics.mean
            arrays[f"variance {key}"] = statistics.var
        return {}, arrays

    def frozen(self) -> Network:
        raise ValueError("a Stable-Baselines3 model is saved by its own `save`, or as ONNX by `export`")

    def _example(self, count: int) -> tuple[Observation, Array]:
        """Return observations of zeros and ones, with masks that allow every action."""
        random = np.random.default_rng(0)
        tables: dict[str, Array] = {
            name: random.integers(2, size=(count, *shape)).astype(scalar)
            for name, (shape, scalar) in self.forms.items()
        }
        return tables.get(self.observation, tables), np.ones((count, self.action_count), np.bool_)


class RecurrentModel(_PickledWithClasses):
    """A RecurrentPPO model as an agent with memory. A row of its state holds its LSTM's two arrays."""

    def __init__(self, policy: Any, normalizer: Any) -> None:
        from pg_env.agents.policies.sb3_module import Wrappers

        self.policy = policy
        self.observation = _observation_of(policy)
        self.jump_bids = _has_jump_bids(policy)
        self._wrappers = Wrappers(normalizer, _keys(policy))

    def initial_state(self, count: int) -> Array:
        """Return the state of so many seats at the start of a game."""
        layers, _, width = self.policy.lstm_hidden_state_shape
        return np.zeros((count, 2, layers, width), np.float32)

    def act(self, observations: Any, masks: Array, state: Array) -> tuple[Array, Array]:
        """Return the choice that its best action picks in each game, and the state after it."""
        seen = self._wrappers.on_arrays(observations, masks)
        hidden, cells = np.ascontiguousarray(state.transpose(1, 2, 0, 3))
        actions, after = self.policy.predict(seen, (hidden, cells), deterministic=True)
        return actions % masks.sum(axis=1), np.stack(after).transpose(2, 0, 1, 3)

    def export(self, path: Any) -> None:
        """Refuse, since a policy's ONNX file has no input for a state."""
        raise ValueError("a RecurrentPPO model cannot be exported: a policy's graph has no memory")


def is_model(thing: object) -> bool:
    """Tell whether something is a model of Stable-Baselines3, without importing that."""
    base = sys.modules.get("stable_baselines3.common.base_class")
    return base is not None and isinstance(thing, base.BaseAlgorithm)


def from_model(model: Any) -> Policy | RecurrentModel:
    """Return what plays by a live model's present weights and statistics."""
    require("train", "sb3_contrib")
    with errors_prefixed("this model "):
        _check_actions(model.policy)
        normalizer = model.get_vec_normalize_env()
        if normalizer is not None and normalizer.norm_obs:
            return _player(model.policy, normalizer)
        if _needs_statistics(model.policy, vars(model)):
            raise ValueError("was trained under VecNormalize: load it with that as its `env`")
        return _player(model.policy, None)


def load_model(file: Path, content: bytes, statistics: bytes | None) -> Policy | RecurrentModel:
    """Load a model from the bytes of its `.zip` and of its `statistics_file`. That runs their code."""
    require("train", "sb3_contrib")
    from pg_env.agents.policies.sb3_module import read_zip

    try:
        policy, attributes = read_zip(content)
    except Exception as error:
        raise ValueError(
            f"{file}: is not a Stable-Baselines3 model: loading it raised {error!r:.200}"
        ) from error
    with errors_prefixed(f"{file}: "):
        _check_actions(policy)
        needs_statistics = _needs_statistics(policy, attributes)
    if not needs_statistics:
        return _player(policy, None)
    return _player(policy, _load_statistics(file, statistics, policy, attributes))


def statistics_file(file: Path) -> Path:
    """Return where the file of `VecNormalize.save` lies to go with a model, whether it is there or not."""
    own = file.with_name(f"{file.stem}_vecnormalize.pkl")
    checkpoint = _CHECKPOINT.fullmatch(file.stem)
    if checkpoint and not own.is_file():
        theirs = file.with_name(f"{checkpoint[1]}_vecnormalize_{checkpoint[2]}.pkl")
        if theirs.is_file():
            return theirs
    return own


def _player(policy: Any, normalizer: Any) -> Policy | RecurrentModel:
    from pg_env.agents.policies.sb3_module import algorithm_of

    if algorithm_of(policy) == "RecurrentPPO":
        return RecurrentModel(policy, normalizer)
    network = SB3Network(policy, normalizer)
    games = "; ".join(map(str, network.setups)) or _sizes(network.forms, network.action_count)
    return Policy(network, games, {}, _has_jump_bids(policy))


def _check_actions(policy: Any) -> None:
    """Refuse a model that could choose an illegal action."""
    from pg_env.agents.policies.sb3_module import algorithm_of

    space = policy.action_space
    if not isinstance(space, spaces.Discrete):
        raise ValueError(f"does not choose one of the actions, but from {space}")
    if algorithm_of(policy) != "MaskablePPO" and not getattr(space, "any_action", False):
        raise ValueError(
            "knows no masks and was trained without any_action=True, so it would play illegal actions: "
            "train it on a -v1 environment, or use MaskablePPO"
        )


def _has_jump_bids(policy: Any) -> bool:
    return getattr(policy.action_space, "jump_bids", False)


def _sizes(forms: Any, actions: int) -> str:
    return f"{shapes_text(forms)}, and {actions} actions"


def _keys(policy: Any) -> tuple[str, ...]:
    """Return the keys of the observation and of the mask, if it was trained with `mask_in_observation`."""
    space = policy.observation_space
    if not isinstance(space, spaces.Dict) or len(space) != 2:
        return ()
    return tuple(sorted(space, key=lambda key: space[key].shape == (policy.action_space.n,)))


def _space_without_mask(policy: Any) -> Any:
    keys = _keys(policy)
    return policy.observation_space[keys[0]] if keys else policy.observation_space


def _observation_of(policy: Any) -> str:
    """Return the name of the observation that it reads, which its spaces tell."""
    space = _space_without_mask(policy)
    if isinstance(space, spaces.Dict):
        return "entities+recent" if "recent" in space.spaces else "entities"
    if policy.action_space.n != CHOICES:
        return "floats"
    return "choices" if space.shape == (SIZE,) else "choices+recent"


def _needs_statistics(policy: Any, attributes: Mapping[str, Any]) -> bool:
    """Tell whether `VecNormalize` changed its observations, and raise if another wrapper did."""
    from pg_env.agents.policies.sb3_module import algorithm_of

    # A model does not name its wrappers. It does keep the last observations that it was handed, and under
    # VecNormalize, even one that only scales rewards, some raw observations too. DQN always keeps both.
    seen = attributes.get("_last_obs")
    original = attributes.get("_last_original_obs")
    if seen is None:
        return original is not None and algorithm_of(policy) != "DQN"
    if not _is_altered(policy, seen):
        return False
    if original is None or _is_altered(policy, original):
        raise ValueError(
            "was trained on observations that a wrapper had normalized or rescaled, and would play "
            "other moves on raw ones: wrap it in a class whose act(observations, masks) does the same"
        )
    return True


def _is_altered(policy: Any, observations: Any) -> bool:
    """Tell whether some observations have a value that no environment gives."""
    keys = _keys(policy)
    if keys:
        if (observations[keys[1]] < 0).any():
            return True
        observations = observations[keys[0]]
    if isinstance(observations, dict):
        return any((table < 0).any() for table in observations.values())
    if policy.action_space.n == CHOICES:  # Only the choices have negative numbers.
        return not np.isin(observations[:, LAYOUT_SLICES["progress"]][:, :_FLAGS], (0, 1)).all()
    return bool((observations < 0).any())


def _load_statistics(file: Path, content: bytes | None, policy: Any, attributes: Mapping[str, Any]) -> Any:
    from stable_baselines3.common.vec_env import VecNormalize

    path = statistics_file(file)
    if content is None:
        raise ValueError(
            f"{file}: was trained under VecNormalize, and needs its statistics: "
            f"save them with model.get_vec_normalize_env().save({str(path)!r})"
        )
    try:
        normalizer = pickle.loads(content)
    except Exception as error:
        raise ValueError(f"{path}: is not a saved VecNormalize: loading it raised {error!r:.200}") from error
    if not isinstance(normalizer, VecNormalize):
        raise ValueError(f"{path}: is not a saved VecNormalize, which {file} needs")
    fits = spaces.flatdim(normalizer.observation_space) == spaces.flatdim(policy.observation_space)
    if not fits or (attributes.get("_last_obs") is not None and not normalizer.norm_obs):
        raise ValueError(f"{path}: is not the VecNormalize that {file} was trained under")
    return normalizer
