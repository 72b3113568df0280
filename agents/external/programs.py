"""`exec:` agents: a program that reads positions and answers moves, a line each."""

import json
import os
import shlex
import shutil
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
from tindahan_env.support.types import Ints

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

    is_slow = True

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
        self._running: ChildProcess | None = None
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
            running = self._running = self._running or ChildProcess(self.arguments, LONGEST_ANSWER, self._log)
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
                line = running.answer(self._seconds, None if running.has_answered else self._start)
                moves[rows[answered]] = _move(line, view, rows[answered], first + answered)
                answered += 1
            if running.unread.strip():
                raise Misbehaved("flooded its output: it wrote more lines than it was sent")
        except Misbehaved as fault:
            stderr, row = running.last_words(), int(rows[min(answered, len(rows) - 1)])
            self.close()
            hint = " (does it flush each line? see --move-timeout)" if isinstance(fault, TimedOut) else ""
            raise BotFault(self.name, f"{fault}{hint}.", view, row, stderr) from None
        except BaseException:
            self.close()  # its answers are out of step now
            raise
        return moves
