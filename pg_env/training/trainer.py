"""The loop of a run: clone, then PPO, with a checkpoint and an evaluation every so many steps."""

import copy
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pg_env.agents.adapters import Actor
from pg_env.agents.base import Agent, Bot
from pg_env.agents.opponents import Opponents
from pg_env.agents.policies.modules import Outputs, UsersModule, freeze
from pg_env.agents.policies.policy import Policy
from pg_env.agents.predictors import PolicyAgent
from pg_env.engine.setup import Setup
from pg_env.envs.self_play import SelfPlayEnv
from pg_env.training import cloning
from pg_env.training.checkpoints import Checkpoint, RunFolder
from pg_env.training.distributed import Processes
from pg_env.training.networks import sample_of
from pg_env.training.opponents import League, evaluate
from pg_env.training.ppo import Muon, ppo_loss
from pg_env.training.reports import ProgressBar
from pg_env.training.rollouts import Rollouts, Samples
from pg_env.training.settings import Evaluation, RunRecord

# Training draws its seeds from 2**62 up, so it never deals the games of these.
CURVE_SEED, RESULT_SEED = 1_000_001, 1_000_002
CURVE_SHARE = 5  # A point of the curve plays a fifth as many games as the final evaluation.
MAX_GRADIENT = 1.0
WARM_UP = 32  # The rate rises over the first updates after a start, whose gradients all point the same way.

Figures = dict[str, float]
Loss = Callable[[Outputs, Samples], tuple[Tensor, dict[str, Tensor]]]


def training_seed(seed: int, steps: int, rank: int = 0) -> int:
    return int(np.random.default_rng([seed, steps, rank]).integers(1 << 62, 1 << 63))


@contextmanager
def own_torch(threads: int, seed: int) -> Iterator[None]:
    """Set torch's threads and random numbers, and put the program's own back afterwards."""
    before = torch.get_num_threads()
    with torch.random.fork_rng(devices=[]):
        torch.set_num_threads(threads)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(before)


