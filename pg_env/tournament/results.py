"""The results of games: as arrays, as lines of JSON and as rows of CSV."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, create_model

from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.support.structs import Array
from pg_env.tournament.schedule import REVISION, Schedule

BY_SEAT = ("ranks", "powered", "cities", "money")
BY_GAME = ("rounds", "decisions", "truncated")
_CSV_NAMES = {"agents": "agent", "ranks": "rank"}
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(r"[\s=+\-@＝＋－＠'#($]|\.?\d|(true|false)$", re.IGNORECASE)  # noqa: RUF001


class Forfeit(NamedTuple):
    """The fault by which a seat lost its game, after the game had seen this many decisions."""

    seat: int
    decision: int
    cause: Literal["error", "illegal move", "time limit", "crash"]
    detail: str


@cache
def row_type(players: int) -> np.dtype[Any]:
    """Return the type of a game's row. `order` lists the seats in the first round's player order."""
    by_seat = [(name, "i4", (players,)) for name in ("agents", "order", *BY_SEAT, "retries")]
    return np.dtype(
        [("game", "i8"), ("variant", "i4"), ("deal", "i8"), *by_seat, *((n, "i4") for n in BY_GAME)]
    )


@dataclass
class Results:
    """A row for each of some games. Their forfeits and records go by the game's number."""

    rows: Array
    forfeits: dict[int, list[Forfeit]] = field(default_factory=dict)
    records: dict[int, Game] = field(default_factory=dict)
    sources: list[Any] = field(default_factory=list)  # the users' files that were in use by their end

    @classmethod
    def scheduled(cls, schedule: Schedule, games: Array) -> "Results":
        """Return the rows of games that are yet to be played."""
        rows, lineups = np.zeros(len(games), row_type(schedule.players)), schedule.lineups(games)
        rows["game"], rows["variant"], rows["agents"] = games, schedule.variants_of(games), lineups
        rows["deal"] = schedule.cards_of(games, lineups)[1]
        return cls(rows)

    def fill(self, which: Array, batch: RawBatch, forfeits: Sequence[Forfeit] = ()) -> None:
        """Read finished games into these rows. The forfeits are those of a single game, and rank last."""
        rows, played, players = self.rows, batch.outcomes(), batch.players
        rows["order"][which] = batch.states["first_order"][:, :players]
        for name in (*BY_SEAT, *BY_GAME):
            rows[name][which] = getattr(played, name)
        if forfeits:
            self.forfeits[rows["game"][which].item()] = sorted(forfeits)
            ranks, out = played.ranks[0], np.isin(np.arange(players), [forfeit.seat for forfeit in forfeits])
            rows["ranks"][which] = np.where(out, players, 1 + (ranks[~out] < ranks[:, None]).sum(axis=1))


