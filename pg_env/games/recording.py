"""A folder that gets a record of each finished game."""

import itertools
import os
import tempfile
from pathlib import Path
from typing import Any

from pg_env.games.raw_game import RawGame
from pg_env.games.records import check_names, record_text
from pg_env.support.files import write_text


class RecordFolder:
    """Any number of processes may share one folder: no record ever replaces another."""

    def __init__(self, record_dir: Any) -> None:
        try:
            self._folder = Path(record_dir).absolute()
            self._folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._folder).close()
        except (OSError, TypeError, ValueError) as error:
            raise ValueError(
                f"record_dir {record_dir!r} must be a folder that can be written: {error}"
            ) from None
        self._copies: dict[int, int] = {}  # by seed, the last number of those that came up more than once

    def add(self, game: RawGame, names: tuple[str, ...] | None = None) -> None:
        """Save a game as `game-SEED.json`, or if that is taken as `game-SEED-2.json` and so on."""
        text = record_text(game, names and check_names(names, game.players))
        seed = int(game.states[0].seed)
        self._folder.mkdir(parents=True, exist_ok=True)
        for copy in itertools.count(self._copies.get(seed, 0) + 1):
            path = self._folder / (f"game-{seed}-{copy}.json" if copy > 1 else f"game-{seed}.json")
            # The name is claimed beside the record, so that no reader ever meets an empty one.
            claim = path.with_name(f".{path.stem}.claim")
            try:
                claim.touch(exist_ok=False)
            except FileExistsError:
                continue
            try:
                if not os.path.lexists(path):
                    write_text(path, text)
                    break
            finally:
                claim.unlink()
        if copy > 1:
            self._copies[seed] = copy
