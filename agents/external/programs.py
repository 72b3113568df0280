"""`exec:` agents: a program that reads positions and answers moves, a line each."""

import json
import os
import shlex
import shutil
import time
from pathlib import Path
from typing import Any

import numpy as np

from tindahan_env.agents.external.child_process import Allowance, ChildProcess, Clocks, Misbehaved, TimedOut
from tindahan_env.agents.external.choosers import move_named
from tindahan_env.agents.external.faults import BotFault
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.view import View
from tindahan_env.formats.documents import parse_json
from tindahan_env.formats.positions import positions_of
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.reading import with_home
from tindahan_env.support.types import Floats, Ints

WINDOW = 32  # positions sent and not yet answered
LONGEST_ANSWER = 1 << 16


def _move(line: bytes, view: View, row: int, asked: int) -> int:
    try:
        answer = parse_json(line)
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or "move" not in answer:
        text = brief(line.decode(errors="replace").strip(), 100)
        raise Misbehaved(f'answered {text}, not a line like {{"move": "D9"}} (its own notes go to standard error)')
    if answer.get("id", asked) != asked:
        raise Misbehaved(f"answered with id {brief(answer['id'])} where {asked} was due")
    return move_named(answer["move"], view, row)


class Program:
    """It starts when first asked for a move, and again after a fault. `close` ends it."""

    def __init__(self, command: str, clocks: Clocks, log: Path | None = None) -> None:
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
        self._seconds, self._start, self._log = clocks.for_programs, Allowance(clocks.startup), log
        self._copies: dict[int, ChildProcess] = {}
        self._asked = 0

    @property
    def files(self) -> list[Path]:
        return [Path(argument) for argument in self.arguments if os.path.isfile(argument)]  # noqa: PTH113 (Path raises on overlong names)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_copies": {}}

    def close(self) -> None:
        for copy in list(self._copies):
            self.end_copy(copy)

    def end_copy(self, copy: int) -> None:
        if running := self._copies.pop(copy, None):
            running.end()

    def act(self, view: View, copy: int = 0, banks: Floats | None = None) -> Ints:
        """`banks` are the seconds that each row has left for its deal. It takes from them."""
        left = np.full(len(view), np.inf) if banks is None else banks
        moves, rows = np.full(len(view), NONE), np.flatnonzero(~view.done)
        if not len(rows):
            return moves
        try:
            running = self._copies[copy] = self._copies.get(copy) or ChildProcess(
                self.arguments, LONGEST_ANSWER, self._log
            )
        except OSError as error:
            raise InputError(f"Cannot start {self.name}: {error.strerror}. Check the command.") from None
        first, answered, sent = self._asked, 0, 0
        self._asked += len(rows)
        try:
            while answered < len(rows):
                if sent - answered <= WINDOW // 2 and sent < len(rows):
                    positions = positions_of(view[rows[sent : answered + WINDOW]])
                    for one, bank in zip(positions, left[rows[sent:]].tolist(), strict=False):
                        one |= {} if banks is None else {"time_left": round(bank, 3)}
                    lines = (json.dumps({**one, "id": first + index}) for index, one in enumerate(positions, sent))
                    running.unsent += "".join(f"{line}\n" for line in lines).encode()
                    sent += len(positions)
                    running.pump(0)
                began, extra = time.monotonic(), None if running.has_answered else self._start
                line = running.answer(min(self._seconds, left[rows[answered]]), extra)
                left[rows[answered]] -= 0 if extra else time.monotonic() - began
                moves[rows[answered]] = _move(line, view, rows[answered], first + answered)
                answered += 1
            if running.unread.strip():
                raise Misbehaved("flooded its output: it wrote more lines than it was sent")
        except Misbehaved as fault:
            stderr, row = running.last_words(), int(rows[min(answered, len(rows) - 1)])
            self.end_copy(copy)
            limit = "--time-bank" if left[row] < self._seconds else "--move-timeout"
            hint = f" (does it flush each line? see {limit})" if isinstance(fault, TimedOut) else ""
            raise BotFault(self.name, f"{fault}{hint}.", view, row, stderr) from None
        except BaseException:
            self.close()  # its answers are out of step now
            raise
        return moves
