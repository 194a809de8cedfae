"""`pg-env report`."""

import errno
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from pg_env.cli import options as flags


def report(
    folder: Annotated[Path, typer.Argument(help="The --out of a tournament, finished or not.")],
    as_json: flags.JsonFlag = False,
) -> None:
    """Print and redraw a stored tournament, without its agents."""
    from pg_env.tournament.exports import save_matrix, save_pictures
    from pg_env.tournament.stored import read_summary

    summary = read_summary(folder)
    try:
        save_matrix(summary, folder)
        save_pictures(summary, folder)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        print(f"Nothing was redrawn, since {folder} is read-only.", file=sys.stderr)
    show(summary, as_json)


def show(summary: dict[str, Any], as_json: bool) -> None:
    """Print a tournament's summary, as JSON or as tables."""
    from pg_env.tournament.report import print_report

    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print_report(summary)
