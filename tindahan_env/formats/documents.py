"""What positions and records have in common: JSON with a version, a set-up, a start and moves."""

import json
from collections.abc import Collection, Mapping
from typing import Any, TypedDict, cast

from tindahan_env.core.cardplay.cards import FRUIT_LETTERS, FRUIT_NAMES, NONE
from tindahan_env.core.setup import Setup
from tindahan_env.formats.moves import fruit_number
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import by_plain_name, read_keys
from tindahan_env.support.types import Document
from tindahan_env.support.validation import whole_number

SHARED_KEYS = ("version", "game", "players", "rules", "leader", "trump", "moves", "deal", "totals")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    found = dict(pairs)
    if len(found) < len(pairs):
        by_plain_name(pairs, "key")  # which refuses two values for one key
    return found


def parse_json(text: str | bytes, is_typed: bool = False) -> Any:
    """`json.loads`, with every failure a `ValueError`. In text that a person typed, a key may have only one value."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats if is_typed else None)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def check_version(document: object, kind: str, newest: int) -> Mapping[str, Any]:
    """A missing version is 1."""
    if not isinstance(document, Mapping):
        raise InputError(f"A {kind} must be a JSON object, not {brief(document)}.")
    version = whole_number(f"The version of a {kind}", document.get("version", 1), 1)
    if version > newest:
        raise InputError(
            f"This {kind} has version {version}, and this release reads up to {newest}. Upgrade tindahan-env."
        )
    return document


def read_document(document: object, kind: str, newest: int, keys: Collection[str]) -> Document:
    """A document that a person may have written, with its keys in their standard spelling."""
    check_version(document, kind, newest)  # first, since a newer one may have keys that we do not know
    found = read_keys(cast(Mapping[str, Any], document), keys, f"a {kind}")
    check_version(found, kind, newest)
    return found


def required(document: Mapping[str, Any], key: str) -> Any:
    if key not in document:
        raise InputError(f'"{key}" is missing.')
    return document[key]


def required_list(document: Mapping[str, Any], key: str) -> list[Any]:
    value = required(document, key)
    if not isinstance(value, list | tuple):
        raise InputError(f'"{key}" must be a list, not {brief(value)}.')
    return list(value)


def read_setup(document: Mapping[str, Any], match: bool = False) -> Setup:
    return Setup.checked(required(document, "game"), required(document, "players"), document.get("rules"), match)


class SetupDocument(TypedDict):
    game: str
    players: int
    rules: dict[str, Any]


def write_setup(setup: Setup) -> SetupDocument:
    """Only the rules that differ from the defaults are written."""
    rules = {
        option.name: list(value) if isinstance(value, tuple) else value
        for option in setup.game.options
        if (value := setup.rules[option.name]) != option.default
    }
    return {"game": setup.name, "players": setup.players, "rules": rules}


def read_start(start: Mapping[str, Any], setup: Setup) -> tuple[int, int | None]:
    """The first leader, and the first trump in a game that has one."""
    leader = whole_number("leader", start.get("leader", 0), 0, setup.players - 1)
    named = None if start.get("trump") is None else fruit_number(start["trump"])
    if named is not None and 0 < (choices := setup.deck_spec.first_trumps) <= named:
        raise InputError(
            f"{FRUIT_NAMES[named]} has no stall here. The first trump is one of {', '.join(FRUIT_NAMES[:choices])}."
        )
    trump = int(setup.first_trumps(named, 1)[0])
    return leader, None if trump == NONE else trump


def write_start(leader: int, trump: int | None) -> Document:
    return {"leader": leader} if trump is None or trump == NONE else {"leader": leader, "trump": FRUIT_LETTERS[trump]}


def read_points(key: str, points: list[Any]) -> list[int]:
    return [whole_number(f"Each of {key}", value, -9999, 9999) for value in points]


def read_match(document: Mapping[str, Any], setup: Setup) -> tuple[int, list[int]]:
    """Which deal of a match this is, and the totals before it."""
    totals = required_list(document, "totals")
    if len(totals) != setup.players:
        raise InputError(f'"totals" must hold {setup.players} numbers, one for each seat, not {len(totals)}.')
    deal = whole_number("deal", required(document, "deal"), 0, setup.players - 1)
    return deal, read_points("totals", totals)
