"""What a single learner is shown, and the batch of its games on which the vector environments stand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from pg_env.agents.opponents import LearnerSeating
from pg_env.encoding.rewards import SHAPED, ahead_and_level
from pg_env.engine.moves import NO_MOVE
from pg_env.envs.common import EnvSettings, is_list
from pg_env.games.batch import RawBatch
from pg_env.games.raw_game import RawGame
from pg_env.support.checks import check_int, check_seed
from pg_env.support.jit import entry
from pg_env.support.structs import Array
from pg_env.support.threads import MAX_THREADS

NO_ROWS = np.empty(0, np.int64)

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
        shares[row] = (ahead == 0) / (1 + level)
        figures[0, row], figures[1, row], figures[2, row] = 1 + ahead, s.powered[seat], s.cities[seat]
        figures[3, row], figures[4, row] = s.money[seat], s.round_number


class LearnerView:
    """A learner observes what the encoder writes, or a dict of that and the mask."""

    def __init__(self, settings: EnvSettings, mask_in_observation: Any) -> None:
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


class LearnerBatch:
    """Each slot plays one game after another, from a run of its own or from one that the slots share.

    Attributes:
        games: The games in play.
        seating: The learner's seat in each, and its opponents.
        run_seeds: The seed of each slot's run.
    """

    def __init__(
        self,
        settings: EnvSettings,
        num_envs: int,
        opponents: Any,
        seat: int | None,
        threads: int,
        keep_moves: bool = False,
    ) -> None:
        self.settings, count = settings, settings.check_batch_size(num_envs, keep_moves)
        self._threads = check_int("threads", threads, 1, MAX_THREADS)
        self.games = RawBatch.empty(settings.setups, count, keep_moves)
        self.seating = LearnerSeating(
            self.games, opponents, seat, self._threads, settings.encoder.settles_routine
        )
        self.run_seeds, self._indexes, self._strides = np.zeros((3, count), np.int64)
        self._potentials = np.zeros((count, self.games.players))

    def share_run(self, rows: Array, seed: int) -> None:
        """From now on slot i among these plays games i, i + count, i + 2 * count... of the seed's run."""
        self.run_seeds[rows] = check_seed(seed)
        self._indexes[rows] = rows
        self._strides[rows] = len(self.games)

    def give_run(self, row: int, seed: int) -> None:
        """From now on this slot plays the games that a single environment with the seed would."""
        self.run_seeds[row], self._indexes[row], self._strides[row] = check_seed(seed), 0, 1

    def restart(self, rows: Array, given: Array = NO_ROWS, positions: Sequence[RawGame] = ()) -> None:
        """Deal the next game in these slots, and play it up to the learner's first decision.

        Those of them that are `given` start from `positions`, in place of that game.
        """
        moves = self.games.lay_out(rows, self.run_seeds[rows], self._indexes[rows])
        self._indexes[rows] += self._strides[rows]
        if len(given):
            self.games.put(given, positions)
            moves[np.isin(rows, given)] = NO_MOVE
        self.seating.draw(rows, given)
        self.seating.advance(rows, moves)
        if self.settings.reward == SHAPED:
            self._rewards(rows)  # to note where the potentials start

    def moves_of(self, actions: Any, idle: Array) -> tuple[Array, Array]:
        """Return the move of each learner's action, and which were illegal. `idle` slots get no move."""
        encoder, games = self.settings.encoder, self.games
        moves, illegal = encoder.resolve(games.states, games.all_rows, actions, False, games.setup_ids)
        moves[idle], illegal[idle] = NO_MOVE, False
        if len(rows := illegal.nonzero()[0][:1]):
            if self.settings.strict:
                mask = encoder.masks(games.states, rows, games.setup_ids)[0]
                raise ValueError(f"actions[{rows[0]}]: {encoder.refusal(np.asarray(actions)[rows[0]], mask)}")
            self.settings.warn_of_illegal_action()
        return moves, illegal

    def play(self, moves: Array, illegal: Array, idle: Array) -> Array:
        """Play the learners' moves or forfeit, play the opponents' answers, and return the rewards."""
        rows = self.games.all_rows
        if len(forfeited := illegal.nonzero()[0]):
            self.games.forfeit(forfeited)
        self.seating.advance(rows, moves)
        paid = rows if self.settings.reward == SHAPED else self.games.states["ending"].nonzero()[0]
        rewards = np.zeros(len(rows))
        rewards[paid] = self._rewards(paid)
        rewards[idle] = 0
        return rewards

    def observe(self, rows: Array) -> tuple[Any, Array]:
        """Return the learners' observations in these games, and their masks as int8."""
        encoder = self.settings.encoder
        tables = encoder.empty(len(rows))
        masks = self.games.observe_into(encoder, rows, self.seating.seats[rows], tables, self._threads)
        return encoder.wrap(tables), masks

    def results(self, over: Array) -> dict[str, Array]:
        """Return for every slot how its learner came out, which is zeros but in the games that are `over`."""
        return results_of(self.games, over, self.seating.seats)

    def _rewards(self, rows: Array) -> Array:
        by_seat = self.games.rewards(rows, self.settings.reward, self.settings.gamma, self._potentials)
        return by_seat[self.games.all_rows[: len(rows)], self.seating.seats[rows]]
