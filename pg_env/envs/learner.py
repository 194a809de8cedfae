"""What a single learner is shown, alike in the Gymnasium environment and in its batches."""

from typing import Any

import numpy as np
from gymnasium import spaces

from pg_env.encoding.rewards import ahead_and_level
from pg_env.engine.state import FINISHED
from pg_env.envs.common import Settings, is_list
from pg_env.games.batch import RawBatch
from pg_env.support.jit import entry
from pg_env.support.structs import Array

# These keys of an info tell how the learner's game came out. They are all 0 until it is over.
_FIGURES = ("rank", "powered", "cities", "money", "rounds")
NO_RESULT: dict[str, Any] = {"win_share": 0.0} | dict.fromkeys(_FIGURES, 0)


def results_of(batch: RawBatch, over: Array, seats: Array) -> dict[str, Array]:
    """Return NO_RESULT's keys for the learner's seat in every row, filled in for the rows that are `over`."""
    shares, figures = np.zeros(len(seats)), np.zeros((len(_FIGURES), len(seats)), np.int64)
    if len(over):
        _write_results(batch.states, batch.rules, batch.setup_ids, over, seats, shares, figures)
    return dict(zip(NO_RESULT, (shares, *figures), strict=True))


@entry
def _write_results(
    states: Array, rules: Array, setup_ids: Array, rows: Array, seats: Array, shares: Array, figures: Array
) -> None:
    for row in rows:
        s, seat = states[row], seats[row]
        ahead, level = ahead_and_level(s, rules[setup_ids[row]], seat)
        shares[row] = (s.ending == FINISHED and ahead == 0) / (1 + level)
        figures[0, row], figures[1, row], figures[2, row] = 1 + ahead, s.powered[seat], s.cities[seat]
        figures[3, row], figures[4, row] = s.money[seat], s.round_number


class LearnerView:
    """A learner observes what the encoder writes, or a dict of that and the mask."""

    def __init__(self, settings: Settings, mask_in_observation: Any) -> None:
        self.keys = _check_keys(mask_in_observation)
        self.space = settings.observation_space()
        if self.keys:
            self.space = spaces.Dict(list(zip(self.keys, (self.space, settings.mask_space()), strict=True)))

    def show(self, observation: Any, mask: Array) -> Any:
        return {self.keys[0]: observation, self.keys[1]: mask.copy()} if self.keys else observation


def _check_keys(given: Any) -> tuple[str, ...]:
    if isinstance(given, bool | np.bool_):
        return ("obs", "mask") if given else ()
    if is_list(given) and all(isinstance(key, str) for key in given) and len(given) == len(set(given)) == 2:
        return tuple(given)
    raise ValueError(
        "mask_in_observation must be True, False, or the two keys of the observation and of the mask, "
        f"not {given!r:.60}"
    )
