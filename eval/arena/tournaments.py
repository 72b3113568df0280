"""Rate a field: mixed tables for the ratings, and each agent against a table of each other one."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from tindahan_env.agents.entrants import AgentLike, Entrant
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.performance import Performance, penalties
from tindahan_env.eval.arena.runs import Progress, Run, checked_record_path, running
from tindahan_env.eval.arena.tasks import Outcome, Task, one_against_all, spans, task_size
from tindahan_env.eval.arena.tournament_folder import TournamentFolder
from tindahan_env.eval.results import Fault, Pair, Rating, Reported, TournamentResult
from tindahan_env.eval.statistics import ratings
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import saving
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import Floats, Ints, PathLike
from tindahan_env.support.validation import whole_number


@dataclass(frozen=True, eq=False)
class Standings(Reported[TournamentResult]):
    """What `tournament` found: a rating for each agent, with its 95% interval."""

    ratings: dict[str, float]  # by label, best first, in points a deal or a match; they sum to 0
    ci95: dict[str, tuple[float, float]]
    deals: int


def mixed_tables(agents: int, players: int, seed: int, deal: int) -> Ints:
    """[table, seat], with every agent equally often in every seat.

    The agents stand in a ring, shuffled for each deal, and there is a table for each start and stride around it.
    """
    ring = np.random.default_rng([seed, deal]).permutation(agents)
    stride, start, seat = np.ogrid[1:agents, :agents, :players]
    tables: Ints = ring[(start + stride * seat) % agents].reshape(-1, players)
    return tables


class _Scoreboard:
    def __init__(self, run: Run, deals: int, restarts: int, folder: TournamentFolder | None) -> None:
        self.run, self.deals, self.folder = run, deals, folder
        self.setup, self.labels = run.lineup.setup, run.lineup.labels
        self.pairs = list(permutations(range(len(self.labels)), 2))
        self.faults_left = [restarts + 1] * len(self.labels)
        self.faults: list[Fault] = []
        self.forfeits = np.zeros(len(self.labels), np.int64)
        self.performances: list[list[Performance]] = [[] for _ in self.pairs]
        self.mixed_seating: list[Ints] = []
        self.mixed_margins: list[Floats] = []

    def task(self, span: range) -> Task:
        """In each deal the tables of the pairs come first, then as many mixed tables as there are pairs."""
        agents, players = len(self.labels), self.setup.players
        pairs = [one_against_all(agent, opponent, players) for agent, opponent in self.pairs]
        seating = [np.concatenate([*pairs, mixed_tables(agents, players, self.run.lineup.seed, deal)]) for deal in span]
        return Task(span.start, np.array(seating), self.run.records is not None, tuple(self.faults_left))

    def outcomes(self) -> Iterator[tuple[Task, Outcome]]:
        upcoming = list(spans(self.deals, task_size(self.deals, len(self.pairs) * (self.setup.players + 1))))
        while self.folder and upcoming and (saved := self.folder.read(task := self.task(upcoming[0]))):
            del upcoming[0]
            yield task, saved
        for task, outcome in self.run.workers.in_order(map(self.task, upcoming)):
            # A worker may have started before an earlier task's faults were counted. If that mattered, play again.
            assert task.faults_left is not None
            counts = zip(task.faults_left, self.faults_left, self.fault_counts(outcome), strict=True)
            if any(assumed != left and faults >= left for assumed, left, faults in counts):
                outcome = self.run.workers.play(replace(task, faults_left=tuple(self.faults_left)))
            if self.folder:
                self.folder.write(task, outcome)
            yield task, outcome

    def fault_counts(self, outcome: Outcome) -> list[int]:
        return [sum(fault["agent"] == label for fault in outcome.faults) for label in self.labels]

    def add(self, task: Task, outcome: Outcome) -> None:
        players, mixed = self.setup.players, slice(-len(self.pairs), None)
        for index, pieces in enumerate(self.performances):
            tables = slice(index * players, (index + 1) * players)
            pieces.append(Performance.of(outcome.parts[:, tables], self.setup, outcome.forfeits[:, tables]))
        parts, forfeits = outcome.parts[:, mixed], outcome.forfeits[:, mixed]
        self.mixed_seating.append(task.seating[:, mixed].astype(np.int16))
        self.mixed_margins.append(payoffs(parts.sum(axis=3), "margin") + penalties(parts, forfeits, self.setup))
        self.forfeits += np.bincount(task.seating[outcome.forfeits], minlength=len(self.labels))
        self.faults += outcome.faults
        self.faults_left = [
            left - faults for left, faults in zip(self.faults_left, self.fault_counts(outcome), strict=True)
        ]
        self.run.count(outcome, self.deals)

    def rating_rows(self) -> list[Rating]:
        fitted = ratings(np.concatenate(self.mixed_seating), np.concatenate(self.mixed_margins), len(self.labels))
        rows = [
            Rating(agent=label, rating=rating.mean, ci95=rating.interval, forfeits=int(forfeits), retired=left <= 0)
            for label, rating, forfeits, left in zip(self.labels, fitted, self.forfeits, self.faults_left, strict=True)
        ]
        return sorted(rows, key=lambda row: -row["rating"])

    def pair_rows(self) -> list[Pair]:
        return [
            {
                "agent": self.labels[agent],
                "opponent": self.labels[opponent],
                **Performance.joined(pieces).margin_and_wins(self.setup),
            }
            for (agent, opponent), pieces in zip(self.pairs, self.performances, strict=True)
        ]


def tournament(
    agents: Sequence[AgentLike | Entrant],
    *,
    game: str = defaults.GAME,
    num_players: int = defaults.PLAYERS,
    deals: int = defaults.TOURNAMENT_DEALS,
    seed: int = 0,
    rules: Rules | None = None,
    match: bool = False,
    max_restarts: int = defaults.MAX_RESTARTS,
    out: PathLike | None = None,
    resume: bool = False,
    workers: int = 1,
    ray: str | None = None,
    record: PathLike | None = None,
    progress: Progress | None = None,
) -> Standings:
    """Rate two or more agents on shared deals. Progress is kept in the folder `out`, for `resume=True` to go on from.

    A bot's fault forfeits that seat, and one fault more than `max_restarts` forfeits all the rest.
    """
    setup, deals = Setup.checked(game, num_players, rules, match), whole_number("deals", deals, 2, limits.DEALS)
    restarts = whole_number("max_restarts", max_restarts, 0)
    if isinstance(agents, str) or len(agents) < 2:
        raise InputError("A tournament needs a list of at least two agents.")
    if resume and out is None:
        raise InputError("To resume, name the tournament's folder with --out.")
    with running(agents, setup, seed, workers, None, progress, ray) as run, ExitStack() as stack:
        settings = {**run.header("tournament"), "deals": deals, "max_restarts": restarts, "record": record is not None}
        place = None if out is None else read_path("out", out)
        record_path = None if record is None else checked_record_path(record, run.lineup, place)
        folder = None if place is None else stack.enter_context(TournamentFolder(place, settings, resume))
        if record_path is not None:  # only now, since it may be in the folder's folder
            run.records = stack.enter_context(saving(record_path))
        scoreboard = _Scoreboard(run, deals, restarts, folder)
        for task, outcome in scoreboard.outcomes():
            scoreboard.add(task, outcome)
        found: TournamentResult = {
            **run.timed_header("tournament"),
            "max_restarts": restarts,
            "ratings": scoreboard.rating_rows(),
            "pairs": scoreboard.pair_rows(),
            "faults": scoreboard.faults,
        }
        if folder:
            folder.finish(found)
    intervals = {row["agent"]: (row["ci95"][0], row["ci95"][1]) for row in found["ratings"]}
    return Standings(found, {row["agent"]: row["rating"] for row in found["ratings"]}, intervals, deals)
