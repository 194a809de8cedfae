"""Which network a run trains, what it starts from, and whether it is the one that a folder holds."""

import os
from typing import Any

import numpy as np
import torch

from pg_env.agents.policies.files import load_policy, policy_file
from pg_env.agents.policies.modules import (
    ChoiceNetwork,
    FloatNetwork,
    UsersModule,
    freeze,
    trainable,
    trial_positions,
)
from pg_env.encoding.encoder import map_arrays
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup
from pg_env.support.checks import errors_prefixed
from pg_env.support.memory import check_memory
from pg_env.training.checkpoints import Checkpoint, RunFolder
from pg_env.training.distributed import Processes
from pg_env.training.rollouts import as_tensors
from pg_env.training.settings import FLOAT_NETWORK, Hyperparameters, check_hyperparameters

_CPU, _SAMPLE_GAMES = torch.device("cpu"), 8
_BYTES_BESIDE_OBSERVATION = 400  # A step of a rollout also has its seats, values and rewards.


def fastest_dtype(processes: Processes) -> torch.dtype:
    """Return bfloat16 if every process multiplies it natively; emulating it is slower than float32."""
    kind = processes.device.type
    if kind == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = kind == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.bfloat16 if all(processes.gather(native)) else torch.float32


def make_network(
    network: Any,
    init: Any,
    setups: tuple[Setup, ...],
    chosen: dict[str, Any],
    dtype: torch.dtype,
    folder: RunFolder,
    saved: Checkpoint | None,
) -> tuple[Any, Hyperparameters, str | None]:
    """Return the network as the run starts, the hyperparameters that go with it, and the digest of `init`."""
    if not isinstance(init, str | os.PathLike | None):
        raise ValueError(f"init must be a policy's name or path, not {init!r:.60}")
    if init is not None and os.fspath(init).lower().endswith(".zip"):
        raise ValueError(f"init {init}: a MaskablePPO model trains on only in Stable-Baselines3")
    hidden, digest, network = check_hyperparameters(chosen).hidden, None, folder.find(network)
    recipe = saved.record.recipe if saved else None
    if recipe and init is not None and os.fspath(init) == recipe.init:
        # The checkpoint has replaced those weights, so they are read only to see that they are the same.
        if "init" in recipe.digests and policy_file(init).exists():
            digest = load_policy(init).digest
        module = _new(network or folder.find(recipe.network), setups, recipe.hyperparameters.hidden, dtype)
    elif init is not None:
        start = load_policy(folder.find(init), network)
        with errors_prefixed(f"init {init}: "):
            module, digest = trainable(start, setups, dtype, network), start.digest
    else:
        oldest = recipe and recipe.network == FLOAT_NETWORK and network is None
        module = _new(FLOAT_NETWORK if oldest else network, setups, hidden, dtype)
    if "hidden" in chosen and isinstance(module, UsersModule):
        raise ValueError(f"hidden sets the widths of the trainer's own network, and not of {module.spec}")
    if "hidden" in chosen and module.hidden != hidden:
        raise ValueError(f"init {init} has hidden {module.hidden}, not {hidden}")
    if network is None:
        folder.find(name_of(module))  # This notes the file of a class that `init` has named.
    widths = {} if isinstance(module, UsersModule) else {"hidden": module.hidden}
    return module, check_hyperparameters(chosen | widths, init is not None, name_of(module)), digest


def _new(network: Any, setups: tuple[Setup, ...], hidden: tuple[int, ...], dtype: torch.dtype) -> Any:
    if network is None:
        return ChoiceNetwork(hidden, dtype)
    return FloatNetwork(setups[0], hidden) if network == FLOAT_NETWORK else UsersModule(network, setups)


def name_of(module: Any) -> str | None:
    """Return a recipe's `network`."""
    if isinstance(module, UsersModule):
        return module.spec
    return FLOAT_NETWORK if isinstance(module, FloatNetwork) else None


def check_network(module: Any, setups: tuple[Setup, ...], tuning: Hyperparameters, eval_games: int) -> None:
    """Refuse a network that cannot be trained or saved, and a run that would not fit in memory."""
    row = encoder_of(setups, module.observation).bytes_per_game + _BYTES_BESIDE_OBSERVATION
    steps, state = tuning.envs * (tuning.rollout_steps + 1), max(setup.dtype.itemsize for setup in setups)
    batch = min(2 * tuning.batch_size, steps) * (row + 12 * sum(tuning.hidden))
    check_memory(f"a rollout of {steps:,} steps", steps * row + 2 * tuning.envs * state + batch)
    check_memory(f"a batch of {eval_games:,} games", eval_games * 2 * state)
    sample = sample_of(module)
    if sample and not module.eval()(*sample[:2]).logits.requires_grad:
        raise ValueError(f"network {module.spec}: its logits depend on no parameter that can be trained")
    freeze(module, setups, "", {})


def sample_of(module: Any) -> tuple[Any, ...] | None:
    """Return some positions, and the logits that a user's network gives for them."""
    if not isinstance(module, UsersModule):
        return None
    positions = trial_positions(module.encoder, _SAMPLE_GAMES)
    return as_tensors((*positions, module.judge(*positions)[0]), _CPU)


def restore(module: Any, saved: Checkpoint, folder: RunFolder) -> None:
    """Give the network a checkpoint's weights, or refuse a class that computes something else with them."""
    try:
        module.load_state_dict(saved.network)
    except RuntimeError as error:
        cause = str(error).splitlines()[-1].strip()
        raise ValueError(f"the checkpoint in {folder.path} does not fit the network: {cause}") from None
    if saved.sample:
        observations, masks, logits = map_arrays(torch.Tensor.numpy, saved.sample)
        tolerance = 1e-5 + 2e-3 * np.abs(logits[masks]).max()  # Another device rounds otherwise.
        if not np.allclose(module.judge(observations, masks)[0][masks], logits[masks], 0, tolerance):
            raise ValueError(
                f"network {module.spec} gives other outputs than the one that was trained in {folder.path}: "
                "bring back its code to resume the run, or choose another folder"
            )
