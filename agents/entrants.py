"""The agents in a run, in a form that can be sent to another process and loaded there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypedDict

from tindahan_env.agents.loading import load_parsed
from tindahan_env.agents.names import AgentName, BuiltInName, ClassName, PathName, parse_name
from tindahan_env.agents.programs import Clocks, Program
from tindahan_env.agents.protocols import Agent, check_fit, checked_agent, close, files_of, name_of
from tindahan_env.agents.user_code import renewer, source_files
from tindahan_env.core.setup import Setup
from tindahan_env.support.files import sha256
from tindahan_env.support.trust import trusting_code, trusts_code

AgentLike = Agent | str | os.PathLike[str]


@dataclass(frozen=True)
class Entrant:
    source: AgentLike
    label: str | None = None
    trust_pickle: bool = False
    clocks: Clocks = Clocks()  # noqa: RUF009 (it is frozen)
    trust_code: bool = field(default_factory=trusts_code, kw_only=True)  # kept for the threads and workers that load it

    @property
    def is_live(self) -> bool:
        """Whether it was given as an object, and not by name."""
        return not isinstance(self.source, str | os.PathLike)

    @cached_property
    def name(self) -> AgentName | None:
        return None if self.is_live else parse_name(self.source)

    def load(self, seed: int) -> Agent:
        if self.name is None:
            return checked_agent(self.source)
        with trusting_code(self.trust_code):
            return load_parsed(self.name, seed, self.trust_pickle, self.clocks)

    def files(self, agent: Agent) -> list[Path]:
        """What decides how it plays once loaded: its weights, its source, or the files in its command."""
        if isinstance(self.name, ClassName) and not isinstance(agent, Program):
            return source_files(self.name)
        if isinstance(self.name, PathName) and self.name.path.is_file():
            return files_of(agent) or [self.name.path]
        return files_of(agent)


class Identity(TypedDict):
    """What it takes to tell later who played."""

    label: str
    name: str  # with its version, for a built-in agent
    sha256: dict[str, str]  # by the name of each file behind it


class Lineup:
    """Entrants with their agents loaded and labels that differ. Closing it ends the programs that it started."""

    def __init__(self, entrants: Sequence[Entrant | AgentLike], setup: Setup, seed: int) -> None:
        given = [one if isinstance(one, Entrant) else Entrant(one) for one in entrants]
        self.setup, self.seed = setup, seed
        self.agents = [entrant.load(seed) for entrant in given]
        self.labels: list[str] = []
        for entrant, agent in zip(given, self.agents, strict=True):
            label = wanted = entrant.label or (name_of(agent) if entrant.is_live else str(entrant.source))
            copies = 1
            while label in self.labels:
                copies += 1
                label = f"{wanted} #{copies}"
            self.labels.append(label)
            check_fit(agent, setup)
        self.entrants = [replace(entrant, label=label) for entrant, label in zip(given, self.labels, strict=True)]
        self.identities = self._identify()  # now, before a file can change
        self._renewers = [renewer(one.name, seed) if isinstance(one.name, ClassName) else None for one in given]

    def renew(self) -> None:
        """Make users' seeded agents afresh, so that a task's outcome does not depend on the tasks before it."""
        for index, make in enumerate(self._renewers):
            if make:
                close(self.agents[index])
                self.agents[index] = make()

    def close(self) -> None:
        for entrant, agent in zip(self.entrants, self.agents, strict=True):
            if not entrant.is_live:
                close(agent)

    @property
    def inputs(self) -> list[Path]:
        """Every file that the agents are known to read, which no output may replace."""
        pairs = zip(self.entrants, self.agents, strict=True)
        named = [Path(path) for entrant in self.entrants if entrant.name for path in entrant.name.paths]
        return named + [path for entrant, agent in pairs for path in entrant.files(agent)]

    def _identify(self) -> list[Identity]:
        return [
            Identity(
                label=label,
                name=name_of(agent) if isinstance(entrant.name, BuiltInName | None) else str(entrant.source),
                sha256={path.name: sha256(path) for path in entrant.files(agent) if os.access(path, os.R_OK)},
            )
            for label, entrant, agent in zip(self.labels, self.entrants, self.agents, strict=True)
        ]
