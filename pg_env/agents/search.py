"""`search`: Monte Carlo search over determinized games, with the heuristic playing them out."""

import math

import numpy as np

from pg_env.agents.base import Agent, Bot, draws
from pg_env.agents.bots import HEURISTIC, advance_games
from pg_env.engine.chance import game_seed
from pg_env.engine.costs import move_cost
from pg_env.engine.jit import Array, entry
from pg_env.engine.play import determinize
from pg_env.engine.rounds import standing
from pg_env.engine.setup import Setup
from pg_env.engine.state import BID, DROP, FINISHED, PASS, RUN

DEFAULT_PLAYOUTS = 200
MOST_CANDIDATES = 6
BATCH = 64  # playouts in one call of a kernel, so that Ctrl-C is heard
LEAD_WEIGHT = 0.06  # of a lead of one powered city, against 1 for the win: it steadies a small sample
CONFIDENCE = 1.0  # standard errors by which a move must beat the heuristic's own

_NO_LOG = np.empty(0, np.int64)


class Search(Agent):
    """Successive halving: every candidate meets the same deals, and the worse half drops out each round."""

    def __init__(self, name: str, playouts: int = DEFAULT_PLAYOUTS) -> None:
        self.name, self._playouts = name, playouts
        self._heuristic = Bot("heuristic", HEURISTIC)

    def _moves(self, setup: Setup, states: Array, games: Array) -> Array:
        moves, seeds = self._heuristic._moves(setup, states, games), draws(states, games)
        for i, game in enumerate(games):
            if states[game].decision not in (RUN, DROP):
                moves[i] = self._search(setup, states[game : game + 1], int(moves[i]), int(seeds[i]))
        return moves

    def _search(self, setup: Setup, root: Array, default: int, seed: int) -> int:
        rivals = _candidates(setup, root, default)[: self._playouts - 1]
        scores: dict[int, list[float]] = {move: [] for move in (default, *rivals)}
        budget = self._playouts
        while rivals:
            rounds_left = math.ceil(math.log2(len(rivals))) + 1
            deals = max(budget // rounds_left // (len(rivals) + 1), 1)
            if deals * (len(rivals) + 1) > budget:
                break
            first = len(scores[default])
            for move in (default, *rivals):
                scores[move] += self._play_out(setup, root, move, seed, range(first, first + deals))
                budget -= deals
            rivals.sort(key=lambda move: -sum(scores[move]))
            if len(rivals) == 1:
                break
            rivals = rivals[: (len(rivals) + 1) // 2]
        if not rivals:
            return default
        gains = np.subtract(scores[rivals[0]], scores[default])
        return rivals[0] if gains.mean() > CONFIDENCE * gains.std() / math.sqrt(len(gains)) else default

    def _play_out(self, setup: Setup, root: Array, move: int, seed: int, deals: range) -> list[float]:
        scores: list[float] = []
        for first in deals[::BATCH]:
            count = min(BATCH, deals.stop - first)
            worlds, out = np.empty(count, setup.dtype), np.empty(count)
            imagine(root, setup.rules, seed, first, worlds)
            lineups, bots = np.zeros((count, setup.players), np.int64), self._heuristic._bot(setup)
            advance_games(worlds, setup.rules, bots, lineups, np.arange(count), np.full(count, move), _NO_LOG)
            score_worlds(worlds, setup.rules, int(root[0].seat), out)
            scores += out.tolist()
        return scores


def _candidates(setup: Setup, root: Array, default: int) -> list[int]:
    """The heuristic's rivals: passing, and the cheapest other moves. A bid only ever rises by the least."""
    s = root[0]
    moves, costs = s.moves[: s.move_count].tolist(), np.empty(s.move_count, np.int64)
    list_costs(root, setup.rules, costs)
    ranked = [move for _, move in sorted(zip(costs.tolist(), moves, strict=True))]
    others = [move for move in ranked if move != default and (s.decision != BID or move in (PASS, BID))]
    return others[: MOST_CANDIDATES - 1]


@entry
def list_costs(root: Array, rules: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = move_cost(root[0], rules[0], root[0].moves[i])


@entry
def imagine(root: Array, rules: Array, seed: int, first: int, worlds: Array) -> None:
    for i in range(len(worlds)):
        worlds[i] = root[0]
        determinize(worlds[i], rules[0], game_seed(seed, first + i))


@entry
def score_worlds(worlds: Array, rules: Array, seat: int, out: Array) -> None:
    for i in range(len(worlds)):
        s, best = worlds[i], int(seat == 0)
        for rival in range(rules[0].players):
            if rival != seat and standing(s, rival) > standing(s, best):
                best = rival
        won = s.ending == FINISHED and standing(s, seat) >= standing(s, best)
        out[i] = won + LEAD_WEIGHT * (s.powered[seat] - s.powered[best])
