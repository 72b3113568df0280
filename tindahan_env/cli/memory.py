"""Keep freed memory for the next use.

glibc hands large blocks back to the system at once, and then faults each page in again. A network frees and takes such
blocks all the time. This is a setting of the whole process, so only the command line makes it.
"""

import ctypes
import os
import platform
import sys

# By the name that glibc reads at start-up: the number that `mallopt` takes, and the bytes.
_THRESHOLDS = {"MALLOC_TRIM_THRESHOLD_": (-1, 1 << 30), "MALLOC_MMAP_THRESHOLD_": (-3, 1 << 25)}


def keep_freed_memory() -> None:
    """Here and in the processes started from here, unless the user has chosen otherwise."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc" and not _THRESHOLDS.keys() & os.environ.keys():
        for name, (number, size) in _THRESHOLDS.items():
            if ctypes.CDLL(None).mallopt(number, size):
                os.environ[name] = str(size)
