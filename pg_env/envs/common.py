"""What the environments share: their settings, spaces and metadata."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from pg_env.components.loader import Variant
from pg_env.encoding.encoders import encoder_of
from pg_env.encoding.floats.layout import VERSION
from pg_env.encoding.rewards import check_reward
from pg_env.engine.setup import Setup, make_setup
from pg_env.games.batch import bytes_per_game
from pg_env.games.game import Game
from pg_env.support.checks import check_choice, check_flag, check_int
from pg_env.support.memory import check_memory

RENDER_MODES = ("ansi", "human", "rgb_array")
METADATA = {"name": f"power_grid_v{VERSION}", "render_modes": list(RENDER_MODES), "render_fps": 4}

_ASSIGNED = -1  # the `np_random_seed` of an environment that was handed a generator

# The reasons for which an environment refuses to step.
NOT_STARTED = "there are no games yet: call reset() first"
NO_GAME = "there is no game in progress: call reset()"
CUT_SHORT = "an error or an interrupt cut an earlier call short, and left play half-way: call reset()"


class EnvSettings:
    """The checked arguments that every environment takes.

    With `mixable`, `variant` and `players` may be lists, and `setups` has every combination of them. A list
    of games brings its own players and options.
    """

    def __init__(
        self,
        variant: Variant | Sequence[Variant | Game | Setup],
        players: int | Sequence[int] | None,
        mixable: bool = False,
        /,
        *,
        observation: str = "floats",
        reward: str = "win",
        gamma: float = 0.999,
        strict: bool = False,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.setups = _setups(_choices("variant", variant, mixable), players, mixable, options)
        self.setup, self.encoder = self.setups[0], encoder_of(self.setups, observation)
        self.layout = self.encoder.layout
        self.reward, self.gamma = check_reward(reward, gamma)
        self.strict = check_flag("strict", strict)
        self.render_mode = render_mode and check_choice("render_mode", render_mode, RENDER_MODES)
        self._warned = False

    def metadata(self) -> dict[str, Any]:
        boards = [setup.board for setup in self.setups]
        credits = list(dict.fromkeys(board.credit for board in boards))
        return METADATA | {
            "stand_in": any(board.stand_in for board in boards),
            "credit": credits[0] if len(credits) == 1 else " ".join(filter(None, credits)),
            "layout_hash": self.layout.hash,
        }

    def observation_space(self) -> spaces.Space[Any]:
        return self.encoder.space()

    def action_space(self) -> spaces.Discrete:
        return spaces.Discrete(self.layout.action_count)

    def mask_space(self) -> spaces.Box:
        return spaces.Box(0, 1, (self.layout.action_count,), np.int8)

    def check_batch_size(self, num_envs: object, keep_moves: bool, slot_for_each: bool = True) -> int:
        count = check_int("num_envs", num_envs, 1)
        if slot_for_each and count < len(self.setups):
            raise ValueError(
                f"num_envs is {count}, but the {len(self.setups)} combinations of boards and player counts "
                "need a slot each"
            )
        # A caller still holds one step's arrays while the next are made.
        outputs = 2 * (self.encoder.bytes_per_game + 128)
        check_memory(
            f"a batch of {count:,} games", count * (bytes_per_game(self.setup, keep_moves) + outputs)
        )
        return count

    def warn_of_illegal_action(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                "An action outside the mask forfeited its game. "
                "Choose from the action mask, or pass strict=True to raise instead.",
                stacklevel=4,
            )


class OwnGames:
    """Gives an environment's shallow copy games of its own. The copy shares the agents."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self, {id(agent): agent for agent in self._agents()})

    def _agents(self) -> Sequence[object]:
        return ()


def choose_board(variant: Any, board: Any) -> Any:
    """Registered environments fix `variant`, except Custom, which takes `board`."""
    if (variant is None) == (board is None):
        raise ValueError(f"give board=PATH to PowerGrid/Custom-v{VERSION}, and to no other environment")
    return board if variant is None else variant


def own_seed(env: Any, has_run: bool) -> int | None:
    """Return the seed of the run that an unseeded reset begins, or None to go on with the current run.

    Gymnasium's convention is that `np_random` decides. An assigned generator is drawn from at every reset,
    and otherwise the first run is that of `np_random_seed`, which therefore repeats it.
    """
    if env.np_random_seed == _ASSIGNED:
        return int(env.np_random.integers(1 << 63))
    return None if has_run else env.np_random_seed


def show(game: Game, mode: str | None) -> Any:
    """Return what `render()` returns for one game."""
    from pg_env.render import render

    return render(game, mode)


def is_list(value: object) -> bool:
    """Say whether an argument that takes one value or several was given several."""
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _setups(boards: list[Any], players: Any, mixable: bool, options: dict[str, Any]) -> tuple[Setup, ...]:
    if not any(isinstance(board, Game | Setup) for board in boards):
        counts = _choices("players", 4 if players is None else players, mixable)
        return tuple(make_setup(board, count, options, counts) for board in boards for count in counts)
    if players is not None or options or not all(isinstance(board, Game | Setup) for board in boards):
        raise ValueError("a Game brings its own board, players and options: give no others beside it")
    return tuple(board.raw.setup if isinstance(board, Game) else board for board in boards)


def _choices(name: str, value: Any, mixable: bool) -> list[Any]:
    if not is_list(value):
        return [value]
    if not mixable:
        raise ValueError(f"{name} is a list, but only SelfPlayEnv and the vector environments mix games")
    if not len(value):
        raise ValueError(f"{name} is an empty list")
    return list(value)
