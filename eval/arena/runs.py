"""What every kind of run does alike: cut the deals into tasks, keep records and count, and sum up a seat's play."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tindahan_env.agents.entrants import AgentLike, Entrant, Field
from tindahan_env.core.rewards import payoffs, scaled_margins
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.tasks import Outcome, Task
from tindahan_env.eval.statistics import estimate, share_estimate
from tindahan_env.formats.documents import Document, write_setup
from tindahan_env.support.files import replacing
from tindahan_env.support.validation import Bools, Floats, Ints, whole_number
from tindahan_env.version import __version__
from tindahan_env.workers.pool import Workers

RESULT_VERSION = 1
Progress = Callable[[int, int], None]  # deals done, and deals at most
PathLike = str | os.PathLike[str]


def spans(deals: int, size: int) -> Iterator[range]:
    return (range(first, min(first + size, deals)) for first in range(0, deals, size))


def task_size(deals: int, tables: int) -> int:
    """Deals to a task. It never depends on the workers, since a network's last bits change with its batch."""
    return max(2, min(-(-deals // 16), 4096 // tables))


def one_against_all(agent: int, opponent: int, players: int) -> Ints:
    """[table, seat]: the agent takes each seat in turn."""
    return np.where(np.eye(players, dtype=bool), agent, opponent)


@dataclass
class Run:
    entered: Field
    workers: Workers
    records: BinaryIO | None
    progress: Progress | None
    deals: int = 0
    seconds: list[Floats] = field(default_factory=list)
    moves: list[Ints] = field(default_factory=list)

    def outcomes(self, tables: Ints, deals: int, size: int) -> Iterator[Outcome]:
        """Play every deal at the same tables [table, seat], `size` deals to a task. It counts each outcome."""
        record = self.records is not None
        tasks = (Task(span.start, np.tile(tables, (len(span), 1, 1)), record) for span in spans(deals, size))
        for _, outcome in self.workers.in_order(tasks):
            self.count(outcome, deals)
            yield outcome

    def count(self, outcome: Outcome, most_deals: int) -> None:
        self.deals += len(outcome.parts)
        self.seconds.append(outcome.seconds)
        self.moves.append(outcome.moves)
        if self.records:
            self.records.write(outcome.records.encode())
        if self.progress:
            self.progress(self.deals, most_deals)

    def terms(self, kind: str) -> Document:
        """All that it takes to repeat the run."""
        setup = self.entered.setup
        head = {"version": RESULT_VERSION, "kind": kind, "package": __version__, **write_setup(setup)}
        return head | {"match": setup.match, "seed": self.entered.seed, "agents": self.entered.identities}

    def document(self, kind: str) -> Document:
        per_move = np.sum(self.seconds, axis=0) / np.maximum(np.sum(self.moves, axis=0), 1)
        timing = dict(zip(self.entered.labels, per_move.tolist(), strict=True))
        return self.terms(kind) | {"deals": self.deals, "seconds_per_move": timing}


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
        entered = stack.enter_context(closing(Field(entrants, setup, whole_number("seed", seed, 0))))
        if "torch" in sys.modules:  # the last bits of its products change with the number of threads
            from tindahan_env.agents.neural.model_files import using_threads

            stack.enter_context(using_threads(1))
        pool = stack.enter_context(Workers(entered, workers, ray))
        yield Run(entered, pool, None if record is None else stack.enter_context(replacing(Path(record))), progress)


def penalties(parts: Ints, forfeits: Bools, setup: Setup) -> Ints:
    """What takes a seat that forfeited down to the lowest score that the rules allow."""
    return np.where(forfeits, setup.kit.score_range[0] * setup.deals - parts.sum(axis=-1), 0)


@dataclass(frozen=True)
class Showing:
    """How one agent did on each deal, over all the seats."""

    parts: Ints  # [deal, part]: whole numbers, so that equal play gives exactly 0
    unit: int  # what makes one point of margin
    wins: Floats  # [deal]

    @classmethod
    def of(cls, parts: Ints, setup: Setup, forfeits: Bools | None = None) -> "Showing":
        """From the tables of `one_against_all`. With `forfeits`, the last part is what they cost."""
        seats = np.arange(setup.players)
        by_part = scaled_margins(parts.swapaxes(2, 3))[:, seats, :, seats].sum(axis=0)
        wins = payoffs(parts.sum(axis=3), "win")[:, seats, seats]
        if forfeits is not None:
            lost = penalties(parts, forfeits, setup)[:, seats, seats].sum(axis=1) * (setup.players - 1)
            by_part, wins = np.column_stack([by_part, lost]), wins * ~forfeits[:, seats, seats]
        return cls(by_part, setup.players * (setup.players - 1), wins.mean(axis=1))

    @classmethod
    def joined(cls, pieces: Sequence["Showing"]) -> "Showing":
        return cls(np.concatenate([p.parts for p in pieces]), pieces[0].unit, np.concatenate([p.wins for p in pieces]))

    @property
    def margins(self) -> Floats:
        margins: Floats = self.parts.sum(axis=1) / self.unit
        return margins

    def margin_document(self, setup: Setup) -> Document:
        names = (*setup.game.score_parts, "forfeits")[: self.parts.shape[1]]
        parts = {name: estimate(self.parts[:, index] / self.unit).document() for index, name in enumerate(names)}
        return {**estimate(self.margins).document(), "parts": parts}

    def document(self, setup: Setup) -> Document:
        return self.margin_document(setup) | share_estimate(self.wins).document("win_rate", "win_rate_ci95")
