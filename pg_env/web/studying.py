"""The requests of a review, and the analysis of the editor's position."""

import threading

from pg_env.agents.analysis import Review, review
from pg_env.games.events import events_of
from pg_env.games.game import Game
from pg_env.render.position import games_so_far
from pg_env.web import lines
from pg_env.web.asked import Answer, Asked
from pg_env.web.folder import Folder
from pg_env.web.lobby import Lobby
from pg_env.web.opponents import Opponents
from pg_env.web.panel import ending_of
from pg_env.web.picking import Picking, play_turn, whole_turns
from pg_env.web.players import people_in, players_in, recorded_names
from pg_env.web.replay import analysis_of, record_of
from pg_env.web.table import frame_of, pieces_placed
from pg_env.web.table_view import TableView


class Studying:
    """It shows only games that are over, since a review tells of the deck and of hidden money."""

    def __init__(self, folder: Folder, opponents: Opponents, lobby: Lobby) -> None:
        self._folder = folder
        self._opponents = opponents
        self._lobby = lobby
        self._reviewing = threading.Lock()
        self._reviews: dict[object, Review] = {}
        self.progress: dict[str, tuple[int, int]] = {}  # of each game that is being judged

    def replay(self, asked: Asked) -> Answer:
        return record_of(self._finished(asked.game))

    def review(self, asked: Asked) -> Answer:
        """Judge every turn of a game."""
        game = self._finished(asked.game)
        key = game.raw.setup, game.raw.start, repr(game.deal()), tuple(game.raw.moves())

        def note(done: int, turns: int) -> None:
            self.progress[asked.game] = done, turns

        with self._reviewing:
            if key not in self._reviews:
                self._reviews[key] = review(game, lines.ANALYST, progress=note)
                self.progress.pop(asked.game, None)
        return analysis_of(games_so_far(game), self._reviews[key], lines.ANALYST)

    def analyse(self, asked: Asked) -> Answer:
        """List the best turns in a position of a review, or in the editor's."""
        game = self._position(asked) if asked.game else self._lobby.made_up(asked)
        if game.to_move is None:
            raise ValueError("the game is over, so there is no move to judge")
        played = self._played(asked) if asked.game and not asked.is_tried else []
        with self._opponents.thinking:
            best = lines.best_lines(game, played)
        return {"heading": f"The chance that {players_in(game)[game.to_move].name} wins", "lines": best}

    def try_line(self, asked: Asked) -> Answer:
        """Show where a line leads, with the turn of whoever is then to move."""
        game = self._position(asked)
        position = TableView(game, replay=True)
        return {
            "toMove": game.to_move,
            "frame": frame_of(position),
            "newPieces": pieces_placed(position.setup, events_of(game.raw, asked.move + 1)),
            "turn": None if game.to_move is None else Picking(game).describe(),
            "ending": str(ending_of(position)),
        }

    def try_picks(self, asked: Asked) -> Answer:
        return Picking(self._unfinished(asked), asked.moves).describe()

    def try_turn(self, asked: Asked) -> Answer:
        """Say which of a turn's moves would be played."""
        return {"played": play_turn(self._unfinished(asked), asked.moves)}

    def branch(self, asked: Asked) -> Answer:
        """Begin another game at a position of this one. For each person that counts as an undo."""
        game = self._unfinished(asked)
        game.names = recorded_names(asked.seats)
        if not people_in(game):
            raise ValueError("give a seat to a person")
        game.aids = self._folder.load(asked.game).aids
        for seat in people_in(game):
            game.aids["undos"][seat] += 1
        return self._lobby.keep(game)

    def _finished(self, name: str) -> Game:
        game = self._folder.load(name)
        if game.to_move is not None:
            raise ValueError("a game can be reviewed once it is over")
        return game

    def _position(self, asked: Asked) -> Game:
        """Return the game after so many of its own moves, and then those of the line that is being tried."""
        games = games_so_far(self._finished(asked.game))[:-1]
        if not 0 <= asked.move < len(games):
            raise ValueError("go to a position before the end of the game first")
        game = games[asked.move]
        for move in asked.line:
            game.play(move)
        return game

    def _unfinished(self, asked: Asked) -> Game:
        game = self._position(asked)
        if game.to_move is None:
            raise ValueError("the game is over")
        return game

    def _played(self, asked: Asked) -> list[str]:
        """Return what was played from a position to the end of its turn."""
        game = self._finished(asked.game)
        ends = (turn.number + len(turn.moves) for turn in whole_turns(game))
        end = next(end for end in ends if end > asked.move)
        return [text for _, text in game.history()[asked.move : end]]
