"""The flags that choose a game, shared by the commands."""

import json
from typing import Annotated, Any

import typer

from pg_env.components.loader import BUILT_IN

VARIANT_HELP = f"{', '.join(BUILT_IN)}, or the path of a board file."

VariantFlag = Annotated[str, typer.Option("--variant", help=VARIANT_HELP)]
PlayersFlag = Annotated[int, typer.Option("--players", help="2 to 6. Two play against the Trust.")]
AreasFlag = Annotated[
    str | None, typer.Option("--areas", help="Comma-separated; by default drawn at random.")
]
PromosFlag = Annotated[str | None, typer.Option("--promos", help="Comma-separated promo cards, or all.")]
StartingCitiesFlag = Annotated[bool, typer.Option("--starting-cities", help="Mark default starting cities.")]
MaxRoundsFlag = Annotated[int, typer.Option("--max-rounds", help="Truncate a game after this many rounds.")]
OverrideFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--override",
        metavar="NAME=VALUE",
        help="Change a value or a rule of the board, as in money=80, discount=false or refill.coal=[2,3,4]. "
        "Repeat the flag for more.",
    ),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def split(words: str) -> list[str]:
    return [word.strip() for word in words.split(",") if word.strip()]


def game_options(
    areas: str | None,
    promos: str | None,
    starting_cities: bool,
    max_rounds: int,
    overrides: list[str] | None = None,
) -> dict[str, Any]:
    """Return the flags as the keyword arguments of `Game`."""
    cards = split(promos or "")
    return {
        "areas": None if areas is None else split(areas),
        "promos": cards[0] if len(cards) == 1 else cards,
        "starting_cities": starting_cities,
        "max_rounds": max_rounds,
    } | ({"overrides": parse_overrides(overrides)} if overrides else {})


def parse_overrides(flags: list[str]) -> dict[str, Any]:
    """Turn each NAME=VALUE into an entry of `overrides`. A value is JSON or a word, and dots lead inward."""
    overrides: dict[str, Any] = {}
    for flag in flags:
        path, equals, text = (part.strip() for part in flag.partition("="))
        if not (path and equals and text):
            raise ValueError(f"--override takes NAME=VALUE, as in money=80, not {flag!r:.60}")
        *sections, name = path.split(".")
        section = overrides
        for key in sections:
            section = section.setdefault(key, {}) if isinstance(section, dict) else section
        if not isinstance(section, dict) or name in section:
            raise ValueError(f"--override sets {path!r:.60} twice")
        try:
            section[name] = json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
        except (ValueError, RecursionError):
            if text[0] in "[{":
                raise ValueError(f"--override {path:.60}: {text!r:.60} is not valid JSON") from None
            section[name] = text
    return overrides
