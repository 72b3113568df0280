"""Share the rows of one compiled loop between threads. Rows are independent, so the results stay the same."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise

_LEAST_SHARE = 2048  # rows; waking a thread costs more than fewer would save


@cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    del process  # it only keys the cache: threads do not survive a fork
    return ThreadPoolExecutor(count, "tindahan")


def in_shares(work: Callable[[slice], None], rows: int, threads: int) -> None:
    """Call `work` on slices that cover `range(rows)`, on up to `threads` threads at once."""
    count = min(threads, rows // _LEAST_SHARE)
    if count <= 1:
        work(slice(rows))
        return
    own, *others = (slice(*ends) for ends in pairwise(rows * share // count for share in range(count + 1)))
    jobs = [_helpers(threads - 1, os.getpid()).submit(work, share) for share in others]
    try:
        work(own)
    finally:
        wait(jobs)
    for job in jobs:
        job.result()
