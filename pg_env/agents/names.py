"""The one parser of agents' names."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from pg_env.support.folding import fold

BOTS = ("random", "greedy", "heuristic", "styles")
CHAMPIONS = ("champion-1", "champion-2", "champion-3")  # The newest is last.
SHIPPED = {name: Path(__file__).parent / "policies" / f"{name}.npz" for name in (*CHAMPIONS, "ppo")}
SHIPPED["champion"] = SHIPPED[CHAMPIONS[-1]]
BUILT_IN = (*BOTS, "search", *SHIPPED)

SELF = "self"
LEAGUE = "league"
# These names stand for agents that only some callers have. The others refuse them with these words.
STAND_INS = {
    SELF: '"self" is for SelfPlayEnv and the trainer, where one caller has several seats',
    LEAGUE: '"league" is for the opponents of the trainer, which keeps its past policies',
}

DEFAULT_PLAYOUTS = 64
HEURISTIC_PLAYOUTS = 200
MAX_PLAYOUTS = 10**7
DEFAULT_PHASES = 4
MAX_PHASES = 10**4

WHAT_TO_NAME = (
    f"choose from {', '.join(BUILT_IN)}, search:playouts=N, search:policy=champion, a saved policy's path, "
    "module:Class, file.py:Class or exec:COMMAND"
)
_LIMITS = {"playouts": (1, MAX_PLAYOUTS), "phases": (0, MAX_PHASES)}
_SEARCH = re.compile(r"\s*search\s*:(\s*\w+\s*=.*|\s*\d*\s*)", re.IGNORECASE | re.DOTALL)
_TEMPERATURE = re.compile(r"(.+):\s*temperature\s*=([^:]*)", re.IGNORECASE | re.DOTALL)
_NEXT_SETTING = re.compile(r"[,:](?=\s*\w+\s*=)")
_NEXT_NAME = re.compile(r",(?!\s*(?:policy|playouts|phases)\s*=)", re.IGNORECASE)
_LABEL = re.compile(r"([^=:/\\]*[^=:/\\\s])\s*=\s*(.+)", re.DOTALL)


class ClassName(NamedTuple):
    """A user's class, by the file or module that has it and its name there."""

    source: str
    attribute: str

    @staticmethod
    def parse(text: str) -> "ClassName":
        """Read `file.py:Class` or `module:Class`."""
        source, _, attribute = text.rpartition(":")
        if not source or not attribute.isidentifier():
            raise ValueError(f"{text!r:.200} is neither file.py:Class nor module:Class")
        return ClassName(source, attribute)

    @property
    def is_file(self) -> bool:
        return self.source.endswith(".py")

    def __str__(self) -> str:
        return f"{self.source}:{self.attribute}"


class Search(NamedTuple):
    """The settings of a search, as `PolicySearch` takes them."""

    playouts: int = DEFAULT_PLAYOUTS
    phases: int = DEFAULT_PHASES


@dataclass(frozen=True)
class Spec:
    """What an agent's name says.

    Attributes:
        kind: What the source is. That of a search with no policy is the heuristic.
        source: A built-in name, a policy's path, a class's file or module, or a command.
        attribute: The name of a class within its source.
        search: The settings of the search, if the agent searches with the source in place of playing by it.
        temperature: That at which a policy draws its moves, if the name gives one.
        text: The name as it was given, but without its label, and with `champion` as the numbered one.
        label: What stands before `=`, if anything.
        files: The contents of the files that it names, once `loading.read` has read them.
    """

    kind: Literal["bot", "policy", "class", "program"]
    source: str
    attribute: str = ""
    search: Search | None = None
    temperature: float | None = None
    text: str = ""
    label: str = ""
    files: Mapping[Path, bytes] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return self.label or self.text

    @property
    def class_name(self) -> ClassName:
        return ClassName(self.source, self.attribute)

    @property
    def policy_file(self) -> Path:
        return SHIPPED.get(self.source, Path(self.source))


