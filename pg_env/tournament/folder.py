"""A tournament's folder. Lines are only ever added to `games.jsonl`, and the rest follows from it."""

import json
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from pg_env._version import __version__
from pg_env.agents.base import Bot
from pg_env.agents.policies.files import SHIPPED
from pg_env.agents.specs import make_agent
from pg_env.engine.setup import RULES_REVISION, setup_from_source
from pg_env.support.checks import errors_prefixed
from pg_env.support.extras import MissingExtraError, require
from pg_env.support.files import (
    appending,
    check_format,
    format_json,
    lock_folder,
    parse_json,
    read_json,
    remove_partial_files,
    replacing,
    validate,
    write_text,
)
from pg_env.support.structs import Array
from pg_env.tournament.entrants import Entrant, Source, digest_of
from pg_env.tournament.referee import Plan
from pg_env.tournament.results import Results, RowFormat
from pg_env.tournament.schedule import MAX_CROSS_PLAY, Schedule, count_tables
from pg_env.tournament.summary import Summary, Tally

FOLDER_FORMAT = 3
# A release whose code makes a built-in agent play other moves takes the next number, so that an unfinished
# tournament is not carried on with it. Changed weights are noticed without this.
AGENTS_REVISION = 2
MAX_SETTINGS_BYTES = 64 << 20
MAX_SUMMARY_BYTES = 256 << 20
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
)
_CHAMPION = re.compile(r"(^|policy\s*=\s*)champion(?=$|[,:\s])", re.IGNORECASE)

Digests = Annotated[list[tuple[str, str]], Field(fail_fast=True)]


class FolderSettings(Schedule):
    """The fields of `settings.json`.

    Attributes:
        version: The release that began the tournament.
        agent_contents: For each entrant, a digest of all that decides its play.
        agent_files: The same for only what the user supplied, which no release changes. That of an object
            is empty, since its pickle may change with any library.
        agent_imports: The other files that the entrants have used.
        board_contents: For each variant, its `Setup.digest`.
        boards: For each variant, a built-in board's name and revision, or a whole board.
        renamed: The name of today for each entrant that `games.jsonl` calls by another.
    """

    format: int
    version: str
    rules_revision: int = 1
    agent_contents: Digests
    agent_files: Digests = Field([])
    agent_imports: Annotated[list[Source], Field(fail_fast=True)] = Field([])
    board_contents: Digests
    boards: list[Any] = Field([])
    renamed: dict[str, str] = Field({}, exclude=True)


def read_settings(folder: Path) -> FolderSettings | None:
    """Read a folder's settings, of any format so far. Any fault is a ValueError that names the file."""
    if not (file := folder / "settings.json").is_file():
        return None
    data = read_json(file, MAX_SETTINGS_BYTES)
    with errors_prefixed(f"{file}: "):
        check_format(data, FOLDER_FORMAT)
        settings = validate(FolderSettings, data | {"renamed": {}})
    return settings if settings.format == FOLDER_FORMAT else _upgraded(settings)


def _upgraded(old: FolderSettings) -> FolderSettings:
    """Formats 1 and 2 had the first schedule, and their `champion` is `champion-1`."""
    renamed = {name: _CHAMPION.sub(r"\1champion-1", name) for name in old.names}
    digests = {digest_of(was.encode()): digest_of(now.encode()) for was, now in renamed.items()}
    renamed = {
        name: renamed[name]
        for name, digest in old.agent_files
        if digest == digest_of(name.encode()) and renamed.get(name, name) not in (name, *old.names)
    }
    digests[digest_of(b"champion")] = digest_of(b"champion-1")
    changes = {
        "agents": [renamed.get(name, name) for name in old.agents],
        "agent_files": [(renamed.get(name, name), digests.get(d, d)) for name, d in old.agent_files],
    }
    return validate(FolderSettings, old.model_dump() | changes | {"schedule_revision": 1, "renamed": renamed})


def _settings_of(plan: Plan) -> FolderSettings:
    """Return a plan's settings as they would be read back."""
    data = {"format": FOLDER_FORMAT, "version": __version__, "rules_revision": RULES_REVISION}
    data |= plan.schedule.model_dump() | {
        "agent_contents": [(entrant.name, _contents(entrant)) for entrant in plan.entrants],
        "agent_files": [
            (e.name, e.digest if e.spec or isinstance(e.agent, Bot) else "") for e in plan.entrants
        ],
        "board_contents": [
            (name, s.digest) for name, s in zip(plan.schedule.variants, plan.setups, strict=True)
        ],
        "boards": [json.loads(s.source) if isinstance(s.source, str) else s.source for s in plan.setups],
    }
    with errors_prefixed("too many boards for one folder: its settings.json "):
        return validate(FolderSettings, parse_json(format_json(data).encode(), MAX_SETTINGS_BYTES))


