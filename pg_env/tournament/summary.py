"""Summing results in whatever order they come, and the summary that they make."""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from pg_env.support.structs import Array
from pg_env.tournament.results import Results
from pg_env.tournament.schedule import Schedule
from pg_env.tournament.statistics import Outcome, nash_ranking, ratings_of, wilson_interval

SUMMARY_FORMAT = 1
RATED_GAMES = 4000  # A rating costs more than a compiled game, so a long tournament rates some of its deals.
# The rotations of one deal tend to go the same way, so each counts as only part of an independent trial.
PAIRED_TRIAL = 0.5
_UNIT = 720  # Every share of a win or a trial is a whole number of these parts, so that sums are exact.

Summary = dict[str, Any]


def _sums(keys: Array, values: Array) -> Array:
    return np.bincount(keys.ravel(), np.broadcast_to(np.rint(values * float(_UNIT)), keys.shape).ravel())


class _Means:
    """Many means at once, each under a whole number as its key."""

    def __init__(self) -> None:
        self.sums: dict[int, Array] = {}  # of the cases, their values, and the trials that they are worth

    def add(self, keys: Array, values: Any, trials: Any = None) -> None:
        keys, values = np.broadcast_arrays(keys, values)
        cases = np.bincount(keys.ravel()) * _UNIT
        sums = np.stack(
            [cases, _sums(keys, values), cases if trials is None else _sums(keys, trials)], axis=1
        )
        for key in np.flatnonzero(sums[:, 0]).tolist():
            self.sums[key] = self.sums.get(key, 0) + sums[key]

    def count(self, key: int) -> int:
        return int(self.sums[key][0]) // _UNIT if key in self.sums else 0

    def total(self, key: int) -> float:
        return float(self.sums[key][1] / _UNIT) if key in self.sums else 0.0

    def mean(self, key: int) -> float | None:
        return float(self.sums[key][1] / self.sums[key][0]) if key in self.sums else None

    def interval(self, key: int) -> list[float] | None:
        rate = self.mean(key)
        return None if rate is None else wilson_interval(rate, float(self.sums[key][2] / _UNIT))


