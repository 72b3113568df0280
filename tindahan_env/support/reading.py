"""The one reader of what people type: numbers, names, settings, keys and paths.

Flags, files and functions all come here, so that a spelling which works in one of them works in all.
"""

import difflib
import json
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from tindahan_env.support.errors import InputError, brief

_DECIMAL = re.compile(r"[+-]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})(e[+-]?\d{1,3})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([, '])\d{3}(\1\d{3})*")
_POINT_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")  # 2.000 is two thousand in much of the world
_MULTIPLES = {"k": 10**3, "m": 10**6}
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def plain(text: str) -> str:
    """With full-width letters and the like made ordinary, in lower case, and without spaces at either end."""
    return unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip().lower()


def plain_name(text: str) -> str:
    """What is compared when a name or a key is looked up. `Learning-Rate` and `learning_rate` are the same."""
    return re.sub(r"[-\s]", "_", plain(text))


def _decimal(text: str, multiples: Mapping[str, int]) -> Decimal | None:
    if any(unicodedata.category(letter) == "No" for letter in text):  # NFKC would make 102 of ten squared
        return None
    digits = re.sub(r"(?<=\d)_(?=\d)", "", plain(text))
    factor = multiples.get(digits[-1:], 1)
    digits = digits[:-1].rstrip() if factor > 1 else digits
    if _THOUSANDS.fullmatch(digits):
        digits = re.sub("[, ']", "", digits)
    if not _DECIMAL.fullmatch(digits):
        return None
    return Decimal(digits) * factor if factor > 1 else Decimal(digits)


def read_count(text: str) -> int | None:
    """`1000`, `1,000`, `1_000`, `1e3` or `1k`. None if it is not clearly a whole number."""
    number = None if _POINT_OR_THOUSANDS.fullmatch(plain(text)) else _decimal(text, _MULTIPLES)
    return int(number) if number is not None and number == int(number) else None


def read_real(text: str) -> float | None:
    """`0.5`, `.5` or `5e-1`. None for anything with a comma, since `1,500` has two meanings."""
    number = None if "," in plain(text) else _decimal(text, {})
    return None if number is None else float(number)


def read_truth(text: str) -> bool | None:
    return _TRUTHS.get(plain(text))


def read_list(text: str) -> list[str]:
    """The items of `4,2`, `4 2` or `(4, 2)`."""
    return plain(text).strip("()[]").replace(",", " ").split()


def read_value(text: str) -> Any:
    """The value of a setting whose type is unknown: JSON, true or false, a number, or else text.

    `on`, `5m` and `007` may be words to a user's bot, so they stay text. `whole_number` and `flag` read those too.
    """
    try:
        return json.loads(plain(text) if plain(text) in ("true", "false") else text)
    except (ValueError, RecursionError):
        number = None if re.match(r"[+-]?0\d", plain(text)) else _decimal(text, {})
    if number is None:
        return with_home(text)
    return float(number) if re.search("[.e]", plain(text)) else int(number)


def read_setting(item: str, what: str, example: str) -> tuple[str, Any]:
    """The key and the value of `key=value`."""
    key, equals, value = item.replace("\uff1d", "=", 1 if "=" not in item else 0).partition("=")
    key = unicodedata.normalize("NFKC", key).strip().replace("-", "_")
    if not equals or not key.isidentifier():
        raise InputError(f"Cannot read {what} {brief(item)}. Write {example}.")
    return key, read_value(value.strip())


def by_plain_name(pairs: Iterable[tuple[Any, Any]], what: str) -> dict[str, Any]:
    """A dict with plain keys. A key may be given twice, in any spellings, only with the same value."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        name = plain_name(key) if isinstance(key, str) else key
        if name in found and found[name] != value:
            raise InputError(f"The {what} {name} is given twice, as {brief(found[name])} and {brief(value)}. Keep one.")
        found[name] = value
    return found


def nearest(name: object, known: Collection[str], cutoff: float = 0.0) -> str | None:
    return next(iter(difflib.get_close_matches(str(name)[:100], known, 1, cutoff)), None)


def read_keys(document: Mapping[Any, Any], known: Collection[str], what: str) -> dict[str, Any]:
    """A document with its keys in their standard spelling, and without its `notes`. Any other key is refused."""
    if all(key in known for key in document):
        return dict(document)
    found = by_plain_name(document.items(), "key")
    found.pop("notes", None)
    if unknown := [key for key in found if key not in known]:
        raise InputError(
            f'The key {brief(unknown[0])} means nothing in {what}. The nearest one is "{nearest(unknown[0], known)}". '
            'Correct it, or keep your own remarks under "notes".'
        )
    return found


def with_home(text: str) -> str:
    """With a leading `~` as the home folder. A shell leaves it alone in quotes and after `=`."""
    return os.path.expanduser(text)  # noqa: PTH111 (Path would tidy text that is no path, and raises for ~nobody)


def read_path(name: str, value: object) -> Path:
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not isinstance(text, str) or "\0" in text:
        raise InputError(f"{name} must be a path, not {brief(value)}.")
    return Path(with_home(text))


def read_file_path(name: str, value: object) -> Path:
    """As `read_path`, for a file. `Path` alone would drop the slash of `reports/`, and name a file `reports`."""
    if isinstance(value, str) and value.endswith(("/", os.sep)):
        raise InputError(f"{value} is a folder. Give the name of a file.")
    return read_path(name, value)
