"""Share a compiled loop's rows between threads, since it releases the GIL. The results stay the same."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import pairwise
from queue import SimpleQueue
from threading import Lock, Thread
from typing import TypeVar

T = TypeVar("T")


@cache
def _helpers(count: int, process: int) -> SimpleQueue[Callable[[], None]]:
    """Threads that call what is put here. An executor's futures would cost as much as a step of a thousand rows."""
    del process  # it only keys the cache: threads do not survive a fork
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    for _ in range(count):
        Thread(target=serve, name="tindahan", daemon=True).start()
    return jobs


@lru_cache(maxsize=256)
def _pieces(start: int, stop: int, least: int) -> tuple[slice, ...]:
    """A half, then half of the rest, and so on: few calls, and yet small ones at the end."""
    if stop - start < 2 * least:
        return (slice(start, stop),)
    middle = (start + stop) // 2
    return slice(start, middle), *_pieces(middle, stop, least)


def _claimed(shares: list[deque[slice]], own: int) -> Iterator[slice]:
    """A thread's own pieces, which its core may still have in cache; then the last ones of any slower thread."""
    for take in (shares[own].popleft, *(shares[own - back].pop for back in range(1, len(shares)))):
        try:
            while True:
                yield take()
        except IndexError:
            pass


def in_shares(work: Callable[[slice], T], rows: int, threads: int, least: int) -> list[T]:
    """What `work` gives, in any order, for slices that cover `range(rows)`, called on up to `threads` threads at once.

    `least` is the fewest rows worth a hand-over: about as many as take 0.1 ms.
    """
    count = min(threads, rows // least)
    if count <= 1:
        return [work(slice(rows))]
    shares = [deque(_pieces(*ends, least)) for ends in pairwise(rows * share // count for share in range(count + 1))]
    busy = [Lock() for _ in shares]
    results: list[T] = []
    errors: list[BaseException] = []

    def drain(own: int) -> None:
        with busy[own]:
            for piece in _claimed(shares, own):
                try:
                    results.append(work(piece))
                except BaseException as error:  # even Ctrl-C must not leave some rows a move behind
                    errors.append(error)

    for own in range(1, count):
        _helpers(threads - 1, os.getpid()).put(partial(drain, own))
    drain(0)
    for lock in busy:  # a helper that has not begun by now will find nothing to do
        with lock:
            pass
    if errors:
        raise errors[0]
    return results
