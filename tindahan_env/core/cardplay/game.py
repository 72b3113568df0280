"""What a game gives the rest of the project. No shared part knows a game by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tindahan_env.core.cardplay.cards import Move, Moves, Seat
from tindahan_env.core.cardplay.observation import Layout
from tindahan_env.core.cardplay.state import FieldSpec
from tindahan_env.core.cardplay.words import Pronouns
from tindahan_env.core.engine.primitives import Deal, Int, Slots, State
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import read_list
from tindahan_env.support.validation import flag, whole_number

RuleValue: TypeAlias = bool | int | tuple[int, ...]
Rules: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Option:
    """A rule that users can set. The state has a field of the same name, unless the rule only shapes the deck."""

    name: str
    default: RuleValue
    low: int = 0
    high: int = 20
    alternatives: tuple[RuleValue, ...] = ()  # the values that `study rules` tries
    shapes_deck: bool = False  # `deck_spec` alone reads it

    @property
    def field(self) -> FieldSpec:
        return (self.name, "i1", len(self.default)) if isinstance(self.default, tuple) else (self.name, "i1")

    def checked(self, value: object) -> RuleValue:
        name = f"The rule {self.name}"
        if isinstance(self.default, bool):
            return flag(name, value)
        items = (
            read_list(value) if isinstance(value, str) else value.tolist() if isinstance(value, np.ndarray) else value
        )
        if isinstance(self.default, int):
            number = items[0] if isinstance(items, list) and len(items) == 1 else value
            return whole_number(name, number, self.low, self.high)
        if not isinstance(items, list | tuple) or len(items) != len(self.default):
            raise InputError(f"{name} must be {len(self.default)} numbers, like {self.default}, not {brief(value)}.")
        return tuple(whole_number(f"Each of {self.name}", item, self.low, self.high) for item in items)


class DeckSpec(NamedTuple):
    """The cards in use, and the range of scores, for a number of players under some rules."""

    fruits: int
    ranks: int
    cards_each: int
    first_trumps: int  # trump starts as one of the first so many fruits; with 0, as none
    score_range: tuple[int, int]  # no deal scores outside it


class MoveWords(NamedTuple):
    told: str  # follows a player's name; `named`, `led` and `trump` in braces stand for fruits
    counted: str = ""  # what a study calls a count of them, if it counts them
    typed: str = ""  # how to type one, if it names a fruit


class Board(NamedTuple):
    """The game's own pieces, in words, for rendering."""

    title: str
    fruits: list[str]  # a note on each fruit
    cells: list[list[str]]  # by seat, then fruit
    seats: list[str]  # a note on each seat


@dataclass(frozen=True, eq=False)
class Game:
    name: str
    players: range
    options: tuple[Option, ...]
    deck_spec: Callable[[int, Rules], DeckSpec]
    state_type: np.dtype[Any]
    move_names: tuple[str, ...]
    fruit_moves: tuple[int, ...]  # where each run of five moves, one a fruit, starts; the cards come first
    layout: Layout
    score_parts: tuple[str, ...]

    # Written in primitives, so that they run on both backends.
    start: Callable[[Deal], None]  # set up the game's own fields for a deal
    legal: Callable[[Deal], Moves]
    move: Callable[[Deal, Move], None]
    score: Callable[[Deal, Seat], tuple[Int, ...]]  # as the deal stands, by `score_parts`
    observe: Callable[[Deal, Seat, Slots], None]
    log_piles: Callable[[Deal], None]  # make `moves` agree with hidden piles that were just blanked or redealt

    # Plain Python.
    view_arrays: Mapping[str, Callable[[State, int], Any]]  # attributes of `View`, from its state and player count
    view_words: Mapping[str, tuple[str, ...]]  # for those of them whose numbers stand for words
    why_illegal: Callable[[Deal, int, Pronouns], str]  # from what the mover knows
    move_words: Mapping[str, MoveWords]  # for each kind of move that is not a card, by its name up to any colon
    more_pieces: Callable[[State, int], dict[str, Any]]  # what a person is shown of one state, beyond `view_arrays`
    board: Callable[[Deal], Board]
