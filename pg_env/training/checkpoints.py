"""A run's folder. `checkpoint.pt` alone is enough to resume, and the other files are made from it."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from filelock import FileLock, Timeout

from pg_env.support.files import check_format, format_json, replacing, validate, write_text
from pg_env.training.settings import RUN_FORMAT, RunRecord

CHECKPOINT, POLICY, RECORD, CURVE, LEAGUE = "checkpoint.pt", "policy.npz", "run.json", "curve.png", "league"


class Checkpoint(NamedTuple):
    record: RunRecord
    network: dict[str, Any]
    optimizer: dict[str, Any]


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"out must be a folder, and {folder} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"another run is training in {folder}: wait for it, or choose another folder"
        ) from None
    try:
        for partial in (*folder.glob(".*.partial"), *folder.glob(f"{LEAGUE}/.*.partial")):
            partial.unlink()  # left by a run that was killed as it wrote
        yield
    finally:
        lock.release()


def write_checkpoint(folder: Path, checkpoint: Checkpoint, policy: Any) -> None:
    # Torch would turn the error of a full disk into one of its own, which does not name the cause.
    torch.save(checkpoint._asdict() | {"record": checkpoint.record.model_dump_json()}, whole := io.BytesIO())
    with replacing(folder / CHECKPOINT) as file:
        file.write(whole.getbuffer())
    policy.save(folder / POLICY)
    write_text(folder / RECORD, format_json(checkpoint.record.model_dump(mode="json")))


def read_checkpoint(folder: Path) -> Checkpoint | None:
    """None for a new run. Refuses a folder in which the run would overwrite another's work."""
    path = folder / CHECKPOINT
    if not path.exists():
        for name in (POLICY, RECORD, CURVE, LEAGUE):
            if (folder / name).exists():
                raise ValueError(
                    f"{folder} has a {name} but no {CHECKPOINT} to resume: choose another folder"
                )
        return None
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        data, network, optimizer = dict(json.loads(saved["record"])), saved["network"], saved["optimizer"]
    except Exception as error:
        raise ValueError(f"{path} is damaged, or is not a run's checkpoint: choose another folder") from error
    try:
        check_format(data, RUN_FORMAT)
        record = validate(RunRecord, data)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return Checkpoint(record, network, optimizer)
