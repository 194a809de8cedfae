"""Decisions as a network reads them when its inputs are an observation, and its outputs the actions."""

from typing import NamedTuple

import numpy as np

from pg_env.agents.inputs.state import NO_PLAN
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoder import Encoder
from pg_env.engine.state import NOBODY
from pg_env.games.batch import RawBatch
from pg_env.support.structs import Array


class Reading(NamedTuple):
    """A row for each decision. `plans` go with the network's logits, and `seats` with its values."""

    inputs: dict[str, Array]
    plans: Array
    seats: Array


def observe(encoder: Encoder, batch: RawBatch, rows: Array, boards: Array) -> Reading:
    """`boards` has each game's place among the encoder's setups. The seats go clockwise from the mover."""
    observations, masks = encoder.observe(batch.states, rows, None, boards)
    players, places = encoder.rules["players"][boards[rows], None], np.arange(MAX_PLAYERS)
    seats = np.where(places < players, (batch.states["seat"][rows, None] + places) % players, NOBODY)
    plans = np.where(masks, encoder.actions.records["move_of"][boards[rows], : encoder.action_count], NO_PLAN)
    inputs = observations if isinstance(observations, dict) else {encoder.name: observations}
    return Reading(inputs, plans.astype(np.int64), seats)