def _contents(entrant: Entrant) -> str:
    if entrant.agent is None:
        return entrant.digest
    # Search plays its games out with the heuristic.
    bots = [agent.bot().tobytes() for agent in (entrant.agent, make_agent("heuristic"))]
    shipped = (
        [f.read_bytes() for f in entrant.spec.weight_files if f in SHIPPED.values()] if entrant.spec else []
    )
    return digest_of(f"{entrant.digest} {AGENTS_REVISION}".encode(), *bots, *shipped)


def _check_same(old: FolderSettings, new: FolderSettings, plan: Plan) -> None:
    """Raise a ValueError for a difference that makes this another tournament. A league may gain entrants."""
    same = new.model_dump(include=Schedule.model_fields.keys() - {"schedule_revision", "joined"})
    if old.cross_play and new.cross_play and set(old.names) <= set(new.names):
        same |= {"agents": old.agents, "games": new.deals * len(old.variants) * old.deal_size}
        same["unpaired"] = [name for name in new.unpaired if name in old.names]
        same["unpaired_seed"] = old.unpaired_seed
    for key in ("cross_play", "players", *same):
        if (was := getattr(old, key)) != same[key]:
            raise ValueError(f"{key} was {json.dumps(was):.200}, and is now {json.dumps(same[key]):.200}")
    if not old.agent_files:
        raise ValueError(f"pg_env {old.version} did not store enough to tell whether the agents are the same")
    for (name, digest), setup in zip(old.board_contents, plan.setups, strict=False):
        if isinstance(setup.source, str) and old.rules_revision <= RULES_REVISION:
            as_then = setup_from_source(
                setup.source, old.players, setup.changed_options(), old.rules_revision
            )
            if as_then.digest != digest:
                raise ValueError(f"the board {name} has changed")
    same_release = (old.version, old.format) == (new.version, new.format)
    key = "agent_contents" if same_release else "agent_files"
    if changed := _differing(getattr(old, key), getattr(new, key)):
        raise ValueError(f"the agent {changed} has changed")
    for entrant in plan.entrants:
        entrant.check_sources(old.agent_imports)


def _upgrades_change(old: FolderSettings, new: FolderSettings) -> str | None:
    """Describe what this release would play differently, if anything. It keeps further games out."""
    if old.rules_revision != new.rules_revision:
        return f"the rules have changed from revision {old.rules_revision} to {new.rules_revision}"
    if old.schedule_revision != new.schedule_revision:
        return "the seating has changed"
    for what, key in (("board", "board_contents"), ("agent", "agent_contents")):
        if changed := _differing(getattr(old, key), getattr(new, key)):
            return f"the {what} {changed} has changed"
    return None


def _differing(old: list[tuple[str, str]], new: list[tuple[str, str]]) -> str:
    return ", ".join(name for name, digest in old if (name, digest) not in new)


