"""Records as arrays, for imitation and offline learning."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.cardplay.cards import CARDS
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.formats.records import AT_ONCE, BadRecord, Record, dealt, parsed_records, turns
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Bools, Ints
from tindahan_env.support.validation import flag

Decisions = tuple[NDArray[np.int8], Bools, Ints]
Details = dict[str, NDArray[Any]]
DetailedDecisions = tuple[NDArray[np.int8], Bools, Ints, Details]
Records = Iterable[Mapping[str, Any]]


def _labels(records: Sequence[Record]) -> NDArray[np.object_]:
    """[record, seat]; None where a record names no agents."""
    return np.array([record.extras.get("agents", [None] * record.setup.players) for record in records], object)


class SeatFilter:
    """Picks the seats of the agent with this label, or without one all seats."""

    def __init__(self, label: str | None) -> None:
        self._label, self._met = label, set[str]()

    def wanted(self, records: Sequence[Record]) -> Bools:
        labels = _labels(records)
        if self._label is None:
            return np.ones(labels.shape, np.bool_)
        if self._label not in self._met:
            self._met.update(label for label in labels.ravel().tolist() if label is not None)
        wanted: Bools = labels == self._label
        return wanted

    def check_found(self) -> None:
        if self._label is not None and self._label not in self._met:
            known = f"Their labels: {', '.join(sorted(self._met)[:20])}."
            fix = known if self._met else "They name no agents, so leave it out."
            raise InputError(f"No seat in these records has the agent {brief(self._label)}. {fix}")


def as_they_began(records: Sequence[Record]) -> Deals:
    """As `dealt`, but a deal from a match shows the totals before it, as its players saw them."""
    deals = dealt(records)
    for row, record in enumerate(records):
        if "totals" in record.extras:
            deals.put_in_match(record.extras["deal"], record.extras["totals"], row)
    return deals


def _details(records: Sequence[Record], first: int, rows: Ints, indices: Ints, seats: Ints, actions: Ints) -> Details:
    names, scores = records[0].setup.game.move_names, np.array([record.scores for record in records])
    kinds = ["card" if move < CARDS else name.partition(":")[0] for move, name in enumerate(names)]
    last_indices = np.zeros_like(scores)
    np.maximum.at(last_indices, (rows, seats), indices)
    return {
        "record": first + rows,
        "index": indices,
        "seat": seats,
        "agent": _labels(records)[rows, seats],
        "move": np.array(names)[actions],
        "kind": np.array(kinds)[actions],
        "score": scores[rows, seats],
        "margin": payoffs(scores, "margin")[rows, seats],
        "win": payoffs(scores, "win")[rows, seats],
        "last": indices == last_indices[rows, seats],
    }


def _decisions(records: Sequence[Record], wanted: Bools) -> tuple[NDArray[Any], ...]:
    """Observations, masks, and then the row, index, seat and action of each move of the wanted seats."""
    seen, steps = as_they_began(records), []
    for index, (rows, moves) in enumerate(turns(dealt(records), records)):
        seats = seen.to_move(rows)
        kept = wanted[rows, seats]
        mine = rows[kept]
        steps.append((seen.observe(mine), seen.masks(mine), mine, np.full_like(mine, index), seats[kept], moves[kept]))
        seen.advance(rows, moves)
    columns = [np.concatenate(column) for column in zip(*steps, strict=True)]
    order = np.argsort(columns[2], kind="stable")
    return tuple(column[order] for column in columns)


@overload
def decisions_from_records(
    records: Records, agent: str | None = None, *, details: Literal[False] = False
) -> Iterator[Decisions]: ...
@overload
def decisions_from_records(
    records: Records, agent: str | None = None, *, details: Literal[True]
) -> Iterator[DetailedDecisions]: ...
def decisions_from_records(
    records: Records, agent: str | None = None, *, details: bool = False
) -> Iterator[Decisions | DetailedDecisions]:
    """Observations, masks and actions, with a row for each move in order, a few hundred records at a time.

    With `agent`, only the moves of the seats that the records give that name. A name that no record has is an error.
    With `details`, a fourth item is a dict of arrays that says whose each move was, and how its deal ended for them.
    """
    done, seat_filter, details = 0, SeatFilter(agent), flag("details", details)
    for _, alike in groupby(parsed_records(records), key=lambda record: record.setup):
        while held := list(islice(alike, AT_ONCE)):
            try:
                observations, masks, rows, indices, seats, actions = _decisions(held, seat_filter.wanted(held))
            except BadRecord as error:
                raise InputError(f"Record {done + error.index + 1}, {error}") from None
            if len(rows) and details:
                yield observations, masks, actions, _details(held, done, rows, indices, seats, actions)
            elif len(rows):
                yield observations, masks, actions
            done += len(held)
    seat_filter.check_found()
