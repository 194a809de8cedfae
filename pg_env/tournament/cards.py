"""The file in which a folder keeps a scorecard."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pg_env.support.checks import errors_prefixed
from pg_env.support.files import check_format, read_json, validate, write_text

CARD_FILE = "scorecard.json"
CARD_FORMAT = 1
MAX_CARD_BYTES = 1 << 20


class _StoredMatch(BaseModel):
    opponent: str
    board: str
    players: int
    options: dict[str, Any]


class _StoredResult(_StoredMatch):
    games: int
    chance: float
    win_rate: float
    interval: tuple[float, float]
    truncated: int
    forfeits: int
    retries: int = 0


class _StoredRefusal(_StoredMatch):
    cause: str


class _StoredDifferences(BaseModel):
    games: int = 0
    retries: int = 0
    only: list[str] = []
    unplayed: int = 0


class _StoredCard(BaseModel):
    """What a card's file must hold to be printed."""

    suite: int
    standard: bool
    differences: _StoredDifferences = _StoredDifferences()
    agent: str
    matches: list[_StoredResult]
    cannot_play: list[_StoredRefusal]


def write_card(folder: Path, card: dict[str, Any]) -> None:
    write_text(folder / CARD_FILE, json.dumps({"format": CARD_FORMAT} | card, indent=2) + "\n")


def read_card(folder: Path) -> dict[str, Any]:
    """Return the card that `evaluate` left in a folder. A fault is a ValueError that names the file."""
    file = folder / CARD_FILE
    card = read_json(file, MAX_CARD_BYTES)
    with errors_prefixed(f"{file}: "):
        check_format(card, CARD_FORMAT)
        validate(_StoredCard, card)
    del card["format"]
    return card
