"""A policy: a frozen network, the observation that it reads, and the file that holds it."""

import hashlib
import json
import os
from collections.abc import Mapping
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.interface import Interface, encoded
from pg_env.agents.playouts import Prediction
from pg_env.agents.policies.network import Network, shapes_text
from pg_env.agents.predictors import (
    ROWS_AT_ONCE,
    PolicyAgent,
    Predictor,
    evaluated,
    in_parts,
    merged,
    predict_fairly,
    softmax,
)
from pg_env.components.fields import Part
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.choices.columns import CHOICES
from pg_env.encoding.encoder import BaseLayout, Encoder, Observation, map_arrays
from pg_env.engine.setup import Setup, setup_from_source
from pg_env.engine.state import NOBODY
from pg_env.games.batch_like import BatchLike
from pg_env.games.game import Game
from pg_env.games.positions import Positions
from pg_env.support.checks import errors_prefixed
from pg_env.support.extras import require
from pg_env.support.files import replacing
from pg_env.support.structs import Array

if TYPE_CHECKING:
    from torch import nn

POLICY_FORMAT = 4
_ROW_STARTS = np.arange(ROWS_AT_ONCE) * CHOICES


class SavedGame(Part):
    """A game that a policy was trained on."""

    board: tuple[str, int] | dict[str, Any]  # It is a built-in one with its revision, or a whole board.
    players: int
    options: dict[str, Any]

    @classmethod
    def of(cls, setup: Setup) -> "SavedGame":
        board = json.loads(setup.source) if isinstance(setup.source, str) else setup.source
        return SavedGame(board=board, players=setup.players, options=setup.changed_options())

    def setup(self) -> Setup:
        source = json.dumps(self.board) if isinstance(self.board, dict) else self.board
        return setup_from_source(source, self.players, self.options)


class Header(Part):
    """What a file holds beside its arrays."""

    format: int
    trained_on: str
    about: dict[str, Any]
    kind: Literal["choices", "floats", "module"]
    games: tuple[SavedGame, ...] = ()
    layout_hash: str | None = None
    jump_bids: bool = False
    counts_money: bool = False
    # These are for the kind "choices".
    win_bonus: float = 0
    whole_choices: bool = True
    # These are for the kind "module", which is a user's class.
    network: str = ""
    source_digest: str | None = None
    observation: str | None = None


