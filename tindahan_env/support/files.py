"""Read users' text, and write files so that a reader, or a crash, never meets half of one."""

import glob
import hashlib
import io
import json
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

from tindahan_env.support.errors import InputError

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)  # seconds between tries to replace a file that another program holds open
_postponed: ContextVar["list[CannotWrite] | None"] = ContextVar("postponed", default=None)


class CannotWrite(InputError):
    """A file could not be written, and any earlier one of that name is as it was."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_held = isinstance(error, PermissionError) and sys.platform == "win32"
        fix = "Close any program that has it open, or choose another place." if is_held else "Choose another place."
        raise CannotWrite(f"Cannot write {path}: {error.strerror or error}. {fix}") from None


def _lock(file: BinaryIO) -> None:
    """Mark a draft as in use until it is closed, or raise `OSError` if it is. Windows removes no open file anyway."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def remove_drafts(folder: Path, pattern: str = "*") -> None:
    """Remove what killed processes left of the files whose names fit `pattern`."""
    for draft in folder.glob(f".{pattern}.{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            with draft.open("r+b") as file:
                _lock(file)
            draft.unlink()


def _replace(draft: Path, target: Path) -> None:
    for pause in _PAUSES:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    draft.replace(target)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends well, and vanishes otherwise."""
    with naming(path):
        if path.is_dir():
            raise CannotWrite(f"{path} is a folder. Give the name of a file.")
        is_stream = path.exists() and not path.is_file()  # a pipe or a device, which must not be replaced
        target = Path(os.path.realpath(path))  # a link stays a link
        draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
        file = path.open("wb") if is_stream else draft.open("xb")
    try:
        if not is_stream:
            with suppress(OSError):  # some network disks have no locks
                _lock(file)
            with suppress(OSError):  # it may be new, or on a disk without modes
                shutil.copymode(target, draft)
        yield file
        with naming(path):
            file.flush()
            if not is_stream:
                os.fsync(file.fileno())
                file.close()
                _replace(draft, target)
    finally:
        with suppress(OSError):  # it tries once more to write what it could not
            file.close()
        if not is_stream:
            draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file, naming(path):
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def write_json(path: Path, document: object) -> None:
    write_atomically(path, json.dumps(document, indent=2) + "\n")


def check_writable(path: Path) -> None:
    """Refuse now what `replacing` would refuse after the work is done, and clear up after any killed run."""
    with naming(path):
        if path.is_fifo():  # opening and closing a pipe would end its reader
            return
    with suppress(InterruptedError), replacing(path):
        raise InterruptedError
    target = Path(os.path.realpath(path))
    remove_drafts(target.parent, glob.escape(target.name))


@contextmanager
def results_first() -> Iterator[None]:
    """Within this block `save` and `saving` keep a failure until the block ends, so that the result is still shown."""
    failures: list[CannotWrite] = []
    token = _postponed.set(failures)
    try:
        yield
    finally:
        _postponed.reset(token)
    if failures:
        raise CannotWrite("\n".join(map(str, failures)))


def all_saved() -> bool:
    """Whether no file has failed so far, within `results_first`."""
    return not _postponed.get()


def _fail(failure: CannotWrite) -> None:
    if (failures := _postponed.get()) is None:
        raise failure
    failures.append(failure)


def save(path: Path, content: str | bytes) -> bool:
    """Write a file that goes with a result, and say whether that worked. See `results_first`."""
    try:
        write_atomically(path, content)
    except CannotWrite as failure:
        _fail(failure)
        return False
    return True


@contextmanager
def saving(path: Path, unfinished: Path | None = None) -> Iterator[Callable[[bytes], None]]:
    """As `save`, for a file that grows while the work goes on. Gives the function that adds to it.

    If the work fails, what it has written is kept as the file `unfinished`, and `path` stays as it was.
    """
    failure: CannotWrite | None = None
    is_finished = False

    def write(content: bytes) -> None:
        nonlocal failure
        if failure is None:
            try:
                with naming(path):
                    file.write(content)
            except CannotWrite as error:
                _fail(failure := error)

    try:
        with replacing(path) as file:
            try:
                yield write
            except BaseException:
                with suppress(OSError):
                    if unfinished and not failure and Path(file.name).is_file() and file.tell():
                        file.close()
                        Path(file.name).replace(unfinished)
                raise
            is_finished = True
            if failure:
                raise failure  # which discards the draft
    except CannotWrite as error:
        if not is_finished:
            raise
        if error is not failure:
            _fail(error)


def appending(path: Path) -> Callable[[bytes], None]:
    """As `saving`, for a log that others read while it grows. After a failure it takes no more."""
    failures: list[CannotWrite] = []

    def write(content: bytes) -> None:
        if not failures:
            try:
                with naming(path), path.open("ab") as file:
                    file.write(content)
            except CannotWrite as failure:
                failures.append(failure)
                _fail(failure)

    return write


def sha256(path: os.PathLike[str]) -> str:
    with open(path, "rb") as file:  # noqa: PTH123
        return hashlib.file_digest(file, "sha256").hexdigest()


def decoded(raw: "io.BufferedReader[Any]", errors: str = "strict") -> io.TextIOWrapper:
    """A user's file as text. It may be UTF-8, with a byte-order mark or without, or UTF-16 as PowerShell writes it."""
    return io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), errors)
