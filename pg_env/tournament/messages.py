"""What the referee and an entrant's process say to each other. It is plain data, which pickles quickly."""

from typing import Any

from pg_env.games.outcomes import Forfeit
from pg_env.games.raw_game import Guess

# A fault has a `cause` and a `detail`. Any reply may have the `seconds` that it took, and new `sources`.
Reply = dict[str, Any]
# An entrant gets a new instance for each of these: a shard, a game or -1 for a batch, a seat and a seed.
Turn = tuple[int, int, int, int]
# A game's variant and state, how many of its moves were sent before, the others, its guesses and forfeits.
PackedGame = tuple[int, bytearray, int, list[int], tuple[Guess, ...], tuple[Forfeit, ...]]
