"""Torch modules from elsewhere, which play on NumPy arrays and are traced into ONNX graphs."""

import copy
import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Distribution

from pg_env.agents.policies.modules import Trainable
from pg_env.encoding.encoder import Observation, map_arrays
from pg_env.support.extras import require
from pg_env.support.structs import Array

_CPU = torch.device("cpu")


class Exportable(Trainable):
    """A module that a user or a library has written.

    Attributes:
        gives_wins: Whether its `wins` mean anything.
    """

    gives_wins = False

    @property
    def device(self) -> torch.device:
        """Give the device that holds its weights."""
        return next(self.parameters(), torch.empty(0)).device

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Put it in eval mode, and afterwards give each of its parts the mode that it had."""
        training = [part for part in self.modules() if part.training]
        for part in training:
            part.training = False
        try:
            yield
        finally:
            for part in training:
                part.training = True

    @torch.no_grad()
    def judge(self, observations: Observation, masks: Array) -> tuple[Array, Array | None]:
        """Return the logits and any wins, as its graph would."""
        with self.evaluating():
            logits, _, wins = self(*tensors_of(observations, masks, self.device))
        if not self.gives_wins:
            return logits.numpy(force=True), None
        return logits.numpy(force=True), wins.numpy(force=True)

    def export(self, observations: Observation, masks: Array) -> Any:
        """Trace it on a batch, and return the ONNX model, whose weights have the names of the parameters."""
        require("train", "onnxscript")
        module = self if self.device == _CPU else copy.deepcopy(self).cpu()
        rows = {0: "games"}
        if isinstance(observations, dict):
            names = list(observations)
            shapes: Any = dict.fromkeys(observations, rows)
        else:
            names = ["observations"]
            shapes = rows
        with module.evaluating(), _unchecked_distributions(), _quietly(), torch.random.fork_rng(devices=[]):
            program = torch.onnx.export(
                _Graphed(module),
                tensors_of(observations, masks),
                input_names=[*names, "masks"],
                output_names=["logits", "wins"] if self.gives_wins else ["logits"],
                dynamic_shapes=(shapes, rows),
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


class _Graphed(nn.Module):
    """What is traced: a module with only the outputs that a policy has."""

    def __init__(self, module: Exportable) -> None:
        super().__init__()
        self.module = module
        self.training = False

    def forward(self, observations: Any, masks: Tensor) -> tuple[Tensor, ...]:
        logits, _, wins = self.module(observations, masks)
        return (logits, wins) if self.module.gives_wins else (logits,)


def tensors_of(observations: Observation, masks: Array, device: torch.device = _CPU) -> tuple[Any, Tensor]:
    """Return copies of some observations and their masks, as tensors."""
    return map_arrays(partial(torch.tensor, device=device), (observations, masks))


@contextmanager
def _unchecked_distributions() -> Iterator[None]:
    """Turn off the distributions' checks, which branch on tensors' values and so cannot be traced."""
    before = Distribution._validate_args
    Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        Distribution.set_default_validate_args(before)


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
