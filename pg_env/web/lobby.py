"""The requests that list, begin and delete games, and those of the editor."""

from collections.abc import Callable, Iterator
from typing import Any

from pg_env.components.board import Board
from pg_env.components.limits import MAX_PLAYERS
from pg_env.components.loader import load_board
from pg_env.components.names import EXPANSIONS, VARIANTS
from pg_env.components.rule_conflicts import check_promos, check_starting_cities
from pg_env.components.rule_sets import PROMOS
from pg_env.components.zones import zones
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.options import Options
from pg_env.engine.play import seed_of_game
from pg_env.engine.restoring import PositionError
from pg_env.games.game import Game, game_of
from pg_env.games.raw_game import RawGame
from pg_env.render.rules_text import card_effect
from pg_env.render.stocks import north_fuels
from pg_env.render.words import printable, title
from pg_env.support.checks import check_seed
from pg_env.web.asked import Answer, Asked
from pg_env.web.folder import Folder
from pg_env.web.opponents import Opponents
from pg_env.web.players import people_in, players_of, recorded_names
from pg_env.web.saved import saved_games
from pg_env.web.table import frame_of, sheet_of, table_of
from pg_env.web.table_view import TableView, with_names


class FieldError(ValueError):
    """A position is impossible. `field` is the path, in its snapshot, of what must change."""

    def __init__(self, words: str, field: tuple[str | int, ...]) -> None:
        super().__init__(words)
        self.field = field


class Lobby:
    def __init__(self, folder: Folder, opponents: Opponents, form: dict[str, Any], is_given: bool) -> None:
        """Take the set-up to suggest, and whether the command's flags chose any of it."""
        self._folder = folder
        self._opponents = opponents
        self._form = form
        self._is_given = is_given

    def home(self, asked: Asked) -> Answer:
        """List what a new game can be made of. This needs no compiled code, so it answers at once."""
        return {
            "boards": [*self._boards()],
            "opponents": self._opponents.listing(),
            "colors": [player._asdict() for player in players_of(("",) * MAX_PLAYERS)],
            "form": self._form,
            "isGiven": self._is_given,
        }

    def board(self, asked: Asked) -> Answer:
        """List the options that a board allows."""
        board = load_board(self._folder.board(asked.board))
        promos = PROMOS if board.rule_set.has_promos and _allows(check_promos, board) else []
        return {
            "zones": {players: zones(board, int(players)) for players in board.players},
            "promos": [{"name": name, "title": title(name), "effect": card_effect(name)} for name in promos],
            "hasStartingCities": board.rule_set.has_starting_cities and _allows(check_starting_cities, board),
        }

    def saved(self, asked: Asked) -> Answer:
        return saved_games(self._folder)

    def new(self, asked: Asked) -> Answer:
        return self.keep(self.made_up(asked))

    def again(self, asked: Asked) -> Answer:
        """Begin a game with the players and the options of a saved one, on a fresh deal."""
        earlier = self._folder.load(asked.game)
        seed = seed_of_game(check_seed(None), 0)
        return self.keep(
            game_of(RawGame.dealt(earlier.raw.setup, seed, start=earlier.raw.start), earlier.names)
        )

    def delete(self, asked: Asked) -> Answer:
        self._folder.delete(asked.game)
        return {}

    def edit(self, asked: Asked) -> Answer:
        """Show the editor's position, or refuse it with what is impossible in it."""
        position = TableView(self.made_up(asked), replay=True)
        if asked.snapshot is not None:
            return {"frame": frame_of(position), "headline": position.turn()}
        return table_of([position]) | _editors_parts(position)

    def made_up(self, asked: Asked) -> Game:
        """Return the game that a request describes, which begins at its snapshot if it has one."""
        board = self._folder.board(asked.board)
        names = recorded_names(asked.seats)
        for name in asked.options.keys() - vars(Options()).keys():
            raise ValueError(f"unknown option {name!r:.80}")
        try:
            if asked.snapshot is None:
                game = Game(board, len(names), seed=asked.seed, **asked.options)
            else:
                game = Game.from_snapshot(asked.snapshot, board, seed=asked.seed, **asked.options)
        except PositionError as error:
            shown = [player.name for player in players_of(tuple(names))]
            raise FieldError(with_names(error.reason, shown), error.field) from None
        game.names = names
        return game

    def keep(self, game: Game) -> Answer:
        """Save a new game, once it is sure that its agents are here and can play it."""
        for seat, name in enumerate(game.names or ()):
            if seat not in people_in(game):
                self._opponents.agent(name).check(game.raw.setup)
        return {"game": self._folder.add(game)}

    def _boards(self) -> Iterator[dict[str, str]]:
        groups = dict.fromkeys(VARIANTS, "Base games") | dict.fromkeys(EXPANSIONS, "Expansions")
        for name, variant in self._folder.boards().items():
            try:
                words = printable(load_board(variant).name)
            except ValueError:
                words = name  # Choosing it says what is wrong with it.
            yield {"name": name, "title": words, "group": groups.get(name, "Your boards")}


def _allows(check: Callable[[Board], None], board: Board) -> bool:
    try:
        check(board)
    except ValueError:
        return False
    return True


def _editors_parts(position: TableView) -> Answer:
    """Give the editor an opening to start from, and what it must know of the board."""
    setup = position.setup
    cities = setup.board.cities
    in_play = [city.area in position.snapshot["areas"] for city in cities]
    badges = sheet_of(setup).placement.badges.tolist()
    return {
        "snapshot": position.snapshot,
        "cities": [
            {"name": city.name, "site": city.site, "spaces": city.spaces, "isInPlay": is_in_play}
            for city, is_in_play in zip(cities, in_play, strict=True)
        ],
        "links": [
            {"names": [cities[a].name, cities[b].name], "at": at, "isInPlay": in_play[a] and in_play[b]}
            for (a, b), at in zip(setup.board.linked_cities(), badges, strict=True)
        ],
        "promos": setup.options.promos,
        "northFuels": north_fuels(setup),
        "hasDiscount": setup.board.rule_set.discount,
        "mostPlants": MAX_PLANTS,
    }
