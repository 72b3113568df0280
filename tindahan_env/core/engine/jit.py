"""Compile a loop with numba, and keep the machine code on disk between runs."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features

from tindahan_env.support.errors import InputError

_CORE = Path(__file__).resolve().parents[1]
_BOUNDS_CHECKED = vars(numba.config)["BOUNDSCHECK"]


@cache
def _digest(*folders: Path) -> str:
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


@cache
def _processor() -> str:
    return hashlib.sha256(f"{llvm.get_host_cpu_name()} {get_host_cpu_features()}".encode()).hexdigest()[:8]


class _ForgivingCache(FunctionCache):
    """numba's own raises for ever once one of its files is cut short, and when the disk is full."""

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)  # type: ignore[no-untyped-call]
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # it reads the index first
            super().save_overload(signature, compiled)  # type: ignore[no-untyped-call]


def compile_loop(loop: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Compile `loop`, which may call anything in `core` or in its own folder. `name` must be its own.

    numba's cache notices edits only in the file of the loop itself, and ignores NUMBA_BOUNDSCHECK. Two machines that
    share a disk can also take the same number for their files. So the name, which it gives to the cache files, carries
    a digest of all the sources that the loop can reach, the processor and that setting.
    """
    if vars(numba.config)["DISABLE_JIT"]:
        raise InputError(
            "NUMBA_DISABLE_JIT is set, and this loop runs only when compiled. Unset it. "
            'To step through the rules in a debugger, use Batch(backend="numpy").'
        )
    folders = {_CORE, Path(loop.__code__.co_filename).resolve().parent}
    loop.__qualname__ = f"{name}_{_digest(*sorted(folders))}_{_processor()}{'_checked' if _BOUNDS_CHECKED else ''}"
    compiled: Callable[..., Any] = numba.njit(nogil=True, error_model="numpy")(loop)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
        # This is where `cache=True` would put numba's own.
        vars(compiled)["_cache"] = _ForgivingCache(loop)  # type: ignore[no-untyped-call]
    return compiled
