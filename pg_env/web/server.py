"""The server of `pg-env play --browser`. Only its own page can drive it."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from flask import Flask, Response, abort, request
from pydantic import Field
from werkzeug.serving import make_server

from pg_env.agents.analysis import Review, analyse, review
from pg_env.agents.base import Agent
from pg_env.agents.specs import make_agent
from pg_env.components.fields import Part
from pg_env.components.loader import load_board
from pg_env.components.rule_sets import PROMOS
from pg_env.components.zones import zones
from pg_env.engine.options import Options
from pg_env.games.game import Game
from pg_env.render.position import games_so_far
from pg_env.support.files import validate
from pg_env.web import replay_page
from pg_env.web.folder import PERSON, YOU, Folder, StaleError, names_in, people_in
from pg_env.web.view import editor_parts, goes_on, turn, view

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 4 << 20
ANALYST, SHOWN_LINES = "champion", 4

_REQUESTS = "home, board, new, edit, show, pick, play, advance, hint, undo, review, progress, analyse, branch"
_HERE = Path(__file__).parent
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src {}; style-src {}; style-src-attr 'unsafe-inline'; connect-src 'self'; "
    "img-src 'self'; frame-src 'self'; frame-ancestors 'self'; base-uri 'none'; form-action 'none'"
)


class Seat(Part):
    """Who plays a seat: an agent from the server's list, or else a person."""

    agent: str | None = None
    person: Annotated[str, Field(max_length=40)] = ""

    @property
    def name(self) -> str:
        person = self.person.strip() or YOU
        return person + PERSON * (person != YOU) if self.agent is None else self.agent


class Asked(Part):
    """The fields of a request."""

    game: str = ""
    version: str = ""
    seat: int | None = None
    move: int = 0
    moves: Annotated[list[str], Field(max_length=200)] = Field(default_factory=list)
    board: str = ""
    seats: Annotated[list[Seat], Field(max_length=6)] = Field(default_factory=list)
    options: dict[str, Any] = Field(default_factory=dict)
    seed: int | None = None
    snapshot: dict[str, Any] | None = None


class Server:
    """Each method in `_REQUESTS` answers the requests to `/api/` and its name."""

    def __init__(
        self, folder: Folder, agents: Mapping[str, Any], adviser: Agent | None, form: dict[str, Any]
    ) -> None:
        """Take the agents by their names in records, the one that gives hints, and the set-up to suggest."""
        self._folder, self._agents, self._adviser, self._form = folder, agents, adviser, form
        self._made, self._thinking, self._reviewing = cache(make_agent), threading.Lock(), threading.Lock()
        self._reviews: dict[object, Review] = {}
        self._progress: dict[str, tuple[int, ...]] = {}

    def home(self, asked: Asked) -> dict[str, Any]:
        choices = {"boards": [*self._folder.boards()], "agents": [*self._agents], "form": self._form}
        return choices | self._folder.listing()

    def board(self, asked: Asked) -> dict[str, Any]:
        board = load_board(self._folder.board(asked.board))
        return {
            "zones": {players: zones(board, int(players)) for players in board.players},
            "promos": PROMOS if board.rule_set.has_promos else [],
            "startingCities": board.rule_set.has_starting_cities,
        }

    def new(self, asked: Asked) -> dict[str, Any]:
        game = self._made_up(asked)
        for seat in asked.seats:
            if seat.agent is not None:
                self._agent(seat.agent).check(game.raw.setup)
        return {"game": self._folder.add(game)}

    def edit(self, asked: Asked) -> dict[str, Any]:
        """Show the editor's position, or refuse it with what is impossible in it."""
        game = self._made_up(asked)
        return view(game) | editor_parts(game)

    def show(self, asked: Asked) -> dict[str, Any]:
        return view(self._folder.load(asked.game), asked.seat)

    def pick(self, asked: Asked) -> dict[str, Any]:
        return turn(self._at_a_person(self._folder.load(asked.game, asked.version)), asked.moves)

    def play(self, asked: Asked) -> dict[str, Any]:
        with self._folder.changing(asked.game, asked.version) as game:
            turn(self._at_a_person(game), asked.moves)
            before = game.snapshot()
            for move in asked.moves:
                game.play(move)
                if not goes_on(before, game):  # A card that is drawn can cut a turn short.
                    break
        return view(game, asked.seat)

    def advance(self, asked: Asked) -> dict[str, Any]:
        """Let an agent take its turn."""
        game = self._folder.load(asked.game, asked.version)
        if game.to_move is None or game.to_move in people_in(game) or not game.names:
            raise ValueError("it is not an agent's turn")
        moves = self._turn_of(self._agent(game.names[game.to_move]), game)
        with self._folder.changing(asked.game, asked.version) as game:
            for move in moves:
                game.play(move)
        return view(game, asked.seat)

    def hint(self, asked: Asked) -> dict[str, Any]:
        game = self._at_a_person(self._folder.load(asked.game, asked.version))
        if self._adviser:
            lines = [{"moves": self._turn_of(self._adviser, game), "adviser": self._adviser.name}]
        else:
            lines = self._analysed(game)
        with self._folder.changing(asked.game, asked.version) as game:
            game.aids["hints"][game.raw.seat] += 1
        return {"lines": lines, **game.aids}

    def undo(self, asked: Asked) -> dict[str, Any]:
        """Take back the last turn of a person, and whatever the agents did after it."""
        with self._folder.changing(asked.game, asked.version) as game:
            people, start, before = people_in(game), None, None
            for earlier in games_so_far(game)[:-1]:
                if before is None or not goes_on(before, earlier):
                    before = earlier.snapshot()
                    start = earlier if earlier.to_move in people else start
            if start is None or game.to_move is None:
                raise ValueError("the game is over" if start else "there is no move of a person to take back")
            game.aids["undos"][start.raw.seat] += 1
            game.raw = start.raw
        return view(game, asked.seat)

    def review(self, asked: Asked) -> dict[str, Any]:
        """Judge every move of a finished game, for its page to show."""
        game, name = self._finished(asked.game), asked.game
        with self._reviewing:
            if (key := _key(game)) not in self._reviews:
                self._reviews[key] = review(
                    game, ANALYST, progress=lambda *done: self._progress.update({name: done})
                )
        return {}

    def progress(self, asked: Asked) -> dict[str, Any]:
        return {"progress": self._progress.get(asked.game)}

    def analyse(self, asked: Asked) -> dict[str, Any]:
        """List the best moves in the editor's position, or in one of a finished game."""
        game = self._earlier(asked) if asked.game else self._made_up(asked)
        return {"lines": self._analysed(game), "seat": game.to_move, "decision": game.snapshot()["decision"]}

    def branch(self, asked: Asked) -> dict[str, Any]:
        """Begin another game from a position of a finished one. For each person that counts as an undo."""
        game = self._earlier(asked)
        game.aids = self._folder.load(asked.game).aids
        for seat in people_in(game):
            game.aids["undos"][seat] += 1
        return {"game": self._folder.add(game)}

    def page_of(self, name: str) -> str:
        """Write the replay page of a finished game, with its review if that is done."""
        game = self._finished(name)
        found = self._reviews.get(_key(game))
        game.names = names_in(game)
        return replay_page(game, found, ANALYST)

    def _finished(self, name: str) -> Game:
        if (game := self._folder.load(name)).to_move is not None:
            raise ValueError("a game can be reviewed once it is over")
        return game

    def _earlier(self, asked: Asked) -> Game:
        *games, _ = games_so_far(self._finished(asked.game))
        if not 0 <= asked.move < len(games):
            raise ValueError("go to a position before the end of the game first")
        return games[asked.move]

    def _analysed(self, game: Game) -> list[dict[str, Any]]:
        """The page plays whole turns, so each line goes on as its playouts would."""
        with self._thinking:
            lines = analyse(game, policy=ANALYST)
        different: dict[tuple[str, ...], dict[str, Any]] = {}
        for line in lines:
            moves = self._turn_of(self._made(ANALYST), game.determinize(0), line["moves"])
            different.setdefault(tuple(sorted(moves)), line | {"moves": moves})
        return [*different.values()][:SHOWN_LINES]

    def _made_up(self, asked: Asked) -> Game:
        board, options = self._folder.board(asked.board), asked.options
        for name in options.keys() - vars(Options()).keys():
            raise ValueError(f"unknown option {name!r:.80}")
        if asked.snapshot is None:
            game = Game(board, len(asked.seats), seed=asked.seed, **options)
        else:
            game = Game.from_snapshot(asked.snapshot, board, seed=asked.seed, **options)
        game.names = [seat.name for seat in asked.seats]
        return game

    def _agent(self, name: str) -> Agent:
        if name not in self._agents:
            raise ValueError(f"there is no agent {name!r:.200} here: name it after pg-env play --browser")
        return self._made(self._agents[name])

    def _at_a_person(self, game: Game) -> Game:
        if game.to_move not in people_in(game):
            raise ValueError("it is not a person's turn")
        return game

    def _turn_of(self, agent: Agent, game: Game, begun: Sequence[str] = ()) -> list[str]:
        before, moves = game.snapshot(), list[str]()
        with self._thinking:
            while not moves or goes_on(before, game):
                moves.append(begun[len(moves)] if len(moves) < len(begun) else agent.choose(game))
                game.play(moves[-1])
        return moves


