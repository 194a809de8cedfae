"""What the referee and an entrant's process say to each other. It is plain data, which pickles quickly."""

from typing import Any

from pg_env.engine.setup import Setup
from pg_env.games.raw_game import NO_NOTES, Notes, RawGame

# A fault has a `cause` and a `detail`. Any reply may have the `seconds` that it took, and new `sources`.
Reply = dict[str, Any]
# An entrant gets a new instance for each of these: a shard, a game or -1 for a batch, a seat and a seed.
Turn = tuple[int, int, int, int]
# A variant, a state, the number of moves that were sent before, the moves since, and any notes.
PackedGame = tuple[int, bytearray, int, list[int], Notes | None]


def pack_game(variant: int, game: RawGame, moves_sent: int) -> PackedGame:
    """Return a game without what the other process has: its setup, and so many of its first moves."""
    notes = game.notes
    return (
        variant,
        game.buffer,
        moves_sent,
        game.moves_since(moves_sent),
        None if notes == NO_NOTES else notes,
    )


def unpack_game(packed: PackedGame, setups: list[Setup], moves: list[int]) -> RawGame:
    """Return the game, and bring the list of the moves that have been sent up to date."""
    variant, state, moves_sent, new_moves, notes = packed
    moves[moves_sent:] = new_moves
    return RawGame.of(setups[variant], state, moves.copy(), notes or NO_NOTES)
