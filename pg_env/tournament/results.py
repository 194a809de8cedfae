"""The results of games: as arrays, as lines of JSON and as rows of CSV."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field, create_model

from pg_env.games.batch_like import BatchLike
from pg_env.games.outcomes import Forfeit
from pg_env.support.structs import Array
from pg_env.tournament.schedule import REVISION, Schedule

BY_SEAT = ("ranks", "powered", "cities", "money")
BY_GAME = ("rounds", "decisions", "truncated")
_CSV_NAMES = {"agents": "agent", "ranks": "rank"}
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(r"[\s=+\-@＝＋－＠'#($]|\.?\d|(true|false)$", re.IGNORECASE)  # noqa: RUF001


@cache
def row_type(players: int) -> np.dtype[Any]:
    """Return the type of a game's row. `order` lists the seats in the first round's player order."""
    by_seat = [(name, "i4", (players,)) for name in ("agents", "order", *BY_SEAT, "retries")]
    by_game = [(name, "i4") for name in BY_GAME]
    return np.dtype([("game", "i8"), ("variant", "i4"), ("deal", "i8"), *by_seat, *by_game])


@dataclass
class Results:
    """A row for each of some games. Their forfeits and records go by the game's number."""

    rows: Array
    forfeits: dict[int, list[Forfeit]] = field(default_factory=dict)
    records: dict[int, str] = field(default_factory=dict)  # the text of each one's file
    sources: list[Any] = field(default_factory=list)  # the users' files that were in use by their end

    @classmethod
    def scheduled(cls, schedule: Schedule, games: Array) -> "Results":
        """Return the rows of games that are yet to be played."""
        rows = np.zeros(len(games), row_type(schedule.players))
        rows["game"] = games
        rows["variant"] = schedule.variants_of(games)
        rows["agents"] = schedule.lineups(games)
        _, rows["deal"] = schedule.cards_of(games, rows["agents"])
        return cls(rows)

    def fill(self, which: Array, games: BatchLike) -> None:
        """Read finished games into these rows."""
        outcomes = games.outcomes()
        self.rows["order"][which] = games.states["first_order"][:, : games.players]
        for name in (*BY_SEAT, *BY_GAME):
            self.rows[name][which] = getattr(outcomes, name)


class RowFormat:
    """Lines are filled into templates, because `json` and `csv` take longer than the games do.

    `renamed` gives the name of today for any entrant that stored lines call by another.
    """

    def __init__(self, schedule: Schedule, renamed: Mapping[str, str]) -> None:
        self._schedule = schedule
        self._numbers = ["order", *BY_SEAT]
        if schedule.retries:
            self._numbers.append("retries")
        by_seat = ["agents", *self._numbers]
        seats = range(schedule.players)

        slots = ", ".join("%s" for _ in seats)
        lists = "".join(f', "{name}": [{slots}]' for name in by_seat)
        self._json = (
            f'{{"game": %s, "variant": %s, "deal": %s{lists}'
            ', "rounds": %s, "decisions": %s, "truncated": %s, "forfeits": %s}\n'
        )

        seat_columns = [f"{_CSV_NAMES.get(name, name)}_{seat}" for name in by_seat for seat in seats]
        columns = ["game", "variant", "deal", *seat_columns, *BY_GAME]
        self.csv_header = (",".join(columns + [f"forfeit_{seat}" for seat in seats]) + "\r\n").encode()
        self._csv = "%s," * len(columns) + "%s\r\n"  # The forfeits come as one text.

        self._variants = {name: index for index, name in enumerate(schedule.variants)}
        self._agents = {name: index for index, name in enumerate(schedule.names)}
        self._agents |= {old: self._agents[new] for old, new in renamed.items()}

    def json_lines(self, results: Results) -> bytes:
        """Return the games as lines of `games.jsonl`."""

        def as_json(forfeits: list[Forfeit]) -> str:
            return json.dumps([forfeit._asdict() for forfeit in forfeits])

        return self._fill(self._json, results, json.dumps, as_json)

    def csv_rows(self, results: Results) -> bytes:
        """Return the games as rows of `games.csv`."""

        def causes(forfeits: list[Forfeit]) -> str:
            by_seat = {forfeit.seat: forfeit.cause for forfeit in forfeits}
            return ",".join(by_seat.get(seat, "") for seat in range(self._schedule.players))

        return self._fill(self._csv, results, _cell, causes)

    def parse(self, lines: Iterable[bytes]) -> Results:
        """Read lines of `games.jsonl`, and leave out each that is not a whole game of this tournament."""
        schedule = self._schedule
        dtype = row_type(schedule.players)
        found = []
        forfeits: dict[int, list[Forfeit]] = {}
        for game in filter(None, map(self._parse_line, lines)):
            found.append(tuple(map(game.get, dtype.names or ())))
            if game["forfeits"]:
                forfeits.setdefault(game["game"], game["forfeits"])
        rows = np.array(found, dtype)
        if schedule.schedule_revision == REVISION and len(rows):
            due = Results.scheduled(schedule, rows["game"]).rows
            rows = rows[rows[["variant", "deal", "agents"]] == due[["variant", "deal", "agents"]]]
        return Results(rows, forfeits)

    def _parse_line(self, line: bytes) -> dict[str, Any] | None:
        try:
            game = vars(_line_model(self._schedule.players).model_validate_json(line.removeprefix(BOM_UTF8)))
            game["variant"] = self._variants[game["variant"]]
            game["agents"] = [self._agents[name] for name in game["agents"]]
        except (ValueError, KeyError):
            return None
        has_seats = all(forfeit.seat in game["order"] for forfeit in game["forfeits"])
        return game if has_seats and game["game"] < self._schedule.games else None

    def _fill(
        self, template: str, results: Results, quote: Callable[[str], str], forfeits: Callable[[Any], str]
    ) -> bytes:
        rows = results.rows
        games = rows["game"].tolist()
        no_forfeits = forfeits([])
        variants = {index: quote(self._schedule.variants[index]) for index in set(rows["variant"].tolist())}
        names = np.array([quote(name) for name in self._schedule.names], object)
        columns: list[Any] = [
            games,
            map(variants.get, rows["variant"].tolist()),
            rows["deal"].tolist(),
            *names[rows["agents"]].T.tolist(),
            *(column for name in self._numbers for column in rows[name].T.tolist()),
            rows["rounds"].tolist(),
            rows["decisions"].tolist(),
            np.where(rows["truncated"], "true", "false").tolist(),
            [forfeits(results.forfeits[game]) if game in results.forfeits else no_forfeits for game in games],
        ]
        return "".join([template % row for row in zip(*columns, strict=True)]).encode()


@cache
def _line_model(players: int) -> Any:
    def whole(least: int = 0, beyond: int = 2**31) -> Any:
        return Annotated[int, Field(ge=least, lt=beyond)]

    def by_seat(kind: Any) -> Any:
        return Annotated[list[kind], Field(min_length=players, max_length=players)]

    fields = {
        "game": whole(0, 2**63),
        "variant": str,
        "deal": whole(0, 2**63),
        "agents": by_seat(str),
        "order": by_seat(whole(0, players)),
        "ranks": by_seat(whole(1, players + 1)),
        "powered": by_seat(whole()),
        "cities": by_seat(whole()),
        "money": by_seat(whole()),
        "rounds": whole(),
        "decisions": whole(),
        "truncated": whole(),
        "forfeits": list[Forfeit],
    }
    required: Any = {name: (kind, ...) for name, kind in fields.items()}
    return create_model("Line", **required, retries=(by_seat(whole()), 0))


def _cell(text: str) -> str:
    if _NOT_TEXT.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"'
