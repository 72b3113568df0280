"""The routes for finished deals: files of them, one deal's frames and review, and the person's progress."""

from dataclasses import replace
from pathlib import Path

from flask import Flask, request

from tindahan_env.formats.record_files import checked_records
from tindahan_env.play import hints
from tindahan_env.play.frames import frames_of
from tindahan_env.play.progress import Progress
from tindahan_env.play.saved_games import SavedGames
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document
from tindahan_env.support.validation import flag, whole_number
from tindahan_env.web.libraries import Libraries
from tindahan_env.web.library import LONGEST_LABEL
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
        return libraries[name].page(*_listing(), request.args.get("page", 1))

    @app.get("/api/files/<name>/<int:line>")
    def one_deal(name: str, line: int) -> Document:
        return libraries[name].deal(*_listing(), line, whole_number("seat", request.args.get("seat", 0), 0))

    @app.post("/api/records")
    def read_small_file() -> Document:
        """The deals up to the first faulty line, and what is wrong with that. For programs; the page uses `files`."""
        deals, fault = [], None
        try:
            for line, record in checked_records(Path("The file"), sent_bytes()):
                labels = [label[:LONGEST_LABEL] for label in record.extras.get("agents", ())]
                deals.append({"line": line, "labels": labels, "record": replace(record, extras={}).document()})
        except InputError as error:
            fault = str(error)
        if not deals:
            raise InputError(fault or "The file holds no records. Choose a .jsonl file with a deal on each line.")
        return {"deals": deals, "fault": fault}


def route_records(app: Flask, saved_games: SavedGames) -> None:
    progress = Progress(saved_games)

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

    @app.post("/api/progress")
    def error_rates() -> Document:
        """The page asks again for as long as deals are waiting to be judged."""
        body = sent_object()
        return progress.report(body.get("table"), flag("judge", body.get("judge", True)))
