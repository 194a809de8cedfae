"""From what a caller asks for to the plan of a tournament, and the shards in which it is played."""

import math
import secrets
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from pg_env.agents.base import Bot
from pg_env.components.loader import origin
from pg_env.components.names import expand_variants, is_one_variant
from pg_env.engine.chance import SEED_BITS
from pg_env.engine.setup import Setup, make_setup
from pg_env.support.checks import check_flag, check_int, check_list, check_seed, is_number
from pg_env.support.files import validate
from pg_env.support.structs import Array
from pg_env.tournament.entrants import Entrant, Source, free_name, searches
from pg_env.tournament.schedule import Schedule, count_tables

MAX_GAMES = 10**12
MAX_SECONDS = 10**6
MAX_RETRIES = 1000
MAX_VARIANTS = 5000
MAX_USERS_IN_SHARD = 64  # Each has a process for as long as the shard is played.


class Plan(NamedTuple):
    """A schedule, with the game that each variant is and the agent that each name is.

    Attributes:
        drawn_seed: The seed of the games of users' code, if the caller did not choose it.
        needs_chooser: Whether it is refused unless an entrant can be asked again.
    """

    schedule: Schedule
    setups: list[Setup]
    entrants: list[Entrant]
    drawn_seed: int | None
    needs_chooser: bool = False

    def sources(self) -> list[Source]:
        """Return the users' files that the entrants have used so far."""
        return [
            Source(entrant.name, path, digest)
            for entrant in self.entrants
            for path, digest in list(entrant.sources.items())
        ]

    def note_sources(self, sources: list[Source]) -> None:
        """Take note of the files that the entrants have used, perhaps on another machine."""
        by_name = {entrant.name: entrant for entrant in self.entrants}
        for name, path, digest in sources:
            by_name[name].note_source(path, digest)


@dataclass
class Request:
    """The arguments of `run_tournament` that decide its games, checked. A `seed` of "auto" is left open."""

    games: int
    seed: int | Literal["auto"] | None = "auto"
    records: bool = False
    time_limit: float | None = None
    time_bank: float | None = None
    retries: int = 0
    fresh_deals: bool | None = None
    cross_play: bool = False

    def __post_init__(self) -> None:
        self.games = check_int("games", self.games, 1, MAX_GAMES)
        self.records = check_flag("records", self.records)
        self.time_limit = _check_seconds("time_limit", self.time_limit)
        self.time_bank = _check_seconds("time_bank", self.time_bank)
        self.retries = check_int("retries", self.retries, 0, MAX_RETRIES)
        self.cross_play = check_flag("cross_play", self.cross_play)
        if self.fresh_deals is not None:
            self.fresh_deals = check_flag("fresh_deals", self.fresh_deals)
        if self.seed is not None and not (isinstance(self.seed, str) and self.seed == "auto"):
            self.seed = check_seed(self.seed)


def _check_seconds(name: str, value: Any) -> float | None:
    if value is None:
        return None
    if not (is_number(value) and 0 < value <= MAX_SECONDS):
        raise ValueError(f"{name} must be more than 0 and at most {MAX_SECONDS} seconds, not {value!r:.60}")
    return float(value)


def setups_by_name(variant: Any, players: Any, options: dict[str, Any]) -> dict[str, Setup]:
    """Return the game of each variant, under the name that the summary gives it."""
    listed = [variant] if is_one_variant(variant) else check_list("variant", variant, MAX_VARIANTS)
    setups: dict[str, Setup] = {}
    names: set[str] = set()
    given = set()
    for one in expand_variants(listed, MAX_VARIANTS):
        setup = make_setup(one, players, options)
        if (origin(one), setup) not in given:  # Two boards given as dicts may have one name.
            given.add((origin(one), setup))
            name = free_name(origin(one), names)
            names.add(name)
            setups[name] = setup
    if not setups:
        raise ValueError("variant must name at least one variant")
    return setups


