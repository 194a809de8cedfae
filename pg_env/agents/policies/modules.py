"""The networks as torch modules, and the ways from a policy to a module and back. This needs torch."""

import builtins
import copy
import io
import logging
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from functools import lru_cache, partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import torch
from torch import Tensor, nn

from pg_env.agents.base import stagger
from pg_env.agents.importing import find_file, import_class
from pg_env.agents.policies.choice_network import (
    HEADS,
    SCORING,
    WIN_BONUS,
    FrozenChoiceNetwork,
    family_of,
    is_residual,
)
from pg_env.agents.policies.float_network import FrozenFloatNetwork, features_of
from pg_env.agents.policies.network import Network, root_cause
from pg_env.agents.policies.policy import Policy
from pg_env.agents.policies.users_network import UsersNetwork, absolute, source_digest, state_of
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.choices.columns import CHOICE_SIZE, CHOICES, OUTPOST_COLUMN, SITUATION_SIZE, WINS_COLUMN
from pg_env.encoding.encoder import Encoder, Observation, map_arrays
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.support.checks import errors_prefixed
from pg_env.support.extras import require
from pg_env.support.structs import Array

_TRIAL_GAMES, _TRIAL_STRIDE = 16, 15  # Each trial game is played so many moves further than the one before.


class Outputs(NamedTuple):
    """`values` are in the reward's units, and `wins` are logits. Both have a column for each of six seats."""

    logits: Tensor
    values: Tensor
    wins: Tensor


class Trainable(nn.Module):
    """A module whose `forward(observations, masks)` takes a public observation, and returns Outputs.

    The logits of illegal actions are minus infinity.
    """

    observation: str
    dtype = torch.float32  # Its arithmetic is done in this type.

    def hidden_matrices(self) -> list[nn.Parameter]:
        """Return the weights that Muon trains. Adam trains the others."""
        return []


class ChoiceNetwork(Trainable):
    """The trainer's own network."""

    observation = "choices"

    def __init__(
        self, hidden: Sequence[int], dtype: torch.dtype = torch.float32, win_bonus: float = WIN_BONUS
    ) -> None:
        super().__init__()
        self.hidden, self.dtype, self.win_bonus = tuple(hidden), dtype, win_bonus
        sizes = [SITUATION_SIZE, *hidden, sum(HEADS)]
        self.weights = nn.ParameterList(torch.empty(a, b) for a, b in pairwise(sizes))
        self.biases = nn.ParameterList(torch.zeros(size) for size in sizes[1:])
        self.options = nn.Parameter(torch.empty(CHOICE_SIZE, SCORING))
        nn.init.orthogonal_(self.options, 2)
        for i, weight in enumerate(self.weights):
            nn.init.orthogonal_(weight, 0.01 if i == len(hidden) else 0.5 if is_residual(i, weight) else 1.4)

    @classmethod
    def of(cls, network: FrozenChoiceNetwork, family: str, **settings: Any) -> "ChoiceNetwork":
        """Return a module with a copy of one family's weights."""
        with torch.random.fork_rng(devices=[]):
            module = cls([bias.size for _, bias in network.layers(family)[:-1]], **settings)
        for name, parameter in module._by_name().items():
            parameter.data = torch.tensor(network.weights[family][name])
        return module

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        *layers, last = zip(self.weights, self.biases, strict=True)
        hidden = observations[:, :SITUATION_SIZE].to(self.dtype)
        for i, (weight, bias) in enumerate(layers):
            output = torch.addmm(bias.to(self.dtype), hidden, weight.to(self.dtype)).relu_()
            hidden = hidden + output if is_residual(i, weight) else output
        heads = torch.addmm(last[1].to(self.dtype), hidden, last[0].to(self.dtype))
        bias, weights, values, wins = heads.split(list(HEADS), dim=1)
        rows, columns = masks.nonzero(as_tuple=True)  # Most decisions have few of the twelve choices.
        choices = observations[:, SITUATION_SIZE:].unflatten(1, (CHOICES, CHOICE_SIZE))[rows, columns]
        scorer = torch.addmm(bias.index_select(0, rows), choices.to(self.dtype), self.options.to(self.dtype))
        scores = (scorer.relu_() * weights.index_select(0, rows)).sum(dim=1).float()
        scores = scores + self.win_bonus * choices[:, WINS_COLUMN].float()
        logits = scores.new_full(masks.shape, -torch.inf).index_put_((rows, columns), scores)
        return Outputs(logits, values.float(), wins.float())

    def hidden_matrices(self) -> list[nn.Parameter]:
        return list(self.weights)[:-1]

    def frozen(self, family: str) -> Network:
        """Return a copy of the present weights, as the network of this family."""
        return FrozenChoiceNetwork({family: _arrays(self._by_name())}, self.win_bonus)

    def _by_name(self) -> dict[str, Tensor]:
        named: dict[str, Tensor] = {"options": self.options}
        for i, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            named |= {f"weight_{i}": weight, f"bias_{i}": bias}
        return named


