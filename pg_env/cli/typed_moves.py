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
    verbs = {move.split()[0] for move in legal} | {game.snapshot()["decision"]}
    named = {}  # moves that name a real city, legal or not
    for verb in (VERBS[kind] for kind in CITY_KINDS if VERBS[kind] in verbs):
        for city in game._setup.city_names:
            named[_loose(f"{verb} {city}")] = f"{verb} {city}"
            named.setdefault(_loose(city), f"{verb} {city}")
    known = named.get(_loose(typed))
    if known is None and typed.isdigit():
        known = f"{game.snapshot()['decision']} {typed}"
    reason = "Not a legal move."
    try:
        game.cost(known or typed)
    except ValueError as error:
        reason = f"C{str(error)[1:].rpartition('; the legal moves are')[0]}."
    if known is None and not any(letter.isdigit() for letter in typed.partition(" ")[2][:1]):
        choices = named | {_loose(move): move for move in legal}
        for near in difflib.get_close_matches(_loose(typed), choices, 1, 0.7):
            reason += f" Did you mean {choices[near]!r}?"
    return reason
