"""Who sits at the tables of a run: the learner, its own copies, the league, and other agents."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.policies.base import draw_from
from pg_env.agents.seating import CALLER
from pg_env.agents.specs import make_agent
from pg_env.engine.setup import Setup
from pg_env.envs.opponents import OpponentPool
from pg_env.support.files import fold
from pg_env.support.structs import Array
from pg_env.training.league import SCRIPTED, League

SELF, LEAGUE = "self", "league"


class Cast:
    """The opponents of a run, loaded once and checked against its games.

    They are one of `self`, `league` or an agent; a dict of these with weights, or an OpponentPool; or a list
    of them, clockwise from the learner.
    """

    def __init__(self, given: Any, setups: Sequence[Setup], league_share: float = 0) -> None:
        others = max(setup.players for setup in setups) - 1
        if isinstance(given, Mapping | OpponentPool):
            members, weights = _pool(given)
            odds = np.tile(weights / weights.sum(), (others, 1))
        elif isinstance(given, Sequence) and not isinstance(given, str):
            if {len(given) + 1} != {setup.players for setup in setups}:
                raise ValueError(
                    f"a list of {len(given)} opponents is for games of {len(given) + 1} players only"
                )
            members, odds = [_member(member) for member in given], np.eye(others)
        else:
            members, odds = [_member(given)], np.ones((others, 1))
        names = [member if isinstance(member, str) else member.name for member in members]
        if isinstance(given, Mapping | OpponentPool):
            names = [f"{name} {share:.0%}" for name, share in zip(names, odds[0], strict=True)]
        self.name, self.given = ", ".join(names), given
        self.is_fixed = not any(isinstance(member, str) for member in members)
        self.league = League() if LEAGUE in members else None
        self.agents: list[Agent] = []
        columns = [np.zeros(others)]  # This one is CALLER's, whose seats the learner plays.
        for member, column in zip(members, odds.T, strict=True):
            if member == SELF:
                columns[CALLER] += column
            elif member == LEAGUE:
                assert self.league
                self.agents += [self.league, *map(make_agent, SCRIPTED)]
                columns += [
                    column * league_share,
                    *(column * (1 - league_share) * w for w in SCRIPTED.values()),
                ]
            else:
                self.agents.append(member)
                columns.append(column)
        self._odds = np.stack(columns, axis=1)
        for agent in self.agents:
            for setup in setups:
                agent.check(setup)

    def lineups(self, players: Array, random: np.random.Generator) -> tuple[Array, Array]:
        """Draw the learner's seat and a table's lineup, for games of these numbers of players."""
        count, others = len(players), len(self._odds)
        lineups, seats = np.full((count, others + 1), CALLER), random.integers(players)
        for other, odds in enumerate(self._odds):
            rows = np.flatnonzero(other + 1 < players)
            drawn = draw_from(np.tile(odds, (len(rows), 1)), random.random(len(rows)))
            lineups[rows, (seats[rows] + 1 + other) % players[rows]] = drawn
        return seats, lineups


def _member(given: Any) -> Any:
    return fold(given) if isinstance(given, str) and fold(given) in (SELF, LEAGUE) else make_agent(given)


def _pool(given: Mapping[Any, float] | OpponentPool) -> tuple[list[Any], Array]:
    if isinstance(given, OpponentPool):
        return given.agents, given.weights
    weights = OpponentPool(["random"] * len(given), list(given.values())).weights  # The pool checks them.
    return [_member(member) for member in given], weights