class Folder:
    """The games that a folder holds.

    Attributes:
        tally: Their sums.
        damaged: How many lines of `games.jsonl` are not among them.
    """

    def __init__(self, path: Path, settings: FolderSettings) -> None:
        self.path, self.settings, self.tally = path, settings, Tally(settings)
        self._format, self._synced_at = RowFormat(settings, settings.renamed), time.monotonic()
        for results in self._read():
            self.tally.add(results)

    def missing(self, games: Array) -> Array:
        """Return those of these games that it did not hold when it was read."""
        return games[[not self._holds(game) for game in games.tolist()]] if self._held else games

    def is_summed_up(self) -> bool:
        """Tell whether it has every game, and the summary of them all."""
        with suppress(ValueError):
            stored = read_json(self.path / "summary.json", MAX_SUMMARY_BYTES)
            return stored.get("games") == self.tally.games == self.settings.games
        return False

    def begin(self, sources: Sequence[Source]) -> None:
        """Get ready for more games."""
        if self.tally.games < self.settings.games:
            self._write_settings(sources)
        with appending(self.path / "games.jsonl") as file:
            file.seek(max(file.tell() - (1 << 20), 0))
            tail = file.read().rpartition(b"\n")[2]
            if tail.startswith(b"{") and b"]}" not in tail:
                file.truncate(file.tell() - len(tail))  # A line that was cut off never was a game.
            elif tail:
                file.write(b"\n")
        self._write_table()

    def append(self, results: Results, sources: Sequence[Source]) -> None:
        """Store some games, after any files that their entrants were the first to use."""
        if not set(sources) <= set(self.settings.agent_imports):
            self._write_settings(sources)
        settings, most = self.settings, self.settings.games
        if settings.joined:  # The names of a league's records must stay as it grows.
            most = (
                most // settings.deal_size * settings.players * count_tables(MAX_CROSS_PLAY, settings.players)
            )
        for row in results.rows if results.records else ():
            (self.path / "records").mkdir(exist_ok=True)
            path = self.path / "records" / f"{row['game']:0{len(str(most - 1))}}.json"
            results.records[row["game"]].save(path, names=[settings.names[agent] for agent in row["agents"]])
        self.tally.add(results)
        with appending(self.path / "games.jsonl") as file:
            file.write(self._format.json_lines(results))
            if self.tally.games == settings.games or time.monotonic() > self._synced_at + SYNC_SECONDS:
                file.flush()
                os.fsync(file.fileno())
                self._synced_at = time.monotonic()
        with appending(self.path / "games.csv") as file:
            file.write(self._format.csv_rows(results))

    def finish(self, summary: Summary, is_new: bool) -> None:
        """Write what follows from the games: all for a new summary, and otherwise what is missing."""
        if not (self.path / "games.csv").exists():
            self._write_table()
        if is_new:
            write_text(self.path / "summary.json", json.dumps(summary, indent=2) + "\n")
        save_figures(summary, self.path, is_new)

    def _write_table(self) -> None:
        with replacing(self.path / "games.csv") as table:
            table.write(self._format.csv_header)
            table.writelines(map(self._format.csv_rows, self._read()))

    def _write_settings(self, sources: Sequence[Source]) -> None:
        self.settings.agent_imports = sorted({*sources, *self.settings.agent_imports})
        data = {"format": FOLDER_FORMAT} | self.settings.model_dump(mode="json")
        write_text(self.path / "settings.json", format_json(data))

    def _holds(self, game: int) -> bool:
        return bool(self._held.get(game >> 10, 0) >> (game & 1023) & 1)

    def _read(self) -> Iterator[Results]:
        """Yield each game once. A bit for each keeps the memory of a long tournament small."""
        self._held: defaultdict[int, int] = defaultdict(int)
        self.damaged = 0
        with suppress(FileNotFoundError), (self.path / "games.jsonl").open("rb") as journal:
            while lines := list(islice(journal, LINES_AT_ONCE)):
                results, is_new = self._format.parse(lines), []
                for game in results.rows["game"].tolist():
                    is_new.append(not self._holds(game))
                    self._held[game >> 10] |= 1 << (game & 1023)
                results.rows = results.rows[np.array(is_new, bool)]
                self.damaged += sum(map(bool, map(bytes.strip, lines))) - len(results.rows)
                yield results


@contextmanager
def open_folder(path: Path, plan: Plan) -> Iterator[Folder]:
    """Make or lock the folder of a plan. One that holds another tournament is refused, and left as it is."""
    new = _settings_of(plan)
    with lock_folder(path, f"{path} is in use by another tournament: wait for it, or choose another"):
        old = read_settings(path)
        for name in _OUTPUTS if old is None else ():
            if (path / name).exists():
                raise ValueError(f"{path} has a {name} but no settings.json: choose another folder")
        try:
            _check_same(old := old or new, new, plan)
        except ValueError as error:
            raise ValueError(
                f"{path} holds a tournament with different settings: {error}. Give the same settings "
                "to carry on, or choose another folder; pg-env report shows what it holds"
            ) from None
        upgrade = _upgrades_change(old, new)
        new.version, new.agent_imports = old.version, old.agent_imports
        folder = Folder(path, old if upgrade else new)
        if upgrade and folder.tally.games < new.games:
            raise ValueError(
                f"{path} holds an unfinished tournament of pg_env {old.version}, which {__version__} cannot "
                f"carry on: {upgrade}. Finish it with that version, or choose another folder; pg-env report "
                "shows its games so far"
            )
        remove_partial_files(path, path / "records")
        yield folder


def read_folder(path: Path) -> Folder:
    """Read a stored tournament, which needs neither its agents nor its boards, and change nothing there."""
    if (settings := read_settings(path)) is None:
        cause = "it has no settings.json" if path.is_dir() else "there is no such folder"
        raise ValueError(f"{path} is not a tournament's folder: {cause}")
    if not (folder := Folder(path, settings)).tally.games:
        raise ValueError(f"{path} has no whole game in its games.jsonl, so there is nothing to report")
    return folder


def save_figures(summary: Summary, folder: Path, replace: bool) -> None:
    """Write the cross-play's win rates and the pictures. Without `replace`, only the missing ones."""
    names = ["summary.png", *["cross_play.npy", "cross_play.png"] * ("cross_play" in summary)]
    wanted = [name for name in names if replace or not (folder / name).exists()]
    if "cross_play.npy" in wanted:
        with replacing(folder / "cross_play.npy") as file:
            np.save(file, np.array(summary["cross_play"]["win_rates"], float))
    for name in [name for name in wanted if name.endswith(".png")]:
        try:
            require("plot", "matplotlib")
        except MissingExtraError as error:
            print(f"Plots were skipped: {error}", file=sys.stderr)
            return
        from pg_env.tournament import plots

        (plots.save_plots if name == "summary.png" else plots.save_cross_play)(summary, folder / name)
