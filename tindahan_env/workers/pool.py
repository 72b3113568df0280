"""Run tasks here, in worker processes or on a Ray cluster, and give back their outcomes in order.

A thread attends each worker, and takes a task only when its worker is ready. A task has one future, so if its worker
is lost it goes back into the queue and is still counted once.
"""

import queue
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol, Self

import cloudpickle

from tindahan_env.agents.entrants import Lineup
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.extras import require
from tindahan_env.support.signals import uninterrupted
from tindahan_env.support.validation import whole_number
from tindahan_env.workers.process import Process
from tindahan_env.workers.worker_loop import Outcome, Runnable, greeting, outcome_in, perform

if TYPE_CHECKING:
    from tindahan_env.workers.cluster import Session


class _Worker(Protocol):
    """A `Process`, here or on a node."""

    def ask(self, message: bytes) -> bytes | str: ...
    def interrupt(self) -> None: ...
    def stop(self) -> None: ...


class _Lost(Exception):
    pass


def ray_session(address: str, workers: int) -> AbstractContextManager["Session"]:
    if not isinstance(address, str):
        raise InputError(f"ray must be an address such as 'local' or 'HOST:PORT', not {brief(address)}.")
    require("ray", "ray")
    from tindahan_env.workers.cluster import session

    return session(address, workers)


class Workers:
    """With a Ray address, a `count` of 1 stands for as many as the cluster has CPUs."""

    def __init__(self, lineup: Lineup, count: int, ray: str | None = None) -> None:
        self._entered, self._ray = lineup, ray
        self._count = whole_number("workers", count, 1, limits.WORKERS)
        self._is_here = count == 1 and ray is None
        self._make: Callable[[], _Worker] = Process
        self._check: Callable[[], None] = lambda: None
        self._jobs: queue.SimpleQueue[tuple[bytes, Future[Any]] | None] = queue.SimpleQueue()
        self._notices: set[str] = set()
        self._threads: list[threading.Thread] = []
        self._workers: list[_Worker] = []
        self._lock = threading.Lock()  # over `_workers`, `_losses` and `_is_closed`
        self._losses = 0  # since a task last ended
        self._is_closed = False

    def __enter__(self) -> Self:
        self._greeting = b"" if self._is_here else greeting(self._entered, self._ray is not None)
        with ExitStack() as stack:
            if self._ray is not None:
                cluster = stack.enter_context(ray_session(self._ray, self._count))
                self._count, self._check = cluster.count, cluster.check
                self._make = partial(cluster.worker, self._notices.add)
            self._session = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._session, uninterrupted():
            with self._lock:
                self._is_closed = True
            for worker in self._workers:
                worker.interrupt()
            for worker in self._workers:
                worker.stop()
            for _thread in self._threads:
                self._jobs.put(None)
            for thread in self._threads:
                thread.join()

    def _greeted(self) -> _Worker | Exception:
        try:
            with self._lock:
                if self._is_closed:
                    return InputError("The run is over.")
                self._workers.append(worker := self._make())
            advice = "Install this release of tindahan-env on every node." if self._ray else "Try one worker."
            self._asked(worker, self._greeting, advice)
        except Exception as error:
            return error
        return worker

    def _asked(self, worker: _Worker, message: bytes, advice: str) -> Any:
        if isinstance(answer := worker.ask(message), bytes):
            return outcome_in(answer)
        with self._lock:
            if self._is_closed:
                raise InputError("The run is over.")
            self._workers.remove(worker)
            self._losses += 1
            is_hopeless = self._losses > len(self._threads) + 1  # more than one failure of a machine explains
        worker.interrupt()
        worker.stop()
        raise InputError(f"{answer}, and so did others. {advice}") if is_hopeless else _Lost(answer)

    def _attend(self) -> None:
        worker = self._greeted()
        while (job := self._jobs.get()) and not self._is_closed:
            message, future = job
            try:
                if isinstance(worker, Exception):
                    raise worker
                outcome = self._asked(worker, message, "To see why, run without --workers and --ray.")
                self._losses = 0
                future.set_result(outcome)
            except _Lost as lost:
                self._notices.add(f"{lost}. Its task is played again.")
                self._jobs.put(job)
                worker = self._greeted()
            except Exception as error:
                future.set_exception(error)

    def _submit(self, task: Runnable[Outcome]) -> Callable[[], Outcome]:
        if self._is_here:
            return partial(perform, self._entered, task)
        future: Future[Outcome] = Future()
        self._jobs.put((cloudpickle.dumps(task), future))
        if len(self._threads) < self._count:
            with uninterrupted():
                self._threads.append(threading.Thread(target=self._attend, daemon=True))
                self._threads[-1].start()
        return partial(self._result, future)

    def _result(self, future: Future[Outcome]) -> Outcome:
        while True:
            is_done = wait([future], timeout=1).done
            self._check()
            while self._notices:
                warnings.warn(self._notices.pop(), stacklevel=1)
            if is_done:
                return future.result()

    def play(self, task: Runnable[Outcome]) -> Outcome:
        return self._submit(task)()

    def in_order(self, tasks: Iterable[Runnable[Outcome]]) -> Iterator[tuple[Any, Outcome]]:
        """It reads only a few tasks ahead, so `tasks` may be long, or depend on the outcomes so far."""
        ahead = 1 if self._is_here else 2 * self._count
        waiting: deque[tuple[Runnable[Outcome], Callable[[], Outcome]]] = deque()
        upcoming = iter(tasks)
        while True:
            waiting.extend((task, self._submit(task)) for task in islice(upcoming, ahead - len(waiting)))
            if not waiting:
                return
            task, outcome = waiting.popleft()
            yield task, outcome()
