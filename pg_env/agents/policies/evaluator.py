"""A user's object with `evaluate(positions)`, as a policy that search can follow."""

from typing import Any

import numpy as np

from pg_env.agents.base import AgentError
from pg_env.agents.inputs.state import NO_PLAN
from pg_env.agents.policies.base import ValuedPolicy, Verdict
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoders import encoder_of
from pg_env.games.batch import RawBatch
from pg_env.games.positions import positions_of
from pg_env.support.structs import Array


class Evaluator(ValuedPolicy):
    """The object gets copies, and none of a game that is over."""

    mixes = False

    def __init__(self, name: str, inner: Any) -> None:
        self.name, self.inner = name, inner

    def judge(self, batch: RawBatch, rows: Array) -> Verdict:
        encoder, players = encoder_of(batch.setup), batch.setup.players
        given = self.inner.evaluate(positions_of(batch.take(rows)))
        wanted = [(len(rows), encoder.action_count), (len(rows), players)]
        if not isinstance(given, tuple | list) or [tuple(np.shape(part)) for part in given] != wanted:
            raise AgentError(
                f"{self.name}: evaluate(positions) must return priors of shape {wanted[0]} and chances of "
                f"winning of shape {wanted[1]}"
            )
        priors, chances = np.asarray(given[0], np.float32), np.zeros((len(rows), MAX_PLAYERS), np.float32)
        chances[:, :players], masks = np.asarray(given[1]), encoder.masks(batch.states, rows)
        if not (np.isfinite(priors).all() and np.isfinite(chances).all()) or (priors < 0).any():
            raise AgentError(
                f"{self.name}: evaluate(positions) must return finite numbers, and no prior below 0"
            )
        priors = (priors + np.finfo(np.float32).tiny) * masks
        return Verdict(
            np.where(masks, encoder.moves, NO_PLAN), priors / priors.sum(axis=1, keepdims=True), chances
        )
