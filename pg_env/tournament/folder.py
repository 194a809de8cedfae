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

from pg_env.components.files import check_format, format_json, read_json, replacing, write_text
from pg_env.tournament.plan import Plan
from pg_env.tournament.results import Results
from pg_env.tournament.rows import RowFormat

FOLDER_FORMAT = 1
MAX_SETTINGS_BYTES = 4 << 20
SYNC_SECONDS = 2.0
_OUTPUTS = ("games.jsonl", "games.csv", "summary.json", "summary.png", "records")


class Folder:
    def __init__(self, path: Path, plan: Plan, shard_deals: int, stack: ExitStack) -> None:
        self.path, self._plan, self._shard_deals, self._stack = path, plan, shard_deals, stack
        self._format, self._synced_at = RowFormat(plan), time.monotonic()
        self.dropped = 0

    def resume(self) -> Iterator[Results]:
        """The shards already played. What follows the last whole one is dropped, to be played again."""
        self._journal: IO[bytes] = self._stack.enter_context((self.path / "games.jsonl").open("a+b"))
        self._journal.seek(0)
        game = kept = 0
        with replacing(self.path / "games.csv") as table:
            table.write(self._format.csv_header)
            while game < self._plan.games:
                shard = self._plan.shard_at(game, self._shard_deals)
                results = self._format.parse(shard, list(islice(self._journal, len(shard))))
                if results is None:
                    break
                table.write(self._format.csv_rows(results))
                game, kept = shard.stop, self._journal.tell()
                yield results
        self._journal.seek(kept)
        self.dropped = sum(1 for _ in self._journal)
        self._journal.truncate(kept)
        self._table: IO[bytes] = self._stack.enter_context((self.path / "games.csv").open("ab"))

    def append(self, results: Results) -> None:
        for row, game in zip(results.rows, results.records, strict=False):
            path = self.path / "records" / f"{row['game']:0{len(str(self._plan.games - 1))}}.json"
            path.parent.mkdir(exist_ok=True)
            game.save(path, names=[self._plan.entrants[agent].name for agent in row["agents"]])
        self._journal.write(self._format.json_lines(results))
        self._journal.flush()
        self._table.write(self._format.csv_rows(results))
        self._table.flush()
        if time.monotonic() > self._synced_at + SYNC_SECONDS:
            os.fsync(self._journal.fileno())
            self._synced_at = time.monotonic()

    def finish(self, summary: dict[str, Any]) -> None:
        os.fsync(self._journal.fileno())
        write_text(self.path / "summary.json", json.dumps(summary, indent=2) + "\n")


@contextmanager
def open_folder(
    out: str | os.PathLike[str], plan: Plan, digests: list[str], shard_deals: int
) -> Iterator[Folder]:
    path = Path(out)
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
        _claim(path, plan.settings(digests))
        for partial in (*path.glob(".*.partial"), *path.glob("records/.*.partial")):
            partial.unlink()
        yield Folder(path, plan, shard_deals, stack)


def _claim(path: Path, settings: dict[str, Any]) -> None:
    file = path / "settings.json"
    if not file.exists():
        for name in _OUTPUTS:
            if (path / name).exists():
                raise ValueError(f"{path} has a {name} but no settings.json: choose another folder")
        write_text(file, format_json({"format": FOLDER_FORMAT} | settings))
        return
    stored = read_json(file, MAX_SETTINGS_BYTES)
    try:
        check_format(stored, FOLDER_FORMAT)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None
    for key, value in settings.items():
        old = stored.get(key)
        if old == value:
            continue
        change = f"{key} was {json.dumps(old):.200}, and is now {json.dumps(value):.200}"
        if key.endswith("_contents") and isinstance(old, list):
            changed = ", ".join(entry[0] for entry in value if entry not in old)
            change = f"the {key.removesuffix('_contents')} {changed} has changed"
        raise ValueError(
            f"{path} holds a tournament with different settings: {change}. "
            "Give the same settings to carry on, or choose another folder"
        )
