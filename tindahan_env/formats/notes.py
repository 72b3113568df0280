"""Hands and moves as people note them down at a table."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from tindahan_env.core.cardplay.cards import FRUIT_LETTERS, FRUIT_NAMES, FRUITS
from tindahan_env.core.games import game_named
from tindahan_env.core.setup import Setup
from tindahan_env.formats.moves import fruit_or_none, move_or_none, split_moves
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import plain

_BETWEEN_TRICKS = re.compile(r"([/|\uff0f])|[\r\n]+")
_TRICK_NUMBER = re.compile(r"\s*(?:(?:trick|t|#)\s*(\d{1,2})\b[.:)]?|(\d{1,2})\s*[.:)]|(\d{1,2})\s)", re.IGNORECASE)
_STALL = re.compile(r"(?<!\w)s(?:eller)?\s*:\s*(\w+)", re.IGNORECASE)
_HAND_WORDS = re.compile(r"\b\d+[a-z]+\b|\d+|[^\d\s,;:\ufeff]+")  # `9D` is one word, and `D9` two
_NAME = re.compile(r"([^\s,;:]+)\s*:")
# South, or a player like P1, which a swap of the fruits turns into R1.
_NAME_LIKE_A_MOVE = re.compile(r"(?<![^\s,;])(s|[pr]\d)\s*:", re.IGNORECASE)
_MOVE_GONE_WRONG = re.compile(rf"[{''.join(FRUIT_LETTERS)}]\d+|\d+[a-z]", re.IGNORECASE)  # such as D11
_FRUIT_WORD = re.compile(
    rf"(?<![a-z])(?:({'|'.join(FRUIT_NAMES)})(?=s?(?![a-z]))|[{''.join(FRUIT_LETTERS)}](?![a-z]))", re.I
)


class Note(NamedTuple):
    """A move, with what else was written of it. All of that is checked against the deal."""

    move: Any
    player: str | None = None
    trick: int | None = None  # from 1
    opens_trick: bool = False
    stall: int | None = None  # of a seller


def split_hand(text: str, game: str) -> list[str]:
    """As `split_moves`, but a fruit also holds for all the ranks after it, as in `B 1 6 D 2 9`.

    A fruit with no ranks stays, as an item of its own.
    """
    items = split_moves(text := _BETWEEN_TRICKS.sub(" ", text), game)
    cards, fruit = list[str](), ""
    for word in _HAND_WORDS.findall(plain(text)):
        if not word.isdecimal():
            cards.append(word)
            fruit = "" if fruit_or_none(word) is None else word
        elif not fruit:
            return items  # the ranks come first, so it is unclear where each fruit's begin
        elif cards[-1] == fruit:
            cards[-1] += f" {word}"
        else:
            cards.append(f"{fruit} {word}")
    if any(item.isdecimal() for item in items):
        return cards
    is_spaced = all(" " in item or fruit_or_none(item) is not None for item in items)
    if is_spaced and (unclear := [item for item in items if item[0].isdecimal()]):
        raise InputError(
            f"In {brief(unclear[0])}, the rank may belong to the fruit before it or after it. Write each card like D7."
        )
    return items


def _is_move(word: str, game: str) -> bool:
    return plain(word) in ("?", "s") or missed_fruit(word) is not None or move_or_none(word, game) is not None


def missed_fruit(word: object) -> int | None:
    """The fruit of `D?`, a card whose rank was missed."""
    return fruit_or_none(plain(word).strip("?")) if isinstance(word, str) and "?" in plain(word) else None


def _may_be_a_name(word: str, game: str) -> bool:
    return not _MOVE_GONE_WRONG.fullmatch(word) and plain(word) not in game_named(game).move_words


def _notes_of_line(line: str, game: str, has_bare_names: bool) -> list[Note]:
    named, notes, player = {plain(name) for name in _NAME.findall(line)}, list[Note](), None
    joined = _STALL.sub(lambda found: found[0] if _is_move(found[1], game) else f"s@{found[1]}", line)
    for word in split_moves(_NAME_LIKE_A_MOVE.sub(r"@\1 ", joined), game):
        kind, _, stall = plain(word).partition("@")
        is_name = plain(word.removeprefix("@")) in named or (has_bare_names and _may_be_a_name(word, game))
        if kind == "s" and move_or_none("seller", game) is not None:
            is_sound = not stall or fruit_or_none(stall) is not None
            notes.append(Note("seller" if is_sound else f"seller:{stall}", player, stall=fruit_or_none(stall)))
        elif player is None and not _is_move(word, game) and is_name:
            player = word.removeprefix("@")
            continue
        else:
            notes.append(Note("?" if plain(word) == "?" else word, player))
        player = None
    return notes if player is None else [*notes, Note(player)]


def _notes(text: str, game: str, has_bare_names: bool) -> list[Note]:
    notes, pieces, opens = list[Note](), _BETWEEN_TRICKS.split(text.replace("\ufeff", "")), False
    for line, slash in zip(pieces[::2], [*pieces[1::2], None], strict=True):
        found, trick = _TRICK_NUMBER.match(line), None
        if found and not (found[3] and move_or_none(split_moves(line, game)[0], game) is not None):  # as in "4 durian"
            trick, line = int(found[found.lastindex or 0]), line[found.end() :]
        if own := _notes_of_line(line, game, has_bare_names):
            notes += [own[0]._replace(trick=trick, opens_trick=opens or trick is not None), *own[1:]]
        opens = bool(slash) or (opens and not own)
    return notes


def read_notes(text: str, game: str) -> list[Note]:
    """A name needs no colon if every move has one. Otherwise a mistyped move would pass for a name."""
    named = _notes(text, game, has_bare_names=True)
    return named if all(note.player for note in named) else _notes(text, game, has_bare_names=False)


def fruit_swap(words: Iterable[object], setup: Setup) -> dict[int, int]:
    """A table may use any of the five fruits. This pairs each that the rules lack with one that the table lacks."""
    found = (fruit_or_none(fruit[0]) for word in words for fruit in _FRUIT_WORD.finditer(str(word)))
    named = {fruit for fruit in found if fruit is not None}
    usual = set(range(setup.deck_spec.fruits))
    pairs = list(zip(sorted(named - usual), sorted(usual - named, reverse=True), strict=False))
    return dict([*pairs, *((b, a) for a, b in pairs)]) if len(named) <= len(usual) < FRUITS else {}


def with_fruits_swapped(value: Any, swap: dict[int, int]) -> Any:
    """In every text of a document. Doing it twice undoes it."""

    def other(found: re.Match[str]) -> str:
        fruit = fruit_or_none(found[0])
        return (FRUIT_NAMES if found[1] else FRUIT_LETTERS)[swap[fruit]] if fruit in swap else found[0]

    if isinstance(value, dict):
        return {with_fruits_swapped(key, swap): with_fruits_swapped(item, swap) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_fruits_swapped(item, swap) for item in value]
    return _FRUIT_WORD.sub(other, value) if swap and isinstance(value, str) else value
