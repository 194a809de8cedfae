"""A run's folder. `checkpoint.pt` holds the run, and its policy, record and curve are made from that."""

import io
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from pg_env.agents.policies.files import load_policy, widen
from pg_env.agents.policies.policy import Policy
from pg_env.support.checks import errors_prefixed
from pg_env.support.files import appending, format_json, remove_partial_files, replacing, write_text
from pg_env.support.locks import lock_folder
from pg_env.training.games import earlier_digest_of
from pg_env.training.reports import compare, plot_curves
from pg_env.training.settings import RECORD, RunRecord, parse_run_record

CHECKPOINT = "checkpoint.pt"
POLICY = "policy.npz"
CURVE = "curve.png"
LEAGUE = "league"
POLICIES = "policies"
INPUTS = "inputs"


class Checkpoint(NamedTuple):
    """`averaged` has the saved policy's weights, and `sample` some inputs of the network with its outputs."""

    record: RunRecord
    network: dict[str, Any]
    optimizer: dict[str, Any]
    averaged: dict[str, Any] | None
    sample: tuple[Any, ...] | None


class RunFolder:
    """The files of one run. `chance` is the win rate that its curve is drawn against."""

    def __init__(self, path: Path, chance: float) -> None:
        self.path = path
        self._chance = chance
        self._log = path / "tensorboard" / f"events.out.tfevents.{time.time_ns()}.{os.getpid()}"

    @contextmanager
    def claimed(self) -> Iterator[Checkpoint | None]:
        """Keep other runs out, and give the checkpoint. A new folder that stays empty is removed."""
        folder = self.path
        if folder.exists() and not folder.is_dir():
            raise ValueError(f"out must be a folder, and {folder} is a file")
        new = [path for path in (folder, *folder.parents) if not path.exists()]
        refusal = f"another run is training in {folder}: wait for it, or choose another folder"
        lock = lock_folder(folder, refusal)
        try:
            with lock:
                remove_partial_files(folder, folder / LEAGUE, folder / POLICIES, folder / INPUTS)
                yield self.read()
        finally:
            with suppress(OSError):
                if new and set(os.listdir(folder)) <= {".lock"}:
                    (folder / ".lock").unlink(missing_ok=True)
                    for path in new:
                        path.rmdir()

    def read(self) -> Checkpoint | None:
        """Return None for a new run, and refuse a folder in which it would overwrite another's work."""
        path = self.path / CHECKPOINT
        if not path.exists():
            for name in (POLICY, RECORD, CURVE, LEAGUE, POLICIES):
                if (self.path / name).exists():
                    raise ValueError(
                        f"{self.path} has a {name} but no {CHECKPOINT} to resume: choose another folder"
                    )
            return None
        try:
            saved = torch.load(path, map_location="cpu", weights_only=True)
            data = dict(json.loads(saved["record"]))
            network = saved["network"]
            optimizer = saved["optimizer"]
            if data.get("format") in (1, 2):
                network = _upgrade(network, optimizer)
        except Exception as error:
            raise ValueError(
                f"{path} is damaged, or is no run's checkpoint: choose another folder"
            ) from error
        with errors_prefixed(f"{path}: "):
            record = parse_run_record(data)
        if data["format"] == 1 and (self.path / POLICY).exists():  # Only its policy has the whole board.
            record.recipe.digests["game"] = earlier_digest_of(load_policy(self.path / POLICY).network.setups)
        return Checkpoint(record, network, optimizer, saved.get("averaged"), saved.get("sample"))

    def save(self, checkpoint: Checkpoint, policy: Policy | None) -> None:
        """Write the checkpoint first, but last once it has a result, since then nothing is written again."""
        record = checkpoint.record
        # Torch would turn the error of a full disk into one of its own, which does not name the cause.
        whole = io.BytesIO()
        torch.save(checkpoint._asdict() | {"record": record.model_dump_json()}, whole)
        if record.result:
            self.publish(record, policy)
        with replacing(self.path / CHECKPOINT) as file:
            file.write(whole.getbuffer())
        if not record.result:
            self.publish(record, policy)

    def publish(self, record: RunRecord, policy: Policy | None, overwrite: bool = True) -> None:
        """Write the files that are made from the checkpoint."""
        if policy and (overwrite or not (self.path / POLICY).exists()):
            policy.save(self.path / POLICY)
        if overwrite or not (self.path / RECORD).exists():
            write_text(self.path / RECORD, format_json(record.model_dump(mode="json")))
        if record.result and (overwrite or not (self.path / CURVE).exists()):
            title = f"{record.recipe.game}, {record.recipe.evaluation_text()}: {record.result}"
            plot_curves(compare({"": record}), self.path / CURVE, title, self._chance)

    def keep(self, policy: Policy, steps: int) -> None:
        """Write the policy after so many steps, unless it is kept already."""
        path = self.path / POLICIES / f"{steps}.npz"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            policy.save(path)

    def log(self, figures: dict[str, float], steps: int) -> None:
        """Append to TensorBoard's log. Its own writer would meet a full disk in a thread, and hang or die."""
        values = [Summary.Value(tag=name, simple_value=value) for name, value in figures.items()]
        event = Event(wall_time=time.time(), step=steps, summary=Summary(value=values))
        self._log.parent.mkdir(exist_ok=True)
        with appending(self._log) as file:
            RecordWriter(file).write(event.SerializeToString())


def _upgrade(network: dict[str, Any], optimizer: dict[str, Any]) -> dict[str, Any]:
    """Return the weights of format 1 or 2 as they are now, and widen their optimizer's state in place."""
    if "options" in network:
        network["weights.0"], network["options"] = _widen(network["weights.0"], network["options"])
        # `options` is the first parameter of Adam's group, and the first layer is that of Muon's.
        options, first = (optimizer["state"].get(group["params"][0]) for group in optimizer["param_groups"])
        if first:
            momentum = first["momentum"]
            for name in ("exp_avg", "exp_avg_sq"):
                first["momentum"], options[name] = _widen(momentum, options[name])
    return {name.removeprefix("module."): tensor for name, tensor in network.items()}


def _widen(*matrices: torch.Tensor) -> Iterator[torch.Tensor]:
    return map(torch.from_numpy, widen(*(matrix.numpy() for matrix in matrices)))
