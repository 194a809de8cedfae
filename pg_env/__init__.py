"""Power Grid as a reinforcement-learning environment. Only the names in `__all__` and `_LATE` are public."""

import importlib
from typing import TYPE_CHECKING, Any

from pg_env._version import __version__
from pg_env.components.names import EXPANSIONS, VARIANTS
from pg_env.envs.registry import register as _register

if TYPE_CHECKING:
    from pg_env.agents.opponents import OpponentPool
    from pg_env.agents.simulation import simulate
    from pg_env.agents.specs import make_agent
    from pg_env.components.generator import generate_board
    from pg_env.components.rule_sets import PROMOS
    from pg_env.envs.multi_agent import PowerGridAEC as env
    from pg_env.envs.multi_agent import PowerGridParallel as parallel_env
    from pg_env.envs.self_play import SelfPlayEnv
    from pg_env.games.game import Game
    from pg_env.games.positions import Positions

__all__ = [
    "EXPANSIONS",
    "PROMOS",
    "VARIANTS",
    "Game",
    "OpponentPool",
    "Positions",
    "SelfPlayEnv",
    "__version__",
    "env",
    "generate_board",
    "make_agent",
    "parallel_env",
    "simulate",
]

# Each is imported on first use, so that a program or a command waits only for what it needs.
_LATE: dict[str, tuple[str, str | None]] = {
    "Game": ("pg_env.games.game", "Game"),
    "OpponentPool": ("pg_env.agents.opponents", "OpponentPool"),
    "PROMOS": ("pg_env.components.rule_sets", "PROMOS"),
    "PolicySearch": ("pg_env.agents.search", "PolicySearch"),
    "Positions": ("pg_env.games.positions", "Positions"),
    "SelfPlayEnv": ("pg_env.envs.self_play", "SelfPlayEnv"),
    "analyse": ("pg_env.agents.analysis", "analyse"),
    "demonstrations": ("pg_env.training.demonstrations", "demonstrations"),
    "env": ("pg_env.envs.multi_agent", "PowerGridAEC"),
    "evaluate": ("pg_env.tournament.scorecard", "evaluate"),
    "event_table": ("pg_env.games.event_table", "event_table"),
    "generate_board": ("pg_env.components.generator", "generate_board"),
    "load_policy": ("pg_env.agents.policies.files", "load_policy"),
    "make_agent": ("pg_env.agents.specs", "make_agent"),
    "open_spiel": ("pg_env.open_spiel", None),
    "parallel_env": ("pg_env.envs.multi_agent", "PowerGridParallel"),
    "review": ("pg_env.agents.analysis", "review"),
    "run_tournament": ("pg_env.tournament.run", "run_tournament"),
    "sb3": ("pg_env.sb3", None),
    "simulate": ("pg_env.agents.simulation", "simulate"),
    "train": ("pg_env.training.run", "train"),
}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'pg_env' has no attribute {name!r}")
    module, attribute = _LATE[name]
    found = importlib.import_module(module)
    globals()[name] = getattr(found, attribute) if attribute else found
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


_register()
