"""A rollout: the learner's decisions in many games, and what each of them turned out to be worth."""

from collections import deque
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pg_env.agents.inputs.state import NO_PLAN
from pg_env.agents.policies.base import by_seat
from pg_env.agents.policies.observed import Reading
from pg_env.components.limits import MAX_PLAYERS
from pg_env.engine.state import NOBODY
from pg_env.support.jit import entry
from pg_env.support.structs import Array
from pg_env.training.arena import Arena, Endings
from pg_env.training.learner import Learner
from pg_env.training.readers import Reader
from pg_env.training.settings import Hyperparameters

ILLEGAL = -1e4  # It is finite, so that 0 * log(0) stays 0 in the entropy.
WIN_LAMBDA = 0.97  # The chances of winning look ahead by this factor for each decision of any seat.
RECENT_GAMES = 1000


def as_tensors(inputs: dict[str, Array], network: Learner, device: torch.device) -> dict[str, Tensor]:
    """Return copies on the device, with floats in the network's type and integers as they are."""
    return {
        name: torch.from_numpy(array).to(
            device, network.dtype if array.dtype.kind == "f" else None, copy=True
        )
        for name, array in inputs.items()
    }


def log_softmax(logits: Tensor, allowed: Tensor) -> Tensor:
    return logits.masked_fill(~allowed, ILLEGAL).log_softmax(dim=1)


def probabilities(log_probs: Tensor) -> Tensor:
    """exp() is many times slower where its result underflows."""
    return log_probs.clamp(min=-30).exp()


class Rollout:
    """It keeps its arrays from one rollout to the next. A row is a decision, in the order of play.

    Attributes:
        inputs: What the network read.
        columns: The other tensors that an update needs.
        recent: The learner's reward, share of the win and number of decisions in its latest games.
    """

    def __init__(
        self,
        arena: Arena,
        network: Learner,
        reader: Reader,
        tuning: Hyperparameters,
        device: torch.device,
        seed: int,
    ) -> None:
        self._arena, self._network, self._reader, self._tuning = arena, network, reader, tuning
        self._device, self._random = device, np.random.default_rng(seed)
        self.size = size = tuning.envs * tuning.rollout_steps
        self.inputs: dict[str, Tensor] = {}
        self.columns: dict[str, Tensor] = {}
        self.recent: deque[tuple[float, float, int]] = deque(maxlen=RECENT_GAMES)
        self._rows, self._choices = np.empty(size, np.int64), np.empty(size, np.int64)
        self._seats, self._log_probs = np.empty((size, MAX_PLAYERS), np.int64), np.empty(size, np.float32)
        self._potentials, self._values, self._chances, self._rewards, self._shares = np.empty(
            (5, size, MAX_PLAYERS), np.float32
        )
        self._ended, self._lengths = np.empty(size, np.bool_), np.zeros(tuning.envs, np.int64)

    @torch.no_grad()
    def collect(self) -> None:
        arena, filled = self._arena, 0
        self._latest, self._ended[:] = np.full(len(arena.batch), -1), False
        self._network.eval()
        arena.begin_rollout()
        while filled < self.size:
            rows = plans = arena.learners_rows()[: self.size - filled]
            if len(rows):
                plans = self._decide(rows, slice(filled, filled := filled + len(rows)))
            self._note(arena.step(rows, plans))
        # The network can put a value only on a position where the learner is to move.
        while len(rows := arena.learners_rows()) < len(arena.batch):
            self._note(arena.step(rows[:0], rows[:0]))
        reading = self._reader.read(arena.batch, rows)
        _, values, chances = self._think(as_tensors(reading.inputs, self._network, self._device), reading)
        self._look_back(by_seat(values, reading.seats) + arena.worth(rows), by_seat(chances, reading.seats))

    def _think(self, inputs: dict[str, Tensor], reading: Reading) -> tuple[Array, Array, Array]:
        allowed, seated = (
            torch.from_numpy(flags).to(self._device)
            for flags in (reading.plans != NO_PLAN, reading.seats != NOBODY)
        )
        logits, values, wins = self._network(inputs, allowed)
        outputs = (log_softmax(logits, allowed), values, probabilities(log_softmax(wins, seated)))
        log_probs, values, chances = (output.numpy(force=True) for output in outputs)
        return log_probs, values, chances

    def _decide(self, rows: Array, part: slice) -> Array:
        reading = self._reader.read(self._arena.batch, rows)
        if not self.inputs:
            self._allowed = np.empty((self.size, reading.plans.shape[1]), np.bool_)
            samples = as_tensors(reading.inputs, self._network, self._device)
            self.inputs = {
                name: rows.new_empty((self.size, *rows.shape[1:])) for name, rows in samples.items()
            }
        inputs = {
            name: self.inputs[name][part].copy_(torch.from_numpy(rows))
            for name, rows in reading.inputs.items()
        }
        log_probs, self._values[part], self._chances[part] = self._think(inputs, reading)
        self._allowed[part], self._seats[part], self._rows[part] = (
            reading.plans != NO_PLAN,
            reading.seats,
            rows,
        )
        self._potentials[part], self._latest[rows] = self._arena.worth(rows), np.arange(part.start, part.stop)
        self._lengths[rows] += 1
        plans = np.empty(len(rows), np.int64)
        draws = self._random.random(len(rows))
        _draw(log_probs, reading.plans, draws, self._choices[part], self._log_probs[part], plans)
        return plans

    def _note(self, endings: Endings) -> None:
        rows, rewards, shares, seats, truncated = endings
        if not len(rows):
            return
        seen = self._latest[rows] >= 0
        last = self._latest[rows[seen]]
        self._ended[last], self._rewards[last], self._shares[last] = True, rewards[seen], shares[seen]
        own = np.arange(len(rows)), seats
        self.recent += zip(rewards[own], shares[own] * ~truncated, self._lengths[rows], strict=True)
        self._latest[rows], self._lengths[rows] = -1, 0

    def _look_back(self, last_values: Array, last_chances: Array) -> None:
        tuning, advantages = self._tuning, np.empty(self.size, np.float32)
        ahead = (last_values, last_values.copy(), np.ascontiguousarray(last_chances))
        seen = (self._rows, self._seats, self._potentials, self._ended, self._rewards, self._shares)
        _estimate(*seen, tuning.gamma, tuning.gae_lambda, *ahead, self._values, self._chances, advantages)
        columns: dict[str, Any] = {
            "allowed": self._allowed,
            "seated": self._seats != NOBODY,
            "choices": self._choices,
            "log_probs": self._log_probs,
            "advantages": advantages,
            "values": self._values,
            "chances": self._chances,
        }
        self.columns = {name: torch.from_numpy(array).to(self._device) for name, array in columns.items()}


