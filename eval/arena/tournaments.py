"""Rank a field: mixed tables for the ratings, and each agent against a table of each other one."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from tindahan_env.agents.entrants import AgentLike, Entrant, Lineup, labelled
from tindahan_env.agents.protocols import Separate
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.checks import check, sample_positions
from tindahan_env.eval.arena.runs import Progress, Run, checked_record_path, recording, running
from tindahan_env.eval.arena.schedule import Schedule, ScheduledTask
from tindahan_env.eval.arena.scoreboard import Scoreboard
from tindahan_env.eval.arena.tasks import task_size
from tindahan_env.eval.arena.tournament_folder import TournamentFolder
from tindahan_env.eval.results import Reported, TournamentResult
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import PathLike
from tindahan_env.support.validation import flag, whole_number

_MANY_TABLES = 500_000  # from here on, or from the next on, a tournament first says how large it is
_MANY_TABLES_A_DEAL = 5000
_MOST_SEALED_ROWS = 1 << 16


@dataclass(frozen=True, eq=False)
class Standings(Reported[TournamentResult]):
    """What `tournament` found: a rating for each agent with its 95% interval, and the order head to head."""

    ratings: dict[str, float]  # by label, best first, in points a deal or a match; the retired come last
    ci95: dict[str, tuple[float, float]]
    deals: int
    head_to_head: list[str]  # the labels, best first
    retired: list[str]


@dataclass(frozen=True)
class _Organizer:
    run: Run
    scoreboard: Scoreboard
    folder: TournamentFolder | None
    deals: int
    keeps_records: bool

    def play(self) -> None:
        for task, outcome in self.folder.saved(self.run.lineup) if self.folder else ():
            self.scoreboard.add(task, outcome)
            self.run.keep(outcome)
        self.scoreboard.withdraw_the_absent()
        _say_if_large(unplayed := [*self.scoreboard.unplayed()], self.run.lineup.setup)
        while unplayed:
            self._play_round(unplayed)
            unplayed = [*self.scoreboard.unplayed()]
        if self.run.deals < self.deals:  # as when nothing was left to play
            self.run.advance_to(self.deals, self.deals)

    def _tasks(self, deals: range, schedule: Schedule) -> Iterator[ScheduledTask]:
        """They are cut at multiples of their size, so a run that is resumed has the same tasks as an unbroken one."""
        lineup, players = self.run.lineup, self.run.lineup.setup.players
        size = task_size(self.deals, schedule.tables(players), lineup)
        if any(isinstance(agent, Separate) for agent in lineup.agents):  # each task starts all their copies
            size = max(size, min(-(-self.deals // 4), _MOST_SEALED_ROWS // schedule.tables(players)))
        for first in range(deals.start - deals.start % size, deals.stop, size):
            span = range(max(first, deals.start), min(first + size, deals.stop))
            seating = schedule.seating(span, players, lineup.seed)
            faults = self.scoreboard.faults_left, self.scoreboard.charged
            yield ScheduledTask(span.start, seating, self.keeps_records, *faults, is_sealed=True, schedule=schedule)

    def _play_round(self, unplayed: list[tuple[range, Schedule]]) -> None:
        """It ends early if an agent is retired, since the others then need other mixed tables."""
        board, field, done = self.scoreboard, self.scoreboard.field, self.deals - sum(len(one) for one, _ in unplayed)
        if self.folder:
            self.folder.begin_round()
        for task, outcome in self.run.workers.in_order(task for one in unplayed for task in self._tasks(*one)):
            # A worker may have started before an earlier task's faults were counted. If that mattered, play again.
            counts = zip(task.faults_left, board.faults_left, board.fault_counts(outcome), strict=True)
            if any(assumed != left and faults >= left for assumed, left, faults in counts):
                outcome = self.run.workers.play(replace(task, faults_left=board.faults_left))
            if self.folder:
                self.folder.write(task, outcome)
            board.add(task, outcome)
            self.run.keep(outcome)
            if board.field != field:
                return
            self.run.advance_to(done := done + len(task.seating), self.deals)


def _say_if_large(unplayed: list[tuple[range, Schedule]], setup: Setup) -> None:
    sizes = [(len(deals), schedule.tables(setup.players)) for deals, schedule in unplayed]
    tables = sum(deals * each for deals, each in sizes)
    if tables >= _MANY_TABLES or any(each >= _MANY_TABLES_A_DEAL for _, each in sizes):
        moves = tables * setup.deals * setup.players * setup.deck_spec.cards_each
        warnings.warn(
            f"This tournament has {tables:,} tables to play, with about {moves / 1e6:,.1f} million moves. "
            f"If the agents take 0.1 ms a move, that is {moves / 6e5:,.1f} minutes on one core. "
            "See --workers, --deals and --out.",
            stacklevel=4,
        )


def _entrants(agents: object) -> list[Entrant]:
    if isinstance(agents, Mapping):
        given = (one if isinstance(one, Entrant) else Entrant(one) for one in agents.values())
        agents = [replace(entrant, label=str(label)) for label, entrant in zip(agents, given, strict=True)]
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise InputError("A tournament needs a list of at least two agents, or a dict of them by label.")
    return labelled(agents)


def _present(entrant: Entrant, setup: Setup, seed: int, may_retire: bool) -> Entrant:
    try:
        Lineup([replace(entrant, log_folder=None)], setup, seed).close()
    except InputError as error:
        if not may_retire:
            raise InputError(f"{entrant.label} does not load: {error} With --out, the others would play on.") from None
        return replace(entrant, absence=f"It does not load: {error}")
    return entrant


def _check_in(entrants: Iterable[Entrant], setup: Setup, seed: int) -> None:
    """A bot that fails still plays, since the rules on faults deal with it."""
    for entrant in entrants:
        if not (found := check(replace(entrant, log_folder=None), sample_positions(setup, seed), seed))["fit"]:
            warnings.warn(f"{entrant.label} fails `tindahan check`: it {found['fault']}", stacklevel=3)


def _check_size(agents: int, deals: int, players: int) -> None:
    each = Schedule.tables_for(agents, players)
    if agents > limits.ENTRANTS:
        raise InputError(
            f"A tournament may have at most {limits.ENTRANTS} agents, not {agents}. Every pair of them meets, so these "
            f"would need {each:,} tables for each deal. Play heats, and then a final."
        )
    if deals * each > limits.TOURNAMENT_TABLES:
        raise InputError(
            f"A tournament may have at most {limits.TOURNAMENT_TABLES:,} tables, and {agents} agents need {each:,} for "
            f"each deal. Play at most {limits.TOURNAMENT_TABLES // each:,} deals."
        )


def tournament(
    agents: Sequence[AgentLike | Entrant] | Mapping[str, AgentLike | Entrant],
    *,
    game: str = defaults.GAME,
    num_players: int = defaults.PLAYERS,
    deals: int | None = None,
    seed: int = 0,
    rules: Rules | None = None,
    match: bool = False,
    max_restarts: int = defaults.MAX_RESTARTS,
    out: PathLike | None = None,
    resume: bool = False,
    extend: bool = False,
    workers: int = 1,
    ray: str | None = None,
    record: PathLike | None = None,
    progress: Progress | None = None,
) -> Standings:
    """Rank two or more agents, in a list or in a dict by label, on shared deals.

    Progress is kept in the folder `out`. `resume=True` goes on from there, and `extend=True` adds agents or deals.
    `deals` is by default that folder's number, or else 1,000. A bot's fault forfeits that seat, and one fault more
    than `max_restarts` retires the bot.
    """
    setup, restarts = Setup.checked(game, num_players, rules, match), whole_number("max_restarts", max_restarts, 0)
    entrants, path = _entrants(agents), None if out is None else read_path("out", out)
    resume, extend, usual_deals = flag("resume", resume), flag("extend", extend), defaults.TOURNAMENT_DEALS
    known, unloaded, seed = [], {}, whole_number("seed", seed, 0)
    if resume or extend:
        if path is None:
            raise InputError(f"To {'extend' if extend else 'resume'}, name the tournament's folder with --out.")
        entrants = TournamentFolder.entrants_in(path, entrants, extend)
        stored = TournamentFolder.stored_in(path)
        usual_deals, known, unloaded = stored["deals"], [one["label"] for one in stored["agents"]], stored["unloaded"]
    deals = whole_number("deals", usual_deals if deals is None else deals, 2, limits.DEALS)
    if len(entrants) < 2:
        raise InputError("A tournament needs a list of at least two agents.")
    if extend or not resume:  # a stored one may be larger
        _check_size(len(entrants), deals, setup.players)
    for place, entrant in enumerate(entrants):
        entrants[place] = entrant = replace(entrant, is_apart=os.name == "posix")
        if entrant.is_code and entrant.label not in known:
            entrants[place] = _present(entrant, setup, seed, may_retire=path is not None)
    absent = {str(one.label): one.absence for one in entrants if one.absence}
    unloaded |= {label: reason for label, reason in absent.items() if label not in known}
    with running(entrants, setup, seed, workers, None, progress, ray) as run, ExitStack() as stack:
        file = None if record is None else checked_record_path(record, run.lineup, path)
        settings = {**run.header("tournament"), "deals": deals, "max_restarts": restarts, "record": file is not None}
        settings["unloaded"] = unloaded
        folder = (
            None if path is None else stack.enter_context(TournamentFolder(path, settings, resume, extend, [*absent]))
        )
        if file is not None:  # only now, since it may be in the folder's folder
            run.records = stack.enter_context(recording(file, keeps_unfinished=folder is None))
        _check_in((one for one in entrants if one.is_code and one.label not in known), setup, seed)
        board = Scoreboard(run.lineup, deals, restarts, run.styles)
        _Organizer(run, board, folder, deals, folder.settings["record"] if folder else file is not None).play()
        rows, (order, leads) = board.rating_rows(), board.head_to_head()
        found: TournamentResult = {
            **run.arena_header("tournament", board.notes()),
            "max_restarts": restarts,
            "ratings": rows,
            "head_to_head": order,
            "leads": leads,
            "retired": [row["agent"] for row in rows if row["retired"]],
            "absent": absent,
            "pairs": board.pair_rows(),
            "faults": board.faults,
        }
        if folder:
            found["agents"] = folder.settings["agents"]
            folder.finish(found)
    ratings = {row["agent"]: row["rating"] for row in rows}
    intervals = {row["agent"]: (row["ci95"][0], row["ci95"][1]) for row in rows}
    return Standings(found, ratings, intervals, deals, [*order], [*found["retired"]])
