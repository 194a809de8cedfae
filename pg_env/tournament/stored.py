"""The summary of a stored tournament, which needs neither its agents nor its boards."""

from pathlib import Path
from typing import Any

from pg_env.tournament.folder import read_games
from pg_env.tournament.settings import FolderSettings
from pg_env.tournament.tally import Tallies

GAMES_AT_ONCE = 1024


def read_summary(folder: Path) -> dict[str, Any]:
    """Sum up the games in a folder, and change nothing there. An unfinished one adds `planned_games`."""
    if not (folder / "settings.json").is_file():
        cause = "it has no settings.json" if folder.is_dir() else "there is no such folder"
        raise ValueError(f"{folder} is not a tournament's folder: {cause}")
    settings = FolderSettings.read(folder)
    tallies = Tallies(schedule := settings.schedule())
    if (folder / "games.jsonl").exists():
        with (folder / "games.jsonl").open("rb") as journal:
            for deals in (max(GAMES_AT_ONCE // schedule.deal_size, 1), 1):  # The second pass takes the rest.
                for results in read_games(journal, schedule, deals, tallies.games):
                    tallies.add(results)
    if not tallies.games:
        raise ValueError(f"{folder} has no whole deal in its games.jsonl, so there is nothing to report")
    summary = tallies.summary(settings.version)
    return summary if tallies.games == schedule.games else summary | {"planned_games": schedule.games}
