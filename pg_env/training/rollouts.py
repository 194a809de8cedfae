"""A rollout: the learner's decisions in a batch of games, and what each of them turned out to be worth."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pg_env.agents.base import stagger
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoder import map_arrays
from pg_env.engine.state import NOBODY
from pg_env.envs.self_play import Batch, SelfPlayEnv
from pg_env.games.outcomes import Outcomes
from pg_env.support.jit import entry
from pg_env.support.structs import Array
from pg_env.training.settings import Hyperparameters

ILLEGAL = -1e4  # It is finite, so that 0 * log(0) stays 0 in the entropy.
WIN_LAMBDA = 0.97  # The chances of winning look ahead by this factor for each decision of any seat.
RECENT_GAMES = 1000
USUAL_DECISIONS = 450  # A game has about so many.
MONEY_PER_CITY = 100  # In the margin of a win, this much money counts as one powered city.
CLEAR_LEAD = 2  # A lead of so many cities earns most of the margin's reward.


class Samples(NamedTuple):
    """Decisions to learn from. `seated`, `values` and `chances` have six columns, with the mover's first.

    In cloning, `actions` marks those that the teacher would take, and there are no last two fields.
    """

    observations: Any
    masks: Tensor
    seated: Tensor
    values: Tensor
    chances: Tensor
    actions: Tensor
    log_probs: Any = None
    advantages: Any = None

    def minibatches(self, count: int) -> Any:
        for rows in torch.randperm(len(self.masks)).to(self.masks.device).tensor_split(count):
            yield Samples(*map_arrays(lambda tensor, rows=rows: tensor.index_select(0, rows), self))


def as_tensors(arrays: Any, device: torch.device, dtype: torch.dtype | None = None) -> Any:
    """Return arrays on the device, with floats in the given type. They may share their memory."""
    return map_arrays(
        lambda a: torch.from_numpy(a).to(device, dtype if a.dtype.kind == "f" else None), arrays
    )


def log_softmax(logits: Tensor, masks: Tensor) -> Tensor:
    return logits.masked_fill(~masks, ILLEGAL).log_softmax(dim=1)


def probabilities(log_probs: Tensor) -> Tensor:
    """Return exp(), which is many times slower where its result underflows."""
    return log_probs.clamp(min=-30).exp()


def six_seats(columns: Array) -> Array:
    """Widen an array with a column for each player to six columns."""
    return np.pad(columns, ((0, 0), (0, MAX_PLAYERS - columns.shape[1]))).astype(np.float32)


def final_rewards(games: Outcomes, margin: float) -> Array:
    """Return by seat what training adds to the environment's reward when these games end."""
    seated = games.ranks > 0
    standings = np.where(seated, games.powered + np.tanh(games.money / MONEY_PER_CITY), -1)
    second, first = np.sort(standings, axis=1)[:, -2:].T[:, :, None]
    leads = standings - np.where(standings == first, second, first)
    # A game that nobody ends is lost by all, or players who are behind would learn to drag it out.
    penalties = games.truncated / (seated.sum(axis=1) - 1)
    return six_seats(margin * np.tanh(leads / CLEAR_LEAD) - penalties[:, None])


def staggered_start(envs: SelfPlayEnv, seed: int) -> Batch:
    """Start the games at different stages, so that no rollout holds only openings or only endings."""
    envs.reset(seed)
    state, count = envs.get_state(), envs.num_envs
    decisions = np.random.default_rng(seed).integers(USUAL_DECISIONS, size=count)
    stagger(state.games, decisions, np.full(count, seed))
    return envs.set_state(state)


