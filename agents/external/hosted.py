"""A Python bot in a process of its own, where a loop or a crash is its fault alone. `bot_host.py` is the other end.

The bot gets the same calls as it would get here, so it makes the same moves.
"""

import base64
import json
import math
import os
import pickle
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from tindahan_env.agents.external.child_process import Allowance, ChildProcess, Clocks, Misbehaved, TimedOut
from tindahan_env.agents.external.faults import BotFault
from tindahan_env.agents.external.pace import Pace
from tindahan_env.agents.names import ClassName
from tindahan_env.agents.protocols import Unfit
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError
from tindahan_env.support.trust import current_trust
from tindahan_env.support.types import Document, Ints

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
ROWS_ON_CREDIT = 20  # one call of `act` may take the time of so many moves; after that it is asked row by row
_LONGEST_MESSAGE = 1 << 26
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from tindahan_env.agents.external.bot_host import serve; serve()"
)


class _CannotLoad(Misbehaved):
    pass


class HostedBot:
    """It starts at once, and again after it has died or run out of time. `close` ends it."""

    def __init__(self, name: ClassName, seed: int, clocks: Clocks, log: Path | None) -> None:
        if os.name != "posix":
            raise InputError("A clock or a log for a Python bot needs Linux or macOS. On Windows, use WSL.")
        self._wanted, self._log = {"name": asdict(name), "seed": seed, "trust": current_trust()}, log
        self._seconds, self._own_seconds = clocks.move or math.inf, clocks.startup if clocks.move else math.inf
        self._loading, self._first_move = Allowance(self._own_seconds), Allowance(self._own_seconds, after_silence=1.0)
        self.name, self._chooses = name.attribute, False
        self.pace: Pace = "slow"
        self._running: ChildProcess | None = None
        self._has_moved = self._renews = self._singly = False
        try:
            self._start()
        except _CannotLoad as error:
            self.close()
            raise InputError(str(error)) from None
        except Misbehaved:  # a fault, when it happens again at the first move
            self.close()

    def close(self) -> None:
        running, self._running = self._running, None
        if running:
            running.end()

    def renew(self) -> None:
        """Have a seeded bot made afresh before its next move."""
        self._renews, self._singly = True, False

    def _start(self) -> ChildProcess:
        command = [sys.executable, "-P", "-u", "-c", _START, *map(str, sys.path)]
        running = self._running = ChildProcess(command, _LONGEST_MESSAGE, self._log, os.environ | _ONE_THREAD)
        running.unsent, self._has_moved = f"{json.dumps(self._wanted)}\n".encode(), False
        loaded = _read(running, 0, self._loading)
        self.name, self.pace, self._chooses = loaded["name"], loaded["pace"], loaded["chooses"]
        return running

    def act(self, view: View) -> Ints:
        moves, live = np.full(len(view), NONE), ~view.done
        if not live.all() or not len(view):
            moves[live] = self.act(view[live]) if live.any() else []
            return moves
        started = 0  # how many decisions, or calls of `act`, it has begun
        try:
            running = self._running or self._start()
            request = {
                "view": base64.b64encode(pickle.dumps(view)).decode(),
                "renew": self._renews,
                "singly": self._singly,
            }
            running.unsent, self._renews = f"{json.dumps(request)}\n".encode(), False
            rows_at_once = 1 if self._chooses or self._singly else len(view)
            answer = _read(running, self._own_seconds)
            while "thinking" in answer:
                started += 1
                extra, self._has_moved = None if self._has_moved else self._first_move, True
                answer = _read(running, self._seconds * min(rows_at_once, ROWS_ON_CREDIT), extra)
        except Misbehaved as fault:
            stderr = self._running.last_words() if self._running else ""
            self.close()
            if isinstance(fault, TimedOut) and started and rows_at_once > ROWS_ON_CREDIT:
                self._singly = True
                return self.act(view)
            words = f"could not start again: {fault}" if isinstance(fault, _CannotLoad) else f"{fault}."
            raise BotFault(self.name, words, view, max(started - 1, 0), stderr) from None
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
