"""The agents in a run, in a form that can be sent to another process and loaded there."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NoReturn, TypedDict

from tindahan_env.agents.external.checksums import file_checksums
from tindahan_env.agents.external.child_process import Clocks
from tindahan_env.agents.external.choosers import checked_agent
from tindahan_env.agents.external.hosted import HostedBot
from tindahan_env.agents.external.neighbours import imported_files
from tindahan_env.agents.external.programs import Program
from tindahan_env.agents.external.user_code import maker_of, source_files
from tindahan_env.agents.loading import load_parsed
from tindahan_env.agents.names import AgentName, BuiltInName, ClassName, PathName, ProgramName, parse_name
from tindahan_env.agents.protocols import (
    Agent,
    Unfit,
    caution,
    check_fit,
    close,
    files_of,
    is_slow,
    name_of,
    network_in,
)
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError
from tindahan_env.support.trust import Trust, current_trust, trusting

AgentLike = Agent | str | os.PathLike[str]


@dataclass(frozen=True)
class _Absent:
    reason: str
    is_slow = False

    def act(self, view: View) -> NoReturn:
        raise Unfit(self.reason)


@dataclass(frozen=True)
class Entrant:
    source: AgentLike
    label: str | None = None
    clocks: Clocks = Clocks()  # noqa: RUF009 (it is frozen)
    log_folder: Path | None = None  # for what the bot prints
    is_apart: bool = False  # a Python bot runs in a process of its own, even without a clock or a log
    absence: str = ""  # why it cannot play, if it is listed only for its place in a tournament
    trust: Trust = field(default_factory=current_trust, kw_only=True)  # kept for the threads and workers that load it

    @property
    def is_live(self) -> bool:
        """Whether it was given as an object, and not by name."""
        return not isinstance(self.source, str | os.PathLike)

    @cached_property
    def name(self) -> AgentName | None:
        return None if self.is_live or self.absence else parse_name(self.source)

    @property
    def is_code(self) -> bool:
        return not self.absence and isinstance(self.name, ClassName | ProgramName)

    def load(self, seed: int, log: Path | None = None, setup: Setup | None = None) -> Agent:
        if self.absence:
            return _Absent(self.absence)
        if self.name is None:
            return checked_agent(self.source)
        with trusting(*self.trust):
            if isinstance(self.name, ClassName) and (self.clocks.are_set or log or self.is_apart):
                return HostedBot(self.name, seed, self.clocks, log, setup)
            return load_parsed(self.name, seed, self.clocks, log)

    def files(self, agent: Agent) -> list[Path]:
        """What decides how it plays once loaded: its weights, or its source and the user's modules that it imports."""
        if isinstance(agent, Program):
            scripts = [path.resolve() for path in agent.files if path.suffix == ".py"]
            return [*agent.files, *(file for path in scripts for file in imported_files(path, path.parent)[1:])]
        if isinstance(self.name, ClassName):
            return source_files(self.name)
        if isinstance(self.name, PathName) and self.name.path.is_file():
            return files_of(agent) or [self.name.path]
        return files_of(agent)

    def files_in_settings(self) -> list[Path]:
        """Those that a user's bot is told of. A folder stands for the models in it, and an empty file is for output."""
        paths = map(Path, self.name.paths if isinstance(self.name, ClassName) else ())
        files = (file for path in paths for file in (sorted(path.glob("*.safetensors")) if path.is_dir() else [path]))
        return [file for file in files if file.is_file() and file.stat().st_size]


class Identity(TypedDict):
    """What it takes to tell later who played."""

    label: str
    name: str  # with its version, for a built-in agent
    sha256: dict[str, str]  # by the name of each file behind it


def _unused(wanted: str, taken: Sequence[str], pattern: str) -> str:
    name, copies = wanted, 1
    while name in taken:
        copies += 1
        name = pattern.format(wanted, copies)
    return name


def labelled(entrants: Iterable[Entrant | AgentLike]) -> list[Entrant]:
    """Each with a label of its own: the one that it was given, or else its name."""
    given, labels = [one if isinstance(one, Entrant) else Entrant(one) for one in entrants], list[str]()
    for entrant in given:
        wanted = entrant.label or (name_of(checked_agent(entrant.source)) if entrant.is_live else str(entrant.source))
        labels.append(_unused(wanted, labels, "{} #{}"))
    return [replace(entrant, label=label) for entrant, label in zip(given, labels, strict=True)]


