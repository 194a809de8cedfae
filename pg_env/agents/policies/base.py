"""What every policy with priors and values can do, once it can judge a batch of decisions."""

import math
import numbers
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.base import Agent, draws
from pg_env.agents.inputs.plans import first_moves, likeliest, make_up_secrets, routine_of, settle
from pg_env.agents.inputs.state import NO_PLAN
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoders import encoder_of
from pg_env.encoding.floats.layout import Layout
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.games.positions import Positions
from pg_env.support.structs import Array

ROWS_AT_ONCE = 1024  # Their inputs stay in the processor's cache, and Ctrl-C is heard in between.


class Verdict(NamedTuple):
    """A row for each decision. `priors` go with `plans`, and `chances` with the absolute seats."""

    plans: Array
    priors: Array
    chances: Array


class ValuedPolicy:
    """A policy that gives a probability for each move, and each seat's chance of winning.

    Attributes:
        trained_on: The games it was trained on, in words.
        about: The settings, seed and versions of the run that made it.
    """

    trained_on: str
    about: dict[str, Any]
    mixes = True  # Whether `judge` takes rows of several setups at once.
    settles_routine = False  # Whether rules take the routine decisions, so that `judge` never meets one.

    def __repr__(self) -> str:
        return f"<Policy trained on {self.trained_on}>"

    def check(self, setup: Setup) -> None:
        """Raise a ValueError if the policy cannot play such games."""

    def check_chances(self) -> None:
        """Raise a ValueError if the policy gives no chances of winning."""

    def judge(self, batch: RawBatch, rows: Array) -> Verdict:
        """Judge these games, none of which is over or at a decision that the policy leaves to a rule."""
        raise NotImplementedError

    def evaluate(self, positions: Positions | Game) -> tuple[Array, Array]:
        """Return the priors, as games x actions, and each seat's chance of winning, as games x seats.

        It sees only what the seat to move sees. A game that is over has all of its prior on `pass`, and
        the shares of the win as its chances. One `Game` gives one row of each, without the first axis.
        """
        batch = raw_of("evaluate", positions)
        self.check(batch.setup)
        self.check_chances()
        priors, chances = self.evaluate_rows(batch)
        return (priors[0], chances[0]) if isinstance(positions, Game) else (priors, chances)

    def evaluate_rows(self, batch: RawBatch) -> tuple[Array, Array]:
        """Do what `evaluate` does, with no checks."""
        priors = np.zeros((len(batch), encoder_of(batch.setup).action_count), np.float32)
        chances = np.empty((len(batch), batch.players), np.float32)
        for rows in in_parts(batch.all_rows):
            priors[rows], chances[rows] = self._evaluate(batch, rows)
        return priors, chances

    def agent(self, temperature: float = 0) -> Agent:
        """Return an agent that plays the best move, or above a temperature of 0 draws one by the priors."""
        return PolicyAgent("Policy", self, temperature)

    def _evaluate(self, batch: RawBatch, rows: Array) -> tuple[Array, Array]:
        # Routine moves may turn up a card, so they are played in a game whose deck is made up.
        worlds = batch.take(rows)
        make_up_secrets(worlds, np.zeros(len(rows), np.int64))
        routine = self.routine(worlds, worlds.all_rows)
        routine[worlds.states["ending"] != 0] = 0
        if self.settles_routine:
            settle(worlds, worlds.all_rows)
        chances = worlds.outcomes().win_shares.astype(np.float32)
        priors = np.zeros((len(rows), encoder_of(batch.setup).action_count), np.float32)
        if len(playing := np.flatnonzero(worlds.states["ending"] == 0)):
            verdict = self.judge(worlds, playing)
            chances[playing] = verdict.chances[:, : batch.players]
            asked = routine[playing] == NO_PLAN
            priors[playing[asked]] = by_action(batch.setup, verdict.plans[asked], verdict.priors[asked])
        ruled = routine != NO_PLAN
        priors[ruled] = by_action(batch.setup, routine[ruled, None], np.ones((ruled.sum(), 1)))
        return priors, chances

    def routine(self, batch: RawBatch, rows: Array) -> Array:
        """Return the move of each game that a rule settles, and NO_PLAN for the others."""
        return routine_of(batch, rows) if self.settles_routine else np.full(len(rows), NO_PLAN)


