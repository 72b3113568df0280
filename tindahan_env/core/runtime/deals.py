"""`Deals`: many deals under one set-up, with no checks. `Batch` and `View` are its checked, public wrappers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.cardplay.cards import CARDS, NONE, lowest, members, unpack
from tindahan_env.core.cardplay.state import by_seat
from tindahan_env.core.cardplay.words import THEY
from tindahan_env.core.engine.primitives import Columns, Deal, State
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.engine.threads import in_shares
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime import episode, lazy_copy
from tindahan_env.core.runtime.backends import NO_OUTPUT, Operation, copier, runner
from tindahan_env.core.runtime.kernels import kernels
from tindahan_env.core.runtime.worlds import Facts, redeal
from tindahan_env.core.setup import Setup
from tindahan_env.support import defaults
from tindahan_env.support.types import Bools, Floats, Ints

# The fewest rows that are worth giving to another thread, by operation.
_FEWEST_SHARED: dict[Operation, int] = {episode.play_at_random: 64, episode.begin: 256, episode.observe: 1024}
_FEWEST_SHARED_OTHERWISE = 4096


@lru_cache(maxsize=16)
def _every_row(count: int) -> Ints:
    return np.arange(count, dtype=np.int64)


class DealKeys(NamedTuple):
    """What a seed comes to: one key for the cards, and one for the agents' random choices."""

    shuffle: int
    chance: int

    @classmethod
    def of(cls, seed: int) -> Self:
        return cls(stream(seed, "shuffle"), stream(seed, "chance"))


