"""The agents that a person can sit down with."""

import threading
from collections.abc import Iterable, Sequence

from msgspec import Struct

from tindahan_env.agents.entrants import Entrant
from tindahan_env.agents.external.faults import legal_moves
from tindahan_env.agents.names import BuiltInName, stored_name
from tindahan_env.agents.protocols import caution, check_fit, close, name_of
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError, brief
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


class SavedOpponent(Struct, frozen=True):
    label: str
    built_in: str | None = None  # its name, with its version; a user's agent must be named again


class Opponent:
    """A loaded agent, which several tables may share. People see its `label`, and records hold its `name`."""

    def __init__(self, entrant: Entrant, seed: int) -> None:
        """`seed` is that of the deals. The agent gets another, which is no clue to the cards."""
        self._agent, self._lock = entrant.load(stream(seed, "opponents") % 2**32), threading.Lock()
        self.label = entrant.label or (name_of(self._agent) if entrant.is_live else str(entrant.source))
        self.name = name_of(self._agent) if isinstance(entrant.name, BuiltInName) else self.label
        needs_no_file = isinstance(entrant.name, BuiltInName) and not entrant.name.paths
        self.as_saved = SavedOpponent(self.label, self.name if needs_no_file else None)

    def check_fit(self, setup: Setup) -> None:
        with self._lock:
            check_fit(self._agent, setup)

    def caution(self, setup: Setup) -> str | None:
        with self._lock:
            is_new = caution(self._agent, self.label, setup)
        return is_new and f"{self.label} has not practised at a table like this one, and may play worse."

    def move(self, view: View) -> Ints:
        with self._lock:
            return legal_moves(self._agent, view)

    def close(self) -> None:
        close(self._agent)


def opponent_again(saved: SavedOpponent, offered: Sequence[Opponent], seed: int) -> Opponent:
    for opponent in offered:
        if opponent.as_saved == saved:
            return opponent
    if saved.built_in is None:
        raise InputError(
            f"This game is against {brief(saved.label)}, who is not here. Start again with the same --opponent."
        )
    return Opponent(Entrant(stored_name(saved.built_in, "The saved game"), saved.label), seed)


def opponents_named(names: Iterable[object], offered: Sequence[Opponent], seed: int) -> list[Opponent]:
    """For the agents of a record. The full-strength network stands in for any that is not on offer."""
    by_name = {opponent.name: opponent for opponent in offered}
    stand_in = Opponent(of_difficulty(5), seed)
    return [by_name.get(str(name), stand_in) for name in names]


def cautions(opponents: Iterable[Opponent], setup: Setup) -> list[str]:
    """A sentence for each opponent that has not learnt this table's rules."""
    found = {opponent.label: opponent.caution(setup) for opponent in opponents}
    return [*filter(None, found.values())]


def of_difficulty(difficulty: object) -> Entrant:
    label = list(DIFFICULTIES)[whole_number("The difficulty", difficulty, 1, len(DIFFICULTIES)) - 1]
    return Entrant(DIFFICULTIES[label], label)
