"""The list of saved games, and each person's results against each agent."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pg_env.games.game import Game
from pg_env.render.words import printable, series
from pg_env.web.folder import Folder
from pg_env.web.opponents import title_of
from pg_env.web.players import PERSON, people_in, players_in


class _Meeting(NamedTuple):
    """Games count together if they have the same person, agent and marks."""

    person: str
    agent: str
    marks: tuple[str, ...]


def saved_games(folder: Folder) -> dict[str, Any]:
    """Describe the games, the latest first, and the results."""
    stamps = {file: file.stat() for file in folder.files().values()}
    games = []
    counts: dict[_Meeting, Counter[str]] = defaultdict(Counter)
    for file in sorted(stamps, key=lambda file: -stamps[file].st_mtime_ns):
        summary, meetings = _read(file, stamps[file].st_mtime_ns, stamps[file].st_size)
        games.append(summary)
        for meeting, outcome in meetings.items():
            counts[meeting].update(outcome)
    results = [{**meeting._asdict(), **counts[meeting]} for meeting in sorted(counts)]
    return {"folder": str(folder.path), "games": games, "results": results}


@lru_cache(maxsize=4096)
def _read(file: Path, modified: int, size: int) -> tuple[dict[str, Any], dict[_Meeting, dict[str, int]]]:
    """Return a file's summary and its meetings. They are kept until the file's time or size changes."""
    try:
        game = Game.load(file)
    except ValueError as error:
        return {"game": file.stem, "problem": str(error)}, {}
    summary = {
        "game": file.stem,
        "title": printable(game.raw.setup.board.name),
        "saved": modified // 10**6,
        "players": [player._asdict() for player in players_in(game)],
        "state": _state(game),
        "marks": [*_marks(game)],
        "isOver": game.to_move is None,
    }
    return summary, dict(_meetings(game))


def _state(game: Game) -> str:
    result = game.result()
    if result is None:
        return f"round {game.snapshot()['round']}, to be continued"
    if not result["winners"]:
        return "won by nobody"
    players = players_in(game)
    names = series([players[seat].name for seat in result["winners"]])
    return f"stopped with {names} in the lead" if result["truncated"] else f"won by {names}"


def _marks(game: Game) -> Iterator[str]:
    """Yield whatever sets a game apart from a normal one."""
    setup = game.raw.setup
    # On a shared screen, one person's hint or undo is seen by all.
    if any(map(any, game.aids.values())):
        yield "aided"
    if "overrides" in setup.changed_options():
        yield "overrides"
    if isinstance(setup.source, str):
        yield "own board"
    if game.raw.start:
        yield "from a position"
    if game.snapshot()["truncated"]:
        yield "round limit"
    if game.forfeits:
        yield "forfeit"


def _meetings(game: Game) -> Iterator[tuple[_Meeting, dict[str, int]]]:
    """Yield how each person did against each agent of a game that is over."""
    result = game.result()
    if result is None or not game.names:
        return
    people = people_in(game)
    ranks = result["ranks"]
    ranks_of_agents = defaultdict(list)
    for seat, name in enumerate(game.names):
        if seat not in people:
            ranks_of_agents[name].append(ranks[seat])
    for seat in people:
        person = game.names[seat].removesuffix(PERSON)
        if game.names.count(game.names[seat]) > 1:
            person = players_in(game)[seat].name
        for agent, theirs in ranks_of_agents.items():
            outcome = {"played": 1, "first": int(ranks[seat] == 1), "ahead": int(ranks[seat] < min(theirs))}
            yield _Meeting(person, title_of(agent), tuple(_marks(game))), outcome
