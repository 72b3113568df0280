"""Notice when numba compiles, so that a person is told why they wait. Loading from its cache does not count."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

NOTICE = "Compiling the game's rules. This takes up to a minute the first time, and later starts are quick."
_GAP = 2.0  # seconds; compilations that follow each other more closely are one wait to a person


class Compiling(event.Listener):
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._under_way, self._ended = say, 0, -math.inf

    @property
    def is_under_way(self) -> bool:
        return self._under_way > 0 or time.monotonic() - self._ended < _GAP

    def on_start(self, _: Any) -> None:
        if self._ended == -math.inf and not self._under_way:
            self._say(NOTICE)
        self._under_way += 1

    def on_end(self, _: Any) -> None:
        self._under_way, self._ended = self._under_way - 1, time.monotonic()


@contextmanager
def watching(say: Callable[[str], None]) -> Iterator[Compiling]:
    """`say` is told of the first compilation within this block."""
    with event.install_listener("numba:compile", Compiling(say)) as compiling:
        yield compiling
