"""The agents in a run, in a form that can be sent to another process and loaded there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tindahan_env.agents.loading import files_of, load
from tindahan_env.agents.names import kind_of
from tindahan_env.agents.programs import Clocks
from tindahan_env.agents.protocols import Agent, check_fit, checked_agent, close, name_of
from tindahan_env.agents.user_code import renewer
from tindahan_env.core.setup import Setup
from tindahan_env.support.files import sha256
from tindahan_env.support.types import Document

AgentLike = Agent | str | os.PathLike[str]


@dataclass(frozen=True)
class Entrant:
    source: AgentLike
    label: str | None = None
    trust_pickle: bool = False
    clocks: Clocks = Clocks()  # noqa: RUF009 (it is frozen)

    @property
    def is_live(self) -> bool:
        return not isinstance(self.source, str | os.PathLike)

    def load(self, seed: int) -> Agent:
        if not isinstance(self.source, str | os.PathLike):
            return checked_agent(self.source)
        timeouts = {"move_timeout": self.clocks.move, "startup_timeout": self.clocks.startup}
        return load(self.source, seed, trust_pickle=self.trust_pickle, **timeouts)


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
        self._renewers = [None if one.is_live else renewer(str(one.source), seed) for one in given]

    def renew(self) -> None:
        """Forget the state of users' generators, so that a task plays alike whatever ran before it."""
        for index, make in enumerate(self._renewers):
            if make:
                close(self.agents[index])
                self.agents[index] = make()

    def close(self) -> None:
        for entrant, agent in zip(self.entrants, self.agents, strict=True):
            if not entrant.is_live:
                close(agent)

    def _identify(self) -> list[Document]:
        """What it takes to tell later who played: the versioned name, and a hash of each file behind it."""
        identities = []
        for entrant, agent in zip(self.entrants, self.agents, strict=True):
            source = "" if entrant.is_live else str(entrant.source)
            files = files_of(source, agent)
            name = source if source and kind_of(source) != "built-in" else name_of(agent)
            hashes = {path.name: sha256(path) for path in files if os.access(path, os.R_OK)}
            identities.append({"label": entrant.label, "name": name, "sha256": hashes})
        return identities
