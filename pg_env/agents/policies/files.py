"""Loading a policy, from a file of any format."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.policies.choice_network import FAMILIES, FrozenChoiceNetwork
from pg_env.agents.policies.float_network import FrozenFloatNetwork
from pg_env.agents.policies.network import Network
from pg_env.agents.policies.policy import POLICY_FORMAT, Header, Policy
from pg_env.agents.policies.sb3 import from_model, is_model, load_model
from pg_env.agents.policies.users_network import UsersNetwork
from pg_env.encoding.choices.columns import CHOICE_SIZE, LAYOUT_SLICES, SITUATION_SIZE
from pg_env.encoding.encoders import encoder_of
from pg_env.support.files import check_format, fold, validate
from pg_env.support.structs import Array

_CHAMPIONS = ("champion-1", "champion-2")  # The newest is last.
SHIPPED = {name: Path(__file__).with_name(f"{name}.npz") for name in (*_CHAMPIONS, "ppo")}
SHIPPED["champion"] = SHIPPED[_CHAMPIONS[-1]]
MAX_POLICY_BYTES = 1 << 30

# Format 2 read these blocks in this order, and of each only the first so many numbers.
_FORMAT_2_BLOCKS = {"auction": 4, "deck": 11, "rules": 15, "unused": 1, "lot": 24, "progress": 44}
_FORMAT_2_BLOCKS |= {"margins": 45, "supply": 60, "companies": 84, "market": 104, "players": 120}
_FORMAT_2_CHOICE_SIZE = 24


def policy_file(path: str | os.PathLike[str]) -> Path:
    return SHIPPED.get(fold(path), Path(path)) if isinstance(path, str) else Path(path)


def load_policy(path: str | os.PathLike[str] | Any, network: str | type | None = None) -> Policy:
    """Load a shipped policy by its name, a run's `policy.npz`, or a MaskablePPO model or its `.zip`.

    Loading a `.zip` runs the code in it. So does loading a policy of your own network from before 0.3.

    Args:
        path: "champion", "champion-1", "ppo", a path, or a live model, whose training the policy follows.
        network: The class of a policy of your own network, or `file.py:Class` or `module:Class`. It lets
            the policy play other layouts, and finds a class that has moved.
    """
    if is_model(path) and network is None:
        return from_model(path)
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"a policy is loaded by its name or path, not from {path!r:.60}")
    file = policy_file(path)
    suffix = file.suffix.lower()
    if suffix not in (".npz", ".zip"):
        raise ValueError(
            f"{path}: a policy is {', '.join(SHIPPED)}, a run's policy.npz, or a MaskablePPO .zip"
        )
    if not file.is_file():
        raise ValueError(f"{path}: there is no such file")
    if not zipfile.is_zipfile(file):
        raise ValueError(f"{path}: is not a saved policy, or is cut off")
    if suffix == ".zip":
        if network is not None:
            raise ValueError(f"{path}: holds its own network, so leave out `network`")
        return load_model(file)
    try:
        with np.load(file, allow_pickle=False) as arrays:
            if sum(member.file_size for member in arrays.zip.infolist()) > MAX_POLICY_BYTES:
                raise ValueError(f"is larger than the limit of {MAX_POLICY_BYTES:,} bytes")
            return _read(dict(arrays), network)
    except KeyError as error:
        raise ValueError(f"{path}: is not a saved policy: it lacks {error}") from None
    except (ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path}: {error}") from error.__cause__


def runs_code(file: Path) -> bool:
    """Tell whether loading a policy's file would run a user's code."""
    with suppress(Exception), np.load(file, allow_pickle=False) as arrays:  # Loading it will name any fault.
        data = json.loads(str(arrays["header"]))
        return data["format"] == 2 and bool(data.get("network"))
    return file.suffix.lower() == ".zip"


def join(classic: Policy, outpost: Policy, trained_on: str) -> Policy:
    """Return one policy that plays the classic boards as the first does, and Outpost as the second."""
    one, other = classic.network, outpost.network
    if not (isinstance(one, FrozenChoiceNetwork) and isinstance(other, FrozenChoiceNetwork)):
        raise ValueError("only policies of the trainer's own network can be joined")
    if one.contents()[0] != other.contents()[0]:
        raise ValueError("these policies come from different versions of the trainer")
    weights = {"classic": one.weights["classic"], "outpost": other.weights["outpost"]}
    about = {"classic": classic.about, "outpost": outpost.about}
    return Policy(FrozenChoiceNetwork(weights, one.win_bonus, one.plays_whole_choices), trained_on, about)


def widen(first: Array, options: Array) -> tuple[Array, Array]:
    """Return a first layer and an `options` matrix of format 2, with zeros for the inputs that it lacks."""
    sizes = list(_FORMAT_2_BLOCKS.values())
    if first.shape[:-1] != (sum(sizes),) or options.shape[:-1] != (_FORMAT_2_CHOICE_SIZE,):
        raise ValueError(f"its layers do not lead from {sum(sizes)} inputs")
    wide = np.zeros((SITUATION_SIZE, first.shape[1]), first.dtype)
    for name, rows in zip(_FORMAT_2_BLOCKS, np.split(first, np.cumsum(sizes)[:-1]), strict=True):
        if name != "unused":
            wide[LAYOUT_SLICES[name]][: len(rows)] = rows
    return wide, np.pad(options, ((0, CHOICE_SIZE - len(options)), (0, 0)))


def _read(arrays: dict[str, Array], given: str | type | None) -> Policy:
    data = json.loads(str(arrays.pop("header")))
    check_format(data if isinstance(data, dict) else {}, POLICY_FORMAT)
    if data["format"] == 1:
        data |= {"kind": "floats", "games": [{key: data.pop(key) for key in ("board", "players", "options")}]}
    elif data["format"] == 2:
        data, arrays = _from_format_2(data, arrays)
        if data["kind"] == "module":  # It has no graph, so only its class can play it.
            given = given or _still_there(data["network"])
    header = validate(Header, data)
    return Policy(_network(header, arrays, given), header.trained_on, header.about)


def _from_format_2(data: dict[str, Any], arrays: dict[str, Array]) -> tuple[dict[str, Any], dict[str, Array]]:
    families, spec = data.pop("families", ()), data.pop("network", None)
    if spec:
        return data | {"kind": "module", "network": spec}, arrays
    renamed: dict[str, Array] = {}
    for i, family in enumerate(families):
        # The first network's arrays have the plain names.
        own = _under(f"{family}_" if i else "", arrays)
        own = {name: array for name, array in own.items() if not name.startswith(tuple(FAMILIES))}
        own["weight_0"], own["options"] = widen(own["weight_0"], own["options"])
        renamed |= {f"{family}.{name}": array for name, array in own.items()}
    return data | {"kind": "choices", "games": [], "win_bonus": 0, "whole_choices": False}, renamed


def _still_there(spec: str) -> str:
    source = spec.rpartition(":")[0]
    if source.endswith(".py") and not os.path.isfile(source):
        raise ValueError(f"there is no file {source}: if it has moved, call load_policy(path, network=...)")
    return spec


def _network(header: Header, arrays: dict[str, Array], given: str | type | None) -> Network:
    if header.kind != "module" and given is not None:
        raise ValueError("is not a policy of your own network, so leave out `network`")
    if header.kind == "choices":
        weights = {family: _under(f"{family}.", arrays) for family in FAMILIES}
        return FrozenChoiceNetwork(weights, header.win_bonus, header.whole_choices)
    if not (setups := tuple(game.setup() for game in header.games)):
        raise ValueError("is not a saved policy: it names no game")
    if header.layout_hash is not None:
        layout = encoder_of(setups, header.observation or "floats").layout
        if layout.hash != header.layout_hash:
            raise ValueError(
                f"was trained on {header.trained_on} with layout {header.layout_hash}, "
                f"which in this pg_env has layout {layout.hash}"
            )
    if header.kind == "floats":
        return FrozenFloatNetwork(setups[0], arrays)
    skeleton = arrays["graph"].tobytes() if "graph" in arrays or given is None else None
    state = _under("module.", arrays)
    network = UsersNetwork(
        header.network, header.source_digest, setups, state, header.observation, skeleton, given
    )
    if skeleton and given:
        network.module()  # This refuses a class that is not the one that was trained.
    return network


def _under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