class FamilyNetworks(Trainable):
    """A network for the classic boards and one for Outpost. Each row passes through its own."""

    observation = "choices"

    def __init__(self, classic: ChoiceNetwork, outpost: ChoiceNetwork) -> None:
        super().__init__()
        self.classic, self.outpost = classic, outpost

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        is_outpost = observations[:, OUTPOST_COLUMN] > 0
        classic = self.classic(observations[~is_outpost], masks[~is_outpost])
        outpost = self.outpost(observations[is_outpost], masks[is_outpost])
        places = is_outpost.int().argsort(stable=True).argsort()
        return Outputs(*(torch.cat(parts)[places] for parts in zip(classic, outpost, strict=True)))


class FloatNetwork(Trainable):
    """The first trainer's network, whose last output is the value. No gradient reaches its inputs."""

    observation = "floats"

    def __init__(self, setup: Setup, hidden: Sequence[int]) -> None:
        super().__init__()
        self.hidden, self._setup, self._features = tuple(hidden), setup, features_of(setup)
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise([self._features.size, *hidden]))
        self.head = nn.Linear(hidden[-1], self._features.output_size + 1)

    @classmethod
    @torch.no_grad()
    def of(cls, network: FrozenFloatNetwork, setup: Setup) -> "FloatNetwork":
        """Return a module with a copy of the weights. A policy has no value, so that starts at zero."""
        with torch.random.fork_rng(devices=[]):
            module = cls(setup, [bias.size for _, bias in network.layers[:-1]])
        for layer, arrays in zip((*module.layers, module.head), network.layers, strict=True):
            for parameter, array in zip(layer.parameters(), arrays, strict=True):
                parameter.zero_()[: len(array.T)] = torch.tensor(array.T)
        return module

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        general, tables = self._features(observations.float().numpy(force=True))
        hidden = torch.as_tensor(general, device=masks.device)
        for layer in self.layers:
            hidden = layer(hidden).relu()
        outputs = self.head(hidden)
        scores = [
            (outputs[:, start:bias, None] * torch.as_tensor(tables[table], device=masks.device)).sum(dim=1)
            + outputs[:, bias, None]
            for table, start, bias in self._features.groups
        ]
        by_action = nn.functional.pad(torch.cat(scores, dim=1), (0, 1))[:, self._features.score_of]
        values = _for_each_seat(outputs[:, -1:], self._setup.players)
        return Outputs(
            masked(outputs[:, : masks.shape[1]] + by_action, masks), values, torch.zeros_like(values)
        )

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.layers.parameters() if parameter.ndim == 2]

    def frozen(self) -> Network:
        """Return a copy of the present weights, without the value."""
        named: dict[str, Tensor] = {}
        for i, layer in enumerate((*self.layers, self.head)):
            outputs = slice(-1 if layer is self.head else None)
            weight, bias = layer.parameters()
            named |= {f"weight_{i}": weight[outputs].T, f"bias_{i}": bias[outputs]}
        return FrozenFloatNetwork(self._setup, _arrays(named))


