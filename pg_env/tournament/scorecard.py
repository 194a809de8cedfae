"""The standard scorecard: one agent against fixed opponents, on fixed boards and deals."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pg_env._version import __version__
from pg_env.components.names import variant_name
from pg_env.engine.setup import RULES_REVISION
from pg_env.support.checks import check_list
from pg_env.support.folding import fold
from pg_env.support.locks import lock_folder
from pg_env.support.notice import one_compiling_notice
from pg_env.support.signals import sigterm_as_interrupt
from pg_env.tournament.cards import CARD_FILE, read_card, write_card
from pg_env.tournament.entrants import Entrant, enter, free_name
from pg_env.tournament.plans import Plan, Request, make_plan, setups_by_name
from pg_env.tournament.referee import CannotPlay
from pg_env.tournament.run import Venue, check_out, play, play_into
from pg_env.tournament.settings import check_same, settings_of, settings_to_go_on
from pg_env.tournament.statistics import wilson_interval
from pg_env.tournament.summary import Summary

SUITE = 1  # A change to the matches, the seed, the rules or an opponent's play takes the next number.
GAMES = 600
_SEED = 2_000_003
_OPPONENT = "scorecard_opponent"

Entry = dict[str, Any]  # a match with its result, or with the `cause` for which it was not played


class Match(NamedTuple):
    """The agent has one seat, and copies of the opponent have the others."""

    opponent: str
    board: str
    players: int
    options: dict[str, Any]


_TABLES: list[tuple[str, int, dict[str, Any]]] = [
    ("germany", 4, {}),
    ("germany", 2, {}),
    ("germany", 6, {}),
    ("germany", 4, {"promos": "all", "starting_cities": True, "hidden_money": True}),
    ("usa", 3, {}),
    ("europe", 5, {}),
    ("manhattan", 4, {}),
    ("france", 4, {}),
    ("outpost", 4, {}),
]
MATCHES = [
    Match("greedy", *_TABLES[0]),
    *(Match(opponent, *table) for opponent in ("heuristic", "champion-1") for table in _TABLES),
]
_BOARDS = list(dict.fromkeys(match.board for match in MATCHES))
_OPPONENTS = list(dict.fromkeys(match.opponent for match in MATCHES))


def evaluate(
    agent: Any,
    games: int = GAMES,
    workers: int | None = None,
    progress: bool = False,
    *,
    out: str | os.PathLike[str] | None = None,
    retries: int = 0,
    only: str | Sequence[str] | None = None,
) -> dict[str, Any]:
    """Play the standard suite, and return what `pg-env evaluate --json` prints.

    A card with other `games`, with `retries` or with `only` some matches is not `standard`, and has these
    settings as its `differences`.

    Args:
        agent: Any agent that a tournament takes. Its file is read once, for all the matches.
        games: For each match.
        workers: By default, one for each core. The results do not depend on it.
        progress: Name each match on standard error as it begins.
        out: A folder that takes a tournament's folder for each match, and a card of all that are finished
            there. The same call carries on from it.
        retries: How often, for each move, an agent whose answer is refused is told why and asked again.
        only: Boards and opponents of the suite. It plays the matches on those boards against those opponents.
    """
    request = Request(games, retries=retries, fresh_deals=True)
    venue = Venue(workers, progress=progress)
    folder = check_out(out)
    names = _check_only(only)
    numbers = _matches_named(names)
    entries: dict[int, Entry] = {}  # by the match's number
    with sigterm_as_interrupt(), one_compiling_notice(), ExitStack() as stack:
        (entrant,) = enter([agent])
        if folder:
            stack.enter_context(lock_folder(folder, f"{folder} is in use: wait for it, or choose another"))
            _check_folder(folder, entrant, request)
            entries = _stored_entries(folder)
        for place, number in enumerate(numbers, 1):
            match = MATCHES[number]
            if progress:
                print(f"{place} of {len(numbers)}: {match.opponent} on {match.board}", file=sys.stderr)
            entries[number] = _play_match(number, entrant, request, venue, folder)
            so_far = _card(entrant, request, names, entries)
            if folder and so_far["matches"]:
                write_card(folder, so_far)
    card = _card(entrant, request, names, {number: entries[number] for number in numbers})
    if not card["matches"]:
        raise ValueError(f"it can play none of the scorecard's games: {card['cannot_play'][0]['cause']}")
    return card


def _play_match(number: int, entrant: Entrant, request: Request, venue: Venue, folder: Path | None) -> Entry:
    plan = _plan(number, entrant, request)
    try:
        summary = play_into(_subfolder(folder, number), plan, venue) if folder else play(plan, venue)
    except CannotPlay as refusal:
        return MATCHES[number]._asdict() | {"cause": str(refusal)}
    return _figures(MATCHES[number], summary)


def _stored_entries(folder: Path) -> dict[int, Entry]:
    """Return what the folder's card says of each match. A result counts only while its games are there."""
    try:
        card = read_card(folder)
    except ValueError:  # It follows from the matches' folders, and is written anew.
        return {}
    entries = {}
    for entry in card["matches"] + card["cannot_play"]:
        match = Match(*(entry[field] for field in Match._fields))
        if match in MATCHES:
            number = MATCHES.index(match)
            if "cause" in entry or (_subfolder(folder, number) / "settings.json").exists():
                entries[number] = entry
    return entries


