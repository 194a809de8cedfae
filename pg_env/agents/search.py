"""The search: a predictor's likeliest moves, each played ahead on the same deals of the unseen cards."""

from typing import Any

import numpy as np

from pg_env.agents.base import Agent, draws
from pg_env.agents.evaluators import Roots, make_evaluator
from pg_env.agents.names import DEFAULT_PHASES, DEFAULT_PLAYOUTS, MAX_PHASES, MAX_PLAYOUTS
from pg_env.agents.playouts import Prediction
from pg_env.agents.predictors import PolicyAgent, evaluated, in_parts, make_up_secrets, softmax
from pg_env.components.limits import MAX_PLAYERS
from pg_env.engine.moves import NO_MOVE
from pg_env.games.batch import RawBatch, as_batch
from pg_env.games.batch_like import BatchLike
from pg_env.games.game import Game
from pg_env.games.positions import Positions
from pg_env.games.raw_game import RawGame
from pg_env.support.checks import check_int, check_seed
from pg_env.support.structs import Array

LEAST_PRIOR = 0.02  # Against the best move's, a smaller prior is not searched.
PARTS = (4, 1)  # A quarter of the budget finds the hopeless moves, and the others share the rest.
SHARPNESS = 200.0  # A gain of 1 / SHARPNESS in the chance of winning multiplies a move's prior by e.
SPREAD = 0.03  # Before any playout, two candidates' chances of winning are taken to differ by so much.
DEALS_AT_ONCE = 256  # This bounds the memory and the wait for Ctrl-C.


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
        self._playouts = check_int("playouts", playouts, 1, MAX_PLAYOUTS)
        self._phases = check_int("phases", phases, 0, MAX_PHASES)
        label, self._evaluator = make_evaluator(policy)
        name = f"search:policy={label}"
        if playouts != DEFAULT_PLAYOUTS:
            name += f",playouts={playouts}"
        if phases != DEFAULT_PHASES:
            name += f",phases={phases}"
        super().__init__(name, self._evaluator.predictor)

    def improve(self, positions: Positions | Game, seed: int | None = None) -> tuple[Array, Array]:
        """Return the improved move probabilities, and each seat's chance of winning under them.

        The arrays are shaped as those of `policy.evaluate`. The seed decides the deals that are tried;
        by default each game's own seed does, as when the search plays.
        """
        random = None if seed is None else np.random.default_rng(check_seed(seed))

        def search(games: RawBatch) -> Prediction:
            if random is None:
                return self._search(games, draws(games.states, games.all_rows))
            return self._search(games, random.integers(1 << 31, size=len(games)))

        return evaluated("improve", positions, self.check, search)

    def _choice(self, game: RawGame) -> int:
        return Agent._choice(self, game)

    def _moves(self, batch: BatchLike, rows: Array) -> Array:
        improved = self._search(as_batch(batch).take(rows), draws(batch.states, rows))
        return self.policy.as_played(improved).likeliest()

    def _search(self, games: RawBatch, seeds: Array) -> Prediction:
        make_up_secrets(games, seeds, self.interface)
        roots = Roots(self._evaluator, games)
        prediction = roots.prediction
        if np.count_nonzero(_worth_a_search(prediction.priors)) == len(games):
            return prediction
        columns = _candidates(prediction.priors, seeds)[:, : min(self._evaluator.candidates, self._playouts)]
        tally = _Tally(np.take_along_axis(prediction.priors, columns, axis=1))
        tally.stop_where_alike(np.take_along_axis(self.policy.as_played(prediction).moves, columns, axis=1))
        if not tally.running.any():
            return prediction
        self._play_out(roots, np.take_along_axis(prediction.moves, columns, axis=1), seeds, tally)
        logits = np.log(np.maximum(prediction.priors, 1e-30))
        np.put_along_axis(logits, columns, tally.scores()[0], axis=1)
        improved = softmax(logits, prediction.moves != NO_MOVE)
        chances = tally.chances(np.take_along_axis(improved, columns, axis=1), prediction.chances)
        return Prediction(prediction.moves, improved, chances)

    def _play_out(self, roots: Roots, moves: Array, seeds: Array, tally: "_Tally") -> None:
        """Spend each root's budget on those of its candidates that are still running."""
        budgets = np.full(len(moves), self._playouts)
        for divisor in PARTS:
            rivals = np.maximum(tally.running.sum(axis=1), 1)
            deals = np.clip(budgets // divisor // rivals, 1, budgets // rivals)
            deals[rivals == 1] = 0
            budgets -= deals * rivals
            root_of_deal = np.repeat(np.arange(len(moves)), deals)
            # Each root numbers its deals on from those that it has played.
            firsts = tally.deals[:, 0] + 1 - (deals.cumsum() - deals)
            numbers = firsts[root_of_deal] + np.arange(len(root_of_deal))
            for part in in_parts(len(root_of_deal), DEALS_AT_ONCE):
                deal, candidate = np.nonzero(tally.running[root_of_deal[part]])
                root = root_of_deal[part][deal]
                deal_seeds = (seeds[root] << 24) ^ numbers[part][deal]
                chances = roots.play_out(root, moves[root, candidate, None], deal_seeds, self._phases)
                tally.add(root, candidate, roots.movers[root], chances)
            tally.drop_hopeless()


class _Tally:
    """What the playouts have shown. Arrays are roots x candidates, and the policy's own move is the first.

    That move is the yardstick for the others, and so runs for as long as any of them does.
    """

    def __init__(self, priors: Array) -> None:
        self.running = _worth_a_search(priors)
        self.deals = np.zeros(priors.shape, np.int64)
        self._log_priors = np.log(np.maximum(priors, 1e-30))
        self._gains = np.zeros(priors.shape)
        self._squares = np.zeros(priors.shape)
        self._chances = np.zeros((*priors.shape, MAX_PLAYERS))

    def stop_where_alike(self, played: Array) -> None:
        """Leave out the roots at which every candidate would play the same move."""
        differ = self.running & (played != played[:, :1])
        self.running[~differ.any(axis=1)] = False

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
