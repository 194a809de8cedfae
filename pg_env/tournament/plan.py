"""Everything that decides a tournament's results, made from the caller's arguments."""

import math
import numbers
from dataclasses import dataclass, replace
from typing import Any

from pg_env.components.loader import is_one_variant, origin
from pg_env.engine.setup import Setup, make_setup
from pg_env.support.checks import check_flag, check_int, check_list, check_seed
from pg_env.tournament.entrants import Entrant, enter, free_name
from pg_env.tournament.schedule import Schedule

MAX_GAMES = 10**12
MAX_TIME_LIMIT = 10**6
MAX_RETRIES = 1000
MAX_CROSS_PLAY = 64  # entrants, since a deal of all their tables is played and counted in one piece


@dataclass(frozen=True)
class Plan(Schedule):
    """A schedule, with the game that each variant is and the agent that each entrant is."""

    setups: tuple[Setup, ...]
    entrants: tuple[Entrant, ...]


def make_plan(
    agents: Any,
    variant: Any,
    players: Any,
    options: dict[str, Any],
    *,
    games: Any,
    seed: Any,
    time_limit: Any,
    records: Any,
    retries: Any,
    fresh_deals: Any,
    cross_play: Any,
) -> Plan:
    """Check the arguments of `run_tournament`, and return their plan."""
    setups = _setups(variant, players, options)
    is_number = isinstance(time_limit, numbers.Real) and not isinstance(time_limit, bool)
    if time_limit is not None and not (is_number and 0 < time_limit <= MAX_TIME_LIMIT):
        raise ValueError(
            f"time_limit must be more than 0 and at most {MAX_TIME_LIMIT} seconds, not {time_limit!r:.60}"
        )
    entrants, entries = enter(agents)
    first, games = next(iter(setups.values())), check_int("games", games, 1, MAX_GAMES)
    plan = Plan(
        variants=tuple(setups),
        names=tuple(entrant.name for entrant in entrants),
        entries=tuple(entries),
        players=first.players,
        options=first.changed_options(),
        deals=math.ceil(games / first.players),
        seed=check_seed(seed),
        time_limit=time_limit and float(time_limit),
        records=check_flag("records", records),
        retries=check_int("retries", retries, 0, MAX_RETRIES),
        fresh_deals=check_flag("fresh_deals", fresh_deals),
        cross_play=check_flag("cross_play", cross_play),
        setups=tuple(setups.values()),
        entrants=tuple(entrants),
    )
    if not plan.cross_play:
        return replace(plan, deals=max(plan.deals, math.ceil(len(entries) / plan.players)))
    if not 2 <= len(entrants) <= MAX_CROSS_PLAY:
        raise ValueError(f"cross-play takes 2 to {MAX_CROSS_PLAY} different agents, not {len(entrants)}")
    return plan


def _setups(variant: Any, players: Any, options: dict[str, Any]) -> dict[str, Setup]:
    setups: dict[str, Setup] = {}
    given = set()
    for one in [variant] if is_one_variant(variant) else check_list("variant", variant):
        setup, name = make_setup(one, players, options), origin(one)
        if (name, setup) not in given:  # Two boards given as dicts may have one name.
            given.add((name, setup))
            setups[free_name(name, set(setups))] = setup
    if not setups:
        raise ValueError("variant must name at least one variant")
    return setups
