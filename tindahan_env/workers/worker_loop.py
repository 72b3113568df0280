"""The loop in a worker: load the agents from a first message, then run tasks. It is the same on a cluster."""

import os
import pickle
import platform
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, TypeVar

import cloudpickle

from tindahan_env.agents.entrants import Lineup
from tindahan_env.support.errors import InputError
from tindahan_env.workers.file_bundle import FileBundle, check_release, release

Outcome = TypeVar("Outcome", covariant=True)


class Runnable(Protocol[Outcome]):
    """A task. It and its outcome can be pickled, and the outcome depends on the task and the lineup alone."""

    def run(self, lineup: Lineup) -> Outcome: ...


def perform(lineup: Lineup, task: Runnable[Outcome]) -> Outcome:
    lineup.renew()
    return task.run(lineup)


def greeting(lineup: Lineup, for_cluster: bool) -> bytes:
    """The first message. It has three parts, each pickled apart: the release, the users' files, and the agents."""
    try:  # `replace` drops the parsed names, since a worker's paths may differ
        description = cloudpickle.dumps((lineup.checksums, [*map(replace, lineup.entrants)], lineup.setup, lineup.seed))
    except Exception as error:
        raise InputError(f"A live agent cannot be sent to workers ({error}). Name it, or use one worker.") from None
    if for_cluster:
        return pickle.dumps((release(), pickle.dumps(FileBundle.of(lineup)), description))
    return pickle.dumps((None, None, description))


def _load(message: bytes, stack: ExitStack) -> Lineup:
    wanted, packed, description = pickle.loads(message)
    if wanted:
        check_release(wanted)
    find_files = pickle.loads(packed).unpack(stack) if packed else None
    try:
        checksums, entrants, setup, seed = pickle.loads(description)
        with warnings.catch_warnings(action="ignore"):  # the parent has given them
            lineup = stack.enter_context(
                closing(Lineup([*map(find_files or (lambda one: one), entrants)], setup, seed))
            )
    except (InputError, ImportError) as error:
        raise InputError(f"A worker on {platform.node()} cannot load the agents: {error}") from None
    for first, now, entrant in zip(checksums, lineup.checksums, lineup.entrants, strict=True):
        if first != now and not entrant.is_live:
            raise InputError(
                f"The files of {entrant.label} changed as the run began, or differ on {platform.node()}. "
                "Measure a copy of them, named by its path."
            )
    return lineup


def _answer(work: Callable[[], Any]) -> bytes:
    """An error, or else None and the outcome."""
    answer: bytes
    try:
        answer = cloudpickle.dumps((None, work()))
    except InputError as error:
        answer = pickle.dumps((error, None))
    except Exception:  # as text, since not every exception can be pickled
        answer = pickle.dumps((RuntimeError(f"In a worker on {platform.node()}:\n{traceback.format_exc()}"), None))
    return answer


def outcome_in(answer: bytes) -> Any:
    error, outcome = pickle.loads(answer)
    if error is not None:
        raise error
    return outcome


def _stop_with_parent(parent: int) -> None:
    """A parent that is killed outright cannot tell its worker to stop."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)


def serve() -> None:
    """It reads from, and answers on, pipes that only its parent holds."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what agents print must not reach the answers
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_stop_with_parent, args=[os.getppid()], daemon=True).start()
    lineup: Lineup | None = None

    def handle(message: bytes) -> Any:
        nonlocal lineup
        if lineup is not None:
            return perform(lineup, pickle.loads(message))
        lineup = _load(message, stack)
        return None

    with suppress(KeyboardInterrupt, EOFError, BrokenPipeError), ExitStack() as stack:
        while True:
            pickle.dump(_answer(partial(handle, pickle.load(sys.stdin.buffer))), answers)
            answers.flush()
