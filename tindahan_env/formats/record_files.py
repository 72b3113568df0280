"""Stream a `.jsonl` file of records, checking each against the rules, or add a record to one."""

import io
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from tindahan_env.formats.documents import parse_json
from tindahan_env.formats.records import AT_ONCE, BadRecord, Record, parse_record, replayed
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.files import check_writable, decoded
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import Document


def numbered_lines(raw: "io.BufferedReader[Any]") -> Iterator[tuple[int, str]]:
    """Those that are not blank."""
    text = decoded(raw, errors="surrogateescape")
    lines = enumerate(iter(lambda: text.readline(limits.FILE_BYTES + 1), ""), 1)
    return ((number, line) for number, line in lines if _content(line) or len(line) > limits.FILE_BYTES)


def _lines(path: Path, content: bytes | None) -> Iterator[tuple[int, str]]:
    try:
        with path.open("rb") if content is None else io.BufferedReader(io.BytesIO(content)) as raw:
            yield from numbered_lines(raw)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}. Check the path.") from None


def _content(line: str) -> str:
    return line.lstrip("\ufeff").strip()  # files that were joined have marks in the middle


def parse_line(line: str) -> Any:
    if len(line.rstrip("\n").encode(errors="replace")) > limits.FILE_BYTES:
        raise InputError(f"it is over {limits.FILE_BYTES:,} bytes long. A record file has one deal a line.")
    text = _content(line)
    if text.startswith("["):
        raise InputError("it starts a JSON list. A record file has one deal a line, with no brackets around them all.")
    try:
        text.encode()
        return parse_json(text, is_typed=True)
    except InputError:
        raise
    except UnicodeError:
        raise InputError("it is not UTF-8 text. Save the file as UTF-8.") from None
    except ValueError as error:
        if line.endswith("\n") or not text.startswith("{"):
            raise InputError(
                f"it is not one JSON record ({getattr(error, 'msg', error)}): {brief(text, 40)}."
            ) from None
        moves = text.partition('"moves"')[2].partition("]")[0].count('"') // 2
        raise InputError(f"it is cut off after move {moves}. Remove the line, or write the file again.") from None


def _first_fault(held: list[tuple[int, Record]]) -> tuple[int, str] | None:
    groups = defaultdict(list)
    for line, record in held:
        groups[repr(record.setup)].append((line, record))
    faults = []
    for group in groups.values():
        try:
            replayed([record for _, record in group])
        except BadRecord as error:
            faults.append((group[error.index][0], f", {error}"))
    return min(faults, default=None)


def sound_records(path: Path) -> tuple[list[Record], int]:
    """The records that follow the rules, and how many lines do not."""
    lines, held = list(_lines(path, None)), []
    for number, line in lines:
        with suppress(InputError):
            held.append((number, parse_record(parse_line(line))))
    while fault := _first_fault(held):
        held = [entry for entry in held if entry[0] != fault[0]]
    return [record for _, record in held], len(lines) - len(held)


def checked_records(path: Path, content: bytes | None = None) -> Iterator[tuple[int, Record]]:
    """Each record with its line number. All that come before a faulty one are given before it raises.

    Given the file's `content`, this opens nothing, and `path` only names it in messages.
    """
    lines = _lines(path, content)
    while True:
        held, fault = [], None
        for number, line in lines:
            try:
                record = parse_record(parse_line(line))
            except InputError as error:
                fault = number, f"{',' if str(error).startswith('move') else ':'} {error}"
                break
            held.append((number, record))
            if len(held) == AT_ONCE:
                break
        fault = _first_fault(held) or fault
        yield from (entry for entry in held if fault is None or entry[0] < fault[0])
        if fault:
            raise InputError(f"{path}, line {fault[0]}{fault[1]}")
        if len(held) < AT_ONCE:
            return


class _Shown(Document):
    """A dict that a notebook shows as a deal."""

    def _repr_html_(self) -> str:
        return str(import_module("tindahan_env.render.markup").record_html(parse_record(self)))  # a layer above ours


def read_records(path: str | os.PathLike[str]) -> Iterator[Document]:
    """The records of a file as dicts in their standard spelling, one at a time, each checked against the rules."""
    return (_Shown(record.document()) for _, record in checked_records(read_path("The file of records", path)))


def check_appendable(path: Path) -> None:
    """Refuse now a file in which an added record would be lost, or which is not one of records."""
    if not path.is_file():
        check_writable(path)
        return
    try:
        for _ in checked_records(path):
            pass
    except InputError as error:
        if not sound_records(path)[0]:  # a damaged line among sound ones costs only its own deal
            raise InputError(f"{error} Deals are added only to a file of records: name another.") from None
    with decoded(path.open("rb")) as text:
        if not text.encoding.startswith("utf-8"):
            raise InputError(
                f"{path} is {text.encoding.upper()}, and records are added as UTF-8. Save it as UTF-8, or name another."
            )
    if not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another place.")


def append_record(path: Path, record: Record) -> None:
    """Add a whole line or nothing, in one write, so that several tables can share a file."""
    line = json.dumps(record.document(), separators=(",", ":")).encode() + b"\n"
    try:
        if path.exists() and not path.is_file():  # a pipe or a device
            path.write_bytes(line)
            return
        with path.open("a+b", buffering=0) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            if file.read(1) not in (b"", b"\n"):
                line = b"\n" + line
            if (written := file.write(line)) < len(line):
                file.truncate(file.tell() - written)
                raise OSError(0, "there is no room")
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
