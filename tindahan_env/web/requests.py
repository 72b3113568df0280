"""Read the body of a request."""

from flask import abort, request

from tindahan_env.formats.documents import parse_json, required
from tindahan_env.formats.records import Record, parse_record
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document
from tindahan_env.support.validation import whole_number


def _content(kind: str) -> bytes:
    """No form on another site can send the kinds that are asked for here."""
    if request.mimetype != kind:
        abort(415, f"Send this as {kind}.")
    return request.get_data()


def sent_bytes() -> bytes:
    request.max_content_length = limits.FILE_BYTES
    return _content("application/octet-stream")


def sent_object() -> Document:
    try:
        body = parse_json(_content("application/json"))
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise InputError("The request must be a JSON object.")
    return body


def record_and_seat(body: Document) -> tuple[Record, int]:
    record = parse_record(required(body, "record"))
    return record, whole_number("seat", required(body, "seat"), 0, record.setup.players - 1)
