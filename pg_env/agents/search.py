"""The search: a predictor's likeliest moves, each played ahead on the same deals of the unseen cards."""

from typing import Any

import numpy as np

from pg_env.agents.base import Bot, draws
from pg_env.agents.bots.kernels import HEURISTIC
from pg_env.agents.playouts import Prediction
from pg_env.agents.predictors import PolicyAgent, Predictor, evaluated, in_parts, softmax
from pg_env.agents.seating import Seating
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.choices.columns import WINS_COLUMN
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.costs import move_cost
from pg_env.engine.moves import NO_MOVE, first_move
from pg_env.engine.state import BID, BUILDING, DROP, PASS, RUN
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.games.positions import Positions
from pg_env.support.checks import check_int, check_seed
from pg_env.support.jit import entry
from pg_env.support.structs import Array

DEFAULT_PLAYOUTS, MAX_PLAYOUTS = 64, 10**7
DEFAULT_PHASES, MAX_PHASES = 4, 10**4
HEURISTIC_PLAYOUTS = 200

LEAST_PRIOR = 0.02  # Against the best move's, a smaller prior is not searched.
PARTS = (4, 1)  # A quarter of the budget finds the hopeless moves, and the others share the rest.
SHARPNESS = 200.0  # A gain of 1 / SHARPNESS in the chance of winning multiplies a move's prior by e.
SPREAD = 0.03  # Before any playout, two candidates' chances of winning are taken to differ by so much.
DEALS_AT_ONCE = 256  # This bounds the memory and the wait for Ctrl-C.

RIVAL_PRIOR = 0.15  # Against that of the heuristic's own move, which a rival must beat by a standard error.
LEAD_WEIGHT = 0.06  # A lead of one powered city counts so much beside the win, which steadies a small sample.