class Exportable(Trainable):
    """A module from elsewhere, which plays on NumPy arrays and can be turned into an ONNX graph.

    Attributes:
        gives_wins: Whether its `wins` mean anything.
    """

    gives_wins = False

    @torch.no_grad()
    def judge(self, observations: Observation, masks: Array) -> tuple[Array, Array | None]:
        """Return what its graph would."""
        device = next(self.parameters(), torch.empty(0)).device
        with _evaluating(self):
            logits, _, wins = self(*_tensors(observations, masks, device))
        return logits.numpy(force=True), wins.numpy(force=True) if self.gives_wins else None

    def export(self, observations: Observation, masks: Array) -> Any:
        """Trace it on a batch, and return the ONNX model, whose weights have the names of the parameters."""
        require("train", "onnxscript")
        on_cpu = all(parameter.is_cpu for parameter in self.parameters())
        graphed, games = _Graphed(self if on_cpu else copy.deepcopy(self).cpu()), {0: "games"}
        flat = not isinstance(observations, dict)
        with _evaluating(graphed), _quietly(), torch.random.fork_rng(devices=[]):
            program = torch.onnx.export(
                graphed,
                _tensors(observations, masks, torch.device("cpu")),
                input_names=[*(["observations"] if flat else observations), "masks"],
                output_names=["logits", "wins"][: 1 + self.gives_wins],
                dynamic_shapes=(games if flat else dict.fromkeys(observations, games), games),
                dynamo=True,
                optimize=False,  # It would fold the weights into other constants.
                verbose=False,
            )
        assert program is not None
        model = program.model_proto
        graph = model.graph
        for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
            part.ClearField("metadata_props")  # They quote the user's source, with its path.
        return model


class UsersModule(Exportable):
    """A user's module, made for the layout of some setups, with its outputs checked.

    Attributes:
        spec: Its class, as `file.py:Class` or `module:Class`.
        inner: The user's module.
    """

    def __init__(self, network: str | type, setups: tuple[Setup, ...]) -> None:
        super().__init__()
        if not isinstance(network, str | type):
            raise ValueError(
                f"network must be a class, 'file.py:Class' or 'module:Class', not {network!r:.60}"
            )
        self._class, self.spec = network if isinstance(network, type) else None, spec_of(network)
        self._skeleton: bytes | None = None
        with errors_prefixed(f"network {self.spec}: "):
            found: Any = network
            if isinstance(network, str):
                found = import_class(self.spec)
            if not (isinstance(found, type) and issubclass(found, nn.Module)):
                raise ValueError("it is not a subclass of torch.nn.Module")
            self.encoder = encoder_of(setups, getattr(found, "observation", "floats"))
        self.observation, self._source_digest = self.encoder.name, source_digest(self.spec)
        try:
            self.inner = found(self.encoder.layout)
        except Exception as error:
            raise ValueError(f"network {self.spec}: calling it with a layout raised {error!r}") from error
        # This meets its faults early, and tells if it gives wins.
        self.judge(*trial_positions(self.encoder, 3))

    @classmethod
    def of(cls, network: str | type, setups: tuple[Setup, ...], state: Mapping[str, Array]) -> "UsersModule":
        """Return a module with a copy of a state dict."""
        with torch.random.fork_rng(devices=[]):
            module = cls(network, setups)
        try:
            module.inner.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
        except RuntimeError as error:
            cause = str(error).splitlines()[-1].strip()
            raise ValueError(f"its weights do not fit {module.spec} for {setups[0]}: {cause}") from None
        return module

    def forward(self, observations: Tensor | dict[str, Tensor], masks: Tensor) -> Outputs:
        try:
            given = self.inner(observations, masks)
        except Exception as error:
            raise ValueError(f"network {self.spec}: forward(observations, masks) raised {error!r}") from error
        count, players = masks.shape[0], self.encoder.players
        # The choices show six seats in every game.
        by_seat = (count, MAX_PLAYERS if self.observation == "choices" else players)
        wanted = [[(*masks.shape,)], [by_seat, (count,), (count, 1)], [by_seat]]
        shapes = [
            (*getattr(part, "shape", ()),) for part in (given if isinstance(given, tuple | list) else [given])
        ]
        fits = (any(len(a) == len(b) and a == b for b in bs) for a, bs in zip(shapes, wanted, strict=False))
        if len(shapes) not in (2, 3) or not all(fits):
            raise ValueError(
                f"network {self.spec} must return logits of shape {wanted[0][0]}, values of shape "
                f"{by_seat} or {(count,)}, and optionally wins of shape {by_seat}; "
                f"it returned {' and '.join(map(str, shapes))}"
            )
        logits, values, *wins = (part.float().reshape(count, -1) for part in given)
        values, self.gives_wins = _for_each_seat(values, players), bool(wins)
        wins_by_seat = _for_each_seat(wins[0], players) if wins else torch.zeros_like(values)
        return Outputs(masked(logits, masks), values, wins_by_seat)

    def frozen(self) -> Network:
        """Return a copy of the present weights with their graph, which is traced only the first time."""
        try:
            state = _arrays(self.inner.state_dict())
            if self._skeleton is None:
                model = self.export(*trial_positions(self.encoder, 5))
                for weight in model.graph.initializer:
                    if state_of(weight.name, state) is not None:
                        weight.ClearField("raw_data")
                self._skeleton = model.SerializeToString()
            saved = (self.spec, self._source_digest, self.encoder.setups, state, self.observation)
            network = UsersNetwork(*saved, self._skeleton, self._class)
            agrees = self.agrees_with(network)
        except Exception as error:
            raise ValueError(f"network {self.spec} cannot be frozen: {root_cause(error)}") from error
        if not agrees:
            raise ValueError(
                f"network {self.spec} cannot be frozen: its graph gives other outputs than torch. In eval "
                "mode it must be free of chance, and depend only on its state dict and on each game's own row"
            )
        return network

    def agrees_with(self, network: Network) -> bool:
        """Tell whether a network gives its outputs, for a batch of trial positions and for one alone."""
        observations, masks = trial_positions(self.encoder, _TRIAL_GAMES)
        expected = self.judge(observations, masks)
        for rows in (slice(None), slice(-1, None)):
            outputs = network(None, map_arrays(itemgetter(rows), observations), masks[rows])
            for ours, theirs in zip(expected, outputs, strict=True):
                if ours is None or theirs is None:
                    continue
                tolerance = 1e-5 + 1e-3 * np.abs(ours[np.isfinite(ours)]).max(initial=0)
                if ours[rows].shape != theirs.shape or not np.allclose(ours[rows], theirs, 0, tolerance):
                    return False
        return True


