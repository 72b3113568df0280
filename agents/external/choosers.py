"""Bots that take one decision at a time: `choose(position)` gives the name of a move."""

import inspect
from collections.abc import Callable, Mapping

import numpy as np

from tindahan_env.agents.external.child_process import Misbehaved
from tindahan_env.agents.external.faults import BotFault, fault_of
from tindahan_env.agents.protocols import Agent, Closable
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.formats.moves import move_number
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Document, Ints


def move_named(name: object, view: View, row: int) -> int:
    """The action for a bot's answer, if it is legal in that row."""
    try:
        move = move_number(name, view.game)  # type: ignore[arg-type]
    except InputError as error:
        raise Misbehaved(f"answered nonsense: {str(error).rstrip('.')}") from None
    if not int(deals_of(view).state["legal"][row]) >> move & 1:
        raise Misbehaved(f"chose an illegal move: {deals_of(view).why_illegal(row, move).rstrip('.')}")
    return move


class Chooser:
    """The agent of a `choose` function, or of an object with that method."""

    def __init__(self, choose: Callable[[Document], object], name: str, owner: object = None) -> None:
        self._choose, self._owner, self.name = choose, owner, name

    def close(self) -> None:
        if isinstance(self._owner, Closable):
            self._owner.close()

    def act(self, view: View, before_each: Callable[[], None] = lambda: None, banks: list[float] | None = None) -> Ints:
        moves, positions = np.full(len(view), NONE), view.positions()
        for row in np.flatnonzero(~view.done).tolist():
            before_each()
            try:
                answer = self._choose(positions[row] | ({"time_left": round(banks[row], 3)} if banks else {}))
            except (Exception, SystemExit) as error:
                raise fault_of(error, self.name, view, row) from error
            try:
                name = answer.get("move", answer) if isinstance(answer, Mapping) else answer
                moves[row] = move_named(name, view, row)
            except Misbehaved as fault:
                raise BotFault(self.name, f"{fault}.", view, row) from None
        return moves


def takes_a_position(function: object) -> bool:
    """Whether it is a function that still needs exactly one argument, its first."""
    if isinstance(function, type) or not callable(function):
        return False
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # it has no signature
        return False
    needed = [
        one for one in parameters if one.default is one.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    ]
    return len(needed) == 1 and needed[0].kind is not needed[0].KEYWORD_ONLY


def as_chooser(bot: object) -> Chooser | None:
    if callable(method := getattr(bot, "choose", None)) and takes_a_position(method):
        name = getattr(bot, "name", None)
        return Chooser(method, name if isinstance(name, str) else getattr(bot, "__name__", type(bot).__name__), bot)
    function = getattr(bot, "func", bot)  # the one inside a partial
    if inspect.isroutine(function) and callable(bot) and takes_a_position(bot):
        return Chooser(bot, function.__name__)
    return None


def checked_agent(agent: object) -> Agent:
    """An agent as it is, and a `choose` function or method as an agent."""
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class. Pass an instance of it: {agent.__name__}().")
    if isinstance(agent, Agent):
        return agent
    if chooser := as_chooser(agent):
        return chooser
    raise InputError(
        f"{brief(agent)} is not an agent: it has no act(view) or choose(position). Use agents.load for a name, "
        "agents.from_policy for a function of observations and masks, and agents.from_sb3 for a model."
    )
