import contextlib
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from pg_env.agents.base import Agent
from pg_env.agents.specs import BUILT_IN, SHIPPED, make_agent, parse
from pg_env.cli import options
from pg_env.components.loader import variant_name
from pg_env.games.game import Game
from pg_env.support.checks import check_int
from pg_env.support.extras import require

YOU = "you"
DEFAULT_AGENT = "search:policy=champion"  # It is the strongest, and plays every game.

_KNOWN_AGENTS = (*BUILT_IN, *(f"search:policy={name}" for name in SHIPPED if name.startswith("champion")))
_SET_BY_A_RECORD = ("variant", "players", "seed")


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

    named = opponents or []
    if browser:
        _refuse(context, ("resume", "save", "picture"), "cannot go with --browser, which saves to --folder")
    else:
        _refuse(context, ("folder", "port"), "goes only with --browser")
    if resume:
        _refuse(context, (*_SET_BY_A_RECORD, *chosen), "cannot go with --resume: the record decides it")
        game = Game.load(resume)
    else:
        players = (len(named) + 1 if len(named) > 1 else 4) if players is None else players
        game = Game(variant, players, seed=seed, **chosen)
    recorded = game.names or (parse(DEFAULT_AGENT).text,) * game.players
    seat = (recorded.index(YOU) if YOU in recorded else 0) if seat is None else seat
    others = [
        other for other in range(game.players) if other != check_int("--seat", seat, 0, game.players - 1)
    ]
    specs = _opponents(named, [recorded[other] for other in others])
    agents = dict(zip(others, map(make_agent, specs), strict=True))
    adviser = None if hint is None else make_agent(hint)
    for agent in filter(None, (*agents.values(), adviser)):
        agent.check(game.raw.setup)
    if browser:
        seats = [agents[i].name if i in agents else None for i in range(game.players)]
        form = {
            "board": variant_name(variant) or variant,
            "seats": seats,
            "seed": None if seed is None else str(seed),
            "options": game.raw.setup.changed_options(),
        }
        return _serve(folder, port, form, [*agents.values()], adviser)
    record = _record_path(save, resume, YOU in recorded)
    game.names = [agents[i].name if i in agents else YOU for i in range(game.players)]
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing)
    TerminalGame(game, seat, agents, adviser, record, picture).run()


def _refuse(context: typer.Context, names: Sequence[str], why: str) -> None:
    for name in names:
        if (source := context.get_parameter_source(name)) and source.name != "DEFAULT":
            flag = next(each.opts[0] for each in context.command.params if each.name == name)
            raise ValueError(f"{flag} {why}")


def _serve(path: Path, port: int, form: dict[str, Any], named: list[Agent], adviser: Agent | None) -> None:
    require("browser", "flask")
    from pg_env.web.folder import Folder
    from pg_env.web.server import Server, make_app, serve

    check_int("--port", port, 0, 65535)
    agents: dict[str, Any] = {parse(name).text: name for name in _KNOWN_AGENTS}
    agents |= {agent.name: agent for agent in named}
    folder = Folder(path, form["board"])
    serve(make_app(Server(folder, agents, adviser, form), folder), port)


def _opponents(named: list[str], recorded: list[str]) -> list[str]:
    if len(named) not in (0, 1, len(recorded)):
        raise ValueError(
            f"name one agent, or one for each of the {len(recorded)} other seats, not {len(named)}"
        )
    if named:
        return named * (len(recorded) // len(named))
    # A record is only data: a name in it never makes us import or open anything.
    if unknown := [name for name in recorded if name not in (*_KNOWN_AGENTS, YOU)]:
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
