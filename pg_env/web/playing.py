"""The requests of a game in progress. Each names the moment of the game for which it was made."""

from pg_env.agents.base import Agent
from pg_env.games.game import Game
from pg_env.web.asked import Answer, Asked
from pg_env.web.folder import Folder, StaleError, version_of
from pg_env.web.lines import best_lines, line_of
from pg_env.web.opponents import Opponents, title_of
from pg_env.web.picking import Picking, play_turn, whole_turns
from pg_env.web.players import people_in
from pg_env.web.view import aids_of, view


class Playing:
    def __init__(self, folder: Folder, opponents: Opponents, adviser: Agent | None) -> None:
        """With no adviser, hints come from an analysis."""
        self._folder = folder
        self._opponents = opponents
        self._adviser = adviser

    def show(self, asked: Asked) -> Answer:
        return view(self._folder.load(asked.game), asked.seat)

    def pick(self, asked: Asked) -> Answer:
        return Picking(_at_a_person(self._folder.load(asked.game, asked.version)), asked.moves).describe()

    def play(self, asked: Asked) -> Answer:
        with self._folder.changing(asked.game, asked.version) as game:
            play_turn(_at_a_person(game), asked.moves)
        return view(game, asked.seat)

    def advance(self, asked: Asked) -> Answer:
        """Let an agent take its turn. The folder is not locked while it thinks."""
        game = self._folder.load(asked.game, asked.version)
        if game.to_move is None or game.to_move in people_in(game) or not game.names:
            raise ValueError("it is not an agent's turn")
        moves = self._opponents.turn_of(self._opponents.agent(game.names[game.to_move]), game)
        with self._folder.changing(asked.game, asked.version) as game:
            for move in moves:
                game.play(move)
        return view(game, asked.seat)

    def hint(self, asked: Asked) -> Answer:
        game = _at_a_person(self._folder.load(asked.game, asked.version))
        if self._adviser:
            heading = f"Hint: what {title_of(self._adviser.name)} would do"
            lines = [line_of(game, self._opponents.turn_of(self._adviser, game))]
        else:
            heading = "Hint: your chance of winning after each"
            with self._opponents.thinking:
                lines = best_lines(game)
        with self._folder.changing(asked.game, asked.version) as game:
            game.aids["hints"][game.raw.seat] += 1
        return {"heading": heading, "lines": lines, "aids": aids_of(game)}

    def undo(self, asked: Asked) -> Answer:
        """Take back the last turn of a person, and whatever the agents did after it.

        The agents may have moved since the request was made, but no person may.
        """
        with self._folder.changing(asked.game, None) as game:
            turns = [turn for turn in whole_turns(game) if turn.position.seat in people_in(game)]
            if not turns:
                raise ValueError("there is no move of a person to take back")
            last = turns[-1]
            since = range(last.number + len(last.moves), game.raw.decisions + 1)
            if asked.version not in [version_of(game, moves) for moves in since]:
                raise StaleError
            if game.to_move is None:
                raise ValueError("the game is over")
            game.aids["undos"][last.position.seat] += 1
            game.raw = last.position
        return view(game, asked.seat)


def _at_a_person(game: Game) -> Game:
    if game.to_move not in people_in(game):
        raise ValueError("it is not a person's turn")
    return game
