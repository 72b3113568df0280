"""A file of records as a list that can be sorted and paged, however long it is.

Making the list reads only each line's set-up, agents and scores. A deal is checked against the rules when it is opened.
"""

import io
import tempfile
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tindahan_env.core.rewards import payoffs
from tindahan_env.core.setup import Setup
from tindahan_env.formats.documents import read_setup, write_setup
from tindahan_env.formats.record_files import numbered_lines, parse_line
from tindahan_env.formats.records import Record, parse_record, read_outcome, replayed, standard_keys
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Document
from tindahan_env.support.validation import one_of, whole_number

PAGE = 20  # rows
LONGEST_LABEL = 80
_MOST_LABELS = 500  # on offer
_MOST_FAULTS = 1000  # lines, after which the file is taken to be of some other kind


class Entry(NamedTuple):
    """One deal."""

    line: int
    offset: int  # of its text in the library's copy
    setup: Setup
    agents: tuple[str, ...]
    scores: tuple[int, ...]
    played_at: str | None
    deal: int | None  # its place in a match


class Row(NamedTuple):
    """A match or a single deal, from one seat."""

    entries: list[Entry]
    seat: int

    @property
    def totals(self) -> list[int]:
        return [sum(scores) for scores in zip(*(entry.scores for entry in self.entries), strict=True)]

    @property
    def margin(self) -> float:
        return sum(_margin(entry, self.seat) for entry in self.entries)


def _margin(entry: Entry, seat: int) -> float:
    return float(payoffs(np.array(entry.scores), "margin")[seat])


ORDERS: dict[str, Callable[[Row], float]] = {
    "file": lambda row: 0,
    "newest": lambda row: -row.entries[-1].line,
    "worst": lambda row: row.margin,
    "best": lambda row: -row.margin,
}


def _short(label: str) -> str:
    """Labels that differ still do."""
    mark = f"… #{zlib.crc32(label.encode(errors='replace')):08x}"
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - len(mark)] + mark


def labels_of(extras: Document, players: int) -> tuple[str, ...]:
    names = extras.get("agents") or [f"seat {seat}" for seat in range(players)]
    return tuple(map(_short, names))


def for_the_page(record: Record) -> Document:
    """Without the users' text of any length that a record may hold, so that it fits in a request."""
    agents = labels_of(record.extras, record.setup.players)
    return replace(record, extras=record.match_so_far | {"agents": agents}).document()


