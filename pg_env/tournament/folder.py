"""A tournament's folder. `games.jsonl` is the record of what has been played; the rest follows from it."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from pg_env._version import __version__
from pg_env.support.files import replacing, write_text
from pg_env.tournament.plan import Plan
from pg_env.tournament.results import Results
from pg_env.tournament.rows import RowFormat
from pg_env.tournament.schedule import Schedule
from pg_env.tournament.settings import FolderSettings, callers_change, upgrades_change
from pg_env.tournament.sources import Sources

SYNC_SECONDS = 2.0
_OUTPUTS = ("games.jsonl", "games.csv", "summary.json", "summary.png", "records")
_CROSS_PLAY_OUTPUTS = ("cross_play.npy", "cross_play.png")


class Folder:
    """A folder that this process has locked, and whose settings are those of its tournament."""

    def __init__(
        self, path: Path, plan: Plan, settings: FolderSettings, sources: Sources, stack: ExitStack
    ) -> None:
        self.path, self._plan, self._sources, self._stack = path, plan, sources, stack
        self._format, self._synced_at = RowFormat(plan), time.monotonic()
        self.settings = self._claim(settings)
        self._upgrade = upgrades_change(self.settings, settings)
        self.dropped = 0

    def resume(self, shard_deals: int) -> Iterator[Results]:
        """Yield the shards already played. What follows the last whole one is dropped, to be played again."""
        self._journal: IO[bytes] = self._stack.enter_context((self.path / "games.jsonl").open("a+b"))
        self._journal.seek(0)
        games = 0
        with replacing(self.path / "games.csv") as table:
            table.write(self._format.csv_header)
            for results in read_games(self._journal, self._plan, shard_deals):
                table.write(self._format.csv_rows(results))
                games += len(results.rows)
                yield results
            if self._upgrade and games < self._plan.games:
                raise ValueError(
                    f"{self.path} holds an unfinished tournament of pg_env {self.settings.version}, which "
                    f"{__version__} cannot carry on: {self._upgrade}. Finish it with that version, or choose "
                    "another folder; pg-env report shows its games so far"
                )
        kept = self._journal.tell()
        self.dropped = sum(1 for _ in self._journal)
        self._journal.truncate(kept)
        self._table: IO[bytes] = self._stack.enter_context((self.path / "games.csv").open("ab"))

    def append(self, results: Results) -> None:
        """Store the next shard, after any files that its agents were the first to import."""
        imports = sorted(self._sources.known.values())
        if imports != self.settings.agent_imports:
            self.settings.agent_imports = imports
            self.settings.write(self.path)
        for row, game in zip(results.rows, results.records, strict=False):
            path = self.path / "records" / f"{row['game']:0{len(str(self._plan.games - 1))}}.json"
            path.parent.mkdir(exist_ok=True)
            game.save(path, names=[self._plan.names[agent] for agent in row["agents"]])
        self._journal.write(self._format.json_lines(results))
        self._journal.flush()
        self._table.write(self._format.csv_rows(results))
        self._table.flush()
        if time.monotonic() > self._synced_at + SYNC_SECONDS:
            os.fsync(self._journal.fileno())
            self._synced_at = time.monotonic()

    def finish(self, summary: dict[str, Any]) -> None:
        """Store the summary."""
        os.fsync(self._journal.fileno())
        write_text(self.path / "summary.json", json.dumps(summary, indent=2) + "\n")

    def _claim(self, settings: FolderSettings) -> FolderSettings:
        if not (self.path / "settings.json").exists():
            for name in _OUTPUTS + _CROSS_PLAY_OUTPUTS * settings.cross_play:
                if (self.path / name).exists():
                    raise ValueError(f"{self.path} has a {name} but no settings.json: choose another folder")
            settings.write(self.path)
            return settings
        stored = FolderSettings.read(self.path)
        if change := callers_change(stored, settings, self._plan, self._sources):
            raise ValueError(
                f"{self.path} holds a tournament with different settings: {change}. Give the same settings "
                "to carry on, or choose another folder; pg-env report shows what it holds"
            )
        self._sources.add(stored.agent_imports)
        return stored


@contextmanager
def open_folder(
    out: str | os.PathLike[str], plan: Plan, digests: list[str], sources: Sources
) -> Iterator[Folder]:
    """Make or lock the folder of a plan. One that holds another tournament is refused, and left as it is."""
    path, settings = Path(out), FolderSettings.of(plan, digests)
    if path.exists() and not path.is_dir():
        raise ValueError(f"{path} is a file: the results need a folder")
    path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path / ".lock", timeout=0))
        except Timeout:
            raise ValueError(
                f"{path} is in use by another tournament: wait for it, or choose another"
            ) from None
        folder = Folder(path, plan, settings, sources, stack)
        for partial in (*path.glob(".*.partial"), *path.glob("records/.*.partial")):
            partial.unlink()
        yield folder


def read_games(journal: IO[bytes], schedule: Schedule, shard_deals: int, game: int = 0) -> Iterator[Results]:
    """Yield the shards from this game on while they are whole. The journal is left after the last."""
    row_format = RowFormat(schedule)
    while game < schedule.games:
        shard, start = schedule.shard_at(game, shard_deals), journal.tell()
        results = row_format.parse(shard, list(islice(journal, len(shard))))
        if results is None:
            journal.seek(start)
            return
        yield results
        game = shard.stop
