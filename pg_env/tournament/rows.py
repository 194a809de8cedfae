"""A game's result as a line of JSON and as a row of CSV."""

import json
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pg_env.tournament.results import BY_GAME, BY_SEAT, CAUSES, Forfeit, Results, row_type
from pg_env.tournament.schedule import Schedule

_CSV_NAMES = {"agents": "agent", "ranks": "rank"}
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(r"[\s=+\-@＝＋－＠'#($]|\.?\d|(true|false)$", re.IGNORECASE)  # noqa: RUF001


class RowFormat:
    """Lines are filled into templates, because `json` and `csv` take longer than the games do."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule, players = schedule, schedule.players
        self._numbers = ("order", *BY_SEAT, *(["retries"] if schedule.retries else []))
        by_seat = ("agents", *self._numbers)
        lists = "".join(f', "{name}": [{", ".join(["%s"] * players)}]' for name in by_seat)
        self._json = (
            f'{{"game": %s, "variant": %s, "deal": %s{lists}'
            ', "rounds": %s, "decisions": %s, "truncated": %s, "forfeits": %s}\n'
        )
        columns = [
            f"{_CSV_NAMES.get(name, name)}_{seat}"
            for name in (*by_seat, "forfeit")
            for seat in range(players)
        ]
        columns = ["game", "variant", "deal", *columns[:-players], *BY_GAME, *columns[-players:]]
        self.csv_header = (",".join(columns) + "\r\n").encode()
        self._csv = ",".join(["%s"] * (len(columns) - players + 1)) + "\r\n"

    def json_lines(self, results: Results) -> bytes:
        """Return the games as lines of `games.jsonl`."""

        def forfeits(found: list[Forfeit]) -> str:
            return json.dumps([{k: v for k, v in f._asdict().items() if k != "game"} for f in found])

        return self._fill(self._json, results, json.dumps, forfeits)

    def csv_rows(self, results: Results) -> bytes:
        """Return the games as rows of `games.csv`."""

        def forfeits(found: list[Forfeit]) -> str:
            causes = {forfeit.seat: forfeit.cause for forfeit in found}
            return ",".join(causes.get(seat, "") for seat in range(self._schedule.players))

        return self._fill(self._csv, results, _cell, forfeits)

    def parse(self, shard: range, lines: Sequence[bytes]) -> Results | None:
        """Read lines of `games.jsonl`. Return None unless they are this shard's games, whole."""
        try:
            text = b"".join(lines).removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
            games = json.loads(b"[" + text[:-1].replace(b"\n", b",") + b"]")
            rows = np.zeros(len(shard), row_type(self._schedule.players))
            rows["game"] = shard
            rows["agents"] = self._schedule.lineups(rows["game"])
            for name in (*self._numbers, *BY_GAME):
                rows[name] = [game[name] for game in games]
            forfeits = [Forfeit(game["game"], **forfeit) for game in games for forfeit in game["forfeits"]]
            seats = range(self._schedule.players)
            sound = np.isin(rows["order"], seats).all() and np.isin(rows["ranks"] - 1, seats).all()
            sound &= all(f.seat in seats and f.cause in CAUSES for f in forfeits)
            results = Results(rows, forfeits)
            return results if sound and self.json_lines(results) == text else None
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            return None

    def _fill(
        self,
        template: str,
        results: Results,
        quote: Callable[[str], str],
        forfeits: Callable[[list[Forfeit]], str],
    ) -> bytes:
        rows, schedule = results.rows, self._schedule
        names = np.array([quote(name) for name in schedule.names], object)
        by_game = defaultdict(list)
        for forfeit in results.forfeits:
            by_game[forfeit.game].append(forfeit)
        games, nothing = rows["game"].tolist(), forfeits([])
        columns: list[Any] = [
            games,
            [quote(schedule.variants[schedule.variant_of(games[0])])] * len(rows),
            schedule.shuffles_of(rows["game"]).tolist(),
            *names[rows["agents"]].T.tolist(),
            *(column for name in self._numbers for column in rows[name].T.tolist()),
            rows["rounds"].tolist(),
            rows["decisions"].tolist(),
            np.where(rows["truncated"], "true", "false").tolist(),
            [forfeits(by_game[game]) if game in by_game else nothing for game in games],
        ]
        return "".join([template % row for row in zip(*columns, strict=True)]).encode()


def _cell(text: str) -> str:
    return '"' + ("'" if _NOT_TEXT.match(text) else "") + text.replace('"', '""') + '"'
