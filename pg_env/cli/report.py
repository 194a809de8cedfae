"""`pg-env report`."""

import errno
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from pg_env.cli import options as flags


def report(
    folders: Annotated[
        list[Path], typer.Argument(help="The --out of a tournament, a scorecard, or training runs.")
    ],
    plot: Annotated[
        Path | None, typer.Option(help="The picture of the runs' curves; by default curves.png beside them.")
    ] = None,
    as_json: flags.JsonFlag = False,
) -> None:
    """Print a stored tournament or scorecard without its agents, or compare training runs."""
    first = folders[0]
    if len(folders) > 1 or (first / "run.json").exists():
        _report_runs(folders, plot, as_json)
    elif plot is not None:
        raise ValueError(f"--plot is for the curves of training runs, and {first} has no run.json")
    elif (first / "scorecard.json").exists():
        _report_card(first, as_json)
    elif not (first / "settings.json").exists() and any(first.glob("[0-9][0-9]-*-*/settings.json")):
        raise ValueError(
            f"{first} has no finished match of its scorecard: repeat the pg-env evaluate command"
        )
    else:
        _report_tournament(first, as_json)


def _report_runs(folders: list[Path], plot: Path | None, as_json: bool) -> None:
    from pg_env.training.reports import compare_folders, plot_curves, print_comparison

    groups = compare_folders(folders)
    plot = plot or folders[0].resolve().parent / "curves.png"
    plot_curves(groups, plot)
    if as_json:
        print(json.dumps({"groups": groups, "plot": str(plot)}, indent=2))
    else:
        print_comparison(groups)
        print(f"The curves are in {plot}.")


def _report_card(folder: Path, as_json: bool) -> None:
    from pg_env.tournament.cards import read_card

    show_card(read_card(folder), as_json)


def _report_tournament(folder: Path, as_json: bool) -> None:
    from pg_env.tournament.folder import read_folder, save_figures

    stored = read_folder(folder)
    summary = stored.tally.summary(stored.settings.version)
    try:
        save_figures(summary, folder, replace=not (folder / "summary.json").exists())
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


def show_card(card: dict[str, Any], as_json: bool) -> None:
    """Print a scorecard, as JSON or as a table."""
    from pg_env.tournament.report import print_scorecard

    if as_json:
        print(json.dumps(card, indent=2))
    else:
        print_scorecard(card)