class _Figures:
    """The figures of one variant's games, or of all."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._means: defaultdict[str, _Means] = defaultdict(_Means)
        self._rated: dict[int, Outcome] = {}  # by the game's place
        self._forfeits: Counter[tuple[int, str]] = Counter()
        self._first_forfeits: dict[tuple[int, str], tuple[int, int, int, str]] = {}

    def add(self, rows: Array, results: Results) -> None:
        schedule, means = self._schedule, self._means
        agents = rows["agents"]
        ranks = rows["ranks"]
        seats = np.arange(schedule.players)
        count = len(schedule.names)
        fresh = (schedule.has_unpaired(agents) | schedule.fresh_deals)[:, None]
        trials = np.where(fresh, 1, PAIRED_TRIAL)
        shares = (ranks == 1) / np.maximum((ranks == 1).sum(axis=1, keepdims=True), 1)
        means["wins"].add(agents, shares, trials)
        means["seats"].add(seats, shares, trials)
        # A deal's player order is the same in all its rotations.
        by_order = np.take_along_axis(shares, rows["order"], axis=1)
        means["first_order"].add(seats, by_order, np.where(fresh, 1, 1 / schedule.players))
        held = (agents[:, :, None] == agents[:, None, :]).sum(axis=2)
        one, other = np.nonzero(seats[:, None] != seats)
        ahead = (1 + np.sign(ranks[:, other] - ranks[:, one])) / 2
        # However many seats two entrants hold, a game is one trial between them.
        pairs = agents[:, one] * count + agents[:, other]
        means["ahead"].add(pairs, ahead, trials / (held[:, one] * held[:, other]))
        if schedule.cross_play:
            cells, (games, alone) = agents * count + np.roll(agents, 1, axis=1), np.nonzero(held == 1)
            means["alone"].add(cells[games, alone], shares[games, alone], trials[games, 0])
        for name in ("ranks", "powered", "retries", "truncated"):
            means[name].add(agents, rows[name].reshape(len(rows), -1))
        means["games"].add(np.arange(2), np.stack([rows["rounds"], rows["truncated"]], axis=1))
        places = schedule.places_of(rows["game"])
        stride = math.ceil(schedule.games / max(RATED_GAMES, 200 * count))
        for row in np.flatnonzero(places // schedule.deal_size % schedule.deals % stride == 0).tolist():
            self._rated[int(places[row])] = agents[row].tolist(), ranks[row].tolist()
        for row in np.flatnonzero(np.isin(rows["game"], list(results.forfeits))).tolist():
            for seat, _, cause, detail in results.forfeits[game := int(rows["game"][row])]:
                key, case = (int(agents[row, seat]), cause), (int(places[row]), seat, game, detail)
                self._forfeits[key] += 1
                self._first_forfeits[key] = min(case, self._first_forfeits.get(key, case))

    def summary(self) -> Summary:
        names, means, seats = self._schedule.names, self._means, range(self._schedule.players)
        ratings = ratings_of([self._rated[place] for place in sorted(self._rated)], len(names))
        pairs = [(key, *divmod(key, len(names))) for key in sorted(means["ahead"].sums)]
        return {
            "games": means["games"].count(0),
            "truncated": int(means["games"].total(1)),
            "mean_rounds": means["games"].mean(0),
            "rated_games": len(self._rated),
            "agents": [self._agent(agent, rating) for agent, rating in enumerate(ratings)],
            "head_to_head": [
                {"agent": names[one], "opponent": names[other]}
                | self._rate("ahead", key, "ahead")
                | {"meetings": means["ahead"].count(key)}
                for key, one, other in pairs
                if one != other
            ],
            "seats": [{"seat": seat, **self._rate("seats", seat)} for seat in seats],
            "first_order": [{"place": place + 1, **self._rate("first_order", place)} for place in seats],
            "forfeits": [
                {"agent": names[agent], "cause": cause, "count": self._forfeits[agent, cause]}
                | {"first_game": game, "first_detail": detail}
                for (agent, cause), (_, _, game, detail) in sorted(self._first_forfeits.items())
            ],
            **({"cross_play": self._cross_play()} if self._schedule.cross_play else {}),
        }

    def _rate(self, name: str, key: int, label: str = "win_rate") -> Summary:
        return {label: self._means[name].mean(key), "interval": self._means[name].interval(key)}

    def _agent(self, agent: int, rating: tuple[float, float] | None) -> Summary:
        means = self._means
        return {
            "name": self._schedule.names[agent],
            **self._rate("wins", agent),
            "wins": means["wins"].total(agent),
            "seats": means["wins"].count(agent),
            "rating": rating and rating[0],
            "rating_sigma": rating and rating[1],
            "mean_rank": means["ranks"].mean(agent),
            "mean_powered": means["powered"].mean(agent),
            "truncated": int(means["truncated"].total(agent)),
            "forfeits": sum(count for (who, _), count in self._forfeits.items() if who == agent),
            **({"retries": int(means["retries"].total(agent))} if self._schedule.retries else {}),
        }

    def _cross_play(self) -> Summary:
        names, alone = self._schedule.names, self._means["alone"]
        keys = np.arange(len(names) ** 2).reshape(len(names), -1).tolist()
        rates = [[alone.mean(key) for key in row] for row in keys]
        for agent, row in enumerate(rates):
            row[agent] = 1 / self._schedule.players  # By symmetry, so it is not played.
        return {
            "agents": names,
            "win_rates": rates,
            "intervals": [[alone.interval(key) for key in row] for row in keys],
            "games": [[alone.count(key) for key in row] for row in keys],
            "ranking": nash_ranking(names, np.array(rates, float)),
        }


class Tally:
    """The games of a tournament so far. A truncated one is ranked as it stands."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule, self.games = schedule, 0
        self._by_variant = [_Figures(schedule) for _ in schedule.variants]
        self._whole = _Figures(schedule) if len(schedule.variants) > 1 else None

    def add(self, results: Results) -> None:
        """Count some more games."""
        rows = results.rows
        self.games += len(rows)
        for variant in np.unique(rows["variant"]):
            self._by_variant[variant].add(rows[rows["variant"] == variant], results)
        if self._whole and len(rows):
            self._whole.add(rows, results)

    def summary(self, version: str) -> Summary:
        """Return the summary of a tournament that this version of pg_env began."""
        schedule, parts = self._schedule, [figures.summary() for figures in self._by_variant]
        chosen = schedule.model_dump(
            include={"time_bank", "retries", "fresh_deals", "unpaired", "unpaired_seed"}
        )
        if schedule.cross_play and len(schedule.names) - len(schedule.unpaired) < 2:
            chosen["fresh_deals"] = True
        return {
            "format": SUMMARY_FORMAT,
            "version": version,
            **{key: getattr(schedule, key) for key in ("players", "seed", "options", "time_limit")},
            **{key: value for key, value in chosen.items() if value},
            **(self._whole.summary() if self._whole else parts[0]),
            "variants": [{"variant": v, **part} for v, part in zip(schedule.variants, parts, strict=True)],
            **({"planned_games": schedule.games} if self.games < schedule.games else {}),
        }
