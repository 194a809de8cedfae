"""The move that a person in haste, or a language model, means by a text."""

import difflib
import re
import unicodedata

from pg_env.engine.notation import legal_moves, parse_move
from pg_env.engine.setup import Setup
from pg_env.engine.words import CITY_KINDS, VERBS
from pg_env.support.folding import fold
from pg_env.support.structs import Array

CHOICES = " The legal moves are: "
MAX_LENGTH = 200_000
MAX_ACCENTS = 30  # on one letter. Normalizing them takes a time that grows with their square.

# Unicode counts neither a stroke as an accent nor a dash as a minus sign.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\N{LATIN SMALL LETTER DOTLESS I}": "i", "æ": "ae"}
    | {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"}
)
# A number keeps its sign, its decimal point and its end, since `bid -5` and `bid 1 5` are no bids.
_TOKEN = re.compile(r"((?:(?<![^\W\d_])-|(?<![^\W\d_])[.,])?\d+)|[^\W\d_]")
_FENCE = re.compile(r"^```\w*$")
_LABEL = re.compile(r"^[\W_]*(?:my |final )?(?:move|answer|action)[\s*_]*:", re.IGNORECASE)
_PRICE = re.compile(r"\((?:from )?\d+(?: elektro| [\w/]+ -> \d+)?\)|(?<=\d) elektro\b")
# Where there are two fuel markets, a move names the North and leaves out the South.
_NORTH = r"(?:(?:in|from) the )?north\b"
_MARKET = re.compile(r"\W{1,3}(?:(?:in|from) the )?(north|south)\W{0,9}$")


def meant_move(setup: Setup, states: Array, text: object) -> str:
    """Return the one legal move that a text can mean, or raise a ValueError that says why there is none."""
    legal = legal_moves(setup, states)
    if not legal:
        raise ValueError("The game is over, so no move can be played.")
    if not isinstance(text, str):
        reason = f"A move is text such as {legal[0]!r}, not {text!r:.60}."
    elif len(text) > MAX_LENGTH:
        reason = f"The text is longer than the limit of {MAX_LENGTH:,} characters."
    elif not text.isascii() and "M" * (MAX_ACCENTS + 1) in "".join(map(_mark, text)):
        reason = f"A letter has more than the limit of {MAX_ACCENTS} accents."
    else:
        answers = _answers(text)
        found = _legal_matches(setup, answers[0], legal) if len(answers) == 1 else []
        if len(found) == 1:
            return found[0]
        reason = _why_no_move(setup, states, answers, found, legal)
    raise ValueError(f"{reason}{CHOICES}{', '.join(in_brief(legal))}.")


def _why_no_move(setup: Setup, states: Array, answers: list[str], found: list[str], legal: list[str]) -> str:
    if len(answers) > 1:
        return "That is more than one answer. Give exactly one move."
    if not answers:
        return "That names no move."
    if found:
        return f"That could be {' or '.join(map(repr, found))}."
    return _refusal(setup, states, _without_price(answers[0]), legal)


def in_brief(moves: list[str]) -> list[str]:
    """Return the legal moves with their run of bids as one entry."""
    bids = [move for move in moves if move.startswith("bid ")]
    return [f"{bids[0]} to {bids[-1]}", *moves[len(bids) :]] if len(bids) > 2 else moves


def _answers(text: str) -> list[str]:
    """Return the different lines that claim to be the move: those labelled so, or else the last line."""
    lines = [line for line in map(str.strip, text.splitlines()) if _loose(line) and not _FENCE.match(line)]
    answers = [
        line[label.end() :] if _loose(line[label.end() :]) else following
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
        if (label := _LABEL.match(line))
    ]
    if not answers:
        is_move = [_looks_like_a_move(line) for line in lines]
        answers = [line for line, listed in zip(lines, is_move, strict=True) if listed]
        if not lines or not is_move[-1]:
            answers = [" ".join(lines)]
    return [*{_loose(answer): answer.strip() for answer in answers if _loose(answer)}.values()]