class RowFormat:
    """Lines are filled into templates, because `json` and `csv` take longer than the games do.

    `renamed` gives the name of today for any entrant that stored lines call by another.
    """

    def __init__(self, schedule: Schedule, renamed: Mapping[str, str]) -> None:
        self._schedule, players = schedule, schedule.players
        self._numbers = ("order", *BY_SEAT, *(["retries"] if schedule.retries else []))
        by_seat = ("agents", *self._numbers)
        lists = "".join(f', "{name}": [{", ".join(["%s"] * players)}]' for name in by_seat)
        self._json = (
            f'{{"game": %s, "variant": %s, "deal": %s{lists}'
            ', "rounds": %s, "decisions": %s, "truncated": %s, "forfeits": %s}\n'
        )
        seats = [
            f"{_CSV_NAMES.get(name, name)}_{s}" for name in (*by_seat, "forfeit") for s in range(players)
        ]
        columns = ["game", "variant", "deal", *seats[:-players], *BY_GAME, *seats[-players:]]
        self.csv_header = (",".join(columns) + "\r\n").encode()
        self._csv = ",".join(["%s"] * (len(columns) - players + 1)) + "\r\n"
        self._variants = {name: index for index, name in enumerate(schedule.variants)}
        self._agents = {name: index for index, name in enumerate(schedule.names)}
        self._agents |= {old: self._agents[new] for old, new in renamed.items()}

    def json_lines(self, results: Results) -> bytes:
        """Return the games as lines of `games.jsonl`."""
        return self._fill(self._json, results, json.dumps, lambda fs: json.dumps([f._asdict() for f in fs]))

    def csv_rows(self, results: Results) -> bytes:
        """Return the games as rows of `games.csv`."""

        def causes(forfeits: list[Forfeit]) -> str:
            by_seat = {forfeit.seat: forfeit.cause for forfeit in forfeits}
            return ",".join(by_seat.get(seat, "") for seat in range(self._schedule.players))

        return self._fill(self._csv, results, _cell, causes)

    def parse(self, lines: Iterable[bytes]) -> Results:
        """Read lines of `games.jsonl`, and leave out each that is not a whole game of this tournament."""
        schedule, found, forfeits = self._schedule, [], dict[int, list[Forfeit]]()
        model, names = _line_model(schedule.players), row_type(schedule.players).names or ()
        for line in lines:
            with suppress(ValueError, KeyError):
                game = vars(model.model_validate_json(line.removeprefix(BOM_UTF8)))
                game["variant"] = self._variants[game["variant"]]
                game["agents"] = [self._agents[name] for name in game["agents"]]
                if game["game"] < schedule.games and all(f.seat in game["order"] for f in game["forfeits"]):
                    found.append(tuple(map(game.get, names)))
                    if game["forfeits"]:
                        forfeits.setdefault(game["game"], game["forfeits"])
        rows = np.array(found, row_type(schedule.players))
        if schedule.schedule_revision == REVISION and len(rows):
            due = Results.scheduled(schedule, rows["game"]).rows
            rows = rows[rows[["variant", "deal", "agents"]] == due[["variant", "deal", "agents"]]]
        return Results(rows, forfeits)

    def _fill(
        self, template: str, results: Results, quote: Callable[[str], str], forfeits: Callable[[Any], str]
    ) -> bytes:
        rows, games, nothing = results.rows, results.rows["game"].tolist(), forfeits([])
        variants = {index: quote(self._schedule.variants[index]) for index in set(rows["variant"].tolist())}
        columns: list[Any] = [
            games,
            map(variants.get, rows["variant"].tolist()),
            rows["deal"].tolist(),
            *np.array([quote(name) for name in self._schedule.names], object)[rows["agents"]].T.tolist(),
            *(column for name in self._numbers for column in rows[name].T.tolist()),
            rows["rounds"].tolist(),
            rows["decisions"].tolist(),
            np.where(rows["truncated"], "true", "false").tolist(),
            [forfeits(results.forfeits[game]) if game in results.forfeits else nothing for game in games],
        ]
        return "".join([template % row for row in zip(*columns, strict=True)]).encode()


@cache
def _line_model(players: int) -> Any:
    def whole(least: int = 0, beyond: int = 2**31) -> Any:
        return Annotated[int, Field(ge=least, lt=beyond)]

    def by_seat(kind: Any) -> Any:
        return Annotated[list[kind], Field(min_length=players, max_length=players)]

    fields = dict.fromkeys(BY_SEAT, by_seat(whole())) | dict.fromkeys(BY_GAME, whole())
    fields |= {"game": whole(0, 2**63), "deal": whole(0, 2**63), "variant": str, "agents": by_seat(str)}
    fields |= {"order": by_seat(whole(0, players)), "ranks": by_seat(whole(1, players + 1))}
    required: Any = {name: (kind, ...) for name, kind in (fields | {"forfeits": list[Forfeit]}).items()}
    return create_model("Line", **required, retries=(by_seat(whole()), 0))


def _cell(text: str) -> str:
    return '"' + ("'" if _NOT_TEXT.match(text) else "") + text.replace('"', '""') + '"'
