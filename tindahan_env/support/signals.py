"""The signals that ask a run to stop, and steps that they must not cut short."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

# Ctrl-C, `kill`, and a closed terminal where the system has a signal for that.
STOP_SIGNALS = tuple(getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name))


@contextmanager
def uninterrupted(numbers: Sequence[int] = STOP_SIGNALS) -> Iterator[None]:
    """Hold Ctrl-C and its kin back until the block ends, and then give them the handlers that they had before it."""
    caught: list[int] = []
    numbers = numbers if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if caught:
        signal.raise_signal(caught[0])