class Deals:
    """The state of one deal in each row, and everything that can be done to it.

    Nothing here checks its arguments, and compiled code checks no index. Rows and moves must be contiguous int64
    arrays, rows must exist, and moves must be legal. Where `rows` is optional, the default is every row.
    """

    def __init__(self, setup: Setup, state: State, backend: str = "numba", reward: str = defaults.REWARD) -> None:
        self.setup, self.state, self.backend, self.reward = setup, state, backend, reward
        self.all_rows = _every_row(len(state))  # shared between objects, so never write to it
        self.threads = 1
        self.is_fresh = False  # a new `Batch` sets it, and the first change clears it
        self._done: Bools | None = None  # known without a pass over the state, straight after `advance_all`

    @classmethod
    def dealt(cls, setup: Setup, seed: int, numbers: Ints, leaders: Ints | int = 0) -> Self:
        """The seed's deals with these numbers, before their first moves."""
        deals = cls(setup, setup.blank_state(len(numbers)))
        deals.restart(deals.all_rows, DealKeys.of(seed), numbers, leaders, setup.first_trumps(None, 1))
        return deals

    @classmethod
    def joined(cls, parts: Sequence["Deals"]) -> Self:
        """The rows of all the parts, which share their set-up."""
        first = parts[0]
        state = np.concatenate([part.state for part in parts], dtype=first.state.dtype)
        return cls(first.setup, state, first.backend, first.reward)

    def __len__(self) -> int:
        return len(self.all_rows)

    def __reduce__(self) -> tuple[Any, ...]:
        own = {"threads": self.threads, "is_fresh": self.is_fresh}
        return type(self), (self.setup, self.state, self.backend, self.reward), own

    # Reading

    @cached_property
    def state(self) -> State:
        """The fields are listed in `cardplay/state.py`. Only this class writes to them."""
        return lazy_copy.made(self)  # only a lazy copy starts without its state

    def state_of(self, row: int) -> Deal:
        """One row with its fields as attributes. It is read-only, and it follows later moves."""
        rows = self.state.view(np.recarray)
        rows.flags.writeable = False
        return rows[row]

    def column(self, name: str) -> Ints:
        """A copy of one field of every row."""
        return self.state[name].astype(np.int64)

    def by_seat(self, name: str) -> Ints:
        """int[rows, players]: a copy of a field that has a slot for each seat."""
        return by_seat(self.state, name, self.setup.players)

    def as_columns(self, rows: Ints | None = None) -> Columns:
        """The form in which a rule takes many deals, for calling a rule that only reads."""
        return Columns(self.state, self.all_rows if rows is None else rows)

    def to_move(self, rows: Ints | None = None) -> Ints:
        return self.column("seat") if rows is None else self.state["seat"][rows].astype(np.int64)

    def done(self) -> Bools:
        """Which rows have ended their episode: the deal, or the whole match."""
        if self._done is not None:
            return self._done.copy()
        out = np.empty((len(self), 1), np.int8)
        self._read(episode.ended, self.all_rows, self.all_rows, out)
        return out.view(np.bool_)[:, 0]

    def live(self, rows: Ints | None = None) -> Ints:
        """The rows that have a move to make. In a match, one that waits for `next_deal` has none."""
        rows = self.all_rows if rows is None else rows
        live: Ints = rows[self.state["over"][rows] == 0]
        return live

    def forced_moves(self, rows: Ints) -> tuple[Ints, Bools]:
        """A legal move for each of these live rows, and whether the row has any other."""
        legal = self.state["legal"][rows]
        return lowest(legal), legal & (legal - 1) != 0

    def masks(self, rows: Ints | None = None) -> Bools:
        """bool[rows, actions]: the legal moves."""
        rows = self.all_rows if rows is None else rows
        out = np.empty((len(rows), len(self.setup.game.move_names)), np.int8)
        self._read(episode.mask, rows, rows, out)
        return out.view(np.bool_)

    def observe(
        self, rows: Ints | None = None, seats: Ints | None = None, out: NDArray[np.int8] | None = None
    ) -> NDArray[np.int8]:
        """int8[rows, features]: what the seat to move sees, or `seats`."""
        rows = self.all_rows if rows is None else rows
        out = np.empty((len(rows), self.setup.game.layout.size), np.int8) if out is None else out
        if seats is None:
            self._read(episode.observe, rows, np.full(len(rows), NONE), out)
        else:  # never from the source of a lazy copy, which holds those seats' cards
            self._run(self.state, episode.observe, rows, seats, out)
        return out

    def random_moves(self, key: int) -> Ints:
        """A uniformly random legal move for each row, which depends on `key` and the decision alone."""
        moves, pick = np.empty(len(self), np.int64), kernels(self.backend, self.setup.name).pick
        lazy_copy.read(self, lambda state: self._run_kernel(pick, state, key, moves))
        return moves

    def any_illegal(self, moves: Ints) -> bool:
        """A quicker `illegal(moves).any()`."""
        return self._run_kernel(kernels(self.backend, self.setup.name).refuses_any, self.state, moves)

    def illegal(self, moves: Ints, rows: Ints | None = None) -> Bools:
        """Which of these moves are not legal. A row that is not live takes any move."""
        refused = np.empty((len(moves), 1), np.int8)
        self._read(episode.check, self.all_rows if rows is None else rows, moves, refused)
        return refused[:, 0].view(np.bool_)

    def why_illegal(self, row: int, move: int) -> str:
        game, deal = self.setup.game, self.state_of(row)
        names = game.move_names
        legal = ", ".join(names[number] for number in members(deal.legal))
        if 0 <= move < len(names):
            fault = f"cannot play {names[move]}: {game.why_illegal(deal, move, THEY)}"
        else:
            fault = f"cannot take action {move}: actions run from 0 to {len(names) - 1}"
        return f"player_{deal.seat} {fault}. Legal moves: {legal}."

    def hands(self) -> Bools:
        """bool[rows, players, 50]"""
        return unpack(self.by_seat("hand"), CARDS)

    def scores(self) -> Ints:
        """int[rows, players]: the points from the deals that have ended."""
        return self.by_seat("totals")

    def score_parts(self) -> Ints:
        """int[rows, players, parts]: the current deal's points as it stands, split by the game's `score_parts`."""
        parts = np.empty((self.setup.players, len(self), len(self.setup.game.score_parts)), np.int64)
        for seat, out in enumerate(parts):
            self._run(self.state, episode.break_down, self.all_rows, np.full(len(self), seat), out)
        return parts.transpose(1, 0, 2)

    def last_rewards(self) -> Floats:
        """float[rows, players]: what the last move paid."""
        return self.by_seat("gain").astype(np.float64) if self.reward == "dense" else self._payoffs("just_done")

    def total_rewards(self) -> Floats:
        """float[rows, players]: what the episode has paid so far."""
        return self.by_seat("standing").astype(np.float64) if self.reward == "dense" else self._payoffs("done")

    # Copying

    def take(self, rows: Ints | Sequence[int] | None = None) -> Self:
        """An independent copy of some rows, which may repeat."""
        branch = self._like(self.state.take(self.all_rows if rows is None else rows))
        branch.threads = self.threads
        return branch

    def seen_by(self, rows: Ints | None = None, seat: Ints | int | None = None) -> Self:
        """A copy with only what the seat to move knows, or `seat`. This is the one place that hides cards.

        In the copy, `seat` is the seat to move. Where it is not its turn it has no legal move, because the true
        mover's legal moves would show their hand.
        """
        if seat is not None:
            theirs = self.take(rows)
            theirs.state["legal"][theirs.state["seat"] != seat] = 0
            theirs.state["seat"] = seat
            return theirs.seen_by(theirs.all_rows)
        if rows is None and len(self) >= lazy_copy.FEWEST_LAZY_ROWS:
            view = self._like(self.state)
            view.threads = self.threads
            del view.state
            lazy_copy.postpone(view, self.state, lambda: self._hidden(self.all_rows))
            return view
        return self._like(self._hidden(self.all_rows if rows is None else rows))

    def narrowed(self, allowed: Bools) -> Self:
        """A copy in which only the allowed moves are legal, in the rows where that leaves a move."""
        narrowed = self.take()
        kept = self.state["legal"] & (allowed << np.arange(allowed.shape[-1])).sum(axis=-1)
        narrowed.state["legal"][kept != 0] = kept[kept != 0]
        return narrowed

    def worlds(self, count: int, keys: Ints, facts: Facts | None = None) -> Self:
        """For each row of what `seen_by` gave, `count` rows in a run with the unseen cards dealt anew.

        A row's worlds depend on that row and its key alone. Some deal must fit the `facts`.
        """
        state = redeal(self.state, self.setup.name, count, keys, facts)
        self._run(state, episode.refresh, rows := _every_row(len(state)), rows, NO_OUTPUT)
        return self._like(state)

    def rewound(self) -> Self:
        """The current deals before their first moves, as single deals."""
        moves, movers, seats = self.column("moves"), self.state["movers"], range(self.setup.players)
        cards = np.where((moves >= 0) & (moves < CARDS), 1 << moves.clip(0, CARDS), 0)
        given_up = np.stack([np.where(movers == seat, cards, 0).sum(axis=1) for seat in seats], axis=1)
        start = type(self)(replace(self.setup, match=False), self.state.copy(), self.backend)
        start.state["deals"] = 1
        start.deal_cards(start.all_rows, start.all_rows, self.by_seat("hand") | given_up)
        return start

    # Changing

    def set_hands(self, hands: Ints, rows: Ints | None = None) -> None:
        """`hands` is a set of cards for each row and pile, from the first pile on. The legal moves follow from them."""
        rows = self.all_rows if rows is None else rows
        self._to_change()["hand"][rows, : hands.shape[1]] = hands
        self._change(episode.refresh, rows)

    def set_keys(self, keys: Ints | Sequence[int] | int) -> None:
        """Set what agents' random choices hang on."""
        self._to_change()["chance"] = keys

    def put_in_match(self, deal: int, totals: Sequence[int], row: int | slice = slice(None)) -> None:
        """Make this the match's deal with that number, after those points."""
        state, players = self._to_change(), self.setup.players
        state["deals"][row], state["deal"][row], state["totals"][row, :players] = players, deal, totals

    def end_with_this_deal(self) -> None:
        """Cut each match short."""
        self._to_change()["deals"] = self.state["deal"] + 1

    def give_turn_to_leader(self) -> None:
        """For worlds of a deal that has not begun, which were drawn for another seat."""
        self._to_change()["seat"] = self.state["leader"]
        self._change(episode.refresh, self.all_rows)

    def play_by(self, loop: Callable[..., object], *arguments: object) -> None:
        """Let a compiled loop, which takes the state first, make moves by the rules."""
        loop(self._to_change(), *arguments)

    def restart(
        self,
        rows: Ints,
        keys: DealKeys,
        numbers: Ints,
        leaders: Ints | int,
        trumps: Ints | int,
        hands: Ints | None = None,
    ) -> None:
        """Start a seed's episodes with these numbers."""
        state = self._to_change()
        state["shuffle"][rows], state["chance"][rows] = keys
        state["first_leader"][rows], state["first_trump"][rows] = leaders, trumps
        self.deal_cards(rows, numbers, hands)

    def deal_cards(self, rows: Ints, numbers: Ints, hands: Ints | None) -> None:
        """Start episodes from the keys in their state. `hands` has a set of cards for each row and seat."""
        self._change(episode.begin, rows, numbers)
        if hands is not None:
            self.set_hands(hands, rows)

    def advance(self, rows: Ints, moves: Ints) -> None:
        """Make a move in each row. In a match, a deal that ends gives way to the next."""
        self._run(self._to_change(), episode.step, rows, moves, NO_OUTPUT)
        if self.setup.match:
            self.next_deal(rows)

    def advance_all(self, moves: Ints) -> None:
        """A quicker `advance` for every row."""
        done = np.empty(len(moves), np.bool_)
        self._run_kernel(kernels(self.backend, self.setup.name).step, self._to_change(), moves, done)
        self.next_deal()
        self._done = done

    def advance_in_deal(self, rows: Ints, moves: Ints) -> None:
        """As `advance`, but a match waits at the end of each deal."""
        self._change(episode.step, rows, moves)

    def next_deal(self, rows: Ints | None = None) -> None:
        """Start the next deal of each match that waits for one."""
        if self.setup.match:
            self._change(episode.go_on, self.all_rows if rows is None else rows)

    def play_at_random(self, keys: Ints) -> Ints:
        """Make `random_moves` to the end of every episode without leaving compiled code, and count each row's."""
        steps = np.empty((len(self), 1), np.int64)
        self._run(self._to_change(), episode.play_at_random, self.all_rows, keys, steps)
        return steps[:, 0]

    def abandon(self, rows: Ints) -> None:
        """End episodes where they stand."""
        state = self._to_change()
        state["done"][rows] = state["over"][rows] = 1
        state["legal"][rows] = 0

    def _like(self, state: State) -> Self:
        return type(self)(self.setup, state, self.backend, self.reward)

    def _to_change(self) -> State:
        self._done, self.is_fresh = None, False
        if len(self.all_rows) >= lazy_copy.FEWEST_LAZY_ROWS:
            lazy_copy.make_all_from(self.state)
        return self.state

    def _hidden(self, rows: Ints) -> State:
        source, hide = self.state, copier(episode.hide, self.backend, self.setup.name)
        copy = np.empty(len(rows), source.dtype)
        in_shares(lambda some: hide(source, rows[some], copy[some]), len(rows), self.threads, _FEWEST_SHARED_OTHERWISE)
        return copy

    def _payoffs(self, ended_field: str) -> Floats:
        paid, rows = np.zeros((len(self), self.setup.players)), np.flatnonzero(self.state[ended_field])
        if rows.size:
            paid[rows] = payoffs(self.state["totals"][rows, : self.setup.players].astype(np.int64), self.reward)
        return paid

    def _change(self, operation: Operation, rows: Ints, values: Ints | None = None) -> None:
        self._run(self._to_change(), operation, rows, rows if values is None else values, NO_OUTPUT)

    def _read(self, operation: Operation, rows: Ints, values: Ints, out: Any) -> None:
        """For an operation that gives only what the seat to move knows, and so needs no lazy copy to be made."""
        if len(self.all_rows) < lazy_copy.FEWEST_LAZY_ROWS:  # the AEC environment feels even the look-up
            self._run(self.state, operation, rows, values, out)
        else:
            lazy_copy.read(self, lambda state: self._run(state, operation, rows, values, out))

    def _run(self, state: State, operation: Operation, rows: Ints, values: Ints, out: Any) -> None:
        run = runner(operation, self.backend, self.setup.name)
        if self.threads == 1:
            run(state, rows, values, out)
        else:
            fewest = _FEWEST_SHARED.get(operation, _FEWEST_SHARED_OTHERWISE)
            in_shares(lambda some: run(state, rows[some], values[some], out[some]), len(rows), self.threads, fewest)

    def _run_kernel(self, kernel: Callable[..., Any], *arguments: Any) -> bool:
        """Run one of `kernels` over all rows, and say whether it gave true for any."""
        if self.threads == 1:
            return bool(kernel(*arguments))

        def share(some: slice) -> Any:
            return kernel(*(each[some] if isinstance(each, np.ndarray) else each for each in arguments))

        return any(in_shares(share, len(self), self.threads, _FEWEST_SHARED_OTHERWISE))
