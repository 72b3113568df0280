"""The routes for finished deals: files of them, one deal's frames and review, and the person's error rate."""

from flask import Flask, request

from tindahan_env.play import hints
from tindahan_env.play.error_rate import ErrorRates
from tindahan_env.play.frames import frames_of
from tindahan_env.play.saved_games import SavedGames
from tindahan_env.support.types import Document
from tindahan_env.support.validation import flag, whole_number
from tindahan_env.web.libraries import Libraries
from tindahan_env.web.requests import record_and_seat, sent_bytes, sent_object
from tindahan_env.web.tables import TOWNS, setup_document


def _listing() -> tuple[str | None, str]:
    return request.args.get("agent") or None, request.args.get("order", "file")


def route_files(app: Flask, libraries: Libraries) -> None:
    @app.post("/api/files")
    def begin_upload() -> Document:
        sent_object()
        return {"id": libraries.begin()}

    @app.post("/api/files/<name>")
    def upload(name: str) -> Document:
        libraries.extend(name, sent_bytes())
        return {}

    @app.delete("/api/files/<name>")
    def abandon_upload(name: str) -> Document:
        libraries.forget(name)
        return {}

    @app.get("/api/files/<name>")
    def page_of_deals(name: str) -> Document:
        place = request.args.get("line", type=int), request.args.get("seat", 0, type=int)
        return libraries[name].page(*_listing(), request.args.get("page", 1), *place)

    @app.get("/api/files/<name>/<int:line>")
    def one_deal(name: str, line: int) -> Document:
        return libraries[name].deal(*_listing(), line, whole_number("seat", request.args.get("seat", 0), 0))


def route_records(app: Flask, saved_games: SavedGames) -> None:
    error_rates = ErrorRates(saved_games)

    @app.post("/api/records/frames")
    def replay() -> Document:
        body = sent_object()
        record, seat = record_and_seat(body)
        names = list(TOWNS[: record.setup.players])
        if flag("own", body.get("own", False)):
            names[seat] = "You"
        frames = frames_of(record, None if flag("face_up", body.get("face_up", True)) else seat, names)
        return {**setup_document(record.setup), "seat": seat, "names": names, "frames": frames}

    @app.post("/api/records/review")
    def review_record() -> Document:
        record, seat = record_and_seat(sent_object())
        return {"verdicts": hints.verdicts(record, seat), "chances": hints.match_chances(record, seat)}

    @app.post("/api/error-rate")
    def error_rate() -> Document:
        """The page asks again for as long as deals are waiting to be judged."""
        body = sent_object()
        return error_rates.report(body.get("table"), flag("judge", body.get("judge", True)))
