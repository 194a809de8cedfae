"""What a person means by a move typed in haste."""

import difflib
import unicodedata

from pg_env.components.files import fold
from pg_env.engine.notation import CITY_KINDS, VERBS
from pg_env.game import Game

# Letters whose stroke Unicode does not count as an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\N{LATIN SMALL LETTER DOTLESS I}": "i", "æ": "ae"})


def meant_move(game: Game, typed: str) -> str:
    """The one legal move that the words can mean. Otherwise a ValueError says why, or what is near."""
    legal = game.legal_moves()
    for matches in (
        lambda move: fold(move) == fold(typed),
        lambda move: _loose(move) == _loose(typed),
        lambda move: sorted(fold(move).split()) == sorted(fold(typed).split()),
        lambda move: _loose(move.partition(" ")[2]) == _loose(typed) != "",
        lambda move: move.startswith("run ") and _loose(" ".join(move.split()[:2])) == _loose(typed),
    ):
        if len(found := list(filter(matches, legal))) == 1:
            return found[0]
        if found:
            raise ValueError(f"That could be {' or '.join(map(repr, found))}.")
    raise ValueError(_refusal(game, typed, legal))


def _loose(words: str) -> str:
    """Without case, accents, spaces or punctuation. A sign is kept, since `bid -5` is not `bid 5`."""
    letters = unicodedata.normalize("NFKD", words.casefold()).translate(_PLAIN)
    pairs = zip(letters, letters[1:] + " ", strict=False)
    return "".join(c for c, after in pairs if c.isalnum() or (c in "-.," and after.isdigit()))


def _refusal(game: Game, typed: str, legal: list[str]) -> str:
    asked, first = game.snapshot()["decision"], fold(typed).split()[0]
    verb = first if first in VERBS else asked
    cities = game._setup.city_names if VERBS.index(verb) in CITY_KINDS else []
    at_cities = {_loose(f"{verb} {city}"): f"{verb} {city}" for city in cities}
    known = at_cities.get(_loose(typed)) or at_cities.get(_loose(f"{verb} {typed}"))
    in_full = known or (typed if first in VERBS or " " in typed else f"{verb} {typed}")
    reason = "Not a legal move."
    try:
        game.cost(in_full)
    except ValueError as error:
        reason = f"C{str(error)[1:].rpartition('; the legal moves are')[0]}."
    choices = [move for move in [*legal, *at_cities.values()] if not move.startswith("bid ")]
    by_name = {_loose(move.partition(" ")[2] or move): move for move in choices}
    for words in () if known else (typed, typed.partition(" ")[2]):
        for near in difflib.get_close_matches(_loose(words), by_name, 1, 0.7):
            return f"{reason} Did you mean {by_name[near]!r}?"
    return reason
