"""Replay a deal from its public moves and at most one hand, and refuse what no deal of the cards could give."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from tindahan_env.core.cardplay.cards import CARDS, FRUIT_NAMES, NONE, SEATS, cards_of, fruit_of, listed, members
from tindahan_env.core.cardplay.words import THEY
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.core.setup import Setup
from tindahan_env.formats.moves import card_or_none, move_number
from tindahan_env.formats.notes import Note
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import plain


def not_in(setup: Setup) -> str:
    return f"not in this game ({setup.name} for {setup.players} players)"


def _give(deals: Deals, seat: int, hand: int) -> None:
    hands = deals.by_seat("hand")
    hands[0, seat] = hand
    deals.set_hands(hands)


def _replay_move(deals: Deals, seat: int | None, hand: int, name: Any, moves: list[Any]) -> None:
    """Hands are not known, so the mover is handed the card first, unless they cannot have held it."""
    deal = deals.state_of(0)
    mover = int(deal.seat)
    if deal.over:
        raise InputError("the deal was over before it.")
    gone = int(deal.shown) | int(np.bitwise_or.reduce(deal.hand[SEATS:]))
    if name == "?":
        if mover == seat:
            raise InputError("that move was your own. Name the card.")
        # Any card that nothing else names stands in: it is blanked again in the view.
        named = {number for other in moves if (number := card_or_none(other)) is not None}
        move = next((card for card in members(int(deal.deck) & ~gone & ~hand) if card not in named), 0)
    else:
        move = move_number(name, deals.setup.name)
    if move < CARDS:
        if not int(deal.deck) >> move & 1:
            raise InputError(f"that card is {not_in(deals.setup)}.")
        if (gone | hand) >> move & 1:
            raise InputError("that card is still in the hand." if hand >> move & 1 else "that card was played before.")
        if deal.voids[mover] >> fruit_of(move) & 1:
            raise InputError(f"player_{mover} failed to follow {FRUIT_NAMES[fruit_of(move)]} earlier, so held none.")
    _give(deals, mover, (hand if mover == seat else 0) | (1 << move if move < CARDS else 0))
    if not int(deal.legal) >> move & 1:
        raise InputError(f"player_{mover} cannot play it: {deals.setup.game.why_illegal(deal, move, THEY)}.")
    deals.advance_in_deal(deals.all_rows, np.array([move]))


def check_room(deal: Deal, facts: Facts | None = None) -> None:
    """Hall's condition: every group of the other seats must be able to fill its hands from the cards left to it."""
    unseen = int(deal.deck & ~deal.shown & ~np.bitwise_or.reduce(deal.hand))
    holds, lacks = (sets[0].tolist() for sets in facts) if facts else ([0] * deal.players,) * 2
    others, free = [other for other in range(deal.players) if other != deal.seat], unseen & ~sum(holds)
    rooms = [int(deal.hand_size[seat]) - (held & unseen).bit_count() for seat, held in enumerate(holds)]
    voids = [sum(cards_of(fruit) for fruit in members(void)) for void in deal.voids]
    if min(rooms) < 0:
        raise InputError(
            f"player_{(seat := rooms.index(min(rooms)))} has only {deal.hand_size[seat]} cards. Name fewer."
        )
    for group in (group for size in range(1, len(others) + 1) for group in combinations(others, size)):
        cards = int(np.bitwise_or.reduce([free & ~voids[other] & ~lacks[other] for other in group]))
        if cards.bit_count() < (held := sum(rooms[other] for other in group)):
            who, cause = (
                " and ".join(f"player_{other}" for other in group),
                "voids and these facts" if facts else "voids",
            )
            raise InputError(
                f"No deal fits: {who} must hold {held}{' more' * bool(sum(holds))} cards, but their {cause} leave "
                f"{listed(cards) or 'none'}."
            )


def _check_note(deal: Deal, note: Note, seats: dict[str, int]) -> None:
    """`seats` has the seat of each name so far."""
    mover, trick = int(deal.seat), int(deal.trick_count) + 1
    if note.opens_trick and deal.acted:
        raise InputError(
            f"it is written as a lead, but trick {trick} has had {deal.acted} of its {deal.players} turns."
        )
    if note.trick not in (None, trick):
        raise InputError(f"it is written in trick {note.trick}, but this is trick {trick}.")
    if note.stall is not None and deal.led not in (NONE, note.stall):
        raise InputError(f"a seller goes to the stall of the led fruit, which is {FRUIT_NAMES[deal.led]}.")
    if note.player:
        if (numbered := re.fullmatch(r"player_(\d)", plain(note.player))) and int(numbered[1]) != mover:
            raise InputError(f"it is written for {numbered[0]}, but player_{mover} is to move. Check the leader.")
        theirs = next((name for name, seat in seats.items() if seat == mover), plain(note.player))
        if seats.setdefault(plain(note.player), mover) != mover or theirs != plain(note.player):
            whose = f"player_{mover}" if theirs == plain(note.player) else brief(theirs)
            raise InputError(f"it is written for {brief(note.player)}, but by the moves before it {whose} is to move.")


def after_moves(start: Deals, moves: list[Any], seat: int | None, hand: int, notes: Sequence[Note] = ()) -> Deals:
    """A copy of the one row of `start`, after these written moves. `hand` is the set of cards that `seat` has left."""
    deals = start.take()
    deal, seats = deals.state_of(0), dict[str, int]()
    for number, name in enumerate(moves, 1):
        try:
            if notes:
                _check_note(deal, notes[number - 1], seats)
            _replay_move(deals, seat, hand, name, moves)
        except InputError as error:
            raise InputError(f"Move {number} ({brief(name)}): {error}") from None
        if "?" in moves[:number] and not deal.hand[SEATS:].any():  # before a stand-in can bear on later moves
            raise InputError(f'Move {moves.index("?") + 1} is "?", but it is not face down now. Name the card.')
    return deals


def seen_holding(deals: Deals, seat: int, hand: int) -> Deals:
    """What the seat knows of a deal from `after_moves`, if it can hold these cards there."""
    if hand.bit_count() != (size := deals.state_of(0).hand_size[seat]):
        raise InputError(
            f"The hand has {hand.bit_count()} cards, but after these moves it must have {size}. "
            "Give the cards held now, and every move so far."
        )
    _give(deals, seat, hand)
    seen = deals.seen_by(seat=seat)
    check_room(seen.state_of(0))
    return seen
