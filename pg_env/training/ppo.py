"""sb3-contrib's MaskablePPO, with our network and without its copies of the rollout."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from torch import Tensor

from pg_env.agents.policy_inputs import PolicyInputs
from pg_env.engine.jit import Array
from pg_env.training.network import Network
from pg_env.training.settings import Hyperparameters


def make_model(env: VecEnv, network: Network, tuning: Hyperparameters) -> MaskablePPO:
    return MaskablePPO(
        _ActorCritic,
        _WithInputs(env, network.inputs),
        learning_rate=tuning.learning_rate,
        n_steps=tuning.rollout_steps,
        batch_size=tuning.batch_size,
        n_epochs=tuning.epochs,
        gamma=tuning.gamma,
        gae_lambda=tuning.gae_lambda,
        clip_range=tuning.clip_range,
        ent_coef=tuning.entropy,
        vf_coef=tuning.value_weight,
        rollout_buffer_class=_Buffer,
        stats_window_size=1000,
        policy_kwargs={"network": network},
        device="cpu",
    )


class _WithInputs(VecEnvWrapper):
    """Turns observations into the policy's inputs once, rather than in every epoch."""

    def __init__(self, env: VecEnv, inputs: PolicyInputs) -> None:
        super().__init__(env, spaces.Box(-np.inf, np.inf, (inputs.size,), np.float32))
        self._inputs = inputs

    def reset(self) -> Array:
        return self._inputs(np.asarray(self.venv.reset()))

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        for game in np.flatnonzero(dones):
            final = infos[game].pop("terminal_observation")
            if infos[game]["TimeLimit.truncated"]:
                infos[game]["terminal_observation"] = self._inputs(final[None])[0]
        return self._inputs(np.asarray(observations)), rewards, dones, infos


class _ActorCritic(MaskableActorCriticPolicy):
    """Masks with one log_softmax, which is much faster than sb3-contrib's distributions."""

    def __init__(self, observation_space: Any, action_space: Any, lr_schedule: Any, network: Network) -> None:
        super().__init__(observation_space, action_space, lr_schedule)
        self.network, self.optimizer = network, network.optimizer(lr_schedule(1))

    def _build(self, lr_schedule: Any) -> None:
        """The network comes ready-made."""

    def forward(self, obs: Tensor, deterministic: bool = False, action_masks: Any = None) -> Any:
        log_probs, values = self.network(obs, torch.as_tensor(action_masks).float())
        totals = _probabilities(log_probs).mul_(torch.as_tensor(action_masks)).cumsum(dim=1)
        draws = (1 - torch.rand(len(obs), 1)) * totals[:, -1:]
        actions = torch.searchsorted(totals, draws)
        return actions[:, 0], values, log_probs.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Tensor, actions: Tensor, action_masks: Any = None) -> Any:
        log_probs, values = self.network(obs, action_masks)
        entropy = -(_probabilities(log_probs) * log_probs * action_masks).sum(dim=1)
        return values, log_probs.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self.network(obs, torch.ones(1, 1))[1]


def _probabilities(log_probs: Tensor) -> Tensor:
    """exp() is many times slower where its result underflows."""
    return log_probs.clamp(min=-30).exp()


class _Buffer(MaskableRolloutBuffer):
    """Keeps its arrays between rollouts, and copies each sample once for each epoch."""

    def reset(self) -> None:
        if not hasattr(self, "observations"):
            super().reset()
        self.pos, self.full = 0, False

    def get(self, batch_size: int | None = None) -> Generator[Any, None, None]:  # type: ignore[override]
        arrays = (self.observations, self.actions, self.values, self.log_probs, self.advantages, self.returns)
        tensors = [torch.from_numpy(array).flatten(0, 1) for array in (*arrays, self.action_masks)]
        count = len(tensors[0])
        for rows in torch.randperm(count).tensor_split(max(count // (batch_size or count), 1)):
            yield MaskableRolloutBufferSamples(*(tensor.index_select(0, rows) for tensor in tensors))
