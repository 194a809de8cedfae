"""The loop of a run: clone, then PPO, with a checkpoint and an evaluation every so many steps."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from pg_env.agents.base import Agent
from pg_env.agents.policy import Policy
from pg_env.agents.policy_inputs import PolicyInputs
from pg_env.envs.common import Settings
from pg_env.envs.learner_batch import LearnerBatch
from pg_env.sb3 import PowerGridVecEnv
from pg_env.training.checkpoints import CURVE, LEAGUE, Checkpoint, read_checkpoint, write_checkpoint
from pg_env.training.cloning import learn_lesson
from pg_env.training.evaluation import CURVE_SEED, RESULT_SEED, evaluate, training_seed
from pg_env.training.league import League
from pg_env.training.network import Network
from pg_env.training.ppo import make_model
from pg_env.training.reports import ProgressBar, plot_curve
from pg_env.training.settings import RunRecord

CURVE_SHARE = 5  # a point of the curve plays a fifth as many games as the final evaluation


class Cast(NamedTuple):
    """The agents of a run. `opponents` is None for the league."""

    opponents: Any
    evaluate_against: Any
    teacher: Agent | None


class Trainer:
    def __init__(
        self, folder: Path, settings: Settings, cast: Cast, record: RunRecord, games: int, threads: int
    ) -> None:
        self.folder, self.settings, self.cast, self.games = folder, settings, cast, games
        saved = read_checkpoint(folder, record.recipe)
        self.record = (
            record
            if saved is None
            else saved.record.model_copy(update={"budget": record.budget, "versions": record.versions})
        )
        self.tuning = record.recipe.hyperparameters
        torch.manual_seed(self._seed())
        self.network = Network(PolicyInputs(settings.layout), self.tuning.hidden)
        self.league = League(folder / LEAGUE, self.tuning) if cast.opponents is None else None
        opponents = self.league.draw(self._seed()) if self.league else cast.opponents
        self.env = PowerGridVecEnv(LearnerBatch(settings, self.tuning.envs, opponents, None, threads))
        self.env.seed(self._seed())
        self.model = make_model(self.env, self.network, self.tuning)
        self.optimizer = self.model.policy.optimizer
        if saved is not None:
            self.network.load_state_dict(saved.network)
            self.optimizer.load_state_dict(saved.optimizer)

    def policy(self) -> Policy:
        return Policy(
            self.settings.layout,
            self.network.arrays(),
            self.record.model_dump(mode="json", exclude={"curve"}),
        )

    def run(self, bar: ProgressBar) -> None:
        record = self.record
        if record.steps:
            going_on = record.progress() < 1
            bar.say(
                f"Resuming {self.folder} at {record.steps:,} steps."
                if going_on
                else f"{self.folder} has spent this budget: give a larger one to train on."
            )
        with closing(Logger(None, [TensorBoardOutputFormat(str(self.folder / "tensorboard"))])) as logger:
            self.model.set_logger(logger)
            if not record.curve:  # this also compiles the kernels, before the budget's clock starts
                self._checkpoint()
            try:
                while record.progress() < 1:
                    bar.show(record)
                    self._iterate()
            except KeyboardInterrupt:
                self._save()
                bar.say(f"Interrupted at {record.steps:,} steps. Repeat the command to resume.")
                raise
            self._save()
            record.result = evaluate(
                self.policy(), self.settings, self.cast.evaluate_against, self.games, RESULT_SEED, record
            )
            logger.record("eval/final_win_rate", record.result.win_rate)
            logger.dump(record.steps)
        self._save()
        plot_curve(record, self.settings.setup.players, self.folder / CURVE)

    def _iterate(self) -> None:
        record, started, cpu_started = self.record, time.monotonic(), time.process_time()
        record.result, before, every = None, record.steps, self.tuning.checkpoint_steps
        record.cloning = record.cloning and record.progress() < self.tuning.clone_share
        record.steps += self._clone() if record.cloning else self._reinforce()
        self.model.logger.record("time/fps", (record.steps - before) / max(time.monotonic() - started, 1e-3))
        if record.steps // every > before // every:
            self._checkpoint()
        self.model.logger.dump(record.steps)
        record.seconds += time.monotonic() - started
        record.cpu_seconds += time.process_time() - cpu_started

    def _clone(self) -> int:
        assert self.cast.teacher
        for group in self.optimizer.param_groups:
            group["lr"] = self.tuning.clone_learning_rate * (
                1 - self.record.progress() / self.tuning.clone_share
            )
        steps, accuracy = learn_lesson(
            self.network, self.optimizer, self.settings, self.cast.teacher, self._seed(), self.tuning.envs
        )
        self.model.logger.record("clone/accuracy", accuracy)
        return steps

    def _reinforce(self) -> int:
        model, left = self.model, 1 - self.record.progress()
        model.lr_schedule, model.ent_coef = (
            lambda _: self.tuning.learning_rate * left,
            self.tuning.entropy * left,
        )
        if self.league:
            self.env.set_opponents(self.league.draw(self._seed()))
        steps = self.tuning.envs * self.tuning.rollout_steps
        model.learn(steps, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        if model.ep_info_buffer and model.ep_success_buffer:
            model.logger.record("rollout/success_rate", np.mean(model.ep_success_buffer))
            model.logger.record("rollout/ep_rew_mean", np.mean([info["r"] for info in model.ep_info_buffer]))
            model.logger.record("rollout/ep_len_mean", np.mean([info["l"] for info in model.ep_info_buffer]))
        return steps

    def _checkpoint(self) -> None:
        policy, games = self.policy(), max(self.games // CURVE_SHARE, 1)
        point = evaluate(policy, self.settings, self.cast.evaluate_against, games, CURVE_SEED, self.record)
        self.record.curve.append(point)
        self.model.logger.record("eval/win_rate", point.win_rate)
        self._save()
        if self.league and self.record.steps:
            self.league.add(policy, self.record.steps)

    def _save(self) -> None:
        checkpoint = Checkpoint(self.record, self.network.state_dict(), self.optimizer.state_dict())
        write_checkpoint(self.folder, checkpoint, self.policy())

    def _seed(self) -> int:
        return training_seed(self.record.recipe.seed, self.record.steps)
