"""The agents that a person can sit down with."""

import threading

from tindahan_env.agents.entrants import Entrant
from tindahan_env.agents.faults import legal_moves
from tindahan_env.agents.names import BuiltInName
from tindahan_env.agents.protocols import check_fit, close, name_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.types import Ints
from tindahan_env.support.validation import whole_number

DIFFICULTIES = {
    "Beginner": "pretrained:level=1",
    "Easy": "pretrained:level=2",
    "Fair": "pretrained:level=3",
    "Hard": "pretrained:level=4",
    "Expert": "pretrained:level=5",
    "Master": "search",
}


class Opponent:
    """A loaded agent, which several tables may share. People see its `label`, and records hold its `name`."""

    def __init__(self, entrant: Entrant, seed: int) -> None:
        self._agent, self._lock, source = entrant.load(seed), threading.Lock(), entrant.source
        self.label = entrant.label or (name_of(self._agent) if entrant.is_live else str(source))
        self.name = name_of(self._agent) if isinstance(entrant.name, BuiltInName) else self.label

    def check_fit(self, setup: Setup) -> None:
        with self._lock:
            check_fit(self._agent, setup)

    def move(self, view: View) -> Ints:
        with self._lock:
            return legal_moves(self._agent, view)

    def close(self) -> None:
        close(self._agent)


def of_difficulty(difficulty: object) -> Entrant:
    label = list(DIFFICULTIES)[whole_number("The difficulty", difficulty, 1, len(DIFFICULTIES)) - 1]
    return Entrant(DIFFICULTIES[label], label)
