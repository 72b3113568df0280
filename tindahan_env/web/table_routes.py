"""The routes for playing."""

import json
from typing import Any

from flask import Flask, Response, request

from tindahan_env.core.setup import Setup
from tindahan_env.formats.documents import required, required_list
from tindahan_env.support.types import Document
from tindahan_env.support.validation import flag, one_of
from tindahan_env.web.requests import record_and_seat, sent_object
from tindahan_env.web.tables import Tables


def route_tables(app: Flask, tables: Tables) -> None:
    @app.get("/api/tables")
    def unfinished() -> Document:
        games, faults = tables.saved_games.unfinished()
        listed = [
            {"id": name, "title": game.title, "standing": game.standing, "saved_at": game.saved_at}
            for name, game in games.items()
        ]
        return {"games": listed, "faults": faults}

    @app.post("/api/tables")
    def sit_down() -> Document:
        body, offered = sent_object(), tables.opponents
        asked = required(body, "game"), required(body, "players"), body.get("rules"), body.get("match", False)
        chosen = [offered[one_of("opponent", label, offered)] for label in required_list(body, "opponents")]
        is_guided = flag("guided", body.get("guided", False))
        return tables.open(Setup.checked(*asked), required(body, "seat"), chosen, is_guided).state(None)

    @app.post("/api/practice")
    def try_again() -> Document:
        body = sent_object()
        return tables.practise(*record_and_seat(body), body.get("index")).state()

    @app.get("/api/tables/<name>")
    def state(name: str) -> Document:
        return tables[name].state()

    @app.delete("/api/tables/<name>")
    def discard(name: str) -> Document:
        tables.close(name)
        return {}

    @app.post("/api/tables/<name>/<any(move, undo, next):step>")
    def change(name: str, step: str) -> Document:
        body = sent_object()
        steps: dict[str, Any] = {
            "move": lambda ongoing: ongoing.play(required(body, "move")),
            "undo": lambda ongoing: ongoing.undo(),
            "next": lambda ongoing: ongoing.next_deal(),
        }
        return tables[name].change(required(body, "turn"), steps[step])

    @app.post("/api/tables/<name>/hint")
    def hint(name: str) -> Document:
        return tables[name].hint(required(sent_object(), "turn"))

    @app.get("/api/tables/<name>/records")
    def download(name: str) -> Response:
        records = tables[name].records(request.args.get("turn", type=int))
        return Response("".join(json.dumps(one.document()) + "\n" for one in records), mimetype="application/jsonl")
