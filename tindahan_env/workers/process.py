"""A worker's process, as its parent holds it. On a cluster, that parent is a Ray actor made of this class.

It is a plain subprocess. Unlike multiprocessing's, it needs no main guard in a user's script, and it ends its own
`exec:` bots when it is told to stop. This module is sent whole to the nodes, so it imports nothing of ours.
"""

import os
import pickle
import platform
import subprocess
import sys
from contextlib import suppress
from typing import Any

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# The search path comes first, since it may be what finds this package.
_START = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {} import serve; serve()"


class Process:
    def __init__(self, module: str = "tindahan_env.workers.worker_loop") -> None:
        pipe, environment = subprocess.PIPE, os.environ | _ONE_THREAD
        command = [sys.executable, "-P", "-c", _START.format(module)]
        self._child: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)
        self._unsent = pickle.dumps(sys.path)

    def ask(self, message: bytes) -> bytes | str:
        self.send(message)
        return self.answer()

    def send(self, message: bytes) -> None:
        with suppress(OSError, ValueError):  # its end shows in `answer`
            self._child.stdin.write(self._unsent + pickle.dumps(message))
            self._child.stdin.flush()
            self._unsent = b""

    def answer(self) -> bytes | str:
        """The answer, or in words how the process ended."""
        try:
            return bytes(pickle.load(self._child.stdout))
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return f"A worker on {platform.node()} ended with status {self._child.wait()}"

    def interrupt(self) -> None:
        self._child.terminate()

    def stop(self) -> None:
        """Follows `interrupt`."""
        try:
            self._child.wait(5)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        for pipe in (self._child.stdin, self._child.stdout):
            with suppress(OSError):
                pipe.close()

    def end(self) -> None:
        self.interrupt()
        self.stop()
