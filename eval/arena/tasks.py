"""Play one task: some deals, each at several tables. The outcome depends on the task alone, not on where it runs."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tindahan_env.agents.bots.rule_bots import Heuristic
from tindahan_env.agents.entrants import Lineup
from tindahan_env.agents.external.faults import BotFault, legal_moves
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import view_of
from tindahan_env.eval.arena.style import habits_in
from tindahan_env.eval.results import Fault
from tindahan_env.formats.records import records_of
from tindahan_env.support.types import Bools, Document, Floats, Ints

_ROWS_FOR_A_NETWORK = 512  # in a task, for each agent; with fewer, the cost of a call outweighs that of its rows


@dataclass(frozen=True)
class Task:
    first_deal: int
    seating: Ints  # [deal, table, seat]: which agent sits there
    record: bool = False
    faults_left: tuple[int, ...] | None = None  # the faults that each agent has left; None stops at the first

    def run(self, lineup: Lineup) -> "Outcome":
        return _play(lineup, self)


@dataclass(frozen=True)
class Outcome:
    parts: Ints  # [deal, table, seat, part of the score]
    forfeits: Bools  # [deal, table, seat]
    seconds: Floats  # by agent
    moves: Ints  # by agent: how many moves those seconds made
    faults: list[Fault] = field(default_factory=list)
    records: str = ""
    habits: Ints | None = None  # [deal, table, seat, habit]; the first release did not count them

    def split(self, size: int) -> Iterator[Self]:
        """Into outcomes of so many deals. The first has all the times."""
        lines = self.records.splitlines(keepends=True)
        each = len(lines) // len(self.parts)
        for span in spans(len(self.parts), size):
            some, share = slice(span.start, span.stop), int(span.start == 0)
            yield replace(
                self,
                parts=self.parts[some],
                forfeits=self.forfeits[some],
                habits=None if self.habits is None else self.habits[some],
                seconds=self.seconds * share,
                moves=self.moves * share,
                records="".join(lines[span.start * each : span.stop * each]),
            )

    def document(self) -> Document:
        return {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in vars(self).items()}

    @classmethod
    def from_document(cls, document: Document) -> Self:
        return cls(
            parts=np.array(document["parts"], np.int64),
            forfeits=np.array(document["forfeits"], bool),
            seconds=np.array(document["seconds"], float),
            moves=np.array(document["moves"], np.int64),
            faults=document["faults"],
            records=document["records"],
            habits=np.array(document["habits"], np.int64) if "habits" in document else None,
        )


class _Tables:
    """The rows are the task's deals times its tables. The last agent is the stand-in for those that forfeit."""

    def __init__(self, lineup: Lineup, task: Task) -> None:
        deals, tables, players = task.seating.shape
        self.numbers = np.repeat(np.arange(task.first_deal, task.first_deal + deals), tables)
        self.deals = Deals.dealt(lineup.setup, lineup.seed, self.numbers)
        self.labels, self.agents = lineup.labels, [*lineup.agents, Heuristic(lineup.seed)]
        self.stand_in = len(lineup.agents)
        self.seating = task.seating.reshape(-1, players).copy()
        self.faults_left = None if task.faults_left is None else list(task.faults_left)
        self.seconds, self.moves = np.zeros(len(self.agents)), np.zeros(len(self.agents), np.int64)
        self.faults: list[Fault] = []
        self._warm: set[int] = set()
        for index, left in enumerate(task.faults_left or ()):
            if left <= 0:
                self.seating[self.seating == index] = self.stand_in

    def play_deal(self) -> None:
        live = self.deals.all_rows
        while len(live := self.deals.live(live)):
            turns = self.seating[live, self.deals.to_move(live)]
            for index in range(len(self.agents)):
                if len(rows := live[turns == index]):
                    self._move(index, rows)

    def _move(self, index: int, rows: Ints) -> None:
        view, started = view_of(self.deals, rows), time.perf_counter()
        try:
            moves = legal_moves(self.agents[index], view)
        except BotFault as fault:
            self._blame(index, int(rows[fault.row]), fault)
            return
        if index in self._warm:  # a first call may compile code or start a program
            self.seconds[index] += time.perf_counter() - started
            self.moves[index] += len(rows)
        self._warm.add(index)
        self.deals.advance_in_deal(rows, moves)

    def _blame(self, index: int, row: int, fault: BotFault) -> None:
        fault.agent = self.labels[index]
        if self.faults_left is None:
            raise fault
        deal = int(self.numbers[row])
        self.faults.append(
            Fault(agent=fault.agent, deal=deal, fault=fault.fault, position=fault.position, stderr=fault.stderr)
        )
        self.seating[row, self.deals.to_move()[row]] = self.stand_in
        self._warm.discard(index)
        self.faults_left[index] -= 1
        if self.faults_left[index] == 0:
            self.seating[(self.seating == index) & ~self.deals.done()[:, None]] = self.stand_in

    def record_lines(self, hands: Bools, scores: Ints, deal: int) -> list[str]:
        names, before = [*self.labels, "stand-in"], (self.deals.scores() - scores).tolist()
        extras = [
            {"agents": [names[index] for index in seated]}
            | ({"match": number, "deal": deal, "totals": totals} if self.deals.setup.match else {"deal": number})
            for seated, number, totals in zip(self.seating.tolist(), self.numbers.tolist(), before, strict=True)
        ]
        records = records_of(self.deals, hands, scores, extras)
        return [json.dumps(record.document(), separators=(",", ":")) + "\n" for record in records]


def _play(lineup: Lineup, task: Task) -> Outcome:
    tables, parts, habits, lines = _Tables(lineup, task), [], [], []
    for deal in range(lineup.setup.deals):
        if deal:
            tables.deals.next_deal()
        hands = tables.deals.hands() if task.record else None
        tables.play_deal()
        parts.append(tables.deals.score_parts())
        habits.append(habits_in(tables.deals))
        if hands is not None:
            lines.append(tables.record_lines(hands, parts[-1].sum(axis=2), deal))
    return Outcome(
        parts=np.sum(parts, axis=0).reshape(*task.seating.shape, -1),
        forfeits=(tables.seating == tables.stand_in).reshape(task.seating.shape),
        seconds=tables.seconds[:-1],
        moves=tables.moves[:-1],
        habits=np.sum(habits, axis=0).reshape(*task.seating.shape, -1),
        faults=tables.faults,
        records="".join(line for table in zip(*lines, strict=True) for line in table),
    )


def spans(deals: int, size: int) -> Iterator[range]:
    return (range(first, min(first + size, deals)) for first in range(0, deals, size))


def task_size(deals: int, tables: int, lineup: Lineup | None = None) -> int:
    """Deals to a task. It ignores the number of workers, because the size of a batch changes a network's rounding.

    Small tasks spread well over workers. They are made larger for a lineup that gains from large batches.
    """
    size = max(2, min(-(-deals // 16), 4096 // tables))
    if lineup is None or not lineup.wants_large_batches:
        return size
    fewest = -(-_ROWS_FOR_A_NETWORK * len(lineup.agents) // tables)
    return size if size >= fewest else -(-deals // max(1, deals // fewest))


def one_against_all(agent: int, opponent: int, players: int) -> Ints:
    """[table, seat]: the agent takes each seat in turn."""
    return np.where(np.eye(players, dtype=bool), agent, opponent)
