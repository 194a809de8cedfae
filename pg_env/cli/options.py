"""The flags that choose a game, shared by the commands."""

from typing import Annotated, Any

import typer

from pg_env.components.rule_sets import VARIANTS

VARIANT_HELP = f"{', '.join(VARIANTS)}, or the path of a board file."

VariantFlag = Annotated[str, typer.Option("--variant", help=VARIANT_HELP)]
PlayersFlag = Annotated[int, typer.Option("--players", help="2 to 6. Two play against the Trust.")]
AreasFlag = Annotated[
    str | None, typer.Option("--areas", help="Comma-separated; by default drawn at random.")
]
PromosFlag = Annotated[str | None, typer.Option("--promos", help="Comma-separated promo cards, or all.")]
StartingCitiesFlag = Annotated[bool, typer.Option("--starting-cities", help="Mark default starting cities.")]
MaxRoundsFlag = Annotated[int, typer.Option("--max-rounds", help="Truncate a game after this many rounds.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def split(words: str) -> list[str]:
    return [word.strip() for word in words.split(",") if word.strip()]


def game_options(
    areas: str | None, promos: str | None, starting_cities: bool, max_rounds: int
) -> dict[str, Any]:
    """The flags as the keyword arguments of `Game`."""
    cards = split(promos or "")
    return {
        "areas": None if areas is None else split(areas),
        "promos": cards[0] if len(cards) == 1 else cards,
        "starting_cities": starting_cities,
        "max_rounds": max_rounds,
    }
