"""`pg-env train`."""

import os
from collections import Counter
from typing import Annotated, Any

import typer

from pg_env.cli import options

_OPPONENTS_HELP = (
    "An agent, self, or league (past checkpoints and scripted agents); by default greedy. "
    "For a pool, separate them with commas or repeat the flag."
)


@options.takes_game_options
def train(
    variant: Annotated[str, typer.Option(help=options.VARIANTS_HELP)] = "germany",
    players: Annotated[str, typer.Option(help="2 to 6, or several, as in 3,4.")] = "4",
    out: Annotated[str | None, typer.Option(help="The run's folder; by default runs/VARIANT.")] = None,
    minutes: Annotated[float | None, typer.Option(help="The budget in time; by default 5.")] = None,
    steps: Annotated[int | None, typer.Option(help="The budget in the learner's decisions.")] = None,
    opponents: Annotated[list[str] | None, typer.Option(help=_OPPONENTS_HELP)] = None,
    clone: Annotated[str | None, typer.Option(help="An agent to imitate first, such as heuristic.")] = None,
    init: Annotated[str | None, typer.Option(help="A saved policy to start from, such as champion.")] = None,
    network: Annotated[str | None, typer.Option(help="Your own torch module, as file.py:Class.")] = None,
    observation: Annotated[
        str | None, typer.Option(help="What the trainer's own network reads: choices or choices+recent.")
    ] = None,
    evaluate_against: Annotated[
        list[str] | None, typer.Option(help="By default the opponents, or heuristic for self and league.")
    ] = None,
    evaluate_on: Annotated[
        str | None, typer.Option(help="Boards to judge the run on, in place of those that it trains on.")
    ] = None,
    eval_games: Annotated[int, typer.Option(help="Held-out games in the final evaluation.")] = 1000,
    keep_policies: Annotated[
        bool, typer.Option("--keep-policies", help="Keep each checkpoint's policy as policies/STEPS.npz.")
    ] = False,
    seed: Annotated[int, typer.Option(help="With --steps, the same seed repeats the run.")] = 0,
    threads: Annotated[int, typer.Option(help="For the network and the games.")] = 1,
    device: Annotated[str, typer.Option(help="Where torch keeps the network, such as cuda.")] = "cpu",
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a hyperparameter. Repeatable."),
    ] = None,
    as_json: options.JsonFlag = False,
    **game: Any,
) -> None:
    """Train a policy with PPO. Repeat the command to resume an interrupted run."""
    from pg_env.support.files import format_json
    from pg_env.training import run

    done = run.train(
        options.split_variants(variant),
        _players(players),
        out=out,
        minutes=minutes,
        steps=steps,
        opponents=_pool(opponents or ["greedy"]),
        clone=clone,
        init=init,
        network=network,
        observation=observation,
        evaluate_against=_pool(evaluate_against) if evaluate_against else None,
        evaluate_on=None if evaluate_on is None else options.split_variants(evaluate_on),
        eval_games=eval_games,
        keep_policies=keep_policies,
        seed=seed,
        threads=threads,
        device=device,
        hyperparameters=_hyperparameters(changes or []),
        **game,
    )
    if os.environ.get("RANK", "0") != "0" and "WORLD_SIZE" in os.environ:
        return  # Under torchrun the first process speaks for all.
    if as_json:
        print(format_json(done.record.model_dump(mode="json")), end="")
    else:
        print(f"{done}\nThe policy is {done.folder / 'policy.npz'}, and its learning curve is beside it.")


def _hyperparameters(changes: list[str]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for change in changes:
        name, equals, value = (part.strip() for part in change.partition("="))
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, such as learning_rate=0.001, not {change!r:.60}")
        if chosen.setdefault(name, value) != value:
            raise ValueError(f"--set gives {name!r:.60} two values")
    return chosen


def _players(counts: str) -> list[int]:
    try:
        return [int(count) for count in counts.split(",")]
    except ValueError:
        raise ValueError(
            f"--players takes numbers from 2 to 6, such as 4 or 3,4, not {counts!r:.60}"
        ) from None


def _pool(flags: list[str]) -> Any:
    from pg_env.agents.names import split_names

    members = [name for names in flags for name in split_names(names)]
    return members[0] if len(members) == 1 else Counter(members)
