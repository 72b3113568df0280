"""Compile a loop with numba, and keep the machine code on disk between runs."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

_CORE = Path(__file__).resolve().parents[1]
_BOUNDS_CHECKED = vars(numba.config)["BOUNDSCHECK"]


@cache
def _digest(*folders: Path) -> str:
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def compile_loop(loop: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Compile `loop`, which may call anything in `core` or in its own folder. `name` must be its own.

    numba's cache notices edits only in the file of the loop itself, and ignores NUMBA_BOUNDSCHECK. So the name, which
    it gives to the cache files, carries that setting and a digest of all the sources that the loop can reach.
    """
    folders = {_CORE, Path(loop.__code__.co_filename).resolve().parent}
    loop.__qualname__ = f"{name}_{_digest(*sorted(folders))}{'_checked' if _BOUNDS_CHECKED else ''}"
    compiled: Callable[..., Any]
    try:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(loop)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        compiled = numba.njit(nogil=True, error_model="numpy")(loop)
    return compiled
