"""The file format of a game record."""

import json
import os
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any

from pydantic import Field

from pg_env.components.built_in import built_in_board
from pg_env.components.fields import AnyCase, Part
from pg_env.components.limits import MAX_PLAYERS
from pg_env.components.loader import board_text, parse_board
from pg_env.components.names import BUILT_IN, variant_name
from pg_env.engine.chance import SEED_BITS
from pg_env.engine.deals import read_deal
from pg_env.engine.restoring import start_of
from pg_env.engine.setup import RULES_REVISION, BoardSource, Setup, setup_from_source
from pg_env.engine.state import NOBODY
from pg_env.games.outcomes import Cause, Forfeit
from pg_env.games.raw_game import RawGame
from pg_env.support.checks import check_int, check_list, errors_prefixed
from pg_env.support.files import check_format, format_json, read_json, validate
from pg_env.support.folding import fold

RECORD_FORMAT = 1
MAX_RECORD_BYTES = 16 << 20
MAX_NAME_LENGTH = 500
AIDS = ("hints", "undos")

Names = tuple[str, ...]
Aids = dict[str, list[int]]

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
                return _own_board(json.dumps(self.board))
        name = variant_name(self.variant or "")
        if name is None:
            raise ValueError(f"variant: choose from {', '.join(BUILT_IN)} (got {self.variant!r:.60})")
        if self.board_revision is None:
            raise ValueError("board_revision: is required with a variant")
        return name, built_in_board(name, self.board_revision).revision


@lru_cache(maxsize=16)  # The records of a folder mostly share their board.
def _own_board(text: str) -> str:
    return board_text(parse_board(json.loads(text)))


def check_names(names: object, players: int) -> Names:
    """Return who plays each seat, in the form that a record keeps."""
    checked = check_list("names", names, MAX_PLAYERS)
    if len(checked) != players or not all(isinstance(name, str) for name in checked):
        raise ValueError(f"names: must be {players} texts, one for each seat")
    if max(map(len, checked)) > MAX_NAME_LENGTH:
        raise ValueError(f"names: each may have at most {MAX_NAME_LENGTH} characters")
    return tuple(_encodable(unicodedata.normalize("NFC", name)) for name in checked)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def check_aids(aids: object, players: int) -> Aids:
    """Return each seat's hints and undos, which are none where they are left out."""
    if not isinstance(aids, Mapping) or aids.keys() - set(AIDS):
        raise ValueError(f"aids must be a dict with keys among {', '.join(AIDS)}, not {aids!r:.60}")
    checked = {key: [0] * players for key in AIDS}
    for key, given in aids.items():
        counts = check_list(key, given, MAX_PLAYERS)
        if len(counts) != players:
            raise ValueError(f"{key}: must be {players} counts, one for each seat")
        checked[key] = [check_int(f"{key}: a count", count, 0) for count in counts]
    return checked


def load_record(path: str | os.PathLike[str]) -> tuple[RawGame, Names | None, Aids]:
    """Replay a record. Any fault is a ValueError that names the file and the cause."""
    data = read_json(path, MAX_RECORD_BYTES)
    with errors_prefixed(f"{path}: "):
        check_format(data, RECORD_FORMAT)
        record = validate(Record, data)
        setup = record.setup()
        names = None if record.names is None else check_names(record.names, setup.players)
        aids = check_aids(record.model_dump(include=set(AIDS), exclude_none=True), setup.players)
        return _replayed(record, setup), names, aids


def _replayed(record: Record, setup: Setup) -> RawGame:
    game = RawGame.dealt(setup, record.seed, record.deal, record.state(setup))
    deal = read_deal(setup, game.states[0])
    for key in deal:
        if key not in record.deal:
            raise ValueError(f"deal: {key}: is required in a record")
    refusal = game.play_texts(record.moves)
    if (
        read_deal(setup, game.states[0])["shuffles"] != deal["shuffles"]
    ):  # That also makes later moves illegal.
        raise ValueError("deal: shuffles: the moves lead to a shuffle of other cards than the recorded")
    if refusal:
        raise ValueError(f"move {game.decisions + 1}: {refusal}")
    if "forfeit" in (record.result or ()) and game.seat != NOBODY:
        game.forfeit(game.all_rows)
    for forfeit in record.checked_forfeits():
        game.note_forfeit(forfeit)
    if record.result is not None:
        _check_outcome("result", record.result, game.result())
    if record.reached is not None:
        _check_outcome("reached", record.reached, _reached(game))
    return game


def _reached(game: RawGame) -> dict[str, Any]:
    """Return enough of a position to notice that a record's moves were cut short or changed."""
    snapshot = game.snapshot()
    return {key: snapshot[key] for key in ("round", "phase", "to_move", "money", "cities")}


def _check_outcome(field: str, recorded: dict[str, Any], replayed: dict[str, Any] | None) -> None:
    advice = f"If the moves were changed on purpose, delete {field!r}"
    if replayed is None:
        raise ValueError(f"{field}: the moves stop before the game is over. {advice}")
    for key, value in recorded.items():
        found = replayed.get(key)
        if found != (fold(value) if isinstance(value, str) else value):
            raise ValueError(f"{field}: the moves lead to {key!r:.40} {found!r}, not {value!r:.80}. {advice}")


def record_text(game: RawGame, names: Names | None = None, aids: Aids | None = None) -> str:
    """Return a game's record. The names and the aids must have been checked."""
    setup = game.setup
    s = game.states[0]
    if game.guesses or (s.guessed and not game.start):
        raise ValueError("a copy in which the hidden money is made up cannot be saved")
    data: dict[str, Any] = {"format": RECORD_FORMAT, "rules_revision": setup.rules_revision}
    if isinstance(setup.source, str):
        data["board"] = json.loads(setup.source)
    else:
        data["variant"], data["board_revision"] = setup.source
    data["players"] = setup.players
    data["options"] = setup.changed_options()
    if names:
        data["names"] = list(names)
    data |= {key: counts for key, counts in (aids or {}).items() if any(counts)}
    data["seed"] = int(s.seed)
    if game.start:
        data["start"] = RawGame.of(setup, bytearray(game.start)).snapshot()
    data["deal"] = read_deal(setup, s)
    data["moves"] = [text for _, text in game.history()]
    if game.forfeits:
        data["forfeits"] = [each._asdict() | {"detail": _encodable(each.detail)} for each in game.forfeits]
    result = game.result()
    if result:
        result.pop("forfeits", None)
        data["result"] = result
    else:
        data["reached"] = _reached(game)
    return format_json(data)
