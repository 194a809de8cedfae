"""How the policies of version 0.2, such as `champion-1`, play."""

from typing import Any

import numpy as np

from pg_env.agents.playouts import Prediction
from pg_env.agents.policies.policy import Policy
from pg_env.agents.predictors import softmax
from pg_env.engine.moves import NO_MOVE, first_move
from pg_env.support.structs import Array


class TokenByToken(Policy):
    """As an agent it buys only the first token of a choice, and then decides again."""

    def as_played(self, prediction: Prediction) -> Prediction:
        """Return the first move of each choice, with the priors of all the choices that begin with it."""
        moves = np.where(prediction.moves == NO_MOVE, NO_MOVE, first_move(prediction.moves))
        begin_alike = moves[:, :, None] == moves[:, None]
        priors = np.einsum("gab,gb->ga", begin_alike, prediction.priors.astype(np.float64))
        return Prediction(moves, priors, prediction.chances)

    def _best(self, choices: Array, logits: Array) -> Array:
        priors = softmax(logits, choices != NO_MOVE)
        return self.as_played(Prediction(choices, priors, chances=np.empty(0))).likeliest()

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields, arrays = super()._contents()
        return fields | {"whole_choices": False}, arrays
