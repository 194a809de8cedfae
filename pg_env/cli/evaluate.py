"""`pg-env evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pg_env.cli import options as flags
from pg_env.cli.report import show_card


def evaluate(
    agent: Annotated[str, typer.Argument(help="Any agent that a tournament takes.")],
    games: Annotated[
        int | None, typer.Option(help="For each match, for a card that is not the standard one.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="By default, one for each core.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the results. The same command carries on from it.")
    ] = None,
    retries: Annotated[
        int, typer.Option(help="How often, for each move, an agent whose answer is refused is asked again.")
    ] = 0,
    only: Annotated[
        list[str] | None,
        typer.Option(help="Play only on these boards or against these opponents; comma-separated."),
    ] = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Print an agent's standard scorecard: its win rates against fixed opponents, on fixed deals."""
    from pg_env.tournament import scorecard

    try:
        card = scorecard.evaluate(
            agent,
            scorecard.GAMES if games is None else games,
            workers,
            progress=True,
            out=out,
            retries=retries,
            only=[name for words in only for name in flags.split(words)] if only else None,
        )
    except KeyboardInterrupt:
        if out is not None:
            print(f"Stopped. The same command carries on from {out}.", file=sys.stderr)
        raise
    show_card(card, as_json)
