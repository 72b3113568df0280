"""The spellings of an agent's name."""

import json
import os
import re
from typing import Any

from tindahan_env.support.errors import InputError, brief

VERSIONED = re.compile(r"(?P<name>[a-z]+)(?:-v(?P<version>\d+))?(?::(?P<settings>.*))?")
USERS_CLASS = re.compile(r"(?P<source>.+?\.py|[\w.]+):(?P<name>[^\W\d]\w*)(?::(?P<settings>.*))?")


def path_exists(text: str) -> bool:
    return os.path.exists(text)  # noqa: PTH110 (Path takes "" for ".", and raises on overlong names)


def name_parts(pattern: re.Pattern[str], text: str) -> dict[str, str]:
    found = pattern.fullmatch(text)
    return found.groupdict("") if found else {}


def kind_of(name: str) -> str | None:
    """Which spelling a name is in, tried in order."""
    from tindahan_env.agents.built_in import BUILT_IN

    if name_parts(VERSIONED, name).get("name") in BUILT_IN:
        return "built-in"
    if name.startswith("exec:"):
        return "program"
    return "path" if path_exists(name) else "class" if USERS_CLASS.fullmatch(name) else None


def names_something(name: str) -> bool:
    """Whether a name has a known spelling, and any Python file in it exists."""
    source = name_parts(USERS_CLASS, name)["source"] if kind_of(name) == "class" else ""
    return path_exists(source) if source.endswith(".py") else kind_of(name) is not None


def parse_settings(text: str) -> dict[str, Any]:
    """`key=value,...`, where a value is JSON if it reads as such, and otherwise text."""
    settings = {}
    for item in text.split(",") if text else []:
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or not key.isidentifier():
            raise InputError(f"Cannot read the setting {brief(item)}. Write settings as key=value,key=value.")
        try:
            settings[key] = json.loads(value.lower() if value in ("True", "False") else value)
        except ValueError:
            settings[key] = value
    return settings


def split_label(text: str) -> tuple[str | None, str]:
    """`LABEL=NAME`. Names hold `=` too, so the split is the first that leaves a name on the right."""
    cuts = [] if names_something(text) else [place for place, letter in enumerate(text) if letter == "=" and place]
    for place in cuts:
        if names_something(text[place + 1 :]):
            return text[:place], text[place + 1 :]
    label, equals, name = text.partition("=")  # it will not load; this only picks the words to refuse it in
    return (label, name) if cuts and equals and not {"/", ":"} & set(label) else (None, text)
