"""Loading a saved policy of any kind."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from pg_env.agents.policies.files import POLICY_FORMAT, Header
from pg_env.agents.policies.format1 import read_format1
from pg_env.agents.policies.general import GeneralPolicy
from pg_env.agents.policies.network import Weights
from pg_env.agents.sb3_policy import load_sb3
from pg_env.support.extras import require
from pg_env.support.files import check_format, fold, validate
from pg_env.support.structs import Array

SHIPPED = {name: Path(__file__).with_name(f"{name}.npz") for name in ("champion", "ppo")}
MAX_POLICY_BYTES = 1 << 30


def policy_file(path: str | os.PathLike[str]) -> Path:
    return SHIPPED.get(fold(path), Path(path)) if isinstance(path, str) else Path(path)


def load_policy(path: str | os.PathLike[str]) -> Any:
    """Load the shipped "champion" or "ppo", a run's `policy.npz`, or a MaskablePPO `.zip`.

    Loading a `.zip` runs the code in it, and a policy of a user's network runs the file of that class.
    """
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"a policy is loaded by its name or path, not from {path!r:.60}")
    file = policy_file(path)
    suffix = file.suffix.lower()
    if suffix not in (".npz", ".zip"):
        raise ValueError(f"{path}: a policy is 'champion', 'ppo', a run's policy.npz, or a MaskablePPO .zip")
    if not file.is_file():
        raise ValueError(f"{path}: there is no such file")
    if not zipfile.is_zipfile(file):
        raise ValueError(f"{path}: is not a saved policy, or is cut off")
    if suffix == ".zip":
        return load_sb3(file)
    try:
        with np.load(file, allow_pickle=False) as arrays:
            if sum(member.file_size for member in arrays.zip.infolist()) > MAX_POLICY_BYTES:
                raise ValueError(f"is larger than the limit of {MAX_POLICY_BYTES:,} bytes")
            return _read(arrays, file)
    except KeyError as error:
        raise ValueError(f"{path}: is not a saved policy: {error.args[0]}") from None
    except (ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path}: {error}") from None


def _read(arrays: Mapping[str, Array], file: Path) -> Any:
    data = json.loads(str(arrays["header"]))
    check_format(data if isinstance(data, dict) else {}, POLICY_FORMAT)
    if data["format"] == 1:
        return read_format1(data, arrays)
    header = validate(Header, data)
    if header.network and header.games:
        require("train", "torch")
        from pg_env.agents.policies.module import ModulePolicy

        weights = {key.removeprefix("module."): arrays[key] for key in arrays if key.startswith("module.")}
        setups = tuple(game.setup() for game in header.games)
        return ModulePolicy(_class_of(header.network, file), setups, weights, header.trained_on, header.about)
    if not header.families:
        raise ValueError("is not a saved policy: it has no network")
    networks: dict[str, Weights] = {}
    for family in header.families:
        prefix = f"{family}_" if networks else ""
        networks[family] = Weights(
            {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
        )
    return GeneralPolicy(
        networks, header.trained_on, header.about, header.games[0].setup() if header.games else None
    )


def _class_of(network: str, policy: Path) -> str:
    """A copy of the class's file beside the policy comes first, so that the two can be moved together."""
    source, _, name = network.rpartition(":")
    beside = policy.resolve().with_name(PureWindowsPath(source).name or "_")  # It splits at either slash.
    return f"{beside}:{name}" if source.endswith(".py") and beside.is_file() else network
