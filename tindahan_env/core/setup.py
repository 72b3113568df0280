"""A checked set-up: which game, how many players, which rules, and whether it is a match."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, FRUIT_NAMES, NONE, deck_of, listed
from tindahan_env.core.cardplay.game import DeckSpec, Game, Rules
from tindahan_env.core.cardplay.state import unset_state
from tindahan_env.core.engine.primitives import State
from tindahan_env.core.games import GAMES, game_named
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import by_plain_name
from tindahan_env.support.types import Ints
from tindahan_env.support.validation import flag, int_array, one_a_row, one_of, whole_number, within


def _checked_rules(game: Game, rules: object) -> dict[str, Any]:
    if rules is None:
        rules = {}
    if not isinstance(rules, Mapping):
        raise InputError(f"rules must be a dict of options and their values, not {brief(rules)}.")
    names, rules = [option.name for option in game.options], by_plain_name(rules.items(), "rule")
    for name in rules:
        for other in GAMES.values():
            if name not in names and any(name == option.name for option in other.options):
                raise InputError(f"{name} is a rule of {other.name}. The rules of {game.name}: {', '.join(names)}.")
        one_of(f"{game.name} rule", name, names)
    return {option.name: option.checked(rules.get(option.name, option.default)) for option in game.options}


@dataclass(frozen=True)
class Setup:
    name: str
    players: int
    rules: Rules  # every option, with its value
    match: bool

    @classmethod
    def checked(cls, game: object, players: object, rules: object = None, match: object = False) -> Self:
        found = game_named(game)
        count = whole_number(f"The number of players in {found.name}", players, found.players[0], found.players[-1])
        return cls(found.name, count, _checked_rules(found, rules), flag("match", match))

    @property
    def game(self) -> Game:
        return GAMES[self.name]

    @property
    def deck_spec(self) -> DeckSpec:
        return self.game.deck_spec(self.players, self.rules)

    @property
    def deals(self) -> int:
        """How many deals an episode has."""
        return self.players if self.match else 1

    @property
    def deck(self) -> int:
        return deck_of(self.deck_spec.fruits, self.deck_spec.ranks)

    def blank_state(self, size: int) -> State:
        """A state that holds the set-up, and no cards yet."""
        state = unset_state(size, self.game.state_type)
        state.view(np.int8)[:] = 0
        fixed = {
            "players": self.players,
            "deals": self.deals,
            "deck": self.deck,
            "cards_each": self.deck_spec.cards_each,
        }
        rules = {option.name: self.rules[option.name] for option in self.game.options if not option.shapes_deck}
        for field, value in {**fixed, **rules}.items():
            state[field] = value
        return state

    def first_trumps(self, trump: object, rows: int) -> Ints:
        choices = self.deck_spec.first_trumps
        if trump is None:
            return np.full(rows, 0 if choices else NONE)
        if not choices:
            raise InputError(f"{self.name} starts without a trump. Leave trump out.")
        return one_a_row(f"trump ({', '.join(FRUIT_NAMES[:choices])})", trump, rows, 0, choices - 1)

    def card_sets(self, hands: object, rows: int) -> Ints:
        """Hands of card numbers as one set a seat, if they make a proper deal."""
        shape = (rows, self.players, self.deck_spec.cards_each)
        cards = within("A card in hands", int_array("hands", hands, shape), 0, CARDS - 1)
        sets: Ints = np.bitwise_or.reduce(1 << cards, axis=2)
        dealt = np.bitwise_or.reduce(sets, axis=1)
        faulty = (dealt & ~self.deck != 0) | (np.bitwise_count(dealt) != shape[1] * shape[2])
        if not faulty.any():
            return sets
        row = int(faulty.argmax())
        if foreign := dealt[row] & ~self.deck:
            fault = f"{listed(foreign)}, which {self.name} for {self.players} players does not use"
        else:
            fault = f"{CARD_NAMES[np.bincount(cards[row].ravel()).argmax()]} more than once"
        where = f" of row {row}" if rows > 1 else ""
        raise InputError(f"The hands{where} hold {fault}. Not dealt: {listed(self.deck & ~dealt[row])}.")
