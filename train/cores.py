"""Give each core its own share of the work, and each but the first a process.

Torch's threads split each operation, which does little for ours, and Python's threads wait for each other.
"""

import math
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

import torch

from tindahan_env.agents.neural.compute import using_threads
from tindahan_env.agents.neural.model import Model
from tindahan_env.train.settings import Settings
from tindahan_env.train.shared_memory import SHARED_BYTES, SharedMemory
from tindahan_env.workers.process import Process

Share = TypeVar("Share")
Outcome = TypeVar("Outcome")
# The most in a share. They hold for any number of cores, because the size of a batch changes a network's rounding.
TASK_DEALS, SHARE_ROWS = 512, 1024
_FEW_STEPS, _FEW_MINUTES = 1_000_000, 0.1  # a shorter run is over before a process has paid for its start


def serve() -> None:
    """On an error it only ends. Its parent then does the same work, and meets the error itself."""
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(Exception):
        folder = Path(os.fsdecode(pickle.load(requests)))
        memory = SharedMemory(folder / "shared", pickle.loads((folder / "model").read_bytes()))
        shutil.rmtree(folder, ignore_errors=True)  # so that a run that is killed outright leaves nothing
        while True:
            work, shares = memory.loads(pickle.load(requests))
            pickle.dump(memory.dumps([*map(work, shares)]), answers)
            answers.flush()


def _other_core(model: Model, stack: ExitStack) -> tuple[Process, SharedMemory]:
    folder = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
    (folder / "model").write_bytes(pickle.dumps(model))  # a pipe would have us wait while the process starts
    (folder / "shared").write_bytes(bytes(SHARED_BYTES))
    memory, process = SharedMemory(folder / "shared", model), Process(__name__)
    stack.callback(process.end)
    process.send(bytes(folder))
    return process, memory


class Cores:
    def __init__(self, others: list[tuple[Process, SharedMemory]], take_shares: bool) -> None:
        self._others, self.take_shares = others, take_shares

    def map(self, work: Callable[[Share], Outcome], shares: Sequence[Share]) -> list[Outcome]:
        """The tensors in the outcomes last only until the next call."""
        others, outcomes = [*enumerate(self._others[: len(shares) - 1], 1)], list[Any](shares)
        count = 1 + len(others)
        for core, (process, memory) in others:
            process.send(memory.dumps((work, shares[core::count])))
        outcomes[::count] = map(work, shares[::count])
        for core, (process, memory) in others:
            if isinstance(answer := process.answer(), bytes):
                outcomes[core::count] = memory.loads(answer)
            else:
                outcomes[core::count] = map(work, shares[core::count])
                self._others.remove((process, memory))
                warnings.warn(f"{answer}. Training goes on without it.", stacklevel=1)
        return outcomes


def _runs_whole(settings: Settings, device: torch.device) -> bool:
    """A user's network may draw random numbers or keep statistics, so it runs whole, as any network does on a GPU."""
    return settings.has_users_network or device.type != "cpu" or settings.algo == "maskable-ppo"


def other_cores(settings: Settings, device: torch.device) -> int:
    """How many get a process."""
    if _runs_whole(settings, device) or (settings.steps < _FEW_STEPS and settings.minutes < _FEW_MINUTES):
        return 0
    shares = max(settings.minibatch / SHARE_ROWS, settings.deals / TASK_DEALS * (settings.algo == "selfplay"))
    return min(settings.threads, os.cpu_count() or 1, math.ceil(shares)) - 1


@contextmanager
def cores_for(model: Model, settings: Settings) -> Iterator[Cores]:
    is_whole, count = _runs_whole(settings, model.device), other_cores(settings, model.device)
    with using_threads(settings.threads if is_whole else 1), ExitStack() as stack:
        yield Cores([_other_core(model, stack) for _ in range(count)], take_shares=not is_whole)
