"""Which network a run trains, and which weights it starts from."""

import os
from collections.abc import Container
from typing import Any

from pg_env.agents.policies.format1 import Policy
from pg_env.agents.policies.general import GeneralPolicy, family_of
from pg_env.agents.policy import load_policy
from pg_env.agents.specs import adapt
from pg_env.engine.setup import Setup
from pg_env.support.extras import require
from pg_env.training.settings import FORMAT_1_NETWORK, Hyperparameters


def choose_network(
    init: object, network: object, setups: tuple[Setup, ...], tuning: Hyperparameters, chosen: Container[str]
) -> tuple[Any, str | None, Hyperparameters]:
    """Return the policy to start from, the recipe's `network`, and the hyperparameters with its widths."""
    if not isinstance(network, str | None):
        raise ValueError(f"network must be 'file.py:Class' or 'module:Class', not {network!r:.60}")
    if not isinstance(init, str | os.PathLike | None):
        raise ValueError(f"init must be a policy's name or path, not {init!r:.60}")
    if init is not None and os.fspath(init).lower().endswith(".zip"):
        raise ValueError(f"init {init}: a MaskablePPO model trains on only in Stable-Baselines3")
    start = None if init is None else load_policy(init)
    if not isinstance(start, GeneralPolicy | Policy):
        network = network or (start and start.network)
        if network is None:
            return None, None, tuning
        if "hidden" in chosen:
            raise ValueError(
                f"hidden sets the widths of the trainer's own network, and not those of {network}"
            )
        require("train", "torch")
        from pg_env.agents.policies.module import absolute

        return start, absolute(str(network)), tuning
    if network is not None:
        raise ValueError(f"init {init} has weights of the trainer's own network, and not of {network}")
    for setup in setups:
        adapt(f"{init}", start).check(setup)
    if isinstance(start, GeneralPolicy):
        hidden = start.networks[family_of(setups[0])].hidden
    elif len(setups) == 1:
        hidden, network = tuple(bias.size for _, bias in start.layers[:-1]), FORMAT_1_NETWORK
    else:
        raise ValueError(f"init {init} is of format 1, which trains on one game at a time")
    if "hidden" in chosen and tuning.hidden != hidden:
        raise ValueError(f"init {init} has hidden {hidden}, not {tuning.hidden}")
    return start, network, tuning.model_copy(update={"hidden": hidden})
