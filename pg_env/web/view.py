"""A game in progress, as the people at the screen may see it."""

from typing import Any

from pg_env.games.events import Event, events_of
from pg_env.games.game import Game
from pg_env.web.folder import version_of
from pg_env.web.log import Log, Row
from pg_env.web.panel import ending_of
from pg_env.web.picking import Picking
from pg_env.web.players import people_in
from pg_env.web.table import frame_of, pieces_placed, table_of
from pg_env.web.table_view import TableView

LISTED_MOVES = 240


def view(game: Game, seat: int | None = None) -> dict[str, Any]:
    """Describe a game. Where people share a screen and hide their money, `seat` says who is looking."""
    people = people_in(game)
    is_hidden = game.raw.setup.options.hidden_money and game.to_move is not None
    viewer = None
    if len(people) == 1:
        viewer = people[0]
    elif game.to_move in people and (seat == game.to_move or not is_hidden):
        viewer = game.to_move
    position = TableView(game, viewer)
    own = [game.to_move] if game.to_move in people else people
    events = _latest_events(game)
    known_purses = [i for i in range(game.players) if position.companies[i].money is not None]
    log = Log(position, known_purses).rows(events)
    return table_of([position]) | {
        "version": version_of(game),
        "people": people,
        "toMove": game.to_move,
        "frame": frame_of(position),
        "newPieces": pieces_placed(position.setup, _since_building(events, own)),
        "log": log,
        "seen": _rows_seen(log, own),
        "aids": aids_of(game),
        "mayUndo": game.to_move is not None and any(mover in people for mover, _ in game.history()),
        "turn": Picking(game).describe() if viewer is not None and viewer == game.to_move else None,
        "ending": str(ending_of(position)) if game.to_move is None else None,
    }


def aids_of(game: Game) -> dict[str, int]:
    return {kind: sum(counts) for kind, counts in game.aids.items()}


def _latest_events(game: Game) -> list[Event]:
    """Return the events of the last rounds, from the start of a phase."""
    since = max(game.raw.decisions - LISTED_MOVES, 0)
    events = events_of(game.raw, since)
    if not since:
        return events
    first = next((i for i, event in enumerate(events) if event["phase"] != events[0]["phase"]), 0)
    return events[first:]


def _since_building(events: list[Event], own: list[int]) -> list[Event]:
    """Return what the others have done since these seats last had their turn to build."""
    turns = [i for i, event in enumerate(events) if event["seat"] in own and event["phase"] == "building"]
    return events[turns[-1] + 1 :] if turns else events


def _rows_seen(log: list[Row], own: list[int]) -> int:
    """Count the rows up to the last decision of these seats. How an auction ended is still news."""
    for i in reversed(range(len(log))):
        if any(row.get("isDecision") and row["seat"] in own for row in log[i].get("bids", [log[i]])):
            return i if "bids" in log[i] else i + 1
    return 0
