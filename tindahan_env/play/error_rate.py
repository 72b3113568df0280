"""The person's error rate over time, from the decisions that they made without a hint or an undo."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tindahan_env.core.setup import Setup
from tindahan_env.eval.analysis.error_rates import levels_at
from tindahan_env.eval.analysis.reasons import WORDINGS
from tindahan_env.eval.statistics import LeastSquares
from tindahan_env.formats.documents import write_setup
from tindahan_env.formats.record_files import sound_records
from tindahan_env.formats.records import PERSON, Record
from tindahan_env.play.judged_deals import JudgedDeals, Loss
from tindahan_env.play.opponents import DIFFICULTIES
from tindahan_env.play.saved_games import SavedGames
from tindahan_env.support.types import Document

RECENT = 10  # deals in a running mean
_LEAST_SHARE = 0.75  # of a deal's decisions. Fewer say too little of a whole deal


class Counted(NamedTuple):
    """One deal's unassisted decisions."""

    played_at: str | None
    losses: list[Loss]
    share: float  # of all the person's decisions in it


def counted(record: Record, losses: Sequence[Loss]) -> Counted:
    kept = [loss for loss in losses if loss.place not in record.extras["assisted"]]
    return Counted(record.extras.get("played_at"), kept, len(kept) / max(1, len(losses)))


def rates(deals: Sequence[Counted], kinds: Sequence[str]) -> dict[str, float]:
    """Points lost in a whole deal, by kind. A deal weighs by the share of its decisions that count."""
    lost = dict.fromkeys(kinds, 0.0)
    for loss in (loss for deal in deals for loss in deal.losses):
        lost[loss.kind] = lost.get(loss.kind, 0.0) + loss.points
    return {kind: points / sum(deal.share for deal in deals) for kind, points in lost.items()}


def summary(deals: Sequence[Counted], kinds: Sequence[str]) -> Document:
    shares = np.array([[[deal.share]] for deal in deals])
    sums = LeastSquares.of(shares, np.array([[sum(loss.points for loss in deal.losses)] for deal in deals]))
    by_kind = rates(deals, kinds)
    return {
        "lost": sum(by_kind.values()),
        "ci95": sums.estimates()[0].interval if len(deals) > 1 else None,
        "deals": len(deals),
        "by_kind": by_kind,
        "decisions": Counter(loss.kind for deal in deals for loss in deal.losses),
        "over_time": [
            {"played_at": deal.played_at, "by_kind": rates(deals[max(0, end - RECENT) : end], kinds)}
            for end, deal in enumerate(deals, 1)
        ],
    }


def _title(setup: Setup) -> str:
    rules = ", ".join(f"{name}={value}" for name, value in write_setup(setup)["rules"].items())
    return f"{setup.name.title()} for {setup.players}{rules and f' with {rules}'}"


class ErrorRates:
    """Error rates differ between games, player counts and rules, so each such table has a report of its own."""

    def __init__(self, saved_games: SavedGames) -> None:
        self._saved_games, self._lock = saved_games, threading.Lock()
        self._judged: JudgedDeals | None = None

    def report(self, table: object, judge: bool) -> Document:
        """Of the table with this title, or else the last one played. With `judge`, it first judges one more deal."""
        (own, damaged), by_table = self._own_records(), defaultdict[str, list[Record]](list)
        for record in own:
            if "assisted" in record.extras:  # an older record does not say which moves had help
                by_table[_title(record.setup)].append(record)
        report: Document = {"tables": list(by_table), "older": len(own) - sum(map(len, by_table.values()))}
        report["damaged"] = damaged
        if not by_table:
            return report
        latest = next(_title(record.setup) for record in reversed(own) if "assisted" in record.extras)
        title = table if isinstance(table, str) and table in by_table else latest
        records, setup = by_table[title], by_table[title][0].setup

        with self._lock:
            judged = self._judged = self._judged or JudgedDeals(self._saved_games.folder)
            waiting = [record for record in records if judged.losses(record) is None]
            if judge and waiting:
                judged.add(waiting[-1])
            known = [(record, losses) for record in records if (losses := judged.losses(record)) is not None]
        deals = [deal for deal in (counted(*one) for one in known) if deal.share >= _LEAST_SHARE]
        levels = levels_at(write_setup(setup), judged.judge)
        return report | {
            "table": title,
            "judged": len(known),
            "waiting": len(records) - len(known),
            "assisted": sum(len(losses) for _, losses in known) - sum(len(deal.losses) for deal in deals),
            "recent": RECENT,
            "levels": [
                {"label": label, "lost": lost} for label, lost in zip(DIFFICULTIES, levels.values(), strict=False)
            ],
            "rate": summary(deals, WORDINGS[setup.name].kinds) if deals else None,
        }

    def _own_records(self) -> tuple[list[Record], int]:
        file = self._saved_games.records
        records, damaged = sound_records(file) if file and file.is_file() else ([], 0)
        return [record for record in records if record.extras.get("agents", []).count(PERSON) == 1], damaged
