"""A record is a whole deal, as JSON. docs/formats.md describes it."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tindahan_env.core.batch import Batch, as_batch
from tindahan_env.core.cardplay.cards import CARD_NAMES, NONE
from tindahan_env.core.dealer import set_up_deals
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.formats import documents
from tindahan_env.formats.moves import hand_numbers, move_numbers
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import nearest, plain_name
from tindahan_env.support.types import Bools, Document, Ints
from tindahan_env.support.validation import one_a_row

VERSION = 1
PERSON = "human"  # among a record's agents
AT_ONCE = 256  # records in memory while streaming
_KEYS = (*documents.SHARED_KEYS, "hands", "scores", "agents", "match", "played_at", "assisted")


class BadRecord(InputError):
    """`index` is the record's place among those that were given."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


@dataclass(frozen=True)
class Record:
    """A record in numbers. Its form is checked, but not yet its moves."""

    setup: Setup
    hands: list[list[int]]
    leader: int
    trump: int | None
    moves: list[int]
    scores: list[int]
    extras: Document  # agents, match, deal, totals, played_at, assisted
    swap: dict[int, int] = field(default_factory=dict)  # between a real table's fruits and these, for showing it

    @property
    def match_so_far(self) -> Document:
        """`deal` and `totals`, or nothing for a single deal."""
        return {key: self.extras[key] for key in ("deal", "totals") if "totals" in self.extras}

    def document(self) -> Document:
        names = self.setup.game.move_names
        return {
            "version": VERSION,
            **documents.write_setup(self.setup),
            "hands": [[CARD_NAMES[card] for card in hand] for hand in self.hands],
            **documents.write_start(self.leader, self.trump),
            "moves": [names[move] for move in self.moves],
            "scores": self.scores,
            **self.extras,
        }


def _by_seat(document: Mapping[str, Any], key: str, what: str, players: int, kind: type = object) -> list[Any]:
    values = documents.required_list(document, key)
    if len(values) != players or not all(isinstance(value, kind) for value in values):
        raise InputError(f'"{key}" must be {players} {what}, one for each seat, not {brief(values)}.')
    return values


def standard_keys(document: object) -> Document:
    """Without the user's own keys. One that looks like a slip for a key that decides the play is refused."""
    kept = dict(documents.check_version(document, "record", VERSION))
    if kept.keys() - _KEYS:
        spelled = {key: plain_name(str(key)) for key in kept}
        for key in [key for key in kept if spelled[key] not in _KEYS]:
            near = nearest(spelled[key], [known for known in _KEYS if known not in spelled.values()], 0.8)
            if near not in ("rules", "leader", "trump", "totals"):
                del kept[key]
                if near:
                    warnings.warn(f'The key {brief(key)} is taken as your own, and not as "{near}".', stacklevel=2)
    return documents.read_document(kept, "record", VERSION, _KEYS)


def read_outcome(record: Mapping[str, Any], setup: Setup) -> tuple[list[int], Document]:
    """A record's scores and extras, which are much quicker to read than its cards."""
    extras = {key: record[key] for key in ("agents", "match", "deal") if record.get(key) is not None}
    if "agents" in extras:
        extras["agents"] = [*map(str, _by_seat(record, "agents", "names", setup.players, str))]
    if "totals" in record:
        extras["deal"], extras["totals"] = documents.read_match(record, setup)
    # In any other form, these two are keys of the user's own.
    if isinstance(record.get("played_at"), str):
        extras["played_at"] = record["played_at"]
    if isinstance(places := record.get("assisted"), list) and all(type(place) is int for place in places):
        extras["assisted"] = places
    return documents.read_points("scores", _by_seat(record, "scores", "whole numbers", setup.players)), extras


def parse_record(document: object) -> Record:
    record = standard_keys(document)
    setup = documents.read_setup(record)
    hands = hand_numbers(documents.required(record, "hands"), setup)
    setup.card_sets([hands], 1)
    moves = move_numbers(documents.required_list(record, "moves"), setup.name)
    scores, extras = read_outcome(record, setup)
    return Record(setup, hands, *documents.read_start(record, setup), moves, scores, extras)


