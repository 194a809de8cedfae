"""`pg-env evaluate`."""

import json
from typing import Annotated

import typer

from pg_env.cli import options as flags


def evaluate(
    agent: Annotated[str, typer.Argument(help="Any agent that a tournament takes.")],
    games: Annotated[
        int | None, typer.Option(help="For each match, for a card that is not the standard one.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="By default, one for each core.")] = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Print an agent's standard scorecard: its win rates against fixed opponents, on fixed deals."""
    from pg_env.tournament import scorecard
    from pg_env.tournament.report import print_scorecard

    card = scorecard.evaluate(agent, scorecard.GAMES if games is None else games, workers, progress=True)
    if as_json:
        print(json.dumps(card, indent=2))
    else:
        print_scorecard(card)
