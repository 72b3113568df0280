"""A review in words, for the terminal and for its page."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tindahan_env.core.cardplay.cards import FRUIT_NAMES, NONE
from tindahan_env.eval.reports.text import aligned, table_of
from tindahan_env.eval.results import JudgedMove, ReviewedDeal, ReviewResult
from tindahan_env.formats.records import Record, replayed
from tindahan_env.render.scene import Scene, scene_of

NOTHING_MARKED = "No move was clearly worse than another."


@dataclass(frozen=True)
class Mistake:
    entry: JudgedMove
    trick: int  # from 1
    table: list[tuple[int, int]]  # the seats and moves of the trick so far
    scene: Scene  # as the seat saw it

    @property
    def headline(self) -> str:
        words = "player_{seat} chose {move}; {best} is better by {cost:.1f} +/- {error:.1f}".format(**self.entry)
        return f"Move {self.entry['index'] + 1}, trick {self.trick}: {words}"

    @property
    def trump(self) -> str:
        return "none" if self.scene.trump == NONE else FRUIT_NAMES[self.scene.trump]

    @property
    def hand(self) -> list[int]:
        return self.scene.hands[self.scene.to_move]


def mistakes(deal: ReviewedDeal, record: Record) -> Iterator[Mistake]:
    """The costliest first."""
    for entry in sorted((entry for entry in deal["moves"] if entry["marked"]), key=lambda entry: -entry["cost"]):
        deals = replayed([record], np.array([entry["index"]]))
        scene, state = scene_of(deals, 0), deals.record(0)
        table = scene.tricks[-1].moves if (state.trick != NONE).any() else []
        yield Mistake(entry, int(state.trick_count) + 1, table, scene)


def deal_title(deal: ReviewedDeal) -> str:
    return f"Line {deal['line']}: {table_of(deal)}"


def seat_rows(deal: ReviewedDeal, record: Record, only: int | None) -> list[list[str]]:
    rows = [["seat", "score", "choices", "marked", "their cost"]]
    for seat, score in enumerate(record.scores):
        if only in (None, seat):
            own = [entry for entry in deal["moves"] if entry["seat"] == seat]
            costs = [entry["cost"] for entry in own if entry["marked"]]
            agent = f" ({record.extras['agents'][seat]})" if "agents" in record.extras else ""
            rows.append([f"player_{seat}{agent}", str(score), str(len(own)), str(len(costs)), f"{sum(costs):.1f}"])
    return rows


def footer_of(review: ReviewResult) -> str:
    return (
        "Costs are points of expected margin, +/- one standard error, on what the seat could know. "
        f"By {review['judge']}, seed {review['seed']}."
    )


def review_text(review: ReviewResult, records: list[Record]) -> str:
    blocks = []
    for deal, record in zip(review["deals"], records, strict=True):
        lines = []
        for mistake in mistakes(deal, record):
            name = mistake.scene.name
            table = " ".join(name(move) for _, move in mistake.table) or "nothing yet"
            lines.append(f"  {mistake.headline}")
            lines.append(
                f"    trump {mistake.trump}; in the trick {table}; holding {' '.join(map(name, mistake.hand))}"
            )
        blocks += [
            [deal_title(deal), *aligned(seat_rows(deal, record, review["seat"]))],
            lines or [f"  {NOTHING_MARKED}"],
        ]
    return "\n\n".join("\n".join(block) for block in [*blocks, [footer_of(review)]])