def _check_only(only: object) -> list[str]:
    """Return the boards and opponents that `only` names, as the matches spell them."""
    if only is None:
        return []
    choices = [*_BOARDS, *_OPPONENTS]
    given = [only] if isinstance(only, str) else check_list("only", only, 100)
    if not given:
        raise ValueError(f"only names nothing: choose from {', '.join(choices)}")
    names = []
    for one in given:
        name = variant_name(one) or fold(str(one))
        if name not in choices:
            raise ValueError(f"only: the suite has no {one!r:.60}: choose from {', '.join(choices)}")
        names.append(name)
    return [name for name in choices if name in names]


def _matches_named(names: list[str]) -> list[int]:
    boards = [name for name in names if name in _BOARDS] or _BOARDS
    opponents = [name for name in names if name in _OPPONENTS] or _OPPONENTS
    numbers = [n for n, match in enumerate(MATCHES) if match.board in boards and match.opponent in opponents]
    if not numbers:
        raise ValueError(f"only: the suite has no match of {' and '.join(names)}")
    return numbers


def _plan(number: int, entrant: Entrant, request: Request) -> Plan:
    match = MATCHES[number]
    (opponent,) = enter({free_name(_OPPONENT, {entrant.name}): match.opponent})
    seats = [entrant] + [opponent] * (match.players - 1)
    setups = setups_by_name(match.board, match.players, match.options)
    return make_plan(seats, setups, replace(request, seed=_SEED + number), None)


def _subfolder(folder: Path, number: int) -> Path:
    match = MATCHES[number]
    return folder / f"{number + 1:02}-{match.opponent}-{match.board}"


def _check_folder(folder: Path, entrant: Entrant, request: Request) -> None:
    """Refuse a folder that holds anything but this agent's matches, before one more is played."""
    subfolders = [_subfolder(folder, number) for number in range(len(MATCHES))]
    has_strangers_card = (folder / CARD_FILE).exists() and not any(map(Path.exists, subfolders))
    if has_strangers_card or (folder / "settings.json").exists():
        raise ValueError(f"{folder} holds other results than a scorecard's matches: choose another folder")
    for number, subfolder in enumerate(subfolders):
        stored = settings_to_go_on(subfolder)
        if stored:
            plan = _plan(number, entrant, request)
            check_same(subfolder, stored, settings_of(plan), plan)


def _figures(match: Match, summary: Summary) -> Entry:
    own = summary["agents"][0]
    figures = match._asdict() | {
        "games": summary["games"],
        "chance": 1 / match.players,
        "win_rate": own["win_rate"],
        "interval": wilson_interval(own["win_rate"], summary["games"]),
    }
    return figures | {key: own[key] for key in ("truncated", "forfeits", "retries") if key in own}


def _card(entrant: Entrant, request: Request, only: list[str], entries: dict[int, Entry]) -> dict[str, Any]:
    differences: dict[str, Any] = {}
    if request.games != GAMES:
        differences["games"] = request.games
    if request.retries:
        differences["retries"] = request.retries
    if len(entries) < len(MATCHES):
        if sorted(entries) == _matches_named(only):
            differences["only"] = only
        else:
            differences["unplayed"] = len(MATCHES) - len(entries)
    card: dict[str, Any] = {"suite": SUITE, "standard": not differences}
    if differences:
        card["differences"] = differences
    in_order = [entries[number] for number in sorted(entries)]
    return card | {
        "version": __version__,
        "rules_revision": RULES_REVISION,
        "agent": entrant.name,
        "matches": [entry for entry in in_order if "cause" not in entry],
        "cannot_play": [entry for entry in in_order if "cause" in entry],
    }
