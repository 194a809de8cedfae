"""The options of a game, and the checks on what callers pass in."""

import numbers
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from pg_env.components.board import Board
from pg_env.components.checks import zones
from pg_env.components.files import fold
from pg_env.components.limits import MAX_ROUNDS
from pg_env.components.rule_sets import PROMOS, RULE_SETS


@dataclass(frozen=True)
class Options:
    areas: tuple[str, ...] | None = None
    promos: tuple[str, ...] = ()
    starting_cities: bool = False
    max_rounds: int = 100
    bids: str = "ladder"
    hidden_money: bool = False


def check_int(name: str, value: object, low: int, high: int | None = None) -> int:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    choices = f"of {low} or more" if high is None else f"from {low} to {high}"
    raise ValueError(f"{name} must be a whole number {choices}, not {value!r:.60}")


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r:.60}")
    return bool(value)


def check_choice(name: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or fold(value) not in choices:
        raise ValueError(f"unknown {name} {value!r:.60}: choose from {', '.join(choices)}")
    return fold(value)


def check_seed(seed: object) -> int:
    """A run's seed as the kernels take it. None draws a fresh one."""
    if seed is None:
        return secrets.randbits(63)
    rest, folded = check_int("seed", seed, 0), 0
    while rest:
        rest, low = divmod(rest, 1 << 63)
        folded = (folded * 0x9E3779B97F4A7C15 + low) % (1 << 63)
    return folded


def check_list(name: str, value: object) -> list[Any]:
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise ValueError(f"{name} must be a list, not {value!r:.60}")
    return list(value)


def check_areas(board: Board, players: int, areas: object) -> tuple[str, ...]:
    chosen = tuple(sorted(check_choice("area", area, board.areas) for area in check_list("areas", areas)))
    valid = zones(board, players)
    if chosen in valid:
        return chosen
    if len(set(chosen)) != len(chosen) or len(chosen) != len(valid[0]):
        cause = f"{players} players play on {len(valid[0])} different area(s)"
    elif not set(board.required_areas) <= set(chosen):
        cause = f"every game is played on {', '.join(board.required_areas)}"
    else:
        cause = "they must be connected, with enough cities to end the game"
    choices = "; ".join(", ".join(zone) for zone in valid[:24])
    raise ValueError(f"areas {list(chosen)} cannot be played: {cause}. Choose from: {choices}")


def check_options(board: Board, players: int, given: dict[str, Any]) -> Options:
    defaults = {field.name: field.default for field in fields(Options)}
    for name in given.keys() - defaults.keys():
        raise ValueError(f"unknown option {name!r}: choose from {', '.join(defaults)}")
    given = defaults | given
    promos = given["promos"]
    if isinstance(promos, str):
        promos = PROMOS if fold(promos) == "all" else [promos]
    named = [] if promos is None else check_list("promos", promos)
    promos = [check_choice("promo card", name, PROMOS) for name in named]
    if len(set(promos)) < len(promos):
        raise ValueError(f"promos names a card twice: choose each of {', '.join(PROMOS)} at most once")
    options = Options(
        areas=None if given["areas"] is None else check_areas(board, players, given["areas"]),
        promos=tuple(name for name in PROMOS if name in promos),
        starting_cities=check_flag("starting_cities", given["starting_cities"]),
        max_rounds=check_int("max_rounds", given["max_rounds"], 1, MAX_ROUNDS),
        bids=check_choice("bids option", given["bids"], ("ladder", "all")),
        hidden_money=check_flag("hidden_money", given["hidden_money"]),
    )
    for name, what in (("promos", "promo cards"), ("starting_cities", "default starting cities")):
        if getattr(options, name) and not getattr(board.rule_set, name):
            having = ", ".join(variant for variant, rules in RULE_SETS.items() if getattr(rules, name))
            raise ValueError(f"{name}: the {board.rules} rules have no {what}; these have: {having}")
    return options