def _looks_like_a_move(line: str) -> bool:
    first = re.search(r"[^\W\d_]+", line.casefold())
    return first is not None and first[0] in VERBS


def _without_price(words: str) -> str:
    return _PRICE.sub("", fold(words))


def _mark(character: str) -> str:
    return "M" if unicodedata.combining(unicodedata.normalize("NFKD", character)[0]) else " "


def _legal_matches(setup: Setup, words: str, legal: list[str]) -> list[str]:
    """Illegal moves compete too, so that the exact name of one is never taken for a legal neighbor."""
    verbs = {VERBS[kind] for kind in CITY_KINDS}.intersection(move.partition(" ")[0] for move in legal)
    moves = [*{*legal, "pass", *(f"{verb} {city}" for verb in verbs for city in setup.city_names)}]
    found = _matches(words, moves) or _matches(_without_price(words), moves)
    if not found and setup.board.north_fuels:
        found = _matches(_MARKET.sub(_market_in_move, _without_price(words)), moves)
    return [move for move in legal if move in found]


def _market_in_move(market: re.Match[str]) -> str:
    return " north" if market[1] == "north" else ""


def _matches(words: str, legal: list[str]) -> list[str]:
    """Return the moves that the strictest comparison to find any finds."""
    exact = fold(words)
    loose = _loose(words)
    if not loose:
        return []
    in_any_order = sorted(map(_loose, words.split()))
    bare = exact.strip(" \"'`*_.!,;“”„‘’«»")  # noqa: RUF001
    for matches in (
        lambda move: fold(move) == exact,
        lambda move: bare in (fold(move), fold(move).partition(" ")[2]),
        lambda move: _loose(move) == loose,
        lambda move: sorted(map(_loose, move.split())) == in_any_order,
        lambda move: _loose(move.partition(" ")[2]) == loose,
        lambda move: move.startswith("run ") and _loose(" ".join(move.split()[:2])) == loose,
    ):
        found = list(filter(matches, legal))
        if found:
            return found
    return []


def _loose(words: str) -> str:
    """Return the words without case, accents, spaces or punctuation."""
    letters = unicodedata.normalize("NFKD", words.casefold()).translate(_PLAIN)
    return "".join(f"{token[1]}|" if token[1] else token[0] for token in _TOKEN.finditer(letters))


def _refusal(setup: Setup, states: Array, words: str, legal: list[str]) -> str:
    named = [
        move for move in legal if re.search(rf"\b{re.escape(fold(move))}\b(?![.,]\d|\W\W?{_NORTH})", words)
    ]
    if len(named) > 1:
        return f"That could be {' or '.join(map(repr, named[:6]))}. Give exactly one move."
    if named:
        return f"Give the move alone, or on a last line such as 'Move: {named[0]}'."
    words = re.sub(r"^[\W_]+(?=[^\W\d])|(?<![\W_])[\W_]+$", "", words)
    first = words.partition(" ")[0]
    verb = first if first in VERBS else VERBS[states[0].decision]
    cities = setup.city_names if VERBS.index(verb) in CITY_KINDS else []
    at_cities = {_loose(f"{verb} {city}"): f"{verb} {city}" for city in cities}
    known = at_cities.get(_loose(words)) or at_cities.get(_loose(f"{verb} {words}"))
    reason = "That is not a legal move."
    try:
        parse_move(setup, states, known or (words if first in VERBS or " " in words else f"{verb} {words}"))
    except ValueError as error:
        reason = f"C{str(error)[1:].rpartition('; the legal moves are')[0]}."
    if known:
        return reason
    choices = [move for move in [*legal, *at_cities.values()] if not move.startswith("bid ")]
    by_name = {_loose(move.partition(" ")[2] or move): move for move in choices}
    for part in (words, words.partition(" ")[2]):
        for near in difflib.get_close_matches(_loose(part), by_name, 1, 0.7):
            return f"{reason} Did you mean {by_name[near]!r}?"
    return reason
