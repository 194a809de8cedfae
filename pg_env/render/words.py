"""Small pieces of English, and users' names made fit to show."""

import glob
import re
import unicodedata
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice

NAME_LENGTH = 28

_MOST_CUTS = 2000
_WORD_START = re.compile(r"(?<![^\W_])[^\W_]")


def counted(count: int, one: str, many: str = "") -> str:
    """Write a number with its noun, such as "1 city" or "2 cities"."""
    return f"{count} {one if count == 1 else many or one + 's'}"


def ordinal(rank: int) -> str:
    """Write a place among at most twenty, such as "2nd"."""
    return str(rank) + {1: "st", 2: "nd", 3: "rd"}.get(rank, "th")


def series(things: Sequence[object], joint: str = "and") -> str:
    """Write a list as in a sentence, such as "3, 4 and 5"."""
    *others, last = map(str, things)
    return f"{', '.join(others)} {joint} {last}" if others else last


def sentence(words: str) -> str:
    """Capitalize the first letter, and leave the others alone."""
    return words[:1].upper() + words[1:]


def about_a_player(words: str) -> str:
    """Begin a sentence with "Seat 0", but leave a player's name as it is spelt."""
    return sentence(words) if words.startswith("seat ") else words


def title(name: str) -> str:
    """Write a name such as `theme_park` as "Theme Park"."""
    return name.replace("_", " ").title()


def printable(name: str) -> str:
    """Drop the characters that would steer a terminal, or that XML forbids."""
    hidden = ("Cc", "Cs", "Cn")
    return " ".join("".join(" " if unicodedata.category(c) in hidden else c for c in name).split())


@lru_cache(maxsize=64)
def short_names(names: tuple[str, ...]) -> list[str]:
    """Cut each long name down to a part that no other name has, such as a checkpoint's number."""
    clean = [printable(name) for name in names]
    return [_shortened(name, {*clean} - {name}) for name in clean]


def _shortened(name: str, others: set[str]) -> str:
    if len(name) <= NAME_LENGTH:
        return name
    for cut in islice(_cuts(name), _MOST_CUTS):
        if not any(fnmatchcase(other, glob.escape(cut).replace("…", "*")) for other in others):
            return cut
    return next(_cuts(name))


def _cuts(name: str) -> Iterator[str]:
    """Yield ways to shorten a name, the best first: its end, one stretch, then a stretch and its end."""
    name = name.replace("…", ".")
    room = NAME_LENGTH - 2
    starts = [word.start() for word in _WORD_START.finditer(name)] + [*range(0, len(name), room // 4)]

    def stretch(start: int, length: int) -> str:
        before = "…" if start > 0 else ""
        after = "…" if start + length < len(name) else ""
        return before + name[start : start + length] + after

    ends = [start for start in starts if room // 2 <= len(name) - start <= room]
    yield from (stretch(start, room) for start in ends)
    yield from (stretch(start, room) for start in starts if len(name) - start > room)
    for start in starts:
        for later in starts:
            if later > start + room // 2:
                yield stretch(start, room // 2 - 1)[:-1] + stretch(later, room // 2)
