"""What the search and the analysis stand on: a predictor's priors, and playouts of moves on shared deals."""

import os
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pg_env.agents.base import Bot
from pg_env.agents.bots.kernels import HEURISTIC
from pg_env.agents.loading import instance_of, load, name_of
from pg_env.agents.names import Spec, no_chances, parse
from pg_env.agents.playouts import Prediction, TranspositionTable
from pg_env.agents.policies.policy import Policy
from pg_env.agents.predictors import (
    PolicyAgent,
    Predictor,
    UsersPredictor,
    in_parts,
    make_up_secrets,
    predict_fairly,
)
from pg_env.agents.seating import Seating
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.choices.columns import WINS_COLUMN
from pg_env.engine.chance import SEED_BITS
from pg_env.engine.costs import move_cost
from pg_env.engine.moves import NO_MOVE, kind_of
from pg_env.engine.play import is_listed
from pg_env.engine.state import BID, BUILDING, DROP, PASS, RUN
from pg_env.games.batch import RawBatch
from pg_env.games.batch_like import BatchLike
from pg_env.support.jit import entry
from pg_env.support.structs import Array

PLAYOUTS_AT_ONCE = 1024  # This bounds the memory.
RIVAL_PRIOR = 0.15  # Against that of the heuristic's own move, which a rival must beat by a standard error.
LEAD_WEIGHT = 0.06  # A lead of one powered city counts so much beside the win, which steadies a small sample.

_tables: WeakKeyDictionary[Predictor, TranspositionTable] = WeakKeyDictionary()


class Evaluator:
    """It judges a move by a playout, in which a predictor draws every seat's moves and judges the end.

    Drawing them keeps a search from counting on what any one opponent would do.

    Args:
        is_repeatable: Whether the predictions depend on nothing but the choices, and so may be kept.
    """

    candidates = 4  # A search compares so many of the predictor's moves.

    def __init__(self, predictor: Predictor, is_repeatable: bool = False) -> None:
        self.predictor = predictor
        self._is_repeatable = is_repeatable

    def play_out(self, worlds: RawBatch, moves: Array, phases: int) -> Array:
        """Play a move in each world, and go on for so many phases. Return each seat's chance there."""
        # Another thread, or a call after an error, makes a new table.
        table = _tables.pop(self.predictor, None)
        if table is None or table.setups != worlds.setups:
            table = TranspositionTable(worlds, self.predictor.interface, self._is_repeatable)
        elif not self._is_repeatable:
            table.clear()
        chances = table.play_out(worlds, moves, phases, self.predictor.predict)
        _tables[self.predictor] = table
        return chances


class Roots:
    """Positions whose moves are to be compared. This is the one place that knows of certain wins.

    Attributes:
        games: The positions, none of which is over.
        movers: The seat to move in each.
        prediction: The predictor's own. Where a choice wins for certain, that has all of the prior.
    """

    def __init__(self, evaluator: Evaluator, games: RawBatch) -> None:
        self.games = games
        self.movers = games.to_move()
        self.prediction = predict_fairly(evaluator.predictor, games.take(games.all_rows))
        self._evaluator = evaluator
        self._interface = evaluator.predictor.interface
        wins = self._certain_wins()
        self._winning = np.where(wins, self.prediction.moves, NO_MOVE)
        for row in np.flatnonzero(wins.any(axis=1)):
            best = np.where(wins[row], self.prediction.priors[row], -1).argmax()
            self.prediction.priors[row] = np.arange(wins.shape[1]) == best
            self.prediction.chances[row] = np.arange(MAX_PLAYERS) == self.movers[row]

    def play_out(self, rows: Array, lines: Array, seeds: Array, phases: int) -> Array:
        """Play each line in its row, on the deal of its seed, and return each seat's chance after a playout.

        A line is one choice, or some moves after any number of NO_MOVE. Lines that meet the
        same seeds are paired, so that luck cancels out of their differences.
        """
        worlds = self.games.take(rows)
        make_up_secrets(worlds, seeds, self._interface)
        movers = self.movers[rows]
        last = _play_but_last(worlds, lines, movers) if lines.shape[1] > 1 else lines[:, 0]
        chances = self._evaluator.play_out(worlds, last, phases)
        # A policy may let a certain win go in its playouts.
        is_one_choice = (lines[:, :-1] == NO_MOVE).all(axis=1)
        is_won = is_one_choice & (self._winning[rows] == lines[:, -1:]).any(axis=1)
        chances[is_won] = np.arange(MAX_PLAYERS) == movers[is_won, None]
        return chances

    def compare(self, rows: Array, lines: Array, deals: int, seed: int, phases: int) -> Array:
        """Return the mover's chance after each line in its row, on each of the same deals."""
        seeds = np.random.default_rng(seed).integers(1 << SEED_BITS, size=deals)
        chances = np.empty(len(rows) * deals)
        for part in in_parts(len(chances), PLAYOUTS_AT_ONCE):
            line, deal = np.divmod(np.arange(*part.indices(len(chances))), deals)
            by_seat = self.play_out(rows[line], lines[line], seeds[deal], phases)
            chances[part] = by_seat[np.arange(len(line)), self.movers[rows[line]]]
        return chances.reshape(len(rows), deals)

    def _certain_wins(self) -> Array:
        """Return which of the prediction's choices win for certain."""
        games = self.games
        wins = np.zeros(self.prediction.moves.shape, np.bool_)
        rows = np.flatnonzero(games.states["phase"] == BUILDING)
        if self._interface.plays_choices and len(rows):
            encoder = self._interface.encoder(games.setups)
            observations, _ = encoder.observe(games.states, rows, None, games.setup_ids)
            wins[rows] = encoder.layout.split(observations)["choices"][..., WINS_COLUMN] > 0
        return wins


