"""`pg-env tournament`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from pg_env.cli import options as flags
from pg_env.cli.report import show

AGENTS_HELP = (
    "Built-in names, saved policies, module:Class, file.py:Class or exec:COMMAND, with an optional NAME=. "
    "A repeated one fills several seats."
)
VARIANTS_HELP = f"{flags.VARIANTS_HELP} The flag may be repeated.  [default: germany]"


@flags.takes_game_options
def tournament(
    agents: Annotated[list[str], typer.Argument(help=AGENTS_HELP)],
    variant: Annotated[list[str] | None, typer.Option(help=VARIANTS_HELP)] = None,
    players: flags.PlayersFlag = 4,
    games: Annotated[
        int,
        typer.Option(help="For each variant, and each cell of --cross-play; rounds up to whole rotations."),
    ] = 400,
    seed: Annotated[
        int | None,
        typer.Option(help="The same seed gives the same results. By default 0, or drawn for users' code."),
    ] = None,
    workers: Annotated[int | None, typer.Option(help="By default, one for each core.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the results. The same command carries on from it.")
    ] = None,
    records: Annotated[bool, typer.Option("--records", help="Write each game's record to --out.")] = False,
    time_limit: Annotated[
        float | None, typer.Option(help="Seconds for each move of a user's agent, or it forfeits the game.")
    ] = None,
    time_bank: Annotated[float | None, typer.Option(help="Seconds for all of its moves in one game.")] = None,
    retries: Annotated[
        int, typer.Option(help="How often, for each move, an agent whose answer is refused is asked again.")
    ] = 0,
    fresh_deals: Annotated[
        bool | None,
        typer.Option(
            "--fresh-deals/--paired-deals",
            help="Shuffle for every game, as by default, or once for all the rotations of a table.",
        ),
    ] = None,
    cross_play: Annotated[
        bool, typer.Option("--cross-play", help="Play each agent alone against a table of each other one.")
    ] = False,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Play on this Ray cluster; local starts one.")
    ] = None,
    as_json: flags.JsonFlag = False,
    **options: Any,
) -> None:
    """Play agents against each other, with the seats rotated."""
    from pg_env.tournament.run import run_tournament

    try:
        with redirect_stdout(sys.stderr):  # Ray prints there
            summary = run_tournament(
                agents,
                [one for words in variant or ["germany"] for one in flags.split_variants(words)],
                players,
                games=games,
                seed="auto" if seed is None else seed,
                workers=workers,
                out=out,
                records=records,
                time_limit=time_limit,
                time_bank=time_bank,
                retries=retries,
                fresh_deals=fresh_deals,
                cross_play=cross_play,
                ray=ray,
                progress=True,
                **options,
            )
    except KeyboardInterrupt:
        if out is not None:
            print(f"Stopped. The same command carries on from {out}.", file=sys.stderr)
        raise
    show(summary, as_json)
