"""A user's own network, which plays from the graph that it was frozen to. Its class is optional."""

import pickle
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import cloudpickle
import numpy as np

from pg_env.agents.policies.network import Network, Session, check_weights, root_cause
from pg_env.agents.policies.users_class import UsersClass
from pg_env.encoding.encoder import Encoder, Observation
from pg_env.encoding.encoders import ENCODERS
from pg_env.engine.setup import Setup
from pg_env.support.checks import errors_prefixed
from pg_env.support.extras import require
from pg_env.support.structs import Array

if TYPE_CHECKING:
    from torch import nn

    from pg_env.agents.policies.users_module import UsersModule

PREFIX = "module.inner."  # The names of the graph's weights begin so, and go on as in the state dict.
# With `len`, the exporter's first way of tracing fixes the batch's size, and its second takes less of Python.
_ADVICE = "forward must not branch on values or call NumPy, and should use tensor.shape[0] for len(tensor)"


class UsersNetwork(Network):
    """With its class at hand, it also plays the other layouts for which the class takes its weights.

    Attributes:
        spec: The class, as `file.py:Class` or `module:Class`.
        source_digest: The hash of the class's file when it was trained, if that is known.
        state: The module's state dict.
    """

    def __init__(
        self,
        spec: str,
        source_digest: str | None,
        setups: tuple[Setup, ...],
        state: Mapping[str, Array],
        observation: str | None = None,
        skeleton: bytes | None = None,
        given: str | type | UsersClass | None = None,
    ) -> None:
        """`skeleton` is the graph without the state. Without it, torch runs the class that is `given`."""
        check_weights(state)
        self.spec = spec
        self.source_digest = source_digest
        self.setups = setups
        self.state = dict(state)
        self._skeleton = skeleton
        self._modules: dict[tuple[Setup, ...], UsersModule] = {}
        # As bytes, a class from a notebook travels to other processes, which need not import it.
        self._given = None if given is None else cloudpickle.dumps(UsersClass.of(given))
        self.runs_code = given is not None
        self.observation = observation or self._module(setups).observation
        self.made_for(setups[:1] if ENCODERS[self.observation].plays_choices else setups)
        if skeleton is None:
            self.gives_chances = self._module(setups).gives_wins
        else:
            self.gives_chances = self._session.outputs > 1

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = vars(self) | {"_modules": {}}
        state.pop("_session", None)
        return state

    def check(self, setup: Setup) -> None:
        try:
            super().check(setup)
        except ValueError as error:
            if self.observation == "floats":
                raise
            if self._given is None:
                raise ValueError(
                    f"{error}: to make its class for other games, load it with "
                    f"load_policy(path, network={self.spec!r})"
                ) from None
            with errors_prefixed(f"cannot play {setup}: "):
                self._module((setup,))

    def __call__(
        self, encoder: Encoder | None, observations: Observation, masks: Array
    ) -> tuple[Array, Array | None]:
        if encoder is not None and not self.shares_layout(encoder):
            return self._module(encoder.setups).judge(observations, masks)
        if self._skeleton is None:
            return self._module(self.setups).judge(observations, masks)
        return self._session(observations, masks)

    def graph(self) -> bytes:
        if self._skeleton is None:
            return self.frozen().graph()
        import onnx

        model = onnx.load_from_string(self._skeleton)
        for weight in model.graph.initializer:
            if (array := _state_of(weight.name, self.state)) is not None:
                weight.CopyFrom(onnx.numpy_helper.from_array(array, weight.name))
        return model.SerializeToString()

    def module(self) -> "nn.Module":
        module = self.make(self.setups)
        if self._skeleton and not module.agrees_with(self):
            raise ValueError(f"network {module.spec} computes other outputs than the class that was trained")
        return module.inner

    def make(self, setups: tuple[Setup, ...], given: UsersClass | None = None) -> "UsersModule":
        """Import its class, or the one that is given, and return a new module of it with the weights."""
        require("train", "torch")
        from pg_env.agents.policies.users_module import UsersModule

        return UsersModule.of(given or self.users_class(), setups, self.state)

    def users_class(self) -> UsersClass:
        """Return the class that was attached to it, or else the one that was trained, if it is unchanged."""
        if self._given is not None:
            return pickle.loads(self._given)
        with suppress(ValueError):  # The name of a class within a function leads nowhere.
            found = UsersClass.of(self.spec)
            if found.source_digest == self.source_digest:
                return found
        raise ValueError(
            f"the file of {self.spec} has changed or moved since this policy was trained: "
            "name the class that was trained, as `network`"
        )

    def frozen(self) -> Network:
        return self if self._skeleton else freeze_module(self._module(self.setups))

    def contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields = {"network": self.spec, "source_digest": self.source_digest, "observation": self.observation}
        arrays = {f"module.{name}": array for name, array in self.state.items()}
        graph = np.frombuffer(self._skeleton or b"", np.uint8)
        return {"kind": "module", **fields}, {"graph": graph, **arrays}

    @cached_property
    def _session(self) -> Session:
        try:
            return Session(self.graph())
        except Exception as error:  # The libraries' own errors share no other base.
            raise ValueError(f"ONNX Runtime cannot run its graph: {error!s:.300}") from error

    def _module(self, setups: tuple[Setup, ...]) -> "UsersModule":
        if setups not in self._modules:
            self._modules[setups] = self.make(setups)
        return self._modules[setups]


def freeze_module(module: "UsersModule", with_class: bool = False) -> UsersNetwork:
    """Return a copy of a module's present weights with their graph, which is traced only the first time.

    The class stays attached `with_class`, and also where it has been given as itself.
    """
    from pg_env.agents.policies.modules import arrays_of

    users_class = module.users_class
    try:
        state = arrays_of(module.inner.state_dict())
        if module.skeleton is None:
            module.skeleton = _skeleton_of(module, state)
        network = UsersNetwork(
            module.spec,
            users_class.source_digest,
            module.encoder.setups,
            state,
            module.observation,
            module.skeleton,
            users_class if with_class or users_class.given else None,
        )
        agrees = module.agrees_with(network)
    except Exception as error:
        raise ValueError(
            f"network {module.spec} cannot be frozen: {root_cause(error)} ({_ADVICE})"
        ) from error
    if not agrees:
        raise ValueError(
            f"network {module.spec} cannot be frozen: its graph gives other outputs than torch. In eval "
            "mode it must be free of chance, and depend only on its state dict and on each game's own row"
        )
    return network


def _skeleton_of(module: "UsersModule", state: Mapping[str, Array]) -> bytes:
    """Trace a module, and return its graph without the weights of its state dict."""
    from pg_env.agents.policies.users_module import trial_positions

    model = module.export(*trial_positions(module.encoder, 5))
    for weight in model.graph.initializer:
        if _state_of(weight.name, state) is not None:
            weight.ClearField("raw_data")
    return model.SerializeToString()


def _state_of(weight: str, state: Mapping[str, Array]) -> Array | None:
    """Return the array of a state dict that a graph's weight stands for, if there is one."""
    return state.get(weight.removeprefix(PREFIX)) if weight.startswith(PREFIX) else None
