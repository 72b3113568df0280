"""Many deals, stepped together."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.dealer import Dealer
from tindahan_env.core.rewards import REWARDS
from tindahan_env.core.rows import Rows
from tindahan_env.core.runtime.backends import BACKENDS
from tindahan_env.core.runtime.deals import DealKeys, Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View, view_of
from tindahan_env.support import defaults, limits
from tindahan_env.support.errors import IllegalMove
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import int_array, is_int_array, one_a_row, one_of, row_numbers, whole_number


class _DealtRows(Rows):
    def __init__(self, deals: Deals, dealer: Dealer) -> None:
        super().__init__(deals)
        self._dealer = dealer


class Batch(_DealtRows):
    """`size` independent deals, or with `match=True` matches. Deal k depends only on `seed` and k.

    `threads` share the rows of a large batch, and change no result.
    """

    def __init__(
        self,
        game: str = defaults.GAME,
        num_players: int = defaults.PLAYERS,
        size: int = 1,
        seed: int | None = 0,
        rules: Rules | None = None,
        match: bool = False,
        reward: str = defaults.REWARD,
        backend: str = "numba",
        threads: int = 1,
    ) -> None:
        setup = Setup.checked(game, num_players, rules, match)
        reward = one_of("reward", reward, REWARDS)
        state = setup.blank_state(whole_number("size", size, 1, limits.ROWS))
        state["dense"] = reward == "dense"
        deals = Deals(setup, state, one_of("backend", backend, BACKENDS), reward)
        deals.threads = whole_number("threads", threads, 1, limits.THREADS)
        super().__init__(deals, Dealer.seeded(seed))
        self.reset()
        deals.is_fresh = True  # so that a first `reset` gives these deals, and skips none

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Even a shallow copy, or one unpickled from read-only memory, is a batch of its own."""
        vars(self).update(copy.deepcopy(state))

    @property
    def size(self) -> int:
        return len(self)

    @property
    def to_move(self) -> Ints:
        """int[size]: the seat to move."""
        return self._deals.to_move()

    def reset(
        self,
        rows: ArrayLike | slice | None = None,
        *,
        deals: ArrayLike | None = None,
        hands: ArrayLike | None = None,
        leader: ArrayLike | None = None,
        trump: ArrayLike | None = None,
    ) -> None:
        """Start the seed's next deals, in every row or only in `rows`.

        The other arguments have one entry for each row that restarts: `deals` picks deals by number, `hands` is
        int[rows, players, cards], and `leader` and `trump` are numbers.
        """
        self._dealer = self._dealer.reset(self._deals, rows, numbers=deals, hands=hands, leader=leader, trump=trump)

    def step(self, actions: ArrayLike) -> None:
        """Make one move in every live row. If any is illegal, this raises `ValueError` and no row moves."""
        deals, shape = self._deals, self._deals.all_rows.shape
        moves = actions if is_int_array(actions, shape) else int_array("actions", actions, shape)
        if deals.any_illegal(moves):
            row = int(deals.illegal(moves).argmax())
            raise IllegalMove(f"Row {row}: {deals.why_illegal(row, int(moves[row]))}")
        deals.advance_all(moves)

    def observe(self, seat: ArrayLike | None = None, out: NDArray[np.int8] | None = None) -> NDArray[np.int8]:
        """int8[size, features]: what the seat to move sees, or `seat`, which is one number or one a row."""
        seats = None if seat is None else one_a_row("seat", seat, len(self), 0, self.num_players - 1)
        return self._observe(seats, out)

    def rewards(self) -> Floats:
        """float[size, players]: what the last step paid."""
        return self._deals.last_rewards()

    def scores(self) -> Ints:
        """int[size, players]: the game's own points, from the deals that have ended."""
        return self._deals.scores()

    def hands(self) -> Bools:
        """bool[size, players, 50]: every hand. This is the referee's view; never give it to an agent."""
        return self._deals.hands()

    def take(self, rows: ArrayLike | slice) -> "Batch":
        """An independent copy of some rows, which may repeat."""
        return as_batch(self._deals.take(row_numbers(rows, len(self))), self._dealer)

    def view(self, rows: ArrayLike | slice | None = None) -> View:
        """What the seat to move knows, in every row or in `rows`. Later steps do not change it."""
        return view_of(self._deals, None if rows is None else row_numbers(rows, len(self)))


def as_batch(deals: Deals, dealer: Dealer | None = None) -> Batch:
    """The public wrapper around deals that are already under way. `dealer` gives it the deals after those."""
    batch = Batch.__new__(Batch)
    _DealtRows.__init__(batch, deals, dealer or Dealer(DealKeys.of(0), len(deals)))
    return batch
