"""One game after another, for the environments that hold a single game."""

from typing import Any

import numpy as np

from pg_env.encoding.batches import reward_games
from pg_env.encoding.rewards import SHAPED
from pg_env.engine.options import check_seed
from pg_env.engine.play import seed_of_game
from pg_env.engine.state import TRUNCATED
from pg_env.envs.common import Settings, record_folder
from pg_env.game import Game


class Episodes:
    def __init__(self, settings: Settings, record_dir: Any) -> None:
        self.settings, self._record_dir = settings, record_folder(record_dir)
        self._run_seed: int | None = None
        self._index = 0
        self._game: Game | None = None
        self._potentials = np.zeros((1, settings.setup.players))

    @property
    def game(self) -> Game:
        if self._game is None:
            raise ValueError("there is no game yet: call reset() first")
        return self._game

    def start(self, seed: int | None, options: dict[str, Any] | None) -> Game:
        """Deal the run's next game, or start from `options["game"]`. Other options are ignored."""
        given = (options or {}).get("game")
        if given is not None:
            self._check_position(given)
        if seed is not None or self._run_seed is None:
            self._run_seed, self._index = check_seed(seed), 0
        if given is None:
            self._game = Game._new(self.settings.setup, seed_of_game(self._run_seed, self._index))
        else:
            self._game = given.clone()
        self._index += 1
        return self.game

    def _check_position(self, game: object) -> None:
        if not isinstance(game, Game):
            raise ValueError(f"options['game'] must be a pg_env.Game, not {game!r:.60}")
        if game.layout.hash != self.settings.layout.hash:
            raise ValueError(
                f"options['game'] is {game._setup}, but this environment plays {self.settings.setup}"
            )
        if game.to_move is None:
            raise ValueError("options['game'] is already over")

    def act(self, action: Any) -> bool:
        """Play an action. Returns whether it was illegal, and so replaced."""
        game = self.game
        move, legal = game._resolve(action)
        if not legal:
            if self.settings.strict:
                game._legal_move(action)
            self.settings.warn_of_illegal_action()
        game._play(move)
        return not legal

    def rewards(self) -> list[float] | None:
        """By seat, since the last call; None when they are all certain to be zero."""
        game, settings = self.game, self.settings
        if game.to_move is not None and settings.reward != SHAPED:
            return None
        out = np.empty((1, game.players))
        reward_games(game._states, game._setup.rules, settings.reward, settings.gamma, self._potentials, out)
        return out[0].tolist()

    def finish(self) -> tuple[bool, bool]:
        """Record a game that is over. Returns whether it terminated, and whether it was truncated."""
        s = self.game._states[0]
        if self._record_dir:
            stem, copy = f"game-{s.seed}", 1
            while (path := self._record_dir / f"{stem}{f'-{copy}' * (copy > 1)}.json").exists():
                copy += 1
            self.game.save(path)
        truncated = bool(s.ending == TRUNCATED)
        return not truncated, truncated

    def render(self) -> Any:
        from pg_env.render import render

        return render(self.game, self.settings.render_mode)
