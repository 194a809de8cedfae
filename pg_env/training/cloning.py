"""A warm start: teaching the network another agent's moves, and the value of its positions."""

import numpy as np
import torch

from pg_env.agents.adapters import Actor
from pg_env.agents.base import Agent, Bot
from pg_env.engine.jit import Array
from pg_env.envs.common import Settings
from pg_env.training.demonstrations import Demonstrations, record
from pg_env.training.network import Network

BATCH_SIZE = 1024
SLIPS = 0.02  # random moves among the teacher's, so that it also shows how to recover from mistakes
SMOOTHING = 0.02  # the weight on all legal moves, which leaves PPO something to explore
VALUE_WEIGHT = 0.25


def learn_lesson(
    network: Network,
    optimizer: torch.optim.Optimizer,
    settings: Settings,
    teacher: Agent,
    run_seed: int,
    envs: int,
) -> tuple[int, float]:
    """One pass over new games. Returns their number of decisions, and the share that it got right."""
    games = max(envs // 8, 1) if isinstance(teacher, Bot | Actor) else 1  # the others take long over a game
    shown = record(settings, teacher, games, run_seed, SLIPS)
    inputs = np.concatenate([network.inputs(part) for part in np.array_split(shown.observations, games)])
    columns = (inputs, shown.action_masks, shown.actions, _returns(shown, settings.gamma))
    right = 0
    for rows in torch.randperm(len(shown)).tensor_split(max(len(shown) // BATCH_SIZE, 1)):
        batch, masks, actions, returns = (
            torch.from_numpy(column).index_select(0, rows) for column in columns
        )
        masks = masks.float()
        log_probs, values = network(batch, masks)
        loss = (
            torch.nn.functional.nll_loss(log_probs, actions)
            + VALUE_WEIGHT * (values - returns).square().mean()
        )
        loss -= SMOOTHING * ((log_probs * masks).sum(dim=1) / masks.sum(dim=1) ** 2).mean()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        right += int((log_probs.detach().numpy().argmax(axis=1) == actions.numpy()).sum())
    return len(shown), right / len(shown)


def _returns(shown: Demonstrations, gamma: float) -> Array:
    returns, last = shown.rewards.copy(), shown.terminated | shown.truncated
    rows = np.flatnonzero(last)
    while len(rows := rows[(rows > 0) & ~last[rows - 1]] - 1):
        returns[rows] += gamma * returns[rows + 1]
    return returns
