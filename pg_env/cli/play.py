import contextlib
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from pg_env.cli import options
from pg_env.components.names import variant_name

if TYPE_CHECKING:
    from pg_env.agents.base import Agent
    from pg_env.engine.setup import Setup

DEFAULT_AGENT = "search:policy=champion"  # It is the strongest, and plays every game.

_SET_BY_A_RECORD = ("variant", "players", "seed")
_FILL_THE_FORM = (*_SET_BY_A_RECORD, "seat")


class _Table(NamedTuple):
    """The agent of each seat but the person's, and any that gives hints."""

    seat: int
    agents: dict[int, "Agent"]
    adviser: "Agent | None"


@options.takes_game_options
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
    hint: Annotated[str | None, typer.Option(help="An agent that gives hints, in place of analyse.")] = None,
    resume: Annotated[Path | None, typer.Option(help="Go on from a game record.")] = None,
    save: Annotated[Path | None, typer.Option(help="The record to write; by default game.json.")] = None,
    picture: Annotated[Path | None, typer.Option(help="An .svg or .png file kept up to date.")] = None,
    browser: Annotated[bool, typer.Option("--browser", help="Play on a page in your browser.")] = False,
    folder: Annotated[Path, typer.Option(help="Where the browser's games are saved.")] = Path("games"),
    port: Annotated[int, typer.Option(help="The browser's port; 0 takes any that is free.")] = 8765,
    **chosen: Any,
) -> None:
    """Play at the terminal, or in a browser, against agents (by default search:policy=champion)."""
    from pg_env.cli.terminal import TerminalGame
    from pg_env.engine.setup import make_setup
    from pg_env.games.game import Game
    from pg_env.support.checks import check_seed
    from pg_env.web.players import YOU

    named = opponents or []
    if players is None:
        players = len(named) + 1 if len(named) > 1 else 4

    if browser:
        _refuse(context, ("resume", "save", "picture"), "cannot go with --browser, which saves to --folder")
        setup = make_setup(variant, players, chosen)  # A game would compile the rules before the page opens.
        table = _table(setup, None, seat, named, hint)
        form = {
            "board": variant_name(variant) or variant,
            "seats": [{"agent": table.agents[i].name} if i in table.agents else {} for i in range(players)],
            "seed": None if seed is None else str(check_seed(seed)),
            "options": setup.changed_options(),
        }
        is_given = bool(named or chosen or _given(context, _FILL_THE_FORM))
        _serve(folder, port, table, form, is_given)
        return

    _refuse(context, ("folder", "port"), "goes only with --browser")
    if resume:
        _refuse(context, (*_SET_BY_A_RECORD, *chosen), "cannot go with --resume: the record decides it")
        game = Game.load(resume)
    else:
        game = Game(variant, players, seed=seed, **chosen)
    table = _table(game.raw.setup, game.names, seat, named, hint)
    record = _record_path(save, resume, YOU in (game.names or ()))
    game.names = [table.agents[i].name if i in table.agents else YOU for i in range(game.players)]
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing)
    TerminalGame(game, table.seat, table.agents, table.adviser, record, picture).run()


def _given(context: typer.Context, names: Sequence[str]) -> list[str]:
    """Return those of the parameters that the user gave."""
    return [
        name for name in names if (source := context.get_parameter_source(name)) and source.name != "DEFAULT"
    ]


def _refuse(context: typer.Context, names: Sequence[str], why: str) -> None:
    for name in _given(context, names):
        flag = next(each.opts[0] for each in context.command.params if each.name == name)
        raise ValueError(f"{flag} {why}")


def _table(
    setup: "Setup", recorded: Sequence[str] | None, seat: int | None, named: list[str], hint: str | None
) -> _Table:
    """Seat the person and the agents. A name that stands twice is one agent, whose files are read once."""
    from pg_env.agents.specs import make_agent
    from pg_env.support.checks import check_int
    from pg_env.web.players import is_person

    recorded = recorded or [""] * setup.players
    if seat is None:
        seat = next((i for i, name in enumerate(recorded) if is_person(name)), 0)
    check_int("--seat", seat, 0, setup.players - 1)
    others = [other for other in range(setup.players) if other != seat]
    names = _named(named, len(others)) if named else [_recorded(recorded[other]) for other in others]
    made = {name: make_agent(name) for name in dict.fromkeys(names if hint is None else [*names, hint])}
    for agent in made.values():
        agent.check(setup)
    agents = {other: made[name] for other, name in zip(others, names, strict=True)}
    return _Table(seat, agents, None if hint is None else made[hint])


def _named(named: list[str], seats: int) -> list[str]:
    if len(named) not in (1, seats):
        raise ValueError(f"name one agent, or one for each of the {seats} other seats, not {len(named)}")
    return named if len(named) == seats else named * seats


def _recorded(name: str) -> str:
    """Return the agent that takes a seat with this name in a record, which never makes us import anything."""
    from pg_env.web.opponents import built_in_names
    from pg_env.web.players import is_person

    if not name or is_person(name):
        return DEFAULT_AGENT
    # Records name the numbered champion, except those from when there was only the first.
    numbered = re.sub("champion$", "champion-1", name)
    if numbered not in built_in_names():
        raise ValueError(f"the record's {name!r:.80} is not a built-in agent: name the opponents")
    return numbered


def _serve(path: Path, port: int, table: _Table, form: dict[str, Any], is_given: bool) -> None:
    from pg_env.support.checks import check_int
    from pg_env.support.extras import require

    require("browser", "flask")
    from pg_env.web.folder import Folder
    from pg_env.web.opponents import Opponents
    from pg_env.web.server import Server, serve

    check_int("--port", port, 0, 65535)
    opponents = Opponents([*table.agents.values()])
    serve(Server(Folder(path, form["board"]), opponents, table.adviser, form, is_given), port)


def _record_path(save: Path | None, resume: Path | None, is_yours: bool) -> Path:
    """Choose the record to write. The only one that is ever replaced is the one being resumed."""
    if save:
        if save.exists() and not (resume and save.samefile(resume)):
            raise ValueError(f"{save} exists: go on with --resume {save}, or choose another name")
        return save
    if resume and is_yours:
        return resume
    names = itertools.chain(["game.json"], (f"game-{number}.json" for number in itertools.count(2)))
    return next(Path(name) for name in names if not Path(name).exists())
