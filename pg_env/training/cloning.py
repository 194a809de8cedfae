"""A warm start: teaching the network another agent's moves, and the value of its positions."""

from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pg_env.agents.adapters import Actor
from pg_env.agents.base import Agent, Bot
from pg_env.agents.mixtures import Mixture
from pg_env.agents.policies.modules import Outputs
from pg_env.agents.predictors import PolicyAgent
from pg_env.agents.search import PolicySearch
from pg_env.agents.specs import make_agent
from pg_env.encoding.encoder import Encoder, agreeing, map_arrays
from pg_env.encoding.rewards import check_reward
from pg_env.engine.state import NOBODY
from pg_env.games.batch import RawBatch
from pg_env.support.structs import Array
from pg_env.training.demonstrators import ChoicesInSteps
from pg_env.training.ppo import WINS_WEIGHT, outcome_losses
from pg_env.training.rollouts import ILLEGAL, Samples, as_tensors, final_rewards, log_softmax, six_seats
from pg_env.training.settings import Hyperparameters

BATCH_SIZE = 1024
SLIPS = 0.02  # Random moves among the teacher's let it show how to recover from mistakes.
SMOOTHING = 0.02  # This weight on all the actions leaves PPO something to explore.
VALUE_WEIGHT = 0.25


class _Decisions(NamedTuple):
    """What the teacher met and did. `potentials` are by absolute seat."""

    observations: Any
    masks: Array
    seats: Array
    right: Array
    games: Array
    potentials: Array


def watch(
    teacher: Agent,
    encoder: Encoder,
    tuning: Hyperparameters,
    seed: int,
    device: torch.device,
    dtype: torch.dtype,
) -> Samples:
    """Let the teacher play every seat of new games. Return the decisions that offered a choice."""
    # A teacher that thinks about each game in turn plays only one, so that the budget is kept.
    count = max(tuning.envs // 8, 1) if _plays_many_at_once(teacher) else 1
    random = np.random.default_rng(seed)
    batch = RawBatch.empty(encoder.setups, count, teacher.reads_history)
    batch.setup_ids[:] = random.integers(len(encoder.setups), size=count)
    batch.deal(batch.all_rows, np.full(count, seed), batch.all_rows)
    reward, _ = check_reward(tuning.reward, 1)
    seen = _play(teacher.seated(), batch, encoder, reward, random)

    outcomes = batch.outcomes()
    rewards = batch.worth(batch.all_rows, reward).astype(np.float32) + final_rewards(outcomes, tuning.margin)
    seated = seen.seats != NOBODY
    values = np.take_along_axis(rewards[seen.games] - seen.potentials, seen.seats, axis=1) * seated
    chances = np.take_along_axis(six_seats(outcomes.win_shares)[seen.games], seen.seats, axis=1) * seated
    targets = as_tensors((seen.masks, seated, values, chances, seen.right), device)
    return Samples(as_tensors(seen.observations, device, dtype), *targets)


def _plays_many_at_once(teacher: Agent) -> bool:
    if isinstance(teacher, Mixture):
        return all(map(_plays_many_at_once, teacher.agents))
    return isinstance(teacher, Bot | PolicyAgent | Actor) and not isinstance(teacher, PolicySearch)


def _play(
    teacher: Agent, batch: RawBatch, encoder: Encoder, reward: int, random: np.random.Generator
) -> _Decisions:
    slipper = make_agent("random")
    choices = ChoicesInSteps(batch, encoder)
    steps = []
    while len(rows := np.flatnonzero(batch.states["ending"] == 0)):
        played = choices.moves(teacher, rows)
        observations, masks, moves, seats = encoder.read(batch.states, rows, batch.setup_ids)
        potentials = batch.worth(rows, reward).astype(np.float32)
        seen = _Decisions(observations, masks, seats, agreeing(moves, played), rows, potentials)
        steps.append(map_arrays(itemgetter(masks.sum(axis=1) > 1), seen))
        slipping = np.flatnonzero(random.random(len(rows)) < SLIPS)
        played[slipping] = slipper.moves(batch, rows[slipping])
        choices.forget(rows[slipping])
        batch.play(rows, played)
    teacher.finish(batch, batch.all_rows)
    return _Decisions(*map_arrays(lambda *parts: np.concatenate(parts), *steps))


def cloning_loss(outputs: Outputs, samples: Samples) -> tuple[Tensor, dict[str, Tensor]]:
    """Return a minibatch's loss, and the share of the teacher's moves that the network chose."""
    masks = samples.masks
    right = samples.actions
    log_probs = log_softmax(outputs.logits, masks)
    # A move that no action plays teaches nothing.
    loss = -(log_probs.masked_fill(~right, ILLEGAL).logsumexp(dim=1) * right.any(dim=1)).mean()
    loss -= SMOOTHING * ((log_probs * masks).sum(dim=1) / masks.sum(dim=1) ** 2).mean()
    value_loss, win_loss = outcome_losses(outputs, samples)
    accuracy = right.gather(1, log_probs.argmax(dim=1, keepdim=True)).float().mean()
    return loss + VALUE_WEIGHT * (value_loss + WINS_WEIGHT * win_loss), {"clone/accuracy": accuracy}
