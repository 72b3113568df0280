"""Workers on a Ray cluster: the session, and an actor that holds each worker's process."""

import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import ray

# Ray has no public switches for what `on_loopback` and `_join` need. Check these names when its pin is raised.
from ray._private import node, ray_constants, services
from ray.exceptions import AuthenticationError, RayError

from tindahan_env.support.errors import InputError, brief
from tindahan_env.support.signals import uninterrupted
from tindahan_env.workers import process

ANSWER_SECONDS = 5.0  # for the cluster's head
PATIENCE = 20.0  # seconds without a CPU before the user is told, or without the head before the run ends
_HTTP2_HELLO = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
_QUIET: dict[str, Any] = {"logging_level": "ERROR", "log_to_driver": False}


@contextmanager
def on_loopback() -> Iterator[None]:
    """A Ray node that starts in this block listens on the loopback address alone, and calls no other.

    Ray has no public switch for either. It finds its own address by a route to a public DNS server. And even with the
    dashboard and usage statistics off, it starts an API server that asks the clouds' metadata addresses where it is.
    """
    settings = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        patch.dict(os.environ, settings),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(node.Node, "start_api_server"),
    ):
        yield


def _start(cpus: int | None) -> None:
    no_accelerators: dict[str, Any] = {"num_gpus": 0, "resources": {"TPU": 0}}  # a TPU's are cloud metadata too
    with (
        uninterrupted(),
        on_loopback(),
        patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)),
        patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),  # it would copy the working directory
    ):
        ray.init("local", num_cpus=cpus, include_dashboard=False, **no_accelerators, **_QUIET)


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"Cannot read the Ray address {brief(address)}. Give the head node's HOST:PORT, auto or local.")


def _check_head(address: str) -> None:
    """Ray itself goes on trying for minutes. A head speaks gRPC, whose first answer is a frame of type 4."""
    head = _host_and_port(address)
    try:
        with socket.create_connection(head, ANSWER_SECONDS) as line:
            line.sendall(_HTTP2_HELLO)
            if os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true") or line.recv(9)[3:4] == b"\4":
                return
            reason = "something else does"
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).lower()
    raise InputError(f"No Ray cluster answers at {address}: {reason}. Give the address that `ray start --head` prints.")


def _join(address: str) -> None:
    if address == "auto":
        try:
            address = services.get_ray_address_from_environment(address, None)
        except ConnectionError:
            raise InputError("No Ray cluster runs on this machine. Start one, or use --ray local.") from None
    _check_head(address)
    with ExitStack() as stack:
        stack.enter_context(uninterrupted([signal.SIGTERM]))  # Ray puts in a handler of its own
        stack.enter_context(patch.object(ray_constants, "NUM_REDIS_GET_RETRIES", 2))
        stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))  # so 127.0.0.1 stays as typed
        try:
            ray.init(address, **_QUIET)
        except AuthenticationError:
            raise InputError(f"The Ray cluster at {address} wants its token. Set RAY_AUTH_TOKEN to it.") from None
        except (ConnectionError, RuntimeError) as error:
            reason = str(error.__cause__ or error).strip().splitlines()[0].partition(". ")[0].rstrip(".:")
            raise InputError(
                f"Cannot join the Ray cluster at {address} ({reason}). "
                "Run this on one of its nodes, with the same versions of Ray and Python."
            ) from None


def _leave() -> None:
    with uninterrupted():
        ray.shutdown(wait_for_processes=True)


class Session:
    """An open connection. It has `count` workers: as many as asked for if that is above 1, or else one a CPU."""

    def __init__(self, workers: int) -> None:
        self.count = workers if workers > 1 else int(ray.cluster_resources().get("CPU", 0))
        if not self.count:
            raise InputError("The Ray cluster has no CPUs. Add a node, or ask its autoscaler for some with --workers.")
        self._head: str = ray.get_runtime_context().gcs_address
        self._is_watched = self._head_answers()  # a caller's Ray Client session has no line to it
        self._asked, self._silence = time.monotonic(), 0.0
        self.is_lost = False

    def _head_answers(self) -> bool:
        with suppress(InputError):
            _check_head(self._head)
            return True
        return False

    def check(self) -> None:
        """Call this often. After a minute without its head, Ray ends this process with no chance to save."""
        if self._is_watched and time.monotonic() - (asked := self._asked) > ANSWER_SECONDS:
            is_there, self._asked = self._head_answers(), time.monotonic()
            self._silence = 0 if is_there else self._silence + min(self._asked - asked, 2 * ANSWER_SECONDS)
            if self._silence > PATIENCE:
                self.is_lost = True
                raise InputError(f"The Ray cluster at {self._head} stopped answering. Start it again.")

    def worker(self, notify: Callable[[str], None]) -> "RemoteProcess":
        return RemoteProcess(self, notify)


@contextmanager
def session(address: str, workers: int) -> Iterator[Session]:
    """A session that the caller has open is used, whatever the address, and left open."""
    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(_leave)
            if address == "local":
                _start(workers if workers > 1 else None)
            else:
                _join(address)
        yield Session(workers)


@cache
def _actor_class() -> Any:
    pickler: Any = ray.cloudpickle
    pickler.register_pickle_by_value(process)
    return ray.remote(process.Process).options(num_cpus=1, max_concurrency=2)  # a second call can end it in mid-task


class RemoteProcess:
    """A `Process` on whichever node has a free CPU."""

    def __init__(self, connection: Session, notify: Callable[[str], None]) -> None:
        self._actor, self._connection, self._notify = _actor_class().remote(), connection, notify
        self._is_placed = False
        self._ending: list[Any] | None = None

    def _get(self, pending: Any) -> Any:
        """It wakes often, since no thread may still be inside Ray when the session closes."""
        started = time.monotonic()
        while not ray.wait([pending], timeout=0.2)[0]:
            if self._ending is not None:
                raise RayError
            if not self._is_placed and time.monotonic() - started > PATIENCE:
                self._notify("A worker is waiting for a free CPU on the Ray cluster.")
        return ray.get(pending)

    def ask(self, message: bytes) -> bytes | str:
        try:
            if not self._is_placed:
                self._get(self._actor.__ray_ready__.remote())
                self._is_placed = True
            answer: bytes | str = self._get(self._actor.ask.remote(message))
        except RayError as error:
            return f"Ray lost a worker ({type(error).__name__})"
        return answer

    def interrupt(self) -> None:
        self._ending = [self._actor.end.remote()] if self._is_placed else []

    def stop(self) -> None:
        if self._ending:
            ray.wait(self._ending, timeout=10)
        if not self._connection.is_lost:
            ray.kill(self._actor)
