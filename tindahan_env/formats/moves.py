"""Moves, cards and fruits by name."""

import re
from collections.abc import Sequence
from functools import cache

from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, FRUIT_LETTERS, FRUIT_NAMES
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import plain
from tindahan_env.support.validation import whole_number

_FRUIT_WORDS = re.compile(f"({'|'.join(FRUIT_NAMES)})s?")
_WORDS = re.compile(r"[^\s,;:\ufeff\uff0c\uff1b\uff1a\u3001]+")
_RANK_FIRST = re.compile(r"(\d+)([a-z])")


def _plain(name: str) -> str:
    """A spelling with the letter case, spaces, colons, full fruit names and the order of fruit and rank evened out."""
    text = _FRUIT_WORDS.sub(lambda fruit: fruit[0][0], "".join(plain(name).replace(":", " ").split()))
    swapped = _RANK_FIRST.fullmatch(text)
    return swapped[2] + swapped[1] if swapped else text


@cache
def _numbers(names: tuple[str, ...]) -> dict[str, int]:
    return {spelling: number for number, name in enumerate(names) for spelling in (name, _plain(name))}


def _look_up(name: object, names: tuple[str, ...]) -> int | None:
    if not isinstance(name, str):
        return None
    numbers = _numbers(names)
    return numbers[name] if name in numbers else numbers.get(_plain(name))


def move_name(number: int, game: str = defaults.GAME) -> str:
    """How an action is written: `move_name(16)` is `"D7"`."""
    names = game_named(game).move_names
    return names[whole_number(f"An action of {game}", number, 0, len(names) - 1)]


def move_number(name: str, game: str = defaults.GAME) -> int:
    """The action for a written move. `"D7"`, `"7d"` and `"durian 7"` are all 16."""
    names = game_named(game).move_names
    number = _look_up(name, names)
    if number is None:
        others = ", ".join({name.partition(":")[0]: name for name in reversed(names[CARDS:])}.values())
        raise InputError(
            f"{brief(name)} is not a move of {game}. Write a card like D7, or a move like one of: {others}."
        )
    return number


def move_numbers(names: Sequence[str], game: str) -> list[int]:
    known = _numbers(game_named(game).move_names)
    numbers = []
    for name in names:
        try:
            numbers.append(known[name] if isinstance(name, str) and name in known else move_number(name, game))
        except InputError as error:
            raise InputError(f"move {len(numbers) + 1}: {error}") from None
    return numbers


def split_moves(text: str, game: str) -> list[str]:
    """Typed cards or moves, one an item: `"b6, durian 2 trump M"` has three. A word that is no move stays as it is."""
    names, items = game_named(game).move_names, list[str]()
    for word in _WORDS.findall(text):
        if items and _look_up(both := f"{items[-1]} {word}", names) is not None and _look_up(items[-1], names) is None:
            items[-1] = both
        else:
            items.append(word)
    return items


def card_or_none(name: object) -> int | None:
    return _look_up(name, CARD_NAMES)


def fruit_or_none(name: object) -> int | None:
    return _look_up(name, FRUIT_LETTERS)


def move_or_none(name: object, game: str) -> int | None:
    return _look_up(name, game_named(game).move_names)


def card_number(name: object) -> int:
    number = card_or_none(name)
    if number is None:
        raise InputError(f"{brief(name)} is not a card. Write a fruit ({', '.join(FRUIT_LETTERS)}) and a rank: D7.")
    return number


def fruit_number(name: object) -> int:
    number = fruit_or_none(name)
    if number is None:
        raise InputError(f"{brief(name)} is not a fruit. Write one of {', '.join(FRUIT_LETTERS)}, or its full name.")
    return number


def hand_numbers(hands: object, setup: Setup) -> list[list[int]]:
    """Written hands, one for each seat, as card numbers."""
    each = setup.deck_spec.cards_each
    if not isinstance(hands, list | tuple) or len(hands) != setup.players:
        raise InputError(f"hands must be {setup.players} lists of {each} cards, one for each seat, not {brief(hands)}.")
    for seat, hand in enumerate(hands):
        if not isinstance(hand, list | tuple):
            raise InputError(f"The hand of seat {seat} must be a list of cards like ['B1', 'D7'], not {brief(hand)}.")
        if len(hand) != each:
            raise InputError(f"The hand of seat {seat} has {len(hand)} cards. Each seat needs {each}.")
    return [[card_number(card) for card in hand] for hand in hands]
