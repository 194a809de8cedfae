"""Loading a policy, from a file of any format."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numpy as np

from pg_env.agents.names import SHIPPED, ClassName, parse
from pg_env.agents.policies.choice_network import FAMILIES, FrozenChoiceNetwork
from pg_env.agents.policies.float_network import FrozenFloatNetwork
from pg_env.agents.policies.network import Network
from pg_env.agents.policies.policy import POLICY_FORMAT, Header, Policy
from pg_env.agents.policies.sb3 import from_model, is_model, load_model, statistics_file
from pg_env.agents.policies.token_by_token import TokenByToken
from pg_env.agents.policies.users_network import UsersNetwork
from pg_env.encoding.choices.columns import CHOICE_SIZE, LAYOUT_SLICES, SITUATION_SIZE
from pg_env.encoding.encoders import encoder_of
from pg_env.support.checks import errors_prefixed
from pg_env.support.files import check_format, validate
from pg_env.support.structs import Array

MAX_POLICY_BYTES = 1 << 30

# Format 2 read these blocks in this order, and of each only the first so many numbers.
_FORMAT_2_BLOCKS = {"auction": 4, "deck": 11, "rules": 15, "unused": 1, "lot": 24, "progress": 44}
_FORMAT_2_BLOCKS |= {"margins": 45, "supply": 60, "companies": 84, "market": 104, "players": 120}
_FORMAT_2_CHOICE_SIZE = 24


def load_policy(path: str | os.PathLike[str] | Any, network: str | type | None = None) -> Policy:
    """Load a shipped policy by its name, a run's `policy.npz`, or a Stable-Baselines3 model or its `.zip`.

    Loading a `.zip` runs the code in it. So does loading a policy of your own network from before 0.3. A
    RecurrentPPO model has memory, so it comes back as an object with only `initial_state` and `act`.

    Args:
        path: "champion", "champion-1", "ppo", a path, or a live model, whose training the policy follows.
        network: The class of a policy of your own network, or `file.py:Class` or `module:Class`. It lets
            the policy play other layouts, and finds a class that has moved.
    """
    if is_model(path) and network is None:
        return cast(Policy, from_model(path))
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"a policy is loaded by its name or path, not from {path!r:.60}")
    file = _file_named(os.fspath(path))
    return policy_in(read_policy_files(file, {}), network)


def read_policy_files(file: Path, known: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """Return the contents of a policy's file, and then those of a model's statistics if it has any.

    Args:
        known: Files that have been read already, by their resolved paths.
    """
    files = [file]
    if _is_model_file(file) and statistics_file(file).is_file():
        files.append(statistics_file(file))
    return {each: known.get(each.resolve()) or _content(each) for each in files}


def policy_in(files: Mapping[Path, bytes], network: str | type | None = None) -> Any:
    """Return the policy in what `read_policy_files` gave, without touching the files again."""
    (file, content), *others = files.items()
    if not zipfile.is_zipfile(io.BytesIO(content)):
        raise ValueError(f"{file}: is not a saved policy, or is cut off")
    if _is_model_file(file):
        if network is not None:
            raise ValueError(f"{file}: holds its own network, so leave out `network`")
        return load_model(file, content, others[0][1] if others else None)
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            _check_size(sum(member.file_size for member in arrays.zip.infolist()))
            return _read(dict(arrays), network)
    except KeyError as error:
        raise ValueError(f"{file}: is not a saved policy: it lacks {error}") from None
    except (ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{file}: {error}") from error.__cause__


def runs_code(files: Mapping[Path, bytes]) -> bool:
    """Tell whether loading what `read_policy_files` gave would run a user's code."""
    file, content = next(iter(files.items()))
    # Loading it will name any fault.
    with suppress(Exception), np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        data = json.loads(str(arrays["header"]))
        return data["format"] == 2 and bool(data.get("network"))
    return _is_model_file(file)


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


def _file_named(name: str) -> Path:
    """Return the file of a policy, which is named as it is for an agent."""
    if name.lower().endswith((".npz", ".zip")) and os.path.isfile(name):
        return Path(name)
    with suppress(ValueError):
        spec = parse(name)
        if spec.kind == "policy" and spec.search is None and spec.temperature is None:
            return spec.policy_file
    raise ValueError(
        f"{name}: a policy is {', '.join(SHIPPED)}, a run's policy.npz, or a model's .zip. "
        "make_agent takes the names of other agents"
    )


def _is_model_file(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def _content(file: Path) -> bytes:
    if not file.is_file():
        raise ValueError(f"{file}: there is no such file")
    with errors_prefixed(f"{file}: "):
        _check_size(file.stat().st_size)
    try:
        return file.read_bytes()
    except OSError as error:
        raise ValueError(f"{file}: cannot be read: {error.strerror}") from None


def _check_size(size: int) -> None:
    if size > MAX_POLICY_BYTES:
        raise ValueError(f"is larger than the limit of {MAX_POLICY_BYTES:,} bytes")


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
    kind = Policy if header.whole_choices else TokenByToken
    network = _network(header, arrays, given)
    return kind(network, header.trained_on, header.about, header.jump_bids, header.counts_money)


def _from_format_2(data: dict[str, Any], arrays: dict[str, Array]) -> tuple[dict[str, Any], dict[str, Array]]:
    families = data.pop("families", ())
    spec = data.pop("network", None)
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
    name = ClassName.parse(spec)
    if name.is_file and not os.path.isfile(name.source):
        raise ValueError(
            f"there is no file {name.source}: if it has moved, call load_policy(path, network=...)"
        )
    return spec


def _network(header: Header, arrays: dict[str, Array], given: str | type | None) -> Network:
    if header.kind != "module" and given is not None:
        raise ValueError("is not a policy of your own network, so leave out `network`")
    if header.kind == "choices":
        weights = {family: _under(f"{family}.", arrays) for family in FAMILIES}
        return FrozenChoiceNetwork(weights, header.win_bonus)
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
