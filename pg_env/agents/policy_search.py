"""`search:policy=...`: the policy's likeliest moves, each played a round ahead and scored by its value."""

import os
from typing import Any

import numpy as np

from pg_env.agents.base import Agent, draws
from pg_env.agents.importing import Scoped, import_class
from pg_env.agents.inputs.plans import EVERY_SEAT, first_moves, follow, make_up_secrets
from pg_env.agents.inputs.state import NO_PLAN
from pg_env.agents.policies.base import ValuedPolicy, Verdict, by_action, choose, in_parts, raw_of, softmax
from pg_env.agents.policies.evaluator import Evaluator
from pg_env.agents.policies.format1 import Policy
from pg_env.agents.policy import load_policy
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup
from pg_env.engine.state import BUREAUCRACY
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.games.positions import Positions
from pg_env.support.checks import check_int, check_seed
from pg_env.support.structs import Array

DEFAULT_PLAYOUTS, MAX_PLAYOUTS = 64, 10**7
DEFAULT_PHASES, MAX_PHASES = 4, 10**4
CANDIDATES = 4
LEAST_PRIOR = 0.02  # Against the best move's, a smaller prior is not searched.
PARTS = (4, 1)  # A quarter of the budget finds the hopeless moves, and the others share the rest.
TEMPERATURE = 1.0  # Playouts draw their moves, so as not to count on what any one opponent would do.
SHARPNESS = 200.0  # A gain of 1 / SHARPNESS in the chance of winning multiplies a move's prior by e.
SPREAD = 0.03  # Before any playout, two candidates' chances of winning are taken to differ by so much.
DEALS_AT_ONCE = 256  # This bounds the memory and the wait for Ctrl-C.


