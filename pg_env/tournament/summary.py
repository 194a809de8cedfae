"""Summing results in whatever order they come, and the summary that they make."""

import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from pg_env.games.outcomes import Forfeit
from pg_env.support.structs import Array
from pg_env.tournament.rates import Rates
from pg_env.tournament.results import Results
from pg_env.tournament.schedule import Schedule
from pg_env.tournament.statistics import Outcome, nash_ranking, ratings_of

SUMMARY_FORMAT = 1
RATED_GAMES = 4000  # A rating costs more than a compiled game, so a long tournament rates some of its deals.
ROWS_AT_ONCE = 4096  # Summing a few games takes about as long as summing these.
_SUMMED = ("ranks", "powered", "retries", "truncated")

Summary = dict[str, Any]


class _Case(NamedTuple):
    """One forfeit. The least is the first in the order of play."""

    place: int
    seat: int
    game: int
    detail: str


class Tally:
    """The games of a tournament so far. A truncated one is ranked as it stands."""

    def __init__(self, schedule: Schedule) -> None:
        self.games = 0
        self._schedule = schedule
        self._by_variant = [Figures(schedule) for _ in schedule.variants]
        self._whole = Figures(schedule) if len(schedule.variants) > 1 else None
        self._new_rows: list[Array] = []
        self._new_games = 0
        self._begun: defaultdict[int, list[Array]] = defaultdict(list)  # the rows of blocks that lack games

    def add(self, results: Results) -> None:
        """Count some more games."""
        rows = results.rows
        self.games += len(rows)
        self._new_games += len(rows)
        self._new_rows.append(rows)
        if results.forfeits:
            for row in rows[np.isin(rows["game"], list(results.forfeits))]:
                for figures in self._figures_of(row["variant"]):
                    figures.add_forfeits(row, results.forfeits[row["game"]])
        if self._new_games >= ROWS_AT_ONCE:
            self._sum_whole_blocks()

    def summary(self, version: str) -> Summary:
        """Return the summary of a tournament that this version of pg_env began. No more games may follow."""
        self._sum_whole_blocks()
        while self._begun:
            self._sum(np.concatenate(self._begun.popitem()[1]))
        schedule = self._schedule
        parts = [figures.summary() for figures in self._by_variant]
        summary = {"format": SUMMARY_FORMAT, "version": version} | self._settings()
        summary |= self._whole.summary() if self._whole else parts[0]
        summary["variants"] = [
            {"variant": variant, **part} for variant, part in zip(schedule.variants, parts, strict=True)
        ]
        if self.games < schedule.games:
            summary["planned_games"] = schedule.games
        return summary

    def _settings(self) -> Summary:
        schedule = self._schedule
        settings = {key: getattr(schedule, key) for key in ("players", "seed", "options", "time_limit")}
        optional = {
            "time_bank": schedule.time_bank,
            "retries": schedule.retries,
            "fresh_deals": schedule.is_all_fresh,
            "unpaired": schedule.unpaired,
            "unpaired_seed": schedule.unpaired_seed,
        }
        return settings | {key: value for key, value in optional.items() if value}

    def _sum_whole_blocks(self) -> None:
        """Sum the blocks that the new games complete, and keep the others' rows for later."""
        if not self._new_rows:
            return
        rows = np.concatenate(self._new_rows)
        self._new_rows = []
        self._new_games = 0
        size = self._schedule.block_size
        blocks, block_of_row, counts = np.unique(
            self._schedule.blocks_of(rows["game"]), return_inverse=True, return_counts=True
        )
        whole = [rows[counts[block_of_row] == size]]
        for index in np.flatnonzero(counts < size):
            block = int(blocks[index])
            self._begun[block].append(rows[block_of_row == index])
            if sum(map(len, self._begun[block])) == size:
                whole += self._begun.pop(block)
        self._sum(np.concatenate(whole))

    def _sum(self, rows: Array) -> None:
        for variant in np.unique(rows["variant"]):
            theirs = rows[rows["variant"] == variant]
            for figures in self._figures_of(variant):
                figures.add(theirs)

    def _figures_of(self, variant: int) -> list["Figures"]:
        own = self._by_variant[variant]
        return [own, self._whole] if self._whole else [own]


