"""Records as arrays for imitation learning."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tindahan_env.formats.records import AT_ONCE, BadRecord, Record, dealt, parsed_records, turns
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Bools, Ints

Decisions = tuple[NDArray[np.int8], Bools, Ints]


def _decisions(records: list[Record], agent: str | None) -> Decisions:
    deals = dealt(records)
    seen = dealt(records)  # the same deals, told where they stand in a match
    with seen.editing() as rows_seen:
        for deal, record in zip(rows_seen.view(np.recarray), records, strict=True):
            if "totals" in record.extras:
                deal.deals, deal.deal = deal.players, record.extras["deal"]
                deal.totals[: deal.players] = record.extras["totals"]
    seats = [record.extras.get("agents", [None] * deals.setup.players) for record in records]
    wanted = np.array([[agent in (None, name) for name in names] for names in seats])
    steps = []
    for rows, moves in turns(deals, records):
        keep = wanted[rows, seen.to_move(rows)]
        steps.append((rows[keep], seen.observe(rows[keep]), seen.masks(rows[keep]), moves[keep]))
        seen.advance(rows, moves)
    rows, observations, masks, actions = map(np.concatenate, zip(*steps, strict=True))
    order = np.argsort(rows, kind="stable")
    return observations[order], masks[order], actions[order]


def decisions_from_records(records: Iterable[Mapping[str, Any]], agent: str | None = None) -> Iterator[Decisions]:
    """Observations, masks and actions, with a row for each move in order, a few hundred records at a time.

    With `agent`, only the moves of the seats that the records give that name. A name that no record has is an error.
    """
    done, labels = 0, set[str]()
    for _, alike in groupby(parsed_records(records), key=lambda record: record.setup):
        while held := list(islice(alike, AT_ONCE)):
            if agent is not None and agent not in labels:
                labels.update(label for record in held for label in record.extras.get("agents", ()))
            try:
                yield _decisions(held, agent)
            except BadRecord as error:
                raise InputError(f"Record {done + error.index + 1}, {error}") from None
            done += len(held)
    if agent is not None and agent not in labels:
        known = (
            f"Their labels: {', '.join(sorted(labels)[:20])}." if labels else "They name no agents, so leave it out."
        )
        raise InputError(f"No seat in these records has the agent {brief(agent)}. {known}")
