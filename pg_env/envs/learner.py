"""What a single learner is shown: its observation, and how its game came out."""

from typing import Any

import numpy as np
from gymnasium import spaces

from pg_env.encoding.rewards import ahead_and_level
from pg_env.envs.common import EnvSettings, is_list
from pg_env.games.batch_like import BatchLike
from pg_env.support.jit import entry
from pg_env.support.structs import Array

# These keys of an info tell how the learner's game came out. They are all 0 until it is over.
_FIGURES = ("rank", "powered", "cities", "money", "rounds")
NO_RESULT: dict[str, Any] = {"win_share": 0.0} | dict.fromkeys(_FIGURES, 0)


def results_of(ended: BatchLike, slots: Array, seats: Array) -> dict[str, Array]:
    """Return NO_RESULT's keys for every slot's learner, whose seats are given.

    They are filled in from those of the `ended` games that are over, which were played in `slots`.
    """
    shares = np.zeros(len(seats))
    figures = np.zeros((len(_FIGURES), len(seats)), np.int64)
    if len(slots):
        _write_results(ended.states, ended.rules, ended.setup_ids, slots, seats, shares, figures)
    return dict(zip(NO_RESULT, (shares, *figures), strict=True))


@entry
def _write_results(
    states: Array, rules: Array, setup_ids: Array, slots: Array, seats: Array, shares: Array, figures: Array
) -> None:
    for game in range(len(slots)):
        s, slot = states[game], slots[game]
        if not s.ending:
            continue
        seat = seats[slot]
        ahead, level = ahead_and_level(s, rules[setup_ids[game]], seat)
        if ahead == 0:
            shares[slot] = 1 / (1 + level)
        figures[0, slot] = 1 + ahead
        figures[1, slot] = s.powered[seat]
        figures[2, slot] = s.cities[seat]
        figures[3, slot] = s.money[seat]
        figures[4, slot] = s.round_number


class LearnerView:
    """A learner observes what the encoder writes, or a dict of that and the mask."""

    def __init__(self, settings: EnvSettings, mask_in_observation: Any) -> None:
        self.keys = _check_keys(mask_in_observation)
        self.space = settings.observation_space()
        if self.keys:
            self.space = spaces.Dict([(self.keys[0], self.space), (self.keys[1], settings.mask_space())])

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
