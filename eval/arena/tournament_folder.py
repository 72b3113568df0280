"""A tournament's folder. Each finished task is one file, written whole, so none is lost or counted twice."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from tindahan_env.agents.entrants import Entrant, Identity, Lineup
from tindahan_env.agents.names import BuiltInName, PathName, parse_name
from tindahan_env.eval.arena.schedule import Schedule, ScheduledTask
from tindahan_env.eval.arena.style import HABITS
from tindahan_env.eval.arena.tasks import Outcome
from tindahan_env.eval.results import TournamentResult
from tindahan_env.formats.documents import parse_json
from tindahan_env.formats.run_folder import RunFolder
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import write_atomically, write_json
from tindahan_env.support.types import Document

_TASK_FILE = re.compile(r"deals-(\d+)(?:-(\d+))?\.json")  # the first deal, and after the first round its number


def _stored_name(identity: Identity) -> object:
    with suppress(InputError):
        return parse_name(identity["name"])
    return None


def _as_before(entrant: Entrant, identity: Identity | None) -> Entrant:
    """A built-in's bare name means the version that the tournament began with, even if a newer one has come."""
    name, before = entrant.name, identity and _stored_name(identity)
    if not (isinstance(name, BuiltInName) and isinstance(before, BuiltInName)):
        return entrant
    if name.agent != before.agent or name.version is not None or before.version is None:
        return entrant
    return replace(entrant, source=f"{name.agent}-v{before.version}:{name.written_settings}".removesuffix(":"))


def _changed_files(before: Identity, now: Identity) -> list[str]:
    """A file that is new since then is no change: it is one that the bot writes, or that older releases left out."""
    unlisted = [digest for name, digest in now["sha256"].items() if name not in before["sha256"]]
    return [name for name, digest in before["sha256"].items() if digest not in (now["sha256"].get(name), *unlisted)]


class TournamentFolder(RunFolder):
    """With `extend`, the settings may have more agents or more deals than the folder has."""

    SETTINGS_FILE = "tournament.json"
    VERSION = 2
    FREE_TO_CHANGE = (*RunFolder.FREE_TO_CHANGE, "agents", "deals", "record")  # `check` has rules for these

    def __init__(self, path: Path, settings: Document, resume: bool, extend: bool) -> None:
        super().__init__(path, settings, resume or extend)
        self.settings, self._extend = settings, extend
        self._round = 0

    @classmethod
    def stored_in(cls, path: Path) -> Document:
        if not (path / cls.SETTINGS_FILE).exists():
            raise InputError(f"There is no run to resume or extend in {path}. Check --out, or leave that flag out.")
        stored = cls.settings_stored_in(path)
        with suppress(KeyError, TypeError):
            kinds = {tuple(type(one[key]) for key in ("label", "name", "sha256")) for one in stored["agents"]}
            if kinds == {(str, str, dict)} and isinstance(stored["deals"], int) and "record" in stored:
                return stored
        raise InputError(
            f"{path / cls.SETTINGS_FILE} is damaged, so the run cannot go on. Start one in another folder."
        )

    @classmethod
    def entrants_in(cls, path: Path, given: Sequence[Entrant], extend: bool) -> list[Entrant]:
        """Those given, as the folder knows them. To extend it, its own come first, and need not be given again.

        But a bot that is code must be, since no file may make us run code.
        """
        stored: dict[str | None, Identity] = {one["label"]: one for one in cls.stored_in(path)["agents"]}
        entrants = {one.label: _as_before(one, stored.get(one.label)) for one in given}
        if not extend:
            return list(entrants.values())
        left_out = [identity for label, identity in stored.items() if label not in entrants]
        if code := [one["label"] for one in left_out if not isinstance(_stored_name(one), BuiltInName | PathName)]:
            raise InputError(f"The tournament in {path} also has {', '.join(code)}. Name them again, as at its start.")
        entrants |= {one["label"]: Entrant(one["name"], one["label"]) for one in left_out}
        return [entrants[label] for label in stored | entrants]

    def check(self) -> None:
        super().check()
        if not self._resume:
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
            if changed := _changed_files(old, new):
                raise InputError(
                    f"{old['label']} has changed since the run in {self.path} began, in {', '.join(changed)}. "
                    f"Restore the old version to go on. {fix}"
                )

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            before = self.stored_in(self.path)
            agents = before["agents"] + self.settings["agents"][len(before["agents"]) :]
            self.settings = {**self.settings, "agents": agents, "record": before["record"], "version": self.VERSION}
            if self.settings != before:
                write_json(self.path / self.SETTINGS_FILE, self.settings)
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
                found = self._read(parse_json((self.path / name).read_bytes()), first, lineup)
            except (OSError, ValueError, KeyError, TypeError, IndexError):
                message = f"{self.path / name} is damaged. Remove it, and those deals will be played again."
                raise InputError(message) from None
            yield found

    def _read(self, document: Document, first: int, lineup: Lineup) -> tuple[ScheduledTask, Outcome]:
        outcome, setup = Outcome.from_document(document), lineup.setup
        if document["version"] == 1:  # every task had all the tables
            schedule = Schedule.whole(len(outcome.seconds))
        else:
            schedule = Schedule(tuple((a, b) for a, b in document["pairs"]), tuple(document["field"]))
        deals = range(first, first + len(outcome.parts))
        seating = schedule.seating(deals, setup.players, lineup.seed)
        fits = (
            deals.stop <= self.settings["deals"],
            0 <= seating.min() <= seating.max() < len(outcome.seconds) == len(outcome.moves) <= len(lineup.agents),
            outcome.parts.shape == (*seating.shape, len(setup.game.score_parts)),
            outcome.forfeits.shape == seating.shape,
            outcome.habits is None or outcome.habits.shape == (*seating.shape, len(HABITS[setup.name])),
        )
        if not all(fits):
            raise ValueError("it does not fit the tournament")
        return ScheduledTask(first, seating, schedule=schedule), outcome

    def begin_round(self) -> None:
        """A round is one pass over the deals. A later one may play other tables of the same deals."""
        self._round += 1

    def write(self, task: ScheduledTask, outcome: Outcome) -> None:
        name = f"deals-{task.first_deal:07d}{f'-{self._round}' if self._round > 1 else ''}.json"
        document = {"version": self.VERSION, **vars(task.schedule), **outcome.document()}
        write_atomically(self.path / name, json.dumps(document, separators=(",", ":")))

    def finish(self, result: TournamentResult) -> None:
        write_json(self.path / "result.json", result)
