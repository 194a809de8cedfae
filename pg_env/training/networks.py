"""Which network a run trains, what it starts from, and whether it is the one that a folder holds."""

import os
from typing import Any, NamedTuple

import numpy as np
import torch

from pg_env.agents.names import parse
from pg_env.agents.policies.choice_network import FrozenChoiceNetwork, family_of
from pg_env.agents.policies.exporting import tensors_of
from pg_env.agents.policies.files import policy_in
from pg_env.agents.policies.float_network import FrozenFloatNetwork
from pg_env.agents.policies.modules import ChoiceNetwork, FloatNetwork, Trainable, arrays_of
from pg_env.agents.policies.network import Network
from pg_env.agents.policies.policy import Policy
from pg_env.agents.policies.users_class import UsersClass
from pg_env.agents.policies.users_module import UsersModule, trial_positions
from pg_env.agents.policies.users_network import UsersNetwork, freeze_module
from pg_env.encoding.encoder import map_arrays
from pg_env.engine.setup import Setup
from pg_env.support.checks import errors_prefixed
from pg_env.training.checkpoints import Checkpoint
from pg_env.training.inputs import Inputs
from pg_env.training.request import Request
from pg_env.training.settings import FLOAT_NETWORK, Hyperparameters, Recipe, check_hyperparameters

_SAMPLE_GAMES = 8
_RECENT = "choices+recent"
_ONLY_IN_SB3 = "a model of Stable-Baselines3 trains on only there"


class Start(NamedTuple):
    """A network as its run starts. The other fields are of the policy that it starts from, if any."""

    module: Any
    init: str | None = None
    digest: str | None = None
    counts_money: bool = False


def make_network(request: Request, inputs: Inputs, dtype: torch.dtype, resumed: Recipe | None) -> Start:
    """Return a new network, or one with the weights of `init`. A resumed run has yet to restore its own."""
    users_class = None if request.network is None else inputs.users_class(request.network)
    if request.init is None:
        start = Start(_new(request, users_class, dtype, resumed))
    elif resumed and resumed.init == _name_of_init(request.init):
        start = _started_before(request, inputs, users_class, dtype, resumed)
    else:
        start = _from_policy(request, inputs, users_class, dtype)
    if request.observation not in (None, start.module.observation):
        raise ValueError(
            f"observation is {request.observation!r}, but this network reads {start.module.observation!r}: "
            "the trainer's own can add '+recent' to the choices, and your own names its observation itself"
        )
    return start


def _new(
    request: Request, users_class: UsersClass | None, dtype: torch.dtype, resumed: Recipe | None
) -> Trainable:
    if users_class is not None:
        return UsersModule(users_class, request.games.setups)
    hidden = check_hyperparameters(request.hyperparameters).hidden
    observation = request.observation
    if resumed and request.init is not None:  # These came with the policy that it started from.
        hidden = resumed.hyperparameters.hidden
        observation = observation or resumed.observation
    if resumed and resumed.network == FLOAT_NETWORK:
        return FloatNetwork(request.games.setups[0], hidden)
    return ChoiceNetwork(hidden, dtype, observation=_RECENT if observation == _RECENT else "choices")


def _from_policy(
    request: Request, inputs: Inputs, users_class: UsersClass | None, dtype: torch.dtype
) -> Start:
    name = _name_of_init(request.init)
    policy = _load(request.init, inputs, users_class)
    with errors_prefixed(f"init {name}: "):
        if users_class is None and isinstance(policy.network, UsersNetwork):
            users_class = policy.network.users_class()
            inputs.note(users_class)
        module = trainable(policy, request.games.setups, dtype, users_class, request.observation == _RECENT)
    return Start(module, name, policy.digest, policy.counts_money)


def _started_before(
    request: Request, inputs: Inputs, users_class: UsersClass | None, dtype: torch.dtype, resumed: Recipe
) -> Start:
    """Return a blank network, since the checkpoint has replaced `init`. That is read only to compare it."""
    digest = None
    if "init" in resumed.digests and (isinstance(request.init, Policy) or inputs.has(parse(request.init))):
        digest = _load(request.init, inputs, None).digest
    if users_class is None and resumed.network not in (None, FLOAT_NETWORK):
        users_class = _class_of_init(request.init, inputs, resumed)
    return Start(_new(request, users_class, dtype, resumed), resumed.init, digest)


def _class_of_init(init: Any, inputs: Inputs, resumed: Recipe) -> UsersClass:
    if isinstance(init, Policy) and isinstance(init.network, UsersNetwork) and init.network.runs_code:
        return init.network.users_class()  # It is attached, and may have no name to be found by.
    return inputs.users_class(resumed.network)


def _name_of_init(init: Any) -> str:
    if isinstance(init, Policy):
        return type(init).__name__
    if not isinstance(init, str | os.PathLike):
        raise ValueError(f"init must be a policy, or its name or path, not {init!r:.60}")
    with errors_prefixed("init: "):
        spec = parse(init)
    if spec.kind != "policy" or spec.search or spec.temperature is not None:
        raise ValueError(f"init {init}: only a policy has weights to start from; clone imitates any agent")
    if spec.source.lower().endswith(".zip"):
        raise ValueError(f"init {init}: {_ONLY_IN_SB3}")
    return spec.text


