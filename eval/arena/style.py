"""How agents play: how often each does the things that mark a style in its game."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tindahan_env.core.cardplay.game import Game
from tindahan_env.core.games.tindahan.rules import abstains
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Bools, Ints

Habit = Callable[[Deals, int], Ints | Bools]  # from finished deals and a seat to a count for each row


def _moves_of_kind(kind: str, deals: Deals, seat: int) -> Ints:
    numbers = [move for move, name in enumerate(deals.setup.game.move_names) if name.partition(":")[0] == kind]
    moves = deals.state["moves"]
    counts: Ints = ((moves >= numbers[0]) & (moves <= numbers[-1]) & (deals.state["movers"] == seat)).sum(axis=1)
    return counts


def abstaining(deals: Deals, seats: Ints | int) -> Bools:
    return np.asarray(abstains(deals.as_columns(), np.full(len(deals), seats)), bool)


def counted_moves(game: Game) -> dict[str, Habit]:
    """The kinds of move that the game has a word for counting."""
    return {words.counted: partial(_moves_of_kind, kind) for kind, words in game.move_words.items() if words.counted}


# A game that is not here has its `counted_moves`. Tournament folders hold the counts in this order.
HABITS: dict[str, dict[str, Habit]] = {
    "tindahan": {
        "sellers placed": partial(_moves_of_kind, "seller"),
        "marker moves": partial(_moves_of_kind, "trump"),
        "abstentions": abstaining,
    },
    "bastos": {
        "declarations": partial(_moves_of_kind, "declare"),
        "values raised": partial(_moves_of_kind, "raise"),
        "values lowered": partial(_moves_of_kind, "lower"),
    },
}


def habits_of(game: Game) -> dict[str, Habit]:
    return HABITS.get(game.name) or counted_moves(game)


def habits_in(deals: Deals) -> Ints:
    """[row, seat, habit], of deals that have ended."""
    habits, seats = habits_of(deals.setup.game).values(), range(deals.setup.players)
    counts = np.array([[habit(deals, seat) for seat in seats] for habit in habits], np.int64)
    return counts.reshape(len(habits), len(seats), len(deals)).T


class Styles:
    """The habits of each agent, summed over its seats."""

    def __init__(self, labels: Sequence[str], setup: Setup) -> None:
        self._labels, self._names, self._deals_a_seat = labels, list(habits_of(setup.game)), setup.deals
        self._counts, self._seats = np.zeros((len(labels), len(self._names))), np.zeros(len(labels), np.int64)

    def add(self, seating: Ints, habits: Ints) -> None:
        """`habits` has the shape of `seating`, and one axis more."""
        agents, size = seating.ravel(), len(self._labels)
        self._seats += np.bincount(agents, minlength=size)
        for index, counts in enumerate(habits.reshape(len(agents), len(self._names)).T):
            self._counts[:, index] += np.bincount(agents, counts, size)

    def means(self) -> dict[str, dict[str, float]]:
        """By label and habit, for one seat in one deal."""
        return {
            label: dict(zip(self._names, (counts / (seats * self._deals_a_seat)).tolist(), strict=True))
            for label, counts, seats in zip(self._labels, self._counts, self._seats, strict=True)
            if seats
        }
