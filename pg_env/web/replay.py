"""A whole game for the page's review, and as one file that needs nothing else."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, TypeVar

from pg_env.agents.analysis import Mistake, Review
from pg_env.agents.turns import turns_of
from pg_env.games.events import events_of
from pg_env.games.game import Game
from pg_env.render.position import TASKS, games_so_far
from pg_env.render.shapes import Layer, Shape
from pg_env.render.svg import element
from pg_env.render.words import printable, short_names
from pg_env.web.lines import line_of
from pg_env.web.log import Log
from pg_env.web.page import page_with
from pg_env.web.panel import ending_of
from pg_env.web.picking import play_turn
from pg_env.web.players import seats_in
from pg_env.web.table import sections_of, sheet_of, table_of
from pg_env.web.table_view import TableView

Item = TypeVar("Item", bound=Hashable)

_ON_THE_MAP = ("step", "houses", "site_cities", "marked", "trust")


def replay_page(game: Game, review: Review | None = None, analyst: str = "") -> str:
    """Write the page of a game, with the review by the policy named `analyst` if there is one."""
    games = games_so_far(game)
    frames = _Frames()
    record = _record(games, frames)
    if review:
        record["analysis"] = analysis_of(games, review, analyst)
        for mistake in record["analysis"]["mistakes"]:
            after = games[mistake["move"]].clone()
            play_turn(after, mistake["better"]["moves"])
            mistake["better"]["after"] = frames.add(TableView(after, replay=True))
    return page_with(record | frames.contents())


def record_of(game: Game) -> dict[str, Any]:
    """Describe every position and turn of a game."""
    frames = _Frames()
    return _record(games_so_far(game), frames) | frames.contents()


def analysis_of(games: Sequence[Game], review: Review, analyst: str) -> dict[str, Any]:
    """Describe a review. What `greedy` played after a forfeit is nobody's mistake."""
    mistakes = [each for each in review.mistakes if not _forfeit_before(games[-1], each.seat, each.position)]
    mistakes.sort(key=lambda mistake: mistake.position)
    return {
        "policy": short_names((analyst,))[0],
        "chances": (100 * review.chances.T).round(1).tolist(),
        "mistakes": [_mistake(games[mistake.position], mistake) for mistake in mistakes],
    }


def _mistake(game: Game, mistake: Mistake) -> dict[str, Any]:
    return {
        "move": mistake.position,
        "seat": mistake.seat,
        "grade": mistake.grade,
        "loss": mistake.loss,
        "error": mistake.error,
        "played": line_of(game, mistake.played_moves),
        "better": line_of(game, mistake.better_moves),
    }


def _forfeit_before(game: Game, seat: int, move: int) -> dict[str, Any] | None:
    return next((each for each in game.forfeits if each["seat"] == seat and each["decision"] <= move), None)


def _record(games: Sequence[Game], frames: "_Frames") -> dict[str, Any]:
    game = games[-1]
    positions = [TableView(earlier, replay=True) for earlier in games]
    events = events_of(game.raw)
    seats = range(game.players)
    series = {
        key: [[getattr(position.companies[seat], key) for position in positions] for seat in seats]
        for key in ("money", "cities", "capacity")
    }
    steps = [event for event in events if event["kind"] == "step" and event["step"] > 1]
    return table_of(positions) | {
        "seats": seats_in(game),
        "frames": [frames.add(position) for position in positions],
        "turns": [*_turns(games, positions)],
        "log": Log(positions[-1], seats).rows(events),
        "ending": str(ending_of(positions[-1])),
        "series": series,
        "steps": [[event["move"], event["step"]] for event in steps],
    }


def _turns(games: Sequence[Game], positions: Sequence[TableView]) -> Iterator[dict[str, Any]]:
    texts = [text for _, text in games[-1].history()]
    for number, _, played in turns_of(games[-1].raw):
        moves = range(number, number + len(played))
        position = positions[moves.start]
        seat = position.snapshot["to_move"]
        turn = {
            "move": moves.start,
            "seat": seat,
            "task": TASKS[position.snapshot["decision"]],
            "played": line_of(games[moves.start], texts[moves.start : moves.stop]),
        }
        if forfeit := _forfeit_before(games[-1], seat, moves[-1]):
            why = printable(f"{forfeit['cause']}: {forfeit['detail']}").removesuffix(":")
            turn["note"] = f"Greedy plays for {position.who(seat)}, who forfeited ({why:.200})."
        yield turn


class _Frames:
    """Most of a position stays from move to move, so frames refer to their parts by number."""

    def __init__(self) -> None:
        self._layers: dict[Layer, int] = {}
        self._pieces: dict[str, int] = {}
        self._sections: dict[str, int] = {}

    def add(self, position: TableView) -> dict[str, Any]:
        # The pieces are drawn anew only if something that they show has changed.
        key = repr([position.snapshot.get(name) for name in _ON_THE_MAP])
        if key not in self._pieces:
            self._pieces[key] = _number(self._layers, tuple(sheet_of(position.setup).pieces(position)))
        parts = {
            name: [_number(self._sections, section) for section in sections]
            for name, sections in sections_of(position).items()
        }
        return {"pieces": self._pieces[key], "parts": parts, "round": position.snapshot["round"]}

    def contents(self) -> dict[str, Any]:
        """Return what the numbers stand for."""
        shapes: dict[Shape, int] = {}
        layers = [[_number(shapes, shape) for shape in layer] for layer in self._layers]
        return {"layers": layers, "shapes": [*map(element, shapes)], "sections": [*self._sections]}


def _number(known: dict[Item, int], item: Item) -> int:
    return known.setdefault(item, len(known))