class PolicyAgent(Agent):
    policy: ValuedPolicy
    _temperature: float

    def __init__(self, name: str, policy: ValuedPolicy, temperature: float = 0) -> None:
        if isinstance(temperature, bool) or not isinstance(temperature, numbers.Real):
            raise ValueError(f"temperature must be a number of 0 or more, not {temperature!r:.60}")
        if not 0 <= temperature < math.inf:
            raise ValueError(f"temperature must be a number of 0 or more, not {temperature}")
        self.name, self.policy, self._temperature = name, policy, temperature
        self.mixes = policy.mixes

    def check(self, setup: Setup) -> None:
        try:
            self.policy.check(setup)
        except ValueError as error:
            raise ValueError(f"policy {self.name}: {error}") from None

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        moves = self.policy.routine(batch, rows)
        for asked in in_parts(np.flatnonzero(moves == NO_PLAN)):
            moves[asked] = first_moves(self.plans(batch, rows[asked]))
        return moves

    def plans(self, batch: RawBatch, rows: Array) -> Array:
        """Return the plan that it chooses in each of these games, none of which is at a routine decision."""
        verdict = self.policy.judge(batch, rows)
        return choose(verdict, self._temperature, draws(batch.states, rows) if self._temperature else None)


def raw_of(method: str, positions: object) -> RawBatch:
    if not isinstance(positions, Positions | Game):
        raise ValueError(f"{method} takes a pg_env.Positions or a pg_env.Game, not {positions!r:.60}")
    return positions.raw


def check_floats(layout: Layout, observations: Any, masks: Any) -> tuple[Array, Array]:
    observations, masks = np.asarray(observations, np.float32), np.asarray(masks, np.bool_)
    size, actions = layout.observation_size, layout.action_count
    if observations.shape[-1:] != (size,) or masks.shape != (*observations.shape[:-1], actions):
        raise ValueError(
            f"a policy for {layout.encoder.setup} takes {size} floats and a mask of {actions} for each "
            f"position, not arrays of shape {observations.shape} and {masks.shape}"
        )
    return observations, masks


def in_parts(rows: Array, size: int = ROWS_AT_ONCE) -> Iterator[Array]:
    return (rows[start : start + size] for start in range(0, len(rows), size))


def choose(verdict: Verdict, temperature: float = 0, bits: Array | None = None) -> Array:
    """Return each row's best plan, or one that is drawn by 31 random bits for each row."""
    plans, priors, _ = verdict
    if bits is None or not temperature:
        return likeliest(plans, priors)
    weights = (priors / priors.max(axis=1, keepdims=True)).astype(np.float64) ** (1 / temperature)
    return plans[np.arange(len(plans)), draw_from(weights, bits / 2**31)]


def draw_from(weights: Array, chances: Array) -> Array:
    """Return a column for each row, in proportion to the weights, from a number in [0, 1) for each."""
    totals = weights.cumsum(axis=1)
    return (totals > (chances * totals[:, -1].astype(np.float64))[:, None]).argmax(axis=1)


def by_action(setup: Setup, plans: Array, weights: Array) -> Array:
    """Add up the weights of the plans that start with each action."""
    encoder, (rows, columns) = encoder_of(setup), np.nonzero(plans != NO_PLAN)
    totals = np.zeros((len(plans), encoder.action_count), np.float32)
    actions = encoder.actions_of(first_moves(plans[rows, columns]))
    np.add.at(totals, (rows, actions), weights[rows, columns])
    return totals


def softmax(logits: Array, allowed: Array) -> Array:
    logits = np.where(allowed, logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def by_seat(values: Array, seats: Array) -> Array:
    """Reorder the columns of `values`, which belong to `seats`, by absolute seat."""
    absolute = np.zeros((len(values), MAX_PLAYERS + 1), values.dtype)  # NOBODY lands in the last column.
    absolute[np.arange(len(values))[:, None], seats] = values
    return absolute[:, :MAX_PLAYERS]