@entry
def _draw(log_probs: Array, plans: Array, draws: Array, choices: Array, chosen: Array, out: Array) -> None:
    for i in range(len(draws)):
        left = draws[i]
        for option in range(plans.shape[1]):
            if plans[i, option] != NO_PLAN and not left < 0:  # A draw is made even from diverged weights.
                choices[i], chosen[i], out[i] = option, log_probs[i, option], plans[i, option]
                left -= np.exp(log_probs[i, option])


@entry
def _estimate(
    rows: Array,
    seats: Array,
    potentials: Array,
    ended: Array,
    rewards: Array,
    shares: Array,
    gamma: float,
    gae_lambda: float,
    next_values: Array,
    next_returns: Array,
    next_chances: Array,
    values: Array,
    chances: Array,
    advantages: Array,
) -> None:
    """Work out the advantages, and replace `values` and `chances` by what they should have been.

    Lambda runs along each seat's own decisions: over those of the others it would fade within a turn. A
    network's value leaves out the shaping's potential, which comes to the same as shaping the rewards.
    """
    for i in range(len(rows) - 1, -1, -1):
        later_values, returns, later_chances = (
            next_values[rows[i]],
            next_returns[rows[i]],
            next_chances[rows[i]],
        )
        if ended[i]:
            for seat in range(MAX_PLAYERS):
                later_values[seat] = returns[seat] = rewards[i, seat]
                later_chances[seat] = shares[i, seat]
        mover = seats[i, 0]
        returns[mover] = gamma * (gae_lambda * returns[mover] + (1 - gae_lambda) * later_values[mover])
        later_values[mover] = values[i, 0] + potentials[i, mover]
        advantages[i] = returns[mover] - later_values[mover]
        for column in range(MAX_PLAYERS):
            seat, guess = seats[i, column], chances[i, column]
            if seat == NOBODY:
                values[i, column] = chances[i, column] = 0
            else:
                values[i, column], chances[i, column] = (
                    returns[seat] - potentials[i, seat],
                    later_chances[seat],
                )
                later_chances[seat] += (1 - WIN_LAMBDA) * (guess - later_chances[seat])
