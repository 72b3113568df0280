"""Read users' text, and write files so that a reader, or a crash, never meets half of one."""

import hashlib
import io
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from tindahan_env.support.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends well, and vanishes otherwise."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def write_json(path: Path, document: object) -> None:
    write_atomically(path, json.dumps(document, indent=2) + "\n")


def check_writable(path: Path) -> None:
    """Refuse now what `replacing` would refuse after the work is done."""
    if not path.is_fifo():  # opening and closing a pipe would end its reader
        with suppress(InterruptedError), replacing(path):
            raise InterruptedError


def sha256(path: os.PathLike[str]) -> str:
    with open(path, "rb") as file:  # noqa: PTH123
        return hashlib.file_digest(file, "sha256").hexdigest()


def decoded(raw: "io.BufferedReader[Any]", errors: str = "strict") -> io.TextIOWrapper:
    """A user's file as text. It may be UTF-8, with a byte-order mark or without, or UTF-16 as PowerShell writes it."""
    return io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), errors)
