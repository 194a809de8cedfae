"""Power Grid as a reinforcement-learning environment. Only the names in `__all__` and `_LATE` are public."""

import importlib
from typing import Any

from pg_env._version import __version__
from pg_env.agents.opponents import OpponentPool
from pg_env.agents.simulation import simulate
from pg_env.agents.specs import make_agent
from pg_env.components.generator import generate_board
from pg_env.components.names import EXPANSIONS, VARIANTS
from pg_env.components.rule_sets import PROMOS
from pg_env.envs.multi_agent import PowerGridAEC as env
from pg_env.envs.multi_agent import PowerGridParallel as parallel_env
from pg_env.envs.registry import register as _register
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

# Imported on first use, because they are slow to import or need an extra: name -> (module, attribute).
_LATE: dict[str, tuple[str, str | None]] = {
    "PolicySearch": ("pg_env.agents.search", "PolicySearch"),
    "analyse": ("pg_env.agents.analysis", "analyse"),
    "demonstrations": ("pg_env.training.demonstrations", "demonstrations"),
    "evaluate": ("pg_env.tournament.scorecard", "evaluate"),
    "load_policy": ("pg_env.agents.policies.files", "load_policy"),
    "open_spiel": ("pg_env.open_spiel", None),
    "review": ("pg_env.agents.analysis", "review"),
    "run_tournament": ("pg_env.tournament.run", "run_tournament"),
    "sb3": ("pg_env.sb3", None),
    "train": ("pg_env.training.run", "train"),
}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'pg_env' has no attribute {name!r}")
    module, attribute = _LATE[name]
    found = importlib.import_module(module)
    return getattr(found, attribute) if attribute else found


_register()
