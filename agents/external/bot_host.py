"""The loop in a Python bot's own process. `hosted.py` is the other end. Each message is a line of JSON.

The process imports the bot and never shows it a deal. Each copy of the bot is a fork of it, so copies share no memory.
"""

import base64
import json
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterable
from functools import partial
from types import SimpleNamespace
from typing import TextIO

import numpy as np

from tindahan_env.agents.external.choosers import Chooser
from tindahan_env.agents.external.faults import BotFault, legal_moves
from tindahan_env.agents.external.user_code import Maker, maker_of
from tindahan_env.agents.names import ClassName
from tindahan_env.agents.protocols import Agent, Unfit, close, is_slow, name_of
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError
from tindahan_env.support.trust import trusting
from tindahan_env.support.types import Document

Send = Callable[[Document], None]


def _view_in(request: Document) -> View:
    view: View = pickle.loads(base64.b64decode(request["view"]))
    return view


def _moves(agent: Agent, request: Document, start_clock: Callable[[], None]) -> Document:
    view, moves = _view_in(request), list[int]()
    try:
        if isinstance(agent, Chooser):
            act = partial(agent.act, before_each=start_clock, banks=request["banks"])
            moves += legal_moves(SimpleNamespace(act=act), view).tolist()
        else:
            for part in [view[row] for row in range(len(view))] if request["singly"] else [view]:
                start_clock()
                moves += legal_moves(agent, part).tolist()
    except BotFault as fault:
        return {"fault": fault.fault, "row": len(moves) + fault.row, "trace": fault.stderr}
    except Unfit as error:
        return {"unfit": str(error)}
    return {"moves": moves}


def _be_a_copy(maker: Maker, requests: Iterable[Document], send: Send) -> None:
    agent = None
    for request in requests:
        if agent is None:
            send({"loading": True})
            agent = maker()
            send({"name": name_of(agent), "is_slow": is_slow(agent), "chooses": isinstance(agent, Chooser)})
        if "view" in request:
            send(_moves(agent, request, partial(send, {"thinking": True})))
    if agent:
        close(agent)


class _Copies:
    def __init__(self, maker: Maker, send: Send) -> None:
        self._maker, self._send = maker, send
        self._running: dict[int, tuple[int, TextIO]] = {}  # by number: its process, and the pipe to it
        signal.signal(signal.SIGCHLD, self._die_with_copy)

    def _die_with_copy(self, *_: object) -> None:
        for process, _pipe in list(self._running.values()):
            if (ended := os.waitpid(process, os.WNOHANG))[0]:
                os._exit(abs(os.waitstatus_to_exitcode(ended[1])))

    def end(self, numbers: Iterable[int]) -> None:
        for process, pipe in [self._running.pop(number) for number in numbers if number in self._running]:
            pipe.close()
            os.waitpid(process, 0)

    def pipe_to(self, number: int) -> TextIO:
        if number not in self._running:
            theirs, ours = os.pipe()
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
            if not (process := os.fork()):
                self._become_copy(theirs, ours)
            os.close(theirs)
            self._running[number] = process, os.fdopen(ours, "w", buffering=1)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        return self._running[number][1]

    def _become_copy(self, theirs: int, ours: int) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        for descriptor in (ours, *(pipe.fileno() for _, pipe in self._running.values())):
            os.close(descriptor)
        try:
            _be_a_copy(self._maker, map(json.loads, os.fdopen(theirs)), self._send)
        except InputError as error:
            self._send({"error": str(error)})
        finally:
            sys.stdout.flush()
            os._exit(0)

    def serve(self, lines: Iterable[str]) -> None:
        """A request's view comes on a line of its own, which only its copy reads."""
        lines = iter(lines)
        for heading in map(json.loads, lines):
            self.end(heading["ended"])
            self.pipe_to(heading["copy"]).write(next(lines))
        self.end(list(self._running))


def serve() -> None:
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # what the bot reads and prints must not touch the messages
    os.dup2(2, 1)

    def send(message: Document) -> None:
        print(json.dumps(message), file=answers, flush=True)

    wanted = json.loads(next(requests))
    for view in map(_view_in, wanted["samples"]):  # load our own compiled code before the bot's clock starts
        view.done, view.observe(), view.action_mask(), view.positions(), view.sample_worlds(1, 0)
        deals_of(view).illegal(np.zeros(len(view), np.int64))
    send({"loading": True})
    try:
        with trusting(*wanted["trust"]):
            maker = maker_of(ClassName(**wanted["name"]), wanted["seed"])
            send({"is_seeded": maker.is_seeded})
            _Copies(maker, send).serve(requests)
    except InputError as error:
        send({"error": str(error)})
