"""Whole turns in a player's words, for hints, analyses and reviews."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from pg_env.agents.analysis import analyse_turns
from pg_env.engine.cards import CardName
from pg_env.engine.setup import Setup
from pg_env.games.game import Game
from pg_env.render.narration import card_words, place_words
from pg_env.render.words import counted, sentence, series

Line = dict[str, Any]

ANALYST = "champion"
SHOWN_LINES = 4

PASSES = {
    "offer": "Buy nothing this round",
    "bid": "Pass",
    "drop": "Keep the rest",
    "buy": "Buy no fuel",
    "build": "Build nothing",
    "run": "Run no plants",
    "sell": "Sell no uranium",
    "hire": "Hire nobody",
    "moon": "Leave it off the board",
}
CARD_VERBS = ("offer", "scrap", "run", "sell", "attach", "install")
CITY_VERBS = ("build", "jump", "plant", "shelter", "trust", "mark")


def verb_of(move: str) -> str:
    return move.partition(" ")[0]


def thing_of(move: str) -> str:
    """Return the card, city or fuel that a move names."""
    verb, _, thing = move.partition(" ")
    return thing.partition(" ")[0] if verb in CARD_VERBS else thing


def card_in(move: str) -> CardName:
    name = thing_of(move)
    return int(name) if name.isdecimal() else name


def line_of(game: Game, moves: Sequence[str]) -> Line:
    """Describe a turn of the seat to move. Its `picks` are what a person would pick before a button."""
    setup = game.raw.setup
    picks = [move for move in moves if verb_of(move) not in ("pass", "bid")]
    bids = [int(thing_of(move)) for move in moves if verb_of(move) == "bid"]
    cities = [setup.board.city_index(thing_of(move)) for move in picks if verb_of(move) in CITY_VERBS]
    snapshot = game.snapshot()
    words = words_of(setup, moves) or PASSES.get(snapshot["decision"], "Pass")
    if auction := snapshot["auction"]:
        words += f" {'for' if bids else 'on'} {card_words(setup, auction['card'])}"
    return {
        "moves": [*moves],
        "words": words,
        "picks": picks,
        "bid": bids[0] if bids else None,
        "cities": [city for city in cities if city is not None],
        "cards": [thing_of(move) for move in picks if verb_of(move) in CARD_VERBS],
    }


def best_lines(game: Game, played: Sequence[str] = ()) -> list[Line]:
    """Return the best turns with their chances of winning, and the one that was played wherever it ranks."""
    lines = []
    for rank, found in enumerate(analyse_turns(game, played, ANALYST)):
        if rank >= SHOWN_LINES and not found["played"]:
            continue
        line = line_of(game, found["moves"]) | {"chance": found["chance"], "error": found["error"]}
        if found["played"]:
            line["tag"] = "Played"
        elif played and rank == 0:
            line["tag"] = "Best"
        lines.append(line)
    return lines


def words_of(setup: Setup, moves: Sequence[str]) -> str:
    """Say what some moves do, such as "Buy 2 coal and 1 oil". A pass has no words."""
    clauses = [clause for verb, same in groupby(moves, verb_of) for clause in _clauses(setup, verb, [*same])]
    return sentence(", ".join(clauses))


def _clauses(setup: Setup, verb: str, moves: list[str]) -> Iterator[str]:
    things = [thing_of(move) for move in moves]
    match verb:
        case "buy" | "drop":
            fuels = Counter(thing.removesuffix(" north") for thing in things)
            where = " in the North" if things[0].endswith(" north") else ""
            tokens = series([f"{count} {fuel}" for fuel, count in fuels.items()])
            yield f"{'buy' if verb == 'buy' else 'return'} {tokens}{where}"
        case "hire":
            yield f"hire {counted(len(moves), 'worker')}"
        case "bid":
            yield f"bid {things[0]}"
        case "build" if not setup.is_outpost or "outpost" not in things:
            yield f"build in {series(things)}"
        case "build" | "plant" | "shelter":
            piece = "house" if verb == "build" else f"{verb} site"
            yield from (f"build a {piece} {place_words(setup, thing)}" for thing in things)
        case "jump":
            yield f"jump to {things[0]}"
        case "trust":
            yield f"place the Trust's piece {place_words(setup, things[0])}"
        case "mark":
            yield f"mark {things[0]}"
        case "moon":
            yield f"put the Moon Base on a {things[0]} space"
        case "attach":
            yield f"attach it to {card_words(setup, card_in(moves[0]))}"
        case "sell":
            yield f"sell the uranium of {series(things)}"
        case "run":
            yield f"run {series([thing + burning(move) for thing, move in zip(things, moves, strict=True)])}"
        case "offer" | "scrap" | "install":
            yield f"{verb} {card_words(setup, card_in(moves[0]))}"


def burning(move: str) -> str:
    """Name the tokens of a run that has a choice of them, such as " on 1 coal + 1 oil"."""
    fuels = Counter(move.split()[2:])
    return " on " + " + ".join(f"{count} {fuel}" for fuel, count in fuels.items()) if fuels else ""
