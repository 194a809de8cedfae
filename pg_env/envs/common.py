"""What the environments share: their settings, spaces and metadata."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from pg_env.components.loader import Variant
from pg_env.encoding.layout import VERSION, Layout, layout_of
from pg_env.encoding.rewards import check_reward
from pg_env.engine.options import check_choice, check_flag
from pg_env.engine.setup import make_setup

RENDER_MODES = ("ansi", "human", "rgb_array")
METADATA = {"name": f"power_grid_v{VERSION}", "render_modes": list(RENDER_MODES), "render_fps": 4}


class Settings:
    """The checked arguments that every environment takes."""

    def __init__(
        self,
        variant: Variant,
        players: int,
        *,
        reward: str = "win",
        gamma: float = 0.999,
        strict: bool = False,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.setup = make_setup(variant, players, options)
        self.layout: Layout = layout_of(self.setup)
        self.reward, self.gamma = check_reward(reward, gamma)
        self.strict = check_flag("strict", strict)
        self.render_mode = render_mode and check_choice("render_mode", render_mode, RENDER_MODES)
        self._warned = False

    def metadata(self) -> dict[str, Any]:
        board = self.setup.board
        return METADATA | {
            "stand_in": board.stand_in,
            "credit": board.credit,
            "layout_hash": self.layout.hash,
        }

    def observation_space(self) -> spaces.Box:
        return spaces.Box(np.float32(0), self.layout._upper_bounds(), dtype=np.float32)

    def action_space(self) -> spaces.Discrete:
        return spaces.Discrete(self.layout.action_count)

    def warn_of_illegal_action(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                "An action outside the mask was replaced by 'pass', or by the first legal move. "
                "Choose from the action mask, or pass strict=True to raise instead.",
                stacklevel=4,
            )


def choose_board(variant: Variant | None, board: Variant | None) -> Variant:
    """Registered environments fix `variant`, except Custom, which takes `board`."""
    if (variant is None) == (board is None):
        raise ValueError(f"give board=PATH to PowerGrid/Custom-v{VERSION}, and to no other environment")
    return board if variant is None and board is not None else str(variant)


def record_folder(record_dir: Any) -> Path | None:
    if record_dir is None:
        return None
    try:
        Path(record_dir).mkdir(parents=True, exist_ok=True)
    except (OSError, TypeError) as error:
        raise ValueError(f"record_dir {record_dir!r} must be a folder that can be written: {error}") from None
    return Path(record_dir)
