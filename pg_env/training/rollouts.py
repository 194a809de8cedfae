"""A rollout: the learner's decisions in a batch of games, and what each of them turned out to be worth."""

import time
from collections import deque
from collections.abc import Iterator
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
from pg_env.training.advantages import Trajectories, estimate
from pg_env.training.settings import Hyperparameters

ILLEGAL = -1e4  # It is finite, so that 0 * log(0) stays 0 in the entropy.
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

    def minibatches(self, count: int) -> Iterator["Samples"]:
        """Shuffle the decisions, and yield them in so many parts."""
        for rows in torch.randperm(len(self.masks)).to(self.masks.device).tensor_split(count):
            yield self.take(rows)

    def take(self, rows: Tensor) -> "Samples":
        """Return a copy of some of the decisions."""
        return Samples(*map_arrays(lambda tensor: tensor.index_select(0, rows), self))


def as_tensors(arrays: Any, device: torch.device, dtype: torch.dtype | None = None) -> Any:
    """Return arrays on the device, with floats in the given type. They may share their memory."""

    def convert(array: Array) -> Tensor:
        return torch.from_numpy(array).to(device, dtype if array.dtype.kind == "f" else None)

    return map_arrays(convert, arrays)


def log_softmax(logits: Tensor, masks: Tensor) -> Tensor:
    """Return the log-probabilities among the columns that the masks allow."""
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
    ordered = np.sort(standings, axis=1)
    first = ordered[:, -1:]
    second = ordered[:, -2:-1]
    leads = standings - np.where(standings == first, second, first)
    # A game that nobody ends is lost by all, or players who are behind would learn to drag it out.
    penalties = np.where(games.truncated, 1 / (seated.sum(axis=1) - 1), 0)
    return six_seats(margin * np.tanh(leads / CLEAR_LEAD) - penalties[:, None])


def staggered_start(envs: SelfPlayEnv, seed: int) -> Batch:
    """Start the games at different stages, so that no rollout holds only openings or only endings."""
    envs.reset(seed)
    state = envs.get_state()
    decisions = np.random.default_rng(seed).integers(USUAL_DECISIONS, size=envs.num_envs)
    stagger(state.games, decisions, np.full(envs.num_envs, seed))
    return envs.set_state(state)


class Rollouts:
    """Rollouts of one batch of games, whose rewards are not discounted.

    Attributes:
        recent: The learner's reward, share of the win and number of decisions in its latest games.
        games_seconds: The time that the games and the opponents took in the last rollout.
    """

    def __init__(
        self, envs: SelfPlayEnv, network: Any, tuning: Hyperparameters, device: torch.device, seed: int
    ) -> None:
        self.recent: deque[tuple[float, float, int]] = deque(maxlen=RECENT_GAMES)
        self.games_seconds = 0.0
        self._envs = envs
        self._network = network
        self._tuning = tuning
        self._device = device
        self._batch = staggered_start(envs, seed)
        self._random = np.random.default_rng(seed)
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
        steps = self._tuning.rollout_steps
        played = Trajectories.empty(steps, *self._batch.action_mask.shape)
        self._network.eval()
        self.games_seconds = 0
        for step in range(steps):
            log_probs = self._judge(played, step)
            draws = self._random.random(self._tuning.envs)
            _draw(log_probs, played.masks[step], draws, played.actions[step], played.log_probs[step])
            self._play(played, step)
        self._judge(played, steps)  # The returns end in the values of the decisions that wait.

        advantages = estimate(played, self._tuning.gamma, self._tuning.gae_lambda)
        seated = played.seats != NOBODY
        columns = (played.masks, seated, played.values, played.chances, played.actions, played.log_probs)
        tensors = (self._observations, *as_tensors((*columns, advantages), self._device))
        return Samples(*map_arrays(lambda tensor: tensor[:steps].flatten(0, 1), tensors))

    def _judge(self, played: Trajectories, step: int) -> Array:
        """Store the waiting decisions with the network's view of them, and return its log-probabilities."""
        played.masks[step] = self._batch.action_mask
        played.seats[step] = self._envs.seat_order()
        played.potentials[step] = self._earned
        observations = map_arrays(
            lambda room, rows: room[step].copy_(torch.from_numpy(rows)),
            self._observations,
            self._batch.observation,
        )
        masks, seated = as_tensors((played.masks[step], played.seats[step] != NOBODY), self._device)
        logits, values, wins = self._network(observations, masks)
        played.values[step] = values.numpy(force=True)
        played.chances[step] = probabilities(log_softmax(wins, seated)).numpy(force=True)
        return log_softmax(logits, masks).numpy(force=True)

    def _play(self, played: Trajectories, step: int) -> None:
        """Play a step's actions, and store how the games came out that it ends."""
        learners = self._envs.learner_seats
        started = time.perf_counter()
        self._batch = batch = self._envs.step(played.actions[step])
        self.games_seconds += time.perf_counter() - started
        self._earned[:, : batch.rewards.shape[1]] += batch.rewards
        self._lengths += 1
        played.ended[step] = batch.terminated | batch.truncated
        rows = np.flatnonzero(played.ended[step])
        if not len(rows):
            return
        games = self._envs.outcomes()
        rewards = self._earned[rows] + final_rewards(games, self._tuning.margin)
        played.rewards[step, rows] = rewards
        played.shares[step, rows] = six_seats(games.win_shares)
        own = (np.arange(len(rows)), learners[rows])
        self.recent += zip(rewards[own], games.win_shares[own], self._lengths[rows], strict=True)
        self._earned[rows] = 0
        self._lengths[rows] = 0


@entry
def _draw(log_probs: Array, masks: Array, draws: Array, actions: Array, chosen: Array) -> None:
    """Pick an action in each row by a number from 0 to 1, and note its log-probability in `chosen`."""
    for i in range(len(draws)):
        left = draws[i]
        for action in range(masks.shape[1]):
            if masks[i, action] and not left < 0:  # A draw is made even from diverged weights.
                actions[i] = action
                chosen[i] = log_probs[i, action]
                left -= np.exp(log_probs[i, action])
