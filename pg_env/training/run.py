"""`pg_env.train`: checks what is asked for, and runs it."""

import math
import numbers
import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pg_env._version import __version__
from pg_env.agents.policy import Policy
from pg_env.agents.resources import MAX_THREADS, check_memory
from pg_env.agents.specs import make_agent
from pg_env.components.files import fold
from pg_env.components.loader import Variant
from pg_env.engine.options import check_flag, check_int
from pg_env.envs.common import Settings
from pg_env.envs.learner_batch import check_batch_size
from pg_env.envs.opponents import OpponentPool, Seating
from pg_env.extras import require
from pg_env.training.settings import Evaluation, Recipe, RunRecord, check_hyperparameters

DEFAULT_MINUTES = 5
_PACKAGES = ("numpy", "numba", "torch", "stable_baselines3", "sb3_contrib")


@dataclass(frozen=True)
class Run:
    """A finished run. `result` is its final evaluation, and `curve` has the smaller ones on the way."""

    folder: Path
    policy: Policy
    result: Evaluation
    curve: list[Evaluation]
    evaluated_against: str

    def __repr__(self) -> str:
        return (
            f"{self.policy.trained_on}, after {self.result.steps:,} steps in {self.result.seconds:,.0f} s, "
            f"against {self.evaluated_against}: {self.result}"
        )


def train(
    variant: Variant = "germany",
    players: int = 4,
    *,
    out: str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    opponents: Any = "greedy",
    clone: Any = None,
    evaluate_against: Any = None,
    eval_games: int = 1000,
    seed: int = 0,
    threads: int = 1,
    hyperparameters: dict[str, Any] | None = None,
    progress: bool = True,
    **options: Any,
) -> Run:
    """Train a policy with MaskablePPO, or resume the run that is in `out`. Takes the options of `Game`.

    `opponents` is "league", or what the Gymnasium environments take. `clone` is an agent to imitate first.
    The budget is `minutes` or `steps`, and includes what earlier sittings of the run have spent.
    """
    tuning = check_hyperparameters({} if hyperparameters is None else hyperparameters)
    for name in options.keys() & type(tuning).model_fields.keys():
        raise ValueError(f"{name} is a hyperparameter: pass hyperparameters={{{name!r}: ...}}")
    settings = Settings(variant, players, reward=tuning.reward, gamma=tuning.gamma, **options)
    budget, threads = _check_budget(minutes, steps), check_int("threads", threads, 1, MAX_THREADS)
    games, shown = (
        check_batch_size(settings, check_int("eval_games", eval_games, 1)),
        check_flag("progress", progress),
    )
    rollout = tuning.envs * tuning.rollout_steps
    check_memory(f"a rollout of {rollout:,} steps", rollout * 8 * settings.layout.observation_size)
    in_league = isinstance(opponents, str) and fold(opponents) == "league"
    opponents, their_name = (None, "league") if in_league else _cast(settings, opponents)
    if evaluate_against is None:
        evaluate_against = "heuristic" if in_league else opponents
    evaluate_against, judges_name = _cast(settings, evaluate_against)
    teacher, teachers_name = (None, None) if clone is None else _cast(settings, make_agent(clone))
    recipe = Recipe(
        game=str(settings.setup),
        layout_hash=settings.layout.hash,
        opponents=their_name,
        evaluate_against=judges_name,
        clone=teachers_name,
        seed=check_int("seed", seed, 0),
        hyperparameters=tuning,
    )
    if not isinstance(out, str | os.PathLike | None):
        raise ValueError(f"out must be the path of a folder, not {out!r:.60}")
    folder = Path("runs", Path(variant).stem.lower()) if out is None else Path(out)

    require("train", *_PACKAGES, "tensorboard", "matplotlib")
    import torch

    from pg_env.training.checkpoints import claim
    from pg_env.training.reports import ProgressBar
    from pg_env.training.trainer import Cast, Trainer

    versions = {"pg_env": __version__, "python": platform.python_version()}
    versions |= {package: version(package) for package in _PACKAGES}
    record = RunRecord(recipe=recipe, budget=budget, versions=versions, cloning=teacher is not None)
    callers_threads = torch.get_num_threads()
    try:
        torch.set_num_threads(threads)
        with claim(folder), torch.random.fork_rng(devices=[]), ProgressBar(shown) as bar:
            trainer = Trainer(
                folder, settings, Cast(opponents, evaluate_against, teacher), record, games, threads
            )
            trainer.run(bar)
    finally:
        torch.set_num_threads(callers_threads)
    assert trainer.record.result
    return Run(folder, trainer.policy(), trainer.record.result, trainer.record.curve, judges_name)


def _check_budget(minutes: object, steps: object) -> dict[str, Any]:
    if steps is not None:
        if minutes is not None:
            raise ValueError("give the budget as minutes or as steps, not both")
        return {"steps": check_int("steps", steps, 1)}
    minutes = DEFAULT_MINUTES if minutes is None else minutes
    if (
        isinstance(minutes, bool)
        or not isinstance(minutes, numbers.Real)
        or not 0 < float(minutes) < math.inf
    ):
        raise ValueError(f"minutes must be a number above 0, not {minutes!r:.60}")
    return {"minutes": float(minutes)}


def _cast(settings: Settings, given: Any) -> tuple[Any, str]:
    """Opponents, loaded once and checked against the game, and their name."""
    agents = Seating(settings.setup, given, None).roster.agents
    if isinstance(given, OpponentPool):
        shares = zip(agents, given.weights / given.weights.sum(), strict=True)
        return given, ", ".join(f"{agent.name} {share:.0%}" for agent, share in shares)
    is_lineup = isinstance(given, Sequence) and not isinstance(given, str)
    return agents if is_lineup else agents[0], ", ".join(agent.name for agent in agents)
