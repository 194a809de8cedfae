"""`pg_env.train`: checks what is asked for, and runs it."""

import math
import os
import platform
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pg_env._version import __version__
from pg_env.agents.policies.policy import Policy
from pg_env.agents.specs import make_agent
from pg_env.engine.setup import Setup
from pg_env.support.checks import check_flag, check_int, is_number
from pg_env.support.extras import require
from pg_env.support.threads import MAX_THREADS
from pg_env.training.games import default_folder, describe, digest_of, earlier_digest_of, setups_of
from pg_env.training.opponents import League, add_scripted, digest_of_agents, load_opponents
from pg_env.training.reports import ProgressBar
from pg_env.training.settings import Evaluation, Hyperparameters, Recipe, RunRecord, check_hyperparameters

if TYPE_CHECKING:
    from pg_env.training.checkpoints import Checkpoint

DEFAULT_MINUTES = 5
_PACKAGES = ("numpy", "numba", "torch")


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
            f"against {self.evaluated_against}: {self.result}"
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
    init: str | os.PathLike[str] | None = None,
    network: str | type | None = None,
    evaluate_against: Any = None,
    eval_games: int = 1000,
    seed: int = 0,
    threads: int = 1,
    device: str = "cpu",
    hyperparameters: dict[str, Any] | None = None,
    progress: bool = True,
    callback: Callable[[dict[str, Any]], object] | None = None,
    **options: Any,
) -> Run:
    """Train a policy with PPO, or resume the run that is in `out`. It takes the options of `Game`.

    Args:
        variant: A board or a list of them, where "generated:0-99" stands for those seeds' boards. A list
            of `Game` objects gives each its own players and options.
        players: A number or a list of them. By default there are 4.
        out: The run's folder. By default it is `runs/VARIANT`.
        minutes: The budget in time, which includes what the run has spent before it is resumed.
        steps: The budget in the learner's decisions, in place of `minutes`.
        opponents: "self", "league", what the Gymnasium environments take, or a dict of these with weights.
        clone: An agent to imitate first.
        init: A saved policy to start from, such as "champion".
        network: The class of your own torch module, or "file.py:Class" or "module:Class".
        evaluate_against: By default the opponents, or `heuristic` where they include "self" or "league".
        eval_games: The number of held-out games in the final evaluation.
        seed: With a budget in steps, the same seed repeats the run.
        threads: The number of threads for the network and the games.
        device: Where torch keeps the network, such as "cuda".
        hyperparameters: Changes to the defaults, by name.
        progress: Whether to show the progress on standard error.
        callback: It gets the run's figures after each update, and stops the run by returning False.
        **options: The options of `Game`.
    """
    for name in options.keys() & Hyperparameters.model_fields.keys():
        raise ValueError(f"{name} is a hyperparameter: pass hyperparameters={{{name!r}: ...}}")
    chosen = {} if hyperparameters is None else hyperparameters
    check_hyperparameters(chosen)
    setups, budget = setups_of(variant, players, options), _check_budget(minutes, steps)
    seed, threads = check_int("seed", seed, 0), check_int("threads", threads, 1, MAX_THREADS)
    eval_games, progress = check_int("eval_games", eval_games, 1), check_flag("progress", progress)
    if not isinstance(out, str | os.PathLike | None):
        raise ValueError(f"out must be the path of a folder, not {out!r:.60}")
    if not (callback is None or callable(callback)):
        raise ValueError(f"callback must be a function of the run's figures, not {callback!r:.60}")
    require("train", *_PACKAGES, "tensorboard", "matplotlib")
    from pg_env.training import checkpoints, distributed, networks, trainer

    chance = float(np.mean([1 / setup.players for setup in setups]))
    folder = checkpoints.RunFolder(default_folder(variant, setups) if out is None else Path(out), chance)
    with ExitStack() as stack:
        processes = stack.enter_context(distributed.join_processes(device))
        stack.enter_context(trainer.own_torch(threads, trainer.training_seed(seed, 0)))
        saved = processes.on_first(lambda: stack.enter_context(folder.claimed()))

        dtype = networks.fastest_dtype(processes)
        module, tuning, init_digest = networks.make_network(
            network, init, setups, chosen, dtype, folder, saved
        )
        networks.check_network(module, setups, tuning, eval_games)
        league = League(folder.path / checkpoints.LEAGUE, tuning.league_size, module.observation == "choices")
        load = partial(load_opponents, setups=setups, league=league, find=folder.find)
        rivals, teacher = load(opponents), None if clone is None else make_agent(folder.find(clone))
        if evaluate_against is None:
            judges = load("heuristic") if rivals.has_self or league in rivals.agents else rivals
        elif (judges := load(evaluate_against)).has_self or league in judges.agents:
            raise ValueError("evaluate_against takes agents that stay the same, and so not self or league")
        roles = {"opponents": rivals, "evaluate_against": judges} | (
            {"clone": load(teacher)} if teacher else {}
        )
        digests = {role: digest_of_agents(agents) for role, agents in roles.items()}
        recipe = Recipe(
            game=describe(setups),
            network=networks.name_of(module),
            init=None if init is None else os.fspath(init),
            opponents=rivals.name,
            evaluate_against=judges.name,
            clone=teacher.name if teacher else None,
            seed=seed,
            hyperparameters=tuning,
            digests={"game": digest_of(setups)} | digests | ({"init": init_digest} if init_digest else {}),
        )
        versions = {"pg_env": __version__, "python": platform.python_version()}
        versions |= {package: version(package) for package in _PACKAGES}
        record = RunRecord(recipe=recipe, budget=budget, versions=versions, cloning=clone is not None)
        if saved:
            record = _carried_on(saved, record, setups, folder.path)
            networks.restore(module, saved, folder)

        if league in rivals.agents:
            add_scripted(rivals, league, tuning.league_share)
        learner = trainer.Trainer(
            module, setups, record, processes, rivals, judges, teacher, eval_games, threads
        )
        if saved:
            learner.resume(saved)
        with ProgressBar(progress and processes.rank == 0) as bar:
            policy = learner.run(folder, bar, callback or (lambda figures: None))
    assert record.result
    return Run(folder.path, policy, record.result, record.curve, record.recipe.evaluate_against, record)


