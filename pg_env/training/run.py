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
from pg_env.agents.inputs.state import INPUT_SIZE
from pg_env.agents.specs import make_agent
from pg_env.encoding.encoders import layout_of
from pg_env.encoding.rewards import check_reward
from pg_env.support.checks import check_flag, check_int
from pg_env.support.extras import require
from pg_env.support.resources import MAX_THREADS, check_memory
from pg_env.training.cast import Cast
from pg_env.training.games import default_folder, describe, digest_of, setups_of
from pg_env.training.settings import Evaluation, Recipe, RunRecord, check_hyperparameters
from pg_env.training.starts import choose_network

DEFAULT_MINUTES = 5
_PACKAGES = ("numpy", "numba", "torch")


@dataclass(frozen=True)
class Run:
    """A finished run. `result` is its final evaluation, and `curve` has the smaller ones on the way."""

    folder: Path
    policy: Any
    result: Evaluation
    curve: list[Evaluation]
    evaluated_against: str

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
    network: str | None = None,
    evaluate_against: Any = None,
    eval_games: int = 1000,
    seed: int = 0,
    threads: int = 1,
    device: str = "cpu",
    hyperparameters: dict[str, Any] | None = None,
    progress: bool = True,
    **options: Any,
) -> Run:
    """Train a policy with PPO, or resume the run that is in `out`. It takes the options of `Game`.

    Args:
        variant: A board or a list of them, where "generated:0-99" stands for those seeds' boards. A list
            of `Game` objects gives each its own players and options.
        players: A number or a list of them. By default there are 4.
        out: The run's folder. By default it is `runs/VARIANT`.
        minutes: The budget in time, which includes what earlier sittings of the run have spent.
        steps: The budget in the learner's decisions, in place of `minutes`.
        opponents: "self", "league", what the Gymnasium environments take, or a dict of these with weights.
        clone: An agent to imitate first.
        init: A saved policy to start from, such as "champion".
        network: Your own torch module, as "file.py:Class" or "module:Class".
        evaluate_against: By default the opponents, or `heuristic` where they include "self" or "league".
        eval_games: The number of held-out games in the final evaluation.
        seed: With a budget in steps, the same seed repeats the run.
        threads: The number of threads for the network and the games.
        device: Where torch keeps the network, such as "cuda".
        hyperparameters: Changes to the defaults, by name.
        progress: Whether to show the progress on standard error.
        **options: The options of `Game`.
    """
    chosen = {} if hyperparameters is None else hyperparameters
    tuning = check_hyperparameters(chosen, init is not None, network is not None)
    for name in options.keys() & type(tuning).model_fields.keys():
        raise ValueError(f"{name} is a hyperparameter: pass hyperparameters={{{name!r}: ...}}")
    check_reward(tuning.reward, tuning.gamma)
    setups, budget = setups_of(variant, players, options), _check_budget(minutes, steps)
    threads, shown = check_int("threads", threads, 1, MAX_THREADS), check_flag("progress", progress)
    games, rollout = check_int("eval_games", eval_games, 1), tuning.envs * tuning.rollout_steps
    check_memory(f"a batch of {games:,} games", games * 2 * setups[0].dtype.itemsize)
    check_memory(f"a rollout of {rollout:,} steps", rollout * 8 * INPUT_SIZE)
    cast = Cast(opponents, setups, tuning.league_share)
    if evaluate_against is None:
        judges = cast if cast.is_fixed else Cast("heuristic", setups)
    elif not (judges := Cast(evaluate_against, setups)).is_fixed:
        raise ValueError("evaluate_against takes agents that stay the same, and so not self or league")
    teacher = None if clone is None else Cast(make_agent(clone), setups).agents[0]
    if not isinstance(out, str | os.PathLike | None):
        raise ValueError(f"out must be the path of a folder, not {out!r:.60}")
    start, network, tuning = choose_network(init, network, setups, tuning, chosen)
    recipe = Recipe(
        game=describe(setups),
        digest=digest_of(setups),
        layout_hash=layout_of(setups[0]).hash if len(setups) == 1 else None,
        network=network,
        init=None if init is None else os.fspath(init),
        opponents=cast.name,
        evaluate_against=judges.name,
        clone=teacher.name if teacher else None,
        seed=check_int("seed", seed, 0),
        hyperparameters=tuning,
    )
    require("train", *_PACKAGES, "tensorboard", "matplotlib")
    from pg_env.training.sitting import sit
    from pg_env.training.trainer import Job

    folder = default_folder(variant, setups) if out is None else Path(out)
    versions = {"pg_env": __version__, "python": platform.python_version()}
    versions |= {package: version(package) for package in _PACKAGES}
    record = RunRecord(recipe=recipe, budget=budget, versions=versions, cloning=teacher is not None)
    job = Job(folder, setups, cast, judges, teacher, games, threads)
    policy, record = sit(job, record, start, chosen, device, shown)
    assert record.result
    return Run(folder, policy, record.result, record.curve, judges.name)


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