class Figures:
    """The figures of one variant's games, or of all."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        is_paired = not schedule.is_all_fresh
        rotations = schedule.players if is_paired else 1
        self._wins = Rates(is_paired, rotations)
        self._alone = Rates(is_paired, rotations)
        self._first_order = Rates(is_paired, rotations)
        # On fresh deals too, these two are no series of like trials: the entrants take turns in a seat,
        # and one game may have several meetings.
        self._seats = Rates(True, rotations)
        self._ahead = Rates(True, rotations, one_win_a_game=False)
        self._totals = {name: np.zeros(len(schedule.names), np.int64) for name in _SUMMED}
        self._games = 0
        self._truncated = 0
        self._rounds = 0
        self._rated: dict[int, Outcome] = {}  # by the game's place
        self._forfeits: Counter[tuple[int, str]] = Counter()  # by the entrant and the cause
        self._first_forfeits: dict[tuple[int, str], _Case] = {}

    def add(self, rows: Array) -> None:
        """Count games that make up whole blocks."""
        self._games += len(rows)
        self._truncated += int(rows["truncated"].sum())
        self._rounds += int(rows["rounds"].sum())
        for name, totals in self._totals.items():
            by_seat = np.broadcast_to(rows[name].reshape(len(rows), -1), rows["agents"].shape)
            totals += np.bincount(rows["agents"].ravel(), by_seat.ravel(), len(totals)).astype(np.int64)
        self._add_rates(rows)
        self._add_rated(rows)

    def add_forfeits(self, row: Any, forfeits: list[Forfeit]) -> None:
        """Count the forfeits of one game."""
        place = int(self._schedule.places_of(row["game"]))
        for forfeit in forfeits:
            key = (int(row["agents"][forfeit.seat]), forfeit.cause)
            case = _Case(place, forfeit.seat, int(row["game"]), forfeit.detail)
            self._forfeits[key] += 1
            self._first_forfeits[key] = min(case, self._first_forfeits.get(key, case))

    def _add_rates(self, rows: Array) -> None:
        schedule = self._schedule
        agents = rows["agents"].astype(np.int64)
        ranks = rows["ranks"]
        seats = np.arange(schedule.players)
        count = len(schedule.names)
        blocks = np.unique(schedule.blocks_of(rows["game"]), return_inverse=True)[1][:, None]
        shares = (ranks == 1) / np.maximum((ranks == 1).sum(axis=1, keepdims=True), 1)
        held = (agents[:, :, None] == agents[:, None, :]).sum(axis=2)  # the seats that its entrant has

        self._wins.add(blocks, agents, shares, held)
        self._seats.add(blocks, seats, shares)
        self._first_order.add(blocks, seats, np.take_along_axis(shares, rows["order"], axis=1))

        one, other = np.nonzero(seats[:, None] != seats)
        pairs = agents[:, one] * count + agents[:, other]
        ahead = (1 + np.sign(ranks[:, other] - ranks[:, one])) / 2
        self._ahead.add(blocks, pairs, ahead, held[:, one] * held[:, other])

        if schedule.cross_play:
            cells = agents * count + np.roll(agents, 1, axis=1)
            games, alone = np.nonzero(held == 1)
            self._alone.add(blocks[games, 0], cells[games, alone], shares[games, alone])

    def _add_rated(self, rows: Array) -> None:
        schedule = self._schedule
        places = schedule.places_of(rows["game"])
        stride = math.ceil(schedule.games / max(RATED_GAMES, 200 * len(schedule.names)))
        is_rated = places // schedule.deal_size % schedule.deals % stride == 0
        outcomes = zip(rows["agents"][is_rated].tolist(), rows["ranks"][is_rated].tolist(), strict=True)
        self._rated.update(zip(places[is_rated].tolist(), outcomes, strict=True))

    def summary(self) -> Summary:
        """Return the figures as plain data."""
        names = self._schedule.names
        seats = range(self._schedule.players)
        ratings = ratings_of([self._rated[place] for place in sorted(self._rated)], len(names))
        summary: Summary = {
            "games": self._games,
            "truncated": self._truncated,
            "mean_rounds": self._rounds / self._games if self._games else None,
            "rated_games": len(self._rated),
            "agents": [self._agent(agent, rating) for agent, rating in enumerate(ratings)],
            "head_to_head": self._head_to_head(),
            "seats": [{"seat": seat, **_win_rate(self._seats, seat)} for seat in seats],
            "first_order": [{"place": place + 1, **_win_rate(self._first_order, place)} for place in seats],
            "forfeits": [self._forfeit(agent, cause) for agent, cause in sorted(self._forfeits)],
        }
        if self._schedule.cross_play:
            summary["cross_play"] = self._cross_play()
        return summary

    def _agent(self, agent: int, rating: tuple[float, float] | None) -> Summary:
        seats = self._wins.cases(agent)
        totals = {name: int(by_agent[agent]) for name, by_agent in self._totals.items()}
        mu, sigma = rating or (None, None)
        figures = {
            "name": self._schedule.names[agent],
            **_win_rate(self._wins, agent),
            "wins": self._wins.wins(agent),
            "seats": seats,
            "rating": mu,
            "rating_sigma": sigma,
            "mean_rank": totals["ranks"] / seats if seats else None,
            "mean_powered": totals["powered"] / seats if seats else None,
            "truncated": totals["truncated"],
            "forfeits": sum(count for (who, _), count in self._forfeits.items() if who == agent),
        }
        if self._schedule.retries:
            figures["retries"] = totals["retries"]
        return figures

    def _head_to_head(self) -> list[Summary]:
        names = self._schedule.names
        pairs = []
        for key in sorted(self._ahead.sums):
            one, other = divmod(key, len(names))
            if one != other:
                pairs.append(
                    {
                        "agent": names[one],
                        "opponent": names[other],
                        "ahead": self._ahead.rate(key),
                        "interval": self._ahead.interval(key),
                        "meetings": self._ahead.cases(key),
                    }
                )
        return pairs

    def _forfeit(self, agent: int, cause: str) -> Summary:
        first = self._first_forfeits[agent, cause]
        return {
            "agent": self._schedule.names[agent],
            "cause": cause,
            "count": self._forfeits[agent, cause],
            "first_game": first.game,
            "first_detail": first.detail,
        }

    def _cross_play(self) -> Summary:
        names = self._schedule.names
        keys = np.arange(len(names) ** 2).reshape(len(names), -1).tolist()
        rates = [[self._alone.rate(key) for key in row] for row in keys]
        for agent, row in enumerate(rates):
            row[agent] = 1 / self._schedule.players  # By symmetry, so it is not played.
        return {
            "agents": names,
            "win_rates": rates,
            "intervals": [[self._alone.interval(key) for key in row] for row in keys],
            "games": [[self._alone.cases(key) for key in row] for row in keys],
            "ranking": nash_ranking(names, np.array(rates, float)),
        }


def _win_rate(rates: Rates, key: int) -> Summary:
    return {"win_rate": rates.rate(key), "interval": rates.interval(key)}