def _carried_on(saved: "Checkpoint", asked: RunRecord, setups: tuple[Setup, ...], folder: Path) -> RunRecord:
    """Return the saved record with the budget that is asked for, or refuse a change of its recipe."""
    recipe, wanted = saved.record.recipe, asked.recipe
    if (game := recipe.digests.get("game")) != wanted.digests["game"] and game == earlier_digest_of(setups):
        recipe.digests["game"] = wanted.digests["game"]
    if saved.sample and wanted.network:  # A user's network is known by its outputs, and so it may move.
        recipe = recipe.model_copy(update={"network": wanted.network})
    if differences := recipe.differences(wanted):
        raise ValueError(
            f"{folder} holds a run with {'; '.join(differences)}: "
            "repeat its settings to resume it, or choose another folder"
        )
    recipe = saved.record.recipe.model_copy(update={"digests": recipe.digests | wanted.digests})
    return saved.record.model_copy(
        update={"recipe": recipe, "budget": asked.budget, "versions": asked.versions}
    )


def _check_budget(minutes: object, steps: object) -> dict[str, Any]:
    if steps is not None:
        if minutes is not None:
            raise ValueError("give the budget as minutes or as steps, not both")
        return {"steps": check_int("steps", steps, 1)}
    minutes = DEFAULT_MINUTES if minutes is None else minutes
    if not (is_number(minutes) and 0 < minutes < math.inf):
        raise ValueError(f"minutes must be a number above 0, not {minutes!r:.60}")
    return {"minutes": float(minutes)}
