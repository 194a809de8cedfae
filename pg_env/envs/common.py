"""What the environments share: their settings, spaces and metadata."""

import copy
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from pg_env.agents.interface import Interface
from pg_env.components.names import Variant, expand_variants
from pg_env.encoding.encoders import encoder_of
from pg_env.encoding.floats.layout import VERSION
from pg_env.encoding.rewards import SHAPED, check_reward
from pg_env.engine.setup import Setup, make_setup
from pg_env.games.game import Game
from pg_env.support.checks import check_choice, check_flag, check_int, check_list
from pg_env.support.structs import Array

RENDER_MODES = ("ansi", "human", "rgb_array")
METADATA = {"name": f"power_grid_v{VERSION}", "render_modes": list(RENDER_MODES), "render_fps": 4}
GAMMA = 0.999
MAX_COMBINATIONS = 10_000  # of boards and player counts, in one batch

_ASSIGNED = -1  # the `np_random_seed` of an environment that was handed a generator

# The reasons for which an environment refuses to step.
NOT_STARTED = "there are no games yet: call reset() first"
NO_GAME = "there is no game in progress: call reset()"
CUT_SHORT = "an error or an interrupt cut an earlier call short, and left play half-way: call reset()"


class EnvSettings:
    """The checked arguments that every environment takes.

    With `mixable`, `variant` and `players` may be lists, and `setups` has every combination of them. A list
    of games brings its own players and options. With `counts_money`, the observations show hidden money as a
    policy that keeps count of it sees it, for the trainer to go on from such a policy.

    Attributes:
        interface: What the caller reads and plays, as an agent would describe it.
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
        gamma: float = GAMMA,
        counts_money: bool = False,
        any_action: bool = False,
        strict: bool = False,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.reward, self.gamma = check_reward(reward, gamma)
        if self.gamma != GAMMA and self.reward != SHAPED:
            raise ValueError(
                f'gamma would do nothing, since it only discounts reward="shaped", and not {reward!r}: '
                "give the discount to your trainer alone"
            )
        counts_money = check_flag("counts_money", counts_money)
        self.strict = check_flag("strict", strict)
        self.render_mode = None
        if render_mode is not None:
            self.render_mode = check_choice("render_mode", render_mode, RENDER_MODES)
        make_encoder = partial(
            encoder_of, observation=observation, any_action=any_action, counts_money=counts_money
        )
        unbuilt = _setups(variant, players, mixable, options)
        first_two = tuple(islice(unbuilt, 2))
        make_encoder(first_two)  # An observation that cannot mix is refused before the others are built.
        self.setups = first_two + tuple(unbuilt)
        self.setup = self.setups[0]
        self.encoder = make_encoder(self.setups)
        self.layout = self.encoder.layout
        self.interface = Interface(self.encoder.name, jump_bids=True)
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
        """Return a new space. Stable-Baselines3 saves it with a model, so it says how actions are meant."""
        space: Any = spaces.Discrete(self.layout.action_count)
        if self.encoder.any_action:
            space.any_action = True
        if self.encoder.has_jump_bids:
            space.jump_bids = True
        return space

    def mask_space(self) -> spaces.Box:
        return spaces.Box(0, 1, (self.layout.action_count,), np.int8)

    def warn_of_illegal_action(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                "An action outside the mask forfeited its game. Choose from the action mask, or pass "
                "strict=True to raise instead. A learner without masks needs a -v1 id, or any_action=True.",
                stacklevel=4,
            )


class OwnGames:
    """Gives an environment's shallow copy games of its own. The copy shares the agents."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self, {id(agent): agent for agent in self._agents()})

    def _agents(self) -> Sequence[object]:
        return ()


def check_slots(num_envs: object, variant: Any, players: Any, draw_boards: bool = False) -> int:
    """Return the number of a batch's slots, or raise if they are too few. No board is built for this."""
    count = check_int("num_envs", num_envs, 1)
    combinations = count_combinations(variant, players)
    if count < combinations and not draw_boards:
        raise ValueError(
            f"num_envs is {count}, but the {combinations:,} combinations of boards and player counts "
            "need a slot each"
        )
    return count


def count_combinations(variant: Any, players: Any) -> int:
    """Return the number of pairs of a board and a number of players, without building a board."""
    boards, counts = _boards_and_counts(variant, players)
    return len(boards) * len(counts)


def choose_board(variant: Any, board: Any) -> Any:
    """Registered environments fix `variant`, except Custom, which takes `board`."""
    if (variant is None) == (board is None):
        raise ValueError("give board=PATH to PowerGrid/Custom-v0 or -v1, and to no other environment")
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


@lru_cache(maxsize=64)
def every_seat(games: int, players: int) -> tuple[Array, Array]:
    """Return the game and the seat of each row, in a table that has a row for every seat of every game."""
    return np.divmod(np.arange(games * players), players)


def is_list(value: object) -> bool:
    """Say whether an argument that takes one value or several was given several."""
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _setups(variant: Any, players: Any, mixable: bool, options: dict[str, Any]) -> Iterator[Setup]:
    boards, counts = _boards_and_counts(variant, players)
    if not mixable and (is_list(variant) or is_list(players) or len(boards) > 1):
        name = "players" if is_list(players) else "variant"
        raise ValueError(
            f"{name} stands for several, but only SelfPlayEnv and the vector environments mix games"
        )
    games = [board for board in boards if isinstance(board, Game | Setup)]
    if not games:
        return (make_setup(board, count, options, counts) for board in boards for count in counts)
    if players is not None or options or len(games) < len(boards):
        raise ValueError("a Game brings its own board, players and options: give no others beside it")
    return (game.raw.setup if isinstance(game, Game) else game for game in games)


def _boards_and_counts(variant: Any, players: Any) -> tuple[list[Any], list[Any]]:
    """Return an entry for each board and for each number of players. Too many are refused by counting."""
    boards = expand_variants(_listed("variant", variant), MAX_COMBINATIONS)
    counts = _listed("players", 4 if players is None else players)
    if len(boards) * len(counts) > MAX_COMBINATIONS:
        raise ValueError(
            f"a batch takes at most {MAX_COMBINATIONS:,} combinations of boards and player counts, "
            f"not {len(boards) * len(counts):,}"
        )
    return boards, counts


def _listed(name: str, value: Any) -> list[Any]:
    """Return the one value of an argument, or its several, as a list."""
    if not is_list(value):
        return [value]
    if not len(value):
        raise ValueError(f"{name} is an empty list")
    return check_list(name, value, MAX_COMBINATIONS)
