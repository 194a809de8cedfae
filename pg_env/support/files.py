"""Reading and writing the files that users keep, such as boards and game records."""

import json
import os
import re
import secrets
import stat
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import BaseModel, ValidationError

from pg_env.support.folding import fold

MAX_DEPTH = 12
MAX_KEYS = 20_000  # Of one object. Each unknown key costs a hundred times its size to report.
_MAX_DIGITS = 100

Model = TypeVar("Model", bound=BaseModel)


def read_json(path: str | os.PathLike[str], max_bytes: int) -> dict[str, Any]:
    """Read a JSON object, with its keys folded. Any fault is a ValueError that names the file."""
    try:
        with open(_checked_path(path), "rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise ValueError(f"{path}: cannot be read: {error.strerror}") from None
    try:
        return parse_json(raw, max_bytes)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def json_text(value: object) -> str:
    """Return the text that a file would hold for a caller's dict, which may contain NumPy values."""

    def plain(item: Any) -> Any:
        if isinstance(item, Mapping):
            return dict(item)
        if hasattr(item, "tolist"):
            return item.tolist()
        raise TypeError(f"{item!r:.60} is not a number, a text, a list or a dict")

    try:
        return json.dumps(value, default=plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"must be plain data: {error}") from None


def parse_json(raw: bytes, max_bytes: int) -> dict[str, Any]:
    """Parse a JSON object, with its keys folded."""
    if len(raw) > max_bytes:
        raise ValueError(f"is larger than the limit of {max_bytes:,} bytes")
    too_deep = f"is nested deeper than the limit of {MAX_DEPTH} levels"
    try:
        data = json.loads(raw, object_pairs_hook=_folded_object, parse_float=_number, parse_int=_whole)
    except UnicodeDecodeError as error:
        raise ValueError(f"is not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise ValueError(
            f"is not valid JSON, or is cut off: {error.msg} (line {error.lineno}, column {error.colno})"
        ) from None
    except RecursionError:
        raise ValueError(too_deep) from None
    if not isinstance(data, dict):
        raise ValueError("must hold a JSON object")
    if not _is_within(data, MAX_DEPTH):
        raise ValueError(too_deep)
    return data


def _checked_path(path: object) -> str:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise ValueError(f"a file's path is needed, not {path!r:.60}")
    return os.fspath(path)


def _is_within(value: dict[str, Any] | list[Any], depth: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_within(part, depth - 1) for part in parts if isinstance(part, dict | list))


def _number(text: str) -> float:
    """Spreadsheets and data frames write 10 as 10.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) <= 2**53 else value


def _whole(text: str) -> int:
    if len(text) > _MAX_DIGITS:
        raise ValueError(f"has a number of {len(text):,} digits, starting {text[:12]}")
    return int(text)


def _folded_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > MAX_KEYS:
        raise ValueError(f"has an object with more than the limit of {MAX_KEYS:,} keys")
    folded: dict[str, Any] = {}
    for key, value in pairs:
        if fold(key) in folded:
            raise ValueError(f"has the key {key!r:.60} twice")
        folded[fold(key)] = value
    return folded


def check_format(data: dict[str, Any], newest: int) -> None:
    version = data.get("format")
    if type(version) is not int or version < 1:
        raise ValueError(f"format: must be a format version, 1 to {newest} (got {version!r:.40})")
    if version > newest:
        raise ValueError(f"format: version {version} is newer than this pg_env reads ({newest}); upgrade it")


def validate(model: type[Model], data: object) -> Model:
    """Validate with pydantic, and report the first fault as `field: cause`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt field is also a missing one, and the misspelling is the more useful to hear of.
        fault = min(error.errors(include_url=False), key=lambda fault: fault["type"] != "extra_forbidden")
    field = "".join(
        f".{part}" if _is_word(part) else f"[{part!r:.60}]" for part in fault["loc"] if part != "[key]"
    )
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        cause = "is not a known field"
    elif fault["type"] == "missing":
        cause = "is required"
    elif fault["type"] == "too_long":
        cause = "has {actual_length} entries, more than the limit of {max_length}".format(**fault["ctx"])
    elif fault["type"] == "model_type":
        cause = "must be a JSON object"
    elif isinstance(fault["input"], str | int | float):
        cause += f" (got {fault['input']!r:.60})"
    raise ValueError(f"{field.lstrip('.')}: {cause}" if field else cause)


def _is_word(part: str | int) -> bool:
    return isinstance(part, str) and re.fullmatch(r"\w{1,60}", part) is not None


def format_json(data: dict[str, Any]) -> str:
    """Write JSON for people to edit, with one line for each entry of a table."""

    line = json.JSONEncoder(ensure_ascii=False).encode

    def section(value: object) -> str:
        if isinstance(value, list) and value and all(isinstance(row, dict | list) for row in value):
            return "[\n" + ",\n".join(f"    {line(row)}" for row in value) + "\n  ]"
        if isinstance(value, dict) and value and all(isinstance(row, dict) for row in value.values()):
            return "{\n" + ",\n".join(f"    {line(k)}: {line(row)}" for k, row in value.items()) + "\n  }"
        return line(value)

    return "{\n" + ",\n".join(f"  {line(key)}: {section(value)}" for key, value in data.items()) + "\n}\n"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open a binary file that takes the place of `path` only once it is whole. A failed write names it."""
    given = _checked_path(path)
    target = os.path.realpath(given) if os.path.islink(given) else given
    partial = os.path.join(os.path.dirname(target), f".{secrets.token_hex(6)}.partial")
    try:
        old_mode = _mode_of(given)
        if old_mode and not stat.S_ISREG(old_mode):  # A pipe or a device must stay one.
            with open(given, "wb") as file:
                yield file
            return
        try:
            with open(partial, "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if old_mode:
                os.chmod(partial, stat.S_IMODE(old_mode))
            os.replace(partial, target)
        except BaseException:
            with suppress(OSError):
                os.unlink(partial)
            raise
    except OSError as error:
        if error.errno is None or error.filename not in (None, partial):
            raise
        raise type(error)(error.errno, error.strerror, given) from None


def _mode_of(path: str) -> int | None:
    try:
        return os.stat(path).st_mode
    except OSError:
        return None


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def write_unsynced(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, in a folder that this process has locked, and wait for no disk.

    Only a crash of the machine can damage it, so the caller syncs many such files at once.
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
        os.replace(partial, path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None


def save_figure(figure: Any, path: Path, dpi: int) -> None:
    """Write a Matplotlib figure, in the format that the path's suffix names."""
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure.savefig(file, format=path.suffix[1:] or "png", dpi=dpi)


@contextmanager
def appending(path: Path) -> Iterator[IO[bytes]]:
    """Open a binary file to read it and to add to its end. A failed write names it."""
    try:
        with open(path, "a+b") as file:
            yield file
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def remove_partial_files(*folders: Path) -> None:
    """Remove what `replacing` left behind in a process that was killed as it wrote."""
    for folder in folders:
        for partial in folder.glob(".*.partial"):
            partial.unlink()
