"""The points that each agent loses a deal, and what the levels of `pretrained` lose."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tindahan_env.eval.analysis.wording import wording_of
from tindahan_env.eval.results import ErrorRate, ReviewedDeal
from tindahan_env.eval.statistics import Z95, LeastSquares
from tindahan_env.formats.documents import SetupDocument
from tindahan_env.formats.records import Record

LEVELS = Path(__file__).with_name("levels.json")  # benchmarks/error_rates.py writes it


def _error_rate(label: str, reviewed: Sequence[tuple[ReviewedDeal, Record]]) -> ErrorRate:
    """Records with the same hands, as `eval` makes for each seat, count as one sample in the interval.

    One sample says nothing of other deals, so its interval is that of the judge's noise in this one.
    """
    by_kind = {kind: 0.0 for deal, _ in reviewed for kind in wording_of(deal["game"]).kinds}
    lost, seats, variance = defaultdict[str, float](float), Counter[str](), 0.0
    for deal, record in reviewed:
        hands = repr([sorted(hand) for hand in record.hands])
        seats[hands] += sum(deal["agents"][seat] == label for seat in deal["seats"])
        for move in deal["moves"]:
            if deal["agents"][move["seat"]] == label:
                by_kind[move["kind"]] += move["lost"]
                lost[hands] += move["lost"]
                variance += move["lost_error"] ** 2
    mean, half = sum(by_kind.values()) / seats.total(), Z95 * variance**0.5 / seats.total()
    sums = LeastSquares.of(np.array([[[seats[key]]] for key in seats]), np.array([[lost[key]] for key in seats]))
    return ErrorRate(
        lost=mean,
        ci95=sums.estimates()[0].interval if len(seats) > 1 else [mean - half, mean + half],
        deals=len(reviewed),
        distinct_deals=len(seats),
        by_kind={kind: points / seats.total() for kind, points in by_kind.items()},
    )


def error_rates(deals: Sequence[ReviewedDeal], records: Sequence[Record]) -> dict[str, ErrorRate]:
    by_label = defaultdict[str, list[tuple[ReviewedDeal, Record]]](list)
    for deal, record in zip(deals, records, strict=True):
        for label in dict.fromkeys(deal["agents"][seat] for seat in deal["seats"]):
            by_label[label].append((deal, record))
    return {label: _error_rate(label, reviewed) for label, reviewed in by_label.items()}


def levels_at(table: SetupDocument, judge: str | None = None) -> dict[str, float]:
    """By level, its points lost a deal. They were measured by the default judge, and under the usual rules alone."""
    measured = json.loads(LEVELS.read_text())
    if table["rules"] or judge not in (None, measured["judge"]):
        return {}
    return {str(level): lost for level, lost in enumerate(measured[table["game"]][str(table["players"])]["lost"], 1)}