class SB3Module(Exportable):
    """The policy of a Stable-Baselines3 model, which reads raw observations. It gives only logits."""

    def __init__(self, policy: Any, normalizer: Any, keys: tuple[str, ...]) -> None:
        super().__init__()
        self.policy, self._normalizer, self._keys = policy, normalizer, keys

    def statistics(self) -> dict[str, Any]:
        """Return the running mean and variance of each array that is normalized, by its key."""
        statistics = getattr(self._normalizer, "obs_rms", {})
        return statistics if isinstance(statistics, dict) else {"": statistics}

    def forward(self, observations: Any, masks: Tensor) -> Outputs:
        if self._keys:
            observations = dict(zip(self._keys, (observations, masks.to(torch.int8)), strict=True))
        named = dict(observations) if isinstance(observations, dict) else {"": observations}
        for key, statistics in self.statistics().items():
            spread, limit = np.sqrt(statistics.var + self._normalizer.epsilon), self._normalizer.clip_obs
            mean, spread = (
                torch.as_tensor(array, device=masks.device) for array in (statistics.mean, spread)
            )
            named[key] = ((named[key].double() - mean) / spread).clamp(-limit, limit).float()
        logits = self.policy.get_distribution(named.get("", named)).distribution.logits
        nothing = logits.new_zeros(masks.shape[0], MAX_PLAYERS)
        return Outputs(masked(logits, masks), nothing, nothing)


class _Graphed(nn.Module):
    """What is traced: a module with only the outputs that a policy has."""

    def __init__(self, module: Exportable) -> None:
        super().__init__()
        self.module = module

    def forward(self, observations: Any, masks: Tensor) -> tuple[Tensor, ...]:
        # Python's `len` turns a tensor's first size into a constant, which would fix the size of the batch.
        def length(sized: Any, plain: Any = len) -> Any:
            return sized.shape[0] if isinstance(sized, Tensor) else plain(sized)

        unchecked = mock.patch.object(torch.distributions.Distribution, "_validate_args", False)
        with mock.patch.object(builtins, "len", length), unchecked:  # The checks branch on tensors' values.
            logits, _, wins = self.module(observations, masks)
        return (logits, wins) if self.module.gives_wins else (logits,)


