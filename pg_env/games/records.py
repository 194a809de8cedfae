"""The file format of a game record."""

import json
import os
from typing import Annotated, Any

from pydantic import Field

from pg_env.components.built_in import built_in_board
from pg_env.components.fields import AnyCase, Part
from pg_env.components.loader import parse_board
from pg_env.components.names import BUILT_IN, variant_name
from pg_env.engine.chance import SEED_BITS
from pg_env.engine.restoring import start_of
from pg_env.engine.setup import RULES_REVISION, BoardSource, Setup, setup_from_source
from pg_env.games.outcomes import Cause, Forfeit
from pg_env.support.checks import check_int, errors_prefixed
from pg_env.support.files import check_format, fold, format_json, read_json, validate, write_text

RECORD_FORMAT = 1
MAX_RECORD_BYTES = 16 << 20
MAX_NAME_LENGTH = 500

Whole = Annotated[int, Field(strict=True, ge=0)]
Counts = Annotated[list[Whole], Field(fail_fast=True)]
Texts = Annotated[list[str], Field(fail_fast=True)]


class RecordedForfeit(Part):
    """One of a record's `forfeits`."""

    seat: Whole
    decision: Whole
    cause: Annotated[Cause, AnyCase]
    detail: str


class Record(Part):
    """The fields of a record's file."""

    format: int
    rules_revision: Annotated[Whole, Field(ge=1)]
    variant: str | None = None
    board_revision: Whole | None = None
    board: dict[str, Any] | None = None
    players: Whole
    names: Texts | None = None
    hints: Counts | None = None
    undos: Counts | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    seed: Annotated[Whole, Field(lt=1 << SEED_BITS)] = 0
    start: dict[str, Any] | None = None
    deal: dict[str, Any]
    moves: Texts
    forfeits: Annotated[list[RecordedForfeit], Field(fail_fast=True)] | None = None
    result: dict[str, Any] | None = None
    reached: dict[str, Any] | None = None

    def setup(self) -> Setup:
        if self.rules_revision > RULES_REVISION:
            raise ValueError(
                f"rules_revision: {self.rules_revision} is newer than this pg_env's ({RULES_REVISION}); "
                "upgrade it"
            )
        return setup_from_source(self._source(), self.players, self.options, self.rules_revision)

    def state(self, setup: Setup) -> bytes | None:
        """Return the state at which the game began, if that was a given position."""
        with errors_prefixed("start: "):
            return None if self.start is None else start_of(setup, self.start, self.seed)

    def checked_forfeits(self) -> list[Forfeit]:
        forfeits = [Forfeit(**forfeit.model_dump()) for forfeit in self.forfeits or ()]
        for forfeit in forfeits:
            check_int("forfeits: a seat", forfeit.seat, 0, self.players - 1)
            check_int("forfeits: a decision", forfeit.decision, 0, len(self.moves))
        if len({forfeit.seat for forfeit in forfeits}) < len(forfeits):
            raise ValueError("forfeits: a seat forfeits only once")
        return forfeits

    def _source(self) -> BoardSource:
        if (self.variant is None) == (self.board is None):
            raise ValueError("variant: a record has either a variant or a board")
        if self.board is not None:
            with errors_prefixed("board: "):
                return json.dumps(parse_board(self.board).to_data())
        name = variant_name(self.variant or "")
        if name is None:
            raise ValueError(f"variant: choose from {', '.join(BUILT_IN)} (got {self.variant!r:.60})")
        if self.board_revision is None:
            raise ValueError("board_revision: is required with a variant")
        return name, built_in_board(name, self.board_revision).revision


def read_record(path: str | os.PathLike[str]) -> Record:
    data = read_json(path, MAX_RECORD_BYTES)
    with errors_prefixed(f"{path}: "):
        check_format(data, RECORD_FORMAT)
        return validate(Record, data)


def check_outcome(field: str, recorded: dict[str, Any] | None, replayed: dict[str, Any] | None) -> None:
    advice = f"If the moves were changed on purpose, delete {field!r}"
    if recorded is not None and replayed is None:
        raise ValueError(f"{field}: the moves stop before the game is over. {advice}")
    for key, value in (recorded or {}).items():
        found = (replayed or {}).get(key)
        if found != (fold(value) if isinstance(value, str) else value):
            raise ValueError(f"{field}: the moves lead to {key!r:.40} {found!r}, not {value!r:.80}. {advice}")


def write_record(path: str | os.PathLike[str], setup: Setup, **fields: Any) -> None:
    data: dict[str, Any] = {"format": RECORD_FORMAT, "rules_revision": setup.rules_revision}
    if isinstance(setup.source, str):
        data["board"] = json.loads(setup.source)
    else:
        data["variant"], data["board_revision"] = setup.source
    data |= {"players": setup.players, "options": setup.changed_options()}
    data |= {key: value for key, value in fields.items() if value is not None}
    validate(Record, data)
    write_text(path, format_json(data))
