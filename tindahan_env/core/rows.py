"""What `Batch` and `View` have in common: rows of deals under one set-up."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.cardplay.state import by_seat
from tindahan_env.core.engine.primitives import Deal, State
from tindahan_env.core.engine.threads import in_shares
from tindahan_env.core.runtime import episode
from tindahan_env.core.runtime.backends import NO_OUTPUT, Operation, copier, runner
from tindahan_env.core.setup import Setup
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Bools, Ints

# The fewest rows worth giving to another thread.
_LEAST_SHARED: dict[Operation, int] = {episode.play_at_random: 64, episode.begin: 256, episode.observe: 1024}
_LEAST_OF_OTHERS = 4096


@lru_cache(maxsize=16)
def _every_row(count: int) -> Ints:
    """Shared between batches and views, so never written to."""
    return np.arange(count, dtype=np.int64)


class Rows:
    _threads = 1

    def __init__(self, setup: Setup, backend: str, state: State) -> None:
        self._setup = setup
        self._backend = backend
        self._state = state
        self._all = _every_row(len(state))

    def __len__(self) -> int:
        return len(self._all)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} rows: {self.game}, {self.num_players} players>"

    @property
    def game(self) -> str:
        return self._setup.name

    @property
    def num_players(self) -> int:
        return self._setup.players

    @property
    def rules(self) -> dict[str, Any]:
        """Every option of the game, with its value here."""
        return dict(self._setup.rules)

    @property
    def done(self) -> Bools:
        """bool[rows]: the deal, or the match, has ended."""
        out = np.empty((len(self), 1), np.int8)
        self._read(episode.ended, self._all, None, out)
        return out.view(np.bool_)[:, 0]

    def action_mask(self) -> Bools:
        """bool[rows, actions]: the legal moves of the seat to move; none in a finished row."""
        return self._masks(self._all).view(np.bool_)

    def _run(self, operation: Operation, rows: Ints, values: Ints | None = None, out: Any = NO_OUTPUT) -> None:
        self._run_on(self._state, operation, rows, values, out)

    def _read(self, operation: Operation, rows: Ints, values: Ints | None, out: Any) -> None:
        """`_run`, for an operation that changes nothing and gives only what the seat to move knows."""
        self._run_on(self._state, operation, rows, values, out)

    def _run_on(self, state: State, operation: Operation, rows: Ints, values: Ints | None, out: Any) -> None:
        run, given = runner(operation, self._backend, self._setup.name), rows if values is None else values
        if self._threads == 1:
            run(state, rows, given, out)
        else:
            least = _LEAST_SHARED.get(operation, _LEAST_OF_OTHERS)
            in_shares(lambda some: run(state, rows[some], given[some], out[some]), len(rows), self._threads, least)

    def _sweep(self, loop: Callable[..., Any], *arguments: Any) -> bool:
        """Run one of `kernels` in shares of its arrays, and say whether any share gave true."""
        if self._threads == 1:
            return bool(loop(*arguments))

        def share(some: slice) -> Any:
            return loop(*(each[some] if isinstance(each, np.ndarray) else each for each in arguments))

        return any(in_shares(share, len(self), self._threads, _LEAST_OF_OTHERS))

    def _blanked(self, state: State, rows: Ints) -> State:
        """A copy of some records with only what the seat to move knows."""
        copy, fill = np.empty(len(rows), state.dtype), copier(episode.hide, self._backend, self._setup.name)
        in_shares(lambda some: fill(state, rows[some], copy[some]), len(rows), self._threads, _LEAST_OF_OTHERS)
        return copy

    def _record(self, row: int) -> Deal:
        """One row, with its fields as attributes, for plain Python."""
        return self._state.view(np.recarray)[row]

    def _column(self, field: str) -> Ints:
        return self._state[field].astype(np.int64)

    def _by_seat(self, field: str) -> Ints:
        return by_seat(self._state, field, self.num_players)

    def _masks(self, rows: Ints) -> NDArray[np.int8]:
        out = np.empty((len(rows), len(self._setup.game.move_names)), np.int8)
        self._read(episode.mask, rows, None, out)
        return out

    def _observations(self, rows: Ints, seats: Ints | None, out: object = None) -> NDArray[np.int8]:
        shape = (len(rows), self._setup.game.layout.size)
        if out is None:
            out = np.empty(shape, np.int8)
        elif not (isinstance(out, np.ndarray) and out.shape == shape and out.dtype == np.int8 and out.flags.carray):
            given = f"{out.dtype} of shape {out.shape}" if isinstance(out, np.ndarray) else brief(out)
            raise InputError(f"out must be a writable, contiguous int8 array of shape {shape}, not {given}.")
        if seats is None:
            self._read(episode.observe, rows, np.full(len(rows), NONE), out)
        else:
            self._run(episode.observe, rows, seats, out)
        return out

    def _refused(self, rows: Ints, moves: Ints) -> Bools:
        """Which of these moves are not legal. A finished row takes anything."""
        refused = np.empty((len(rows), 1), np.int8)
        self._read(episode.check, rows, moves, refused)
        return refused[:, 0].view(np.bool_)

    def _why_refused(self, row: int, move: int) -> str:
        game, deal = self._setup.game, self._record(row)
        names = game.move_names
        legal = ", ".join(name for number, name in enumerate(names) if int(deal.legal) >> number & 1)
        if 0 <= move < len(names):
            fault = f"cannot play {names[move]}: {game.why_illegal(deal, move)}"
        else:
            fault = f"cannot take action {move}: actions run from 0 to {len(names) - 1}"
        return f"player_{deal.seat} {fault}. Legal moves: {legal}."
