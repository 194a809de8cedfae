"""Summing results as they come, and the summary that they make."""

import math
from collections import Counter
from typing import Any

import numpy as np

from pg_env._version import __version__
from pg_env.tournament.plan import Plan
from pg_env.tournament.rates import Rates
from pg_env.tournament.ratings import RATED_GAMES, Outcome, rate
from pg_env.tournament.results import Forfeit, Results

SUMMARY_FORMAT = 1


class Tally:
    """A truncated game is counted, and takes no part in any rate, mean or rating."""

    def __init__(self, plan: Plan) -> None:
        self._plan, agents = plan, len(plan.entrants)
        self._wins, self._ahead = Rates(agents), Rates(agents * agents)
        self._by_seat, self._by_order = Rates(plan.players), Rates(plan.players)
        self._totals = np.zeros((3, agents), np.int64)  # ranks, powered cities, truncated seats
        self._counts: Counter[str] = Counter()
        self._outcomes: list[Outcome] = []
        self._forfeits: Counter[tuple[int, str]] = Counter()
        self._first_forfeits: dict[tuple[int, str], Forfeit] = {}
        self._stride = math.ceil(plan.games / max(RATED_GAMES, 200 * agents))

    def add(self, results: Results) -> None:
        rows, players, count = results.rows, self._plan.players, len(self._plan.entrants)
        agents, ranks, seats = rows["agents"], rows["ranks"], np.arange(players)
        deals, finished = (np.arange(len(rows)) // players)[:, None], (rows["truncated"] == 0)[:, None]
        shares = (ranks == 1) / np.maximum((ranks == 1).sum(axis=1, keepdims=True), 1)
        self._wins.add(deals, agents, shares, finished)
        self._by_seat.add(deals, seats, shares, finished)
        self._by_order.add(deals, seats, np.take_along_axis(shares, rows["order"], axis=1), finished)
        one, other = np.nonzero(seats[:, None] != seats)
        ahead = (1 + np.sign(ranks[:, other] - ranks[:, one])) / 2
        self._ahead.add(deals, agents[:, one] * count + agents[:, other], ahead, finished)
        values = (ranks * finished, rows["powered"] * finished, np.broadcast_to(~finished, ranks.shape))
        for total, value in zip(self._totals, values, strict=True):
            total += np.bincount(agents.ravel(), value.ravel(), count).astype(np.int64)
        self._counts.update(
            games=len(rows),
            truncated=int((~finished).sum()),
            rounds=int(rows["rounds"][finished[:, 0]].sum()),
        )
        rated = finished[:, 0] & (rows["game"] // players % self._plan.deals % self._stride == 0)
        self._outcomes += zip(agents[rated].tolist(), ranks[rated].tolist(), strict=True)
        for forfeit in results.forfeits:
            key = (int(agents[forfeit.game - rows["game"][0], forfeit.seat]), forfeit.cause)
            self._forfeits[key] += 1
            self._first_forfeits.setdefault(key, forfeit)

    def merge(self, other: "Tally") -> None:
        for name in ("_wins", "_ahead", "_by_seat", "_by_order"):
            getattr(self, name).merge(getattr(other, name))
        self._totals += other._totals
        self._counts += other._counts
        self._outcomes += other._outcomes
        self._forfeits += other._forfeits
        self._first_forfeits = other._first_forfeits | self._first_forfeits

    def figures(self) -> dict[str, Any]:
        names, counts, seats = self._plan.names, self._counts, range(self._plan.players)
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
        }

    def _agent(self, agent: int, rating: tuple[float, float] | None) -> dict[str, Any]:
        ranks, powered, truncated = self._totals[:, agent].tolist()
        seats = self._wins.trials(agent)
        return {
            "name": self._plan.names[agent],
            **_win_rate(self._wins, agent),
            "wins": self._wins.score(agent),
            "seats": seats,
            "rating": rating and rating[0],
            "rating_sigma": rating and rating[1],
            "mean_rank": _mean(ranks, seats),
            "mean_powered": _mean(powered, seats),
            "truncated": truncated,
            "forfeits": sum(count for (who, _), count in self._forfeits.items() if who == agent),
        }

    def _meeting(self, one: int, other: int) -> dict[str, Any]:
        key = one * len(self._plan.entrants) + other
        return {
            "agent": self._plan.entrants[one].name,
            "opponent": self._plan.entrants[other].name,
            "ahead": self._ahead.rate(key),
            "interval": self._ahead.interval(key),
            "meetings": self._ahead.trials(key),
        }


def summarize(plan: Plan, tallies: list[Tally]) -> dict[str, Any]:
    """From a tally for each variant."""
    by_variant = [tally.figures() for tally in tallies]
    whole = Tally(plan)
    for tally in tallies:
        whole.merge(tally)
    return {
        "format": SUMMARY_FORMAT,
        "version": __version__,
        "players": plan.players,
        "seed": plan.seed,
        "options": plan.setups[0].changed_options(),
        "time_limit": plan.time_limit,
        **(by_variant[0] if len(tallies) == 1 else whole.figures()),
        "variants": [{"variant": v, **figures} for v, figures in zip(plan.variants, by_variant, strict=True)],
    }


def _win_rate(rates: Rates, key: int) -> dict[str, Any]:
    return {"win_rate": rates.rate(key), "interval": rates.interval(key)}


def _mean(total: int, count: int) -> float | None:
    return total / count if count else None
