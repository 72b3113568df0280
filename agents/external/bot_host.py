"""The loop in a Python bot's own process. `hosted.py` is the other end. Each message is a line of JSON."""

import base64
import json
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace

import numpy as np

from tindahan_env.agents.external.choosers import Chooser
from tindahan_env.agents.external.faults import BotFault, legal_moves
from tindahan_env.agents.external.pace import pace_of
from tindahan_env.agents.external.user_code import maker_of
from tindahan_env.agents.names import ClassName
from tindahan_env.agents.protocols import Agent, Unfit, close, name_of
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError
from tindahan_env.support.trust import trusting
from tindahan_env.support.types import Document


def _leave_with_parent(parent: int) -> None:
    """A bot in a loop would outlive a parent that is killed outright."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _moves(agent: Agent, view: View, singly: bool, start_clock: Callable[[], None]) -> Document:
    moves: list[int] = []
    try:
        if isinstance(agent, Chooser):
            moves += legal_moves(SimpleNamespace(act=partial(agent.act, before_each=start_clock)), view).tolist()
        else:
            for part in [view[row] for row in range(len(view))] if singly else [view]:
                start_clock()
                moves += legal_moves(agent, part).tolist()
    except BotFault as fault:
        return {"fault": fault.fault, "row": len(moves) + fault.row, "trace": fault.stderr}
    except Unfit as error:
        return {"unfit": str(error)}
    return {"moves": moves}


def _answer(wanted: Document, requests: Iterator[Document], send: Callable[[Document], None]) -> None:
    maker = maker_of(ClassName(**wanted["name"]), wanted["seed"])
    agent = maker()
    send({"name": name_of(agent), "pace": pace_of(agent, True), "chooses": isinstance(agent, Chooser)})
    for number, request in enumerate(requests):
        view = pickle.loads(base64.b64decode(request["view"]))
        if request["renew"] and maker.is_seeded:
            close(agent)
            agent = maker()
        if number == 0:  # load our own compiled code before the bot's clock starts
            view.done, view.observe(), view.action_mask(), deals_of(view).illegal(np.zeros(len(view), np.int64))
        send(_moves(agent, view, request["singly"], partial(send, {"thinking": True})))
    close(agent)


def serve() -> None:
    requests, answers = map(json.loads, os.fdopen(os.dup(0))), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # what the bot reads and prints must not touch the messages
    os.dup2(2, 1)
    threading.Thread(target=_leave_with_parent, args=[os.getppid()], daemon=True).start()

    def send(message: Document) -> None:
        print(json.dumps(message), file=answers, flush=True)

    wanted = next(requests)
    try:
        with trusting(*wanted["trust"]):
            _answer(wanted, requests, send)
    except InputError as error:
        send({"error": str(error)})
