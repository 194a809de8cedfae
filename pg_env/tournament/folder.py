"""A tournament's folder. Lines are only ever added to `games.jsonl`, and the rest follows from it."""

import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from pg_env._version import __version__
from pg_env.support.extras import MissingExtraError, require
from pg_env.support.files import (
    appending,
    format_json,
    read_json,
    remove_partial_files,
    replacing,
    write_text,
    write_unsynced,
)
from pg_env.support.locks import lock_folder
from pg_env.support.structs import Array
from pg_env.tournament.entrants import Source
from pg_env.tournament.plans import Plan
from pg_env.tournament.results import Results, RowFormat
from pg_env.tournament.schedule import MAX_CROSS_PLAY, count_tables
from pg_env.tournament.settings import (
    FOLDER_FORMAT,
    FolderSettings,
    change_by_release,
    check_same,
    read_settings,
    settings_of,
    settings_to_go_on,
)
from pg_env.tournament.summary import Summary, Tally

MAX_SUMMARY_BYTES = 256 << 20
LONGEST_LINE = 1 << 20
SYNC_SECONDS = 2.0
LINES_AT_ONCE = 4096
_OUTPUTS = (
    "games.jsonl",
    "games.csv",
    "summary.json",
    "summary.png",
    "records",
    "cross_play.npy",
    "cross_play.png",
    "scorecard.json",
)


class _GameSet:
    """Numbers of games. A bit for each keeps the memory of a long tournament small."""

    def __init__(self) -> None:
        self._words: defaultdict[int, int] = defaultdict(int)

    def __contains__(self, game: int) -> bool:
        word, bit = divmod(game, 1024)
        return bool(self._words.get(word, 0) >> bit & 1)

    def add(self, game: int) -> None:
        word, bit = divmod(game, 1024)
        self._words[word] |= 1 << bit


class Folder:
    """The games that a folder holds.

    Attributes:
        tally: Their sums.
        damaged: How many lines of `games.jsonl` are not among them.
    """

    def __init__(self, path: Path, settings: FolderSettings) -> None:
        self.path = path
        self.settings = settings
        self.tally = Tally(settings)
        self._format = RowFormat(settings, settings.renamed)
        self._synced_at = time.monotonic()
        self._has_begun = False
        self._lost_records: dict[int, tuple[Array, Path]] = {}  # by the game, with its stored row
        for results in self._read():
            self.tally.add(results)

    @property
    def has_all_games(self) -> bool:
        return self.tally.games == self.settings.games and not self._lost_records

    def find_lost_records(self) -> None:
        """Note the games whose records a crash of the machine has left empty, to play them again."""
        files = (self.path / "records").glob("*.json")
        empty = {int(file.stem): file for file in files if file.stem.isdecimal() and not file.stat().st_size}
        if empty:
            for results in self._read():
                for row in results.rows[np.isin(results.rows["game"], list(empty))]:
                    self._lost_records[int(row["game"])] = row, empty[int(row["game"])]

    def missing(self, games: Array) -> Array:
        """Return those of these games that it did not hold when it was read, or whose records are lost."""
        return games[[game not in self._held or game in self._lost_records for game in games.tolist()]]

    def begin(self, sources: Sequence[Source]) -> None:
        """Get ready for more games."""
        self._write_settings(sources)
        self._mend()
        self._has_begun = True

    def append(self, results: Results) -> None:
        """Store some games, after any files that their entrants were the first to use."""
        if not set(results.sources) <= set(self.settings.agent_imports):
            self._write_settings(results.sources)
        if self._lost_records:
            self._leave_out_replays(results)
        if results.records:
            self._write_records(results)
        self.tally.add(results)
        with appending(self.path / "games.jsonl") as file:
            file.write(self._format.json_lines(results))
            if self.has_all_games or time.monotonic() > self._synced_at + SYNC_SECONDS:
                file.flush()
                os.fsync(file.fileno())
                self._synced_at = time.monotonic()
        with appending(self.path / "games.csv") as file:
            file.write(self._format.csv_rows(results))

    def finish(self) -> Summary:
        """Return the summary of all the games, and write whatever of it is new or missing."""
        summary = self.tally.summary(self.settings.version)
        is_new = self._has_begun or not self._is_summed_up()
        if is_new and not self._has_begun:
            self._mend()
        if not (self.path / "games.csv").exists():
            self._write_table()
        if is_new:
            write_text(self.path / "summary.json", json.dumps(summary, indent=2) + "\n")
        save_figures(summary, self.path, replace=is_new)
        return summary

    def _leave_out_replays(self, results: Results) -> None:
        """Of a game that was stored before, keep only the new record, and only if it ended as it did then."""
        is_new = np.ones(len(results.rows), bool)
        for index, game in enumerate(results.rows["game"].tolist()):
            if game in self._lost_records:
                row, file = self._lost_records.pop(game)
                is_new[index] = False
                if results.rows[index] != row:
                    del results.records[game]
                    file.unlink()
        results.rows = results.rows[is_new]

    def _is_summed_up(self) -> bool:
        try:
            stored = read_json(self.path / "summary.json", MAX_SUMMARY_BYTES)
        except ValueError:
            return False
        return stored.get("games") == self.settings.games

    def _mend(self) -> None:
        """Undo what a run that was cut off may have left in the two files of games."""
        with appending(self.path / "games.jsonl") as file:
            file.seek(max(file.tell() - LONGEST_LINE, 0))
            tail = file.read().rpartition(b"\n")[2]
            if tail.startswith(b"{") and b"]}" not in tail:
                file.truncate(file.tell() - len(tail))  # A line that was cut off never was a game.
            elif tail:
                file.write(b"\n")
        self._write_table()

    def _write_records(self, results: Results) -> None:
        settings = self.settings
        most = settings.games
        if settings.joined:  # The names of a league's records must stay as it grows.
            most_tables = count_tables(MAX_CROSS_PLAY, settings.players)
            most = settings.games // settings.deal_size * most_tables * settings.players
        digits = len(str(most - 1))
        folder = self.path / "records"
        folder.mkdir(exist_ok=True)
        for game, text in results.records.items():
            write_unsynced(folder / f"{game:0{digits}}.json", text.encode())

    def _write_table(self) -> None:
        with replacing(self.path / "games.csv") as table:
            table.write(self._format.csv_header)
            table.writelines(map(self._format.csv_rows, self._read()))

    def _write_settings(self, sources: Sequence[Source]) -> None:
        self.settings.agent_imports = sorted({*sources, *self.settings.agent_imports})
        data = {"format": FOLDER_FORMAT} | self.settings.model_dump(mode="json")
        write_text(self.path / "settings.json", format_json(data))

    def _read(self) -> Iterator[Results]:
        """Yield each game once."""
        self._held = _GameSet()
        self.damaged = 0
        file = self.path / "games.jsonl"
        if not file.exists():
            return
        with file.open("rb") as journal:
            while lines := list(islice(journal, LINES_AT_ONCE)):
                results = self._format.parse(lines)
                is_new = []
                for game in results.rows["game"].tolist():
                    is_new.append(game not in self._held)
                    self._held.add(game)
                results.rows = results.rows[np.array(is_new, bool)]
                self.damaged += sum(1 for line in lines if line.strip()) - len(results.rows)
                yield results


