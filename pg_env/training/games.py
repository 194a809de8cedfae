"""Which games a run plays: its boards, numbers of players and options."""

import hashlib
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from pg_env.components.loader import load_board
from pg_env.components.names import expand_variants, generated_seeds, is_one_variant
from pg_env.engine.setup import Setup, make_setup, setup_from_source
from pg_env.envs.common import is_list
from pg_env.games.game import Game
from pg_env.support.checks import check_int, check_list
from pg_env.training.settings import PlayedGame

MAX_SETUPS = 2000
_NAMED_BOARDS = 6


class GameList(NamedTuple):
    """The games of a run, which are drawn evenly. One that is listed twice is played twice as often.

    Attributes:
        variants: For each setup, the name or path of its board, if it has one.
    """

    setups: tuple[Setup, ...]
    variants: tuple[str | None, ...]

    def __str__(self) -> str:
        if len(set(self.setups)) == 1:
            return str(self.setups[0])
        boards = list(dict.fromkeys(setup.board.name for setup in self.setups))
        named = ", ".join(boards[:_NAMED_BOARDS])
        if len(boards) > _NAMED_BOARDS:
            named += f" and {len(boards) - _NAMED_BOARDS} more boards"
        counts = sorted({setup.players for setup in self.setups})
        return f"{named}; {', '.join(map(str, counts))} players"

    def in_full(self) -> list[PlayedGame]:
        """Describe each of the different games."""
        times = Counter(zip(self.setups, self.variants, strict=True))
        return [
            PlayedGame(
                board=setup.board.name,
                variant=variant,
                players=setup.players,
                options=setup.changed_options(),
                digest=setup.digest,
                weight=weight,
            )
            for (setup, variant), weight in times.items()
        ]

    def default_folder(self) -> Path:
        """Return the folder of a run that names none."""
        if len({setup.source for setup in self.setups}) > 1:
            return Path("runs", "mixed")
        variant = self.variants[0]
        if variant is None or generated_seeds(variant):
            return Path("runs", re.sub(r"\W+", "_", self.setups[0].board.name.lower()))
        return Path("runs", Path(variant).stem.lower())


class GamePlan(NamedTuple):
    """The games of a run, which have been counted but not built.

    Attributes:
        pairs: Each board with a number of players. A `Game` stands for its own setup.
        counts: The numbers of players that were asked for.
    """

    pairs: list[tuple[Any, int]]
    counts: list[int]
    options: dict[str, Any]

    def build(self) -> GameList:
        """Return the games, or refuse a board that cannot be played so."""
        boards = [board for board, _ in self.pairs]
        setups = tuple(
            board.raw.setup if isinstance(board, Game) else make_setup(board, n, self.options, self.counts)
            for board, n in self.pairs
        )
        if unplayed := set(self.counts) - {setup.players for setup in setups}:
            raise ValueError(f"players: none of these boards is for {min(unplayed)} players")
        return GameList(setups, tuple(map(_variant_of, boards, setups)))


def list_games(variant: Any, players: Any, options: dict[str, Any]) -> GameList:
    """Return the games that `plan_games` names."""
    return plan_games(variant, players, options).build()


def plan_games(variant: Any, players: Any, options: dict[str, Any]) -> GamePlan:
    """Pair every board with every number of players that it is for. A `Game` stands for its own setup."""
    if not (is_one_variant(variant) or isinstance(variant, Game)):
        variant = check_list("variant", variant, MAX_SETUPS)
    boards = expand_variants(variant, MAX_SETUPS)
    counts = _counts(players)
    if not boards or not counts:
        raise ValueError("a run needs at least one variant and one number of players")
    if _has_games(boards):
        if not all(isinstance(board, Game) for board in boards):
            raise ValueError("variant must hold only Game objects, or none")
        if players is not None or options:
            raise ValueError("a Game brings its own players and options: give none beside it")
        return GamePlan([(game, game.players) for game in boards], [], {})

    tables = [(board, _fitting(board, counts)) for board in boards]
    total = sum(len(fitting) for _, fitting in tables)
    if total > MAX_SETUPS:
        raise ValueError(
            f"a run takes at most {MAX_SETUPS:,} pairs of a board and a number of players, not {total:,}"
        )
    return GamePlan([(board, n) for board, fitting in tables for n in fitting], counts, options)


def plan_evaluation(evaluate_on: Any, training: GamePlan) -> GamePlan:
    """Give boards the players and options of the games that a run trains on. A `Game` keeps its own."""
    if _has_games(evaluate_on):
        return plan_games(evaluate_on, None, {})
    games = [board for board, _ in training.pairs if isinstance(board, Game)]
    if not games:
        return plan_games(evaluate_on, training.counts, training.options)
    shared = [(game.players, game.raw.setup.changed_options()) for game in games]
    if any(other != shared[0] for other in shared):
        raise ValueError(
            "the games that the run trains on differ in their players or options, "
            "so give Game objects here too"
        )
    return plan_games(evaluate_on, *shared[0])


def _has_games(variant: Any) -> bool:
    """Tell whether a `Game` stands for a board, or is among a list of them."""
    return any(isinstance(board, Game) for board in (variant if is_list(variant) else [variant]))


def _counts(players: Any) -> list[int]:
    if players is None:
        return [4]
    given = check_list("players", players, MAX_SETUPS) if is_list(players) else [players]
    return [check_int("players", count, 2, 6) for count in given]


def _fitting(board: Any, counts: list[int]) -> list[int]:
    """Return the numbers of players that a board is for. With none, return all, so that it is refused."""
    if generated_seeds(board):  # It is for any number, and need not be built to be counted.
        return counts
    tables = load_board(board).players
    return [count for count in counts if str(count) in tables] or counts


def _variant_of(board: Any, setup: Setup) -> str | None:
    if isinstance(setup.source, tuple):
        return setup.source[0]
    return os.fspath(board) if isinstance(board, str | os.PathLike) else None


def digest_of(setups: tuple[Setup, ...]) -> str:
    """Return a digest of these games in their order."""
    return hashlib.sha256(" ".join(setup.digest for setup in setups).encode()).hexdigest()[:32]


def earlier_digest_of(setups: tuple[Setup, ...]) -> str:
    """Return the digest that these games had in 0.2.0, under the rules and the boards of that time."""
    earlier = []
    for setup in setups:
        source = setup.source if isinstance(setup.source, str) else (setup.source[0], 1)
        try:
            earlier.append(setup_from_source(source, setup.players, setup.changed_options(), 2))
        except ValueError:  # Such games could not be played then.
            return ""
    return digest_of(tuple(earlier))
