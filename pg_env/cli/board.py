"""`pg-env board`: print, check or generate a board."""

import sys
from typing import Annotated

import typer

from pg_env.cli.options import VARIANT_HELP
from pg_env.components.limits import FEWEST_CITIES, MAX_CITIES, USUAL_CITIES

_CITIES_HELP = f"The size of a generated board, {FEWEST_CITIES} to {MAX_CITIES}; by default {USUAL_CITIES}."


def board(
    name: Annotated[str | None, typer.Argument(help=VARIANT_HELP)] = None,
    generate: Annotated[int | None, typer.Option(metavar="SEED", help="Make a board from a seed.")] = None,
    cities: Annotated[int | None, typer.Option(help=_CITIES_HELP)] = None,
) -> None:
    """Print a whole board file to start your own from, check one of yours, or generate one."""
    from pg_env.components.checks import check_table
    from pg_env.components.generator import generate_board
    from pg_env.components.loader import load_board
    from pg_env.render.position import STAND_IN
    from pg_env.support.files import format_json

    if name is None and generate is not None:
        generated = generate_board(generate, USUAL_CITIES if cities is None else cities)
        sys.stdout.buffer.write(format_json(generated).encode())
        return
    if name is None or generate is not None:
        raise ValueError("give either a board's name or path, or --generate SEED")
    if cities is not None:
        raise ValueError("--cities goes only with --generate")
    loaded = load_board(name)
    sys.stdout.buffer.write(format_json(loaded.to_data()).encode())
    if loaded.stand_in:
        print(f"pg-env: {STAND_IN}", file=sys.stderr)
    for players in loaded.players:
        try:
            check_table(loaded, int(players))
        except ValueError as fault:
            print(f"pg-env: {players} players cannot use this board: {fault}", file=sys.stderr)
