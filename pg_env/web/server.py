"""The server of `pg-env play --browser`. Only its own page can drive it."""

import logging
import socket
import threading
import webbrowser
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.serving import make_server

from pg_env.agents.base import Agent
from pg_env.support.files import validate
from pg_env.web.asked import Answer, Asked
from pg_env.web.compiling import Compiling
from pg_env.web.folder import Folder, StaleError
from pg_env.web.lobby import FieldError, Lobby
from pg_env.web.opponents import Opponents
from pg_env.web.page import STATIC, served_page
from pg_env.web.playing import Playing
from pg_env.web.studying import Studying
from pg_env.web.view import view

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 4 << 20

_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "
    "connect-src 'self'; img-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
)


class Server:
    """It answers a request to `/api/NAME` with the method of that name."""

    def __init__(
        self,
        folder: Folder,
        opponents: Opponents,
        adviser: Agent | None,
        form: dict[str, Any],
        is_given: bool,
    ) -> None:
        """Take the agent that gives hints, the set-up to suggest, and whether flags chose any of that."""
        self.folder = folder
        self._form = form
        self._compiling = Compiling()
        self._lobby = lobby = Lobby(folder, opponents, form, is_given)
        self._studying = studying = Studying(folder, opponents, lobby)
        playing = Playing(folder, opponents, adviser)
        methods = [
            *(lobby.home, lobby.board, lobby.saved, lobby.new, lobby.again, lobby.delete, lobby.edit),
            *(playing.show, playing.pick, playing.play, playing.advance, playing.hint, playing.undo),
            *(studying.replay, studying.review, studying.analyse, studying.branch),
            *(studying.try_line, studying.try_picks, studying.try_turn),
            self.status,
        ]
        self.answers: dict[str, Callable[[Asked], Answer]] = {method.__name__: method for method in methods}

    def status(self, asked: Asked) -> Answer:
        """Say what a request that takes long is waiting for."""
        return {**self._compiling.status(), "progress": self._studying.progress.get(asked.game)}

    def prepare(self) -> None:
        """Start compiling what the suggested game needs, while a person looks at the first page."""
        self._compiling.prepare(lambda: view(self._lobby.made_up(validate(Asked, self._form))))


def make_app(server: Server) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=[HOST, "localhost"])
    app.before_request(_refuse_other_sites)
    app.after_request(_confine)
    app.register_error_handler(ValueError, _refuse)
    app.register_error_handler(OSError, _refuse)
    files = {file.name: file for file in STATIC.iterdir() if file.suffix in _TYPES}

    @app.get("/")
    def page() -> str:
        return served_page()

    @app.get("/<name>")
    def source(name: str) -> Response:
        file = files.get(name) or abort(404)
        return Response(file.read_bytes(), mimetype=_TYPES[file.suffix])

    @app.post("/api/upload")
    def upload() -> Answer:
        return {"board": server.folder.add_board(request.get_data(), request.args.get("name", ""))}

    @app.post("/api/<name>")
    def answer(name: str) -> Answer:
        method = server.answers.get(name) or abort(404)
        return method(validate(Asked, request.get_json()))

    return app


def _refuse_other_sites() -> None:
    # Reading the host checks it, which stops a site whose name is made to lead to this machine.
    is_own_origin = request.headers.get("Origin") == f"http://{request.host}"
    if not is_own_origin and request.method not in ("GET", "HEAD"):
        abort(403)
    is_own_site = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    if not is_own_site and request.path != "/":
        abort(403)


def _confine(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers["Cache-Control"] = "no-store"
    return response


def _refuse(error: Exception) -> tuple[Answer, int]:
    field = error.field if isinstance(error, FieldError) else None
    return {"problem": str(error), "field": field}, 409 if isinstance(error, StaleError) else 400


def serve(server: Server, port: int) -> None:
    """Open the page in the user's browser, and answer it until Ctrl-C."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise ValueError(f"cannot use port {port}: {error.strerror}. Choose another with --port") from None
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with listener:
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        http = make_server(HOST, port, make_app(server), threaded=True, fd=listener.fileno())
        print(f"Play at {address} and press Ctrl-C here to stop. Every move is saved.", flush=True)
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.prepare()
        http.serve_forever()
