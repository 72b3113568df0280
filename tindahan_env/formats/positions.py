"""A position is what one seat knows, as JSON. docs/formats.md describes it."""

import json
from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from tindahan_env.core.cardplay.cards import (
    CARD_NAMES,
    CARDS,
    FRUIT_LETTERS,
    FRUIT_NAMES,
    FRUITS,
    SEATS,
    cards_of,
    fruit_of,
    listed,
    members,
)
from tindahan_env.core.cardplay.words import THEY
from tindahan_env.core.dealer import set_up_deals
from tindahan_env.core.engine.primitives import Deal
from tindahan_env.core.engine.rng import low_53, stream
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View, as_view, view_of
from tindahan_env.formats import documents
from tindahan_env.formats.moves import card_number, card_or_none, move_number, split_moves
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import by_plain_name, plain, read_keys
from tindahan_env.support.types import Document
from tindahan_env.support.validation import whole_number

VERSION = 1
_FOR_BOTS = ("legal", "seats", "now", "id")  # which follow from the rest
_KEYS = (*documents.SHARED_KEYS, "seat", "start", "hand", "seed", *_FOR_BOTS)


def spellings(setup: Setup) -> tuple[list[str | None], list[str | None]]:
    """The names of moves and the letters of fruits, by number. `HIDDEN` and `NONE` index their own, from the end."""
    return [*setup.game.move_names, "?", None], [*FRUIT_LETTERS, None]


def positions_of(view: View) -> list[Document]:
    """Each row as a position, with the extra keys that spare an outside bot from knowing the rules."""
    setup, state, players = deals_of(view).setup, deals_of(view).records, view.num_players
    names, letters = (np.array(words, object) for words in spellings(setup))
    now = {"trump": letters[view.trump], "led": letters[view.led], "leader": view.leader}
    now |= {"tricks": view.tricks, "hand_sizes": view.hand_sizes}
    for key in setup.game.view_arrays:
        words = setup.game.view_words.get(key)
        now[key] = getattr(view, key) if words is None else np.array([*words, None], object)[getattr(view, key)]
    columns = {key: column.tolist() for key, column in now.items()}
    tricks = np.take_along_axis(view.trick, (view.leader[:, None] + np.arange(players)) % players, axis=1)
    hands, masks = view.hand, view.action_mask()

    positions = []
    fields = ("seat", "first_leader", "first_trump", "move_count", "chance")
    for row, (seat, leader, trump, count, key) in enumerate(zip(*(state[f].tolist() for f in fields), strict=True)):
        trick = [name for name in names[tricks[row]] if name]
        position = {
            "version": VERSION,
            **documents.write_setup(setup),  # anew, since a bot may change what it is given
            "seat": seat,
            "start": documents.write_start(leader, trump),
            "hand": names[:CARDS][hands[row]].tolist(),
            "moves": names[state["moves"][row, :count]].tolist(),
            "seats": state["movers"][row, :count].tolist(),
            "legal": names[:-2][masks[row]].tolist(),
            "now": {"trick": trick, **{name: column[row] for name, column in columns.items()}},
            "seed": key,
        }
        if setup.match:
            position |= {"totals": state["totals"][row, :players].tolist(), "deal": int(state["deal"][row])}
        positions.append(position)
    return positions


def _names(position: Mapping[str, Any], key: str, setup: Setup) -> list[Any]:
    """A list, or one text as a player types it."""
    typed = position.get(key)
    names = split_moves(typed, setup.name) if isinstance(typed, str) else documents.required_list(position, key)
    return ["?" if isinstance(name, str) and plain(name) == "?" else name for name in names]


def _not_in(setup: Setup) -> str:
    return f"not in this game ({setup.name} for {setup.players} players)"


def _hand(position: Mapping[str, Any], setup: Setup) -> int:
    hand = 0
    for card in map(card_number, _names(position, "hand", setup)):
        if hand >> card & 1 or not setup.deck >> card & 1:
            fault = " twice" if hand >> card & 1 else f", which is {_not_in(setup)}"
            raise InputError(f"The hand holds {CARD_NAMES[card]}{fault}.")
        hand |= 1 << card
    return hand


def _give(deals: Deals, seat: int, hand: int) -> None:
    with deals.editing() as records:
        records["hand"][0, seat] = hand
    deals.refresh()


def _replay_move(deals: Deals, seat: int | None, hand: int, name: Any, moves: list[Any]) -> None:
    """Hands are not known, so the mover is handed the card first, unless they cannot have held it."""
    deal = deals.record(0)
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
            raise InputError(f"that card is {_not_in(deals.setup)}.")
        if (gone | hand) >> move & 1:
            raise InputError("that card is still in the hand." if hand >> move & 1 else "that card was played before.")
        if deal.voids[mover] >> fruit_of(move) & 1:
            raise InputError(f"player_{mover} failed to follow {FRUIT_NAMES[fruit_of(move)]} earlier, so held none.")
    _give(deals, mover, (hand if mover == seat else 0) | (1 << move if move < CARDS else 0))
    if not int(deal.legal) >> move & 1:
        raise InputError(f"player_{mover} cannot play it: {deals.setup.game.why_illegal(deal, move, THEY)}.")
    deals.advance_in_deal(deals.all_rows, np.array([move]))


