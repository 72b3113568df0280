"""The files of records that the page has open: the person's own, and those that it has uploaded."""

import io
import secrets
import tempfile
import threading
from pathlib import Path
from typing import Any

from tindahan_env.play.saved_games import Gone
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.web.library import Library

OWN = "own"
_MOST_UPLOADS = 4  # a further one takes the place of the oldest


class Libraries:
    """A file arrives in pieces, so that no request is large. It becomes a library when it is first asked for."""

    def __init__(self, own_file: Path | None) -> None:
        self._own_file, self._lock = own_file, threading.Lock()
        self._own: tuple[object, Library] | None = None
        self._uploads: dict[str, Any] = {}  # each an open file, and then a `Library`

    def begin(self) -> str:
        name = secrets.token_hex(16)
        with self._lock:
            self._uploads[name] = tempfile.TemporaryFile()  # noqa: SIM115
            if len(self._uploads) > _MOST_UPLOADS:
                del self._uploads[next(iter(self._uploads))]
        return name

    def extend(self, name: str, piece: bytes) -> None:
        with self._lock:
            upload = self._upload(name)
            if isinstance(upload, Library):
                raise InputError("That file has been read already. Choose it again.")
            if upload.tell() + len(piece) > limits.LIBRARY_BYTES:
                del self._uploads[name]
                raise InputError(f"The file is over {limits.LIBRARY_BYTES // 10**6} MB. Split it, and open a part.")
            upload.write(piece)

    def forget(self, name: str) -> None:
        with self._lock:
            self._uploads.pop(name, None)

    def __getitem__(self, name: str) -> Library:
        with self._lock:
            if name == OWN:
                return self._own_library()
            if not isinstance(upload := self._upload(name), Library):
                with upload:
                    upload.seek(0)
                    self._uploads[name] = Library(upload)
            library: Library = self._uploads[name]
            return library

    def _upload(self, name: str) -> Any:
        if name not in self._uploads:
            raise Gone("The server no longer has that file. Choose it again.")
        return self._uploads[name]

    def _own_library(self) -> Library:
        file = self._own_file
        if file is None or not file.is_file():
            return Library(io.BufferedReader(io.BytesIO()))
        stamp = file.stat().st_size, file.stat().st_mtime_ns
        if self._own is None or self._own[0] != stamp:
            with file.open("rb") as raw:
                self._own = stamp, Library(raw)
        return self._own[1]