def records_of(deals: Deals, hands_dealt: Bools, scores: Ints, extras: Sequence[Document]) -> list[Record]:
    """The records of a batch whose deals are all over. `hands_dealt` is what `hands()` gave at their start."""
    hands = np.nonzero(hands_dealt)[2].reshape(len(deals), deals.setup.players, -1).tolist()
    fields = (deals.state[field].tolist() for field in ("first_leader", "first_trump", "moves", "move_count"))
    return [
        Record(deals.setup, cards, leader, None if trump == NONE else trump, moves[:count], points, extra)
        for cards, leader, trump, moves, count, points, extra in zip(
            hands, *fields, scores.tolist(), extras, strict=True
        )
    ]


def dealt(records: Sequence[Record]) -> Deals:
    """The records, which share a set-up, before their first moves."""
    return set_up_deals(
        records[0].setup,
        len(records),
        hands=[record.hands for record in records],
        leader=[record.leader for record in records],
        trump=None if records[0].trump is None else np.array([record.trump for record in records]),
    )


def turns(deals: Deals, records: Sequence[Record], upto: Ints | None = None) -> Iterator[tuple[Ints, Ints]]:
    """Play the records' moves on `deals`, giving the rows and their moves before each step.

    A record with an illegal move stops there. At the end, the first such record raises `BadRecord`.
    """
    lengths = np.array([len(record.moves) for record in records])
    ends = lengths if upto is None else np.minimum(lengths, upto)
    faults: dict[int, str] = {}
    longest = deals.state["moves"].shape[1] + 1  # one more than any deal has
    table = np.full((len(records), longest), NONE)
    for row, record in enumerate(records):
        table[row, : lengths[row]] = record.moves[:longest]
    for number in range(longest):
        rows = np.flatnonzero(ends > number)
        moves, over = table[rows, number], deals.state["over"][rows] == 1
        stopped = over | deals.illegal(moves, rows)
        for row, move, is_over in zip(rows[stopped], moves[stopped], over[stopped], strict=True):
            fault = "the deal was over before it." if is_over else deals.why_illegal(row, move)
            faults[row], ends[row] = f"move {number + 1}: {fault}", 0
        if stopped.all():
            break
        yield rows[~stopped], moves[~stopped]
        deals.advance_in_deal(rows[~stopped], moves[~stopped])
    scores = deals.scores().tolist()
    for row, record in enumerate(records):
        if row not in faults and upto is None and not deals.state["over"][row]:
            faults[row] = f"move {len(record.moves) + 1} is missing: the deal is not over."
        elif row not in faults and upto is None and scores[row] != record.scores:
            faults[row] = f"move {len(record.moves)} ends the deal with scores {scores[row]}, not {record.scores}."
    if faults:
        raise BadRecord(faults[min(faults)], min(faults))


def replayed(records: Sequence[Record], upto: Ints | None = None) -> Deals:
    deals = dealt(records)
    for _ in turns(deals, records, upto):
        pass
    return deals


def parsed_records(records: Iterable[Mapping[str, Any]]) -> Iterator[Record]:
    for number, record in enumerate([records] if isinstance(records, Mapping) else records, 1):
        try:
            yield parse_record(record)
        except InputError as error:
            raise InputError(f"Record {number}: {error}") from None


def batch_from_records(records: Iterable[Mapping[str, Any]], upto: ArrayLike | None = None) -> Batch:
    """A batch with a row for each record, after `upto` moves (one number, or one a record) or at its end.

    The records must share their game, player count and rules. A deal from a match is taken as a single deal.
    """
    parsed = list(parsed_records(records))
    if not parsed:
        raise InputError("There are no records. Give at least one.")
    for number, record in enumerate(parsed, 1):
        if record.setup != parsed[0].setup:
            raise InputError(f"Record {number} has another game, player count or rules than the first. Group them.")
    try:
        deals = replayed(parsed, None if upto is None else one_a_row("upto", upto, len(parsed), 0, 2**31))
    except BadRecord as error:
        raise InputError(f"Record {error.index + 1}, {error}") from None
    return as_batch(deals)
