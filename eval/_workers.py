"""Run tasks here, or in worker processes, and give back their outcomes in order.

Workers are plain subprocesses that run this module. Unlike multiprocessing's, they need no main guard in a user's
script, take live agents from a notebook, and end their own `exec:` bots when they are told to stop.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import islice
from typing import Any, Protocol, Self, TypeVar

import cloudpickle

from tindahan_env.core.checks import InputError, whole_number
from tindahan_env.eval._entrants import Field

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# The search path comes first, since it may be what finds this package.
_START = f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {__name__} import _serve; _serve()"

Outcome = TypeVar("Outcome", covariant=True)


class Runnable(Protocol[Outcome]):
    """A task. It and its outcome can be pickled, and the outcome depends on the task and the field alone."""

    def run(self, entered: Field) -> Outcome: ...


def perform(entered: Field, task: Runnable[Outcome]) -> Outcome:
    entered.renew()
    return task.run(entered)


class _Worker:
    def __init__(self, greeting: bytes) -> None:
        pipe, environment = subprocess.PIPE, os.environ | _ONE_THREAD
        command = [sys.executable, "-P", "-c", _START]
        self.process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)
        self._greeting = greeting

    def play(self, task: Runnable[Outcome]) -> Outcome:
        try:
            self.process.stdin.write(self._greeting + cloudpickle.dumps(task))
            self.process.stdin.flush()
            self._greeting = b""
            outcome: Outcome | InputError = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise InputError(f"A worker ended with status {self.process.wait()}. Try one worker to see why.") from None
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    def stop(self) -> None:
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                pipe.close()


class Workers:
    def __init__(self, entered: Field, count: int, ray: str | None = None) -> None:
        if ray is not None:
            raise InputError("This version cannot run on Ray yet. Use --workers.")
        self._entered = entered
        self._count = whole_number("workers", count, 1, 1024)
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._threads = ThreadPoolExecutor(self._count)
        self._started: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with ExitStack() as cleanup:
            self._threads.shutdown(wait=False, cancel_futures=True)
            for worker in self._started:
                cleanup.callback(worker.stop)
                worker.process.terminate()

    def _submit(self, task: Runnable[Outcome]) -> Callable[[], Outcome]:
        if self._count == 1:
            return lambda: perform(self._entered, task)
        if len(self._started) < self._count:
            entered = self._entered
            try:
                greeting = cloudpickle.dumps((entered.identities, entered.entrants, entered.setup, entered.seed))
            except Exception as error:
                raise InputError(
                    f"A live agent cannot be sent to workers ({error}). Name it, or use one worker."
                ) from None
            self._started.append(_Worker(pickle.dumps(sys.path) + greeting))
            self._idle.put(self._started[-1])
        future: Future[Outcome] = self._threads.submit(self._play_elsewhere, task)
        return future.result

    def _play_elsewhere(self, task: Runnable[Outcome]) -> Outcome:
        worker = self._idle.get()
        try:
            return worker.play(task)
        finally:
            self._idle.put(worker)

    def play(self, task: Runnable[Outcome]) -> Outcome:
        return self._submit(task)()

    def in_order(self, tasks: Iterable[Runnable[Outcome]]) -> Iterator[tuple[Any, Outcome]]:
        """It reads only a few tasks ahead, so `tasks` may be long, or depend on the outcomes so far."""
        ahead = 1 if self._count == 1 else 2 * self._count
        waiting: deque[tuple[Runnable[Outcome], Callable[[], Outcome]]] = deque()
        upcoming = iter(tasks)
        while True:
            waiting.extend((task, self._submit(task)) for task in islice(upcoming, ahead - len(waiting)))
            if not waiting:
                return
            task, outcome = waiting.popleft()
            yield task, outcome()


def _serve() -> None:
    """A worker's life. It reads from, and answers on, pipes that only its parent holds."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what agents print must not reach the answers
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, EOFError, BrokenPipeError), ExitStack() as stack:
        try:
            identities, *terms = pickle.load(sys.stdin.buffer)
            with warnings.catch_warnings(action="ignore"):  # the parent has given them
                entered = stack.enter_context(closing(Field(*terms)))
            for first, now, entrant in zip(identities, entered.identities, entered.entrants, strict=True):
                if first != now and not entrant.is_live:
                    raise InputError(f"The files of {entrant.label} changed as the run began. Measure a copy of them.")
            while True:
                answers.write(cloudpickle.dumps(perform(entered, pickle.load(sys.stdin.buffer))))
                answers.flush()
        except InputError as error:
            answers.write(pickle.dumps(error))
            answers.flush()
