"""The two families of rules, the classic game and Outpost, behind one kernel or in one batch."""

from collections.abc import Callable, Collection
from typing import Any, Concatenate, ParamSpec, TypeVar, get_type_hints

import numpy as np

from pg_env.engine import state as shared
from pg_env.engine.classic import state as classic_state
from pg_env.engine.classic.state import RULES as CLASSIC_RULES
from pg_env.engine.classic.state import STATE as CLASSIC_STATE
from pg_env.engine.outpost import state as outpost_state
from pg_env.engine.outpost.state import RULES as OUTPOST_RULES
from pg_env.engine.outpost.state import STATE as OUTPOST_STATE
from pg_env.support.intrinsics import viewed_as
from pg_env.support.jit import by_dtype, kernel
from pg_env.support.structs import Struct, dtype_of

Rest = ParamSpec("Rest")
Result = TypeVar("Result")


def _with_room_for(declaration: type[Struct], *families: np.dtype[Any]) -> np.dtype[Any]:
    common = dtype_of(declaration)
    fields = [(name, common[name]) for name in common.names or ()]
    used = np.dtype(fields, align=True).itemsize
    room = max(family.itemsize for family in families) - used
    return np.dtype((np.record, np.dtype([*fields, ("own_fields", np.uint8, room)], align=True)))


# A batch that mixes the families names only the fields that they share, and has room for the others.
MIXED_STATE = _with_room_for(shared.State, CLASSIC_STATE, OUTPOST_STATE)
MIXED_RULES = _with_room_for(shared.Rules, CLASSIC_RULES, OUTPOST_RULES)


def fields_marked(mark: str, dtype: np.dtype[Any]) -> list[str]:
    """Return the fields of a state's dtype that are declared SECRET, or DERIVED."""
    declarations = {CLASSIC_STATE: classic_state.State, OUTPOST_STATE: outpost_state.State}
    hints = get_type_hints(declarations.get(dtype, shared.State), include_extras=True)
    return [name for name, hint in hints.items() if mark in hint.__metadata__]


def by_family(
    classic: Callable[Concatenate[Any, Any, Rest], Result],
    outpost: Callable[Concatenate[Any, Any, Rest], Result],
) -> Callable[Concatenate[Any, Any, Rest], Result]:
    """Make one kernel from two that take a state and its rules. Only a mixed batch chooses at run time."""

    @kernel
    def either(s: Any, r: Any, *args: Any) -> Any:
        if r.is_outpost:
            return outpost(viewed_as(s, OUTPOST_STATE), viewed_as(r, OUTPOST_RULES), *args)  # type: ignore[call-arg]
        return classic(viewed_as(s, CLASSIC_STATE), viewed_as(r, CLASSIC_RULES), *args)  # type: ignore[call-arg]

    def choose(fields: Collection[str]) -> Any:
        return outpost if "workers" in fields else classic if "fuel" in fields else either

    return by_dtype(choose)
