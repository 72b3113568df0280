"""Read a position, which is what one seat knows, as JSON. docs/formats.md describes it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tindahan_env.core.cardplay.cards import CARD_NAMES, FRUIT_LETTERS, FRUIT_NAMES, cards_of, listed, members
from tindahan_env.core.dealer import Dealer
from tindahan_env.core.engine.rng import low_53, stream
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.formats import documents
from tindahan_env.formats.moves import card_number, card_or_none, fruit_or_none
from tindahan_env.formats.notes import Note, fruit_swap, missed_fruit, read_notes, split_hand, with_fruits_swapped
from tindahan_env.formats.position_writer import VERSION, written_positions
from tindahan_env.formats.public_moves import after_moves, not_in, seen_holding
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.files import decoded
from tindahan_env.support.reading import by_plain_name, plain, read_keys, read_list
from tindahan_env.support.types import Document
from tindahan_env.support.validation import whole_number

_CODE_FENCE = re.compile(r"^\s*```\w*|```\s*$")  # around a position that was copied from a page
_FOR_BOTS = ("legal", "seats", "now", "id", "time_left")  # which follow from the rest
_KEYS = (*documents.SHARED_KEYS, "seat", "start", "hand", "holds", "lacks", "seed", *_FOR_BOTS)


def positions_of(view: View) -> list[Document]:
    return written_positions(deals_of(view))


def _cards(position: Mapping[str, Any], setup: Setup) -> list[Any]:
    """A list, or one text as a player types it. So it is with the moves."""
    if isinstance(typed := position.get("hand"), str):
        return [word for word in split_hand(typed, setup.name) if fruit_or_none(word) is None]  # less its voids
    return documents.required_list(position, "hand")


def _notes(position: Mapping[str, Any], setup: Setup) -> list[Note]:
    if isinstance(typed := position.get("moves"), str):
        return read_notes(typed, setup.name)
    names = documents.required_list(position, "moves")
    return [Note("?" if isinstance(name, str) and plain(name) == "?" else name) for name in names]


def _with_missed_ranks(start: Deals, notes: list[Note], hand: int) -> list[Any]:
    """The moves, with a rank for each `D?` if only neighbouring ranks fit, which play alike."""
    moves = [note.move for note in notes]
    missed = [*map(missed_fruit, moves)]
    for place, (name, fruit) in enumerate(zip(moves, missed, strict=True)):
        if fruit is not None:
            may_meet = fruit in missed[place + 1 : place + start.setup.players + 1]  # and then one beats the other
            named = sum({1 << card for card in map(card_or_none, moves) if card is not None})
            cards = members(fitting := start.setup.deck & cards_of(fruit) & ~hand & ~named)
            if not cards or cards[-1] - cards[0] >= len(cards) or (may_meet and len(cards) > 1):
                left = f"It may be {listed(fitting)}, which play differently. Give your best guess"
                raise InputError(f"Move {place + 1} ({brief(name)}) has no rank. {left if cards else 'None is left'}.")
            moves[place] = CARD_NAMES[cards[0]]
    return moves


def _hand(position: Mapping[str, Any], setup: Setup) -> int:
    hand = 0
    for card in map(card_number, _cards(position, setup)):
        if hand >> card & 1 or not setup.deck >> card & 1:
            fault = " twice" if hand >> card & 1 else f", which is {not_in(setup)}"
            raise InputError(f"The hand holds {CARD_NAMES[card]}{fault}.")
        hand |= 1 << card
    return hand


def _start(position: Mapping[str, Any], setup: Setup, backend: str) -> Deals:
    start = position.get("start", {})
    if not isinstance(start, Mapping):
        raise InputError(f'"start" must be an object with the first leader and trump, not {brief(start)}.')
    leader, trump = documents.read_start({**position, **start}, setup)  # a record has them at its top
    deals = Deals(setup, setup.blank_state(1), backend)
    Dealer.seeded(0).reset(deals, leader=leader, trump=trump)
    if setup.match:
        if "deal" not in position:
            raise InputError("The totals need their deal too: how many deals of the match came before this one.")
        deals.put_in_match(*documents.read_match(position, setup))
    return deals


def _standard(document: object) -> Document:
    position = documents.read_document(document, "position", VERSION, _KEYS)
    if isinstance(start := position.get("start"), Mapping):
        position["start"] = read_keys(start, ("leader", "trump"), '"start"')
    if isinstance(rules := position.get("rules"), Mapping):
        position["rules"] = by_plain_name(rules.items(), "rule")
    if isinstance(totals := position.get("totals"), str):
        position["totals"] = read_list(totals)
    return position


def amended(document: object, **changes: Any) -> Document:
    """A position with the changes that are not None, by their keys. Without a document, the rest are the defaults."""
    changes = {key: value for key, value in changes.items() if value is not None}
    if document is None:
        if not changes.keys() & {"hand", "moves"}:
            raise InputError('There is no position. Give a file, or --hand "B1 B6 ..." and --moves "D4 seller ...".')
        document = {"game": defaults.GAME, "players": defaults.PLAYERS, "hand": [], "moves": []}
    position = _standard(document)
    start = {key: changes.pop(key) for key in ("leader", "trump") if key in changes}
    for key, new in (("start", start), ("rules", _standard(changes).get("rules"))):
        before = position.get(key) or {}
        if new:
            changes[key] = {**before, **new} if isinstance(before, Mapping) and isinstance(new, Mapping) else new
    if "deal" in changes and "totals" not in position | changes:
        raise InputError("A deal of a match needs the totals too: each seat's points before this deal.")
    return position | changes


class Position(NamedTuple):
    """A position in numbers. Its form is checked, but not yet its moves."""

    start: Deals  # one row, before any move
    seat: int | None
    hand: int  # a set of cards
    moves: list[Any]
    seed: int | None
    holds: object
    lacks: object


def _table_fruits(document: object) -> dict[int, int]:
    """The swap between the fruits of this position's table and those of the rules."""
    setup = documents.read_setup(position := _standard(document))
    moves = [note.move for note in _notes(position, setup)]
    if setup.deck_spec.first_trumps > setup.deck_spec.fruits:  # the marker may be on a fruit that is not in play
        moves = [move for move in moves if card_or_none(move) is not None]
    else:
        moves += [position.get("trump"), position.get("start")]
    return fruit_swap([*_cards(position, setup), *moves, position.get("holds"), position.get("lacks")], setup)


