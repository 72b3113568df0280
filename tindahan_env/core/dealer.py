"""Which deals come next, and the checks on deals that a user sets up by hand."""

from typing import NamedTuple, Self

import numpy as np

from tindahan_env.core.runtime.deals import DealKeys, Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.errors import InputError
from tindahan_env.support.validation import one_a_row, row_numbers, whole_number

_LAST_DEAL = 2**62


class Dealer(NamedTuple):
    keys: DealKeys
    next_number: int

    @classmethod
    def seeded(cls, seed: int | None) -> Self:
        """Without a seed, the deals are new each time."""
        seed = int(np.random.default_rng().integers(2**63)) if seed is None else whole_number("seed", seed, 0)
        return cls(DealKeys.of(seed), 0)

    def reset(
        self,
        deals: Deals,
        rows: object = None,
        *,
        numbers: object = None,
        hands: object = None,
        leader: object = None,
        trump: object = None,
    ) -> "Dealer":
        """Restart rows as `Batch.reset` describes, and return the dealer that follows. Bad input changes nothing."""
        chosen, setup = deals.all_rows if rows is None else row_numbers(rows, len(deals)), deals.setup
        count = len(chosen)
        if rows is not None and (chosen[1:] <= chosen[:-1]).any() and len(set(chosen.tolist())) < count:
            raise InputError("rows names a row twice. Name each row to restart once.")
        first = 0 if deals.is_fresh and rows is None else self.next_number
        dealt = (
            np.arange(first, first + count) if numbers is None else one_a_row("deals", numbers, count, 0, _LAST_DEAL)
        )
        leaders = 0 if leader is None else one_a_row("leader", leader, count, 0, setup.players - 1)
        trumps = setup.first_trumps(trump, count)
        deals.restart(
            chosen, self.keys, dealt, leaders, trumps, None if hands is None else setup.card_sets(hands, count)
        )
        return Dealer(self.keys, first + (count if numbers is None else 0))


def set_up_deals(setup: Setup, size: int, hands: object = None, leader: object = None, trump: object = None) -> Deals:
    """Deals whose start a user gives, as in a record or a position."""
    deals = Deals(setup, setup.blank_state(size))
    Dealer.seeded(0).reset(deals, hands=hands, leader=leader, trump=trump)
    return deals