class PolicySearch(PolicyAgent):
    """A PolicySearch improves on a policy by playing its likeliest moves ahead, on many deals of the deck.

    Args:
        policy: What `load_policy` takes or returns; or an object, a class, `file.py:Class` or
            `module:Class` whose `evaluate(positions)` returns priors and each seat's chance of winning.
        playouts: The most playouts for one decision. Fewer are played where the policy is sure.
        phases: A playout ends so many phases on, and a round has four. With 0 it ends at the next decision.
    """

    def __init__(
        self, policy: Any = "champion", playouts: int = DEFAULT_PLAYOUTS, phases: int = DEFAULT_PHASES
    ) -> None:
        from pg_env.agents.specs import make_predictor

        self._playouts = check_int("playouts", playouts, 1, MAX_PLAYOUTS)
        self._phases = check_int("phases", phases, 0, MAX_PHASES)
        label, predictor = make_predictor(policy)
        settings = f",playouts={playouts}" * (playouts != DEFAULT_PLAYOUTS)
        settings += f",phases={phases}" * (phases != DEFAULT_PHASES)
        super().__init__(f"search:policy={label}{settings}", predictor)

    def improve(self, positions: Positions | Game, seed: int | None = None) -> tuple[Array, Array]:
        """Return the improved move probabilities, and each seat's chance of winning under them.

        The arrays are shaped as those of `policy.evaluate`. The seed decides the deals that are tried;
        by default each game's own seed does, as when the search plays.
        """
        random = None if seed is None else np.random.default_rng(check_seed(seed))

        def search(roots: RawBatch) -> Prediction:
            seeds = (
                random.integers(1 << 31, size=len(roots)) if random else draws(roots.states, roots.all_rows)
            )
            return self._search(roots, seeds)

        return evaluated("improve", positions, self.check, search)

    def _moves(self, batch: RawBatch, rows: Array) -> Array:
        return self.policy.best(self._search(batch.take(rows), draws(batch.states, rows)))

    def _search(self, roots: RawBatch, seeds: Array) -> Prediction:
        """Every candidate meets the same deals, so that luck cancels out of their differences."""
        roots.make_up_secrets(seeds)
        prediction, movers = self.policy.predict_fairly(roots.take(roots.all_rows)), roots.to_move()
        if self.settles_routine:
            _take_certain_wins(roots, prediction)
        if np.count_nonzero(_worth_a_search(prediction.priors)) == len(roots):
            return prediction
        columns = _candidates(prediction.priors, seeds)[:, : min(self.policy.candidates, self._playouts)]
        moves, priors = (np.take_along_axis(array, columns, axis=1) for array in prediction[:2])
        tally = _Playouts(priors)
        # Nothing is to be gained where every candidate leads to the same move.
        played = moves if self.plays_whole_choices else first_move(moves)
        tally.running &= (tally.running & (played != played[:, :1])).any(axis=1, keepdims=True)
        if not tally.running.any():
            return prediction
        budgets = np.full(len(roots), self._playouts)
        for divisor in PARTS:
            rivals = np.maximum(tally.running.sum(axis=1), 1)
            deals = np.clip(budgets // divisor // rivals, 1, budgets // rivals) * (rivals > 1)
            budgets -= deals * rivals
            root_of = np.repeat(roots.all_rows, deals)
            numbers = tally.deals[root_of, 0] + np.arange(len(root_of)) - (deals.cumsum() - deals)[root_of]
            for part in in_parts(len(root_of), DEALS_AT_ONCE):
                deal, candidate = np.nonzero(tally.running[root_of[part]])
                root = root_of[part][deal]
                worlds = roots.take(root)
                worlds.make_up_secrets(seeds[root] << 24 ^ numbers[part][deal] + 1)
                chances = self.policy.play_out(worlds, moves[root, candidate], self._phases)
                tally.add(root, candidate, movers[root], chances)
            tally.drop_hopeless()
        logits = np.log(np.maximum(prediction.priors, 1e-30))
        np.put_along_axis(logits, columns, tally.scores()[0], axis=1)
        improved = softmax(logits, prediction.moves != NO_MOVE)
        chances = tally.chances(np.take_along_axis(improved, columns, axis=1), prediction.chances)
        return Prediction(prediction.moves, improved, chances)


def certain_wins(batch: RawBatch) -> Array:
    """Return which choices of each game win for certain."""
    encoder, rows = encoder_of(batch.setups, "choices"), np.flatnonzero(batch.states["phase"] == BUILDING)
    wins = np.zeros((len(batch), encoder.action_count), np.bool_)
    if len(rows):
        seen = encoder.layout.split(encoder.observe(batch.states, rows, None, batch.setup_ids)[0])
        wins[rows] = seen["choices"][..., WINS_COLUMN] > 0
    return wins


def _take_certain_wins(roots: RawBatch, prediction: Prediction) -> None:
    """Where a choice wins for certain, give it all of the prior, and the mover all of the chance."""
    wins = certain_wins(roots)
    for row in np.flatnonzero(wins.any(axis=1)):
        best = np.where(wins[row], prediction.priors[row], -1).argmax()
        prediction.priors[row] = np.arange(wins.shape[1]) == best
        prediction.chances[row] = np.arange(MAX_PLAYERS) == roots.states[row].seat


class HeuristicPlayouts(Predictor):
    """It puts the heuristic's move against passing and the cheapest others, and plays each to the end."""

    candidates = 6

    def __init__(self) -> None:
        self._heuristic = Bot("heuristic", HEURISTIC)

    def predict(self, batch: RawBatch, rows: Array) -> Prediction:
        moves = np.full((len(rows), self.candidates), NO_MOVE)
        moves[:, 0] = self._heuristic.moves(batch, rows)
        _list_rivals(batch.states, batch.rules, batch.setup_ids, rows, moves)
        priors = np.where(moves == moves[:, :1], 1, RIVAL_PRIOR * (moves != NO_MOVE))
        return Prediction(
            moves, priors / priors.sum(axis=1, keepdims=True), np.zeros((len(rows), MAX_PLAYERS))
        )

    def predict_fairly(self, worlds: RawBatch) -> Prediction:
        return self.predict(worlds, worlds.all_rows)

    def play_out(self, worlds: RawBatch, moves: Array, phases: int) -> Array:
        seating = Seating(worlds, [self._heuristic])
        seating.lineups[:] = 1
        seating.advance(worlds.all_rows, moves)
        games, scores = worlds.outcomes(), np.zeros((len(worlds), MAX_PLAYERS))
        second, first = np.sort(games.powered, axis=1)[:, -2:].T[:, :, None]
        leads = games.powered - np.where(games.powered == first, second, first)
        scores[:, : worlds.players] = (games.winners & ~games.truncated[:, None]) + LEAD_WEIGHT * leads
        return scores


@entry
def _list_rivals(states: Array, rules: Array, setup_ids: Array, rows: Array, out: Array) -> None:
    """After each row's first move, list the cheapest others. A bid rises by the least."""
    for i in range(len(rows)):
        s, r, last = states[rows[i]], rules[setup_ids[rows[i]]], -1
        for column in range(1, 1 if s.decision == RUN or s.decision == DROP else out.shape[1]):
            lowest = 1 << 62
            for move in s.moves[: s.move_count]:
                key = move_cost(s, r, move) << 16 | move
                if (
                    last < key < lowest
                    and move != out[i, 0]
                    and (s.decision != BID or move == PASS or move == BID)
                ):
                    lowest, out[i, column] = key, move
            last = lowest


class _Playouts:
    """What the playouts have shown. Arrays are roots x candidates, and the policy's own move is the first.

    That move is the yardstick for the others, and so runs for as long as any of them does.
    """

    def __init__(self, priors: Array) -> None:
        self._log_priors = np.log(np.maximum(priors, 1e-30))
        self.running, self.deals = _worth_a_search(priors), np.zeros(priors.shape, np.int64)
        self._gains, self._squares = np.zeros((2, *priors.shape))
        self._chances = np.zeros((*priors.shape, MAX_PLAYERS))

    def add(self, roots: Array, candidates: Array, movers: Array, chances: Array) -> None:
        """Count playouts, among which each deal's lie together."""
        own = chances[np.arange(len(roots)), movers]
        gains = own - own[candidates == 0][(candidates == 0).cumsum() - 1]
        np.add.at(self.deals, (roots, candidates), 1)
        np.add.at(self._gains, (roots, candidates), gains)
        np.add.at(self._squares, (roots, candidates), gains**2)
        np.add.at(self._chances, (roots, candidates), chances)

    def drop_hopeless(self) -> None:
        scores, doubts = self.scores()
        best = scores.max(axis=1, keepdims=True)
        self.running[:, 1:] &= (scores + 2 * doubts > best)[:, 1:]
        # A move that has won beyond doubt needs no more playouts either.
        others = np.where(scores < best, scores + 2 * doubts, -np.inf).max(axis=1)
        self.running[(scores - 2 * doubts).max(axis=1) > others] = False

    def chances(self, weights: Array, unsearched: Array) -> Array:
        weights = (weights + 1e-9) * (self.deals > 0)
        means = (self._chances * (weights / np.maximum(self.deals, 1))[..., None]).sum(axis=1)
        total = weights.sum(axis=1, keepdims=True)
        return np.where(total > 0, means / np.maximum(total, 1e-30), unsearched)

    def scores(self) -> tuple[Array, Array]:
        """Return the improved logits and their standard errors. A noisy gain is shrunk toward zero."""
        deals = np.maximum(self.deals, 1)
        gains = self._gains / deals
        noise = (np.maximum(self._squares - deals * gains**2, 0) + SPREAD**2) / deals**2
        belief = SPREAD**2 / (SPREAD**2 + noise) * (self.deals > 0)
        doubts = SHARPNESS * np.sqrt(noise * belief)
        doubts[:, 0] = 0
        return self._log_priors + SHARPNESS * belief * gains, doubts


def _worth_a_search(priors: Array) -> Array:
    return priors > LEAST_PRIOR * priors.max(axis=1, keepdims=True)


def _candidates(priors: Array, seeds: Array) -> Array:
    """Order each row's columns: the policy's best, and then those worth a search, drawn by their priors."""
    noise = np.array([np.random.default_rng(seed).exponential(size=priors.shape[1]) for seed in seeds])
    keys = np.where(_worth_a_search(priors), noise / np.maximum(priors, 1e-30), np.inf)
    keys[np.arange(len(priors)), priors.argmax(axis=1)] = -1
    return keys.argsort(axis=1, kind="stable")
