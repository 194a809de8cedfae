"""The policies of Stable-Baselines3's models as torch modules. This needs the `train` extra."""

import io
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor

from pg_env.agents.policies.exporting import Exportable, tensors_of
from pg_env.agents.policies.modules import Outputs, masked
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoder import Observation, map_arrays
from pg_env.support.structs import Array

# A subclass comes before its base. A2C and TRPO have the policy of PPO.
_ALGORITHMS = {
    MaskableActorCriticPolicy: "MaskablePPO",
    RecurrentActorCriticPolicy: "RecurrentPPO",
    ActorCriticPolicy: "PPO",
    DQNPolicy: "DQN",
}


class Wrappers:
    """Turns raw observations into those that a model was trained on.

    It holds only the numbers of a `VecNormalize`, since one that has been loaded cannot be pickled again.

    Attributes:
        statistics: The running mean and variance of each array that is normalized, by its key.
    """

    def __init__(self, normalizer: Any, keys: tuple[str, ...]) -> None:
        self._keys = keys
        self.statistics: dict[str, Any] = {}
        if normalizer is not None:
            running = normalizer.obs_rms
            self.statistics = running if isinstance(running, dict) else {"": running}
            self._epsilon = normalizer.epsilon
            self._limit = normalizer.clip_obs

    def __call__(self, observations: Any, masks: Tensor) -> Any:
        if self._keys:
            observations = dict(zip(self._keys, (observations, masks.to(torch.int8)), strict=True))
        named = dict(observations) if isinstance(observations, dict) else {"": observations}
        for key, statistics in self.statistics.items():
            mean = torch.as_tensor(statistics.mean)
            spread = torch.as_tensor(np.sqrt(statistics.var + self._epsilon))
            scaled = (named[key].cpu().double() - mean) / spread  # MPS has no float64.
            named[key] = scaled.clamp(-self._limit, self._limit).float().to(masks.device)
        return named.get("", named)

    def on_arrays(self, observations: Observation, masks: Array) -> Observation:
        """Do as a call does, from arrays to arrays."""
        return map_arrays(Tensor.numpy, self(*tensors_of(observations, masks)))


class SB3Module(Exportable):
    """The policy of a model without memory. It reads raw observations, and gives only logits."""

    def __init__(self, policy: Any, wrappers: Wrappers) -> None:
        super().__init__()
        self.policy = policy
        self.wrappers = wrappers
        self._algorithm = algorithm_of(policy)

    def forward(self, observations: Any, masks: Tensor) -> Outputs:
        seen = self.wrappers(observations, masks)
        if self._algorithm == "DQN":
            logits = self.policy.q_net(seen)
        else:
            logits = self.policy.get_distribution(seen).distribution.logits
        if self._algorithm != "MaskablePPO":
            logits = _by_choice(logits, masks)
        nothing = logits.new_zeros(masks.shape[0], MAX_PLAYERS)
        return Outputs(masked(logits, masks), nothing, nothing)


def _by_choice(scores: Tensor, masks: Tensor) -> Tensor:
    """Give each choice the best score among the actions that pick it under `any_action`."""
    actions = torch.arange(masks.shape[1], device=masks.device)
    picked = actions % masks.long().sum(dim=1, keepdim=True).clamp(min=1)
    picks_another = picked[:, :, None] != actions
    return torch.where(picks_another, -torch.inf, scores[:, :, None]).amax(dim=1)


def algorithm_of(policy: Any) -> str:
    """Return the algorithm whose kind of policy this is, or raise a ValueError if it cannot play."""
    for kind, algorithm in _ALGORITHMS.items():
        if isinstance(policy, kind):
            return algorithm
    raise ValueError(
        f"has a {type(policy).__name__}, and only models of {', '.join(_ALGORITHMS.values())} play: "
        "wrap it in a class with act(observations, masks)"
    )


def read_zip(content: bytes) -> tuple[Any, dict[str, Any]]:
    """Return a saved model's policy, and its other attributes.

    The algorithm's own `load` would also seed the global generators, and allocate its buffers.
    """
    attributes, parameters, _ = load_from_zip_file(io.BytesIO(content), device="cpu")
    if attributes is None:
        raise ValueError("it has no model's data")
    with torch.random.fork_rng(devices=[]):
        policy = attributes["policy_class"](
            attributes["observation_space"],
            attributes["action_space"],
            lambda progress: 0.0,
            **attributes["policy_kwargs"],
        )
    policy.load_state_dict(parameters["policy"])
    return policy, attributes
