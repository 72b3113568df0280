"""Many deals, stepped together."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tindahan_env.core.cardplay.cards import CARDS, unpack
from tindahan_env.core.cardplay.game import Rules
from tindahan_env.core.engine.primitives import State
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.rewards import REWARDS, payoffs
from tindahan_env.core.rows import Rows
from tindahan_env.core.runtime import episode, lazy_copy
from tindahan_env.core.runtime.backends import BACKENDS, NO_OUTPUT, Operation
from tindahan_env.core.runtime.kernels import kernels
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.errors import IllegalMove, InputError
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.support.validation import int_array, is_int_array, one_a_row, one_of, row_numbers, whole_number

_LAST_DEAL = 2**62


class Batch(Rows):
    """`size` independent deals, or with `match=True` matches. Deal k depends only on `seed` and k.

    `threads` share the rows of a large batch, and change no result.
    """

    _ended: Bools | None = None  # `done`, while the last `step` is the last change

    def __init__(
        self,
        game: str = "tindahan",
        num_players: int = 4,
        size: int = 1,
        seed: int | None = 0,
        rules: Rules | None = None,
        match: bool = False,
        reward: str = "margin",
        backend: str = "numba",
        threads: int = 1,
    ) -> None:
        setup = Setup.checked(game, num_players, rules, match)
        self._reward = one_of("reward", reward, REWARDS)
        state = setup.blank_state(whole_number("size", size, 1))
        state["dense"] = reward == "dense"
        super().__init__(setup, one_of("backend", backend, BACKENDS), state)
        self._threads = whole_number("threads", threads, 1, 1024)
        self._reseed(seed)
        self.reset()
        self._unplayed = True  # so that a first `reset` gives these deals, and skips none

    @classmethod
    def _of(cls, setup: Setup, size: int, seed: int, reward: str = "margin") -> Self:
        return cls(setup.name, setup.players, size, seed, setup.rules, setup.match, reward)

    @classmethod
    def _around(cls, setup: Setup, backend: str, state: State, reward: str, seed: int) -> Self:
        """A batch of deals that are already under way."""
        batch = cls.__new__(cls)
        Rows.__init__(batch, setup, backend, state)
        batch._reward = reward
        batch._reseed(seed)
        return batch

    def _reseed(self, seed: int | None) -> None:
        if seed is None:
            seed = int(np.random.default_rng().integers(2**63))
        seed = whole_number("seed", seed, 0)
        self._streams = {purpose: stream(seed, purpose) for purpose in ("shuffle", "chance")}
        self._next_deal = 0
        self._unplayed = False

    @property
    def size(self) -> int:
        return len(self)

    @property
    def done(self) -> Bools:
        """bool[size]: the deal, or the match, has ended."""
        return super().done if self._ended is None else self._ended.copy()

    @property
    def to_move(self) -> Ints:
        """int[size]: the seat to move."""
        return self._column("seat")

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
        chosen = self._all if rows is None else row_numbers(rows, len(self))
        count = len(chosen)
        if rows is not None and (chosen[1:] <= chosen[:-1]).any() and len(set(chosen.tolist())) < count:
            raise InputError("rows names a row twice. Name each row to restart once.")
        first = 0 if self._unplayed and rows is None else self._next_deal
        numbers = np.arange(first, first + count) if deals is None else one_a_row("deals", deals, count, 0, _LAST_DEAL)
        leaders = 0 if leader is None else one_a_row("leader", leader, count, 0, self.num_players - 1)
        trumps = self._setup.first_trumps(trump, count)
        cards = None if hands is None else self._setup.card_sets(hands, count)

        self._will_change()
        self._next_deal, self._unplayed = first + (count if deals is None else 0), False
        for purpose, key in self._streams.items():
            self._state[purpose][chosen] = key
        self._state["first_leader"][chosen] = leaders
        self._state["first_trump"][chosen] = trumps
        self._run(episode.begin, chosen, numbers)
        if cards is not None:
            self._state["hand"][chosen, : self.num_players] = cards
            self._run(episode.refresh, chosen)

    def step(self, actions: ArrayLike) -> None:
        """Make one move in every live row. If any is illegal, this raises `ValueError` and no row moves."""
        loops, shape = kernels(self._backend, self._setup.name), self._all.shape
        moves = actions if is_int_array(actions, shape) else int_array("actions", actions, shape)
        if self._sweep(loops.refuses_any, self._state, moves):
            row = int(self._refused(self._all, moves).argmax())
            raise IllegalMove(f"Row {row}: {self._why_refused(row, int(moves[row]))}")
        self._will_change()
        ended = np.empty(shape, np.bool_)
        self._sweep(loops.step, self._state, moves, ended)
        self._after_moves(self._all)
        self._ended = ended

    def observe(self, seat: ArrayLike | None = None, out: NDArray[np.int8] | None = None) -> NDArray[np.int8]:
        """int8[size, features]: what the seat to move sees, or `seat`, which is one number or one a row."""
        seats = None if seat is None else one_a_row("seat", seat, len(self), 0, self.num_players - 1)
        return self._observations(self._all, seats, out)

    def rewards(self) -> Floats:
        """float[size, players]: what the last step paid."""
        if self._reward == "dense":
            return self._by_seat("gain").astype(np.float64)
        return self._payoffs(self._state["just_done"])

    def scores(self) -> Ints:
        """int[size, players]: the game's own points, from the deals that have ended."""
        return self._by_seat("totals")

    def hands(self) -> Bools:
        """bool[size, players, 50]: every hand. This is the referee's view; never give it to an agent."""
        return unpack(self._by_seat("hand"), CARDS)

    def take(self, rows: ArrayLike | slice) -> Self:
        """An independent copy of some rows, which may repeat."""
        branch = copy.copy(self)
        Rows.__init__(branch, self._setup, self._backend, self._state.take(row_numbers(rows, len(self))))
        branch._unplayed, branch._ended = False, None
        return branch

    def view(self, rows: ArrayLike | slice | None = None) -> View:
        """What the seat to move knows, in every row or in `rows`. Later steps do not change it."""
        if rows is None and len(self._all) >= lazy_copy.FEWEST_LAZY_ROWS:
            return View._borrowing(self)
        return self._view(self._all if rows is None else row_numbers(rows, len(self)))

    def _view(self, rows: Ints) -> View:
        return View(self._setup, self._backend, self._blanked(self._state, rows), self._reward)

    def _run(self, operation: Operation, rows: Ints, values: Ints | None = None, out: Any = NO_OUTPUT) -> None:
        if operation not in episode.READS:
            self._will_change()
        self._run_on(self._state, operation, rows, values, out)

    def _will_change(self) -> None:
        self._ended = None
        lazy_copy.call_in(self._state)

    def _advance(self, rows: Ints, moves: Ints) -> None:
        """Make moves that are known to be legal."""
        self._run(episode.step, rows, moves)
        self._after_moves(rows)

    def _after_moves(self, rows: Ints) -> None:
        self._unplayed = False
        if self._setup.match:
            self._run(episode.go_on, rows)

    def _payoffs(self, ended: NDArray[np.int8]) -> Floats:
        paid = np.zeros((len(self), self.num_players))
        rows = np.flatnonzero(ended)
        if rows.size:
            paid[rows] = payoffs(self._state["totals"][rows, : self.num_players].astype(np.int64), self._reward)
        return paid

    def _earned(self) -> Floats:
        """float[size, players]: the rewards of the episode so far."""
        if self._reward == "dense":
            return self._by_seat("standing").astype(np.float64)
        return self._payoffs(self._state["done"])

    def _score_parts(self) -> Ints:
        """int[size, players, parts]: the current deal's points as it stands, by the game's `score_parts`."""
        parts = np.empty((self.num_players, len(self), len(self._setup.game.score_parts)), np.int64)
        for seat in range(self.num_players):
            self._run(episode.break_down, self._all, np.full(len(self), seat), parts[seat])
        return parts.transpose(1, 0, 2)

    def _abandon(self, rows: Ints) -> None:
        """End episodes where they stand."""
        self._will_change()
        self._state["done"][rows] = self._state["over"][rows] = 1
        self._state["legal"][rows] = 0
