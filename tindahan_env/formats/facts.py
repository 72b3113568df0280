"""What a player says that the other seats hold or lack, checked against the moves."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import numpy as np

from tindahan_env.core.cardplay.cards import CARD_NAMES, FRUIT_NAMES, cards_of, fruit_of, listed, members
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.core.setup import Setup
from tindahan_env.formats.moves import card_number, fruit_or_none
from tindahan_env.formats.notes import split_hand
from tindahan_env.formats.positions import Position
from tindahan_env.formats.public_moves import after_moves, check_room, not_in
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import plain
from tindahan_env.support.validation import whole_number


def by_seat(key: str, texts: list[str] | None) -> dict[str, str] | None:
    """From flags like `2: D10 M9`."""
    found: dict[str, str] = {}
    for text in texts or ():
        seat, colon, cards = plain(text).partition(":")
        if not colon:
            raise InputError(f'--{key} {brief(text)} names no seat. Write it like "2: D10 M9".')
        found[seat] = f"{found.get(seat, '')} {cards}"
    return found or None


def _sets(key: str, given: Any, setup: Setup) -> list[int]:
    if not isinstance(given, Mapping):
        raise InputError(f'{key} must give cards by seat, like {{"2": "D10 M9"}}, not {brief(given)}.')
    sets = [0] * setup.players
    for seat, cards in given.items():
        number = re.sub(r"^(player|seat)[_ ]?", "", plain(seat)) if isinstance(seat, str) else seat
        owner = whole_number(f"A seat in {key}", number, 0, setup.players - 1)
        text = " ".join(map(str, cards)) if isinstance(cards, list | tuple) else str(cards)
        for word in split_hand(text, setup.name):
            if (fruit := fruit_or_none(word)) is not None and key == "holds":
                raise InputError(f"holds takes cards, and {brief(word)} is a whole fruit. Give its rank too.")
            named = 1 << card_number(word) if fruit is None else cards_of(fruit)
            if not named & setup.deck:
                raise InputError(f"{key} has {brief(word)}, which is {not_in(setup)}.")
            sets[owner] |= named & setup.deck
    return sets


def _check_held(position: Position, seen: Deals, seat: int, card: int, may_be_played: bool) -> None:
    now, claim = seen.state_of(0), f"player_{seat} cannot hold {CARD_NAMES[card]}"
    if card in (moves := now.moves[: now.move_count].tolist()):
        if (mover := now.movers[moves.index(card)]) != seat or not may_be_played:
            raise InputError(f"{claim}: player_{mover} played it at move {moves.index(card) + 1}.")
    elif position.hand >> card & 1:
        raise InputError(f"{claim}: it is in your hand.")
    elif now.voids[seat] >> (fruit := int(fruit_of(card))) & 1:

        def is_void(count: int) -> bool:
            return bool(
                after_moves(position.start, position.moves[:count], None, 0).state_of(0).voids[seat] >> fruit & 1
            )

        number = bisect_left(range(len(moves) + 1), True, key=is_void)
        raise InputError(
            f"{claim}: at move {number} ({brief(position.moves[number - 1])}) they had no {FRUIT_NAMES[fruit]}."
        )


def facts_of(position: Position, seen: Deals, may_be_played: bool = False) -> Facts | None:
    """For the one row of `seen`. In a review, a card that a seat was known to hold `may_be_played` since."""
    if not position.holds and not position.lacks:
        return None
    setup, now = seen.setup, seen.state_of(0)
    holds, lacks = _sets("holds", position.holds or {}, setup), _sets("lacks", position.lacks or {}, setup)
    if holds[now.seat] or lacks[now.seat]:
        raise InputError(f"Seat {now.seat} is your own. holds and lacks are for the other seats, counted from 0.")
    for seat, held in enumerate(holds):
        if both := held & (lacks[seat] | int(np.bitwise_or.reduce([0, *holds[:seat]]))):
            raise InputError(f"player_{seat} is said to hold {listed(both)}, which another fact rules out. Keep one.")
        for card in members(held):
            _check_held(position, seen, seat, card, may_be_played)
    facts = Facts(np.array([holds]), np.array([lacks]))
    check_room(now, facts)
    return facts
