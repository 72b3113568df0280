"""The JSON documents that the package writes and reads back. Each has one declared shape, and its migrations."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from tindahan_env.formats.documents import check_version, parse_json
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_atomically
from tindahan_env.support.types import Document

Shape = TypeVar("Shape")


class Damaged(InputError):
    """A stored document is not JSON of its declared shape."""


@dataclass(frozen=True)
class Format(Generic[Shape]):
    noun: str  # what messages call it, such as "saved game"
    shape: type[Shape]  # a msgspec `Struct`, a dataclass or a `TypedDict`, without the version
    migrations: Sequence[Callable[[Document], Document]] = ()  # the first turns version 1 into version 2, and so on
    fix: str = "Restore it from a copy."  # for a damaged one

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def parse(self, text: str | bytes, source: object) -> Shape:
        """`source` names the text in messages."""
        try:
            document = parse_json(text)
            if not isinstance(document, dict):
                raise TypeError("it is not a JSON object")
            check_version(document, self.noun, self.version)
            for migrate in self.migrations[int(document.pop("version", 1)) - 1 :]:
                document = migrate(document)
            return msgspec.convert(document, self.shape)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:  # a migration meets it unchecked
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise Damaged(f"{source} is a damaged {self.noun}: {cause}. {self.fix}") from None

    def read(self, path: Path) -> Shape:
        return self.parse(path.read_bytes(), path)

    def text(self, value: Shape, indent: int | None = None) -> str:
        return json.dumps(
            {"version": None} | msgspec.to_builtins(value) | {"version": self.version},
            indent=indent,
            separators=None if indent else (",", ":"),
        )

    def write(self, path: Path, value: Shape, indent: int | None = 2) -> None:
        write_atomically(path, self.text(value, indent) + "\n")
