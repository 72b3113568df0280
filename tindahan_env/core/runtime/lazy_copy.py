"""A view of a whole large batch puts off its copy, which costs more than a step and is often never needed.

Until then the view's observations and masks are read from the batch's own records. It makes its copy when it is asked
for anything else, or when the batch is about to change. The loan is kept here, so that no view holds a hidden card.
"""

from collections.abc import Callable
from threading import Lock
from weakref import WeakKeyDictionary

from tindahan_env.core.engine.primitives import State
from tindahan_env.core.rows import Rows

FEWEST_LAZY_ROWS = 256  # rows; a smaller copy costs less than keeping track of a loan

# The lent records, and a lock: the batch must not change while another thread reads.
_SOURCES: WeakKeyDictionary[Rows, tuple[State, Lock]] = WeakKeyDictionary()


def lend(records: State, view: Rows) -> None:
    _SOURCES[view] = records, Lock()


def settle(view: Rows) -> None:
    """Give the view its own blanked copy, if it has none yet."""
    if loan := _SOURCES.get(view):
        records, lock = loan
        with lock:
            if view in _SOURCES:
                view._state = view._blanked(records, view._all)
                del _SOURCES[view]


def call_in(records: State) -> None:
    """Call this before changing `records`."""
    for reference in _SOURCES.keyrefs():
        if (view := reference()) is not None and (loan := _SOURCES.get(view)) and loan[0] is records:
            settle(view)


def read(view: Rows, reader: Callable[[State], object]) -> None:
    """Call `reader` on the lent records, or else on the view's own."""
    if loan := _SOURCES.get(view):
        records, lock = loan
        with lock:
            if view in _SOURCES:
                reader(records)
                return
    reader(view._state)
