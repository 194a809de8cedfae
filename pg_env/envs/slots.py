"""The slots of a batch, answering as single environments do in SyncVectorEnv and DummyVecEnv."""

from collections.abc import Callable, Sequence
from typing import Any

from pg_env.envs.common import show

# What each slot has of its own, from the vector environment and the slot's number.
_OWN: dict[str, Callable[[Any, int], Any]] = {
    "game": lambda envs, row: envs.game(row),
    "seat": lambda envs, row: int(envs.batch.seating.seats[row]),
    "np_random_seed": lambda envs, row: int(envs.batch.runs.seeds[row]),
    "observation_space": lambda envs, row: envs.single_observation_space,
    "action_space": lambda envs, row: envs.single_action_space,
    "action_masks": lambda envs, row: lambda: envs.action_masks()[row],
    "render": lambda envs, row: lambda: show(envs.game(row), envs.render_mode),
}
_OF_THE_BATCH = ("reset", "step")
_SETTABLE = ("render_mode", "metadata")


class Slots:
    """Gets, sets and calls attributes by slot. What a slot does not have of its own, it shares with `host`.

    Args:
        host: The environment that the user holds.
        envs: The vector environment that plays its games, which may be the same.
    """

    def __init__(self, host: Any, envs: Any) -> None:
        self._host = host
        self._envs = envs
        self._set: dict[str, dict[int, Any]] = {}

    def get(self, name: str, rows: Sequence[int]) -> list[Any]:
        if name in self._set:
            if missing := [row for row in rows if row not in self._set[name]]:
                raise AttributeError(f"slot {missing[0]} has no attribute {name!r}")
            return [self._set[name][row] for row in rows]
        if name in _OWN:
            return [_OWN[name](self._envs, row) for row in rows]
        owner = self._host if hasattr(self._host, name) else self._envs
        return [getattr(owner, name)] * len(rows)

    def set(self, name: str, rows: Sequence[int], values: Sequence[Any]) -> None:
        alike = self._are_all(rows) and all(value is values[0] for value in values)
        built_in = name in _OWN or (name not in self._set and hasattr(self._envs, name))
        if built_in and name not in _SETTABLE:
            raise ValueError(
                f"{name} cannot be set on the slots of a batch: give it when making or resetting it"
            )
        if built_in and not alike:
            raise ValueError(f"the games of this batch share {name}: set one for all of them")
        if not built_in:
            self._set.setdefault(name, {}).update(zip(rows, values, strict=True))
        if alike:
            setattr(self._host, name, values[0])

    def call(self, name: str, rows: Sequence[int], *args: Any, **kwargs: Any) -> list[Any]:
        """Call each slot's method. One that belongs to the whole batch is called once, for all the slots."""
        if name in _OF_THE_BATCH:
            raise ValueError(f"the slots of a batch {name} together: call {name}() on the batch itself")
        if name == "action_masks":
            return list(self._envs.action_masks(*args, **kwargs)[list(rows)])
        if name in self._set or name == "render":
            return [method(*args, **kwargs) for method in self.get(name, rows)]
        if not self._are_all(rows):
            raise ValueError(f"{name} acts on the whole batch: call it without indices")
        return [getattr(self._host, name)(*args, **kwargs)] * len(rows)

    def _are_all(self, rows: Sequence[int]) -> bool:
        return len(set(rows)) == self._envs.num_envs
