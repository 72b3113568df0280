"""The web application: its guards, and the page with its menu."""

import mimetypes
from collections.abc import Callable

from flask import Flask, Response, abort, render_template, request
from werkzeug.exceptions import HTTPException

from tindahan_env.agents.external.faults import BotFault
from tindahan_env.core.cardplay.game import Option
from tindahan_env.core.games import GAMES
from tindahan_env.play import compiling
from tindahan_env.play.saved_games import Gone
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document
from tindahan_env.web.libraries import Libraries
from tindahan_env.web.record_routes import route_files, route_records
from tindahan_env.web.table_routes import route_tables
from tindahan_env.web.tables import Full, Stale, Tables

HOSTS = ("127.0.0.1", "localhost")
LARGEST_REQUEST = 16_384
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_REFUSALS: dict[type[Exception], tuple[int, str]] = {
    Stale: (409, "The table has moved on, perhaps in another tab. This is how it stands now."),
    Full: (429, f"All {limits.TABLES} tables are in use. Go back to one of them, or restart the server."),
    # The fault's own words hold the opponent's hand.
    BotFault: (502, "An opponent failed to move, so nothing has changed. The server's terminal says why."),
}


def _guard(app: Flask, complain: Callable[[str], None]) -> None:
    app.config.update(TRUSTED_HOSTS=list(HOSTS), MAX_CONTENT_LENGTH=LARGEST_REQUEST)

    @app.before_request
    def check_origin() -> None:
        own = f"http://{request.host}"  # reading the host checks it
        is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if request.headers.get("Origin", own) != own or (is_foreign and request.endpoint != "page"):
            abort(403, "Only the table's own page may ask this.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    def refuse(error: Exception) -> tuple[Document, int]:
        if isinstance(error, BotFault):
            complain(str(error))
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        status, message = _REFUSALS.get(type(error), (404 if isinstance(error, Gone) else 400, str(error)))
        return {"error": message}, status

    for kind in (HTTPException, InputError, *_REFUSALS):
        app.register_error_handler(kind, refuse)


def _option_document(option: Option) -> Document:
    return {"name": option.name, "default": option.default, "low": option.low, "high": option.high}


def make_app(
    tables: Tables, first_choice: Document, complain: Callable[[str], None], compiler: compiling.Compiling
) -> Flask:
    """`first_choice` fills in the page's form, and is shaped as the request to sit down."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
    app = Flask(__name__, template_folder="static")
    _guard(app, complain)
    route_tables(app, tables)
    route_files(app, Libraries(tables.saved_games.records))
    route_records(app, tables.saved_games)

    @app.get("/")
    def page() -> str:
        return render_template("index.html")

    @app.get("/api/menu")
    def menu() -> Document:
        games = [
            {"name": name, "players": list(game.players), "options": [*map(_option_document, game.options)]}
            for name, game in GAMES.items()
        ]
        sizes = {"largest_file": limits.FILE_BYTES, "largest_library": limits.LIBRARY_BYTES}
        labels = {opponent.name: label for label, opponent in reversed(tables.opponents.items())}
        return {"games": games, "opponents": list(tables.opponents), "labels": labels, "first": first_choice, **sizes}

    @app.get("/api/delay")
    def delay() -> Document:
        """The page asks this while it waits for another reply."""
        return {"cause": compiling.NOTICE if compiler.is_under_way else None}

    return app
