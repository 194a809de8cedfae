"""What a network in training reads of the games, and which moves its outputs stand for."""

from typing import Protocol

import numpy as np

from pg_env.agents.inputs.state import INPUT_SIZE, OPTION_SIZE, OPTIONS, SITUATION_SIZE
from pg_env.agents.inputs.view import Viewer
from pg_env.agents.policies.observed import Reading, observe
from pg_env.encoding.encoder import Encoder
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.support.structs import Array


class Reader(Protocol):
    settles_routine: bool

    def read(self, batch: RawBatch, rows: Array) -> Reading:
        """Read these games. The inputs may be overwritten by the next call."""


class OptionReader:
    """The inputs of the trainer's own network."""

    settles_routine = True

    def __init__(self, setups: tuple[Setup, ...], threads: int) -> None:
        self._viewer, self._threads = Viewer(setups), threads
        self._room = np.empty((0, INPUT_SIZE), np.float32)

    def read(self, batch: RawBatch, rows: Array) -> Reading:
        if len(rows) > len(self._room):
            self._room = np.empty((len(rows), INPUT_SIZE), np.float32)
        inputs, plans, seats = self._viewer.view(batch, rows, self._threads, self._room)
        options = inputs[:, SITUATION_SIZE:].reshape(-1, OPTIONS, OPTION_SIZE)
        return Reading({"situation": inputs[:, :SITUATION_SIZE], "options": options}, plans, seats)


class ObservationReader:
    """An observation, for a network that scores every action."""

    settles_routine = False

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def read(self, batch: RawBatch, rows: Array) -> Reading:
        return observe(self._encoder, batch, rows, batch.setup_ids)