class Rollouts:
    """Rollouts of one batch of games, whose rewards are not discounted. Arrays are steps x games.

    Attributes:
        recent: The learner's reward, share of the win and number of decisions in its latest games.
    """

    def __init__(
        self, envs: SelfPlayEnv, network: Any, tuning: Hyperparameters, device: torch.device, seed: int
    ) -> None:
        self._envs, self._network, self._tuning, self._device = envs, network, tuning, device
        self._batch, self._random = staggered_start(envs, seed), np.random.default_rng(seed)
        self.recent: deque[tuple[float, float, int]] = deque(maxlen=RECENT_GAMES)
        # The sum of a seat's shaped rewards so far is its potential.
        self._earned = np.zeros((tuning.envs, MAX_PLAYERS), np.float32)
        self._lengths = np.zeros(tuning.envs, np.int64)
        self._observations = map_arrays(
            lambda rows: rows.new_empty((tuning.rollout_steps + 1, *rows.shape)),
            as_tensors(self._batch.observation, device, network.dtype),
        )

    @torch.no_grad()
    def collect(self) -> Samples:
        """Play on. The observations that are returned hold until the next call."""
        envs, tuning, batch = self._envs, self._tuning, self._batch
        steps, count = tuning.rollout_steps, tuning.envs
        # The decision after the last step is judged but not played, since the returns end in its value.
        masks = np.empty((steps + 1, *batch.action_mask.shape), np.bool_)
        seats = np.empty((steps + 1, count, MAX_PLAYERS), np.int64)
        potentials, values, chances, rewards, shares = np.zeros((5, *seats.shape), np.float32)
        actions, ended = np.empty((steps, count), np.int64), np.empty((steps, count), np.bool_)
        log_probs, advantages = np.empty((2, steps, count), np.float32)
        self._network.eval()
        for t in range(steps + 1):
            masks[t], seats[t], potentials[t] = batch.action_mask, envs.seat_order(), self._earned
            policy, values[t], chances[t] = self._judge(t, batch.observation, masks[t], seats[t])
            if t == steps:
                break
            _draw(policy, masks[t], self._random.random(count), actions[t], log_probs[t])
            learners = envs.learner_seats.copy()
            self._batch = batch = envs.step(actions[t])
            self._earned[:, : batch.rewards.shape[1]] += batch.rewards
            self._lengths += 1
            ended[t] = batch.terminated | batch.truncated
            if len(rows := np.flatnonzero(ended[t])):
                rewards[t, rows], shares[t, rows] = self._finish(rows, learners[rows])
        played, ahead = (seats, potentials, ended, rewards, shares), np.zeros((3, MAX_PLAYERS), np.float32)
        _estimate(*played, tuning.gamma, tuning.gae_lambda, ahead, values, chances, advantages)
        columns = as_tensors((masks, seats != NOBODY, values, chances, actions, log_probs), self._device)
        tensors = (self._observations, *columns, as_tensors(advantages, self._device))
        return Samples(*map_arrays(lambda tensor: tensor[:steps].flatten(0, 1), tensors))

    def _judge(self, t: int, observation: Any, masks: Array, seats: Array) -> tuple[Array, Array, Array]:
        """Store an observation. Return the actions' log-probabilities, and the seats' values and chances."""
        stored = map_arrays(
            lambda room, rows: room[t].copy_(torch.from_numpy(rows)), self._observations, observation
        )
        allowed, seated = as_tensors((masks, seats != NOBODY), self._device)
        logits, values, wins = self._network(stored, allowed)
        outputs = (log_softmax(logits, allowed), values, probabilities(log_softmax(wins, seated)))
        return map_arrays(lambda output: output.numpy(force=True), outputs)

    def _finish(self, rows: Array, learners: Array) -> tuple[Array, Array]:
        """Return each seat's whole reward and its share of the win, in the games that have just ended."""
        games, own = self._envs.outcomes(), (np.arange(len(rows)), learners)
        rewards = self._earned[rows] + final_rewards(games, self._tuning.margin)
        self.recent += zip(rewards[own], games.win_shares[own], self._lengths[rows], strict=True)
        self._earned[rows], self._lengths[rows] = 0, 0
        return rewards, six_seats(games.win_shares)


@entry
def _draw(log_probs: Array, masks: Array, draws: Array, actions: Array, chosen: Array) -> None:
    for i in range(len(draws)):
        left = draws[i]
        for action in range(masks.shape[1]):
            if masks[i, action] and not left < 0:  # A draw is made even from diverged weights.
                actions[i], chosen[i] = action, log_probs[i, action]
                left -= np.exp(log_probs[i, action])


@entry
def _estimate(
    seats: Array,
    potentials: Array,
    ended: Array,
    rewards: Array,
    shares: Array,
    gamma: float,
    gae_lambda: float,
    ahead: Array,
    values: Array,
    chances: Array,
    advantages: Array,
) -> None:
    """Work out the advantages, and replace `values` and `chances` by what they should have been.

    Lambda runs along each seat's own decisions: over those of the others it would fade within a turn. A
    network's value leaves out the shaping's potential, which comes to the same as shaping the rewards.
    """
    steps, count = ended.shape
    later_values, returns, later_chances = ahead[0], ahead[1], ahead[2]  # These are by absolute seat.
    for i in range(count):
        for column in range(MAX_PLAYERS):
            seat = seats[steps, i, column]
            if seat != NOBODY:
                later_values[seat] = returns[seat] = values[steps, i, column] + potentials[steps, i, seat]
                later_chances[seat] = chances[steps, i, column]
        for t in range(steps - 1, -1, -1):
            if ended[t, i]:
                for seat in range(MAX_PLAYERS):
                    later_values[seat] = returns[seat] = rewards[t, i, seat]
                    later_chances[seat] = shares[t, i, seat]
            mover = seats[t, i, 0]
            returns[mover] = gamma * (gae_lambda * returns[mover] + (1 - gae_lambda) * later_values[mover])
            later_values[mover] = values[t, i, 0] + potentials[t, i, mover]
            advantages[t, i] = returns[mover] - later_values[mover]
            for column in range(MAX_PLAYERS):
                seat, guess = seats[t, i, column], chances[t, i, column]
                if seat == NOBODY:
                    values[t, i, column] = chances[t, i, column] = 0
                else:
                    values[t, i, column] = returns[seat] - potentials[t, i, seat]
                    chances[t, i, column] = later_chances[seat]
                    later_chances[seat] += (1 - WIN_LAMBDA) * (guess - later_chances[seat])
