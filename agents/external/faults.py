"""Ask an agent for its moves, and check them."""

import json
import traceback
from typing import Any

from tindahan_env.agents.protocols import Agent, Unfit, name_of
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.formats.positions import positions_of
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import CannotWrite
from tindahan_env.support.types import Ints
from tindahan_env.support.validation import int_array


class BotFault(InputError):
    """An agent gave no legal move for `row` of its view."""

    def __init__(self, agent: str, fault: str, view: View, row: int, stderr: str = "") -> None:
        super().__init__()
        self.agent, self.fault, self.row, self.stderr = agent, fault, row, stderr
        self.view_id = id(view)
        self.position = positions_of(view[row])[0]

    def __str__(self) -> str:
        text = f"{self.agent} {self.fault}\nThe position: {json.dumps(self.position)}"
        return f"{text}\nThe end of its standard error:\n{self.stderr}" if self.stderr else text

    def __reduce__(self) -> tuple[Any, ...]:
        return BotFault.__new__, (BotFault,), vars(self)


def fault_of(error: BaseException, agent: str, view: View, row: int) -> BotFault:
    """For an error that was caught straight around a call of the agent's code."""
    trace = "".join(traceback.format_tb(error.__traceback__)[1:][-3:]).rstrip()
    return BotFault(agent, f"raised {type(error).__name__}: {error}", view, row, trace)


def legal_moves(agent: Agent, view: View) -> Ints:
    """The agent's moves for a view of live rows, checked."""
    try:
        answer = agent.act(view)
    except (Unfit, CannotWrite):  # our own failure is never a bot's
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, BotFault) and error.view_id == id(view):
            raise  # one from deeper down, as in the agent's own playouts, names a row of another view
        raise fault_of(error, name_of(agent), view, 0) from error
    try:
        moves = int_array("its actions", answer, (len(view),))
    except InputError as error:
        raise BotFault(name_of(agent), f"gave a bad answer: {error}", view, 0) from None
    refused = deals_of(view).illegal(moves)
    if refused.any():
        row = int(refused.argmax())
        raise BotFault(
            name_of(agent), f"chose an illegal move: {deals_of(view).why_illegal(row, int(moves[row]))}", view, row
        )
    return moves