@dataclass
class Trainer:
    """A network in training."""

    network: Any
    setups: tuple[Setup, ...]
    record: RunRecord
    processes: Processes
    opponents: Opponents
    evaluate_against: Opponents
    teacher: Agent | None = None
    eval_games: int = 1000
    threads: int = 1

    def __post_init__(self) -> None:
        self.tuning = self.record.recipe.hyperparameters
        network = self.network.to(self.processes.device)
        self._shared = self.processes.share(network, may_skip_parameters=isinstance(network, UsersModule))
        self.optimizer = Muon(self.network)
        self.averaged = copy.deepcopy(self.network) if self.tuning.averaging else self.network
        self.league = next((agent for agent in self.opponents.agents if isinstance(agent, League)), None)
        self._rollouts: Rollouts | None = None
        self._updates = 0

    def resume(self, saved: Checkpoint) -> None:
        """Take up the rest of a checkpoint whose weights the network has."""
        self.optimizer.load_state_dict(saved.optimizer)
        if saved.averaged:
            self.averaged.load_state_dict(saved.averaged)

    def run(self, folder: RunFolder, bar: ProgressBar, callback: Callable[[dict[str, Any]], Any]) -> Policy:
        """Train until the budget is spent or the callback returns False, and return the policy."""
        record, every, on_first = self.record, self.tuning.checkpoint_steps, self.processes.on_first
        if record.progress() >= 1 and record.result:
            bar.say(f"{folder.path} has spent this budget: give a larger one to train on.")
            on_first(partial(folder.publish, record, policy := self.policy(), overwrite=False))
            if record.result.games != self.eval_games:
                record.result = on_first(partial(self.evaluate, policy, self.eval_games, RESULT_SEED))
            return policy
        torch.manual_seed(self._seed())
        on_first(folder.keep_inputs)
        if record.curve:
            bar.say(f"Resuming {folder.path} at {record.steps:,} steps.")
        else:
            self._checkpoint(folder)
        stopped = False
        try:
            while record.progress() < 1 and not stopped:
                bar.show(record)
                record.cloning = record.cloning and record.progress() < self.tuning.clone_share
                if not record.cloning:
                    self.rollouts()  # Setting them up compiles the kernels, which the budget leaves out.
                started, cpu_started = time.monotonic(), time.process_time()
                steps, figures = self.imitate() if record.cloning else self.reinforce()
                self._average()
                record.steps, record.result = record.steps + steps, None
                figures["time/fps"] = steps / max(time.monotonic() - started, 1e-3)
                on_first(partial(folder.log, figures, record.steps))
                if record.steps // every > (record.steps - steps) // every:
                    figures["eval/win_rate"] = self._checkpoint(folder)
                record.seconds += self.processes.gather(time.monotonic() - started)[0]
                record.cpu_seconds += (time.process_time() - cpu_started) * self.processes.count
                stopped = on_first(partial(self._asks_to_stop, callback, figures, folder))
        except KeyboardInterrupt:
            self._save(folder, self.policy())
            bar.say(f"Interrupted at {record.steps:,} steps. Repeat the command to resume.")
            raise
        on_first(partial(self._save, folder, policy := self.policy()))
        record.result = on_first(partial(self.evaluate, policy, self.eval_games, RESULT_SEED))
        on_first(partial(folder.log, {"eval/final_win_rate": record.result.win_rate}, record.steps))
        on_first(partial(self._save, folder, policy))
        policy.about = self._about()
        return policy

    def reinforce(self) -> tuple[int, Figures]:
        """Collect one rollout, and learn from it. Return its number of steps, and the figures to log."""
        tuning, left, rollouts = self.tuning, 1 - self.record.progress(), self.rollouts()
        samples = rollouts.collect()
        steps, rate = sum(self.processes.gather(len(samples.masks))), tuning.learning_rate * left
        loss = partial(ppo_loss, tuning=tuning, entropy_weight=tuning.entropy * left)
        figures = self.learn(samples, loss, rate, len(samples.masks) // tuning.batch_size, tuning.epochs)
        if rollouts.recent:
            names = ("rollout/ep_rew_mean", "rollout/success_rate", "rollout/ep_len_mean")
            figures |= zip(names, np.mean(rollouts.recent, axis=0).tolist(), strict=True)
        return steps, figures | {"train/learning_rate": rate}

    def imitate(self) -> tuple[int, Figures]:
        """Watch the teacher play some games, and learn from them once."""
        tuning, processes = self.tuning, self.processes
        assert self.teacher
        # A teacher that thinks about each game in turn plays only one, so that the budget is kept.
        games = max(tuning.envs // 8, 1) if type(self.teacher) in (Bot, PolicyAgent, Actor) else 1
        samples = cloning.watch(
            self.teacher, self.setups, games, self.network, tuning, processes.device, self._seed()
        )
        counts = processes.gather(len(samples.masks))
        rate = tuning.clone_learning_rate * (1 - self.record.progress() / tuning.clone_share)
        return sum(counts), self.learn(samples, cloning.cloning_loss, rate, min(counts) // cloning.BATCH_SIZE)

    def learn(self, samples: Samples, loss_of: Loss, rate: float, batches: int, epochs: int = 1) -> Figures:
        """Take a gradient step for each minibatch, and return the means of the loss's figures."""
        logged = []
        self._shared.train()
        for _ in range(epochs):
            for minibatch in samples.minibatches(max(batches, 1)):
                loss, figures = loss_of(self._shared(minibatch.observations, minibatch.masks), minibatch)
                self.optimizer.zero_grad()
                loss.backward()
                self._check_finite(torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT))
                self._updates += 1
                for group in self.optimizer.param_groups:
                    group["lr"] = rate * min(self._updates / WARM_UP, 1)
                self.optimizer.step()
                logged.append(torch.stack(list(figures.values())).detach())
        self._check_finite(*self.network.parameters())
        self.processes.share_buffers(self.network)
        return dict(zip(figures, torch.stack(logged).mean(dim=0).tolist(), strict=True))

    def rollouts(self) -> Rollouts:
        """Return the games, ready for the next rollout."""
        if self.league:
            self.league.draw(self._seed())
        if self._rollouts is None:
            envs = SelfPlayEnv(
                self.setups,
                num_envs=self.tuning.envs,
                threads=self.threads,
                observation=self.network.observation,
                reward=self.tuning.reward,
                gamma=1,
                opponents=self.opponents if self.opponents.agents else None,
                draw_boards=True,
                final_observations=False,
                copy=False,
            )
            self._rollouts = Rollouts(envs, self.network, self.tuning, self.processes.device, self._seed())
        return self._rollouts

    def policy(self) -> Policy:
        return freeze(self.averaged, self.setups, self.record.recipe.game, self._about())

    def evaluate(self, policy: Policy, games: int, seed: int) -> Evaluation:
        return evaluate(policy, self.setups, self.evaluate_against, games, seed, self.record)

    @torch.no_grad()
    def _average(self) -> None:
        """Move the saved policy's weights toward the network's."""
        if self.averaged is not self.network:
            averages = self.averaged.state_dict()
            for name, tensor in self.network.state_dict().items():
                if tensor.is_floating_point():
                    tensor = tensor.lerp(averages[name], self.tuning.averaging)
                averages[name].copy_(tensor)

    def _checkpoint(self, folder: RunFolder) -> float:
        """Save the run with a new point of its curve, and return that point's win rate."""
        record, policy, on_first = self.record, self.policy(), self.processes.on_first
        games = max(self.eval_games // CURVE_SHARE, 1)
        record.curve.append(point := on_first(partial(self.evaluate, policy, games, CURVE_SEED)))
        on_first(partial(self._save, folder, policy))
        on_first(partial(folder.log, {"eval/win_rate": point.win_rate}, record.steps))
        if self.league and record.steps:
            self.league.add(policy, record.steps, writes=self.processes.rank == 0)
        return point.win_rate

    def _save(self, folder: RunFolder, policy: Policy) -> None:
        if self.processes.rank == 0:
            policy.about = self._about()
            averaged = self.averaged.state_dict() if self.tuning.averaging else None
            states = (self.network.state_dict(), self.optimizer.state_dict(), averaged)
            folder.save(Checkpoint(self.record, *states, sample_of(self.network)), policy)

    def _asks_to_stop(self, callback: Callable[..., Any], figures: Figures, folder: RunFolder) -> bool:
        record = self.record
        spent = {"steps": record.steps, "seconds": record.seconds, "progress": min(record.progress(), 1)}
        try:
            answer = callback(spent | figures)
        except Exception:
            self._save(folder, self.policy())
            raise
        return answer is False or answer is np.False_

    def _check_finite(self, *tensors: Tensor) -> None:
        if not all(tensor.isfinite().all() for tensor in tensors):
            raise ValueError(
                f"the weights diverged after {self.record.steps:,} steps: they or a gradient are not finite. "
                "The run's folder keeps its last checkpoint. Try a lower learning_rate, in another folder"
            )

    def _about(self) -> dict[str, Any]:
        return self.record.model_dump(mode="json", exclude={"curve"})

    def _seed(self) -> int:
        return training_seed(self.record.recipe.seed, self.record.steps, self.processes.rank)
