"""A folder that holds one run: its settings, written once, and a lock while the run goes on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

from filelock import FileLock, Timeout

from tindahan_env.formats.stored import Format
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.files import remove_drafts
from tindahan_env.support.types import Document

_LOCK = ".lock"


class RunFolder:
    """Entering it makes the folder, or with `resume` checks that it holds a run on the same settings."""

    SETTINGS_FILE: ClassVar[str]  # the file's name
    FORMAT: ClassVar[Format[Any]]  # of that file
    FREE_TO_CHANGE: ClassVar[tuple[str, ...]] = ("version", "package", "libraries")  # when it is resumed

    def __init__(self, path: Path, settings: Document, resume: bool) -> None:
        self.path, self.settings, self.resume = path, settings, resume
        self._lock = FileLock(path / _LOCK, blocking=False)

    @classmethod
    def stored_in(cls, path: Path) -> Document:
        try:
            return dict(cls.FORMAT.read(path / cls.SETTINGS_FILE))
        except OSError:
            raise InputError(
                f"There is no run to resume or extend in {path}. Check --out, or start one there."
            ) from None

    def stored(self) -> Document:
        """What the settings must agree with."""
        return self.stored_in(self.path)

    def check(self) -> None:
        if self.resume:
            kept = {key: value for key, value in self.settings.items() if key not in self.FREE_TO_CHANGE}
            for key, was, now in _differences("", self.stored(), kept):
                raise InputError(
                    f"The run in {self.path} has {key} {brief(was, 200)}, not {brief(now, 200)}. "
                    "Resume it with the same settings, or start one in another folder."
                )
        elif (self.path / self.SETTINGS_FILE).exists():
            raise InputError(f"{self.path} already holds a run. Choose another --out, or go on with it by --resume.")
        elif self.path.exists() and not (self.path.is_dir() and all(f.name == _LOCK for f in self.path.iterdir())):
            raise InputError(f"{self.path} is not an empty folder. Choose a new one for --out.")

    def __enter__(self) -> Self:
        try:
            self.check()
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise InputError(f"{self.path} is in use by a run that is still going. Stop it, or wait.") from None
        except OSError as error:
            raise InputError(f"Cannot use the folder {self.path}: {error.strerror}. Choose another --out.") from None
        try:
            self.check()  # another run may have come and gone
            remove_drafts(self.path)
            if not self.resume:
                self.FORMAT.write(self.path / self.SETTINGS_FILE, self.settings)
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def _differences(key: str, was: Any, now: Any) -> Iterator[tuple[str, object, object]]:
    if isinstance(was, dict) and isinstance(now, dict) and (not key or was.keys() == now.keys()):
        for one in now:
            yield from _differences(f"{key}.{one}".lstrip("."), was.get(one), now[one])
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        yield from ((key, *pair) for pair in zip(was, now, strict=True) if pair[0] != pair[1])
    elif was != now:
        yield key, was, now