def _key(game: Game) -> object:
    return game.raw.setup, repr(game.deal()), tuple(game.raw.moves())


def make_app(server: Server, folder: Folder) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=[HOST, "localhost"])
    files = {file.name: file for file in _HERE.iterdir() if file.suffix in _TYPES}

    @app.before_request
    def refuse_other_sites() -> None:
        # Reading the host checks it, which stops a site whose name is made to lead to this machine.
        if request.headers.get("Origin") != f"http://{request.host}" and request.method not in (
            "GET",
            "HEAD",
        ):
            abort(403)
        if (
            request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
            and request.path != "/"
        ):
            abort(403)

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", _POLICY.format("'self'", "'self'"))
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(ValueError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> tuple[dict[str, str], int]:
        return {"problem": str(error)}, 409 if isinstance(error, StaleError) else 400

    @app.get("/")
    def page() -> bytes:
        return (_HERE / "play.html").read_bytes()

    @app.get("/<name>")
    def source(name: str) -> Response:
        file = files.get(name) or abort(404)
        return Response(file.read_bytes(), mimetype=_TYPES[file.suffix])

    @app.get("/review")
    def replay() -> tuple[str, dict[str, str]]:
        nonce = secrets.token_hex(16)
        html = server.page_of(request.args.get("game", "")).replace("<script>", f'<script nonce="{nonce}">')
        return html, {"Content-Security-Policy": _POLICY.format(f"'nonce-{nonce}'", "'unsafe-inline'")}

    @app.post("/api/upload")
    def upload() -> dict[str, str]:
        return {"board": folder.add_board(request.get_data())}

    @app.post(f"/api/<any({_REQUESTS}):name>")
    def answer(name: str) -> dict[str, Any]:
        return getattr(server, name)(validate(Asked, request.get_json()))

    return app


def serve(app: Flask, port: int) -> None:
    """Open the page in the user's browser, and answer it until Ctrl-C."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise ValueError(f"cannot use port {port}: {error.strerror}. Choose another with --port") from None
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with listener:
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())
        print(f"Play at {address} and press Ctrl-C here to stop. Every move is saved.", flush=True)
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