class Policy(Predictor):
    """A Policy is a trained network that reads a public observation. `load_policy` makes one.

    Attributes:
        observation: What `act` and `logits` read: "choices", "floats" or "entities", or one with "+recent".
        jump_bids: Whether it was trained with jump bids. If not, as an agent it never makes one.
        counts_money: Whether it keeps count of hidden money, from the payments that everybody sees.
        trained_on: The games that it was trained on, in words.
        about: The settings, seed and versions of the run that made it.
    """

    def __init__(
        self,
        network: Network,
        trained_on: str,
        about: dict[str, Any],
        jump_bids: bool = False,
        counts_money: bool = False,
    ) -> None:
        self.network = network
        self.trained_on = trained_on
        self.about = about
        self.observation = network.observation
        self.gives_chances = network.gives_chances
        self.jump_bids = jump_bids
        self.counts_money = counts_money
        self.interface = Interface(network.observation, jump_bids=jump_bids, counts_money=counts_money)

    def __repr__(self) -> str:
        return f"<Policy trained on {self.trained_on}>"

    @property
    def layout_hash(self) -> str | None:
        """Give the hash of the layout that it was made for, or None if it does not depend on one."""
        encoder = self.network.encoder
        return encoder.layout.hash if encoder else None

    @property
    def digest(self) -> str:
        """Give a hash of its network and weights, which saving and loading it do not change."""
        fields, arrays = self._contents()
        digest = hashlib.sha256(json.dumps([fields, self.layout_hash], sort_keys=True).encode())
        for name, array in sorted(arrays.items()):
            digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
        return digest.hexdigest()[:32]

    def logits(self, observations: Any, masks: Any, layout: BaseLayout | None = None) -> Array:
        """Return each action's score, or minus infinity if it is illegal, in one position or a batch.

        `layout` is needed only for the entities of other games than those that it was trained on.
        """
        encoder = self._encoder_of(layout)
        masks = np.asarray(masks, np.bool_)
        observations = self._rows(encoder, observations, masks)
        rows = masks.reshape(-1, masks.shape[-1])
        logits = np.empty(rows.shape, np.float32)
        for part in in_parts(len(rows)):
            logits[part] = self.network(encoder, map_arrays(itemgetter(part), observations), rows[part])[0]
        return logits.reshape(masks.shape)

    def act(self, observations: Any, masks: Any, layout: BaseLayout | None = None) -> Array:
        """Return the legal action that scores best, in one position or in each of a batch."""
        return self.logits(observations, masks, layout).argmax(axis=-1)

    def evaluate(self, positions: Positions | Game) -> tuple[Array, Array]:
        """Return the priors, as games x actions, and each seat's chance of winning, as games x seats.

        The actions are the single moves of `action_mask()`, and a choice counts for its first move. It sees
        only what the seat to move sees. A game that is over has all of its prior on `pass`, and the shares
        of the win as its chances. One `Game` gives one row of each, without the first axis.
        """
        if not self.gives_chances:
            raise ValueError(f"{self!r} gives no chances of winning: use `logits`")
        return evaluated("evaluate", positions, self.check, partial(predict_fairly, self))

    def agent(self, temperature: float = 0) -> Agent:
        """Return an agent that plays the best move, or above a temperature of 0 draws one by the priors."""
        return PolicyAgent("Policy", self, temperature)

    def module(self) -> "nn.Module":
        """Return a torch module with its weights. `module(observations, masks)` gives the logits first.

        For a user's own network, this imports its class and returns an instance of that.
        """
        require("train", "torch")
        from pg_env.agents.policies.modules import module_of

        return module_of(self.network).eval()

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write it as an ONNX file, with the inputs "observations" and "masks", and the logits first."""
        graph = self.network.graph()
        with replacing(path) as file:
            file.write(graph)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as an `.npz` file, which `load_policy` reads."""
        fields, arrays = self._frozen()._contents()
        header = Header(
            format=POLICY_FORMAT,
            trained_on=self.trained_on,
            about=self.about,
            games=tuple(map(SavedGame.of, self.network.setups)),
            layout_hash=self.layout_hash,
            **fields,
        )
        named: dict[str, Any] = {"header": np.array(header.model_dump_json()), **arrays}
        with replacing(path) as file:
            np.savez(file, **named)

    def check(self, setup: Setup) -> None:
        with errors_prefixed(f"it was trained on {self.trained_on}, and "):
            self.network.check(setup)

    def predict(self, batch: BatchLike, rows: Array) -> Prediction:
        parts = []
        for games in encoded(batch, rows, self.interface, self.network.setups_for(batch.setups)):
            observations, masks, moves, seats = games.encoder.read(games.states, games.rows, games.boards)
            logits, wins = self.network(games.encoder, observations, masks)
            parts.append((Prediction(moves, softmax(logits, masks), _by_seat(wins, seats)), games.places))
        return merged(parts, len(rows))

    def best_moves(self, batch: BatchLike, rows: Array) -> Array:
        if not self.interface.plays_choices:
            return super().best_moves(batch, rows)
        # Most of an agent's time is Python around the network, so this leaves out all that it can.
        encoder = self.interface.encoder(batch.setups)
        observations = np.empty((len(rows), encoder.layout.observation_size), np.float32)
        masks = np.empty((len(rows), CHOICES), np.int8)
        seats = batch.states["seat"].take(rows).astype(np.int64)
        choices = encoder.observe_into(batch.states, rows, seats, (observations,), masks, batch.setup_ids)
        if len(rows) == 1 and not masks[0, 1]:
            return choices[0, :1]
        logits, _ = self.network(encoder, observations, masks.view(np.bool_))
        return self._best(choices, logits)

    def _best(self, choices: Array, logits: Array) -> Array:
        return choices.take(logits.argmax(axis=1) + _ROW_STARTS[: len(choices)])

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Return its fields of a header, and its arrays. A False is left out, so stored digests hold."""
        fields, arrays = self.network.contents()
        if self.jump_bids:
            fields["jump_bids"] = True
        if self.counts_money:
            fields["counts_money"] = True
        return fields, arrays

    def _frozen(self) -> "Policy":
        return type(self)(
            self.network.frozen(), self.trained_on, self.about, self.jump_bids, self.counts_money
        )

    def _encoder_of(self, layout: BaseLayout | None) -> Encoder | None:
        if layout is None:
            return None
        if not isinstance(layout, BaseLayout) or layout.encoder.name != self.observation:
            raise ValueError(f"this policy cannot read {layout!r:.80}: {self._advice()}")
        for setup in layout.encoder.setups:
            self.check(setup)
        return layout.encoder

    def _rows(self, encoder: Encoder | None, observations: Any, masks: Array) -> Observation:
        """Return the observations with one axis for the games, or raise if they are not what it reads."""
        forms = (encoder or self.network).forms
        actions = encoder.layout.action_count if encoder else self.network.action_count
        if not isinstance(observations, Mapping):
            observations = {self.observation: observations}
        elif self.network.keys and self.network.keys[0] in observations:
            observations = {self.observation: observations[self.network.keys[0]]}
        given = {name: np.shape(array) for name, array in observations.items()}
        wanted = {name: (*masks.shape[:-1], *shape) for name, (shape, _) in forms.items()}
        if given != wanted or masks.shape[-1:] != (actions,):
            raise ValueError(
                f"this policy takes {shapes_text(forms)} and a mask of {actions} for each position, not "
                f"arrays of shape {', '.join(map(str, given.values()))} and {masks.shape}: {self._advice()}"
            )
        arrays: dict[str, Array] = {
            name: np.asarray(observations[name], scalar).reshape(-1, *shape)
            for name, (shape, scalar) in forms.items()
        }
        return arrays.get(self.observation, arrays)

    def _advice(self) -> str:
        games = "" if self.interface.plays_choices else f" for {self.trained_on}"
        return (
            f"pass the observations and masks of an environment made with observation={self.observation!r}"
            f"{games}, or let pg_env.make_agent(policy).choose(game) give a move"
        )


def _by_seat(wins: Array | None, seats: Array) -> Array:
    """Turn a network's logits of winning, which are in the order of `seats`, into each seat's chance."""
    chances = np.zeros((len(seats), MAX_PLAYERS + 1), np.float32)  # NOBODY lands in the last column.
    if wins is not None:
        seats = seats[:, : wins.shape[1]]
        chances[np.arange(len(seats))[:, None], seats] = softmax(wins, seats != NOBODY)
    return chances[:, :MAX_PLAYERS]
