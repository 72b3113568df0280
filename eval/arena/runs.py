"""What every kind of run does alike: load the agents, hand out tasks, and keep the records and the times."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, count
from pathlib import Path

import numpy as np

from tindahan_env.agents.entrants import AgentLike, Entrant, Lineup
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.style import Styles
from tindahan_env.eval.arena.tasks import Outcome, Task, spans
from tindahan_env.eval.results import ArenaHeader, RunHeader, header_of
from tindahan_env.formats.outputs import RECORDS, check_outputs
from tindahan_env.support.files import saving
from tindahan_env.support.reading import read_file_path
from tindahan_env.support.types import Ints, PathLike
from tindahan_env.support.validation import whole_number
from tindahan_env.workers.pool import Workers

Progress = Callable[[int, int], None]  # deals done, and deals at most
Write = Callable[[bytes], None]  # adds to a file


class Run:
    def __init__(self, lineup: Lineup, workers: Workers, records: Write | None, progress: Progress | None) -> None:
        self.lineup, self.workers, self.records, self._progress = lineup, workers, records, progress
        self.deals, self.styles = 0, Styles(lineup.labels, lineup.setup)
        self._seconds, self._moves = np.zeros((2, len(lineup.labels)))

    def outcomes(self, tables: Ints, deals: int, size: int, step: int | None = None) -> Iterator[Outcome]:
        """Play every deal at the same tables [table, seat], `size` deals to a task.

        It gives them `step` deals at a time, or a task at a time, and counts only those that it has given.
        """
        record = self.records is not None
        tasks = (Task(span.start, np.tile(tables, (len(span), 1, 1)), record) for span in spans(deals, size))
        for _, whole in self.workers.in_order(tasks):
            for outcome in whole.split(step or size):
                assert outcome.habits is not None
                self.styles.add(np.tile(tables, (len(outcome.parts), 1, 1)), outcome.habits)
                self.keep(outcome)
                self.advance_to(self.deals + len(outcome.parts), deals)
                yield outcome

    def keep(self, outcome: Outcome) -> None:
        """Its times and its records. It may be from before the last agents joined."""
        self._seconds[: len(outcome.seconds)] += outcome.seconds
        self._moves[: len(outcome.moves)] += outcome.moves
        if self.records:
            self.records(outcome.records.encode())

    def advance_to(self, deals: int, most_deals: int) -> None:
        self.deals = deals
        if self._progress:
            self._progress(deals, most_deals)

    def header(self, kind: str) -> RunHeader:
        lineup = self.lineup
        return {**header_of(kind, lineup.setup, lineup.seed), "match": lineup.setup.match, "agents": lineup.identities}

    def arena_header(self, kind: str, notes: list[str]) -> ArenaHeader:
        timing = dict(zip(self.lineup.labels, (self._seconds / np.maximum(self._moves, 1)).tolist(), strict=True))
        found, notes = self.header(kind), [*self.lineup.notes, *notes]
        return {**found, "deals": self.deals, "seconds_per_move": timing, "style": self.styles.means(), "notes": notes}


def checked_record_path(record: PathLike, lineup: Lineup, folder: Path | None = None) -> Path:
    path = read_file_path("record", record)
    check_outputs([(path, RECORDS)], lineup.inputs, folder)
    return path


@contextmanager
def recording(path: Path, keeps_unfinished: bool = True) -> Iterator[Write]:
    """If the run fails or is stopped, the finished deals are kept in a new file, which a note on the error names."""
    marks = chain([".partial"], (f".partial-{number}" for number in count(2)))
    partial = next(new for mark in marks if not os.path.lexists(new := path.with_stem(path.stem + mark)))
    try:
        with saving(path, partial if keeps_unfinished else None) as write:
            yield write
    except BaseException as error:
        if partial.exists():
            error.add_note(f"The deals that were finished are kept in {partial}.")
        raise


@contextmanager
def running(
    entrants: Sequence[Entrant | AgentLike],
    setup: Setup,
    seed: int,
    workers: int,
    record: PathLike | None,
    progress: Progress | None,
    ray: str | None = None,
) -> Iterator[Run]:
    with ExitStack() as stack:
        lineup = stack.enter_context(closing(Lineup(entrants, setup, whole_number("seed", seed, 0))))
        asked = lineup.seed
        while lineup.has_learnt_its_deals():
            lineup.close()
            lineup = stack.enter_context(closing(Lineup(entrants, setup, lineup.seed + 1)))
            lineup.notes.append(f"A model learnt from the deals of seed {asked}, so these are of seed {lineup.seed}.")
        path = None if record is None else checked_record_path(record, lineup)
        if "torch" in sys.modules:  # the number of threads changes its rounding
            from tindahan_env.agents.neural.compute import using_threads

            stack.enter_context(using_threads(1))
        pool = stack.enter_context(Workers(lineup, workers, ray))
        yield Run(lineup, pool, None if path is None else stack.enter_context(recording(path)), progress)