def make_plan(
    listed: list[Entrant], setups: dict[str, Setup], request: Request, stored: Schedule | None
) -> Plan:
    """Return the plan. What the request leaves open is as in the stored tournament, or else safe."""
    first = next(iter(setups.values()))
    agents = [entrant.name for entrant in listed]
    users = [entrant.name for entrant in listed if entrant.agent is None]
    if stored is None:
        _check_seats(agents, first.players, request)
    unpaired = _unpaired(users, request, stored)
    seed, unpaired_seed = _seeds(users, unpaired, request, stored)
    fields = {
        "agents": agents,
        "variants": list(setups),
        "players": first.players,
        "options": first.changed_options(),
        "games": len(setups) * _games_of_variant(agents, first.players, request),
        "seed": seed,
        "time_limit": request.time_limit,
        "time_bank": request.time_bank,
        "records": request.records,
        "retries": request.retries,
        "fresh_deals": _is_fresh(request, stored),
        "cross_play": request.cross_play,
        "joined": _joined(agents, stored) if request.cross_play else [],
        "unpaired": unpaired,
        "unpaired_seed": unpaired_seed,
    }
    is_drawn = bool(users) and not isinstance(request.seed, int)
    return Plan(
        schedule=validate(Schedule, fields),
        setups=list(setups.values()),
        entrants=list(dict.fromkeys(listed)),
        drawn_seed=(unpaired_seed or seed) if is_drawn else None,
    )


def _check_seats(agents: list[str], players: int, request: Request) -> None:
    name, seats = Counter(agents).most_common(1)[0]
    if request.cross_play:
        if seats > 1:
            raise ValueError(f"cross-play seats each entrant itself, so list {name} only once")
    elif request.fresh_deals is False and (seats >= players or seats == len(agents)):
        raise ValueError("one entrant may fill a table, and would play each paired deal the same way")


def _games_of_variant(agents: list[str], players: int, request: Request) -> int:
    if request.cross_play:
        return math.ceil(request.games / players) * count_tables(len(set(agents)), players) * players
    return math.ceil(max(request.games, len(agents)) / players) * players


def _joined(agents: list[str], stored: Schedule | None) -> list[str]:
    earlier = [name for name in stored.joined if name in agents] if stored else []
    return list(dict.fromkeys(earlier + agents))


def _is_fresh(request: Request, stored: Schedule | None) -> bool:
    if request.fresh_deals is not None:
        return request.fresh_deals
    return stored.fresh_deals if stored else True


def _unpaired(users: list[str], request: Request, stored: Schedule | None) -> list[str]:
    """Return the entrants that could learn a deck, unless the caller has chosen to pair their deals."""
    if request.fresh_deals is False:
        return []
    if stored:
        users = [name for name in users if name in stored.unpaired or name not in stored.names]
    return sorted(set(users))


def _seeds(
    users: list[str], unpaired: list[str], request: Request, stored: Schedule | None
) -> tuple[int, int | None]:
    """Return the seed, and that of the unpaired games if it is another. No user's code may guess its own."""
    drawn = secrets.randbits(SEED_BITS)
    unpaired_seed = stored.unpaired_seed if stored else None
    if isinstance(request.seed, int):
        return request.seed, unpaired_seed
    if stored is None and (users or request.seed is None):
        return drawn, None
    if stored is None:
        return 0, None
    if unpaired and not stored.unpaired:
        return stored.seed, drawn
    return stored.seed, unpaired_seed


def shards_of(plan: Plan, workers: int) -> Iterator[Array]:
    """Yield the numbers of the games that one worker plays in one piece. The entrants must have loaded."""
    schedule = plan.schedule
    step = _tables_in_shard(plan, workers) * schedule.players
    games_of_variant = schedule.deals * schedule.deal_size
    for first in range(0, schedule.games, games_of_variant):
        end = first + games_of_variant
        for start in range(first, end, step):
            yield schedule.numbers_of(np.arange(start, min(start + step, end)))


def _tables_in_shard(plan: Plan, workers: int) -> int:
    players = plan.schedule.players
    tables = plan.schedule.games // players
    users = sum(entrant.agent is None for entrant in plan.entrants)
    if any(searches(entrant.agent) or not entrant.plays_batches for entrant in plan.entrants):
        return min(max(tables // 256, 1), 8)
    if users:  # An entrant's module lasts for a shard, so the number of workers has no say in it.
        most = 64 if users <= MAX_USERS_IN_SHARD else MAX_USERS_IN_SHARD // players
        return min(max(tables // 32, 8), most)
    if all(isinstance(entrant.agent, Bot) for entrant in plan.entrants):
        return 256
    return min(math.ceil(tables / workers), 128)
