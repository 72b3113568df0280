"""Review records, or one seat's deal from a real table: each agent's error rate, and the moves that cost the most."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, cast

import numpy as np

from tindahan_env.agents.entrants import AgentLike, Entrant, Lineup
from tindahan_env.agents.protocols import NeuralAgent, name_of
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.runtime.worlds import Facts
from tindahan_env.eval.analysis.error_rates import error_rates, levels_at
from tindahan_env.eval.analysis.judge import Opponents, checked_judge, seated
from tindahan_env.eval.arena.runs import Progress, running
from tindahan_env.eval.reports.review_text import review_text
from tindahan_env.eval.results import VERSION, JudgedMove, Reported, ReviewedDeal, ReviewResult
from tindahan_env.formats.documents import write_setup
from tindahan_env.formats.facts import facts_of
from tindahan_env.formats.notes import with_fruits_swapped
from tindahan_env.formats.positions import amended, in_usual_fruits, parse_position
from tindahan_env.formats.record_files import checked_records
from tindahan_env.formats.records import BadRecord, Record, parse_record, replayed
from tindahan_env.formats.seat_deals import is_position, position_in, seat_deal, seat_view
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.extras import require_networks
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import Document, PathLike
from tindahan_env.support.validation import one_of, whole_number
from tindahan_env.version import __version__

QUICK_WORLDS = 48  # for the costs in a quick review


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
class _SeatTask:
    place: int  # of the record, among those reviewed
    record: Record
    seat: int
    worlds: int
    quick: bool
    facts: Facts | None

    def run(self, lineup: Lineup) -> list[JudgedMove]:
        from tindahan_env.agents.search.table import Table  # these load torch
        from tindahan_env.eval.analysis.move_costs import LOSS_PROBES, SeatReview, choices, facts_at

        seen, places = choices(self.record, self.seat)
        if not len(seen):
            return []
        facts, judge = self.facts and facts_at(self.facts, self.record, seen), cast(NeuralAgent, lineup.agents[0])
        table = partial(Table, judge, seen, lineup.seed, opponents=lineup.agents[1:], facts=facts)
        found = SeatReview(table(LOSS_PROBES), places, np.array(self.record.moves)[places])
        found.measure_losses()
        if self.quick:
            found.quickly(self.worlds)
        else:
            found.thoroughly(table(max(LOSS_PROBES, self.worlds)), self.worlds)
        return [with_fruits_swapped(entry, self.record.swap) for entry in found.entries]


def _numbered(records: object) -> Iterator[tuple[int, Record]]:
    if isinstance(records, str | os.PathLike):
        yield from checked_records(read_path("The file of records", records))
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


def _on_line(records: Iterable[tuple[int, Record]], line: int | None) -> dict[int, Record]:
    line = None if line is None else whole_number("line", line, 1)
    chosen = dict(islice((entry for entry in records if line in (None, entry[0])), None if line is None else 1))
    if not chosen:
        raise InputError(f"There is no record{'' if line is None else f' on line {line}'}. Check the file.")
    return chosen


def _to_judge(records: Mapping[int, Record], seat: int | None, agent: str | None) -> list[ReviewedDeal]:
    """The deals in which a seat is asked for, with no moves yet."""
    labels = {
        line: record.extras.get("agents") or [f"player_{one}" for one in range(record.setup.players)]
        for line, record in records.items()
    }
    if agent is not None:
        agent = one_of("agent", agent, dict.fromkeys(label for table in labels.values() for label in table))
    deals: list[ReviewedDeal] = [
        {
            "line": line,
            **write_setup(record.setup),
            "seats": seats,
            "agents": labels[line],
            "scores": record.scores or None,
            "moves": [],
        }
        for line, record in records.items()
        if (seats := [one for one, label in enumerate(labels[line]) if seat in (None, one) and agent in (None, label)])
    ]
    if not deals:
        raise InputError(f"{brief(agent)} never sat in seat {seat} of these deals. Give only the agent or the seat.")
    return deals


def review(
    records: PathLike | Iterable[Mapping[str, Any] | Record] | Mapping[str, Any] | None = None,
    *,
    seat: int | None = None,
    line: int | None = None,
    agent: str | None = None,
    worlds: int | None = None,
    judge: AgentLike | Entrant = defaults.JUDGE,
    seed: int = 0,
    workers: int = 1,
    progress: Progress | None = None,
    hand: str | Sequence[str] | None = None,
    moves: str | Sequence[str] | None = None,
    game: str | None = None,
    num_players: int | None = None,
    rules: Rules | None = None,
    leader: int | None = None,
    trump: str | None = None,
    totals: str | Sequence[int] | None = None,
    deal: int | None = None,
    opponents: Opponents = None,
    holds: Mapping[int, str] | None = None,
    lacks: Mapping[int, str] | None = None,
) -> Review:
    """Judge every choice made in the records, or only those of `seat` or `agent`, or of the record on `line`.

    In place of records it takes one seat's deal: a position, or `hand`, `moves` and the arguments after them.
    Without `worlds`, one deal's costs are sought thoroughly, and several deals' quickly. The error rate is the same
    either way. `opponents`, `holds` and `lacks` are as in `advise`. `progress` is told how many seats' deals have
    been judged, and how many there are.
    """
    worlds = None if worlds is None else whole_number("worlds", worlds, 2, limits.WORLDS)
    table: Document = {"hand": hand, "moves": moves, "game": game, "players": num_players, "rules": rules}
    table |= {"leader": leader, "trump": trump, "totals": totals, "deal": deal, "holds": holds, "lacks": lacks}
    facts = None
    given = position_in(read_path("The file", records)) if isinstance(records, str | os.PathLike) else records
    if records is None or is_position(given):
        with in_usual_fruits(amended(given, seat=seat, **table)) as (position, swap):
            seat, record = seat_deal(position)
            facts = facts_of(parse_position(position), seat_view(position), may_be_played=True)
        chosen = _on_line([(1, replace(record, swap=swap))], line)
    elif changed := [name for name, value in table.items() if value is not None]:
        raise InputError(f"Records hold their own {changed[0]}. Give either records, or one seat's hand and the moves.")
    else:
        chosen = _on_line(_numbered(records), line)
    if seat is not None:
        seat = whole_number("seat", seat, 0, max(record.setup.players for record in chosen.values()) - 1)
    deals = _to_judge(chosen, seat, agent)
    kept = [chosen[one["line"]] for one in deals]
    quick = worlds is None and len(deals) > 1
    worlds = worlds or (QUICK_WORLDS if quick else defaults.REVIEW_WORLDS)

    require_networks()
    from tindahan_env.agents.search.table import check_judge  # it loads torch

    tasks = [
        _SeatTask(place, kept[place], its_seat, worlds, quick, facts)
        for place, one in enumerate(deals)
        for its_seat in one["seats"]
    ]
    with running(seated(judge, opponents), kept[0].setup, seed, workers, None, None) as run:
        network, seed = checked_judge(run.lineup.agents[0]), run.lineup.seed
        for record in kept:
            check_judge(network, record.setup)
        for done, (task, entries) in enumerate(run.workers.in_order(tasks), 1):
            deals[task.place]["moves"] = sorted(deals[task.place]["moves"] + entries, key=lambda move: move["index"])
            if progress:
                progress(done, len(tasks))
    is_one_table = all(record.setup == kept[0].setup for record in kept)
    result = ReviewResult(
        version=VERSION,
        kind="review",
        package=__version__,
        judge=name_of(network),
        seed=seed,
        seat=seat,
        worlds=worlds,
        quick=quick,
        summary=error_rates(deals, kept),
        levels=levels_at(deals[0], name_of(network)) if is_one_table else {},
        deals=deals,
    )
    return Review(result, kept)
