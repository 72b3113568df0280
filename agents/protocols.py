"""What an agent is, and the optional abilities that it may have. Wrappers such as `restrict` pass them on."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeGuard, runtime_checkable

from numpy.typing import ArrayLike

from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Floats

if TYPE_CHECKING:
    from tindahan_env.agents.neural.model import Model


class Unfit(InputError):
    """The agent cannot play this game at all."""


@runtime_checkable
class Agent(Protocol):
    """Anything with this method. A `name` attribute, if it has one, labels its results."""

    def act(self, view: View) -> ArrayLike:
        """One action for each row of the view; anything, for a finished row."""


@runtime_checkable
class Separate(Protocol):
    """A bot that runs outside this process, in as many copies as are asked for."""

    def act(self, view: View, copy: int = 0, banks: Floats | None = None) -> ArrayLike: ...
    def end_copy(self, copy: int) -> None: ...


@runtime_checkable
class Closable(Protocol):
    def close(self) -> None:
        """Release what the agent holds, such as a process."""


@runtime_checkable
class ChecksFit(Protocol):
    def check_fit(self, setup: Setup) -> None:
        """Refuse a table that it cannot play, before any work starts."""


@runtime_checkable
class HasFiles(Protocol):
    @property
    def files(self) -> Sequence[Path]:
        """The files that decide how the agent plays. Results record their hashes."""


@runtime_checkable
class NeuralAgent(Agent, ChecksFit, HasFiles, Protocol):
    """An agent that plays one of our networks, which can then guide a search, start a run or be exported."""

    name: str

    def model_for(self, setup: Setup) -> "Model": ...

    def temperature_for(self, setup: Setup) -> float:
        """What it divides the logits by before it samples. At 0 it plays the likeliest move."""


@runtime_checkable
class Wrapper(Protocol):
    built_on: Agent


class HasPolicy(Protocol):
    def policy(self, view: View) -> ArrayLike:
        """float[rows, actions]: the chance that `act` makes each move."""


@runtime_checkable
class PlaysOut(Protocol):
    def play_out_deals(self, deals: Deals) -> None:
        """Play every seat to the end, as `act` would move by move, but faster."""


def has_policy(agent: Agent) -> TypeGuard[HasPolicy]:
    """Only a method counts, since many agents keep a network under that name."""
    return inspect.ismethod(getattr(agent, "policy", None))


def is_slow(agent: object) -> bool:
    """Whether its time goes by the row, and not by the call. Only `is_slow = False` gets it large batches."""
    return bool(getattr(agent, "is_slow", True))


def name_of(agent: Agent) -> str:
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) else type(agent).__name__


def close(agent: Agent) -> None:
    if isinstance(agent, Closable):
        agent.close()


def files_of(agent: Agent) -> list[Path]:
    return list(agent.files) if isinstance(agent, HasFiles) else []


def network_in(agent: Agent) -> NeuralAgent | None:
    """The agent if it is a network, or the network that it is `built_on`."""
    return (
        agent if isinstance(agent, NeuralAgent) else network_in(agent.built_on) if isinstance(agent, Wrapper) else None
    )


def caution(agent: Agent, label: str, setup: Setup) -> str | None:
    """A sentence for a network that plays at a table that it was not trained for."""
    changes = (network := network_in(agent)) and network.model_for(setup).trained_with(setup)
    return f"{label} was trained with {changes}, and may play worse here." if changes else None


def check_fit(agent: Agent, setup: Setup) -> None:
    if isinstance(agent, ChecksFit):
        agent.check_fit(setup)
