"""What a policy needs of its network, and the means to build and run one as an ONNX graph."""

import os
from collections.abc import Callable, Mapping
from functools import lru_cache, partial, partialmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from pg_env.encoding.encoder import Encoder, Form, Observation
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup
from pg_env.support.structs import Array

if TYPE_CHECKING:
    from torch import nn

OPSET = 18
IR_VERSION = 8


class Network:
    """A network that reads a public observation. This base plays the games that have one layout.

    Attributes:
        setups: The games whose layout it was made for. There are none if it does not depend on one.
        forms: The shape and the type of each array that it reads, for one game.
        keys: The keys of the observation and of the mask, if it was trained on a dict of the two.
    """

    observation: str
    forms: Mapping[str, Form]
    action_count: int
    setups: tuple[Setup, ...] = ()
    keys: tuple[str, ...] = ()
    gives_chances = False
    runs_code = False  # It may run a class of the user's.
    is_repeatable = False  # It reads the choices, and a row's outputs never depend on the batch or the call.

    def made_for(self, setups: tuple[Setup, ...]) -> None:
        """Take the sizes of the inputs from the layout of these games."""
        encoder = encoder_of(setups, self.observation)
        self.setups = setups
        self.forms = encoder.forms
        self.action_count = encoder.layout.action_count

    @property
    def encoder(self) -> Encoder | None:
        """Give the encoder of its own games."""
        return encoder_of(self.setups, self.observation) if self.setups else None

    def shares_layout(self, encoder: Encoder) -> bool:
        """Tell whether an encoder's arrays mean the same as those of its own games."""
        own = self.encoder
        return own is not None and encoder.layout.hash == own.layout.hash

    def setups_for(self, setups: tuple[Setup, ...]) -> tuple[Setup, ...]:
        """Return setups that together have its own layout, with as many of these games as fit it."""
        return _with_games(self.setups, setups, self.observation) if self.setups else ()

    def check(self, setup: Setup) -> None:
        """Raise a ValueError, whose message goes on from "it ...", if it cannot play such games."""
        is_own = setup.digest in {known.digest for known in self.setups_for((setup,))}
        if not is_own and not self.shares_layout(encoder_of(setup, self.observation)):
            raise ValueError(f"cannot play {setup}, whose {self.observation} have another layout")

    def __call__(
        self, encoder: Encoder | None, observations: Observation, masks: Array
    ) -> tuple[Array, Array | None]:
        """Return the logits of the actions, and those of each seat's winning if it has them."""
        raise NotImplementedError

    def graph(self) -> bytes:
        """Return it as an ONNX model, with its weights."""
        raise NotImplementedError

    def module(self) -> "nn.Module":
        """Return it as a torch module, unless `modules.module_of` knows how to make one."""
        raise NotImplementedError

    def contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Return its fields of a file's header, and its arrays."""
        raise NotImplementedError

    def frozen(self) -> "Network":
        """Return it in a form that can be saved."""
        return self


@lru_cache(maxsize=256)
def _with_games(own: tuple[Setup, ...], others: tuple[Setup, ...], observation: str) -> tuple[Setup, ...]:
    """Put other games in the places of those that differ only in options such as `max_rounds`."""
    known = {setup.digest for setup in own}
    kept = {setup.digest for setup in others}
    new = {(setup.source, setup.players): setup for setup in others if setup.digest not in known}
    changed = tuple(one if one.digest in kept else new.pop((one.source, one.players), one) for one in own)
    fits = encoder_of(changed, observation).layout.hash == encoder_of(own, observation).layout.hash
    return changed if fits else own


def shapes_text(forms: Mapping[str, Form]) -> str:
    return ", ".join(f"{name} of shape {shape}" for name, (shape, _) in forms.items())


def root_cause(error: BaseException) -> str:
    """Return the first line of the error that lies behind those of the exporter."""
    while error.__cause__ is not None:
        error = error.__cause__
    first = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first:.300}"


def check_weights(arrays: Mapping[str, Array]) -> None:
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("its weights are not all finite")


