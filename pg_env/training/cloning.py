"""A warm start: teaching the network another agent's moves, and the value of its positions."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pg_env.agents.base import Agent
from pg_env.agents.inputs.plans import first_moves, routine_of
from pg_env.agents.inputs.state import MOVE_BITS, NO_PLAN
from pg_env.agents.seating import ask
from pg_env.agents.specs import make_agent
from pg_env.engine.moves import argument_of, kind_of
from pg_env.engine.state import BID, BUY, NOBODY
from pg_env.support.structs import Array
from pg_env.training.arena import Arena
from pg_env.training.learner import Learner
from pg_env.training.ppo import WINS_WEIGHT, outcome_losses
from pg_env.training.readers import Reader
from pg_env.training.rollouts import ILLEGAL, as_tensors, log_softmax

BATCH_SIZE = 1024
SLIPS = 0.02  # Random moves among the teacher's let it show how to recover from mistakes.
SMOOTHING = 0.02  # This weight on all the options leaves PPO something to explore.
VALUE_WEIGHT = 0.25


def watch(
    arena: Arena, reader: Reader, teacher: Agent, seed: int
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Let the teacher play every seat of the arena's new games. Return the inputs and the targets."""
    batch, random, slipper = arena.batch, np.random.default_rng(seed), make_agent("random")
    inputs, lessons = [], []
    while len(rows := np.flatnonzero(batch.states["ending"] == 0)):
        moves = ask(teacher, batch, rows)
        asked = routine_of(batch, rows) == NO_PLAN if reader.settles_routine else np.ones(len(rows), np.bool_)
        if asked.any():
            read, plans, seats = reader.read(batch, rows[asked])
            inputs.append({name: array.copy() for name, array in read.items()})
            lessons.append(
                (
                    rows[asked],
                    seats,
                    arena.worth(rows[asked]),
                    plans != NO_PLAN,
                    _agreeing(plans, moves[asked]),
                )
            )
        slipping = np.flatnonzero(random.random(len(rows)) < SLIPS)
        moves[slipping] = slipper.moves(batch, rows[slipping])
        batch.play(rows, moves)
    rows, seats, potentials, allowed, right = map(np.concatenate, zip(*lessons, strict=True))
    endings, seated = arena.score(batch.all_rows), seats != NOBODY
    values, chances = (
        np.take_along_axis(by_seat, seats, axis=1) * seated
        for by_seat in (endings.rewards[rows] - potentials, endings.win_shares[rows])
    )
    targets = {"allowed": allowed, "right": right, "seated": seated, "values": values, "chances": chances}
    return {name: np.concatenate([read[name] for read in inputs]) for name in inputs[0]}, targets


def _agreeing(plans: Any, moves: Any) -> Array:
    """Mark the plans that play each move. A bid counts as the highest that is on offer below it."""
    firsts: Any = first_moves(plans)
    moves, listed = moves[:, None], plans != NO_PLAN
    fuel = np.where(kind_of(moves) == BUY, argument_of(moves), 0)
    buys_it = (kind_of(moves) == BUY) & (plans >> MOVE_BITS + 8 * fuel & 255 > 0)
    bids = np.where(
        listed & (kind_of(firsts) == BID) & (kind_of(moves) == BID) & (firsts <= moves), firsts, -1
    )
    return listed & ((firsts == moves) | buys_it | (firsts == bids.max(axis=1, keepdims=True)))


def imitate(
    network: Learner,
    inputs: dict[str, Array],
    targets: dict[str, Array],
    batches: int,
    device: torch.device,
    step: Callable[[Tensor], None],
) -> float:
    """Take one pass over what was watched. Return the share of the teacher's moves that the network chose."""
    read = as_tensors(inputs, network, device)
    wanted = {name: torch.from_numpy(array).to(device) for name, array in targets.items()}
    network.train()
    count, agreed = len(targets["right"]), 0
    for rows in torch.randperm(count).to(device).tensor_split(batches):
        seen = {name: tensor.index_select(0, rows) for name, tensor in wanted.items()}
        allowed, right = seen["allowed"], seen["right"]
        outputs = network({name: tensor.index_select(0, rows) for name, tensor in read.items()}, allowed)
        log_probs = log_softmax(outputs.logits, allowed)
        # A move that is not among the options teaches nothing.
        loss = -(log_probs.masked_fill(~right, ILLEGAL).logsumexp(dim=1) * right.any(dim=1)).mean()
        loss -= SMOOTHING * ((log_probs * allowed).sum(dim=1) / allowed.sum(dim=1) ** 2).mean()
        value_loss, win_loss = outcome_losses(outputs, seen["values"], seen["chances"], seen["seated"])
        step(loss + VALUE_WEIGHT * (value_loss + WINS_WEIGHT * win_loss))
        agreed += int(right.gather(1, log_probs.argmax(dim=1, keepdim=True)).sum())
    return agreed / count
