"""The loop of a run: updates, with a checkpoint and an evaluation every so many steps."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from pg_env.agents.policies.policy import Policy
from pg_env.training.checkpoints import RunFolder
from pg_env.training.evaluation import Judge
from pg_env.training.learner import DivergedError, Figures, Learner
from pg_env.training.networks import freeze
from pg_env.training.opponents import League
from pg_env.training.reports import ProgressBar

Callback = Callable[[dict[str, Any]], object]


@dataclass
class Trainer:
    """Drives a learner through its budget. Of several processes, the first one judges and writes.

    Attributes:
        league: The league that gets the policy of each checkpoint, if the run has one.
    """

    learner: Learner
    judge: Judge
    folder: RunFolder
    league: League | None = None
    keep_policies: bool = False

    def __post_init__(self) -> None:
        self.record = self.learner.record
        self._processes = self.learner.processes
        self._saved_steps = self.record.steps

    def run(self, bar: ProgressBar, callback: Callback | None) -> Policy:
        """Train until the budget is spent or the callback returns False, and return the policy."""
        record = self.record
        if record.progress() >= 1 and record.result:
            bar.say(f"{self.folder.path} has spent this budget: give a larger one to train on.")
            return self._finished_policy()
        if record.curve:
            bar.say(f"Resuming {self.folder.path} at {record.steps:,} steps.")
        self.learner.start()
        with self._saving_if_cut_short(bar):
            if self._checkpoint_is_due():
                self._checkpoint()
            while record.progress() < 1:
                bar.show(record)
                self.learner.prepare()
                with self._timed():
                    figures = self.learner.update()
                    self._log(figures)
                    if self._checkpoint_is_due():
                        figures["eval/win_rate"] = self._checkpoint()
                if callback and self._is_stopped_by(callback, figures):
                    break
            return self._finish()

    def _checkpoint_is_due(self) -> bool:
        if not self.record.curve:
            return True
        every = self.learner.tuning.checkpoint_steps
        return self.record.steps // every > self.record.curve[-1].steps // every

    def _checkpoint(self) -> float:
        """Save the run with a new point of its curve, and return that point's win rate."""
        policy = self._policy()
        point = self._processes.on_first(lambda: self.judge.point_of_curve(policy, self.record))
        self.record.curve.append(point)
        self._save(policy)
        self._log({"eval/win_rate": point.win_rate})
        if self.league and self.record.steps:
            self.league.add(policy, self.record.steps, writes=self._processes.rank == 0)
        self._keep(policy)
        return point.win_rate

    def _finish(self) -> Policy:
        """Save the run, judge it, and save it again with the result."""
        policy = self._policy()
        self._save(policy)
        result = self._processes.on_first(lambda: self.judge.result(policy, self.record))
        self.record.result = result
        self._log({"eval/final_win_rate": result.win_rate})
        self._save(policy)
        self._keep(policy)
        return policy

    def _finished_policy(self) -> Policy:
        """Write what the folder of a finished run lacks, and change nothing that it has."""
        record = self.record
        policy = self._policy()
        self._processes.on_first(lambda: self.folder.publish(record, policy, overwrite=False))
        self._keep(policy)
        if record.result and record.result.games != self.judge.games:
            record.result = self._processes.on_first(lambda: self.judge.result(policy, record))
        return policy

    def _is_stopped_by(self, callback: Callback, figures: Figures) -> bool:
        record = self.record
        spent = {"steps": record.steps, "seconds": record.seconds, "progress": min(record.progress(), 1)}

        def ask() -> bool:
            answer = callback(spent | figures)
            return answer is False or answer is np.False_

        return self._processes.on_first(ask)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        """Count the block's time against the budget."""
        started = time.monotonic()
        cpu_started = time.process_time()
        yield
        self.record.seconds += self._processes.gather(time.monotonic() - started)[0]
        self.record.cpu_seconds += (time.process_time() - cpu_started) * self._processes.count

    @contextmanager
    def _saving_if_cut_short(self, bar: ProgressBar) -> Iterator[None]:
        """Keep the steps since the last checkpoint, whatever ends the block."""
        try:
            yield
        except DivergedError:
            raise
        except BaseException as error:
            if self._processes.rank == 0 and self.record.steps > self._saved_steps:
                self._rescue(bar)
            if isinstance(error, KeyboardInterrupt):
                bar.say(f"Interrupted at {self.record.steps:,} steps. Repeat the command to resume.")
            raise

    def _rescue(self, bar: ProgressBar) -> None:
        """Save without the other processes, which may have ended, and if need be without a policy."""
        checkpoint = self.learner.checkpoint()
        try:
            policy = self._policy()
        except ValueError:
            self.folder.save(checkpoint, None)
            bar.say(f"The checkpoint in {self.folder.path} keeps all {self.record.steps:,} steps.")
        else:
            self.folder.save(checkpoint, policy)

    def _policy(self) -> Policy:
        # Other boards may have another layout, which only a user's class can be made for.
        with_class = self.judge.setups != self.learner.setups
        network = freeze(self.learner.averaged, self.learner.setups, with_class)
        record = self.record
        return Policy(network, record.recipe.game, self._about(), record.jump_bids, record.counts_money)

    def _about(self) -> dict[str, Any]:
        return self.record.model_dump(mode="json", exclude={"curve"})

    def _save(self, policy: Policy) -> None:
        policy.about = self._about()
        self._processes.on_first(lambda: self.folder.save(self.learner.checkpoint(), policy))
        self._saved_steps = self.record.steps

    def _keep(self, policy: Policy) -> None:
        if self.keep_policies:
            self._processes.on_first(lambda: self.folder.keep(policy, self.record.steps))

    def _log(self, figures: Figures) -> None:
        self._processes.on_first(lambda: self.folder.log(figures, self.record.steps))
