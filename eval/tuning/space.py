"""The settings to tune, as the axes of a unit cube."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tindahan_env.agents.entrants import Entrant
from tindahan_env.agents.names import ProgramName
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import plain, read_setting, read_value
from tindahan_env.support.types import Document, Floats

_EXAMPLE = 'it like "greed=0.0..3.0", "depth=1..4" or "style=calm,bold"'
_PLACEHOLDER = re.compile(r"\{([^\W\d]\w*)\}")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and bool(np.isfinite(value))


@dataclass(frozen=True)
class Parameter:
    name: str
    values: list[Any]  # its two ends, or its choices
    is_range: bool

    @classmethod
    def read(cls, name: str, given: object) -> Self:
        """Text as in `--param`, a tuple of two numbers for a range, or a list of choices."""
        is_range = isinstance(given, tuple)
        if isinstance(given, str):
            ends = re.split(r"\.{2,3}", plain(given))
            is_range = len(ends) > 1
            given = [read_value(item.strip()) for item in (ends if is_range else given.split(",")) if item.strip()]
        values = list(given) if isinstance(given, list | tuple) else []
        if is_range and not (len(values) == 2 and all(map(_is_number, values)) and values[0] < values[1]):
            raise InputError(f"The range of {name} must be two numbers, the lower first. Write {_EXAMPLE}.")
        if len({*map(repr, values)}) < max(2, len(values)):
            raise InputError(f"{name} needs a range, or two or more different choices. Write {_EXAMPLE}.")
        return cls(name, values, is_range)

    @property
    def axes(self) -> int:
        return 1 if self.is_range else len(self.values)

    def at(self, point: Floats) -> Any:
        if not self.is_range:
            return self.values[int(point.argmax())]
        low, high = self.values
        if isinstance(low, int) and isinstance(high, int):
            return min(high, low + int(point[0] * (high - low + 1)))
        digits = 3 - int(np.floor(np.log10(high - low)))
        return float(np.clip(round(low + point[0] * (high - low), digits), low, high))


@dataclass(frozen=True)
class Space:
    parameters: list[Parameter]

    @classmethod
    def read(cls, params: Mapping[str, Any] | Sequence[str]) -> Self:
        if isinstance(params, Mapping):
            pairs = list(params.items())
        else:
            texts = [params] if isinstance(params, str) else [*map(str, params)]
            pairs = [
                (read_setting(text, "--param", _EXAMPLE)[0], re.split("[=\uff1d]", text, maxsplit=1)[1])
                for text in texts
            ]
        names = [name for name, _ in pairs]
        if not names or len(set(names)) < len(names):
            raise InputError(f"Give each setting to tune once, with --param. Write {_EXAMPLE}.")
        space = cls([Parameter.read(*pair) for pair in pairs])
        if space.axes > limits.TUNED_AXES:
            raise InputError(f"At most {limits.TUNED_AXES} ranges and choices can be tuned at once. Give fewer.")
        return space

    @property
    def axes(self) -> int:
        return sum(parameter.axes for parameter in self.parameters)

    def at(self, point: Floats) -> Document:
        pieces = np.split(np.asarray(point), np.cumsum([parameter.axes for parameter in self.parameters])[:-1])
        return {parameter.name: parameter.at(piece) for parameter, piece in zip(self.parameters, pieces, strict=True)}


def with_settings(entrant: Entrant, settings: Document) -> Entrant:
    """The same bot, under a name that gives it these settings."""
    name, source = entrant.name, str(entrant.source)
    if name is None:
        raise InputError("tune makes the bot anew with each setting, so it needs its name, as in bot.py:Bot.")
    if isinstance(name, ProgramName):
        if odd := {*_PLACEHOLDER.findall(source)} ^ {*settings}:
            raise InputError(f"{{{min(odd)}}} must be both in the command and in a --param. Add it, or leave it out.")
        source = _PLACEHOLDER.sub(lambda found: shlex.quote(_spelled(settings[found[1]])), source)
    else:
        if unfit := [value for value in settings.values() if "," in _spelled(value)]:
            raise InputError(f"A setting must be a number, a truth value or a word, not {brief(unfit[0])}.")
        written = ",".join(f"{key}={_spelled(value)}" for key, value in (name.settings | settings).items())
        source = f"{source.removesuffix(name.written_settings).removesuffix(':')}:{written}"
    return replace(entrant, source=source, label=entrant.label if entrant.log_folder else None)


def _spelled(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
