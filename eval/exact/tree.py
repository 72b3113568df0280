"""The whole tree of a small game, as arrays with one level for each move.

A node is a deal and the moves so far. An information set is the nodes that their mover cannot tell apart, and a choice
is an information set with one of its legal moves. A policy is, for each level, the chance of each choice.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tindahan_env.core.cardplay.cards import members
from tindahan_env.core.dealer import set_up_deals
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Bools, Floats, Ints

Policy = Sequence[Floats]
_PROBES = 256  # random paths behind an estimate of a tree's size


@dataclass(frozen=True)
class Level:
    examples: Deals  # a node of each information set
    first_choices: Ints  # [information set]; its other choices follow
    owners: Ints  # [choice]: its information set
    parents: Ints  # [edge]: the node that it leaves
    seats: Ints  # [edge]: who moves
    choices: Ints  # [edge]
    goes_on: Bools  # [edge]; these lead to the next level's nodes, in order
    margins: Floats  # [edge that ends the deal, seat]

    def totals(self, by_choice: Floats) -> Floats:
        """For each choice, the sum over its information set."""
        return np.add.reduceat(by_choice, self.first_choices)[self.owners]


def _hands(cards: Sequence[int], seats: int, each: int) -> Iterator[tuple[tuple[int, ...], ...]]:
    if not seats:
        yield ()
        return
    for hand in combinations(cards, each):
        yield from ((hand, *rest) for rest in _hands([card for card in cards if card not in hand], seats - 1, each))


def every_deal(setup: Setup) -> Deals:
    hands = list(_hands(members(setup.deck), setup.players, setup.deck_spec.cards_each))
    return set_up_deals(setup, len(hands), hands)


def estimated_nodes(setup: Setup) -> float:
    """Knuth's estimate: along a random path, each level is as wide as the product of the branchings so far."""
    deals, widths, nodes = Deals.dealt(setup, 0, np.arange(_PROBES)), np.ones(_PROBES), 1.0
    while len(rows := deals.live()):
        widths[rows] *= deals.masks(rows).sum(axis=1)
        nodes += widths[rows].sum() / _PROBES
        deals.advance(rows, deals.random_moves(0)[rows])
    cards, each = setup.deck.bit_count(), setup.deck_spec.cards_each
    return nodes * math.prod(math.comb(cards - seat * each, each) for seat in range(setup.players))


def _distinct(firsts: Ints, seconds: Ints) -> tuple[Ints, Ints]:
    """Number the distinct pairs. It gives a place of each, and each place's number."""
    seconds = np.unique(seconds, return_inverse=True)[1]
    _, places, numbers = np.unique(firsts * (seconds.max() + 1) + seconds, return_index=True, return_inverse=True)
    return places, numbers


def levels_below(deals: Deals) -> list[Level]:
    """The deals are equally likely. Every move must be public, so that a seat knows the moves and its own hand."""
    levels, histories = [], np.zeros(len(deals), np.int64)
    while len(deals):
        seats, masks = deals.to_move(), deals.masks()
        examples, sets = _distinct(histories, deals.state["hand"][deals.all_rows, seats])
        parents, moves = map(np.ascontiguousarray, np.nonzero(masks))
        edges, choices = _distinct(sets[parents], moves)
        owners = sets[parents[edges]]
        children = deals.take(parents)
        children.advance(children.all_rows, moves)
        goes_on = ~children.done()
        margins = payoffs(children.scores()[~goes_on], "margin")
        first_choices = np.searchsorted(owners, np.arange(len(examples)))
        levels.append(
            Level(deals.take(examples), first_choices, owners, parents, seats[parents], choices, goes_on, margins)
        )
        deals = children.take(np.flatnonzero(goes_on))
        histories = _distinct(histories[parents], moves)[1][goes_on]
    return levels


def count_nodes(levels: Sequence[Level]) -> int:
    return int(levels[0].parents[-1]) + 1 + sum(len(level.parents) for level in levels)
