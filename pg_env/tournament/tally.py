"""Summing results as they come, and the summary that they make."""

import math
from collections import Counter
from typing import Any

import numpy as np

from pg_env.tournament.nash import nash_ranking
from pg_env.tournament.rates import Rates
from pg_env.tournament.ratings import RATED_GAMES, Outcome, rate
from pg_env.tournament.results import Forfeit, Results
from pg_env.tournament.schedule import Schedule

SUMMARY_FORMAT = 1


class Tally:
    """A truncated game is counted, and takes no part in any rate, mean or rating."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule, agents = schedule, len(schedule.names)
        self._wins, self._ahead, self._alone = Rates(agents), Rates(agents**2), Rates(agents**2)
        self._by_seat, self._by_order = Rates(schedule.players), Rates(schedule.players)
        self._totals = np.zeros((4, agents), np.int64)  # ranks, powered cities, truncated seats, retries
        self._counts: Counter[str] = Counter()
        self._outcomes: list[Outcome] = []
        self._forfeits: Counter[tuple[int, str]] = Counter()
        self._first_forfeits: dict[tuple[int, str], Forfeit] = {}
        self._stride = math.ceil(schedule.games / max(RATED_GAMES, 200 * agents))

    def add(self, results: Results) -> None:
        """Count some whole deals."""
        schedule, rows = self._schedule, results.rows
        players, count = schedule.players, len(schedule.names)
        agents, ranks, seats = rows["agents"], rows["ranks"], np.arange(players)
        deals, finished = (
            (np.arange(len(rows)) // schedule.deal_size)[:, None],
            (rows["truncated"] == 0)[:, None],
        )
        shares = (ranks == 1) / np.maximum((ranks == 1).sum(axis=1, keepdims=True), 1)
        self._wins.add(deals, agents, shares, finished)
        self._by_seat.add(deals, seats, shares, finished)
        self._by_order.add(deals, seats, np.take_along_axis(shares, rows["order"], axis=1), finished)
        one, other = np.nonzero(seats[:, None] != seats)
        ahead = (1 + np.sign(ranks[:, other] - ranks[:, one])) / 2
        self._ahead.add(deals, agents[:, one] * count + agents[:, other], ahead, finished)
        if schedule.cross_play:
            alone = (agents[:, :, None] == agents[:, None, :]).sum(axis=2) == 1
            self._alone.add(deals, agents * count + np.roll(agents, 1, axis=1), shares, finished & alone)
        truncated = np.broadcast_to(~finished, ranks.shape)
        values = (ranks * finished, rows["powered"] * finished, truncated, rows["retries"])
        for total, value in zip(self._totals, values, strict=True):
            total += np.bincount(agents.ravel(), value.ravel(), count).astype(np.int64)
        self._counts.update(
            games=len(rows),
            truncated=int((~finished).sum()),
            rounds=int(rows["rounds"][finished[:, 0]].sum()),
        )
        rated = finished[:, 0] & (rows["game"] // schedule.deal_size % schedule.deals % self._stride == 0)
        self._outcomes += zip(agents[rated].tolist(), ranks[rated].tolist(), strict=True)
        for forfeit in results.forfeits:
            key = (int(agents[forfeit.game - rows["game"][0], forfeit.seat]), forfeit.cause)
            self._forfeits[key] += 1
            self._first_forfeits.setdefault(key, forfeit)

    def merge(self, other: "Tally") -> None:
        """Count another tally's games too."""
        for name in ("_wins", "_ahead", "_alone", "_by_seat", "_by_order"):
            getattr(self, name).merge(getattr(other, name))
        self._totals += other._totals
        self._counts += other._counts
        self._outcomes += other._outcomes
        self._forfeits += other._forfeits
        self._first_forfeits = other._first_forfeits | self._first_forfeits

    def figures(self) -> dict[str, Any]:
        """Return the part of a summary that follows from the games."""
        names, counts, seats = self._schedule.names, self._counts, range(self._schedule.players)
        ratings = rate(self._outcomes, len(names))
        pairs = [divmod(key, len(names)) for key in range(len(names) ** 2) if self._ahead.trials(key)]
        return {
            "games": counts["games"],
            "truncated": counts["truncated"],
            "mean_rounds": _mean(counts["rounds"], counts["games"] - counts["truncated"]),
            "rated_games": len(self._outcomes),
            "agents": [self._agent(agent, rating) for agent, rating in enumerate(ratings)],
            "head_to_head": [self._meeting(one, other) for one, other in pairs if one != other],
            "seats": [{"seat": seat, **_win_rate(self._by_seat, seat)} for seat in seats],
            "first_order": [{"place": place + 1, **_win_rate(self._by_order, place)} for place in seats],
            "forfeits": [
                {
                    "agent": names[agent],
                    "cause": cause,
                    "count": self._forfeits[agent, cause],
                    "first_game": first.game,
                    "first_detail": first.detail,
                }
                for (agent, cause), first in sorted(self._first_forfeits.items())
            ],
            **({"cross_play": self._cross_play()} if self._schedule.cross_play else {}),
        }

    def _agent(self, agent: int, rating: tuple[float, float] | None) -> dict[str, Any]:
        ranks, powered, truncated, retries = self._totals[:, agent].tolist()
        seats = self._wins.trials(agent)
        return {
            "name": self._schedule.names[agent],
            **_win_rate(self._wins, agent),
            "wins": self._wins.score(agent),
            "seats": seats,
            "rating": rating and rating[0],
            "rating_sigma": rating and rating[1],
            "mean_rank": _mean(ranks, seats),
            "mean_powered": _mean(powered, seats),
            "truncated": truncated,
            "forfeits": sum(count for (who, _), count in self._forfeits.items() if who == agent),
            **({"retries": retries} if self._schedule.retries else {}),
        }

    def _cross_play(self) -> dict[str, Any]:
        names, alone = self._schedule.names, self._alone
        keys = np.arange(len(names) ** 2).reshape(len(names), -1).tolist()
        rates = [[alone.rate(key) for key in row] for row in keys]
        for agent, row in enumerate(rates):
            row[agent] = 1 / self._schedule.players  # By symmetry, so it is not played.
        return {
            "agents": list(names),
            "win_rates": rates,
            "intervals": [[alone.interval(key) for key in row] for row in keys],
            "games": [[alone.trials(key) for key in row] for row in keys],
            "ranking": nash_ranking(names, np.array(rates, float)),
        }

    def _meeting(self, one: int, other: int) -> dict[str, Any]:
        key = one * len(self._schedule.names) + other
        return {
            "agent": self._schedule.names[one],
            "opponent": self._schedule.names[other],
            "ahead": self._ahead.rate(key),
            "interval": self._ahead.interval(key),
            "meetings": self._ahead.trials(key),
        }