def trainable(
    policy: Policy, setups: tuple[Setup, ...], dtype: torch.dtype, network: str | type | None = None
) -> Trainable:
    """Return a module with the policy's weights, to train on these games. `network` is a user's class."""
    frozen = policy.network
    if isinstance(frozen, UsersNetwork):
        if frozen.observation == "floats":
            policy.check(setups[0])
        return frozen.make(setups, network)
    if not isinstance(frozen, FrozenChoiceNetwork | FrozenFloatNetwork):
        raise ValueError("a MaskablePPO model trains on only in Stable-Baselines3")
    if network is not None:
        raise ValueError(f"it has weights of the trainer's own network, and not of {spec_of(network)}")
    for setup in setups:
        policy.check(setup)
    if isinstance(frozen, FrozenChoiceNetwork):
        return ChoiceNetwork.of(frozen, _family(setups), dtype=dtype)
    if len(setups) > 1:
        raise ValueError("it reads the floats, and so trains on one game at a time")
    return FloatNetwork.of(frozen, setups[0])


def freeze(module: nn.Module, setups: tuple[Setup, ...], trained_on: str, about: dict[str, Any]) -> Policy:
    """Return a policy with a copy of a module's present weights, or raise a ValueError with the cause."""
    if isinstance(module, ChoiceNetwork):
        return Policy(module.frozen(_family(setups)), trained_on, about)
    assert isinstance(module, FloatNetwork | UsersModule)
    return Policy(module.frozen(), trained_on, about)


def spec_of(network: str | type) -> str:
    """Return a user's class as `file.py:Class`, with the file's whole path, or as `module:Class`."""
    if isinstance(network, str):
        return str(absolute(network))
    source, module = network.__module__, sys.modules.get(network.__module__)
    if source != "__main__" and module is not None and find_file(source) is None:
        source = getattr(module, "__file__", None) or source
    return f"{source}:{network.__qualname__}"


def masked(logits: Tensor, masks: Tensor) -> Tensor:
    return logits.masked_fill(~masks.bool(), -torch.inf)


def _family(setups: tuple[Setup, ...]) -> str:
    if len({family_of(setup) for setup in setups}) > 1:
        raise ValueError("Outpost has a network of its own, so it cannot be trained with other boards")
    return family_of(setups[0])


def _for_each_seat(values: Tensor, players: int) -> Tensor:
    """Widen values to six columns. Where only the mover has one, the others are taken to share its loss."""
    if values.shape[1] == 1:
        return torch.cat([values, (-values.detach() / (players - 1)).expand(-1, MAX_PLAYERS - 1)], dim=1)
    return nn.functional.pad(values, (0, MAX_PLAYERS - values.shape[1]))


def _arrays(tensors: Mapping[str, Tensor]) -> dict[str, Array]:
    return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}


def _tensors(observations: Observation, masks: Array, device: torch.device) -> tuple[Any, Tensor]:
    return map_arrays(partial(torch.tensor, device=device), (observations, masks))


@lru_cache(maxsize=8)
def trial_positions(encoder: Encoder, count: int) -> tuple[Observation, Array]:
    """Return the observations and masks of some games, from their first move to their middle."""
    batch, rows = RawBatch.empty(encoder.setups, count), np.arange(count)
    batch.deal(rows, rows, rows)
    stagger(batch, rows * _TRIAL_STRIDE, rows)
    return encoder.observe(batch.states, rows, None, batch.setup_ids)


@contextmanager
def _evaluating(module: nn.Module) -> Iterator[None]:
    training = [part for part in module.modules() if part.training]
    for part in training:
        part.training = False
    try:
        yield
    finally:
        for part in training:
            part.training = True


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep back the exporter's warnings, which are about its own workings, and its dumps of graphs."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)