@contextmanager
def open_folder(path: Path, plan: Plan) -> Iterator[Folder]:
    """Make or lock the folder of a plan. One that holds another tournament is refused, and left as it is."""
    new = settings_of(plan)
    with lock_folder(path, f"{path} is in use by another tournament: wait for it, or choose another"):
        old = settings_to_go_on(path)
        if old is None:
            _check_unused(path)
            folder = Folder(path, new)
        else:
            check_same(path, old, new, plan)
            folder = _reopen(path, old, new)
        remove_partial_files(path, path / "records")
        yield folder


def _check_unused(path: Path) -> None:
    for name in _OUTPUTS:
        if (path / name).exists():
            raise ValueError(f"{path} has a {name} but no settings.json: choose another folder")


def _reopen(path: Path, old: FolderSettings, new: FolderSettings) -> Folder:
    change = change_by_release(old, new)
    if change is None:
        new.version = old.version
        new.agent_imports = old.agent_imports
        folder = Folder(path, new)
        if new.records:
            folder.find_lost_records()
        return folder
    folder = Folder(path, old)
    if folder.tally.games < new.games:
        raise ValueError(
            f"{path} holds an unfinished tournament of pg_env {old.version}, which {__version__} cannot "
            f"carry on: {change}. Finish it with that version, or choose another folder; pg-env report "
            "shows its games so far"
        )
    return folder


def read_folder(path: Path) -> Folder:
    """Read a stored tournament, which needs neither its agents nor its boards, and change nothing there."""
    settings = read_settings(path)
    if settings is None:
        cause = "it has no settings.json" if path.is_dir() else "there is no such folder"
        raise ValueError(f"{path} is not a tournament's folder: {cause}")
    folder = Folder(path, settings)
    if not folder.tally.games:
        raise ValueError(f"{path} has no whole game in its games.jsonl, so there is nothing to report")
    return folder


def save_figures(summary: Summary, folder: Path, replace: bool) -> None:
    """Write the cross-play's win rates and the pictures. Without `replace`, only the missing ones."""
    names = ["summary.png"]
    if "cross_play" in summary:
        names += ["cross_play.npy", "cross_play.png"]
    wanted = {name for name in names if replace or not (folder / name).exists()}
    if "cross_play.npy" in wanted:
        with replacing(folder / "cross_play.npy") as file:
            np.save(file, np.array(summary["cross_play"]["win_rates"], float))
    if not wanted - {"cross_play.npy"}:
        return
    try:
        require("plot", "matplotlib")
    except MissingExtraError as error:
        print(f"Plots were skipped: {error}", file=sys.stderr)
        return
    from pg_env.tournament import plots

    if "summary.png" in wanted:
        plots.save_plots(summary, folder / "summary.png")
    if "cross_play.png" in wanted:
        plots.save_cross_play(summary, folder / "cross_play.png")