class Tallies:
    """A tally for each variant, which take the games in their order.

    Attributes:
        games: How many have been added.
    """

    def __init__(self, schedule: Schedule) -> None:
        self._schedule, self.games = schedule, 0
        self._tallies = [Tally(schedule) for _ in schedule.variants]

    def add(self, results: Results) -> None:
        """Count the next whole deals, which are of one variant."""
        self._tallies[self._schedule.variant_of(self.games)].add(results)
        self.games += len(results.rows)

    def summary(self, version: str) -> dict[str, Any]:
        """Return the summary of a tournament that this version of pg_env began."""
        schedule, whole = self._schedule, Tally(self._schedule)
        by_variant = [tally.figures() for tally in self._tallies]
        for tally in self._tallies:
            whole.merge(tally)
        return {
            "format": SUMMARY_FORMAT,
            "version": version,
            "players": schedule.players,
            "seed": schedule.seed,
            "options": schedule.options,
            "time_limit": schedule.time_limit,
            **{key: value for key in ("retries", "fresh_deals") if (value := getattr(schedule, key))},
            **(by_variant[0] if len(by_variant) == 1 else whole.figures()),
            "variants": [
                {"variant": v, **part} for v, part in zip(schedule.variants, by_variant, strict=True)
            ],
        }


def _win_rate(rates: Rates, key: int) -> dict[str, Any]:
    return {"win_rate": rates.rate(key), "interval": rates.interval(key)}


def _mean(total: int, count: int) -> float | None:
    return total / count if count else None
