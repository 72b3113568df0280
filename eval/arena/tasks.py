"""Play one task: some deals, each at several tables. The outcome depends on the task alone, not on where it runs."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from types import SimpleNamespace
from typing import Self

import numpy as np

from tindahan_env.agents.bots.rule_bots import Heuristic
from tindahan_env.agents.entrants import Lineup
from tindahan_env.agents.external.faults import BotFault, legal_moves
from tindahan_env.agents.protocols import Agent, Separate, is_slow, name_of
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import view_of
from tindahan_env.eval.arena.style import habits_in
from tindahan_env.eval.results import Fault
from tindahan_env.formats.records import records_of
from tindahan_env.support.types import Bools, Floats, Ints

_ROWS_FOR_A_NETWORK = 512  # in a task, for each agent; with fewer, the cost of a call outweighs that of its rows


@dataclass(frozen=True)
class Task:
    first_deal: int
    seating: Ints  # [deal, table, seat]: which agent sits there
    record: bool = False
    faults_left: tuple[int, ...] | None = None  # the faults that each agent has left; None stops at the first
    charged: frozenset[tuple[str, int]] = frozenset()  # the labels and deals whose faults have been counted
    is_sealed: bool = False  # no copy of a bot that runs apart may see a deal twice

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
    habits: Ints | None = None  # [deal, table, seat, habit]; a tournament folder of version 1 has none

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


def on_the_clock(agent: Agent, copy: int, banks: Floats | None) -> Agent:
    """One copy of a bot that runs apart, with the time that each row has left. Any other agent is as it was."""
    if not isinstance(agent, Separate):
        return agent
    return SimpleNamespace(name=name_of(agent), act=partial(agent.act, copy=copy, banks=banks))


class _Tables:
    """The rows are the task's deals times its tables. The last agent is the stand-in for those that forfeit."""

    def __init__(self, lineup: Lineup, task: Task) -> None:
        deals, tables, players = task.seating.shape
        self.numbers = np.repeat(np.arange(task.first_deal, task.first_deal + deals), tables)
        self.deals = Deals.dealt(lineup.setup, lineup.seed, self.numbers)
        self.labels, self.agents = lineup.labels, [*lineup.agents, Heuristic(lineup.seed)]
        self.stand_in = len(lineup.agents)
        self.seating = task.seating.reshape(-1, players).copy()
        self._seated = self.seating.copy()  # before any forfeit
        self.faults_left = None if task.faults_left is None else list(task.faults_left)
        self.seconds, self.moves = np.zeros(len(self.agents)), np.zeros(len(self.agents), np.int64)
        self.faults: list[Fault] = []
        self._warm: set[tuple[int, int]] = set()
        self._charged, self._is_sealed = set(task.charged), task.is_sealed
        self._banks = [entrant.clocks.bank for entrant in lineup.entrants] + [None]
        self._time_left = np.zeros(self.seating.shape)
        # A bot's n-th seat at a deal goes to its n-th copy.
        self._copies = np.zeros_like(self.seating)
        for index in (index for index, one in enumerate(self.agents) if task.is_sealed and isinstance(one, Separate)):
            own = task.seating.reshape(deals, -1) == index
            self._copies += (own * own.cumsum(axis=1)).reshape(-1, players)
        for index, left in enumerate(task.faults_left or ()):
            if left <= 0:
                self.seating[self.seating == index] = self.stand_in

    def groups(self, tables: int) -> Iterator[Ints]:
        """The rows to play together. With copies it goes table by table, so that few of them run at once."""
        if not self._copies.any():
            yield self.deals.all_rows
            return
        for table in range(tables):
            yield self.deals.all_rows[table::tables].copy()
            later = self.deals.all_rows % tables > table
            for index, agent in enumerate(self.agents):
                used = self._copies[~later][self._seated[~later] == index]
                for copy in np.setdiff1d(used, self._copies[later][self._seated[later] == index]).tolist():
                    if isinstance(agent, Separate):
                        agent.end_copy(copy)

    def play_deal(self, live: Ints) -> None:
        self._time_left[live] = np.array([bank or np.inf for bank in self._banks])[self.seating[live]]
        are_slow = np.array([*map(is_slow, self.agents)])
        while len(live := self.deals.live(live)):
            seats = self.deals.to_move(live)
            turns, copies = self.seating[live, seats], self._copies[live, seats]
            if not are_slow[turns].all():  # slow agents wait for the others, and so get more rows in fewer calls
                turns[are_slow[turns]] = NONE
            for index in range(len(self.agents)):
                for copy in np.unique(copies[turns == index]).tolist() if self._is_sealed else [0]:
                    rows = live[(turns == index) & (copies == copy)]
                    rows = rows[self.seating[rows, self.deals.to_move(rows)] == index]  # it may have forfeited
                    if len(rows):
                        self._move(index, copy, rows)

    def _move(self, index: int, copy: int, rows: Ints) -> None:
        view, started, places = view_of(self.deals, rows), time.perf_counter(), (rows, self.deals.to_move(rows))
        banks = self._time_left[places] if self._banks[index] else None
        try:
            moves = legal_moves(on_the_clock(self.agents[index], copy, banks), view)
            if banks is not None:
                self._time_left[places] = banks
                if (banks < 0).any():
                    raise BotFault("", "used up its time bank.", view, int(banks.argmin()))
        except BotFault as fault:
            self._blame(index, int(rows[fault.row]), fault)
            return
        if (index, copy) in self._warm:  # a first call may compile code or start a program
            self.seconds[index] += time.perf_counter() - started
            self.moves[index] += len(rows)
        self._warm.add((index, copy))
        self.deals.advance_in_deal(rows, moves)

    def _blame(self, index: int, row: int, fault: BotFault) -> None:
        """The bot forfeits that hand at every table that is still to finish, and is charged once for the deal."""
        fault.agent = self.labels[index]
        if self.faults_left is None:
            raise fault
        deal, seat, unfinished = int(self.numbers[row]), self.deals.to_move()[row], ~self.deals.done()
        self.seating[(self.numbers == deal) & (self.seating[:, seat] == index) & unfinished, seat] = self.stand_in
        self._warm = {warm for warm in self._warm if warm[0] != index}
        if (fault.agent, deal) not in self._charged:
            self._charged.add((fault.agent, deal))
            self.faults.append(
                Fault(agent=fault.agent, deal=deal, fault=fault.fault, position=fault.position, stderr=fault.stderr)
            )
            self.faults_left[index] -= 1
        if self.faults_left[index] == 0:
            self.seating[(self.seating == index) & unfinished[:, None]] = self.stand_in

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
        for rows in tables.groups(task.seating.shape[1]):
            tables.play_deal(rows)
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
