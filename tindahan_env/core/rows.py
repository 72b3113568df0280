"""What `Batch` and `View` have in common, and the way from either to the `Deals` inside it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Bools, Ints


class Rows:
    def __init__(self, deals: Deals) -> None:
        self._deals = deals

    def __deals__(self) -> Deals:
        """The protocol behind `deals_of`, as `__fspath__` is behind `os.fspath`."""
        return self._deals

    def __len__(self) -> int:
        return len(self._deals.all_rows)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} rows: {self.game}, {self.num_players} players>"

    @property
    def game(self) -> str:
        return self._deals.setup.name

    @property
    def num_players(self) -> int:
        return self._deals.setup.players

    @property
    def rules(self) -> dict[str, Any]:
        """Every option of the game, with its value here."""
        return dict(self._deals.setup.rules)

    @property
    def done(self) -> Bools:
        """bool[rows]: the deal, or the match, has ended."""
        return self._deals.done()

    def action_mask(self) -> Bools:
        """bool[rows, actions]: the legal moves of the seat to move; none in a finished row."""
        return self._deals.masks()

    def _observe(self, seats: Ints | None, out: NDArray[np.int8] | None) -> NDArray[np.int8]:
        shape = (len(self), self._deals.setup.game.layout.size)
        fits = isinstance(out, np.ndarray) and out.shape == shape and out.dtype == np.int8 and out.flags.carray
        if out is not None and not fits:
            given = f"{out.dtype} of shape {out.shape}" if isinstance(out, np.ndarray) else brief(out)
            raise InputError(f"out must be a writable, contiguous int8 array of shape {shape}, not {given}.")
        return self._deals.observe(None, seats, out)


def deals_of(rows: Rows) -> Deals:
    """The unchecked object inside a batch or a view. A view's holds no hidden card."""
    return rows.__deals__()
