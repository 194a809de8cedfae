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
    asked = game.snapshot()["decision"]
    verbs = sorted({move.split()[0] for move in legal} & {VERBS[kind] for kind in CITY_KINDS} - {asked})
    verbs += [asked] * (VERBS.index(asked) in CITY_KINDS)
    cities = game._setup.city_names
    at_cities = {_loose(f"{verb} {city}"): f"{verb} {city}" for verb in verbs for city in cities}
    if (len(typed.split()) == 1 and fold(typed) not in VERBS) or _loose(f"{asked} {typed}") in at_cities:
        in_full = f"{asked} {typed}"
    else:
        in_full = typed
    known = at_cities.get(_loose(in_full))
    reason = "Not a legal move."
    try:
        game.cost(known or in_full)
    except ValueError as error:
        reason = f"C{str(error)[1:].rpartition('; the legal moves are')[0]}."
    if known or (in_full.split()[-1].lstrip("-").isdigit() and in_full.split()[0] in VERBS):
        return reason
    choices = at_cities | {_loose(move): move for move in legal}
    for words in (typed, in_full):
        for near in difflib.get_close_matches(_loose(words), choices, 1, 0.7):
            return f"{reason} Did you mean {choices[near]!r}?"
    return reason
