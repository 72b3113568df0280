"""One seat's deal from a real table: a position that may be finished, and whose hand may be the one that was dealt."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from tindahan_env.core.cardplay.cards import CARD_NAMES, CARDS, NONE
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.formats.moves import card_or_none
from tindahan_env.formats.positions import Position, key_of, parse_position, read_position
from tindahan_env.formats.public_moves import after_moves, seen_holding
from tindahan_env.formats.records import PERSON, Record, replayed
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import decoded
from tindahan_env.support.reading import plain_name
from tindahan_env.support.types import Document


def is_position(document: object) -> bool:
    """A position has one hand, where a record has them all."""
    keys = {plain_name(str(key)) for key in document} if isinstance(document, Mapping) else set()
    return "hand" in keys and "hands" not in keys


def position_in(path: Path) -> Document | None:
    """None if the file does not look like a position. A pipe can be read only once, so it is taken to hold records."""
    keys: list[str] = []
    with suppress(OSError):  # whoever reads it as records will say so
        if path.is_file():
            with decoded(path.open("rb"), errors="replace") as text:
                keys = re.findall(r'"([^"]{1,20})"\s*:', text.read(limits.FILE_BYTES))
    return read_position(path) if is_position(dict.fromkeys(keys)) else None


def _seen(position: Position, seat: int, hand: int) -> Deals:
    return seen_holding(after_moves(position.start, position.moves, seat, hand), seat, hand)


def _from_hand_dealt(position: Position, played: list[tuple[int, int, int]]) -> Deals:
    """Whoever played most of the hand's cards is its seat. `played` has each card's move number, seat and card."""
    seat, hand = position.seat, position.hand
    if seat is None:
        ((seat, _),) = Counter(mover for _, mover, card in played if hand >> card & 1).most_common(1)
    for number, mover, card in played:
        if (mover == seat) != bool(position.hand >> card & 1):
            fault = "it is not" if mover == seat else "it is"
            raise InputError(
                f"Move {number} ('{CARD_NAMES[card]}'): player_{mover} played that card, but {fault} in the hand dealt "
                f"to player_{seat}. Check the hand, the seat and the moves."
            )
        hand &= ~(1 << card)
    return _seen(position, seat, hand)


def _from_hand_left(position: Position, sizes: list[int]) -> Deals:
    """The seat follows if only one can hold so many cards, and these."""
    count, fitting, faults = position.hand.bit_count(), {}, []
    for seat in (seat for seat, size in enumerate(sizes) if size == count):
        try:
            fitting[seat] = _seen(position, seat, position.hand)
        except InputError as error:
            faults.append(f"If you are player_{seat}: {error}")
    if len(fitting) > 1:
        seats = " or ".join(map(str, fitting))
        raise InputError(f"That hand could be left to seat {seats}. Give your seat, or the hand as it was dealt.")
    if not fitting:
        left = f"The hand has {count} cards, but after these moves the seats hold {', '.join(map(str, sizes))}."
        raise InputError(faults[0] if faults else f"{left} Give the hand as it is now or was dealt, and every move.")
    (seen,) = fitting.values()
    return seen


def seat_view(document: object, backend: str = "numba") -> Deals:
    """What the hand's seat knows after the last move, with that seat as the one to move."""
    position = parse_position(document, backend)
    public = after_moves(position.start, position.moves, None, 0)
    cards = zip(public.column("movers")[0].tolist(), map(card_or_none, position.moves), strict=False)
    played = [(number, mover, card) for number, (mover, card) in enumerate(cards, 1) if card is not None]
    count, dealt = position.hand.bit_count(), public.setup.deck_spec.cards_each
    gone = [(number, card) for number, _, card in played if position.hand >> card & 1]
    if count == dealt and (gone or position.seat is not None):
        return _from_hand_dealt(position, played)
    if gone:
        number, card = gone[0]
        raise InputError(
            f"The hand has {count} cards, but {dealt} were dealt. Nor is it the hand as it is now, since it holds "
            f"{CARD_NAMES[card]}, which was played at move {number}."
        )
    if position.seat is None:
        return _from_hand_left(position, public.by_seat("hand_size")[0].tolist())
    return _seen(position, position.seat, position.hand)


def seat_deal(document: object) -> tuple[int, Record]:
    """The seat, and a record in which any cards that fit stand in for those that it has not seen.

    The record of a deal that is not over has no scores. Those of one that is over follow from the moves.
    """
    seen = seat_view(document)
    deal, setup = seen.state_of(0), seen.setup
    if deal.seat not in deal.movers[: deal.move_count]:
        raise InputError(f"Seat {deal.seat} has made no move to review. Give every move so far, or use advise.")
    world = seen.worlds(1, np.array([key_of(seen, 0)]))
    extras: Document = {"agents": [PERSON if seat == deal.seat else f"player_{seat}" for seat in range(setup.players)]}
    if setup.match:
        extras |= {"deal": int(deal.deal), "totals": parse_position(document).start.scores()[0].tolist()}
    record = Record(
        replace(setup, match=False),
        hands=[np.arange(CARDS)[hand].tolist() for hand in world.rewound().hands()[0]],
        leader=int(deal.first_leader),
        trump=None if deal.first_trump == NONE else int(deal.first_trump),
        moves=world.column("moves")[0, : deal.move_count].tolist(),
        scores=[],
        extras=extras,
    )
    ended = replayed([record], np.array([len(record.moves)]))
    return int(deal.seat), replace(record, scores=ended.scores()[0].tolist()) if deal.over else record
