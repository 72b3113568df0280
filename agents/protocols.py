"""What an agent is, and the ways to make one of something else."""

from typing import Protocol, runtime_checkable

from numpy.typing import ArrayLike

from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError, brief


@runtime_checkable
class Agent(Protocol):
    """Anything with this method. A `name` attribute, if it has one, labels its results."""

    def act(self, view: View) -> ArrayLike:
        """One action for each row of the view; anything, for a finished row."""


def name_of(agent: Agent) -> str:
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) else type(agent).__name__


def close(agent: Agent) -> None:
    """Release what an agent holds, if it has a `close` method."""
    if callable(closer := getattr(agent, "close", None)):
        closer()


def check_fit(agent: Agent, setup: Setup) -> None:
    """Let a model refuse the wrong game, or warn of other rules, before any work starts."""
    if callable(check := getattr(agent, "_check_fit", None)):
        check(setup)


def checked_agent(agent: object) -> Agent:
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class. Pass an instance of it: {agent.__name__}().")
    if not isinstance(agent, Agent):
        raise InputError(
            f"{brief(agent)} is not an agent: it has no act(view). "
            "Use agents.load for a name, agents.from_policy for a function and agents.from_sb3 for a model."
        )
    return agent


@runtime_checkable
class PlaysOut(Protocol):
    def play_out_deals(self, deals: Deals) -> None:
        """Play every seat to the end, as `act` would move by move, but faster."""
