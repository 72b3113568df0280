"""Share the rows of one compiled loop between threads. Rows are independent, so the results stay the same."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")
_LEAST_SHARE = 2048  # rows; waking a thread costs more than fewer would save


@cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    del process  # it only keys the cache: threads do not survive a fork
    return ThreadPoolExecutor(count, "tindahan")


def in_shares(work: Callable[[slice], T], rows: int, threads: int) -> list[T]:
    """What `work` gives for slices that cover `range(rows)`, called on up to `threads` threads at once."""
    count = min(threads, rows // _LEAST_SHARE)
    if count <= 1:
        return [work(slice(rows))]
    own, *others = (slice(*ends) for ends in pairwise(rows * share // count for share in range(count + 1)))
    jobs = [_helpers(threads - 1, os.getpid()).submit(work, share) for share in others]
    try:
        first = work(own)
    finally:
        wait(jobs)
    return [first, *(job.result() for job in jobs)]
