"""Which games a run plays: its boards, numbers of players and options."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pg_env.components.generator import generate_board
from pg_env.components.loader import is_one_variant, load_board
from pg_env.engine.setup import Setup, make_setup, setup_from_source
from pg_env.games.game import Game
from pg_env.support.checks import check_int, check_list

MAX_SETUPS = 2000
_NAMED_BOARDS = 6
_GENERATED = re.compile(r"generated:(\d{1,18})(?:-(\d{1,18}))?", re.IGNORECASE)


def setups_of(variant: Any, players: Any, options: dict[str, Any]) -> tuple[Setup, ...]:
    """Return every board with every number of players that it is for. A `Game` stands for its own setup."""
    given: list[Any] = (
        [variant] if is_one_variant(variant) or isinstance(variant, Game) else check_list("variant", variant)
    )
    listed = isinstance(players, list | tuple | range)
    counts = [
        check_int("players", count, 2, 6)
        for count in (players if listed else [4 if players is None else players])
    ]
    if not given or not counts:
        raise ValueError("a run needs at least one variant and one number of players")
    if all(isinstance(one, Game) for one in given):
        if players is not None or options:
            raise ValueError("a Game brings its own players and options: give none beside it")
        setups = [game.raw.setup for game in given]
    else:
        setups = [
            setup
            for one in given
            for board in _boards(one, len(counts))
            for setup in _tables(board, counts, options)
        ]
        for count in set(counts) - {setup.players for setup in setups}:
            raise ValueError(f"players: none of these boards is for {count} players")
    if len(setups) > MAX_SETUPS:
        raise ValueError(_too_many(len(setups)))
    return tuple(setups)


def _boards(given: Any, counts: int) -> Iterator[Any]:
    if isinstance(given, Game):
        raise ValueError("variant must hold only Game objects, or none")
    if not (isinstance(given, str) and (seeds := _GENERATED.fullmatch(given.strip()))):
        yield given
        return
    first, last = int(seeds[1]), int(seeds[2] or seeds[1])
    if last < first:
        raise ValueError(f"{given} names no board: give the lower seed first")
    if (last + 1 - first) * counts > MAX_SETUPS:
        raise ValueError(_too_many((last + 1 - first) * counts))
    yield from map(generate_board, range(first, last + 1))


def _tables(board: Any, counts: list[int], options: dict[str, Any]) -> list[Setup]:
    fitting = [count for count in counts if str(count) in load_board(board).players]
    return [make_setup(board, count, options, counts) for count in fitting or counts]


def _too_many(count: int) -> str:
    return f"a run takes at most {MAX_SETUPS:,} pairs of a board and a number of players, not {count:,}"


def describe(setups: tuple[Setup, ...]) -> str:
    if len(set(setups)) == 1:
        return str(setups[0])
    boards = list(dict.fromkeys(setup.board.name for setup in setups))
    more = f" and {len(boards) - _NAMED_BOARDS} more boards" if len(boards) > _NAMED_BOARDS else ""
    counts = ", ".join(map(str, sorted({setup.players for setup in setups})))
    return f"{', '.join(boards[:_NAMED_BOARDS])}{more}; {counts} players"


def digest_of(setups: tuple[Setup, ...]) -> str:
    return hashlib.sha256(" ".join(setup.digest for setup in setups).encode()).hexdigest()[:32]


def earlier_digest_of(setups: tuple[Setup, ...]) -> str:
    """Return the digest that these games had in 0.2.0, under the rules and the boards of that time."""
    sources = (setup.source if isinstance(setup.source, str) else (setup.source[0], 1) for setup in setups)
    earlier = (
        setup_from_source(s, t.players, t.changed_options(), 2) for s, t in zip(sources, setups, strict=True)
    )
    try:
        return digest_of(tuple(earlier))
    except ValueError:  # Such games could not be played then.
        return ""


def default_folder(variant: Any, setups: tuple[Setup, ...]) -> Path:
    if len({setup.source for setup in setups}) > 1:
        return Path("runs", "mixed")
    one = variant[0] if isinstance(variant, list | tuple) else variant
    is_named = isinstance(one, str | Path) and not _GENERATED.fullmatch(str(one))
    return Path(
        "runs", Path(one).stem.lower() if is_named else re.sub(r"\W+", "_", setups[0].board.name.lower())
    )
