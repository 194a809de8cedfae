from typing import Annotated, Any

import typer

from pg_env.cli import options
from pg_env.envs.opponents import OpponentPool

_OPPONENTS_HELP = "An agent, a comma-separated pool of them, or league: past checkpoints and scripted agents."


def train(
    variant: options.VariantFlag = "germany",
    players: options.PlayersFlag = 4,
    out: Annotated[str | None, typer.Option(help="The run's folder; by default runs/VARIANT.")] = None,
    minutes: Annotated[float | None, typer.Option(help="The budget in time; by default 5.")] = None,
    steps: Annotated[int | None, typer.Option(help="The budget in the learner's decisions.")] = None,
    opponents: Annotated[str, typer.Option(help=_OPPONENTS_HELP)] = "greedy",
    clone: Annotated[str | None, typer.Option(help="An agent to imitate first, such as heuristic.")] = None,
    evaluate_against: Annotated[
        str | None, typer.Option(help="By default the opponents, or heuristic for the league.")
    ] = None,
    eval_games: Annotated[int, typer.Option(help="Held-out games in the final evaluation.")] = 1000,
    seed: Annotated[int, typer.Option(help="With --steps, the same seed repeats the run.")] = 0,
    threads: Annotated[int, typer.Option(help="For the network and the games.")] = 1,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a hyperparameter. Repeatable."),
    ] = None,
    areas: options.AreasFlag = None,
    promos: options.PromosFlag = None,
    starting_cities: options.StartingCitiesFlag = False,
    max_rounds: options.MaxRoundsFlag = 100,
    as_json: options.JsonFlag = False,
) -> None:
    """Train a policy with MaskablePPO. Repeat the command to resume an interrupted run."""
    from pg_env.training import run

    for change in changes or []:
        if "=" not in change:
            raise ValueError(f"--set takes NAME=VALUE, such as learning_rate=0.001, not {change!r}")
    done = run.train(
        variant,
        players,
        out=out,
        minutes=minutes,
        steps=steps,
        opponents=_pool(opponents),
        clone=clone,
        evaluate_against=None if evaluate_against is None else _pool(evaluate_against),
        eval_games=eval_games,
        seed=seed,
        threads=threads,
        hyperparameters=dict(change.split("=", 1) for change in changes or []),
        **options.game_options(areas, promos, starting_cities, max_rounds),
    )
    if as_json:
        print((done.folder / "run.json").read_text(encoding="utf-8"), end="")
    else:
        print(f"{done}\nThe policy is {done.folder / 'policy.npz'}, and its learning curve is beside it.")


def _pool(names: str) -> Any:
    return OpponentPool(options.split(names)) if "," in names else names