def parse(name: str | os.PathLike[str]) -> Spec:
    """Read an agent's name, which may start with `LABEL=`. This opens no file and runs no code."""
    name = os.fspath(name)
    label = ""
    labelled = _LABEL.fullmatch(name)
    if labelled and not os.path.exists(name.partition(":")[0]):  # A run's folder may be called lr=0.1.
        label = labelled[1].strip()
        name = labelled[2]
    spec = _parse(name)
    if spec.kind in ("bot", "policy") and spec.source in BUILT_IN:
        name = fold(name)
        if spec.source == "champion":
            spec = replace(spec, source=CHAMPIONS[-1])
            name = name.replace("champion", CHAMPIONS[-1])
    return replace(spec, text=name, label=label)


def split_names(names: str) -> list[str]:
    """Split a list of agents at its commas, but for those within a search, a path or a command."""
    if os.path.isfile(names):
        return [names]
    parts = _NEXT_NAME.split(names)
    found = []
    while parts:
        count = _parts_in_first_name(parts)
        found.append(",".join(parts[:count]).strip())
        del parts[:count]
    return [name for name in found if name]


def _parts_in_first_name(parts: list[str]) -> int:
    """Count the parts of the first name. A command runs up to the next name, and a path until it is one."""
    if not parts[0].strip():
        return 1
    counts = range(1, len(parts) + 1)
    if _kind_of(parts[0]) == "program":
        return next(count for count in counts if count == len(parts) or _kind_of(parts[count]))
    return next((count for count in counts if _kind_of(",".join(parts[:count]))), 1)


def _kind_of(name: str) -> str | None:
    """Return the kind of agent that a text names, or None if it names none."""
    if fold(name.strip()) in STAND_INS:
        return "stand-in"
    try:
        return parse(name.strip()).kind
    except ValueError:
        return None


def no_chances(name: str) -> str:
    """Say that an agent cannot guide a search, and what can."""
    return (
        f"{name} gives no chances of winning: search needs a champion, a policy of the trainer's network, "
        "a network that returns `wins`, or an object with evaluate(positions)"
    )


def _parse(name: str) -> Spec:
    if fold(name[:5]) == "exec:":
        return Spec("program", name[5:])
    if fold(name) == "search" or _SEARCH.fullmatch(name):
        return _parse_search(name)
    if sampled := _TEMPERATURE.fullmatch(name):
        return _parse_temperature(name, _parse(sampled[1]), sampled[2])
    if fold(name) in BOTS:
        return Spec("bot", fold(name))
    if fold(name) in SHIPPED:
        return Spec("policy", fold(name))
    if name.lower().endswith((".npz", ".zip")):
        return Spec("policy", name)
    try:
        source, attribute = ClassName.parse(name)
    except ValueError:
        raise ValueError(f"unknown agent {name!r}: {WHAT_TO_NAME}") from None
    return Spec("class", source, attribute)


def _parse_temperature(name: str, policy: Spec, number: str) -> Spec:
    if policy.kind != "policy" or policy.search or policy.temperature is not None:
        raise ValueError(f"agent {name}: only a policy takes a temperature")
    try:
        return replace(policy, temperature=float(number))
    except ValueError:
        raise ValueError(f"agent {name}: temperature must be a number of 0 or more") from None


def _parse_search(name: str) -> Spec:
    _, colon, settings = name.partition(":")
    pairs = [part.partition("=") for part in _NEXT_SETTING.split(settings)] if colon else []
    given = {fold(key): value.strip() for key, _, value in pairs}
    allowed = {"policy", *_LIMITS} if "policy" in given else {"playouts"}
    if len(given) < len(pairs) or given.keys() - allowed:
        raise ValueError(
            f"agent {name!r}: search takes playouts=N, and with policy=NAME also phases=N, each once"
        )
    policy = given.pop("policy", None)
    counts = {key: _parse_count(name, key, text) for key, text in given.items()}
    if policy is None:
        return Spec("bot", "heuristic", search=Search(counts.get("playouts", HEURISTIC_PLAYOUTS)))
    guide = _parse(policy)
    if guide.kind in ("bot", "program") or guide.search:
        raise ValueError(f"agent {name}: {no_chances(policy)}")
    return replace(guide, search=Search(**counts))


def _parse_count(name: str, key: str, text: str) -> int:
    least, most = _LIMITS[key]
    if not (text.isascii() and text.isdigit() and len(text) < 10 and least <= int(text) <= most):
        raise ValueError(f"agent {name!r}: search takes {key}=N, with N from {least} to {most}")
    return int(text)
