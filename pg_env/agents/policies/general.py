"""A policy of the trainer's own network, which plays every board of a family."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from pg_env.agents.inputs.state import NO_PLAN
from pg_env.agents.inputs.view import viewer_of
from pg_env.agents.policies.base import (
    ValuedPolicy,
    Verdict,
    by_action,
    by_seat,
    check_floats,
    in_parts,
    softmax,
)
from pg_env.agents.policies.files import Home, write_policy
from pg_env.agents.policies.from_floats import games_of
from pg_env.agents.policies.network import Weights
from pg_env.encoding.encoders import layout_of
from pg_env.encoding.floats.layout import Layout
from pg_env.engine.setup import Setup
from pg_env.engine.state import NOBODY
from pg_env.games.batch import RawBatch
from pg_env.support.structs import Array

FAMILIES = {"classic": "the classic boards", "outpost": "Outpost"}


def family_of(setup: Setup) -> str:
    return "outpost" if setup.is_outpost else "classic"


class GeneralPolicy(ValuedPolicy):
    """It has a network for the classic boards, one for Outpost, or both. Made by `load_policy`.

    Attributes:
        layout_hash: The hash of the layout that `act` reads by default, if it was trained on one game only.
    """

    settles_routine = True

    def __init__(
        self,
        networks: Mapping[str, Weights],
        trained_on: str,
        about: dict[str, Any],
        home: Setup | None = None,
    ) -> None:
        self.networks, self.trained_on, self.about, self.home = dict(networks), trained_on, about, home
        self.layout_hash = None if home is None else layout_of(home).hash

    def check(self, setup: Setup) -> None:
        if family_of(setup) not in self.networks:
            plays = " and ".join(FAMILIES[family] for family in self.networks)
            raise ValueError(f"it was trained on {self.trained_on}, and plays {plays}, but not {setup}")

    def judge(self, batch: RawBatch, rows: Array) -> Verdict:
        inputs, plans, seats = viewer_of(batch.setups).view(batch, rows)
        logits, wins = self.networks[family_of(batch.setup)](inputs)
        return Verdict(
            plans, softmax(logits, plans != NO_PLAN), by_seat(softmax(wins, seats != NOBODY), seats)
        )

    def logits(self, observations: Any, masks: Any, layout: Layout | None = None) -> Array:
        """Return a score for each action, and minus infinity for the illegal ones.

        It takes the floats of one position or of a batch. `layout` says what game they are of, and is
        needed unless that is the one game that the policy was trained on.
        """
        if layout is None and self.home is not None:
            layout = layout_of(self.home)
        if not isinstance(layout, Layout):
            raise ValueError(
                "this policy plays many games, so say which the floats are of: pass layout=game.layout, "
                "or call evaluate(game)"
            )
        encoder = layout.encoder
        self.check(encoder.setup)
        observations, masks = check_floats(layout, observations, masks)
        floats, allowed = (
            observations.reshape(-1, layout.observation_size),
            masks.reshape(-1, layout.action_count),
        )
        priors = np.ones(allowed.shape, np.float32)
        for rows in in_parts(np.flatnonzero(allowed.sum(axis=1) > 1)):
            games = games_of(encoder, floats[rows], allowed[rows])
            routine = self.routine(games, games.all_rows)
            priors[rows] = by_action(encoder.setup, routine[:, None], np.ones((len(rows), 1)))
            if len(asked := np.flatnonzero(routine == NO_PLAN)):
                priors[rows[asked]] = by_action(encoder.setup, *self.judge(games, asked)[:2])
        return np.where(masks, np.log(np.maximum(priors, 1e-30)).reshape(masks.shape), -np.inf)

    def act(self, observations: Any, masks: Any, layout: Layout | None = None) -> Array:
        """Return the action that scores best."""
        return self.logits(observations, masks, layout).argmax(axis=-1)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy as an `.npz` file, which `load_policy` reads."""
        arrays = {
            # The first network's arrays have the plain names.
            f"{family}_{name}" if i else name: array
            for i, (family, network) in enumerate(self.networks.items())
            for name, array in network.arrays.items()
        }
        home = [] if self.home is None else [Home.of(self.home)]
        write_policy(
            path,
            arrays,
            trained_on=self.trained_on,
            about=self.about,
            families=list(self.networks),
            games=home,
        )