def _logs(entrants: Sequence[Entrant], labels: Sequence[str]) -> list[Path | None]:
    """A file for each entrant that has a folder for it, named after its label."""
    stems: list[str] = []
    for label in labels:
        stems.append(_unused(re.sub(r"[^\w.-]+", "_", label.lower())[-60:].strip("._-") or "bot", stems, "{}-{}"))
    for folder in {entrant.log_folder for entrant in entrants if entrant.log_folder}:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep logs in {folder}: {error.strerror}. Choose another folder.") from None
    return [one.log_folder and one.log_folder / f"{stem}.log" for one, stem in zip(entrants, stems, strict=True)]


class Lineup:
    """Entrants with their agents loaded and labels that differ. Closing it ends the programs that it started."""

    def __init__(self, entrants: Sequence[Entrant | AgentLike], setup: Setup, seed: int) -> None:
        self.setup, self.seed = setup, seed
        self.notes: list[str] = []  # for a result, on what could mislead
        self.entrants = given = labelled(entrants)
        self.labels = [str(entrant.label) for entrant in self.entrants]
        told_of = [entrant.files_in_settings() for entrant in given]  # before a bot can make one, as its own log
        self.agents: list[Agent] = []
        with ExitStack() as unless_loaded:
            unless_loaded.callback(self.close)
            for entrant, log in zip(given, _logs(given, self.labels), strict=True):
                self.agents.append(entrant.load(seed, log, setup))
                check_fit(self.agents[-1], setup)
            self.notes += filter(None, map(caution, self.agents, self.labels, [setup] * len(given)))
            files = [entrant.files(agent) for entrant, agent in zip(given, self.agents, strict=True)]
            # Both now, before a file can change. Workers must agree on the first, which no bot writes to as it plays.
            self.checksums = [list(file_checksums(own).values()) for own in files]
            self.identities = [self._identity(index, files[index] + told_of[index]) for index in range(len(given))]
            self._makers = {
                index: maker_of(entrant.name, seed)
                for index, entrant in enumerate(given)
                if isinstance(entrant.name, ClassName) and not isinstance(self.agents[index], HostedBot)
            }
            unless_loaded.pop_all()

    @property
    def wants_large_batches(self) -> bool:
        return not any(map(is_slow, self.agents))

    def has_learnt_its_deals(self) -> bool:
        """Whether a model among the agents was taught by imitation on deals of this seed."""
        networks = filter(None, map(network_in, self.agents))
        return any(network.model_for(self.setup).has_learnt_deals_of(self.seed) for network in networks)

    def are_same(self, one: int, other: int) -> bool:
        """Whether two entrants are known to be one agent, entered twice."""
        if self.entrants[one].is_live or self.entrants[other].is_live:
            return self.entrants[one].source is self.entrants[other].source
        first, second = self.identities[one], self.identities[other]
        return (first["name"], first["sha256"]) == (second["name"], second["sha256"])

    def renew(self) -> None:
        """Make users' seeded agents afresh, so that a task's outcome does not depend on the tasks before it."""
        for index, agent in enumerate(self.agents):
            if isinstance(agent, HostedBot):
                agent.renew()
            elif index in self._makers and self._makers[index].is_seeded:
                close(agent)
                with trusting(*self.entrants[index].trust):
                    self.agents[index] = self._makers[index]()

    def close(self) -> None:
        for entrant, agent in zip(self.entrants, self.agents, strict=False):  # some may have failed to load
            if not entrant.is_live:
                close(agent)

    @property
    def inputs(self) -> list[Path]:
        """Every file that the agents are known to read, which no output may replace."""
        pairs = zip(self.entrants, self.agents, strict=True)
        named = [Path(path) for entrant in self.entrants if entrant.name for path in entrant.name.paths]
        return named + [path for entrant, agent in pairs for path in entrant.files(agent)]

    def _identity(self, index: int, files: list[Path]) -> Identity:
        entrant = self.entrants[index]
        name = (
            name_of(self.agents[index])
            if entrant.is_live or isinstance(entrant.name, BuiltInName)
            else str(entrant.source)
        )
        return Identity(label=self.labels[index], name=name, sha256=file_checksums(files))
