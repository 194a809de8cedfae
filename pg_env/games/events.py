"""What happened in a game, as the rules note it while the game is replayed."""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from pg_env.engine.classic.state import NORTH
from pg_env.engine.events import (
    EVENT_COLUMNS,
    EVENT_KINDS,
    EVENT_PHASES,
    NO_MOVE_BEHIND,
    ORDER_BITS,
    TO_BOX,
    TO_UNDER,
)
from pg_env.engine.moves import count_of
from pg_env.engine.replay import event_rows, seats_and_texts
from pg_env.engine.setup import Setup
from pg_env.engine.state import NOBODY
from pg_env.engine.words import OUTPOST_CARD, SPACES, VERBS
from pg_env.games.outcomes import tie_break
from pg_env.games.raw_game import RawGame
from pg_env.support.structs import Array

Event = dict[str, Any]
Reader = Callable[[int], Any]


def events_of(game: RawGame, since: int = 0) -> list[Event]:
    """Return a game's events, from those of move number `since` on."""
    events = _as_dicts(game.setup, event_rows_of(game, since))
    if end := end_event(game):
        events.append(end)
    for forfeit in game.forfeits:
        if forfeit.decision + 1 >= since:
            _insert_forfeit(game, events, forfeit.decision, {"seat": forfeit.seat, "cause": forfeit.cause})
    return events


def event_rows_of(game: RawGame, since: int = 0) -> Array:
    """Return a row of integers for each event that the rules note, which leaves out forfeits and the end.

    engine/events.py names the columns, and says for each kind what its numbers mean.
    """
    setup = game.setup
    moves = game.moves()
    start = game.laid_out_again()
    opening = start.forced_move()
    parts = [np.empty((0, EVENT_COLUMNS), np.int32)]
    if opening is not None:
        rows = event_rows(setup, start.states, [opening], 0)
        if since == 0:
            parts.append(rows)
    # The replay pauses wherever money was made up, and where the events that are wanted begin.
    skipped = min(max(since - 1, 0), len(moves))
    pauses = sorted({0, skipped, len(moves), *(guess.decision for guess in game.guesses)})
    for first, stop in pairwise(pauses):
        game.repeat_guesses(start.states, first)
        if first < skipped:
            seats_and_texts(setup, start.states, moves[first:stop])
        else:
            parts.append(event_rows(setup, start.states, moves[first:stop], first + 1))
    return np.concatenate(parts)


@lru_cache(maxsize=64)
def readers_of(setup: Setup) -> dict[str, Reader]:
    """Return for each key of an event the function that turns its number into its value."""

    def tokens(packed: int) -> dict[str, int]:
        sign = -1 if packed < 0 else 1
        counts = {name: sign * count_of(abs(packed), fuel) for fuel, name in enumerate(setup.fuel_names)}
        return {name: count for name, count in counts.items() if count}

    def order(packed: int) -> list[int]:
        return [packed >> ORDER_BITS * turn & (1 << ORDER_BITS) - 1 for turn in range(setup.players)]

    names: dict[str, Any] = {
        "card": setup.card_names,
        "city": [*setup.city_names, OUTPOST_CARD],
        "fuel": setup.fuel_names,
        "decision": VERBS,
        "site": SPACES,
        "space": SPACES,
        "to": {TO_BOX: "box", TO_UNDER: "under"},
        "market": {NORTH: "north"},
    }
    readers: dict[str, Reader] = {key: int for kind in EVENT_KINDS for key in kind.keys}
    readers |= {key: values.__getitem__ for key, values in names.items()}
    return readers | {"tokens": tokens, "order": order}


def _as_dicts(setup: Setup, rows: Array) -> list[Event]:
    readers = readers_of(setup)
    events = []
    for kind, seat, first, second, money, _, forced, move, round_number, phase in rows.tolist():
        name, keys, pays, _ = EVENT_KINDS[kind]
        event = {
            "move": move,
            "round": round_number,
            "phase": EVENT_PHASES[phase],
            "kind": name,
            "seat": None if seat == NOBODY else seat,
        }
        if keys:
            event[keys[0]] = readers[keys[0]](first)
        if len(keys) > 1:
            event[keys[1]] = readers[keys[1]](second)
        if pays:
            event["money"] = money
        if forced != NO_MOVE_BEHIND:
            event["forced"] = forced == 1
        events.append(event)
    return events


def _insert_forfeit(game: RawGame, events: list[Event], decision: int, details: Event) -> None:
    """Put a forfeit before the first move that was made for its seat, or else before the end."""
    at = bisect_left(events, decision + 1, key=itemgetter("move"))
    while at < len(events) and events[at]["kind"] == "forfeit":
        at += 1
    if at == len(events) and game.seat == NOBODY:
        at -= 1
    if at < len(events):
        when = {key: events[at][key] for key in ("move", "round", "phase")}
    else:
        s = game.states[0]
        when = {"move": decision, "round": int(s.round_number), "phase": EVENT_PHASES[s.phase]}
    events.insert(at, when | {"kind": "forfeit"} | details)


def end_event(game: RawGame) -> Event | None:
    """Return the last event of a game that is over."""
    result = game.result()
    if result is None:
        return None
    event = {"move": game.decisions, "round": result["rounds"], "phase": "over", "kind": "end", "seat": None}
    event |= {key: result[key] for key in result if key not in ("money", "rounds")}
    return event | {"elektro": result["money"], "tie_break": tie_break(result)}
