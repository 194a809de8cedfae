import sys
from typing import Annotated

import typer

from pg_env.cli.options import VARIANT_HELP
from pg_env.components.files import format_json
from pg_env.components.loader import load_board


def board(name: Annotated[str, typer.Argument(help=VARIANT_HELP)]) -> None:
    """Print a whole board file to start your own from, or check one of yours."""
    sys.stdout.buffer.write(format_json(load_board(name).to_data()).encode())
