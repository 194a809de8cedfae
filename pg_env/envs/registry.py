"""The names under which Gymnasium and PettingZoo make the environments."""

from typing import Any

import gymnasium
import pettingzoo

from pg_env.components.names import BUILT_IN

# The arguments that each version of an id gives its environment, unless the caller gives others.
VERSIONS: dict[int, dict[str, Any]] = {
    0: {},
    1: {"observation": "choices", "reward": "shaped", "any_action": True},
}


def env_id(variant: str | None, version: int = 0) -> str:
    """Return the id of a built-in board, or for None the id that takes any board."""
    words = (variant or "custom").split("_")
    name = "".join(word.upper() if word in ("usa", "uk") else word.title() for word in words)
    return f"PowerGrid/{name}-v{version}"


def register() -> None:
    for version, defaults in VERSIONS.items():
        for variant in (*BUILT_IN, None):
            _register(env_id(variant, version), {"variant": variant, **defaults})


def _register(name: str, arguments: dict[str, Any]) -> None:
    gymnasium.register(
        name,
        entry_point="pg_env.envs.single_agent:PowerGridEnv",
        vector_entry_point="pg_env.envs.vector:PowerGridVectorEnv",
        kwargs=arguments,
        # The environment makes both checks itself, and a wrapper would hide `action_masks`.
        order_enforce=False,
        disable_env_checker=True,
    )
    if arguments["variant"] and hasattr(pettingzoo, "register"):
        pettingzoo.register("aec", name, "pg_env.envs.multi_agent:PowerGridAEC", kwargs=arguments)
        pettingzoo.register("parallel", name, "pg_env.envs.multi_agent:PowerGridParallel", kwargs=arguments)
