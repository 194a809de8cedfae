"""The options of a game."""

import json
from dataclasses import dataclass, fields
from typing import Any

from pg_env.components.board import Board
from pg_env.components.limits import MAX_LINKS, MAX_ROUNDS
from pg_env.components.overrides import NO_OVERRIDES, overrides_text
from pg_env.components.rule_conflicts import check_promos, check_starting_cities
from pg_env.components.rule_sets import PROMOS
from pg_env.components.zones import zones
from pg_env.support.checks import check_choice, check_flag, check_int, check_list
from pg_env.support.folding import fold

LONGEST_LIST = MAX_LINKS  # Of the lists in the options and the deal, Outpost's link costs are the longest.

Zone = tuple[str, ...]


@dataclass(frozen=True)
class Options:
    """The keyword arguments that every way of starting a game takes."""

    areas: Zone | None = None
    promos: tuple[str, ...] = ()
    starting_cities: bool = False
    max_rounds: int = 100
    bids: str = "ladder"
    hidden_money: bool = False
    overrides: str = NO_OVERRIDES  # They are kept as JSON text, which can be hashed.

    def changed(self) -> dict[str, Any]:
        """Return the options that are not at their defaults, as plain data."""
        values = {name: value for name, value in vars(self).items() if value != getattr(Options, name)}
        plain = {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}
        if "overrides" in plain:
            plain["overrides"] = json.loads(self.overrides)
        return plain


def check_areas(board: Board, players: int, areas: object, valid: list[Zone]) -> Zone:
    """Return the areas in order, if they are one of the board's valid zones for so many players."""
    named = check_list("areas", areas, LONGEST_LIST)
    all_areas = board.areas
    chosen = tuple(sorted(check_choice("area", area, all_areas) for area in named))
    if chosen in valid:
        return chosen
    if len(set(chosen)) != len(chosen) or len(chosen) != len(valid[0]):
        cause = f"{players} players play on {len(valid[0])} different area(s)"
    elif not set(board.required_areas) <= set(chosen):
        cause = f"every game is played on {', '.join(board.required_areas)}"
    else:
        cause = "their own links must join all their cities, with enough cities to end the game"
    choices = "; ".join(", ".join(zone) for zone in valid[:24])
    raise ValueError(f"areas {list(chosen)} cannot be played: {cause}. Choose from: {choices}")


def check_options(board: Board, players: int, given: dict[str, Any]) -> Options:
    defaults = {field.name: field.default for field in fields(Options)}
    for name in given:
        if name not in defaults:
            raise ValueError(f"unknown option {name!r}: choose from {', '.join(defaults)}")
    given = defaults | {"overrides": None} | given
    promos = _check_promo_names(given["promos"])
    areas = given["areas"]
    if areas is not None:
        areas = check_areas(board, players, areas, zones(board, players))
    options = Options(
        areas=areas,
        promos=promos,
        starting_cities=check_flag("starting_cities", given["starting_cities"]),
        max_rounds=check_int("max_rounds", given["max_rounds"], 1, MAX_ROUNDS),
        bids=check_choice("bids option", given["bids"], ("ladder", "all")),
        hidden_money=check_flag("hidden_money", given["hidden_money"]),
        overrides=overrides_text(given["overrides"]),
    )
    if options.promos:
        _check_edition(board, board.rule_set.has_promos, "promos", "promo cards")
        check_promos(board)
    if options.starting_cities:
        _check_edition(
            board, board.rule_set.has_starting_cities, "starting_cities", "default starting cities"
        )
        check_starting_cities(board)
    return options


def _check_promo_names(promos: object) -> tuple[str, ...]:
    if promos is None:
        return ()
    if isinstance(promos, str):
        promos = PROMOS if fold(promos) == "all" else [promos]
    named = [check_choice("promo card", name, PROMOS) for name in check_list("promos", promos, LONGEST_LIST)]
    if len(set(named)) < len(named):
        raise ValueError(f"promos names a card twice: choose each of {', '.join(PROMOS)} at most once")
    return tuple(name for name in PROMOS if name in named)


def _check_edition(board: Board, has_option: bool, option: str, what: str) -> None:
    if not has_option:
        raise ValueError(
            f"{option}: the rules of {board.name} have no {what}; the Recharged and 2004 editions have them"
        )
