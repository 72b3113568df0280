"""A review as one HTML file: the error rates, each deal trick by trick, and each marked move as its seat saw it."""

from typing import NamedTuple

import numpy as np

from tindahan_env.core.cardplay.cards import CARDS, FRUIT_NAMES, fruit_of
from tindahan_env.eval.analysis.reasons import WORDINGS
from tindahan_env.eval.reports.pages import page
from tindahan_env.eval.reports.review_text import (
    NOTHING_MARKED,
    RATES_TITLE,
    Mistake,
    deal_title,
    footer_of,
    marked_in,
    mistake_of,
    rate_findings,
    rate_rows,
    seat_rows,
)
from tindahan_env.eval.results import ReviewedDeal, ReviewResult
from tindahan_env.formats.positions import spellings
from tindahan_env.formats.records import Record, dealt, turns
from tindahan_env.render.picture import FRUIT_COLOURS


class _Chip(NamedTuple):
    name: str
    fruit: str  # empty unless the move is a card
    mark: str  # "made", "best" or empty


class _Play(NamedTuple):
    seat: int
    chip: _Chip
    anchor: str  # of its account, if it is marked
    cost: float


class _Account(NamedTuple):
    mistake: Mistake
    anchor: str
    made: _Chip
    best: _Chip
    trick: list[_Chip]
    hand: list[_Chip]
    board: list[list[str]]


class _Deal(NamedTuple):
    title: str
    tricks: dict[str, list[_Play]]
    seats: list[list[str]]
    accounts: list[_Account]


def _chip(move: int, name: str, mark: str = "") -> _Chip:
    return _Chip(name, FRUIT_NAMES[fruit_of(move)] if 0 <= move < CARDS else "", mark)


def _anchor(deal: ReviewedDeal, index: int) -> str:
    return f"move-{deal['line']}-{index}"


def _tricks(deal: ReviewedDeal, record: Record) -> dict[str, list[_Play]]:
    """By stage. A card that is still face down is shown only if it is the judged seat's own."""
    costs = {entry["index"]: entry["cost"] for entry in marked_in(deal)}
    replay, stage_of, (names, _) = dealt([record]), WORDINGS[deal["game"]].stage, spellings(record.setup)
    stages = [stage_of(replay.state_of(0)) for _ in turns(replay, [record], np.array([len(record.moves)]))]
    seen, tricks = replay.seen_by(seat=deal["seats"][0]).state_of(0), dict[str, list[_Play]]()
    for index, (stage, seat, move) in enumerate(zip(stages, seen.movers.tolist(), seen.moves.tolist(), strict=False)):
        chip = _chip(move, str(names[move]), "made" if index in costs else "")
        play = _Play(seat, chip, _anchor(deal, index) if index in costs else "", costs.get(index, 0.0))
        tricks.setdefault(stage, []).append(play)
    return tricks


def _account(deal: ReviewedDeal, mistake: Mistake) -> _Account:
    scene, entry = mistake.scene, mistake.entry
    made, best = scene.move_names.index(entry["move"]), scene.move_names.index(entry["best"])

    def chip(move: int) -> _Chip:
        return _chip(move, scene.name(move), {made: "made", best: "best"}.get(move, ""))

    fruits = [f"{FRUIT_NAMES[fruit]} {f'({note})' if note else ''}" for fruit, note in enumerate(scene.board.fruits)]
    seats = [[f"player_{seat}", *cells, scene.notes[seat]] for seat, cells in enumerate(scene.board.cells)]
    return _Account(
        mistake,
        _anchor(deal, entry["index"]),
        chip(made),
        chip(best),
        trick=[_chip(move, scene.name(move)) for _, move in mistake.table],
        hand=[*map(chip, mistake.hand)],
        board=[[scene.board.title, *fruits, ""], *seats],
    )


def review_html(review: ReviewResult, records: list[Record]) -> str:
    deals = [
        _Deal(
            deal_title(deal),
            _tricks(deal, record),
            seat_rows(deal),
            [_account(deal, mistake_of(entry, record)) for entry in marked_in(deal)],
        )
        for deal, record in zip(review["deals"], records, strict=True)
    ]
    return page(
        "review.html",
        f"Review of {len(records)} {'deal' if len(records) == 1 else 'deals'}",
        rates_title=RATES_TITLE,
        rates=rate_rows(review),
        notes=[*rate_findings(review), *footer_of(review)],
        deals=deals,
        colours=zip(FRUIT_NAMES, FRUIT_COLOURS, strict=True),
        nothing_marked=NOTHING_MARKED,
    )
