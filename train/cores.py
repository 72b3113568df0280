"""Give each core its own share of the work, and each but the first a process.

Torch's threads split each operation, which does little for ours, and Python's threads wait for each other.
"""

import os
import pickle
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from tindahan_env.agents.neural.compute import using_threads
from tindahan_env.agents.neural.model import Model
from tindahan_env.train.settings import Settings
from tindahan_env.train.shared_memory import SHARED_BYTES, SharedMemory
from tindahan_env.workers.process import Process

Share = TypeVar("Share")
Outcome = TypeVar("Outcome")
_FEW_STEPS, _FEW_MINUTES = 1_000_000, 0.1  # a shorter run is over before a process has paid for its start


def serve() -> None:
    """On an error it only ends. Its parent then does the same work, and meets the error itself."""
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(Exception):
        file, model = pickle.loads(pickle.load(requests))
        memory = SharedMemory(file, model)
        shutil.rmtree(file.parent, ignore_errors=True)  # so that a run that is killed outright leaves nothing
        while True:
            work, shares = memory.loads(pickle.load(requests))
            pickle.dump(memory.dumps([*map(work, shares)]), answers)
            answers.flush()


class Cores:
    def __init__(self, model: Model, count: int, stack: ExitStack, take_shares: bool) -> None:
        self._model, self.count, self._stack = model, count, stack
        self.take_shares = take_shares  # which are cut alike for any number of cores, and so give the same results
        self._others: list[tuple[Process, SharedMemory]] = []

    def _started(self) -> tuple[Process, SharedMemory]:
        file = Path(self._stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)), "shared")
        file.write_bytes(bytes(SHARED_BYTES))
        memory, process = SharedMemory(file, self._model), Process(__name__)
        self._stack.callback(process.end)
        process.send(pickle.dumps((file, self._model)))
        return process, memory

    def map(self, work: Callable[[Share], Outcome], shares: Sequence[Share]) -> list[Outcome]:
        """The tensors in the outcomes last only until the next call."""
        count, outcomes = min(self.count, len(shares)), list[Any](shares)
        self._others += [self._started() for _ in range(len(self._others) + 1, count)]
        others = [*enumerate(self._others[: count - 1], 1)]
        for core, (process, memory) in others:
            process.send(memory.dumps((work, shares[core::count])))
        outcomes[::count] = map(work, shares[::count])
        for core, (process, memory) in others:
            if isinstance(answer := process.answer(), bytes):
                outcomes[core::count] = memory.loads(answer)
            else:
                outcomes[core::count], self.count = map(work, shares[core::count]), 1
                warnings.warn(f"{answer}. Training goes on, on one core.", stacklevel=1)
        return outcomes


@contextmanager
def cores_for(model: Model, settings: Settings) -> Iterator[Cores]:
    """A user's network may draw random numbers or keep statistics, so it runs whole, as any network does on a GPU."""
    is_whole = model.architecture.is_users or model.device.type != "cpu" or settings.algo == "maskable-ppo"
    is_short = settings.steps < _FEW_STEPS and settings.minutes < _FEW_MINUTES
    count = 1 if is_whole or is_short else min(settings.threads, os.cpu_count() or 1)
    with using_threads(settings.threads if is_whole else 1), ExitStack() as stack:
        yield Cores(model, count, stack, take_shares=not is_whole)
