"""What the seat to move knows."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tindahan_env.core.cardplay.cards import CARDS, FRUITS, unpack
from tindahan_env.core.dealer import Dealer
from tindahan_env.core.rows import Rows
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Bools, Document, Ints
from tindahan_env.support.validation import row_numbers, whole_number

if TYPE_CHECKING:
    from tindahan_env.core.batch import Batch


class View(Rows):
    """A copy of some deals with the hidden cards blanked, made by `Batch.view`.

    Seats have their numbers at the table, and -1 stands for no card, move, fruit or seat. Each game adds arrays of
    its own, such as `sellers`.
    """

    def __getitem__(self, rows: ArrayLike | slice) -> "View":
        if isinstance(rows, int) and not -len(self) <= rows < len(self):
            raise IndexError(f"The view has {len(self)} rows, and no row {rows}.")
        return View(self._deals.take(row_numbers(rows, len(self))))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        own = self._deals.setup.game.view_arrays
        if name not in own:
            raise AttributeError(f"A view of {self.game} has no {name!r}. The game's own arrays: {', '.join(own)}.")
        return own[name](self._deals.state, self.num_players)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._deals.setup.game.view_arrays]

    def __str__(self) -> str:
        """One row is shown as the table that its seat sees."""
        from tindahan_env.render.scene import scene_of
        from tindahan_env.render.text import as_text

        return as_text(scene_of(self._deals, 0)) if len(self) == 1 else repr(self)

    def _repr_html_(self) -> str | None:
        """The same in a notebook."""
        from tindahan_env.render.markup import as_html
        from tindahan_env.render.scene import scene_of

        return as_html(scene_of(self._deals, 0)) if len(self) == 1 else None

    def positions(self) -> list[Document]:
        """A dict for each row, as `choose` and outside programs are given it. Its `id` is the row's number."""
        from tindahan_env.formats.position_writer import written_positions

        return [{**position, "id": row} for row, position in enumerate(written_positions(self._deals))]

    def observe(self, out: NDArray[np.int8] | None = None) -> NDArray[np.int8]:
        """int8[rows, features], as the environment gives it."""
        return self._observe(None, out)

    @property
    def keys(self) -> Ints:
        """int[rows]: a random number below 2**53, fixed by the seed, deal, seat and move number."""
        return self._deals.column("chance")

    @property
    def seat(self) -> Ints:
        """int[rows]: the seat to move, whose view this is."""
        return self._deals.column("seat")

    @property
    def hand(self) -> Bools:
        """bool[rows, 50]: the seat's cards."""
        return unpack(self._deals.state["hand"][self._deals.all_rows, self.seat], CARDS)

    @property
    def unseen(self) -> Bools:
        """bool[rows, 50]: the cards in the game that the seat has not seen."""
        known = np.bitwise_or.reduce(self._deals.state["hand"], axis=1) | self._deals.state["shown"]
        return unpack(self._deals.state["deck"] & ~known, CARDS)

    @property
    def played(self) -> Bools:
        """bool[rows, players, 50]: the cards that each seat has played to tricks."""
        return unpack(self._deals.by_seat("played"), CARDS)

    @property
    def voids(self) -> Bools:
        """bool[rows, players, 5]: the fruits that each seat has failed to follow."""
        return unpack(self._deals.by_seat("voids"), FRUITS)

    @property
    def hand_sizes(self) -> Ints:
        """int[rows, players]"""
        return self._deals.by_seat("hand_size")

    @property
    def moves(self) -> Ints:
        """int[rows, most moves in a deal]: this deal's moves in order, then -1. Another's face-down card is -2."""
        return self._deals.column("moves")

    @property
    def movers(self) -> Ints:
        """Who made each of `moves`."""
        return self._deals.column("movers")

    @property
    def trump(self) -> Ints:
        """int[rows]"""
        return self._deals.column("trump")

    @property
    def leader(self) -> Ints:
        """int[rows]: the leader of the current trick."""
        return self._deals.column("leader")

    @property
    def led(self) -> Ints:
        """int[rows]: the led fruit."""
        return self._deals.column("led")

    @property
    def trick(self) -> Ints:
        """int[rows, players]: each seat's move in the current trick."""
        return self._deals.by_seat("trick")

    @property
    def tricks(self) -> Ints:
        """int[rows, players]: tricks won."""
        return self._deals.by_seat("tricks")

    @property
    def totals(self) -> Ints:
        """int[rows, players]: points from the deals that have ended."""
        return self._deals.by_seat("totals")

    @property
    def deal(self) -> Ints:
        """int[rows]: which deal of the match this is, from 0."""
        return self._deals.column("deal")

    def sample_worlds(self, count: int, rng: np.random.Generator | int) -> "Batch":
        """For each row, `count` rows in a run with the unseen cards redealt.

        They are uniform over the deals that keep every hand size and shown void. `rng` is a generator or a seed.
        """
        from tindahan_env.core.batch import as_batch  # that module imports this one

        if not isinstance(rng, np.random.Generator | int | np.integer):
            raise InputError(f"rng must be a numpy Generator or a seed, not {brief(rng)}.")
        count = whole_number(f"With {len(self):,} rows, count", count, 1, limits.ROWS // max(1, len(self)))
        generator = rng if isinstance(rng, np.random.Generator) else np.random.default_rng(whole_number("rng", rng, 0))
        keys = generator.integers(2**63, size=len(self))
        return as_batch(self._deals.worlds(count, keys), Dealer.seeded(int(keys.sum()) % 2**63))


def view_of(deals: Deals, rows: Ints | None = None) -> View:
    """What the seat to move knows, as an agent is given it."""
    return View(deals.seen_by(rows))
