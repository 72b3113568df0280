"""The margin that each hand goes on to make. Hands are dealt by chance, so no branch is needed."""

from dataclasses import dataclass

import numpy as np

from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.eval.studies.lab import Lab, Question, by_fruit, margins
from tindahan_env.eval.studies.tally import Chart, Tally, binned
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Ints

_AXIS = "margin, points a deal"
_ONE_MORE = Chart("one_more", "What one more is worth, all else alike", "points, by a linear fit", "dealt")
_FEWEST_RANKS = 7  # three low cards, three high ones, and one to compare them with


@dataclass(frozen=True)
class Hands:
    """Counts for each hand, in the order of `Lab.each_seat`."""

    ranks: Ints  # [hand, rank]
    lengths: Ints  # [hand, fruit]
    trumps: Ints | None  # in a game that starts with a trump

    @classmethod
    def of(cls, dealt: Deals) -> "Hands":
        deck_spec, trump = dealt.setup.deck_spec, int(dealt.state_of(0).trump)
        cards = by_fruit(np.concatenate(dealt.hands()))[:, : deck_spec.fruits, : deck_spec.ranks]
        lengths = cards.sum(axis=2)
        return cls(cards.sum(axis=1), lengths, None if trump == NONE else lengths[:, trump])

    @property
    def high(self) -> Ints:
        """Cards of the top three ranks."""
        count: Ints = self.ranks[:, -3:].sum(axis=1)
        return count


def _play(lab: Lab, tally: Tally) -> None:
    played, (deals, _), top = lab.dealt(), lab.each_seat(), lab.setup.deck_spec.ranks
    if top < _FEWEST_RANKS:
        raise InputError(f"With ranks={top} no card is between the low and the high. Give at least {_FEWEST_RANKS}.")
    hands, made = Hands.of(played), margins(lab.finished(played)).ravel()
    longest = hands.lengths.max(axis=1)

    terms = {} if hands.trumps is None else {"a trump": hands.trumps}
    terms |= {
        f"{'an' if rank == 8 else 'a'} {rank} for a middle card": hands.ranks[:, rank - 1]
        for rank in (top, top - 1, top - 2)
    }
    terms["a 1, 2 or 3 for a middle card"] = hands.ranks[:, :3].sum(axis=1)
    terms["a card in the longest fruit"] = longest
    terms["a card in the shortest fruit"] = hands.lengths.min(axis=1)
    tally.fit(_ONE_MORE, deals, made, terms)

    if hands.trumps is not None:
        tally.mean(Chart("trumps", "By trumps held", _AXIS, "dealt"), deals, made, binned(hands.trumps, [*range(6)]))
    high = Chart("high_cards", f"By high cards held ({top - 2} to {top})", _AXIS, "dealt")
    tally.mean(high, deals, made, binned(hands.high, [*range(7)]))
    long = Chart("longest", "By cards in the longest fruit", _AXIS, "dealt")
    tally.mean(long, deals, made, binned(longest, [4, 5, 6]))


QUESTION = Question("What makes a hand good: trumps, high cards, long fruits?", _play, 12_000)
