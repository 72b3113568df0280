"""Ways to make an agent out of something else."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tindahan_env.agents.external.choosers import checked_agent
from tindahan_env.agents.protocols import (
    Agent,
    HasPolicy,
    Unfit,
    check_fit,
    close,
    files_of,
    has_policy,
    is_slow,
    name_of,
)
from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.types import Bools
from tindahan_env.support.validation import int_array

Policy = Callable[[NDArray[np.int8], Bools], ArrayLike]


class _PolicyAgent:
    is_slow = False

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
    return _PolicyAgent(fn, getattr(fn, "__name__", type(fn).__name__))


class _Restricted:
    def __init__(self, agent: Agent, allow: Callable[[View], ArrayLike] | ArrayLike) -> None:
        self.built_on = agent
        self._allow = allow
        self.name, self.is_slow = f"restricted {name_of(agent)}", is_slow(agent)

    @property
    def files(self) -> list[Path]:
        return files_of(self.built_on)

    def check_fit(self, setup: Setup) -> None:
        check_fit(self.built_on, setup)

    def close(self) -> None:
        close(self.built_on)

    def act(self, view: View) -> ArrayLike:
        return self.built_on.act(self._narrowed(view))

    def _narrowed(self, view: View) -> View:
        allowed = np.asarray(self._allow(view) if callable(self._allow) else self._allow)
        actions = len(deals_of(view).setup.game.move_names)
        if allowed.dtype != np.bool_ or allowed.shape not in ((actions,), (len(view), actions)):
            raise Unfit(
                f"allow must give a bool array of shape ({actions},) or ({len(view)}, {actions}), "
                f"not {allowed.dtype} of shape {allowed.shape}."
            )
        return View(deals_of(view).narrowed(allowed))


class _RestrictedPolicy(_Restricted):
    def policy(self, view: View) -> ArrayLike:
        return cast(HasPolicy, self.built_on).policy(self._narrowed(view))


def restrict(agent: Agent, allow: Callable[[View], ArrayLike] | ArrayLike) -> Agent:
    """`agent` with fewer legal moves. Where that would leave it none, it keeps them all.

    `allow` is bool[actions], or a function from a view to that or to bool[rows, actions].
    """
    return (_RestrictedPolicy if has_policy(agent) else _Restricted)(checked_agent(agent), allow)
