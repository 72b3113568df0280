"""A view of a whole large batch postpones its copy, which costs more than a step and is often never needed.

Until the copy is made, the view's observations and masks are read from the batch's own state. It is made when the
view is asked for anything else, or when the batch is about to change. The link to the batch is kept in this module,
so that no view holds a hidden card.
"""

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

from tindahan_env.core.engine.primitives import State

FEWEST_LAZY_ROWS = 256  # a smaller copy costs less than keeping track of a postponed one


class _HasState(Protocol):
    @property
    def state(self) -> State: ...


class _Postponed(NamedTuple):
    source: State
    make: Callable[[], State]
    lock: Lock  # the source must not change while another thread reads it


_POSTPONED: WeakKeyDictionary[_HasState, _Postponed] = WeakKeyDictionary()


def postpone(view: _HasState, source: State, make: Callable[[], State]) -> None:
    """Let `view` read from `source` until `make` gives it a state of its own."""
    _POSTPONED[view] = _Postponed(source, make, Lock())


def made(view: _HasState) -> State:
    """The view's own state, which is made now if it was postponed."""
    if postponed := _POSTPONED.get(view):
        with postponed.lock:
            if view in _POSTPONED:
                vars(view)["state"] = postponed.make()  # where a cached property keeps its value
                del _POSTPONED[view]
    return view.state


def make_all_from(source: State) -> None:
    """Call this before changing `source`."""
    for reference in _POSTPONED.keyrefs():
        if (view := reference()) is not None and (postponed := _POSTPONED.get(view)) and postponed.source is source:
            made(view)


def read(view: _HasState, reader: Callable[[State], object]) -> None:
    """Call `reader` on the source while the copy is postponed, and afterwards on the view's own state."""
    if postponed := _POSTPONED.get(view):
        with postponed.lock:
            if view in _POSTPONED:
                reader(postponed.source)
                return
    reader(view.state)
