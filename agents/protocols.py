"""What an agent is, and the ways to make one of something else."""

import inspect
import json
import traceback
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tindahan_env.core.batch import Batch
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.formats.positions import positions_of
from tindahan_env.support.validation import Bools, InputError, Ints, brief, int_array


@runtime_checkable
class Agent(Protocol):
    """Anything with this method. A `name` attribute, if it has one, labels its results."""

    def act(self, view: View) -> ArrayLike:
        """One action for each row of the view; anything, for a finished row."""


class Unfit(InputError):
    """The agent cannot play this game at all."""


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


def legal_moves(agent: Agent, view: View) -> Ints:
    """The agent's moves for a view of live rows, checked."""
    try:
        answer = agent.act(view)
    except Unfit:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, BotFault) and error.view_id == id(view):
            raise  # one from deeper down, as in the agent's own playouts, names a row of another view
        trace = "".join(traceback.format_tb(error.__traceback__)[1:][-3:]).rstrip()
        raise BotFault(name_of(agent), f"raised {type(error).__name__}: {error}", view, 0, trace) from error
    try:
        moves = int_array("its actions", answer, (len(view),))
    except InputError as error:
        raise BotFault(name_of(agent), f"gave a bad answer: {error}", view, 0) from None
    refused = view._refused(view._all, moves)
    if refused.any():
        row = int(refused.argmax())
        raise BotFault(name_of(agent), f"chose an illegal move: {view._why_refused(row, int(moves[row]))}", view, row)
    return moves


def playout(batch: Batch, agent: Agent) -> Ints:
    """Let `agent` play every seat of `batch` to the end. Returns the scores."""
    if callable(shortcut := getattr(checked_agent(agent), "_finish_batch", None)):
        shortcut(batch)
    while len(rows := np.flatnonzero(~batch.done)):
        moves = np.full(len(batch), NONE)
        moves[rows] = legal_moves(agent, batch._view(rows))
        batch._advance(batch._all, moves)
    return batch.scores()


Policy = Callable[[NDArray[np.int8], Bools], ArrayLike]


class _FromPolicy:
    def __init__(self, policy: Policy, name: str) -> None:
        self._policy = policy
        self.name = name

    def act(self, view: View) -> ArrayLike:
        live = ~view.done
        if live.all() and len(view):
            return self._policy(view.observe(), view.action_mask())
        moves = np.full(len(view), NONE)
        if live.any():
            moves[live] = int_array("actions", self.act(view[live]), (int(live.sum()),))
        return moves


def from_policy(fn: Policy) -> Agent:
    """An agent of a function from int8[rows, features] and bool[rows, actions] to int[rows]. It gets live rows only."""
    if not callable(fn):
        raise InputError(f"from_policy needs a function of observations and masks, not {brief(fn)}.")
    return _FromPolicy(fn, getattr(fn, "__name__", type(fn).__name__))


class _Predictions:
    def __init__(self, model: Any) -> None:
        self._model = model

    def __call__(self, observations: NDArray[np.int8], masks: Bools) -> Any:
        shapes = self._model.observation_space.shape, int(self._model.action_space.n)
        if shapes != (observations.shape[1:], masks.shape[1]):
            raise Unfit(
                f"The model takes observations of shape {shapes[0]} and has {shapes[1]} actions, but this game has "
                f"{observations.shape[1:]} and {masks.shape[1]}. Use the game that it was trained on."
            )
        return self._model.predict(observations.astype(np.float32), action_masks=masks, deterministic=True)[0]


def from_sb3(model: Any) -> Agent:
    """An agent of a live MaskablePPO model, or its policy. It plays its likeliest legal move, as the model is now."""
    if not hasattr(model, "predict") or "action_masks" not in inspect.signature(model.predict).parameters:
        raise InputError(f"from_sb3 needs a model that takes action masks, such as MaskablePPO, not {brief(model)}.")
    return _FromPolicy(_Predictions(model), type(model).__name__)


class _Restricted:
    def __init__(self, agent: Agent, allow: Callable[[View], ArrayLike] | ArrayLike) -> None:
        self._agent = agent
        self._allow = allow
        self.name = f"restricted {name_of(agent)}"

    def act(self, view: View) -> ArrayLike:
        allowed = np.asarray(self._allow(view) if callable(self._allow) else self._allow)
        actions = len(view._setup.game.move_names)
        if allowed.dtype != np.bool_ or allowed.shape not in ((actions,), (len(view), actions)):
            raise Unfit(
                f"allow must give a bool array of shape ({actions},) or ({len(view)}, {actions}), "
                f"not {allowed.dtype} of shape {allowed.shape}."
            )
        return self._agent.act(view._narrowed(allowed))


def restrict(agent: Agent, allow: Callable[[View], ArrayLike] | ArrayLike) -> Agent:
    """`agent` with fewer legal moves. Where that would leave it none, it keeps them all.

    `allow` is bool[actions], or a function from a view to that or to bool[rows, actions].
    """
    return _Restricted(checked_agent(agent), allow)
