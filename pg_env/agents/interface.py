"""The description of what an agent reads and plays."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pg_env.encoding.encoder import Encoder
from pg_env.encoding.encoders import ENCODERS, encoder_of
from pg_env.engine.setup import Setup
from pg_env.games.batch import as_batch
from pg_env.games.batch_like import BatchLike
from pg_env.support.structs import Array


class Interface(NamedTuple):
    """What an agent reads and plays. By default it reads the game itself, and is asked about every move.

    Attributes:
        observation: The name of the observation that it reads, if it reads one.
        jump_bids: Whether its choices have the jump bids, in games with `bids="all"`.
        any_action: Whether its action picks a choice modulo their number.
        counts_money: Whether it keeps count of hidden money, and so knows every rival's.
        has_memory: Whether it has a row of state for each seat of each game.
    """

    observation: str | None = None
    jump_bids: bool = False
    any_action: bool = False
    counts_money: bool = False
    has_memory: bool = False

    @property
    def plays_choices(self) -> bool:
        """Say whether it plays whole choices, and so leaves the routine decisions to their rules."""
        return self.observation is not None and ENCODERS[self.observation].plays_choices

    def encoder(self, setups: Setup | Sequence[Setup]) -> Encoder:
        """Return the encoder that shows it these games."""
        return encoder_of(
            setups,
            self.observation,
            any_action=self.any_action,
            jump_bids=self.jump_bids,
            counts_money=self.counts_money,
        )


SINGLE_MOVES = Interface()


class Encoded(NamedTuple):
    """Games that one encoder shows, as its methods take them, and their places among those asked about."""

    encoder: Encoder
    states: Array
    rows: Array
    boards: Array
    places: Array | slice = slice(None)


def encoded(batch: BatchLike, rows: Array, interface: Interface, own: tuple[Setup, ...]) -> Iterator[Encoded]:
    """Divide games among the encoders that a policy needs. It sees its `own` setups padded as one batch."""
    if interface.plays_choices:
        yield Encoded(interface.encoder(batch.setups), batch.states, rows, batch.setup_ids)
    elif (boards := places_among(own, batch.setups)) is not None:
        yield Encoded(interface.encoder(own), batch.states, rows, boards[batch.setup_ids])
    elif len(batch.setups) == 1:
        yield Encoded(interface.encoder(batch.setups), batch.states, rows, batch.setup_ids)
    else:
        for alike, places in as_batch(batch).by_setup(rows):
            yield next(encoded(alike, alike.all_rows, interface, own))._replace(places=places)


@lru_cache(maxsize=1024)
def places_among(own: tuple[Setup, ...], setups: tuple[Setup, ...]) -> Array | None:
    """Return the index of each setup among a policy's own, or None if one is not among them."""
    if setups == own:  # which may name one game twice
        return np.arange(len(setups))
    known = {setup.digest: place for place, setup in enumerate(own)}
    if not known or any(setup.digest not in known for setup in setups):
        return None
    return np.array([known[setup.digest] for setup in setups])
