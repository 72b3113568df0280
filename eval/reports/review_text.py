"""A review in words, for the terminal and for its page."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.eval.analysis.wording import wording_of
from tindahan_env.eval.reports.text import aligned, table_of
from tindahan_env.eval.results import ErrorRate, JudgedMove, ReviewedDeal, ReviewResult
from tindahan_env.eval.statistics import Z95
from tindahan_env.formats.notes import with_fruits_swapped
from tindahan_env.formats.records import Record, replayed
from tindahan_env.render.scene import Scene, scene_of, trump_name

NOTHING_MARKED = "No move was clearly worse than another."
RATES_TITLE = "Points lost a deal, against the judge's own moves, and the kinds of decision that lose them"
_MOST_LISTED = 10  # marked moves, in the text of several deals


class Mistake(NamedTuple):
    headline: str
    trump: str
    trick: list[str]  # its moves so far
    hand: list[str]
    scene: Scene  # as the seat saw it


def mistake_of(entry: JudgedMove, record: Record) -> Mistake:
    deals = replayed([record], np.array([entry["index"]]))
    scene, state = scene_of(deals, 0).with_fruits(record.swap), deals.state_of(0)
    words = "player_{seat} chose {move}; {best} is better by {cost:.1f} ± {0:.1f}".format(Z95 * entry["error"], **entry)
    headline = f"Move {entry['index'] + 1}, {wording_of(record.setup.name).stage(state)}: {words}"
    trick = [scene.name(move) for _, move in scene.tricks[-1].moves] if (state.trick != NONE).any() else []
    trump = with_fruits_swapped(trump_name(state) or "none", record.swap)
    return Mistake(headline, trump, trick, [*map(scene.name, scene.hands[scene.to_move])], scene)


def marked_in(deal: ReviewedDeal) -> list[JudgedMove]:
    """The costliest first."""
    return sorted((entry for entry in deal["moves"] if entry["marked"]), key=lambda entry: -entry["cost"])


def rate_rows(review: ReviewResult) -> list[list[str]]:
    """The agents and the levels together, from the fewest points lost to the most."""
    kinds = list(dict.fromkeys(kind for rate in review["summary"].values() for kind in rate["by_kind"]))
    rows = [
        (lost, [f"(level {level})", f"{lost:.2f}", *[""] * (2 + len(kinds))])
        for level, lost in review["levels"].items()
    ]
    for label, rate in review["summary"].items():
        by_kind = [f"{rate['by_kind'][kind]:z.2f}" if kind in rate["by_kind"] else "" for kind in kinds]
        interval = " to ".join(f"{end:z.2f}" for end in rate["ci95"])
        rows.append((rate["lost"], [label, f"{rate['lost']:z.2f}", interval, f"{rate['deals']:,}", *by_kind]))
    return [["agent", "lost", "95% interval", "deals", *kinds], *(row for _, row in sorted(rows, key=lambda r: r[0]))]


def _finding(label: str, rate: ErrorRate) -> str:
    kind, lost = max(rate["by_kind"].items(), key=lambda item: item[1])
    if lost < 0.005:
        return f"{label} loses nothing in any kind of decision."
    return f'{label} loses most in "{kind}" decisions: {lost:.2f} points a deal.'


def rate_findings(review: ReviewResult) -> Iterator[str]:
    yield from (_finding(label, rate) for label, rate in review["summary"].items())
    if any(rate["distinct_deals"] == 1 for rate in review["summary"].values()):
        yield "With one deal, an interval is of the loss in that deal. It takes some twenty deals to tell a level."
    if any(deal["scores"] is None for deal in review["deals"]):
        yield "The deal is not over, so these are the points lost so far."
    if not review["levels"]:
        yield "The levels are shown only for the default judge, and deals of one game and size under the usual rules."


def deal_title(deal: ReviewedDeal) -> str:
    return f"Line {deal['line']}: {table_of(deal)}"


def seat_rows(deal: ReviewedDeal) -> list[list[str]]:
    rows = [["seat", "score", "choices", "lost", "marked", "their cost"]]
    for seat, label in enumerate(deal["agents"]):
        own = [entry for entry in deal["moves"] if entry["seat"] == seat]
        costs, lost = [entry["cost"] for entry in own if entry["marked"]], sum(entry["lost"] for entry in own)
        figures = [str(len(own)), f"{lost:z.1f}", str(len(costs)), f"{sum(costs):.1f}"]
        name = label if label == f"player_{seat}" else f"player_{seat} ({label})"
        score = str(deal["scores"][seat]) if deal["scores"] else "-"
        rows.append([name, score, *(figures if seat in deal["seats"] else [""] * len(figures))])
    return rows


def footer_of(review: ReviewResult) -> list[str]:
    quick = "This was a quick review, which marks only large mistakes. For a thorough one, give --line or --worlds."
    return [
        "Costs are points of expected margin, with 95% intervals, on what the seat could know. "
        f"By {review['judge']}, seed {review['seed']}.",
        *([quick] if review["quick"] else []),
    ]


def _told(entry: JudgedMove, record: Record, opening: str = "") -> list[str]:
    headline, trump, trick, hand, _ = mistake_of(entry, record)
    table = f"trump {trump}; in the trick {' '.join(trick) or 'nothing yet'}; holding {' '.join(hand)}"
    return [f"  {opening}{headline}", f"    {entry['why']}", f"    {table}"]


def _one_deal(deal: ReviewedDeal, record: Record) -> list[list[str]]:
    lines = [line for entry in marked_in(deal) for line in _told(entry, record)]
    return [[deal_title(deal), *aligned(seat_rows(deal))], lines or [f"  {NOTHING_MARKED}"]]


def _costliest(deals: list[ReviewedDeal], records: list[Record]) -> list[str]:
    marked = [(entry, deal, record) for deal, record in zip(deals, records, strict=True) for entry in marked_in(deal)]
    if not marked:
        return [NOTHING_MARKED]
    more = f"The {_MOST_LISTED} costliest of {len(marked):,} marked moves (--html and --json have them all)"
    lines = [more if len(marked) > _MOST_LISTED else "The marked moves"]
    for entry, deal, record in sorted(marked, key=lambda one: -one[0]["cost"])[:_MOST_LISTED]:
        lines += _told(entry, record, f"Line {deal['line']} ({deal['agents'][entry['seat']]}). ")
    return lines


def review_text(review: ReviewResult, records: list[Record]) -> str:
    deals = review["deals"]
    rates = [RATES_TITLE, *aligned(rate_rows(review)), *rate_findings(review)]
    moves = _one_deal(deals[0], records[0]) if len(deals) == 1 else [_costliest(deals, records)]
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in [rates, *moves, footer_of(review)])
