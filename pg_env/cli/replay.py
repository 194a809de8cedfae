from pathlib import Path
from typing import Annotated

import typer

from pg_env.components.files import write_text
from pg_env.game import Game


def replay(
    record: Annotated[Path, typer.Argument(help="A game record.")],
    out: Annotated[
        Path | None, typer.Option("--out", help="The page to write; by default beside the record.")
    ] = None,
) -> None:
    """Write one HTML page that steps through a recorded game."""
    from pg_env.render.replay import replay_page

    game = Game.load(record)
    page = out or record.with_suffix(".html")
    if page.exists() and page.samefile(record):
        raise ValueError(f"{page}: the page would replace the record; name another with --out")
    write_text(page, replay_page(game))
    print(f"Wrote {page}. Open it in a browser.")
