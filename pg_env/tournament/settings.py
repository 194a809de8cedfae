"""A folder's `settings.json`: what it holds, and which differences keep a tournament out of the folder."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from pg_env._version import __version__
from pg_env.engine.setup import RULES_REVISION, Setup, setup_from_source
from pg_env.support.files import check_format, format_json, parse_json, read_json, validate, write_text
from pg_env.tournament.entrants import MAX_ENTRANTS
from pg_env.tournament.plan import MAX_CROSS_PLAY, Plan
from pg_env.tournament.schedule import Schedule
from pg_env.tournament.sources import Source, Sources

FOLDER_FORMAT = 2
MAX_SETTINGS_BYTES = 64 << 20
# What the caller chose. These read the same in every release.
_CHOICES = ("agents", "variants", "players", "options", "cross_play", "games", "seed", "time_limit")
_SWITCHES = ("records", "retries", "fresh_deals")
Digests = Annotated[list[tuple[str, str]], Field(fail_fast=True)]


class FolderSettings(BaseModel):
    """The fields with a default are those that format 1 lacks.

    Attributes:
        version: The release that began the tournament.
        agent_contents: For each entrant, a digest of all that decides its play.
        agent_files: The same for only what the user supplied, which no release changes. That of an object
            is empty, since its pickle may change with any library.
        agent_imports: The other files that the agents have imported.
        board_contents: For each variant, its `Setup.digest`.
        boards: For each variant, a built-in board's name and revision, or a whole board.
    """

    format: int
    version: str
    rules_revision: int = 1
    agents: Annotated[list[str], Field(min_length=1, max_length=MAX_ENTRANTS, fail_fast=True)]
    agent_contents: Digests
    agent_files: Digests = []
    agent_imports: Annotated[list[Source], Field(fail_fast=True)] = []
    variants: Annotated[list[str], Field(min_length=1, fail_fast=True)]
    board_contents: Digests
    players: Annotated[int, Field(ge=2, le=6)]
    options: dict[str, Any]
    games: Annotated[int, Field(ge=1, lt=2**63)]
    seed: Annotated[int, Field(ge=0, lt=2**64)]
    time_limit: float | None
    records: bool
    retries: Annotated[int, Field(ge=0)] = 0
    fresh_deals: bool = False
    cross_play: bool = False
    boards: list[Any] = []

    @classmethod
    def of(cls, plan: Plan, digests: Sequence[str]) -> "FolderSettings":
        """Return the settings of a plan whose agents have these digests, as they would be read back."""
        data = {
            "format": FOLDER_FORMAT,
            "version": __version__,
            "rules_revision": RULES_REVISION,
            "agents": [plan.names[entry] for entry in plan.entries],
            "agent_contents": list(zip(plan.names, digests, strict=True)),
            "agent_files": [(e.name, "" if e.pickled else e.digest) for e in plan.entrants],
            "board_contents": [(name, s.digest) for name, s in zip(plan.variants, plan.setups, strict=True)],
            "boards": [json.loads(s.source) if isinstance(s.source, str) else s.source for s in plan.setups],
        }
        data |= {key: getattr(plan, key) for key in (*_CHOICES[1:], *_SWITCHES)}
        try:
            return validate(cls, parse_json(json.dumps(data).encode(), MAX_SETTINGS_BYTES))
        except ValueError as error:
            raise ValueError(f"too many boards for one folder: its settings.json {error}") from None

    @classmethod
    def read(cls, folder: Path) -> "FolderSettings":
        """Read a folder's settings, of any format so far. Any fault is a ValueError that names the file."""
        data = read_json(file := folder / "settings.json", MAX_SETTINGS_BYTES)
        try:
            check_format(data, FOLDER_FORMAT)
            settings = validate(cls, data)
            settings.schedule()
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
        return settings

    def write(self, folder: Path) -> None:
        """Write the settings to their file in the folder."""
        write_text(folder / "settings.json", format_json(self.model_dump(mode="json")))

    def schedule(self) -> Schedule:
        """Return who sat where."""
        names = tuple(dict.fromkeys(self.agents))
        if self.cross_play and not 2 <= len(names) <= MAX_CROSS_PLAY:
            raise ValueError(f"agents: cross-play takes 2 to {MAX_CROSS_PLAY} different ones")
        one_deal = Schedule(
            variants=tuple(self.variants),
            names=names,
            entries=tuple(map(names.index, self.agents)),
            deals=1,
            **self.model_dump(include={"players", "options", "seed", "time_limit", "cross_play", *_SWITCHES}),
        )
        if self.games % one_deal.games:
            raise ValueError(f"games: must be a multiple of {one_deal.games} (got {self.games})")
        return replace(one_deal, deals=self.games // one_deal.games)


def callers_change(old: FolderSettings, new: FolderSettings, plan: Plan, sources: Sources) -> str | None:
    """Describe a difference that no upgrade explains, if there is one. It makes this another tournament."""
    for key in (*_CHOICES, *_SWITCHES):
        was, now = getattr(old, key), getattr(new, key)
        if was != now:
            return f"{key} was {json.dumps(was):.200}, and is now {json.dumps(now):.200}"
    if not old.agent_files:
        return f"pg_env {old.version} did not store enough to tell whether the agents are the same"
    boards = dict(old.board_contents)
    for name, setup in zip(plan.variants, plan.setups, strict=True):
        if isinstance(setup.source, str) and _board_digest(setup, old) not in (None, boards.get(name)):
            return f"the board {name} has changed"
    if old.version == new.version:
        changed = _differing(old.agent_contents, new.agent_contents)
    else:
        changed = _differing(old.agent_files, new.agent_files)
    return f"the agent {changed} has changed" if changed else sources.edit_among(old.agent_imports)


def upgrades_change(old: FolderSettings, new: FolderSettings) -> str | None:
    """Describe what this release would play differently, if anything. It keeps further games out."""
    if old.rules_revision != new.rules_revision:
        return f"the rules have changed from revision {old.rules_revision} to {new.rules_revision}"
    if changed := _differing(old.board_contents, new.board_contents):
        return f"the board {changed} has changed"
    if changed := _differing(old.agent_contents, new.agent_contents):
        return f"the agent {changed} has changed"
    return None


def _differing(old: list[tuple[str, str]], new: list[tuple[str, str]]) -> str:
    return ", ".join(name for name, digest in new if (name, digest) not in old)


def _board_digest(setup: Setup, old: FolderSettings) -> str | None:
    """The digest that the old release would give the set-up, unless that release is a later one."""
    if old.rules_revision > RULES_REVISION:
        return None
    return setup_from_source(setup.source, setup.players, setup.changed_options(), old.rules_revision).digest
