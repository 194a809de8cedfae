"""The files that are made from a summary alone: the cross-play array, and the pictures."""

import sys
from pathlib import Path

import numpy as np

from pg_env.support.extras import MissingExtraError, require
from pg_env.support.files import replacing
from pg_env.tournament.report import Summary


def save_matrix(summary: Summary, folder: Path) -> None:
    """Write the cross-play's win rates, if there are any, with NaN for a cell that has no games."""
    if "cross_play" in summary:
        with replacing(folder / "cross_play.npy") as file:
            np.save(file, np.array(summary["cross_play"]["win_rates"], float))


def save_pictures(summary: Summary, folder: Path) -> None:
    """Draw the plots, or say on standard error which extra they need."""
    try:
        require("plot", "matplotlib")
    except MissingExtraError as error:
        print(f"Plots were skipped: {error}", file=sys.stderr)
        return
    from pg_env.tournament.plots import save_cross_play, save_plots

    save_plots(summary, folder / "summary.png")
    if "cross_play" in summary:
        save_cross_play(summary, folder / "cross_play.png")
