"""The web application: its guards, and a route for each thing that the page asks."""

import json
import mimetypes
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, render_template, request
from werkzeug.exceptions import HTTPException

from tindahan_env.agents.faults import BotFault
from tindahan_env.core.cardplay.game import Option
from tindahan_env.core.games import GAMES
from tindahan_env.core.setup import Setup
from tindahan_env.formats.documents import parse_json, required, required_list
from tindahan_env.formats.record_files import checked_records
from tindahan_env.formats.records import Record, parse_record
from tindahan_env.play import hints
from tindahan_env.play.frames import frames_of
from tindahan_env.play.game_in_progress import GameInProgress
from tindahan_env.play.opponents import Opponent
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document
from tindahan_env.support.validation import flag, one_of, whole_number
from tindahan_env.web.tables import TOWNS, Full, Gone, Stale, Tables, setup_document

HOSTS = ("127.0.0.1", "localhost")
LARGEST_REQUEST = 16_384
_LONGEST_LABEL = 80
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
    Gone: (404, "That table is closed, or the server was restarted. Start a new game."),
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
        status, message = _REFUSALS.get(type(error), (400, str(error)))
        return {"error": message}, status

    for kind in (HTTPException, InputError, *_REFUSALS):
        app.register_error_handler(kind, refuse)


def _content(kind: str) -> bytes:
    """No form on another site can send the kinds that are asked for here."""
    if request.mimetype != kind:
        abort(415, f"Send this as {kind}.")
    return request.get_data()


def _body() -> Document:
    try:
        body = parse_json(_content("application/json"))
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise InputError("The request must be a JSON object.")
    return body


def _record_and_seat(body: Document) -> tuple[Record, int]:
    record = parse_record(required(body, "record"))
    return record, whole_number("seat", required(body, "seat"), 0, record.setup.players - 1)


def _option_document(option: Option) -> Document:
    return {"name": option.name, "default": option.default, "low": option.low, "high": option.high}


def _route_tables(app: Flask, tables: Tables, opponents: dict[str, Opponent]) -> None:
    @app.post("/api/tables")
    def sit_down() -> Document:
        body = _body()
        asked = required(body, "game"), required(body, "players"), body.get("rules"), body.get("match", False)
        chosen = [opponents[one_of("opponent", label, opponents)] for label in required_list(body, "opponents")]
        return tables.open(Setup.checked(*asked), required(body, "seat"), chosen).state(None)

    @app.get("/api/tables/<name>")
    def state(name: str) -> Document:
        return tables[name].state()

    @app.delete("/api/tables/<name>")
    def leave(name: str) -> Document:
        tables.close(name)
        return {}

    @app.post("/api/tables/<name>/<any(move, undo, next):step>")
    def change(name: str, step: str) -> Document:
        body = _body()
        steps: dict[str, Any] = {
            "move": lambda ongoing: ongoing.play(required(body, "move")),
            "undo": GameInProgress.undo,
            "next": GameInProgress.next_deal,
        }
        return tables[name].change(required(body, "turn"), steps[step])

    @app.post("/api/tables/<name>/hint")
    def hint(name: str) -> Document:
        return tables[name].hint(required(_body(), "turn"))

    @app.post("/api/tables/<name>/review")
    def review(name: str) -> Document:
        return tables[name].review(required(_body(), "turn"))

    @app.get("/api/tables/<name>/record")
    def record(name: str) -> Response:
        return Response(
            json.dumps(tables[name].record(request.args.get("turn", type=int))) + "\n", mimetype="application/jsonl"
        )


def _route_records(app: Flask) -> None:
    @app.post("/api/records")
    def read_file() -> Document:
        """The deals up to the first faulty line, and what is wrong with that."""
        request.max_content_length = limits.FILE_BYTES
        deals, fault = [], None
        try:
            for line, record in checked_records(Path("The file"), _content("application/octet-stream")):
                labels = [label[:_LONGEST_LABEL] for label in record.extras.get("agents", ())]
                deals.append({"line": line, "labels": labels, "record": replace(record, extras={}).document()})
        except InputError as error:
            fault = str(error)
        if not deals:
            raise InputError(fault or "The file holds no records. Choose a .jsonl file with a deal on each line.")
        return {"deals": deals, "fault": fault}

    @app.post("/api/records/frames")
    def replay() -> Document:
        body = _body()
        record, seat = _record_and_seat(body)
        names = list(TOWNS[: record.setup.players])
        if flag("own", body.get("own", False)):
            names[seat] = "You"
        frames = frames_of(record, None if flag("face_up", body.get("face_up", True)) else seat, names)
        return {**setup_document(record.setup), "seat": seat, "names": names, "frames": frames}

    @app.post("/api/records/review")
    def review_record() -> Document:
        return {"verdicts": hints.verdicts(*_record_and_seat(_body()))}


def make_app(
    opponents: Sequence[Opponent], first_choice: Document, tables: Tables, complain: Callable[[str], None]
) -> Flask:
    """`first_choice` fills in the page's form, and is shaped as the request to sit down."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text
    app = Flask(__name__, template_folder="static")
    _guard(app, complain)
    by_label = {opponent.label: opponent for opponent in opponents}
    _route_tables(app, tables, by_label)
    _route_records(app)

    @app.get("/")
    def page() -> str:
        return render_template("index.html")

    @app.get("/api/menu")
    def menu() -> Document:
        games = [
            {"name": name, "players": list(game.players), "options": [*map(_option_document, game.options)]}
            for name, game in GAMES.items()
        ]
        return {"games": games, "opponents": list(by_label), "first": first_choice, "largest_file": limits.FILE_BYTES}

    return app
