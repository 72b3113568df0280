"""The web application: its guards, and the page with its menu."""

import mimetypes
from collections.abc import Callable

from flask import Flask, Response, abort, render_template, request
from werkzeug.exceptions import HTTPException

from tindahan_env.agents.external.faults import BotFault
from tindahan_env.core.games import GAMES
from tindahan_env.play import compiling
from tindahan_env.play.saved_games import Gone
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document
from tindahan_env.web.libraries import Libraries
from tindahan_env.web.record_routes import route_files, route_records
from tindahan_env.web.table_routes import route_tables
from tindahan_env.web.tables import Tables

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

    @app.errorhandler(HTTPException)
    def refuse_request(error: HTTPException) -> tuple[Document, int]:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(InputError)
    def refuse_input(error: InputError) -> tuple[Document, int]:
        return {"error": str(error)}, 404 if isinstance(error, Gone) else 400

    @app.errorhandler(BotFault)
    def hide_fault(fault: BotFault) -> tuple[Document, int]:
        complain(str(fault))  # its words hold the opponent's hand
        return {"error": "An opponent failed to move, so nothing has changed. The server's terminal says why."}, 502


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
        games = [{"name": name, "players": [*game.players], "options": game.options} for name, game in GAMES.items()]
        sizes = {"largest_file": limits.FILE_BYTES, "largest_library": limits.LIBRARY_BYTES}
        labels = {opponent.name: label for label, opponent in reversed(tables.opponents.items())}
        return {"games": games, "opponents": list(tables.opponents), "labels": labels, "first": first_choice, **sizes}

    @app.get("/api/delay")
    def delay() -> Document:
        """The page asks this while it waits for another reply."""
        return {"cause": compiling.NOTICE if compiler.is_under_way else None}

    return app
