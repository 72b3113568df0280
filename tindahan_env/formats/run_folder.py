"""A folder that holds one run: its settings, written once, and a lock while the run goes on."""

from pathlib import Path
from typing import ClassVar, Self

from filelock import FileLock, Timeout

from tindahan_env.formats.documents import check_version, parse_json
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.files import remove_drafts, write_json
from tindahan_env.support.types import Document

_LOCK = ".lock"


class RunFolder:
    """Entering it makes the folder, or with `resume` checks that it holds a run on the same settings."""

    SETTINGS_FILE: ClassVar[str]  # the file's name
    VERSION: ClassVar[int]
    FREE_TO_CHANGE: ClassVar[tuple[str, ...]] = ("version", "package", "libraries")  # when it is resumed

    def __init__(self, path: Path, settings: Document, resume: bool) -> None:
        self.path, self._settings, self._resume = path, settings, resume
        self._lock = FileLock(path / _LOCK, blocking=False)

    @classmethod
    def settings_stored_in(cls, path: Path) -> Document:
        file = path / cls.SETTINGS_FILE
        try:
            return dict(check_version(parse_json(file.read_bytes()), "run", cls.VERSION))
        except OSError:
            raise InputError(f"There is no run to resume in {path}. Check --out, or leave --resume out.") from None
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        except ValueError:
            raise InputError(f"{file} is damaged, so the run cannot go on. Start one in another folder.") from None

    def check(self) -> None:
        if self._resume:
            before = self.settings_stored_in(self.path)
            for key, value in self._settings.items():
                if key not in self.FREE_TO_CHANGE and before.get(key, value) != value:  # older runs lack newer keys
                    key, was, now = _first_difference(key, before.get(key), value)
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
            if not self._resume:
                write_json(self.path / self.SETTINGS_FILE, {**self._settings, "version": self.VERSION})
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def _first_difference(key: str, was: object, now: object) -> tuple[str, object, object]:
    if isinstance(was, dict) and isinstance(now, dict) and was.keys() == now.keys():
        return next(_first_difference(f"{key}.{one}", was[one], now[one]) for one in was if was[one] != now[one])
    if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        return next((key, *pair) for pair in zip(was, now, strict=True) if pair[0] != pair[1])
    return key, was, now
