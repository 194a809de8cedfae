"""A warm start: teaching the network another agent's moves, and the value of its positions."""

from operator import itemgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pg_env.agents.base import Agent
from pg_env.agents.policies.modules import Outputs
from pg_env.agents.specs import make_agent
from pg_env.encoding.encoder import agreeing, map_arrays
from pg_env.encoding.encoders import encoder_of
from pg_env.encoding.rewards import check_reward
from pg_env.engine.moves import first_move
from pg_env.engine.setup import Setup
from pg_env.engine.state import NOBODY
from pg_env.games.batch import RawBatch
from pg_env.training.ppo import WINS_WEIGHT, outcome_losses
from pg_env.training.rollouts import ILLEGAL, Samples, as_tensors, final_rewards, log_softmax, six_seats
from pg_env.training.settings import Hyperparameters

BATCH_SIZE = 1024
SLIPS = 0.02  # Random moves among the teacher's let it show how to recover from mistakes.
SMOOTHING = 0.02  # This weight on all the actions leaves PPO something to explore.
VALUE_WEIGHT = 0.25


def watch(
    teacher: Agent,
    setups: tuple[Setup, ...],
    games: int,
    network: Any,
    tuning: Hyperparameters,
    device: torch.device,
    seed: int,
) -> Samples:
    """Let the teacher play every seat of new games, and return those decisions that offered a choice."""
    batch, random = RawBatch.empty(setups, games, teacher.reads_history), np.random.default_rng(seed)
    batch.setup_ids[:] = random.integers(len(setups), size=games)
    batch.deal(batch.all_rows, np.full(games, seed), batch.all_rows)
    encoder, slipper, steps = encoder_of(setups, network.observation), make_agent("random"), []
    kind, _ = check_reward(tuning.reward, 1)
    while len(rows := np.flatnonzero(batch.states["ending"] == 0)):
        played: Any = teacher.moves(batch, rows)
        if not encoder.settles_routine:  # The network then takes each purchase of a choice by itself.
            played = first_move(played)
        observations, masks, moves, seats = encoder.read(batch.states, rows, batch.setup_ids)
        worth = batch.worth(rows, kind).astype(np.float32)
        seen = (observations, masks, seats, agreeing(moves, played), rows, worth)
        steps.append(map_arrays(itemgetter(masks.sum(axis=1) > 1), seen))
        slipping = np.flatnonzero(random.random(len(rows)) < SLIPS)
        played[slipping] = slipper.moves(batch, rows[slipping])
        batch.play(rows, played)
    columns = map_arrays(lambda *parts: np.concatenate(parts), *steps)
    observations, masks, seats, right, rows, potentials = columns
    outcomes, seated = batch.outcomes(), seats != NOBODY
    rewards = batch.worth(batch.all_rows, kind).astype(np.float32) + final_rewards(outcomes, tuning.margin)
    values, chances = (
        np.take_along_axis(by_seat, seats, axis=1) * seated
        for by_seat in (rewards[rows] - potentials, six_seats(outcomes.win_shares)[rows])
    )
    targets = as_tensors((masks, seated, values, chances, right), device)
    return Samples(as_tensors(observations, device, network.dtype), *targets)


def cloning_loss(outputs: Outputs, samples: Samples) -> tuple[Tensor, dict[str, Tensor]]:
    """Return a minibatch's loss, and the share of the teacher's moves that the network chose."""
    log_probs, masks, right = log_softmax(outputs.logits, samples.masks), samples.masks, samples.actions
    # A move that no action plays teaches nothing.
    loss = -(log_probs.masked_fill(~right, ILLEGAL).logsumexp(dim=1) * right.any(dim=1)).mean()
    loss -= SMOOTHING * ((log_probs * masks).sum(dim=1) / masks.sum(dim=1) ** 2).mean()
    value_loss, win_loss = outcome_losses(outputs, samples)
    accuracy = right.gather(1, log_probs.argmax(dim=1, keepdim=True)).float().mean()
    return loss + VALUE_WEIGHT * (value_loss + WINS_WEIGHT * win_loss), {"clone/accuracy": accuracy}
