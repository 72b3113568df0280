"""What the seat to move knows."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tindahan_env.core.cardplay.cards import CARDS, FRUITS, unpack
from tindahan_env.core.engine.primitives import State
from tindahan_env.core.rows import Rows
from tindahan_env.core.runtime import episode, lazy_copy
from tindahan_env.core.runtime.backends import Operation
from tindahan_env.core.runtime.kernels import kernels
from tindahan_env.core.runtime.worlds import redeal
from tindahan_env.core.setup import Setup
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Bools, Ints
from tindahan_env.support.validation import row_numbers, whole_number

if TYPE_CHECKING:
    from tindahan_env.core.batch import Batch


class View(Rows):
    """A copy of some deals with the hidden cards blanked, made by `Batch.view`.

    Seats have their numbers at the table, and -1 stands for no card, move, fruit or seat. Each game adds arrays of
    its own, such as `sellers`.
    """

    def __init__(self, setup: Setup, backend: str, state: State, reward: str) -> None:
        super().__init__(setup, backend, state)
        self._reward = reward

    @classmethod
    def _borrowing(cls, batch: "Batch") -> Self:
        """A view of every row, which has no `_state` until it is asked for it."""
        view = cls.__new__(cls)
        view._setup, view._backend, view._reward = batch._setup, batch._backend, batch._reward
        view._all, view._threads = batch._all, batch._threads
        lazy_copy.lend(batch._state, view)
        return view

    def __getitem__(self, rows: ArrayLike | slice) -> Self:
        if isinstance(rows, int) and not -len(self) <= rows < len(self):
            raise IndexError(f"The view has {len(self)} rows, and no row {rows}.")
        return type(self)(self._setup, self._backend, self._state.take(row_numbers(rows, len(self))), self._reward)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._setup, self._backend, self._state, self._reward)

    def __getattr__(self, name: str) -> Any:
        if name == "_state":
            lazy_copy.settle(self)
            return object.__getattribute__(self, name)
        if name.startswith("_"):
            raise AttributeError(name)
        own = self._setup.game.view_arrays
        if name not in own:
            raise AttributeError(f"A view of {self.game} has no {name!r}. The game's own arrays: {', '.join(own)}.")
        return own[name](self._state, self.num_players)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._setup.game.view_arrays]

    def observe(self, out: NDArray[np.int8] | None = None) -> NDArray[np.int8]:
        """int8[rows, features], as the environment gives it."""
        return self._observations(self._all, None, out)

    @property
    def keys(self) -> Ints:
        """int[rows]: a random number below 2**53, fixed by the seed, deal, seat and move number."""
        return self._column("chance")

    @property
    def seat(self) -> Ints:
        """int[rows]: the seat to move, whose view this is."""
        return self._column("seat")

    @property
    def hand(self) -> Bools:
        """bool[rows, 50]: the seat's cards."""
        return unpack(self._state["hand"][self._all, self.seat], CARDS)

    @property
    def unseen(self) -> Bools:
        """bool[rows, 50]: the cards in the game that the seat has not seen."""
        known = np.bitwise_or.reduce(self._state["hand"], axis=1) | self._state["shown"]
        return unpack(self._state["deck"] & ~known, CARDS)

    @property
    def played(self) -> Bools:
        """bool[rows, players, 50]: the cards that each seat has played to tricks."""
        return unpack(self._by_seat("played"), CARDS)

    @property
    def voids(self) -> Bools:
        """bool[rows, players, 5]: the fruits that each seat has failed to follow."""
        return unpack(self._by_seat("voids"), FRUITS)

    @property
    def hand_sizes(self) -> Ints:
        """int[rows, players]"""
        return self._by_seat("hand_size")

    @property
    def moves(self) -> Ints:
        """int[rows, most moves in a deal]: this deal's moves in order, then -1. Another's face-down card is -2."""
        return self._column("moves")

    @property
    def movers(self) -> Ints:
        """Who made each of `moves`."""
        return self._column("movers")

    @property
    def trump(self) -> Ints:
        """int[rows]"""
        return self._column("trump")

    @property
    def leader(self) -> Ints:
        """int[rows]: the leader of the current trick."""
        return self._column("leader")

    @property
    def led(self) -> Ints:
        """int[rows]: the led fruit."""
        return self._column("led")

    @property
    def trick(self) -> Ints:
        """int[rows, players]: each seat's move in the current trick."""
        return self._by_seat("trick")

    @property
    def tricks(self) -> Ints:
        """int[rows, players]: tricks won."""
        return self._by_seat("tricks")

    @property
    def totals(self) -> Ints:
        """int[rows, players]: points from the deals that have ended."""
        return self._by_seat("totals")

    @property
    def deal(self) -> Ints:
        """int[rows]: which deal of the match this is, from 0."""
        return self._column("deal")

    def sample_worlds(self, count: int, rng: np.random.Generator | int) -> "Batch":
        """For each row, `count` rows in a run with the unseen cards redealt.

        They are uniform over the deals that keep every hand size and shown void. `rng` is a generator or a seed.
        """
        if not isinstance(rng, np.random.Generator | int | np.integer):
            raise InputError(f"rng must be a numpy Generator or a seed, not {brief(rng)}.")
        count = whole_number("count", count, 1)
        generator = rng if isinstance(rng, np.random.Generator) else np.random.default_rng(whole_number("rng", rng, 0))
        return self._worlds(count, generator.integers(2**63, size=len(self)))

    def _worlds(self, count: int, keys: Ints) -> "Batch":
        """As `sample_worlds`; the worlds of a row depend on that row and its key alone."""
        from tindahan_env.core.batch import Batch

        state = redeal(self._state, self.game, count, keys)
        worlds = Batch._around(self._setup, self._backend, state, self._reward, seed=int(keys.sum()) % 2**63)
        worlds._run(episode.refresh, worlds._all)
        return worlds

    def _read(self, operation: Operation, rows: Ints, values: Ints | None, out: Any) -> None:
        lazy_copy.read(self, lambda state: self._run_on(state, operation, rows, values, out))

    def _random_moves(self, key: int) -> Ints:
        moves, pick = np.empty(self._all.shape, np.int64), kernels(self._backend, self._setup.name).pick
        lazy_copy.read(self, lambda state: self._sweep(pick, state, key, moves))
        return moves

    def _narrowed(self, allowed: Bools) -> Self:
        """The same view with only the allowed moves legal, in the rows where that leaves a move."""
        view = self[:]
        kept = self._state["legal"] & (allowed << np.arange(allowed.shape[-1])).sum(axis=-1)
        view._state["legal"] = np.where(kept != 0, kept, self._state["legal"])
        return view
