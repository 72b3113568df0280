"""A tournament's folder. Each finished task is one file, written whole, so none is lost or counted twice."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NotRequired, Self, TypedDict

import numpy as np

from tindahan_env.agents.entrants import Entrant, Identity, Lineup
from tindahan_env.agents.external.checksums import changed_files
from tindahan_env.agents.names import BuiltInName, check_stored_name, parse_name, with_successors
from tindahan_env.eval.arena.schedule import Schedule, ScheduledTask
from tindahan_env.eval.arena.style import habits_of
from tindahan_env.eval.arena.tasks import Outcome
from tindahan_env.eval.results import Fault, TournamentResult
from tindahan_env.formats.documents import SetupDocument
from tindahan_env.formats.run_folder import RunFolder
from tindahan_env.formats.stored import Damaged, Format
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_json
from tindahan_env.support.trust import Untrusted
from tindahan_env.support.types import Document

_RESULT_FILE = "result.json"
_TASK_FILE = re.compile(r"deals-(\d+)(?:-(\d+))?\.json")  # the first deal, and after the first round its number


def _stored_name(identity: Identity) -> object:
    with suppress(InputError):
        return parse_name(identity["name"])
    return None


def _trusted(identity: Identity, path: Path) -> str:
    fix = f"The tournament in {path} also has {identity['label']}. Name it again, as at its start."
    try:
        check_stored_name(identity["name"], path)
    except Untrusted as error:
        raise Untrusted(f"{fix} {error}") from None
    if not _stored_name(identity):  # it was a live agent
        raise InputError(fix)
    return identity["name"]


def _as_before(entrant: Entrant, identity: Identity | None) -> Entrant:
    """A built-in's bare name means the version that the tournament began with, even if a newer one has come."""
    name, before = entrant.name, identity and _stored_name(identity)
    if not (isinstance(name, BuiltInName) and isinstance(before, BuiltInName)):
        return entrant
    if name.agent != before.agent or name.version is not None or before.version is None:
        return entrant
    return replace(entrant, source=f"{name.agent}-v{before.version}:{name.written_settings}".removesuffix(":"))


class _Settings(SetupDocument):
    kind: str
    package: str
    seed: int
    match: bool
    agents: list[Identity]
    deals: int
    max_restarts: int
    record: bool
    unloaded: dict[str, str]  # by label: why an entrant did not load


class _SavedTask(TypedDict):
    pairs: list[tuple[int, int]]
    field: list[int]
    parts: list[Any]  # these have the shapes of an `Outcome`'s arrays
    forfeits: list[Any]
    habits: NotRequired[list[Any] | None]
    seconds: list[float]
    moves: list[int]
    faults: list[Fault]
    records: str


def _with_every_table(task: Document) -> Document:
    return task | vars(Schedule.whole(len(task["seconds"])))


_TASK = Format("task", _SavedTask, [_with_every_table, dict], "Remove it, and those deals will be played again.")


