"""A network in training: it imitates a teacher or plays a rollout, and then takes its gradient steps."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from pg_env.agents.base import Agent
from pg_env.agents.opponents import Opponents
from pg_env.agents.policies.modules import Outputs
from pg_env.agents.policies.users_module import UsersModule
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup
from pg_env.envs.common import GAMMA
from pg_env.envs.self_play import SelfPlayEnv
from pg_env.support.folding import fold
from pg_env.training import cloning
from pg_env.training.checkpoints import Checkpoint
from pg_env.training.devices import seed_torch, training_seed
from pg_env.training.distributed import Processes
from pg_env.training.networks import sample_of
from pg_env.training.opponents import League
from pg_env.training.ppo import Muon, ppo_loss
from pg_env.training.rollouts import Rollouts, Samples
from pg_env.training.settings import RunRecord

MAX_GRADIENT = 1.0
WARM_UP = 32  # The rate rises over the first updates after a start, whose gradients all point the same way.
_GAME_FIGURES = ("rollout/ep_rew_mean", "rollout/success_rate", "rollout/ep_len_mean")

Figures = dict[str, float]
Loss = Callable[[Outputs, Samples], tuple[Tensor, dict[str, Tensor]]]


class DivergedError(ValueError):
    """The weights or a gradient are not finite, so the network is no longer worth saving."""


@dataclass
class Learner:
    """A network with its optimizer and its games. It counts its steps in `record`.

    Attributes:
        averaged: The network whose weights the saved policy has. Without `averaging`, it is `network`.
    """

    network: Any
    setups: tuple[Setup, ...]
    record: RunRecord
    processes: Processes
    opponents: Opponents
    teacher: Agent | None = None
    threads: int = 1

    def __post_init__(self) -> None:
        self.tuning = self.record.recipe.hyperparameters
        self.network.to(self.processes.device)
        self._shared = self.processes.share(self.network, isinstance(self.network, UsersModule))
        self.optimizer = Muon(self.network)
        self.averaged = copy.deepcopy(self.network) if self.tuning.averaging else self.network
        self._rollouts: Rollouts | None = None
        self._gradient_steps = 0

    def resume(self, saved: Checkpoint) -> None:
        """Take up the rest of a checkpoint whose weights the network has."""
        self.optimizer.load_state_dict(saved.optimizer)
        if saved.averaged:
            self.averaged.load_state_dict(saved.averaged)

    def checkpoint(self) -> Checkpoint:
        """Return all that a later run needs to go on from here."""
        self._check_finite(*self.network.parameters())
        try:
            sample = sample_of(self.network)
        except ValueError:  # The user's class has begun to fail, and its weights are kept all the same.
            sample = None
        averaged = self.averaged.state_dict() if self.tuning.averaging else None
        return Checkpoint(
            self.record, self.network.state_dict(), self.optimizer.state_dict(), averaged, sample
        )

    def start(self) -> None:
        """Begin or resume training."""
        seed_torch(self._seed(), self.processes.device)
        self.record.jump_bids = encoder_of(self.setups, self.network.observation).has_jump_bids

    def prepare(self) -> None:
        """Get ready for the next update. The first time, this compiles the kernels."""
        if self.record.progress() >= self.tuning.clone_share:
            self.record.cloning = False
        if self.record.cloning:
            return
        for agent in self.opponents.agents:
            if isinstance(agent, League):
                agent.draw(self._seed())
        if self._rollouts is None:
            envs = self._make_envs()
            self._rollouts = Rollouts(envs, self.network, self.tuning, self.processes.device, self._seed())

    def update(self) -> Figures:
        """Learn from one batch of new decisions, and return the figures to log."""
        started = time.monotonic()
        steps, figures = self._imitate() if self.record.cloning else self._reinforce()
        if self.tuning.averaging:
            self._average()
        self.record.result = None
        self.record.steps += steps
        return figures | {"time/fps": steps / max(time.monotonic() - started, 1e-3)}

    def _reinforce(self) -> tuple[int, Figures]:
        """Collect one rollout, and learn from it by PPO."""
        assert self._rollouts
        tuning = self.tuning
        left = 1 - self.record.progress()
        rate = tuning.learning_rate * left
        loss = partial(ppo_loss, tuning=tuning, entropy_weight=tuning.entropy * left)
        samples = self._rollouts.collect()
        steps = sum(self.processes.gather(len(samples.masks)))
        figures = self._learn(samples, loss, rate, len(samples.masks) // tuning.batch_size, tuning.epochs)
        if self._rollouts.recent:
            figures |= zip(_GAME_FIGURES, np.mean(self._rollouts.recent, axis=0).tolist(), strict=True)
        figures["train/learning_rate"] = rate
        figures["time/games_seconds"] = self._rollouts.games_seconds
        return steps, figures

    def _imitate(self) -> tuple[int, Figures]:
        """Watch the teacher play some games, and learn from them once."""
        assert self.teacher
        tuning = self.tuning
        rate = tuning.clone_learning_rate * (1 - self.record.progress() / tuning.clone_share)
        encoder = encoder_of(self.setups, self.network.observation, counts_money=self.record.counts_money)
        device = self.processes.device
        samples = cloning.watch(self.teacher, encoder, tuning, self._seed(), device, self.network.dtype)
        counts = self.processes.gather(len(samples.masks))
        figures = self._learn(samples, cloning.cloning_loss, rate, min(counts) // cloning.BATCH_SIZE)
        return sum(counts), figures

    def _learn(self, samples: Samples, loss_of: Loss, rate: float, batches: int, epochs: int = 1) -> Figures:
        """Take a gradient step for each minibatch, and return the means of the loss's figures."""
        logged = []
        self._shared.train()
        for _ in range(epochs):
            for minibatch in samples.minibatches(max(batches, 1)):
                loss, figures = loss_of(self._shared(minibatch.observations, minibatch.masks), minibatch)
                self.optimizer.zero_grad()
                loss.backward()
                self._descend(rate)
                logged.append(torch.stack(list(figures.values())).detach())
        self._check_finite(*self.network.parameters())
        self.processes.share_buffers(self.network)
        return dict(zip(figures, torch.stack(logged).mean(dim=0).tolist(), strict=True))

    def _descend(self, rate: float) -> None:
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT)
        self._check_finite(norm)
        self._gradient_steps += 1
        for group in self.optimizer.param_groups:
            group["lr"] = rate * min(self._gradient_steps / WARM_UP, 1)
        self.optimizer.step()

    def _average(self) -> None:
        """Move the saved policy's weights toward the network's.

        `AveragedModel` is not used, since it would average and so truncate a module's whole numbers too.
        """
        move = get_ema_multi_avg_fn(self.tuning.averaging)
        averages = self.averaged.state_dict()
        for name, tensor in self.network.state_dict().items():
            if tensor.is_floating_point():
                move([averages[name]], [tensor], None)
            else:
                averages[name].copy_(tensor)

    def _make_envs(self) -> SelfPlayEnv:
        is_shaped = fold(self.tuning.reward) == "shaped"
        return SelfPlayEnv(
            self.setups,
            num_envs=self.tuning.envs,
            threads=self.threads,
            observation=self.network.observation,
            reward=self.tuning.reward,
            gamma=1 if is_shaped else GAMMA,
            counts_money=self.record.counts_money,
            opponents=self.opponents if self.opponents.agents else None,
            draw_boards=True,
            final_observations=False,
            copy=False,
        )

    def _check_finite(self, *tensors: Tensor) -> None:
        if not all(tensor.isfinite().all() for tensor in tensors):
            raise DivergedError(
                f"the weights diverged after {self.record.steps:,} steps: they or a gradient are not finite. "
                "The run's folder keeps its last checkpoint. Try a lower learning_rate, in another folder"
            )

    def _seed(self) -> int:
        return training_seed(self.record.recipe.seed, self.record.steps, self.processes.rank)