def _check_room(deal: Deal, unseen: int) -> None:
    """Hall's condition: every group of the other seats must be able to fill its hands, given its voids."""
    others = [other for other in range(deal.players) if other != deal.seat]
    for group in (group for size in range(1, len(others) + 1) for group in combinations(others, size)):
        open_fruits = {fruit for fruit in range(FRUITS) for other in group if not deal.voids[other] >> fruit & 1}
        cards = unseen & sum(cards_of(fruit) for fruit in open_fruits)
        if cards.bit_count() < (held := sum(int(deal.hand_size[other]) for other in group)):
            who = " and ".join(f"player_{other}" for other in group)
            raise InputError(
                f"No deal fits: {who} must hold {held} cards, but their voids leave {listed(cards) or 'none'}."
            )


def _replayed(position: Mapping[str, Any], setup: Setup, seat: int | None, hand: int, moves: list[Any]) -> Deals:
    start = position.get("start", {})
    if not isinstance(start, Mapping):
        raise InputError(f'"start" must be an object with the first leader and trump, not {brief(start)}.')
    leader, trump = documents.read_start({**position, **start}, setup)  # a record has them at its top
    deals = set_up_deals(setup, 1, leader=leader, trump=trump)
    deal = deals.record(0)
    if setup.match:
        with deals.editing() as records:
            records["deal"], records["totals"][:, : setup.players] = documents.read_match(position, setup)
    for number, name in enumerate(moves, 1):
        try:
            _replay_move(deals, seat, hand, name, moves)
        except InputError as error:
            raise InputError(f"Move {number} ({brief(name)}): {error}") from None
        if "?" in moves[:number] and not deal.hand[SEATS:].any():  # before a stand-in can bear on later moves
            raise InputError(f'Move {moves.index("?") + 1} is "?", but it is not face down now. Name the card.')
    if deal.over:
        raise InputError(f"After move {len(moves)} the deal is over, so nobody is to move. Check the moves.")
    return deals


def _standard(document: object) -> Document:
    position = documents.read_document(document, "position", VERSION, _KEYS)
    if isinstance(start := position.get("start"), Mapping):
        position["start"] = read_keys(start, ("leader", "trump"), '"start"')
    if isinstance(rules := position.get("rules"), Mapping):
        position["rules"] = by_plain_name(rules.items(), "rule")
    return position


def view_of_position(document: object) -> View:
    """One position as a view of one row. Without a seat, it is that of the seat to move."""
    position = _standard(document)
    setup = documents.read_setup(position, match="totals" in position)
    hand, moves = _hand(position, setup), _names(position, "moves", setup)
    if position.get("seat") is None:
        seat = int(_replayed(position, setup, None, hand, moves).to_move()[0])
    else:
        seat = whole_number("seat", position["seat"], 0, setup.players - 1)
    deals = _replayed(position, setup, seat, hand, moves)
    deal = deals.record(0)
    if deal.seat != seat:
        raise InputError(
            f"After these moves seat {deal.seat} is to move, not seat {seat}. Check the seat, the leader and the moves."
        )
    if hand.bit_count() != deal.hand_size[seat]:
        raise InputError(
            f"The hand has {hand.bit_count()} cards, but after these moves it must have {deal.hand_size[seat]}. "
            "Give the cards held now, and every move so far."
        )
    _give(deals, seat, hand)
    view = view_of(deals)
    _check_room(deal, sum(1 << int(card) for card in np.flatnonzero(view.unseen[0])))
    fallback = low_53(stream(0, json.dumps([hand, view.moves[0].tolist()])))
    with deals_of(view).editing() as records:
        records["chance"] = whole_number("seed", position.get("seed", fallback), 0, 2**53 - 1)
    return view


def view_from_positions(positions: Iterable[Mapping[str, Any]]) -> View:
    """A view with a row for each position. They must share their game, player count and rules."""
    views = []
    for number, position in enumerate([positions] if isinstance(positions, Mapping) else positions, 1):
        try:
            views.append(view_of_position(position))
        except InputError as error:
            raise InputError(f"Position {number}: {error}") from None
        if deals_of(views[-1]).setup != deals_of(views[0]).setup:
            raise InputError(f"Position {number} has another game, player count or rules than the first. Group them.")
    if not views:
        raise InputError("There are no positions. Give at least one.")
    return as_view(Deals.joined([deals_of(view) for view in views]))


def read_position(path: Path) -> Document:
    """The document in a JSON file, not yet checked against the rules."""
    try:
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
        if len(content) > limits.FILE_BYTES:
            raise ValueError(f"it is over {limits.FILE_BYTES:,} bytes long")
        document = documents.parse_json(content, is_typed=True)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not one JSON position ({error}). docs/formats.md shows one.") from None
    return _standard(document)
