"""A user's own network, which plays from the graph that it was frozen to. Its class is optional."""

import hashlib
import pickle
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import numpy as np

from pg_env.agents.importing import find_file
from pg_env.agents.policies.network import Network, Session, check_weights
from pg_env.encoding.encoder import Encoder, Observation
from pg_env.engine.setup import Setup
from pg_env.support.checks import errors_prefixed
from pg_env.support.extras import require
from pg_env.support.structs import Array

if TYPE_CHECKING:
    from torch import nn

    from pg_env.agents.policies.modules import UsersModule

PREFIX = "module.inner."  # The names of the graph's weights begin so, and go on as in the state dict.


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
        given: str | type | None = None,
    ) -> None:
        """`skeleton` is the graph without the state. Without it, torch runs the class that is `given`."""
        check_weights(state)
        self.spec, self.source_digest, self.setups, self.state = spec, source_digest, setups, dict(state)
        self._skeleton, self._modules = skeleton, dict[tuple[Setup, ...], "UsersModule"]()
        # As bytes, a class from a notebook travels to other processes, which need not import it.
        self._given = None if given is None else cloudpickle.dumps(absolute(given))
        self.runs_code = given is not None
        self.observation = observation or self._module(setups).observation
        self.made_for(setups[:1] if self.observation == "choices" else setups)
        self.gives_chances = (
            self._session.outputs > 1 if skeleton is not None else self._module(setups).gives_wins
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"} | {"_modules": {}}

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
        return (self._session if self._skeleton else self._module(self.setups).judge)(observations, masks)

    def graph(self) -> bytes:
        if self._skeleton is None:
            return self.frozen().graph()
        import onnx

        model = onnx.load_from_string(self._skeleton)
        for weight in model.graph.initializer:
            if (array := state_of(weight.name, self.state)) is not None:
                weight.CopyFrom(onnx.numpy_helper.from_array(array, weight.name))
        return model.SerializeToString()

    def module(self) -> "nn.Module":
        module = self.make(self.setups)
        if self._skeleton and not module.agrees_with(self):
            raise ValueError(f"network {module.spec} computes other outputs than the class that was trained")
        return module.inner

    def make(self, setups: tuple[Setup, ...], given: str | type | None = None) -> "UsersModule":
        """Import its class, or the one that is given, and return a new module of it with the weights."""
        require("train", "torch")
        from pg_env.agents.policies.modules import UsersModule

        given = given or (self._given and pickle.loads(self._given))
        if not given and source_digest(self.spec) != self.source_digest:
            raise ValueError(
                f"the file of {self.spec} has changed or moved since this policy was trained: "
                "name the class that was trained, as `network`"
            )
        return UsersModule.of(given or self.spec, setups, self.state)

    def frozen(self) -> Network:
        return self if self._skeleton else self._module(self.setups).frozen()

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


def state_of(weight: str, state: Mapping[str, Array]) -> Array | None:
    """Return the array of a state dict that a graph's weight stands for, if there is one."""
    return state.get(weight.removeprefix(PREFIX)) if weight.startswith(PREFIX) else None


def absolute(network: str | type) -> str | type:
    """Return `file.py:Class` with the file's whole path, so that it holds in any folder."""
    source, _, name = network.rpartition(":") if isinstance(network, str) else ("", "", "")
    return f"{Path(source).resolve()}:{name}" if source.endswith(".py") else network


def source_digest(spec: str) -> str | None:
    """Return the hash of the file that `file.py:Class` or `module:Class` names, without running it."""
    source = spec.rpartition(":")[0]
    file = None if source == "__main__" else find_file(source)
    return hashlib.sha256(file.read_bytes()).hexdigest() if file else None