class Library:
    """It keeps a copy of the lines in UTF-8, in a file that the system removes when the library or the program ends."""

    def __init__(self, raw: "io.BufferedReader[Any]") -> None:
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._games: list[list[Entry]] = []
        self._waiting: dict[object, list[Entry]] = {}  # matches, by what their next deal must say of itself
        self._setups: dict[str, Setup] = {}
        self._seatings: dict[tuple[str, ...], tuple[str, ...]] = {}  # one copy of each, to save memory
        self._faults: list[str] = []
        self._sorted: tuple[object, list[Row]] = None, []
        try:
            self._read(raw)
        except UnicodeError:
            self._faults.append("Its end is cut off.")
        self._waiting.clear()
        counts = Counter(label for game in self._games for entry in game for label in dict.fromkeys(entry.agents))
        self._labels = [label for label, _ in counts.most_common(_MOST_LABELS)]
        self._count = sum(map(len, self._games))

    def __del__(self) -> None:
        self._copy.close()

    def page(self, agent: str | None, order: object, page: object, line: int | None, seat: int) -> Document:
        """With an `agent`, a row for each seat that it had. A page past the last is the last. A `line` picks one."""
        rows = self._rows(agent, order)
        pages, place = max(1, -(-len(rows) // PAGE)), _place_of(rows, line, seat) if line else None
        number = min(whole_number("page", page, 1), pages) if place is None else place // PAGE + 1
        return {
            "deals": self._count,
            "agents": self._labels,
            "fault": self._fault(),
            "page": number,
            "pages": pages,
            "rows": [_row_document(row) for row in rows[(number - 1) * PAGE : number * PAGE]],
        }

    def deal(self, agent: str | None, order: object, line: int, seat: int) -> Document:
        """One deal, and the line and seat of the sound ones before and after it in the list."""
        rows = self._rows(agent, order)
        if (place := _place_of(rows, line, seat)) is None or rows[place].seat != seat:
            raise InputError(f"There is no such deal on line {line}. The file may have changed.")
        near = [(entry, row.seat) for row in rows[max(0, place - PAGE) : place + PAGE] for entry in row.entries]
        at = [(entry.line, its_seat) for entry, its_seat in near].index((line, rows[place].seat))
        before, after = self._first_sound(reversed(near[:at])), self._first_sound(near[at + 1 :])
        return {"record": for_the_page(self._record(near[at][0])), "before": before, "after": after}

    def _first_sound(self, deals: Iterable[tuple[Entry, int]]) -> Document | None:
        for entry, seat in deals:
            with suppress(InputError):
                self._record(entry)
                return {"line": entry.line, "seat": seat}
        return None

    def _record(self, entry: Entry) -> Record:
        with self._lock:
            self._copy.seek(entry.offset)
            text = self._copy.readline().decode()
        try:
            record = parse_record(parse_line(text))
            replayed([record])
        except InputError as error:
            raise InputError(f"Line {entry.line}: {error}") from None
        return record

    def _rows(self, agent: str | None, order: object) -> list[Row]:
        asked = agent, one_of("order", order, ORDERS)
        with self._lock:
            if self._sorted[0] != asked:
                is_by_deal = asked[1] in ("worst", "best")  # or a match would hide its worst deal
                games = ([entry] for game in self._games for entry in game) if is_by_deal else self._games
                rows = [Row(game, seat) for game in games for seat in _seats(game, agent)]
                self._sorted = asked, sorted(rows, key=ORDERS[asked[1]])
            return self._sorted[1]

    def _fault(self) -> str | None:
        if len(self._faults) >= _MOST_FAULTS:
            return f"{self._faults[0]} After {_MOST_FAULTS:,} such lines, the rest of the file was not read."
        count = "That line is" if len(self._faults) == 1 else f"In all, {len(self._faults)} lines are"
        return f"{self._faults[0]} {count} left out." if self._faults else None

    def _read(self, raw: "io.BufferedReader[Any]") -> None:
        offset = 0
        for number, line in numbered_lines(raw):
            try:
                self._add(number, offset, standard_keys(parse_line(line)))
            except InputError as error:
                self._faults.append(f"Line {number}: {error}")
                if len(self._faults) >= _MOST_FAULTS:
                    return
            else:
                offset += self._copy.write(line.encode())

    def _add(self, line: int, offset: int, record: Document) -> None:
        written = repr([record.get(key) for key in ("game", "players", "rules")])
        setup = self._setups.get(written) or self._setups.setdefault(written, read_setup(record))
        scores, extras = read_outcome(record, setup)
        agents = labels_of(extras, setup.players)
        agents, deal = self._seatings.setdefault(agents, agents), extras["deal"] if "totals" in extras else None
        entry = Entry(line, offset, setup, agents, tuple(scores), extras.get("played_at"), deal)

        # The deals of several matches may be mixed. Each joins the match whose totals it carries on from.
        match = written, repr(extras.get("match"))
        game = self._waiting.pop((match, deal, *extras["totals"]), []) if deal else []
        if not game:
            self._games.append(game)
        game.append(entry)
        if deal is not None and deal + 1 < setup.players:
            self._waiting[match, deal + 1, *map(sum, zip(extras["totals"], scores, strict=True))] = game


def _place_of(rows: list[Row], line: int, seat: int) -> int | None:
    places = [place for place, row in enumerate(rows) if any(entry.line == line for entry in row.entries)]
    return min(places, key=lambda place: rows[place].seat != seat, default=None)


def _seats(game: list[Entry], agent: str | None) -> list[int]:
    if agent is None:
        return [0]
    return sorted({seat for entry in game for seat, label in enumerate(entry.agents) if label == agent})


def _row_document(row: Row) -> Document:
    first = row.entries[0]
    deals = [
        {"line": entry.line, "deal": entry.deal, "scores": entry.scores, "margin": _margin(entry, row.seat)}
        | {"played_at": entry.played_at and entry.played_at[:LONGEST_LABEL]}
        for entry in row.entries
    ]
    return {
        **write_setup(first.setup),
        "agents": first.agents,
        "seat": row.seat,
        "match": first.deal is not None,
        "totals": row.totals,
        "margin": row.margin,
        "deals": deals,
    }