@contextmanager
def in_usual_fruits(position: Document) -> Iterator[tuple[Document, dict[int, int]]]:
    """The position with the fruits of the rules, and that swap. An error in this block names the table's own."""
    swap = _table_fruits(position)
    try:
        yield with_fruits_swapped(position, swap), swap
    except InputError as error:
        raise InputError(with_fruits_swapped(str(error), swap)) from None


def parse_position(document: object, backend: str = "numba") -> Position:
    position = _standard(document)
    setup = documents.read_setup(position, match="totals" in position)
    if swap := _table_fruits(position):
        ours, theirs = sorted((fruit := max(swap), swap[fruit]))
        raise InputError(
            f"{FRUIT_NAMES[theirs].capitalize()} is {not_in(setup)}. Write {FRUIT_NAMES[ours]} ({FRUIT_LETTERS[ours]}) "
            "wherever your table had it: the fruits all play alike."
        )
    hand, notes, start = _hand(position, setup), _notes(position, setup), _start(position, setup, backend)
    moves = _with_missed_ranks(start, notes, hand)
    if any(note != Note(note.move) for note in notes):
        after_moves(start, moves, None, 0, notes)
    seat = None if position.get("seat") is None else whole_number("seat", position["seat"], 0, setup.players - 1)
    seed = whole_number("seed", position["seed"], 0, 2**53 - 1) if "seed" in position else None
    return Position(start, seat, hand, moves, seed, position.get("holds"), position.get("lacks"))


def key_of(seen: Deals, row: int) -> int:
    """A key for random choices that follows from what the seat to move knows, and from nothing else."""
    deal = seen.state_of(row)
    return int(low_53(stream(0, json.dumps([int(deal.hand[deal.seat]), deal.moves.tolist()]))))


def view_of_position(document: object, backend: str = "numba") -> View:
    """One position as a view of one row. Without a seat, it is that of the seat to move.

    With the numpy backend it takes longer, but the first call has no compiled code to load.
    """
    start, seat, hand, moves, seed, *_ = parse_position(document, backend)
    if seat is None:
        seat = int(after_moves(start, moves, None, hand).to_move()[0])
    deals = after_moves(start, moves, seat, hand)
    deal = deals.state_of(0)
    if deal.over:
        raise InputError(f"After move {len(moves)} the deal is over, so nobody is to move. Check the moves.")
    if deal.seat != seat:
        raise InputError(
            f"After these moves seat {deal.seat} is to move, not seat {seat}. Check the seat, the leader and the moves."
        )
    seen = seen_holding(deals, seat, hand)
    seen.set_keys(key_of(seen, 0) if seed is None else seed)
    return View(seen)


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
    return View(Deals.joined([deals_of(view) for view in views]))


def read_position(path: Path) -> Document:
    """The document in a JSON file, not yet checked against the rules."""
    try:
        with decoded(path.open("rb")) as file:
            content = file.read(limits.FILE_BYTES + 1)
        if len(content) > limits.FILE_BYTES:
            raise ValueError(f"it is over {limits.FILE_BYTES:,} bytes long")
        if not (content := _CODE_FENCE.sub("", content)).strip():
            raise ValueError("it is empty")
        document = documents.parse_json(content, is_typed=True)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not one JSON position ({error}). docs/formats.md shows one.") from None
    return _standard(document)
