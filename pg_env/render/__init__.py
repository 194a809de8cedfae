"""Text, prompts and pictures. Nothing here imports a drawing library until it draws pixels."""

import sys
from typing import Any

from pg_env.games.game import Game
from pg_env.render.text import position_text


def render(game: Game, mode: str | None) -> Any:
    """Return what an environment's `render()` returns in each of Gymnasium's modes."""
    if mode == "ansi":
        return position_text(game)
    if mode == "rgb_array":
        return game.picture()
    if mode == "human":
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(position_text(game).encode(encoding, "replace").decode(encoding), end="\n\n", flush=True)
    elif mode is not None:
        raise ValueError(f"unknown render mode {mode!r}: choose from ansi, human, rgb_array")
    return None
