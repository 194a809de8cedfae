"""One game after another, for the environments that hold a single game."""

from functools import cached_property
from typing import Any

import numpy as np

from pg_env.agents.opponents import LearnerSeating
from pg_env.encoding.rewards import SHAPED
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import setup_from_source
from pg_env.engine.state import NOBODY, TRUNCATED
from pg_env.envs.common import CUT_SHORT, NO_GAME, EnvSettings
from pg_env.envs.starts import check_start, given_position
from pg_env.games.game import Game, game_of
from pg_env.games.raw_game import RawGame
from pg_env.games.recording import RecordFolder
from pg_env.support.checks import check_seed
from pg_env.support.guard import IN_USE


class Episodes:
    """The game in play, and the run of games that it belongs to.

    Attributes:
        busy: Whether a reset or a step is under way. A `Guard` would take a tenth of a step's time.
        refusal: Why the environment cannot step, or None if it can.
        raw: What the game in play stands on, from the first `start` on.
        seating: A single learner's seat and its opponents, or None if the caller plays every seat.
    """

    raw: RawGame

    def __init__(self, settings: EnvSettings, record_dir: Any, seating: LearnerSeating | None = None) -> None:
        self.settings = settings
        self.seating = seating
        self.shaped = settings.reward == SHAPED
        self.busy = False
        self.refusal: str | None = NO_GAME
        self._folder = None if record_dir is None else RecordFolder(record_dir)
        self._run_seed: int | None = None
        self._index = 0
        self._potentials = np.zeros((1, settings.setup.players))

    @cached_property
    def game(self) -> Game:
        """Raise, until `start` has put a game in this property's place."""
        raise ValueError("there is no game yet: call reset() first")

    @property
    def has_run(self) -> bool:
        return self._run_seed is not None

    def claim(self, to_step: bool) -> None:
        """Become busy, or raise. The caller clears `busy` however its work ends."""
        if self.busy:
            raise RuntimeError(IN_USE)
        if to_step and self.refusal:
            raise ValueError(self.refusal)
        self.busy = True

    def check_position(self, options: Any) -> Game | None:
        """Return the position that a reset's options give, if any."""
        given = given_position(options)
        if given is None:
            return None
        setup = self.settings.setup
        if isinstance(given, Game) and given.raw.setup.rules_revision != setup.rules_revision:
            # A game from an older record plays on under its own revision, which changes no layout.
            revision = given.raw.setup.rules_revision
            setup = setup_from_source(setup.source, setup.players, setup.changed_options(), revision)
        return check_start(given, setup, self._folder is not None)

    def start(self, seed: int | None, position: Game | None) -> None:
        """Deal the run's next game or copy a position, and play to the caller's first decision.

        A seed begins a new run. From here on the environment refuses to step, until the caller has finished
        this reset and says so.
        """
        if seed is not None or self._run_seed is None:
            self._run_seed = check_seed(seed)
            self._index = 0
        self.refusal = CUT_SHORT
        if position is None:
            self.game = game_of(RawGame.dealt(self.settings.setup, seed_of_game(self._run_seed, self._index)))
        else:
            self.game = position.clone()
        self._index += 1
        self.raw = raw = self.game.raw
        if self.seating:
            self.seating.seat(raw)
            self.seating.draw(raw.all_rows, None if position is None else raw.all_rows)
            self.seating.advance(raw.all_rows)
        self.rewards()  # to note where the potentials start

    def play(self, action: Any, seat: int) -> bool:
        """Play a seat's action and any opponents' answers. Return whether it was illegal, and so forfeited.

        From here on the environment refuses to step, until the caller has finished this step and says so.
        """
        settings = self.settings
        raw = self.raw
        if raw.seat != seat:
            raise ValueError(
                f"seat {seat} is not to move, because a move was played on the environment's own game: "
                "call reset(), and try moves on game.clone()"
            )
        move, legal = raw.resolve(settings.encoder, action, settings.strict)
        if not legal:
            settings.warn_of_illegal_action()
        self.refusal = CUT_SHORT
        if not legal:
            raw.forfeit(raw.all_rows)
        elif settings.encoder.plays_choices:
            self._play_choice(move)
            return False
        else:
            raw.play_move(move)
        if self.seating and raw.seat != seat:
            self.seating.advance(raw.all_rows)
        return not legal

    def _play_choice(self, choice: int) -> None:
        """Play a choice, and the caller's routine decisions after it. Opponents take their own."""
        if self.seating:
            self.seating.advance(self.raw.all_rows, np.array([choice]))
        else:
            self.raw.play_choice(choice, settle=True, jump_bids=True)

    def rewards(self) -> list[float] | None:
        """Return the rewards by seat since the last call, or None when they are all certain to be zero."""
        raw = self.raw
        settings = self.settings
        if raw.seat != NOBODY and not self.shaped:
            return None
        return raw.rewards(raw.all_rows, settings.reward, settings.gamma, self._potentials)[0].tolist()

    def finish(self) -> tuple[bool, bool]:
        """Record a game that is over. Return whether it terminated, and whether it was truncated."""
        if self._folder:
            self._folder.add(self.raw, self.game.names)
        truncated = self.raw.states["ending"].item() == TRUNCATED
        return not truncated, truncated