class TournamentFolder(RunFolder):
    """With `extend`, the settings may have more agents or more deals than the folder has."""

    SETTINGS_FILE = "tournament.json"
    FORMAT = Format("tournament", _Settings, [dict, lambda old: old | {"unloaded": {}}], "Start one in another folder.")
    FREE_TO_CHANGE = (*RunFolder.FREE_TO_CHANGE, "agents", "deals", "record", "unloaded")  # `check` has rules for these

    def __init__(self, path: Path, settings: Document, resume: bool, extend: bool, absent: list[str]) -> None:
        super().__init__(path, settings, resume or extend)
        self._extend, self._absent, self._round = extend, absent, 0

    @classmethod
    def entrants_in(cls, path: Path, given: Sequence[Entrant], extend: bool) -> list[Entrant]:
        """Those given, as the folder knows them. To extend it, its own come first, and need not be given again.

        But a bot that is code must be, or be trusted. A retired version keeps its results, and plays no more.
        """
        settings = cls.stored_in(path)
        stored: dict[str | None, Identity] = {one["label"]: one for one in settings["agents"]}
        entrants = {one.label: _as_before(one, stored.get(one.label)) for one in given}
        for label, identity in stored.items():
            name, absence = identity["name"], settings["unloaded"].get(label, "")
            if with_successors(name) != name:
                absence = f"{name} is retired, so it plays no more tables. Enter {with_successors(name)} in its place."
            if absence and (extend or label in entrants):
                entrants[label] = Entrant(name, label, absence=absence)
            elif extend and label not in entrants:
                entrants[label] = Entrant(_trusted(identity, path), label)
        return [entrants[label] for label in (stored | entrants if extend else entrants)]

    def check(self) -> None:
        super().check()
        if not self.resume:
            return
        before, now = self.stored_in(self.path), self.settings
        has, fix = f"The run in {self.path} has", "Resume it with the same settings, or start one in another folder."
        if before["deals"] > now["deals"] or (before["deals"] < now["deals"] and not self._extend):
            more = "To add deals, use --extend." if before["deals"] < now["deals"] else fix
            raise InputError(f"{has} deals {before['deals']}, not {now['deals']}. {more}")
        if now["record"] and not before["record"]:
            raise InputError(f"{has} no records of its deals so far. Leave --record out.")
        labels = [[one["label"] for one in settings["agents"]] for settings in (before, now)]
        if labels[0] != labels[1] and not self._extend:
            more = "To add agents, use --extend." if {*labels[0]} < {*labels[1]} else fix
            raise InputError(f"{has} agents {', '.join(labels[0])}, not {', '.join(labels[1])}. {more}")
        for old, new in zip(before["agents"], now["agents"], strict=False):
            fix = "A new version can join with --extend, as a copy under a label of its own."
            if old["name"] != new["name"]:
                raise InputError(f"{has} {old['name']} as {old['label']}, not {new['name']}. {fix}")
            if old["label"] not in self._absent and (changed := changed_files(old["sha256"], new["sha256"])):
                raise InputError(
                    f"{old['label']} has changed since the run in {self.path} began, in {', '.join(changed)}. "
                    f"Restore the old version to go on. {fix}"
                )

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            before = self.stored_in(self.path)
            agents = before["agents"] + self.settings["agents"][len(before["agents"]) :]
            self.settings = {**self.settings, "agents": agents, "record": before["record"]}
            if any(self.settings[key] != before[key] for key in ("agents", "deals")):
                (self.path / _RESULT_FILE).unlink(missing_ok=True)  # it was of the smaller tournament
                self.FORMAT.write(self.path / self.SETTINGS_FILE, self.settings)
        except BaseException:
            self.__exit__()
            raise
        return self

    def saved(self, lineup: Lineup) -> Iterator[tuple[ScheduledTask, Outcome]]:
        """In the order in which they were played."""
        names = (_TASK_FILE.fullmatch(path.name) for path in self.path.iterdir())
        for number, first, name in sorted((int(found[2] or 1), int(found[1]), found[0]) for found in names if found):
            self._round = number
            try:
                found = self._read(_TASK.read(self.path / name), first, lineup)
            except InputError:
                raise
            except (ValueError, TypeError, IndexError):
                raise Damaged(f"{self.path / name} is damaged. {_TASK.fix}") from None
            yield found

    def _read(self, task: _SavedTask, first: int, lineup: Lineup) -> tuple[ScheduledTask, Outcome]:
        setup, schedule = lineup.setup, Schedule(tuple(task["pairs"]), tuple(task["field"]))
        habits = None if task.get("habits") is None else np.array(task["habits"], np.int64)
        arrays = np.array(task["parts"], np.int64), np.array(task["forfeits"], bool), np.array(task["seconds"])
        outcome = Outcome(*arrays, np.array(task["moves"]), task["faults"], task["records"], habits)
        deals = range(first, first + len(outcome.parts))
        seating = schedule.seating(deals, setup.players, lineup.seed)
        fits = (
            deals.stop <= self.settings["deals"],
            0 <= seating.min() <= seating.max() < len(outcome.seconds) == len(outcome.moves) <= len(lineup.agents),
            outcome.parts.shape == (*seating.shape, len(setup.game.score_parts)),
            outcome.forfeits.shape == seating.shape,
            outcome.habits is None or outcome.habits.shape == (*seating.shape, len(habits_of(setup.game))),
        )
        if not all(fits):
            raise ValueError("it does not fit the tournament")
        return ScheduledTask(first, seating, schedule=schedule), outcome

    def begin_round(self) -> None:
        """A round is one pass over the deals. A later one may play other tables of the same deals."""
        self._round += 1

    def write(self, task: ScheduledTask, outcome: Outcome) -> None:
        name = f"deals-{task.first_deal:07d}{f'-{self._round}' if self._round > 1 else ''}.json"
        own = {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in vars(outcome).items()}
        _TASK.write(self.path / name, vars(task.schedule) | own, indent=None)  # type: ignore[arg-type]

    def finish(self, result: TournamentResult) -> None:
        write_json(self.path / _RESULT_FILE, result)