def read_layers(arrays: Mapping[str, Array], inputs: int, outputs: int) -> list[tuple[Array, Array]]:
    """Return the weights and the bias of each layer of a perceptron, from `weight_0` and `bias_0` on."""
    depth = max(1, sum(name.startswith("bias_") for name in arrays))
    layers = [(arrays[f"weight_{i}"], arrays[f"bias_{i}"]) for i in range(depth)]
    sizes = [inputs, *(bias.size for _, bias in layers[:-1]), outputs]
    for (weight, bias), before, after in zip(layers, sizes, sizes[1:], strict=False):
        if (weight.shape, bias.shape) != ((before, after), (after,)):
            raise ValueError(f"its layers do not lead from {inputs} inputs to {outputs} outputs")
    return layers


class Session:
    """ONNX Runtime on the calling thread. It has no pool of its own, so it survives a fork."""

    def __init__(self, model: bytes, disabled_optimizers: tuple[str, ...] = ()) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # The runtime reads this as it starts.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # Its errors are raised anyway.
        self._runtime = onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], disabled_optimizers=set(disabled_optimizers)
        )
        self._output_names = [output.name for output in self._runtime.get_outputs()]
        self.outputs = len(self._output_names)

    def __call__(self, observations: Observation, masks: Array) -> tuple[Array, Array | None]:
        """Run a policy's graph, and return its logits and its wins."""
        named = observations if isinstance(observations, dict) else {"observations": observations}
        outputs = self._runtime.run(self._output_names, named | {"masks": masks})
        return outputs[0], outputs[1] if len(outputs) > 1 else None

    def run(self, **inputs: Array) -> list[Array]:
        """Return every output of the graph."""
        return self._runtime.run(None, inputs)


class Value:
    """A tensor in a graph that is being built."""

    def __init__(self, graph: "Graph", name: str) -> None:
        self.graph = graph
        self.name = name

    def _with(self, operator: str, other: Any) -> "Value":
        return self.graph.node(operator, self, other if isinstance(other, Value) else np.float32(other))

    __add__ = partialmethod(_with, "Add")
    __sub__ = partialmethod(_with, "Sub")
    __mul__ = partialmethod(_with, "Mul")
    __truediv__ = partialmethod(_with, "Div")
    __matmul__ = partialmethod(_with, "MatMul")
    __gt__ = partialmethod(_with, "Greater")

    def columns(self, start: int, stop: int) -> "Value":
        """Return a slice of the second axis."""
        return self.graph.Slice(self, [start], [stop], [1])


class Graph:
    """An ONNX graph that is being built: `graph.Relu(value)` adds a node of that operator.

    Arguments that are not values become constants, and keywords become the node's attributes.
    """

    def __init__(self) -> None:
        import onnx

        self._onnx = onnx
        self._graph = onnx.GraphProto(name="policy")

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        return partial(self.node, operator)

    def input(self, name: str, width: int, scalar: type = np.float32) -> Value:
        """Add an input with a row for each game."""
        self._graph.input.append(self._rows(name, width, scalar))
        return Value(self, name)

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """Add a node, and return its first output."""
        names = [value.name if isinstance(value, Value) else self._constant(value) for value in inputs]
        output = f"{operator}_{len(self._graph.node)}"
        outputs = [output, f"{output}_indexes"] if operator == "TopK" else [output]
        # Older runtimes name a fused node after its parts, and then refuse two with one name.
        self._graph.node.append(self._onnx.helper.make_node(operator, names, outputs, output, **attributes))
        return Value(self, output)

    def model(self, **outputs: Value) -> bytes:
        """Return the model that has these outputs, each with a row for each game."""
        helper = self._onnx.helper
        for name, value in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [value.name], [name]))
            self._graph.output.append(self._rows(name, None, np.float32))
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()

    def _rows(self, name: str, width: int | None, scalar: type) -> Any:
        kind = self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(scalar))
        return self._onnx.helper.make_tensor_value_info(name, kind, ["games", width])

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = f"constant_{len(self._graph.initializer)}"
        scalar = array.dtype if array.itemsize == 1 else {"f": np.float32, "i": np.int64}[array.dtype.kind]
        self._graph.initializer.append(self._onnx.numpy_helper.from_array(array.astype(scalar), name))
        return name
