"""`exec:` agents: a program that reads positions and answers moves, a line each."""

import json
import os
import selectors
import shlex
import shutil
import signal
import subprocess
import time
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tindahan_env.agents.faults import BotFault
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.formats.documents import parse_json
from tindahan_env.formats.moves import move_number
from tindahan_env.formats.positions import positions_of
from tindahan_env.support import defaults
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import with_home
from tindahan_env.support.types import Ints

WINDOW = 32  # positions sent and not yet answered
LONGEST_ANSWER = 1 << 16
_STDERR_KEPT = 2000


@dataclass(frozen=True)
class Clocks:
    """In seconds. A program's first answer gets both."""

    move: float = defaults.MOVE_TIMEOUT
    startup: float = defaults.STARTUP_TIMEOUT

    def __post_init__(self) -> None:
        for name, seconds in vars(self).items():
            if not isinstance(seconds, int | float | np.integer | np.floating) or not 0 < seconds <= 86_400:
                raise InputError(f"The {name} timeout must be above 0 seconds and at most a day, not {brief(seconds)}.")
            object.__setattr__(self, name, float(seconds))


class _Misbehaved(Exception):
    pass


def _end(process: Any) -> None:
    """Give the program a moment to leave when its input ends, then end it and all that it started."""
    try:
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.25)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stdout.close()
        process.stderr.close()


class _Running:
    """One run of the program. No call blocks on a pipe, so neither side can wedge the other."""

    def __init__(self, arguments: list[str], startup: float) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(arguments, 0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        self.end = weakref.finalize(self, _end, self._process)
        streams: Any = self._process.stdin, self._process.stdout, self._process.stderr
        self._input, self._output, self._errors = (stream.fileno() for stream in streams)
        self._reading = [self._output, self._errors]
        for descriptor in (self._input, *self._reading):
            os.set_blocking(descriptor, False)
        self.allowance = startup
        self.unsent = self.unread = self._stderr = b""

    def pump(self, timeout: float) -> None:
        """Move what can be moved through all three pipes."""
        with selectors.PollSelector() as selector:
            for descriptor in self._reading:
                selector.register(descriptor, selectors.EVENT_READ)
            if self.unsent:
                selector.register(self._input, selectors.EVENT_WRITE)
            ready = [key.fd for key, _ in selector.select(timeout)]
        for descriptor in ready:
            if descriptor == self._input:
                try:
                    self.unsent = self.unsent[os.write(descriptor, self.unsent) :]
                except BrokenPipeError:
                    self.unsent = b""  # its last answers, and then its end, will show on its output
            elif not (chunk := os.read(descriptor, 1 << 16)):
                self._reading.remove(descriptor)
            elif descriptor == self._output:
                self.unread += chunk
            else:
                self._stderr = (self._stderr + chunk)[-_STDERR_KEPT:]

    def answer(self, seconds: float) -> bytes:
        """The next line that is not blank."""
        seconds += self.allowance
        deadline = time.monotonic() + seconds
        while True:
            line, newline, rest = self.unread.lstrip().partition(b"\n")
            if len(line) > LONGEST_ANSWER:
                raise _Misbehaved(f"flooded its output with a line of over {LONGEST_ANSWER} bytes")
            if newline:
                self.unread, self.allowance = rest, 0.0
                return line
            self.unread = line
            if self._output not in self._reading:
                with suppress(subprocess.TimeoutExpired):
                    raise _Misbehaved(f"exited with status {self._process.wait(1)} before it answered")
                raise _Misbehaved("closed its output before it answered")
            if (left := deadline - time.monotonic()) < 0:
                raise _Misbehaved(
                    f"gave no answer in {seconds:g} seconds (does it flush each line? see --move-timeout)"
                )
            self.pump(left)

    def last_words(self) -> str:
        self._reading, self.unsent = [fd for fd in self._reading if fd == self._errors], b""
        for _ in range(4):
            self.pump(0.01)
        return self._stderr.decode(errors="replace").strip()


def _move(line: bytes, view: View, row: int, asked: int) -> int:
    try:
        answer = parse_json(line)
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or "move" not in answer:
        text = brief(line.decode(errors="replace").strip(), 100)
        raise _Misbehaved(f'answered {text}, not a line like {{"move": "D9"}} (its own notes go to standard error)')
    if answer.get("id", asked) != asked:
        raise _Misbehaved(f"answered with id {brief(answer['id'])} where {asked} was due")
    try:
        move = move_number(answer["move"], view.game)
    except InputError as error:
        raise _Misbehaved(f"answered nonsense: {str(error).rstrip('.')}") from None
    if not int(deals_of(view).records["legal"][row]) >> move & 1:
        raise _Misbehaved(f"chose an illegal move: {deals_of(view).why_illegal(row, move).rstrip('.')}")
    return move


class Program:
    """It starts when first asked for a move, and again after a fault. `close` ends it."""

    def __init__(self, command: str, clocks: Clocks) -> None:
        if os.name != "posix":
            raise InputError("exec: bots need Linux or macOS. On Windows, use WSL.")
        try:
            self.arguments = [*map(with_home, shlex.split(command))]
        except ValueError as error:
            raise InputError(f"Cannot read the command {brief(command)}: {error}. Check its quotes.") from None
        if not self.arguments or not shutil.which(self.arguments[0]):
            program = brief("".join(self.arguments[:1]), 200)
            raise InputError(
                f'There is no program {program} to run. Give one, with no shell syntax: "exec:node bot.js".'
            )
        self.name = f"exec:{command}"
        self._clocks = clocks
        self._running: _Running | None = None
        self._asked = 0

    @property
    def files(self) -> list[Path]:
        return [Path(argument) for argument in self.arguments if os.path.isfile(argument)]  # noqa: PTH113 (Path raises on overlong names)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_running": None}

    def close(self) -> None:
        running, self._running = self._running, None
        if running:
            running.end()

    def act(self, view: View) -> Ints:
        moves, rows = np.full(len(view), NONE), np.flatnonzero(~view.done)
        if not len(rows):
            return moves
        try:
            running = self._running = self._running or _Running(self.arguments, self._clocks.startup)
        except OSError as error:
            raise InputError(f"Cannot start {self.name}: {error.strerror}. Check the command.") from None
        first, answered, sent = self._asked, 0, 0
        self._asked += len(rows)
        try:
            while answered < len(rows):
                if sent - answered <= WINDOW // 2 and sent < len(rows):
                    positions = positions_of(view[rows[sent : answered + WINDOW]])
                    lines = (json.dumps({**one, "id": first + index}) for index, one in enumerate(positions, sent))
                    running.unsent += "".join(f"{line}\n" for line in lines).encode()
                    sent += len(positions)
                    running.pump(0)
                line = running.answer(self._clocks.move)
                moves[rows[answered]] = _move(line, view, rows[answered], first + answered)
                answered += 1
            if running.unread.strip():
                raise _Misbehaved("flooded its output: it wrote more lines than it was sent")
        except _Misbehaved as fault:
            stderr, row = running.last_words(), int(rows[min(answered, len(rows) - 1)])
            self.close()
            raise BotFault(self.name, f"{fault}.", view, row, stderr) from None
        except BaseException:
            self.close()  # its answers are out of step now
            raise
        return moves
