"""The file of a policy: plain arrays, and a header in JSON."""

import json
import os
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from pg_env.components.fields import Part
from pg_env.engine.setup import Setup, setup_from_source
from pg_env.support.files import replacing
from pg_env.support.structs import Array

POLICY_FORMAT = 2


class Home(Part):
    """A game that a policy was trained on."""

    board: tuple[str, int] | dict[str, Any]  # It is a built-in one with its revision, or a whole board.
    players: int
    options: dict[str, Any]

    @classmethod
    def of(cls, setup: Setup) -> "Home":
        board = json.loads(setup.source) if isinstance(setup.source, str) else setup.source
        return Home(board=board, players=setup.players, options=setup.changed_options())

    def setup(self) -> Setup:
        source = json.dumps(self.board) if isinstance(self.board, dict) else self.board
        return setup_from_source(source, self.players, self.options)


class Header(Part):
    format: int
    trained_on: str
    about: dict[str, Any]
    families: tuple[Literal["classic", "outpost"], ...] = ()
    games: tuple[Home, ...] = ()
    network: str | None = None  # A user's class takes the place of `families`.


def write_policy(path: str | os.PathLike[str], arrays: Mapping[str, Array], **fields: Any) -> None:
    write_arrays(path, Header(format=POLICY_FORMAT, **fields), arrays)


def write_arrays(path: str | os.PathLike[str], header: Part, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as file:
        np.savez(file, header=np.array(header.model_dump_json()), **arrays)
