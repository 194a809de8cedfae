"""`search`: Monte Carlo search over determinized games, with the heuristic playing them out."""

import math

import numpy as np

from pg_env.agents.base import Agent, Bot, draws
from pg_env.agents.bots.kernels import HEURISTIC
from pg_env.agents.seating import Table
from pg_env.engine.costs import move_cost
from pg_env.engine.rounds import standing
from pg_env.engine.state import BID, DROP, FINISHED, PASS, RUN
from pg_env.games.batch import RawBatch, RawGame
from pg_env.support.jit import entry
from pg_env.support.structs import Array

DEFAULT_PLAYOUTS = 200
MOST_CANDIDATES = 6
BATCH = 64  # playouts in one call of a kernel, so that Ctrl-C is heard
LEAD_WEIGHT = 0.06  # of a lead of one powered city, against 1 for the win: it steadies a small sample
CONFIDENCE = 1.0  # standard errors by which a move must beat the heuristic's own


class Search(Agent):
    """Successive halving: every candidate meets the same deals, and the worse half drops out each round."""

    def __init__(self, name: str, playouts: int = DEFAULT_PLAYOUTS) -> None:
        self.name, self._playouts = name, playouts
        self._heuristic = Bot("heuristic", HEURISTIC)

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        moves, seeds = self._heuristic.moves(batch, rows), draws(batch.states, rows)
        for i, row in enumerate(rows):
            if batch.states[row].decision not in (RUN, DROP):
                moves[i] = self._search(batch.game(row), int(moves[i]), int(seeds[i]))
        return moves

    def _search(self, root: RawGame, default: int, seed: int) -> int:
        rivals = _candidates(root, default)[: self._playouts - 1]
        scores: dict[int, list[float]] = {move: [] for move in (default, *rivals)}
        budget = self._playouts
        while rivals:
            rounds_left = math.ceil(math.log2(len(rivals))) + 1
            deals = max(budget // rounds_left // (len(rivals) + 1), 1)
            if deals * (len(rivals) + 1) > budget:
                break
            first = len(scores[default])
            for move in (default, *rivals):
                scores[move] += self._play_out(root, move, seed, range(first, first + deals))
                budget -= deals
            rivals.sort(key=lambda move: -sum(scores[move]))
            if len(rivals) == 1:
                break
            rivals = rivals[: (len(rivals) + 1) // 2]
        if not rivals:
            return default
        gains = np.subtract(scores[rivals[0]], scores[default])
        return rivals[0] if gains.mean() > CONFIDENCE * gains.std() / math.sqrt(len(gains)) else default

    def _play_out(self, root: RawGame, move: int, seed: int, deals: range) -> list[float]:
        scores: list[float] = []
        for first in deals[::BATCH]:
            count = min(BATCH, deals.stop - first)
            worlds, out = root.determinize(np.zeros(count, np.int64), seed, first), np.empty(count)
            table = Table(worlds, [self._heuristic])
            table.lineups[:] = 1
            table.advance(worlds.all_rows, np.full(count, move))
            score_worlds(worlds.states, worlds.rules, root.seat, out)
            scores += out.tolist()
        return scores


def _candidates(root: RawGame, default: int) -> list[int]:
    """Return the heuristic's rivals: passing, and the cheapest other moves. A bid rises by the least."""
    s = root.states[0]
    moves, costs = s.moves[: s.move_count].tolist(), np.empty(s.move_count, np.int64)
    list_costs(root.states, root.rules, costs)
    ranked = [move for _, move in sorted(zip(costs.tolist(), moves, strict=True))]
    others = [move for move in ranked if move != default and (s.decision != BID or move in (PASS, BID))]
    return others[: MOST_CANDIDATES - 1]


@entry
def list_costs(root: Array, rules: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = move_cost(root[0], rules[0], root[0].moves[i])


@entry
def score_worlds(worlds: Array, rules: Array, seat: int, out: Array) -> None:
    for i in range(len(worlds)):
        s, r, best = worlds[i], rules[0], int(seat == 0)
        for rival in range(r.players):
            if rival != seat and standing(s, r, rival) > standing(s, r, best):
                best = rival
        won = s.ending == FINISHED and standing(s, r, seat) >= standing(s, r, best)
        out[i] = won + LEAD_WEIGHT * (s.powered[seat] - s.powered[best])
