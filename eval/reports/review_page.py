"""A review as one HTML file: the error rates, each deal trick by trick, and each marked move as its seat saw it."""

import numpy as np

from tindahan_env.core.cardplay.cards import FRUIT_LETTERS
from tindahan_env.eval.analysis.wording import wording_of
from tindahan_env.eval.reports import review_text
from tindahan_env.eval.reports.pages import page
from tindahan_env.eval.results import ReviewedDeal, ReviewResult
from tindahan_env.formats.notes import with_fruits_swapped
from tindahan_env.formats.position_writer import spellings
from tindahan_env.formats.records import Record, dealt, turns
from tindahan_env.render.markup import as_html
from tindahan_env.render.picture import FRUIT_COLOURS


def _tricks(deal: ReviewedDeal, record: Record) -> dict[str, list[tuple[int, int, str]]]:
    """By stage, each move's place, seat and name. A card still face down is named only if it is the judged seat's."""
    replay, stage_of = dealt([record]), wording_of(deal["game"]).stage
    names = with_fruits_swapped(spellings(record.setup)[0], record.swap)
    stages = [stage_of(replay.state_of(0)) for _ in turns(replay, [record], np.array([len(record.moves)]))]
    seen, tricks = replay.seen_by(seat=deal["seats"][0]).state_of(0), dict[str, list[tuple[int, int, str]]]()
    for index, stage in enumerate(stages):
        tricks.setdefault(stage, []).append((index, int(seen.movers[index]), names[seen.moves[index]]))
    return tricks


def review_html(review: ReviewResult, records: list[Record]) -> str:
    return page(
        "review.html",
        f"Review of {len(records)} {'deal' if len(records) == 1 else 'deals'}",
        review=review,
        deals=zip(review["deals"], records, strict=True),
        text=review_text,
        tricks=_tricks,
        drawn=as_html,
        colours=zip(FRUIT_LETTERS, FRUIT_COLOURS, strict=True),
    )
