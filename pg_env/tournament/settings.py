"""A folder's `settings.json`, and whether a plan is the tournament that it describes."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from pg_env._version import __version__
from pg_env.agents.base import Agent, Bot
from pg_env.agents.names import SHIPPED
from pg_env.agents.specs import make_agent
from pg_env.engine.setup import RULES_REVISION, Setup, setup_from_source
from pg_env.support.checks import errors_prefixed
from pg_env.support.files import check_format, format_json, parse_json, read_json, validate
from pg_env.tournament.entrants import Entrant, Source, digest_of
from pg_env.tournament.plans import Plan
from pg_env.tournament.schedule import Schedule

FOLDER_FORMAT = 3
# A release whose code makes a built-in agent play other moves takes the next number, so that an unfinished
# tournament is not carried on with it. Changed weights are noticed without this.
AGENTS_REVISION = 2
MAX_SETTINGS_BYTES = 64 << 20
# Folders are older than these weights of the heuristic, which at 0 change nothing and so are left out.
_LATER_WEIGHTS = ("jump_share",)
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
    file = folder / "settings.json"
    if not file.is_file():
        return None
    data = read_json(file, MAX_SETTINGS_BYTES)
    with errors_prefixed(f"{file}: "):
        check_format(data, FOLDER_FORMAT)
        settings = validate(FolderSettings, data | {"renamed": {}})
    return settings if settings.format == FOLDER_FORMAT else _upgraded(settings)


def _upgraded(old: FolderSettings) -> FolderSettings:
    """Formats 1 and 2 had the first schedule, and their `champion` is `champion-1`."""
    renamed = {}
    for name, digest in old.agent_files:
        numbered = _CHAMPION.sub(r"\1champion-1", name)
        is_built_in = digest == digest_of(name.encode())
        if is_built_in and name in old.names and numbered not in old.names:
            renamed[name] = numbered
    agents = [renamed.get(name, name) for name in old.agents]
    changes = {"agents": agents, "schedule_revision": 1, "renamed": renamed}
    return validate(FolderSettings, old.model_dump() | changes)


def settings_to_go_on(folder: Path) -> FolderSettings | None:
    """Read the settings of a folder that is to get more games, and refuse one of an earlier format."""
    stored = read_settings(folder)
    if stored and stored.format < FOLDER_FORMAT:
        raise ValueError(
            f"{folder} holds a tournament of pg_env {stored.version}, which {__version__} cannot carry on. "
            f"Choose another folder; pg-env report {folder} shows what it holds"
        )
    return stored


def settings_of(plan: Plan) -> FolderSettings:
    """Return a plan's settings as they would be read back."""
    variants = zip(plan.schedule.variants, plan.setups, strict=True)
    data = plan.schedule.model_dump() | {
        "format": FOLDER_FORMAT,
        "version": __version__,
        "rules_revision": RULES_REVISION,
        "agent_contents": [(entrant.name, _contents(entrant)) for entrant in plan.entrants],
        "agent_files": [(entrant.name, _supplied(entrant)) for entrant in plan.entrants],
        "board_contents": [(name, setup.digest) for name, setup in variants],
        "boards": [_board(setup) for setup in plan.setups],
    }
    with errors_prefixed("too many boards for one folder: its settings.json "):
        return validate(FolderSettings, parse_json(format_json(data).encode(), MAX_SETTINGS_BYTES))


def _board(setup: Setup) -> Any:
    return json.loads(setup.source) if isinstance(setup.source, str) else setup.source


def _supplied(entrant: Entrant) -> str:
    return entrant.digest if entrant.spec or isinstance(entrant.agent, Bot) else ""


def _contents(entrant: Entrant) -> str:
    if entrant.agent is None:
        return entrant.digest
    # Search plays its games out with the heuristic.
    bots = [_compiled_form(agent) for agent in (entrant.agent, make_agent("heuristic"))]
    files = entrant.spec.files if entrant.spec else {}
    shipped = [content for file, content in files.items() if file in SHIPPED.values()]
    return digest_of(f"{entrant.digest} {AGENTS_REVISION}".encode(), *bots, *shipped)


def _compiled_form(agent: Agent) -> bytes:
    """Return the weights and the kind by which the kernels play an agent. Folders store their digest."""
    parts = []
    for bot in agent.bot():
        weights = bot["weights"]
        for name in weights.dtype.names:
            if name not in _LATER_WEIGHTS or weights[name].any():
                parts.append(weights[name].tobytes())
        parts.append(bot["kind"].tobytes())
    return b"".join(parts)


def check_same(folder: Path, old: FolderSettings, new: FolderSettings, plan: Plan) -> None:
    """Raise a ValueError if a plan is another tournament than the folder's, and else let its entrants go on.

    A league may gain entrants.
    """
    try:
        _check_schedule(old, new)
        _check_boards(old, plan)
        _check_agents(old, new, plan)
    except ValueError as error:
        raise ValueError(
            f"{folder} holds a tournament with different settings: {error}. Give the same settings "
            "to carry on, or choose another folder; pg-env report shows what it holds"
        ) from None


def _check_schedule(old: FolderSettings, new: FolderSettings) -> None:
    asked = new.model_dump(include=Schedule.model_fields.keys() - {"schedule_revision", "joined"})
    if old.cross_play and new.cross_play and set(old.names) <= set(new.names):
        asked["agents"] = old.agents
        asked["games"] = new.deals * len(old.variants) * old.deal_size
        asked["unpaired"] = [name for name in new.unpaired if name in old.names]
        asked["unpaired_seed"] = old.unpaired_seed
    for key in ("cross_play", "players", *asked):
        was = getattr(old, key)
        if was != asked[key]:
            raise ValueError(f"{key} was {json.dumps(was):.200}, and is now {json.dumps(asked[key]):.200}")


def _check_boards(old: FolderSettings, plan: Plan) -> None:
    """Only the user's own boards are compared here, since a release may correct a built-in one."""
    if old.rules_revision > RULES_REVISION:
        return
    for (name, digest), setup in zip(old.board_contents, plan.setups, strict=False):
        if isinstance(setup.source, str):
            then = setup_from_source(setup.source, old.players, setup.changed_options(), old.rules_revision)
            if then.digest != digest:
                raise ValueError(f"the board {name} has changed")


def _check_agents(old: FolderSettings, new: FolderSettings, plan: Plan) -> None:
    if old.version == new.version:
        changed = _differing(old.agent_contents, new.agent_contents)
    else:
        changed = _differing(old.agent_files, new.agent_files)
    if changed:
        raise ValueError(f"the agent {changed} has changed")
    for entrant in plan.entrants:
        if entrant.name in old.names:
            entrant.carry_on(old.agent_imports)


def change_by_release(old: FolderSettings, new: FolderSettings) -> str | None:
    """Describe what this release would play differently, if anything. It keeps further games out."""
    if old.rules_revision != new.rules_revision:
        return f"the rules have changed from revision {old.rules_revision} to {new.rules_revision}"
    if old.schedule_revision != new.schedule_revision:
        return "the seating has changed"
    if boards := _differing(old.board_contents, new.board_contents):
        return f"the board {boards} has changed"
    if agents := _differing(old.agent_contents, new.agent_contents):
        return f"the agent {agents} has changed"
    return None


def _differing(old: list[tuple[str, str]], new: list[tuple[str, str]]) -> str:
    same = set(new)
    return ", ".join(name for name, digest in old if (name, digest) not in same)
