"""`pg_env.train`: checks what is asked for, and runs it."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from pg_env.agents.policies.policy import Policy
from pg_env.encoding.encoders import OBSERVATIONS
from pg_env.support.checks import check_choice, check_flag, check_int, errors_prefixed
from pg_env.support.extras import require
from pg_env.support.signals import sigterm_as_interrupt
from pg_env.support.threads import MAX_THREADS, core_count
from pg_env.training.games import GameList, GamePlan, plan_evaluation, plan_games
from pg_env.training.reports import ProgressBar
from pg_env.training.request import Request, check_budget
from pg_env.training.settings import Evaluation, Hyperparameters, RunRecord, check_hyperparameters


@dataclass(frozen=True)
class Run:
    """A run that has ended. `result` is its final evaluation, and `curve` has the smaller ones on the way."""

    folder: Path
    policy: Policy
    result: Evaluation
    curve: list[Evaluation]
    evaluated_against: str
    record: RunRecord  # This is what `run.json` holds.

    def __repr__(self) -> str:
        return (
            f"{self.policy.trained_on}, after {self.result.steps:,} steps in {self.result.seconds:,.0f} s, "
            f"{self.record.recipe.evaluation_text()}: {self.result}"
        )


def train(
    variant: Any = "germany",
    players: int | Sequence[int] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    opponents: Any = "greedy",
    clone: Any = None,
    init: str | os.PathLike[str] | Policy | None = None,
    network: str | type | None = None,
    observation: str | None = None,
    evaluate_against: Any = None,
    evaluate_on: Any = None,
    eval_games: int = 1000,
    keep_policies: bool = False,
    seed: int = 0,
    threads: int = 1,
    device: str = "cpu",
    hyperparameters: dict[str, Any] | None = None,
    progress: bool = True,
    callback: Callable[[dict[str, Any]], object] | None = None,
    **options: Any,
) -> Run:
    """Train a policy with PPO, or resume the run that is in `out`. It takes the options of `Game`.

    A resumed run may change its budget, `eval_games`, `keep_policies`, `threads`, `device` and the number of
    its processes. With a larger budget, it goes on at the learning rate of that point in the longer schedule.
    A run of an earlier release goes on under today's rules. The modules that an agent's or a network's file
    imports are neither copied to `inputs/` nor compared. Weights that are not finite stop the run, and leave
    its last checkpoint as it was.

    Args:
        variant: A board or a list of them, where "generated:0-99" stands for those seeds' boards. A list
            of `Game` objects gives each its own players and options.
        players: A number or a list of them. By default there are 4.
        out: The run's folder. By default it is `runs/VARIANT`.
        minutes: The budget in time, which includes what the run has spent before it is resumed.
        steps: The budget in the learner's decisions, in place of `minutes`.
        opponents: "self", "league", what the Gymnasium environments take, or a dict of these with weights.
        clone: An agent to imitate first.
        init: A policy to start from, or its name or path, such as "champion". One that keeps count of hidden
            money goes on doing so.
        network: The class of your own torch module, or "file.py:Class" or "module:Class".
        observation: What the trainer's own network reads: "choices", or "choices+recent". By default it is
            that of `init`, or the choices. Your own network names its observation itself.
        evaluate_against: By default the opponents, or `heuristic` where they include "self" or "league".
        evaluate_on: The boards of the curve and of the result, given as `variant` is, and with the same
            `players` and options. Those of `Game` objects must agree, or this must list `Game` objects too.
            By default they are the boards that it trains on.
        eval_games: The number of held-out games in the final evaluation.
        keep_policies: Whether to keep the policy of each checkpoint, and the last, as `policies/STEPS.npz`.
        seed: With a budget in steps, the same seed repeats the run.
        threads: The number of threads for the network and the games, up to the cores that it may use.
        device: Where torch keeps the network, such as "cuda".
        hyperparameters: Changes to the defaults, by name. A new run refuses one that it has no use for.
        progress: Whether to show the progress on standard error.
        callback: It gets the run's figures after each update, and stops the run by returning False.
        **options: The options of `Game`.
    """
    if misplaced := sorted(options.keys() & Hyperparameters.model_fields.keys()):
        raise ValueError(
            f"{misplaced[0]} is a hyperparameter: pass hyperparameters={{{misplaced[0]!r}: ...}}"
        )
    if hyperparameters is None:
        hyperparameters = {}
    check_hyperparameters(hyperparameters)
    if not isinstance(out, str | os.PathLike | None):
        raise ValueError(f"out must be the path of a folder, not {out!r:.60}")
    if not (callback is None or callable(callback)):
        raise ValueError(f"callback must be a function of the run's figures, not {callback!r:.60}")
    progress = check_flag("progress", progress)
    games = plan_games(variant, players, options)
    with errors_prefixed("evaluate_on: "):
        judged_on = None if evaluate_on is None else plan_evaluation(evaluate_on, games)
    request = Request(
        budget=check_budget(minutes, steps),
        eval_games=check_int("eval_games", eval_games, 1),
        keep_policies=check_flag("keep_policies", keep_policies),
        seed=check_int("seed", seed, 0),
        threads=check_int("threads", threads, 1, MAX_THREADS),
        opponents=opponents,
        clone=clone,
        init=init,
        network=network,
        observation=None if observation is None else check_choice("observation", observation, OBSERVATIONS),
        evaluate_against=evaluate_against,
        hyperparameters=hyperparameters,
        games=games.build(),
        evaluate_on=None if judged_on is None else _evaluation_games(judged_on),
    )
    path = request.games.default_folder() if out is None else Path(out)
    with sigterm_as_interrupt():
        return _run(request, path, device, progress, callback)


def _evaluation_games(plan: GamePlan) -> GameList:
    with errors_prefixed("evaluate_on: "):
        return plan.build()


def _run(request: Request, path: Path, device: str, progress: bool, callback: Any) -> Run:
    require("train", "torch", "tensorboard", "matplotlib")
    from pg_env.training.checkpoints import RunFolder
    from pg_env.training.devices import own_torch, training_seed
    from pg_env.training.distributed import join_processes
    from pg_env.training.preparation import make_trainer

    judged_on = request.evaluate_on or request.games
    folder = RunFolder(path, chance=fmean(1 / setup.players for setup in judged_on.setups))
    threads = min(request.threads, core_count())
    with ExitStack() as stack:
        processes = stack.enter_context(join_processes(device))
        stack.enter_context(own_torch(threads, training_seed(request.seed, 0), processes.device))
        saved = processes.on_first(lambda: stack.enter_context(folder.claimed()))
        trainer = make_trainer(request, folder, saved, processes)
        with ProgressBar(progress and processes.rank == 0) as bar:
            policy = trainer.run(bar, callback)
    record = trainer.record
    assert record.result
    return Run(path, policy, record.result, record.curve, record.recipe.evaluate_against, record)
