import sys
from typing import Annotated

import typer

from pg_env.cli.options import VARIANT_HELP
from pg_env.components.checks import check_table
from pg_env.components.files import format_json
from pg_env.components.loader import load_board
from pg_env.render.position import STAND_IN


def board(name: Annotated[str, typer.Argument(help=VARIANT_HELP)]) -> None:
    """Print a whole board file to start your own from, or check one of yours."""
    loaded = load_board(name)
    sys.stdout.buffer.write(format_json(loaded.to_data()).encode())
    if loaded.stand_in:
        print(f"pg-env: {STAND_IN}", file=sys.stderr)
    for players in loaded.players:
        try:
            check_table(loaded, int(players))
        except ValueError as fault:
            print(f"pg-env: {players} players cannot use this board: {fault}", file=sys.stderr)