class HeuristicRivals(Predictor):
    """It puts the heuristic's move against passing and the cheapest others."""

    def __init__(self) -> None:
        self.heuristic = Bot("heuristic", HEURISTIC)

    def predict(self, batch: BatchLike, rows: Array) -> Prediction:
        moves = np.full((len(rows), HeuristicEvaluator.candidates), NO_MOVE)
        moves[:, 0] = self.heuristic.moves(batch, rows)
        _list_rivals(batch.states, batch.rules, batch.setup_ids, rows, moves)
        priors = np.where(moves == NO_MOVE, 0, RIVAL_PRIOR)
        priors[:, 0] = 1
        chances = np.zeros((len(rows), MAX_PLAYERS))
        return Prediction(moves, priors / priors.sum(axis=1, keepdims=True), chances)


class HeuristicEvaluator(Evaluator):
    """The heuristic plays every seat to the end of the game."""

    candidates = 6
    predictor: HeuristicRivals

    def play_out(self, worlds: RawBatch, moves: Array, phases: int) -> Array:
        seating = Seating(worlds, [self.predictor.heuristic])
        seating.lineups[:] = 1
        seating.advance(worlds.all_rows, moves)
        games = worlds.outcomes()
        ranked = np.sort(games.powered, axis=1)
        first = ranked[:, -1:]
        second = ranked[:, -2:-1]
        leads = games.powered - np.where(games.powered == first, second, first)
        scores = np.zeros((len(worlds), MAX_PLAYERS))
        scores[:, : worlds.players] = (games.winners & ~games.truncated[:, None]) + LEAD_WEIGHT * leads
        return scores


def make_evaluator(given: Any) -> tuple[str, Evaluator]:
    """Return the name and the evaluator of a policy, or of a user's object with `evaluate(positions)`."""
    name = name_of(given)
    if isinstance(given, str | os.PathLike | Spec):
        name = given.name if isinstance(given, Spec) else os.fspath(given)
        given = _load(name, given if isinstance(given, Spec) else parse(given))
    elif type(given) is PolicyAgent and given.temperature == 0:
        name = given.name
        given = given.policy
    if isinstance(given, HeuristicRivals):
        return name, HeuristicEvaluator(given)
    if isinstance(given, Policy):
        if not given.gives_chances:
            raise ValueError(no_chances(name))
        return name, Evaluator(given, given.network.is_repeatable)
    if not callable(getattr(given, "evaluate", None)):
        raise ValueError(no_chances(name))
    return name, Evaluator(UsersPredictor(name, instance_of(name, given)))


def _load(name: str, spec: Spec) -> Any:
    if spec.kind in ("bot", "program"):
        raise ValueError(no_chances(name))
    if spec.search or spec.temperature is not None:
        raise ValueError(f"{name}: name the policy alone here, with no search and no temperature")
    return load(spec)


def _play_but_last(worlds: RawBatch, lines: Array, movers: Array) -> Array:
    """Play each line up to its last move, and return that. The deal may turn up a card that cuts it short."""
    *earlier, last = lines.T.copy()
    for moves in earlier:
        _strike_illegal(worlds.states, movers, moves)
        worlds.play(worlds.all_rows, moves)
    _strike_illegal(worlds.states, movers, last)
    return last


@entry
def _strike_illegal(states: Array, movers: Array, moves: Array) -> None:
    for i in range(len(moves)):
        s = states[i]
        is_legal = s.decision == BID if kind_of(moves[i]) == BID else is_listed(s, moves[i])
        if s.seat != movers[i] or not is_legal:
            moves[i] = NO_MOVE


@entry
def _list_rivals(states: Array, rules: Array, setup_ids: Array, rows: Array, out: Array) -> None:
    """After each row's first move, list the cheapest others. A bid rises by the least."""
    for i in range(len(rows)):
        s, r = states[rows[i]], rules[setup_ids[rows[i]]]
        if s.decision == RUN or s.decision == DROP:
            continue
        last = -1
        for column in range(1, out.shape[1]):
            lowest = 1 << 62
            for move in s.moves[: s.move_count]:
                key = move_cost(s, r, move) << 16 | move
                is_jump = s.decision == BID and move != PASS and move != BID
                if last < key < lowest and move != out[i, 0] and not is_jump:
                    lowest = key
                    out[i, column] = move
            last = lowest
