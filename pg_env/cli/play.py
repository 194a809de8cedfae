import contextlib
import itertools
import re
from pathlib import Path
from typing import Annotated

import typer

from pg_env.agents.specs import BUILT_IN, SHIPPED, make_agent, parse
from pg_env.cli import options
from pg_env.games.game import Game
from pg_env.support.checks import check_int

YOU = "you"
DEFAULT_AGENT = "search:policy=champion"  # It is the strongest, and plays every game.

_SET_BY_A_RECORD = (
    "variant",
    "players",
    "seed",
    "areas",
    "promos",
    "starting_cities",
    "max_rounds",
    "override",
)


def play(
    context: typer.Context,
    opponents: Annotated[
        list[str] | None, typer.Argument(help="One agent for all the other seats, or one for each.")
    ] = None,
    variant: options.VariantFlag = "germany",
    players: Annotated[
        int | None, typer.Option(help="2 to 6; by default 4, or one more than the agents named.")
    ] = None,
    seat: Annotated[int | None, typer.Option(help="Your seat; by default 0.")] = None,
    seed: Annotated[int | None, typer.Option(help="By default a fresh one.")] = None,
    areas: options.AreasFlag = None,
    promos: options.PromosFlag = None,
    starting_cities: options.StartingCitiesFlag = False,
    max_rounds: options.MaxRoundsFlag = 100,
    override: options.OverrideFlag = None,
    hint: Annotated[str | None, typer.Option(help="An agent that gives hints, in place of analyse.")] = None,
    resume: Annotated[Path | None, typer.Option(help="Go on from a game record.")] = None,
    save: Annotated[Path | None, typer.Option(help="The record to write; by default game.json.")] = None,
    picture: Annotated[Path | None, typer.Option(help="An .svg or .png file kept up to date.")] = None,
) -> None:
    """Play at the terminal against agents (by default search:policy=champion)."""
    from pg_env.cli.terminal import TerminalGame

    named = opponents or []
    if resume:
        for name in _SET_BY_A_RECORD:
            if (source := context.get_parameter_source(name)) and source.name != "DEFAULT":
                raise ValueError(f"--{name.replace('_', '-')} cannot go with --resume: the record decides it")
        game = Game.load(resume)
    else:
        players = (len(named) + 1 if len(named) > 1 else 4) if players is None else players
        chosen = options.game_options(areas, promos, starting_cities, max_rounds, override)
        game = Game(variant, players, seed=seed, **chosen)
    recorded = game.names or (parse(DEFAULT_AGENT).text,) * game.players
    seat = (recorded.index(YOU) if YOU in recorded else 0) if seat is None else seat
    others = [
        other for other in range(game.players) if other != check_int("--seat", seat, 0, game.players - 1)
    ]
    specs = _opponents(named, [recorded[other] for other in others])
    agents, adviser = (
        dict(zip(others, map(make_agent, specs), strict=True)),
        None if hint is None else make_agent(hint),
    )
    for agent in filter(None, (*agents.values(), adviser)):
        agent.check(game.raw.setup)
    record = _record_path(save, resume, YOU in recorded)
    game.names = [agents[i].name if i in agents else YOU for i in range(game.players)]
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing)
    TerminalGame(game, seat, agents, adviser, record, picture).run()


def _opponents(named: list[str], recorded: list[str]) -> list[str]:
    if len(named) not in (0, 1, len(recorded)):
        raise ValueError(
            f"name one agent, or one for each of the {len(recorded)} other seats, not {len(named)}"
        )
    if named:
        return named * (len(recorded) // len(named))
    # A record is only data: a name in it never makes us import or open anything.
    known = (*BUILT_IN, *(f"search:policy={name}" for name in SHIPPED), YOU)
    if unknown := [name for name in recorded if name not in known]:
        raise ValueError(f"the record's {unknown[0]!r:.80} is not a built-in agent: name the opponents")
    # Records name the numbered champion, except those from when there was only the first.
    return [DEFAULT_AGENT if name == YOU else re.sub("champion$", "champion-1", name) for name in recorded]


def _record_path(save: Path | None, resume: Path | None, is_yours: bool) -> Path:
    """The only record that is ever replaced is the one being resumed."""
    if save:
        if save.exists() and not (resume and save.samefile(resume)):
            raise ValueError(f"{save} exists: go on with --resume {save}, or choose another name")
        return save
    if resume and is_yours:
        return resume
    names = itertools.chain(["game.json"], (f"game-{number}.json" for number in itertools.count(2)))
    return next(Path(name) for name in names if not Path(name).exists())
