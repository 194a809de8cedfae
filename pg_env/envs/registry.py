"""The names under which Gymnasium and PettingZoo make the environments."""

import gymnasium
import pettingzoo

from pg_env.components.loader import BUILT_IN
from pg_env.encoding.floats.layout import VERSION


def env_id(variant: str | None) -> str:
    words = (variant or "custom").split("_")
    name = "".join("USA" if word == "usa" else word.title() for word in words)
    return f"PowerGrid/{name}-v{VERSION}"


def register() -> None:
    for variant in (*BUILT_IN, None):
        gymnasium.register(
            env_id(variant),
            entry_point="pg_env.envs.single_agent:PowerGridEnv",
            vector_entry_point="pg_env.envs.vector:PowerGridVectorEnv",
            kwargs={"variant": variant},
            # The environment makes both checks itself, and a wrapper would hide `action_masks`.
            order_enforce=False,
            disable_env_checker=True,
        )
        if variant and hasattr(pettingzoo, "register"):
            for form, name in (("aec", "PowerGridAEC"), ("parallel", "PowerGridParallel")):
                entry_point = f"pg_env.envs.multi_agent:{name}"
                pettingzoo.register(form, env_id(variant), entry_point, kwargs={"variant": variant})  # type: ignore[call-overload]
