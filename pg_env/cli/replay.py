from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from pg_env.games.game import Game
from pg_env.support.files import write_text


def replay(
    record: Annotated[Path, typer.Argument(help="A game record.")],
    out: Annotated[
        Path | None, typer.Option("--out", help="The page to write; by default beside the record.")
    ] = None,
    analyst: Annotated[
        str | None,
        typer.Option(
            "--analyse",
            metavar="POLICY",
            help="The policy whose playouts judge the moves; by default champion.",
        ),
    ] = None,
    plain: Annotated[bool, typer.Option("--no-analyse", help="Leave out the estimates.")] = False,
) -> None:
    """Write one HTML page that steps through a recorded game, and shows where it was won."""
    from pg_env.agents.analysis import review
    from pg_env.agents.policies.files import load_policy
    from pg_env.web import replay_page

    if plain and analyst is not None:
        raise ValueError("give --analyse or --no-analyse, not both")
    game = Game.load(record)
    page = out or record.with_suffix(".html")
    if page.exists() and page.samefile(record):
        raise ValueError(f"{page}: the page would replace the record; name another with --out")
    analyst, analysis = "champion" if analyst is None else analyst, None
    if not plain:
        policy = load_policy(analyst)
        try:
            with Progress(console=Console(stderr=True), transient=True) as bar:
                task = bar.add_task("Analysing")
                analysis = review(
                    game, policy, progress=lambda done, of: bar.update(task, completed=done, total=of)
                )
        except ValueError as error:
            print(f"The page has no analysis by {analyst}: {error}")
    write_text(page, replay_page(game, analysis, analyst))
    print(f"Wrote {page}. Open it in a browser.")
