"""What is public: the names that pg_env exports, and the classes of its own that those hand back."""

import inspect
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import gymnasium

import pg_env
from pg_env.agents.analysis import Mistake
from pg_env.encoding.choices.layout import ChoiceLayout
from pg_env.encoding.entities.constants import BoardGraph
from pg_env.encoding.entities.layout import EntityLayout
from pg_env.support.extras import MissingExtraError
from pg_env.tournament.local_ray import local_ray

# The packages share these through the public classes, but users may not rely on them.
INTERNAL = {"raw", "check", "bot", "moves", "move", "predict", "as_played", "best_moves"}
INTERNAL |= {"seated", "moves_in", "finish", "forget", "draw"}
# No function's annotation names these: the arguments decide a layout's class, and the others are fields.
UNANNOTATED = [ChoiceLayout, EntityLayout, BoardGraph, Mistake]


def exported() -> dict[str, Any]:
    """Return each public function and class by its name, but those whose extra is not installed."""
    found = {}
    for name in sorted({*pg_env.__all__, *pg_env._LATE}, key=str.lower):
        try:
            value = getattr(pg_env, name)
        except MissingExtraError:
            continue
        if inspect.ismodule(value):
            found |= {f"pg_env.{name}.{inner}": getattr(value, inner) for inner in value.__all__}
        elif callable(value):
            found[f"pg_env.{name}"] = value
    return found | {f"{local_ray.__module__}.local_ray": local_ray}


def returned() -> dict[str, type]:
    """Return the classes that users meet but never import, by their names."""
    spec = gymnasium.spec("PowerGrid/Germany-v0")
    made = map(gymnasium.envs.registration.load_env_creator, (spec.entry_point, spec.vector_entry_point))
    known = list(exported().values())
    first = len(known)
    known += [*made, *UNANNOTATED]
    for value in known:
        for function in members(value).values() if inspect.isclass(value) else [value]:
            known += [kind for kind in _results(function) if kind not in known]
    return {kind.__name__: kind for kind in sorted(known[first:], key=lambda kind: kind.__name__)}


def is_property(kind: type, name: str) -> bool:
    return isinstance(inspect.getattr_static(kind, name), property | cached_property)


def members(kind: type) -> dict[str, Any]:
    """Return the public methods and properties that pg_env gives a class, its bases' included."""
    found = {}
    for base in filter(_is_ours, reversed(kind.__mro__)):
        for name, member in vars(base).items():
            if isinstance(member, cached_property):
                member = member.func
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            internal = name.startswith("_") or {name, f"{base.__name__}.{name}"} & INTERNAL
            if inspect.isfunction(function) and not internal:
                found[name] = function
    return found


def _results(function: Any) -> Iterator[type]:
    names = vars(sys.modules[function.__module__])
    for word in dict.fromkeys(re.findall(r"\w+", str(function.__annotations__.get("return")))):
        if inspect.isclass(names.get(word)) and _is_ours(names[word]):
            yield names[word]


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("pg_env.")
