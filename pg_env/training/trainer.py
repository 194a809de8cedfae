"""The loop of a run: clone, then PPO, with a checkpoint and an evaluation every so many steps."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pg_env.agents.adapters import Actor
from pg_env.agents.base import Agent, Bot
from pg_env.agents.policies.base import PolicyAgent
from pg_env.engine.setup import Setup
from pg_env.training import cloning, ppo
from pg_env.training.arena import Arena
from pg_env.training.cast import SELF, Cast
from pg_env.training.checkpoints import CURVE, LEAGUE, Checkpoint, write_checkpoint
from pg_env.training.crew import Crew
from pg_env.training.evaluation import CURVE_SEED, RESULT_SEED, evaluate, training_seed
from pg_env.training.learner import Learner
from pg_env.training.optimizer import Muon
from pg_env.training.reports import Report, plot_curve
from pg_env.training.rollouts import Rollout
from pg_env.training.settings import Evaluation, RunRecord

CURVE_SHARE = 5  # A point of the curve plays a fifth as many games as the final evaluation.
MAX_GRADIENT = 1.0
WARM_UP = 32  # The rate rises over a sitting's first updates, whose gradients all point the same way.


@dataclass(frozen=True)
class Job:
    """What a run plays, with whom and where."""

    folder: Path
    setups: tuple[Setup, ...]
    opponents: Cast
    judges: Cast
    teacher: Agent | None
    eval_games: int
    threads: int


class Trainer:
    def __init__(self, job: Job, network: Learner, record: RunRecord, crew: Crew) -> None:
        self.job, self.record, self.crew, self.tuning = job, record, crew, record.recipe.hyperparameters
        self.network, self.reader = network.to(crew.device), network.reader(job.threads)
        matrices = network.hidden_matrices()
        others = [
            parameter for parameter in network.parameters() if all(parameter is not m for m in matrices)
        ]
        self.optimizer = Muon(matrices, others, self.tuning.learning_rate, network.dtype)
        self._rollout: Rollout | None = None
        self._rate, self._updates = 0.0, 0

    def policy(self) -> Any:
        return self.network.policy(
            self.record.recipe.game, self.record.model_dump(mode="json", exclude={"curve"})
        )

    def run(self, report: Report) -> None:
        job, record = self.job, self.record
        if record.steps:
            going_on = record.progress() < 1
            report.say(
                f"Resuming {job.folder} at {record.steps:,} steps."
                if going_on
                else f"{job.folder} has spent this budget: give a larger one to train on."
            )
        torch.manual_seed(self._seed())
        if job.opponents.league:
            job.opponents.league.open(job.folder / LEAGUE, self.tuning.league_size)
        if not record.curve:
            self._checkpoint(report)
        try:
            while record.progress() < 1:
                report.show(record)
                self._iterate(report)
        except KeyboardInterrupt:
            self._save()
            report.say(f"Interrupted at {record.steps:,} steps. Repeat the command to resume.")
            raise
        self._save()
        record.result = self.crew.from_leader(self._evaluate(job.eval_games, RESULT_SEED))
        assert record.result
        report.chart({"eval/final_win_rate": record.result.win_rate}, record.steps)
        self._save()
        if self.crew.leads:
            chance = float(np.mean([1 / setup.players for setup in job.setups]))
            plot_curve(record, chance, job.folder / CURVE)

    def _iterate(self, report: Report) -> None:
        record = self.record
        record.cloning = record.cloning and record.progress() < self.tuning.clone_share
        if not record.cloning:
            self.rollout()  # Setting it up compiles the kernels, which is not charged to the budget.
        started, cpu_started, every = time.monotonic(), time.process_time(), self.tuning.checkpoint_steps
        record.result = None
        steps, figures = self._clone() if record.cloning else self.reinforce()
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise self._diverged()
        record.steps += steps
        report.chart(figures | {"time/fps": steps / max(time.monotonic() - started, 1e-3)}, record.steps)
        if record.steps // every > (record.steps - steps) // every:
            self._checkpoint(report)
        record.seconds += self.crew.from_leader(time.monotonic() - started)
        record.cpu_seconds += (time.process_time() - cpu_started) * self.crew.size

    def _clone(self) -> tuple[int, dict[str, float]]:
        job, tuning = self.job, self.tuning
        assert job.teacher
        self._rate = tuning.clone_learning_rate * (1 - self.record.progress() / tuning.clone_share)
        # A lesson is short enough for the budget to be kept, even with a teacher that thinks about each game.
        games = max(tuning.envs // 8, 1) if isinstance(job.teacher, Bot | PolicyAgent | Actor) else 1
        lesson = tuning.model_copy(update={"envs": games})
        arena = Arena(job.setups, Cast(SELF, job.setups), lesson, False, self._seed(), job.threads)
        inputs, targets = cloning.watch(arena, self.reader, job.teacher, self._seed())
        steps = self.crew.total(len(targets["right"]))
        batches = max(steps // self.crew.size // cloning.BATCH_SIZE, 1)
        accuracy = cloning.imitate(self.network, inputs, targets, batches, self.crew.device, self.step)
        return steps, {"clone/accuracy": accuracy}

    def rollout(self) -> Rollout:
        if self._rollout is None:
            job, seed = self.job, self._seed()
            arena = Arena(
                job.setups, job.opponents, self.tuning, self.reader.settles_routine, seed, job.threads
            )
            arena.stagger()
            self._rollout = Rollout(arena, self.network, self.reader, self.tuning, self.crew.device, seed)
        return self._rollout

    def reinforce(self) -> tuple[int, dict[str, float]]:
        """Collect one rollout, and learn from it. Return its number of steps, and the figures to log."""
        rollout, left = self.rollout(), 1 - self.record.progress()
        self._rate = self.tuning.learning_rate * left
        rollout.collect()
        figures = ppo.update(self.network, rollout, self.tuning, self.tuning.entropy * left, self.step)
        if rollout.recent:
            names = ("rollout/ep_rew_mean", "rollout/success_rate", "rollout/ep_len_mean")
            figures |= zip(names, np.mean(rollout.recent, axis=0).tolist(), strict=True)
        return rollout.size * self.crew.size, figures | {"train/learning_rate": self._rate}

    def step(self, loss: Tensor) -> None:
        self._updates += 1
        for group in self.optimizer.param_groups:
            group["lr"] = self._rate * min(self._updates / WARM_UP, 1)
        self.optimizer.zero_grad()
        loss.backward()
        self.crew.average_gradients(self.network.parameters())
        if not torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT).isfinite():
            raise self._diverged()
        self.optimizer.step()

    def _diverged(self) -> ValueError:
        return ValueError(
            f"the weights diverged after {self.record.steps:,} steps: they or a gradient are not finite. "
            f"{self.job.folder} keeps its last checkpoint. Try a lower learning_rate, in another folder"
        )

    def _checkpoint(self, report: Report) -> None:
        job, record = self.job, self.record
        if point := self._evaluate(max(job.eval_games // CURVE_SHARE, 1), CURVE_SEED):
            record.curve.append(point)
            report.chart({"eval/win_rate": point.win_rate}, record.steps)
        self._save()
        if job.opponents.league and record.steps:
            job.opponents.league.add(self.policy(), record.steps, self.crew.leads)

    def _evaluate(self, games: int, seed: int) -> Evaluation | None:
        if not self.crew.leads:
            return None
        return evaluate(self.policy(), self.job.setups, self.job.judges, games, seed, self.record)

    def _save(self) -> None:
        if self.crew.leads:
            checkpoint = Checkpoint(self.record, self.network.state_dict(), self.optimizer.state_dict())
            write_checkpoint(self.job.folder, checkpoint, self.policy())

    def _seed(self) -> int:
        return training_seed(self.record.recipe.seed, self.record.steps, self.crew.rank)
