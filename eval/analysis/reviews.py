"""Find the moves in records that cost the most, judged on what the seat could know.

The best of many noisy values is too high. So a quick look picks a challenger to the move made, and fresh worlds,
played to the end, measure the difference between the two.
"""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, cast

import numpy as np
from scipy.special import stdtrit

from tindahan_env.agents.entrants import Lineup
from tindahan_env.agents.protocols import check_fit, name_of
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View, view_of
from tindahan_env.eval.arena.runs import Progress, running
from tindahan_env.eval.reports.review_text import review_text
from tindahan_env.eval.results import VERSION, JudgedMove, Reported, ReviewedDeal, ReviewResult
from tindahan_env.formats.documents import write_setup
from tindahan_env.formats.record_files import checked_records
from tindahan_env.formats.records import BadRecord, Record, dealt, parse_record, replayed, turns
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import Document, PathLike
from tindahan_env.support.validation import whole_number
from tindahan_env.version import __version__

_LEAST_COST = 0.5  # points; a smaller loss is not worth a player's attention
_CONFIDENCE = 0.995  # that the challenger is better. A deal has some forty decisions, so 95% would mark noise
_FEWEST_WORLDS = 8  # with fewer, an error of 0 is itself luck


@dataclass(frozen=True, eq=False)
class Review(Reported[ReviewResult]):
    """Printed, it is what `tindahan review` shows."""

    _records: list[Record] = field(repr=False)

    @property
    def marked(self) -> list[Document]:
        """The marked moves of all deals, the costliest first. `deal` is the record's place, from 0."""
        deals = enumerate(self._document["deals"])
        moves = [{"deal": place, **move} for place, deal in deals for move in deal["moves"] if move["marked"]]
        return sorted(moves, key=lambda move: -move["cost"])

    def to_html(self) -> str:
        """One page that needs nothing else."""
        from tindahan_env.eval.reports.review_page import review_html  # it loads matplotlib

        return review_html(self._document, self._records)

    def __str__(self) -> str:
        return review_text(self._document, self._records)


@dataclass(frozen=True)
class _Decision:
    """One move to judge. Each is its own task, because the size of a batch changes a network's rounding."""

    deal: int
    index: int
    view: View
    move: int
    worlds: int

    def run(self, lineup: Lineup) -> JudgedMove:
        from tindahan_env.agents.search.agent import Search, mean_and_error  # it loads torch

        judge = cast(Search, lineup.agents[0])
        legal, names = self.view.action_mask(), deals_of(self.view).setup.game.move_names
        seat, made = int(self.view.seat[0]), names[self.move]
        no_loss = JudgedMove(index=self.index, seat=seat, move=made, best=made, cost=0.0, error=0.0, marked=False)

        ((_, margins, weights, *_),) = judge.trials(self.view, legal, quick=True, count=max(2, self.worlds // 4))
        moves = np.flatnonzero(legal[0])
        gains = (margins - margins[moves == self.move]) @ weights
        if gains.max() <= 1e-9:
            return no_loss
        challenger = int(moves[gains.argmax()])
        both = np.isin([range(len(names))], [self.move, challenger])
        ((_, margins, weights, *_),) = judge.trials(self.view, both)
        losses = np.diff(margins, axis=0) * np.sign(challenger - self.move)
        cost, error = (figure.item() for figure in mean_and_error(losses, weights))
        if cost <= 1e-9:
            return no_loss
        worlds = 1 / float(weights @ weights)
        is_sure = worlds >= _FEWEST_WORLDS and cost > float(stdtrit(worlds - 1, _CONFIDENCE)) * error
        return {
            **no_loss,
            "best": names[challenger],
            "cost": cost,
            "error": error,
            "marked": is_sure and cost >= _LEAST_COST,
        }


def _decisions(records: list[Record], seat: int | None, worlds: int) -> Iterator[_Decision]:
    for place, record in enumerate(records):
        replay = dealt([record])
        for index, (_, moves) in enumerate(turns(replay, [record])):
            if seat in (None, replay.to_move()[0]) and replay.masks().sum() > 1:
                yield _Decision(place, index, view_of(replay), int(moves[0]), worlds)


def _numbered(records: object) -> Iterator[tuple[int, Record]]:
    if isinstance(records, str | os.PathLike):
        yield from checked_records(read_path("records", records))
        return
    given = [records] if isinstance(records, Mapping | Record) else records
    if not isinstance(given, Iterable):
        raise InputError(f"review takes the path of a file of records, or the records, not {brief(records)}.")
    for number, one in enumerate(given, 1):
        try:
            record = one if isinstance(one, Record) else parse_record(one)
            replayed([record])
        except InputError as error:
            raise InputError(f"Record {number}{',' if isinstance(error, BadRecord) else ':'} {error}") from None
        yield number, record


def review(
    records: PathLike | Iterable[Mapping[str, Any] | Record],
    *,
    seat: int | None = None,
    line: int | None = None,
    worlds: int = defaults.REVIEW_WORLDS,
    seed: int = 0,
    workers: int = 1,
    progress: Progress | None = None,
) -> Review:
    """Judge every choice made in the records, or only those of `seat`, or only those of the record on `line`.

    `progress` is told how many moves have been passed, and how many there are.
    """
    worlds = whole_number("worlds", worlds, 2, limits.WORLDS)
    if worlds < 2 * _FEWEST_WORLDS:  # weighing them may halve their number
        warnings.warn(
            f"With {worlds} worlds even a bad move may go unmarked. Use {2 * _FEWEST_WORLDS} or more.", stacklevel=2
        )
    asked = (entry for entry in _numbered(records) if line in (None, entry[0]))
    chosen = dict(islice(asked, None if line is None else 1))
    if not chosen:
        raise InputError(f"There is no record{'' if line is None else f' on line {brief(line)}'}. Check the file.")
    kept = list(chosen.values())
    if seat is not None:
        seat = whole_number("seat", seat, 0, max(record.setup.players for record in kept) - 1)
    deals: list[ReviewedDeal] = [
        {"line": number, **write_setup(one.setup), "moves": []} for number, one in chosen.items()
    ]
    starts = np.cumsum([0, *(len(record.moves) for record in kept)]).tolist()

    with running([f"search:worlds={worlds}"], kept[0].setup, seed, workers, None, None) as run:
        for record in kept:
            check_fit(run.lineup.agents[0], record.setup)
        for decision, entry in run.workers.in_order(_decisions(kept, seat, worlds)):
            deals[decision.deal]["moves"].append(entry)
            if progress:
                progress(starts[decision.deal] + decision.index + 1, starts[-1])
        judge, seed = name_of(run.lineup.agents[0]), run.lineup.seed
    if progress:
        progress(starts[-1], starts[-1])
    return Review(
        ReviewResult(
            version=VERSION, kind="review", package=__version__, judge=judge, seed=seed, seat=seat, deals=deals
        ),
        kept,
    )
