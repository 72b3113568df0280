"""A bot's own process: its pipes, its time limits and its log."""

import os
import selectors
import signal
import subprocess
import time
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tindahan_env.support import defaults
from tindahan_env.support.files import naming
from tindahan_env.support.validation import real_number

LONGEST_LOG = 64 << 20  # bytes
_LONGEST_CLOCK = 86_400  # seconds
_STDERR_KEPT = 2000
_LOOK_FOR_EXIT = 0.05  # seconds between looks, since a bot's child may keep the pipes open after the bot has gone


@dataclass(frozen=True)
class Clocks:
    """In seconds. A bot's first answer gets both. With no `move`, Python bots have no clock and programs the usual."""

    move: float | None = None
    startup: float = defaults.STARTUP_TIMEOUT
    bank: float | None = None  # for all of a seat's moves in one deal

    def __post_init__(self) -> None:
        for name, seconds in vars(self).items():
            if name == "startup" or seconds is not None:
                checked = real_number(
                    "The time bank" if name == "bank" else f"The {name} timeout",
                    seconds,
                    0,
                    _LONGEST_CLOCK + 1,
                    strict=True,
                )
                object.__setattr__(self, name, checked)

    @property
    def are_set(self) -> bool:
        return bool(self.move or self.bank)

    @property
    def for_programs(self) -> float:
        return defaults.MOVE_TIMEOUT if self.move is None else self.move


class Allowance:
    """The extra time for a start. After the first start it shrinks to what the bot has shown that it needs."""

    def __init__(self, most: float, after_silence: float = 3.0) -> None:
        self.seconds = self._most = most
        self._after_silence = min(after_silence, most / 10)  # for a bot that has never answered in time
        self._slowest: float | None = None

    def took(self, seconds: float) -> None:
        self._slowest = max(seconds, self._slowest or 0)
        self.seconds = min(self._most, 1 + 3 * self._slowest)

    def ran_out(self) -> None:
        if self._slowest is None:
            self.seconds = self._after_silence


class Misbehaved(Exception):
    """What the bot did, as words that follow its name."""


class TimedOut(Misbehaved):
    pass


def _keep(log: Path | None, chunk: bytes) -> None:
    """Each chunk is one append, since the bot runs in every worker."""
    if log and chunk:
        with naming(log), log.open("ab") as file:
            if (room := LONGEST_LOG - file.tell()) > 0:
                file.write(chunk if len(chunk) < room else chunk[:room] + b"\n[The log is full, and ends here.]\n")


def _end(process: Any, watcher: Any, log: Path | None) -> None:
    """Give the bot a moment to leave when its input ends, then end it and all that it started."""
    try:
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.25)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        watcher.kill()
        watcher.communicate()
        process.wait()
        process.stdout.close()
        with process.stderr:
            _keep(log, process.stderr.read(1 << 20) or b"")


class ChildProcess:
    """One run of a bot. No call blocks on a pipe, so neither side can wedge the other."""

    def __init__(
        self, arguments: list[str], longest_line: int, log: Path | None, environment: Mapping[str, str] | None = None
    ) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            arguments, 0, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        )
        # Its input ends if we are killed outright, and it then ends the bot, which may be deep in thought.
        watch = ["/bin/sh", "-c", f"read line; kill -KILL -{self._process.pid}"]
        quiet = subprocess.DEVNULL
        watcher = subprocess.Popen(watch, stdin=pipe, stdout=quiet, stderr=quiet, start_new_session=True)
        self.end = weakref.finalize(self, _end, self._process, watcher, log)
        streams: Any = self._process.stdin, self._process.stdout, self._process.stderr
        self._input, self._output, self._errors = (stream.fileno() for stream in streams)
        self._reading = [self._output, self._errors]
        for descriptor in (self._input, *self._reading):
            os.set_blocking(descriptor, False)
        self._longest_line, self._log = longest_line, log
        self.has_answered = self._is_launcher = False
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
                _keep(self._log, chunk)

    def answer(self, seconds: float, extra: Allowance | None = None) -> bytes:
        """The next line that is not blank."""
        started = time.monotonic()
        try:
            line = self._line(seconds + (extra.seconds if extra else 0))
        except TimedOut:
            if extra:
                extra.ran_out()
            raise
        if extra:
            extra.took(time.monotonic() - started)
        self.has_answered = True
        return line

    def _line(self, seconds: float) -> bytes:
        deadline, has_died = time.monotonic() + (seconds := max(seconds, 0)), False
        while True:
            line, newline, rest = self.unread.lstrip().partition(b"\n")
            if len(line) > self._longest_line:
                raise Misbehaved(f"flooded its output with a line of over {self._longest_line} bytes")
            if newline:
                self.unread = rest
                return line
            self.unread, left = line, deadline - time.monotonic()
            has_died |= self._is_launcher and not self.has_answered and left < 0
            if has_died or self._output not in self._reading:
                with suppress(subprocess.TimeoutExpired):
                    raise Misbehaved(f"exited with status {self._process.wait(1)} before it answered")
                raise Misbehaved("closed its output before it answered")
            if left < 0:
                raise TimedOut(f"gave no answer in {round(seconds, 2):g} seconds")
            status = self._process.poll()
            self._is_launcher |= status == 0 and not self.has_answered  # it may have left the work to its child
            has_died = status is not None and not self._is_launcher
            self.pump(0 if has_died else min(left, _LOOK_FOR_EXIT))

    def last_words(self) -> str:
        self._reading, self.unsent = [fd for fd in self._reading if fd == self._errors], b""
        for _ in range(4):
            self.pump(0.01)
        return self._stderr.decode(errors="replace").strip()
