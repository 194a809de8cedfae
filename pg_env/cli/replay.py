from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pg_env.agents.analysis import Review
    from pg_env.games.game import Game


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
    from pg_env.games.game import Game
    from pg_env.render.position import PositionView
    from pg_env.support.files import write_text
    from pg_env.web.replay import replay_page

    if plain and analyst is not None:
        raise ValueError("give --analyse or --no-analyse, not both")
    game = Game.load(record)
    page = out or record.with_suffix(".html")
    if page.exists() and page.samefile(record):
        raise ValueError(f"{page}: the page would replace the record; name another with --out")
    if not page.parent.is_dir():
        raise ValueError(f"{page}: there is no folder {page.parent}")
    for note in PositionView(game).forfeit_notes:
        print(note)
    if analyst is None:
        analyst = "champion"
    write_text(page, replay_page(game, None if plain else _review(game, analyst), analyst))
    print(f"Wrote {page}. Open it in a browser.")


def _review(game: "Game", analyst: str) -> "Review | None":
    """Review a game, or say why this policy cannot. What can judge no game at all is refused."""
    from rich.console import Console
    from rich.progress import Progress

    from pg_env.agents.analysis import review
    from pg_env.agents.evaluators import make_evaluator
    from pg_env.agents.loading import read
    from pg_env.agents.names import parse

    policy = read(parse(analyst))
    make_evaluator(policy)
    try:
        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Analysing")
            return review(game, policy, progress=lambda done, of: bar.update(task, completed=done, total=of))
    except ValueError as error:
        print(f"The page has no analysis by {analyst}: {error}")
        return None
