"""A Python bot in a process of its own, where a loop or a crash is its fault alone. `bot_host.py` is the other end.

The bot gets the same calls as it would get here, so it makes the same moves.
"""

import base64
import json
import math
import os
import pickle
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from tindahan_env.agents.external.child_process import Allowance, ChildProcess, Clocks, Misbehaved, TimedOut
from tindahan_env.agents.external.faults import BotFault
from tindahan_env.agents.names import ClassName
from tindahan_env.agents.protocols import Unfit
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View, view_of
from tindahan_env.support.errors import InputError
from tindahan_env.support.trust import current_trust
from tindahan_env.support.types import Document, Floats, Ints

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
ROWS_ON_CREDIT = 20  # one call of `act` may take the time of so many moves; after that it is asked row by row
_LONGEST_MESSAGE = 1 << 26
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from tindahan_env.agents.external.bot_host import serve; serve()"
)


class _CannotLoad(Misbehaved):
    pass


def _packed(view: View) -> Document:
    return {"view": base64.b64encode(pickle.dumps(view)).decode()}


class HostedBot:
    """It starts at once, and again after it has died or run out of time. `close` ends it."""

    def __init__(self, name: ClassName, seed: int, clocks: Clocks, log: Path | None, setup: Setup | None) -> None:
        if os.name != "posix":
            raise InputError("A clock or a log for a Python bot needs Linux or macOS. On Windows, use WSL.")
        samples = [_packed(view_of(Deals.dealt(setup, 2**62, np.arange(1))))] if setup else []
        self._wanted = {"name": asdict(name), "seed": seed, "trust": current_trust(), "samples": samples}
        self._clocks, self._log, own_seconds = clocks, log, clocks.startup if clocks.are_set else math.inf
        self._importing, self._loading = Allowance(own_seconds), Allowance(own_seconds)
        self._first_move = Allowance(own_seconds, after_silence=1.0)
        self.name, self.is_slow, self._chooses, self._is_seeded = name.attribute, True, False, False
        self._running: ChildProcess | None = None
        self._copies: dict[int, bool] = {}  # by number: whether it has moved
        self._ended: list[int] = []
        self._singly = False
        try:
            self._ask(0, {})
        except _CannotLoad as error:
            self.close()
            raise InputError(str(error)) from None
        except Misbehaved:  # a fault, when it happens again at the first move
            self.close()

    def close(self) -> None:
        running, self._running, self._copies = self._running, None, {}
        if running:
            running.end()

    def end_copy(self, copy: int) -> None:
        self._ended += [copy] * (self._copies.pop(copy, None) is not None)

    def renew(self) -> None:
        """Have a seeded bot made afresh before its next move."""
        self._singly = False
        if self._is_seeded:
            self.end_copy(0)

    def _ask(self, copy: int, request: Document) -> ChildProcess:
        """Our own start-up ends with the word `loading`, and is on no clock."""
        if not (running := self._running):
            command = [sys.executable, "-P", "-u", "-c", _START, *map(str, sys.path)]
            running = self._running = ChildProcess(command, _LONGEST_MESSAGE, self._log, os.environ | _ONE_THREAD)
            running.unsent = f"{json.dumps(self._wanted)}\n".encode()
            _read(running, math.inf)
            self._is_seeded = _read(running, 0, self._importing)["is_seeded"]
        heading, self._ended = {"copy": copy, "ended": self._ended}, []
        running.unsent += f"{json.dumps(heading)}\n{json.dumps(request)}\n".encode()
        if copy not in self._copies:
            _read(running, self._clocks.startup)
            loaded, self._copies[copy] = _read(running, 0, self._loading), False
            self.name, self.is_slow, self._chooses = loaded["name"], loaded["is_slow"], loaded["chooses"]
        return running

    def act(self, view: View, copy: int = 0, banks: Floats | None = None) -> Ints:
        """`banks` are the seconds that each row has left for its deal. It takes from them."""
        moves, live = np.full(len(view), NONE), ~view.done
        if not live.all() or not len(view):
            moves[live] = self.act(view[live]) if live.any() else []
            return moves
        left = np.full(len(view), np.inf) if banks is None else banks
        first = started = 0  # the rows of the call that it is in
        try:
            told = None if banks is None else banks.tolist()
            running = self._ask(copy, _packed(view) | {"singly": self._singly, "banks": told})
            rows_at_once = 1 if self._chooses or self._singly else len(view)
            answer = _read(running, self._clocks.startup)
            while "thinking" in answer:
                first, started, began = started, started + rows_at_once, time.monotonic()
                extra, self._copies[copy] = None if self._copies[copy] else self._first_move, True
                seconds = (self._clocks.move or math.inf) * min(rows_at_once, ROWS_ON_CREDIT)
                answer = _read(running, min(seconds, left[first:started].sum()), extra)
                left[first:started] -= 0 if extra else (time.monotonic() - began) / rows_at_once
        except Misbehaved as fault:
            stderr = self._running.last_words() if self._running else ""
            self.close()
            if isinstance(fault, TimedOut) and started - first > ROWS_ON_CREDIT:
                self._singly = True
                return self.act(view, copy, banks)
            words = f"could not start again: {fault}" if isinstance(fault, _CannotLoad) else f"{fault}."
            raise BotFault(self.name, words, view, first, stderr) from None
        except BaseException:
            self.close()  # its answers are out of step now
            raise
        if "unfit" in answer:
            raise Unfit(answer["unfit"])
        if "fault" in answer:
            raise BotFault(self.name, answer["fault"], view, answer["row"], answer["trace"])
        return np.array(answer["moves"], np.int64)


def _read(running: ChildProcess, seconds: float, extra: Allowance | None = None) -> Document:
    line = running.answer(seconds, extra)
    with suppress(ValueError):
        if isinstance(message := json.loads(line), dict):
            if "error" in message:
                raise _CannotLoad(message["error"])
            return message
    raise Misbehaved("wrote to a file descriptor that is not its own")
