"""The flags that choose a game, shared by the commands."""

import functools
import inspect
import json
import os
from collections.abc import Callable
from typing import Annotated, Any

import typer

from pg_env.components.names import BUILT_IN

VARIANT_HELP = f"{', '.join(BUILT_IN)}, generated:SEED, or the path of a board file."
VARIANTS_HELP = (
    f"{VARIANT_HELP} Several are comma-separated; all is the first seven, "
    "and generated:0-99 those seeds' boards."
)

VariantFlag = Annotated[str, typer.Option("--variant", help=VARIANT_HELP)]
PlayersFlag = Annotated[int, typer.Option("--players", help="2 to 6. Two play against the Trust.")]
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


def split_variants(words: str) -> list[str]:
    """Split a list of boards at its commas, unless it is the path of one file."""
    return [words] if os.path.isfile(words) else split(words)


def _game_flags(
    areas: Annotated[str | None, typer.Option(help="Comma-separated; by default drawn at random.")] = None,
    promos: Annotated[str | None, typer.Option(help="Comma-separated promo cards, or all.")] = None,
    starting_cities: Annotated[
        bool, typer.Option("--starting-cities", help="Mark default starting cities.")
    ] = False,
    max_rounds: Annotated[
        int | None, typer.Option(help="Truncate a game after this many rounds; by default 100.")
    ] = None,
    bids: Annotated[str | None, typer.Option(help="The bids that actions offer: ladder or all.")] = None,
    hidden_money: Annotated[
        bool, typer.Option("--hidden-money", help="Hide each player's money from the others.")
    ] = False,
    overrides: OverrideFlag = None,
) -> dict[str, Any]:
    cards = split(promos or "")
    given = {
        "areas": None if areas is None else split(areas),
        "promos": cards[0] if len(cards) == 1 else cards or None,
        "starting_cities": starting_cities or None,
        "max_rounds": max_rounds,
        "bids": bids,
        "hidden_money": hidden_money or None,
        "overrides": parse_overrides(overrides) if overrides else None,
    }
    return {name: value for name, value in given.items() if value is not None}


def takes_game_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for every option of a game. Its `**options` get those that the user gave."""
    flags = inspect.signature(_game_flags).parameters
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]

    @functools.wraps(command)
    def with_flags(**given: Any) -> None:
        options = _game_flags(**{name: given.pop(name) for name in flags})
        command(**given, **options)

    with_flags.__signature__ = signature.replace(parameters=[*own, *flags.values()])  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in (*own, *flags.values())}
    return with_flags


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
