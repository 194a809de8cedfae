"""Reading the files that an agent's name points at, once, and loading the policy or class in them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pg_env.agents.importing import import_class
from pg_env.agents.names import Spec
from pg_env.agents.policies.files import policy_in, read_policy_files
from pg_env.agents.policies.policy import Policy


def read(spec: Spec, known: Mapping[Path, bytes] | None = None) -> Spec:
    """Return the spec with the contents of its files, so that no later change of them changes the agent.

    Args:
        known: Files that have been read for other agents, by their resolved paths. They are not read again.
    """
    if spec.files:
        return spec
    known = known or {}
    if spec.kind == "policy":
        return replace(spec, files=read_policy_files(spec.policy_file, known))
    if spec.kind == "class" and spec.class_name.is_file:
        file = Path(spec.source)
        if not file.is_file():
            raise ValueError(f"there is no file {file}")
        return replace(spec, files={file: known.get(file.resolve()) or file.read_bytes()})
    return spec


def load(spec: Spec) -> Any:
    """Return the policy or the user's class that a spec names."""
    files = read(spec).files
    if spec.kind == "policy":
        return policy_in(files)
    return import_class(spec.class_name, next(iter(files.values()), None))


def name_of(given: Any) -> str:
    """Return the name of a user's class, or of an object's."""
    kind = given if isinstance(given, type) else type(given)
    return Policy.__name__ if issubclass(kind, Policy) else kind.__name__


def instance_of(name: str, given: Any) -> Any:
    """Return a user's object, or a new one if its class was given."""
    if not isinstance(given, type):
        return given
    try:
        return given()
    except Exception as error:
        raise ValueError(f"{name}: calling it with no arguments raised {error!r}") from error