def _load(init: Any, inputs: Inputs, users_class: Any) -> Policy:
    return init if isinstance(init, Policy) else policy_in(inputs.spec(init).files, users_class)


def trainable(
    policy: Policy,
    setups: tuple[Setup, ...],
    dtype: torch.dtype,
    users_class: UsersClass | None = None,
    add_recent: bool = False,
) -> Trainable:
    """Return a module with the policy's weights, to train on these games."""
    frozen = policy.network
    if isinstance(frozen, UsersNetwork):
        if frozen.observation == "floats":
            policy.check(setups[0])
        return frozen.make(setups, users_class)
    if not isinstance(frozen, FrozenChoiceNetwork | FrozenFloatNetwork):
        raise ValueError(_ONLY_IN_SB3)
    if users_class is not None:
        raise ValueError(f"it has weights of the trainer's own network, and not of {users_class.name}")
    for setup in setups:
        policy.check(setup)
    if isinstance(frozen, FrozenChoiceNetwork):
        observation = _RECENT if add_recent else frozen.observation
        return ChoiceNetwork.of(frozen, _family(setups), dtype=dtype, observation=observation)
    if len(setups) > 1:
        raise ValueError("it reads the floats, and so trains on one game at a time")
    return FloatNetwork.of(frozen, setups[0])


def freeze(module: Any, setups: tuple[Setup, ...], with_class: bool = False) -> Network:
    """Return a copy of a module's present weights that plays, or raise a ValueError with the cause."""
    if isinstance(module, UsersModule):
        return freeze_module(module, with_class)
    if isinstance(module, ChoiceNetwork):
        return module.frozen(_family(setups))
    return module.frozen()


def _family(setups: tuple[Setup, ...]) -> str:
    if len({family_of(setup) for setup in setups}) > 1:
        raise ValueError("Outpost has a network of its own, so it cannot be trained with other boards")
    return family_of(setups[0])


def name_of(module: Any) -> str | None:
    """Return a recipe's `network`."""
    if isinstance(module, UsersModule):
        return module.spec
    return FLOAT_NETWORK if isinstance(module, FloatNetwork) else None


def chosen_observation(module: Any) -> str | None:
    """Return a recipe's `observation`."""
    return _RECENT if isinstance(module, ChoiceNetwork) and module.observation == _RECENT else None


def tuning_for(start: Start, chosen: dict[str, Any]) -> Hyperparameters:
    """Return the chosen hyperparameters, with the defaults that suit this network."""
    module = start.module
    if not isinstance(module, UsersModule):
        chosen = {"hidden": module.hidden} | chosen
    elif "hidden" in chosen:
        raise ValueError(f"hidden sets the widths of the trainer's own network, and not of {module.spec}")
    tuning = check_hyperparameters(chosen, start.init is not None, name_of(module))
    if "hidden" in chosen and tuning.hidden != module.hidden:
        raise ValueError(f"init {start.init} has hidden {module.hidden}, not {tuning.hidden}")
    return tuning


def check_users_module(module: UsersModule) -> None:
    """Refuse a module that cannot be trained, or that could no longer be frozen once it has been."""
    setups = module.encoder.setups
    twin = UsersModule.of(module.users_class, setups, arrays_of(module.inner.state_dict()))
    positions = tensors_of(*trial_positions(module.encoder, _SAMPLE_GAMES))
    with torch.random.fork_rng(devices=[]):
        logits = twin.train()(*positions).logits
    if not logits.requires_grad:
        raise ValueError(f"network {module.spec}: its logits depend on no parameter that can be trained")
    freeze_module(module)
    twin.skeleton = module.skeleton
    freeze_module(twin)  # This fails if training has changed anything but its state dict.


def sample_of(module: Any) -> tuple[Any, ...] | None:
    """Return some positions, and the logits that a user's network gives for them."""
    if not isinstance(module, UsersModule):
        return None
    positions = trial_positions(module.encoder, _SAMPLE_GAMES)
    logits, _ = module.judge(*positions)
    return (*tensors_of(*positions), torch.from_numpy(logits))


def restore(module: Any, saved: Checkpoint) -> None:
    """Give the network a checkpoint's weights, or refuse a class that computes something else with them."""
    try:
        module.load_state_dict(saved.network)
    except RuntimeError as error:
        cause = str(error).splitlines()[-1].strip()
        raise ValueError(f"its checkpoint does not fit the network: {cause}") from None
    if saved.sample:
        observations, masks, logits = map_arrays(torch.Tensor.numpy, saved.sample)
        tolerance = 1e-5 + 2e-3 * np.abs(logits[masks]).max()  # Another device rounds otherwise.
        if not np.allclose(module.judge(observations, masks)[0][masks], logits[masks], 0, tolerance):
            raise ValueError(
                f"network {module.spec} gives other outputs than the one that was trained: "
                "bring back its code to resume the run, or choose another folder"
            )
