"""How agents play: how often each does the things that mark a style in its game."""

from collections.abc import Callable, Sequence

import numpy as np

from tindahan_env.core.games.tindahan.rules import abstains
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Ints

Habit = Callable[[Deals, int], Ints]  # from finished deals and a seat to a count for each row


def _moves_of_kind(kind: str) -> Habit:
    def count(deals: Deals, seat: int) -> Ints:
        numbers = [move for move, name in enumerate(deals.setup.game.move_names) if name.partition(":")[0] == kind]
        moves = deals.state["moves"]
        counts: Ints = ((moves >= numbers[0]) & (moves <= numbers[-1]) & (deals.state["movers"] == seat)).sum(axis=1)
        return counts

    return count


def _abstentions(deals: Deals, seat: int) -> Ints:
    return np.asarray(abstains(deals.as_columns(), np.full(len(deals), seat)), np.int64)


HABITS: dict[str, dict[str, Habit]] = {
    "tindahan": {
        "sellers placed": _moves_of_kind("seller"),
        "marker moves": _moves_of_kind("trump"),
        "abstentions": _abstentions,
    },
    "bastos": {
        "declarations": _moves_of_kind("declare"),
        "values raised": _moves_of_kind("raise"),
        "values lowered": _moves_of_kind("lower"),
    },
}


def habits_in(deals: Deals) -> Ints:
    """[row, seat, habit], of deals that have ended."""
    habits, seats = HABITS[deals.setup.name].values(), range(deals.setup.players)
    return np.array([[habit(deals, seat) for seat in seats] for habit in habits]).T


class Styles:
    """The habits of each agent, summed over its seats."""

    def __init__(self, labels: Sequence[str], setup: Setup) -> None:
        self._labels, self._names, self._deals_a_seat = labels, list(HABITS[setup.name]), setup.deals
        self._counts, self._seats = np.zeros((len(labels), len(self._names))), np.zeros(len(labels), np.int64)

    def add(self, seating: Ints, habits: Ints) -> None:
        """`habits` has the shape of `seating`, and one axis more."""
        agents, size = seating.ravel(), len(self._labels)
        self._seats += np.bincount(agents, minlength=size)
        for index, counts in enumerate(habits.reshape(-1, len(self._names)).T):
            self._counts[:, index] += np.bincount(agents, counts, size)

    def means(self) -> dict[str, dict[str, float]]:
        """By label and habit, for one seat in one deal."""
        return {
            label: dict(zip(self._names, (counts / (seats * self._deals_a_seat)).tolist(), strict=True))
            for label, counts, seats in zip(self._labels, self._counts, self._seats, strict=True)
            if seats
        }