class PolicySearch(Agent):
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
        named = os.fspath(policy) if isinstance(policy, str | os.PathLike) else None
        label = named or (policy if isinstance(policy, type) else type(policy)).__name__
        self.name = f"search:policy={label}" + f",playouts={playouts}" * (playouts != DEFAULT_PLAYOUTS)
        self.name += f",phases={phases}" * (phases != DEFAULT_PHASES)
        self.policy = _guide(label, policy if named is None else _load(named))
        self.mixes = self.policy.mixes

    def check(self, setup: Setup) -> None:
        """Raise a ValueError if the policy cannot play such games."""
        try:
            self.policy.check(setup)
        except ValueError as error:
            raise ValueError(f"agent {self.name}: {error}") from None

    def improve(self, positions: Positions | Game, seed: int | None = None) -> tuple[Array, Array]:
        """Return the improved move probabilities, and each seat's chance of winning under them.

        The arrays are shaped as those of `policy.evaluate`. The seed decides the deals that are tried;
        by default each game's own seed does, as when the search plays.
        """
        batch = raw_of("improve", positions)
        self.check(batch.setup)
        seeds = draws(batch.states, batch.all_rows) if seed is None else _seeds(check_seed(seed), len(batch))
        playing = np.flatnonzero(batch.states["ending"] == 0)
        searched = playing[self.policy.routine(batch, playing) == NO_PLAN]
        settled = np.setdiff1d(batch.all_rows, searched)
        probabilities = np.empty((len(batch), encoder_of(batch.setup).action_count), np.float32)
        chances = np.empty((len(batch), batch.players), np.float32)
        probabilities[settled], chances[settled] = self.policy.evaluate_rows(batch.take(settled))
        for rows in in_parts(searched):
            verdict = self._search(batch.take(rows), seeds[rows])
            probabilities[rows] = by_action(batch.setup, verdict.plans, verdict.priors)
            chances[rows] = verdict.chances[:, : batch.players]
        return (probabilities[0], chances[0]) if isinstance(positions, Game) else (probabilities, chances)

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        """Return the search's move in each of these games, none of which is over."""
        moves = self.policy.routine(batch, rows)
        for asked in in_parts(np.flatnonzero(moves == NO_PLAN)):
            verdict = self._search(batch.take(rows[asked]), draws(batch.states, rows[asked]))
            moves[asked] = first_moves(choose(verdict))
        return moves

    def _search(self, roots: RawBatch, seeds: Array) -> Verdict:
        """Every candidate meets the same deals, so that luck cancels out of their differences."""
        make_up_secrets(roots, seeds)
        verdict, movers = self.policy.judge(roots, roots.all_rows), roots.to_move()
        columns = _candidates(verdict.priors, seeds)[:, : min(CANDIDATES, self._playouts)]
        plans, priors = (np.take_along_axis(array, columns, axis=1) for array in verdict[:2])
        tally = _Tally(priors)
        # Nothing is to be gained where every candidate starts with the same move.
        differing = tally.running & (first_moves(plans) != first_moves(plans[:, :1]))
        tally.running &= differing.any(axis=1, keepdims=True)
        budgets = np.full(len(roots), self._playouts)
        for divisor in PARTS:
            rivals = np.maximum(tally.running.sum(axis=1), 1)
            deals = np.clip(budgets // divisor // rivals, 1, budgets // rivals) * (rivals > 1)
            budgets -= deals * rivals
            root_of = np.repeat(roots.all_rows, deals)
            numbers = tally.deals[root_of, 0] + np.arange(len(root_of)) - (deals.cumsum() - deals)[root_of]
            for part in in_parts(np.arange(len(root_of)), DEALS_AT_ONCE):
                deal, candidate = np.nonzero(tally.running[root_of[part]])
                root = root_of[part][deal]
                worlds = roots.take(root)
                make_up_secrets(worlds, seeds[root] << 24 ^ numbers[part][deal] + 1)
                tally.add(root, candidate, movers[root], self._play_out(worlds, plans[root, candidate]))
            tally.drop_hopeless()
        logits = np.log(np.maximum(verdict.priors, 1e-30))
        np.put_along_axis(logits, columns, tally.scores()[0], axis=1)
        improved = softmax(logits, verdict.plans != NO_PLAN)
        chances = tally.chances(np.take_along_axis(improved, columns, axis=1), verdict.chances)
        return Verdict(verdict.plans, improved, chances)

    def _play_out(self, worlds: RawBatch, plans: Array) -> Array:
        """Play a plan in each world, and the policy's moves to the horizon. Return the chances there."""
        rows, states = worlds.all_rows, worlds.states
        horizons = _clock(states, rows) + self._phases
        seats = np.full(len(rows), EVERY_SEAT * self.policy.settles_routine)
        chances = np.zeros((len(rows), MAX_PLAYERS), np.float32)
        while True:
            follow(worlds, rows, plans, seats)
            if not len(rows := rows[states["ending"][rows] == 0]):
                break
            verdict = self.policy.judge(worlds, rows)
            chances[rows], going_on = verdict.chances, _clock(states, rows) < horizons[rows]
            plans, rows = choose(verdict, TEMPERATURE, draws(states, rows))[going_on], rows[going_on]
        if len(ended := np.flatnonzero(states["ending"])):
            chances[ended] = 0
            chances[ended, : worlds.players] = worlds.outcomes(ended).win_shares
        return chances


class _Tally:
    """What the playouts have shown. Arrays are roots x candidates, and the policy's own move is the first.

    That move is the yardstick for the others, and so runs for as long as any of them does.
    """

    def __init__(self, priors: Array) -> None:
        self._log_priors = np.log(np.maximum(priors, 1e-30))
        self.running, self.deals = priors > LEAST_PRIOR * priors[:, :1], np.zeros(priors.shape, np.int64)
        self._gains, self._squares = np.zeros((2, *priors.shape))
        self._chances = np.zeros((*priors.shape, MAX_PLAYERS))

    def add(self, roots: Array, candidates: Array, movers: Array, chances: Array) -> None:
        """Count playouts, among which each deal's lie together."""
        own = chances[np.arange(len(roots)), movers]
        gains = own - own[candidates == 0][(candidates == 0).cumsum() - 1]
        for total, part in (
            (self.deals, 1),
            (self._gains, gains),
            (self._squares, gains**2),
            (self._chances, chances),
        ):
            np.add.at(total, (roots, candidates), part)

    def drop_hopeless(self) -> None:
        scores, doubts = self.scores()
        self.running[:, 1:] &= (scores + 2 * doubts > scores.max(axis=1, keepdims=True))[:, 1:]
        # A move that has won beyond doubt needs no more playouts either.
        others = np.where(scores < scores.max(axis=1, keepdims=True), scores + 2 * doubts, -np.inf).max(
            axis=1
        )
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


def _candidates(priors: Array, seeds: Array) -> Array:
    """Order each row's columns: the policy's best, and then those worth a search, drawn by their priors."""
    noise = np.array([np.random.default_rng(seed).exponential(size=priors.shape[1]) for seed in seeds])
    best = priors.max(axis=1, keepdims=True)
    keys = np.where(priors > LEAST_PRIOR * best, noise / np.maximum(priors, 1e-30), np.inf)
    keys[np.arange(len(priors)), priors.argmax(axis=1)] = -1
    return keys.argsort(axis=1, kind="stable")


def _clock(states: Array, rows: Array) -> Array:
    return states["round_number"][rows].astype(np.int64) * BUREAUCRACY + states["phase"][rows]


def _seeds(seed: int, count: int) -> Array:
    return np.random.default_rng(seed).integers(1 << 31, size=count)


def _load(name: str) -> Any:
    if not name.rpartition(":")[2].isidentifier() or ":" not in name:
        return load_policy(name)
    found, scope = import_class(name)
    with scope:
        return Scoped(_instance(name, found), scope)


def _instance(name: str, given: Any) -> Any:
    try:
        return given() if isinstance(given, type) else given
    except Exception as error:
        raise ValueError(f"{name}: calling it with no arguments raised {error!r}") from error


def _guide(name: str, given: Any) -> ValuedPolicy:
    if isinstance(given, ValuedPolicy):
        given.check_chances()
        return given
    if isinstance(given, Policy) or not callable(getattr(given, "evaluate", None)):
        raise ValueError(
            f"{name} gives no chances of winning: search needs champion, a policy that this version has "
            "trained, or an object with evaluate(positions)"
        )
    return Evaluator(name, _instance(name, given))
