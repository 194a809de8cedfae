"""The shape of a game's observation and action space."""

import hashlib
import math
from functools import lru_cache
from typing import Any

import numpy as np

from pg_env.components.files import fold
from pg_env.encoding import state as sizes
from pg_env.encoding.actions import action_name, action_table
from pg_env.encoding.state import ABSENT, BLOCKS, CODEC
from pg_env.engine import state as kinds
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.jit import Array
from pg_env.engine.outpost.state import COMPANY_SPACES
from pg_env.engine.setup import Setup

VERSION = 0  # as in PowerGrid/Germany-v0. A changed layout takes the next, and this one stays.

_FLAGS = {"decision", "phase", "step", "areas", "houses", "marked", "blocked", "sites"}
_FLAGS |= {"promos", "promo_lot", "unseen_promos"}
_LARGEST_AMOUNT = 1000  # bounds every scaled number but money

Shapes = dict[str, tuple[int, ...]]


class Layout:
    """Names for the parts of an observation, and for the actions.

    Attributes:
        slices: Where each named block lies in the observation.
        shapes: The shape of each block.
        action_names: What each action means, such as "offer slot 0" or "build Essen".
        hash: Equal for games whose arrays mean the same. Saved policies carry it.
    """

    def __init__(self, setup: Setup) -> None:
        moves = action_table(setup)
        not_decisions = (kinds.PASS, kinds.PLANT_SITE, kinds.SHELTER_SITE)
        decisions = sorted({move & 15 for move in moves}.difference(not_decisions))
        self.shapes = _shapes(setup, len(decisions))
        self.slices: dict[str, slice] = {}
        self.observation_size = 0
        for name, shape in self.shapes.items():
            self.slices[name] = slice(self.observation_size, self.observation_size + math.prod(shape))
            self.observation_size += math.prod(shape)
        self.action_names = tuple(action_name(setup, move) for move in moves)
        self.action_count = len(moves)
        meaning = (VERSION, self.shapes, [fold(name) for name in self.action_names], list(setup.card_ids))
        self.hash = hashlib.sha256(repr((*meaning, setup.options.hidden_money)).encode()).hexdigest()[:16]
        self._setup, self._moves = setup, moves
        self._codec = _codec(setup, self.slices, moves, decisions)

    def __reduce__(self) -> tuple[Any, ...]:
        return layout_of, (self._setup,)

    def __repr__(self) -> str:
        return f"<Layout {self.hash}: {self.observation_size} floats, {self.action_count} actions>"

    def split(self, observation: Array) -> dict[str, Array]:
        """Views of an observation, or of a batch of them, by the name of each block."""
        batch = observation.shape[:-1]
        return {
            name: observation[..., at].reshape(batch + self.shapes[name]) for name, at in self.slices.items()
        }

    def _refusal(self, action: int, mask: Array) -> str:
        choices = ", ".join(f"{legal} ({self.action_names[legal]})" for legal in np.flatnonzero(mask))
        return f"action {action} ({self.action_names[action]}) is not legal; the legal actions are {choices}"

    def _upper_bounds(self) -> Array:
        board = self._setup.board
        richest = board.money + max(board.payments) * self._setup.options.max_rounds
        high = np.full(self.observation_size, max(_LARGEST_AMOUNT, richest * sizes.PRICE + 1), np.float32)
        for name in _FLAGS & self.slices.keys():
            high[self.slices[name]] = 1
        return high


@lru_cache(maxsize=256)
def layout_of(setup: Setup) -> Layout:
    return Layout(setup)


def _shapes(setup: Setup, decisions: int) -> Shapes:
    r, board, players = setup.rules[0], setup.board, setup.players
    companies, cities, cards = players + (players == 2), len(board.cities), int(r.card_count)
    features = sizes.CARD_FEATURES if setup.labor else sizes.PLANT_FEATURES
    shapes: Shapes = {
        "decision": (decisions,),
        "phase": (5,),
        "step": (3,),
        "progress": (8,),
        "areas": (len(board.areas),),
        "players": (players, sizes.PLAYER_FEATURES),
    }
    if players == 2:
        shapes["trust"] = (4,)
    if setup.labor:
        shapes |= {
            "company": (companies, sizes.COMPANY_FEATURES),
            "installed": (companies, COMPANY_SPACES + 1, 2),
            "technologies": (companies, 7),
            "cards": (companies, cards),
            "to_install": (cards,),
            "labor": (4,),
        }
    else:
        fuels = int(r.fuel_count)
        shapes |= {
            "plants": (companies, MAX_PLANTS, features),
            "fuel": (companies, fuels),
            "fuel_missing": (fuels,),
            "fuel_market": (fuels, 3),
            "status": (5,),
        }
    if setup.options.promos:
        shapes |= {"promos": (players, 4), "promo_lot": (4,), "unseen_promos": (6,)}
    shapes |= {"lowest_bid": (1,), "lot": (features,), "market": (int(r.market_size), features)}
    shapes |= {"deck": (5,), "unseen": (cards,), "under": (cards,)}
    shapes |= {"houses": (companies, cities), "connection": (cities,), "price": (cities,)}
    if setup.labor:
        shapes |= {"sites": (companies, cities), "site_price": (cities,), "link_costs": (len(board.links),)}
    if setup.options.starting_cities:
        shapes["marked"] = (cities,)
    if not setup.labor and r.blocked.any():
        shapes["blocked"] = (cities,)
    return shapes


def _codec(setup: Setup, slices: dict[str, slice], moves: list[int], decisions: list[int]) -> Array:
    codec = np.zeros(1, CODEC)
    at, r = codec[0], setup.rules[0]
    for name in BLOCKS:
        at[name] = slices[name].start if name in slices else ABSENT
    at.hidden_money, at.area_count = setup.options.hidden_money, len(setup.board.areas)
    at.decision_index[decisions] = range(len(decisions))
    at.action_of[moves], at.move_of[: len(moves)] = range(len(moves)), moves
    at.features[:, 0], at.features[:, 1] = r.number * sizes.PRICE, r.powers * sizes.OUTPUT
    if setup.labor:
        at.features[:, 2], at.features[:, 3] = r.workers * sizes.WORKERS, r.beds * sizes.WORKERS
        for technology, card in enumerate(r.technology):
            at.features[card, 4 + technology] = card != kinds.NO_CARD
    else:
        at.features[:, 2:6] = r.mixes.max(axis=1) * sizes.TOKENS
    return codec
