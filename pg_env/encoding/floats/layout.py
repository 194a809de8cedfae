"""Where each block of the floats lies, for one setup."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from pg_env.components.board import TECHNOLOGIES
from pg_env.encoding.encoder import Encoder, FlatLayout, Form
from pg_env.encoding.floats.classic import write_classic
from pg_env.encoding.floats.outpost import write_outpost
from pg_env.encoding.floats.state import (
    ABSENT,
    BLOCKS,
    EXTRA_BLOCKS,
    OUTPUT,
    PRICE,
    TOKENS,
    WORKERS,
    FloatLookups,
)
from pg_env.encoding.kernels import kernels_for
from pg_env.encoding.lookups import market_slots
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.families import by_family
from pg_env.engine.outpost.state import COMPANY_SPACES
from pg_env.engine.setup import Setup
from pg_env.engine.state import BUY_NORTH, JUMP, NO_CARD, PASS, PLANT_SITE, SHELTER_SITE
from pg_env.support.folding import fold
from pg_env.support.structs import Array, dtype_of

VERSION = 0  # It is that of PowerGrid/Germany-v0. A changed layout takes the next, and this one stays.

_LARGEST_AMOUNT = 1000  # It bounds every scaled number but money.


class Layout(FlatLayout):
    """Names for the parts of the float observation, and for the actions.

    Attributes:
        slices: Where each named block lies in the observation.
        shapes: The shape of each block.
        columns: The names along the last axis, for each block that has named columns.
        observation_size: The number of floats.
        action_names: What each action means, such as "offer slot 0" or "build Essen".
        action_count: The size of the action space.
        hash: A text that is equal for games whose arrays mean the same. Saved policies carry it.
    """

    def __init__(self, encoder: Encoder) -> None:
        setup = encoder.setup
        sizes = _axis_sizes(encoder)
        self.shapes = {}
        self.slices = {}
        self.columns = {}
        self.observation_size = 0
        for name, block in BLOCKS.items():
            if not block.present(setup):
                continue
            shape = tuple(sizes[axis] for axis in block.axes)
            if columns := block.columns_in(setup):
                self.columns[name] = tuple(columns.declared)
                shape += (len(columns.declared),)
            self.shapes[name] = shape
            self.slices[name] = slice(self.observation_size, self.observation_size + math.prod(shape))
            self.observation_size += math.prod(shape)
        actions = [fold(name) for name in encoder.actions.names]
        meaning = (VERSION, self.shapes, actions, list(setup.card_ids), setup.options.hidden_money)
        super().__init__(encoder, meaning)


class FloatEncoder(Encoder):
    """The default observation."""

    name = base = "floats"
    lookups_dtype = dtype_of(FloatLookups)
    kernels = kernels_for(by_family(write_classic, write_outpost))
    layout: Layout

    def _lay_out(self) -> tuple[Any, dict[str, Form]]:
        layout = Layout(self)
        self._size = layout.observation_size
        return layout, {"floats": ((layout.observation_size,), np.float32)}

    def _fill(self, lookups: FloatLookups, board: int) -> None:
        slices = self.layout.slices
        r = self.rules[board]
        decisions = _decisions(self)
        for name in BLOCKS:
            setattr(lookups, name, slices[name].start if name in slices else ABSENT)
        lookups.has_extra = any(name in slices for name in EXTRA_BLOCKS)
        lookups.area_count = len(self.setup.board.areas)
        lookups.decision_index[decisions] = range(len(decisions))
        figures = {"number": r.number * PRICE, "powers": r.powers * OUTPUT}
        if self.setup.is_outpost:
            figures |= {"workers": r.workers * WORKERS, "beds": r.beds * WORKERS}
            for name, card in zip(TECHNOLOGIES, r.technology, strict=True):
                figures[name] = (np.arange(len(r.number)) == card) & (card != NO_CARD)
        else:
            figures |= {f"fuel_{i}": most * TOKENS for i, most in enumerate(r.mixes.max(axis=1).T)}
        for name, values in figures.items():
            lookups.features[:, self.layout.columns["market"].index(name)] = values

    def space(self) -> spaces.Box:
        """Return a new Gymnasium space for one observation."""
        board = self.setup.board
        richest = board.money + _highest_income(self.setup) * self.setup.options.max_rounds
        high = np.full(self.layout.observation_size, max(_LARGEST_AMOUNT, richest * PRICE + 1), np.float32)
        for name, part in self.layout.slices.items():
            if BLOCKS[name].flags:
                high[part] = 1
        return spaces.Box(np.float32(0), high, dtype=np.float32)

    def observe_one(self, states: Array, seat: int) -> tuple[Array, Array]:
        """Do as the base does, without its loop: single environments spend a tenth of a step here."""
        floats = np.empty(self._size, np.float32)
        mask = np.empty(self.action_count, np.int8)
        self._observe_game(states, seat, (floats,), mask)
        return floats, mask


def _highest_income(setup: Setup) -> int:
    income = max(setup.board.payments)
    if market := setup.board.uranium_market:
        income += max(market.prices) * int(setup.rules[0].mine_output.sum())
    return income


def _decisions(encoder: Encoder) -> list[int]:
    """Return the kinds of move that a decision is named after."""
    return sorted(
        {kind for kind, _ in encoder.actions.keys} - {PASS, PLANT_SITE, SHELTER_SITE, JUMP, BUY_NORTH}
    )


def _axis_sizes(encoder: Encoder) -> dict[str, int]:
    setup = encoder.setup
    board = setup.board
    r = encoder.rules[0]
    return {
        "one": 1,
        "decisions": len(_decisions(encoder)),
        "phases": 5,
        "steps": 3,
        "areas": len(board.areas),
        "players": setup.players,
        "companies": setup.players + (setup.players == 2),
        "plants": MAX_PLANTS,
        "spaces": COMPANY_SPACES + 1,
        "technologies": len(TECHNOLOGIES),
        "fuels": len(setup.fuel_names),
        "slots": market_slots(setup),
        "cards": int(r.card_count),
        "mines": 0 if setup.is_outpost else int(r.mine_count),
        "cities": len(board.cities),
        "links": len(board.links),
    }
