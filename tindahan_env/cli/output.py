"""Standard error for messages and progress, standard output for results. Users' text is never read as markup."""

import ctypes
import os
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress


class Stopped(BaseException):
    """Ctrl-C or another signal, raised so that files are saved and child processes are ended on the way out."""


def printable(text: str) -> str:
    """Without the control characters that could drive a terminal; line breaks stay."""
    return "".join(
        ascii(letter)[1:-1] if letter not in "\n\t" and unicodedata.category(letter) in ("Cc", "Cf", "Cs") else letter
        for letter in text
    )


def complain(message: str) -> None:
    with suppress(OSError):  # there is nowhere else to say it
        print(printable(message), file=sys.stderr)


def notes_on(error: BaseException) -> list[str]:
    return getattr(error, "__notes__", [])


def _flush_output() -> None:
    """Python's buffer and, for a bot with compiled parts, the C library's."""
    if sys.__stdout__:
        sys.__stdout__.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)


@contextmanager
def _output_kept_clear() -> Iterator[None]:
    """Send to standard error whatever is printed, or written to descriptor 1 here or by a child process."""
    _flush_output()
    output = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        with suppress(OSError):
            _flush_output()
        os.dup2(output, 1)
        os.close(output)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Gives a function of the fraction done and a note. Meanwhile, what agents print goes to standard error.

    Without a terminal, the bar is printed as a line every ten seconds.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console, printed = Console(stderr=True), time.monotonic()
    columns = TextColumn(title), BarColumn(24), TaskProgressColumn(), TimeElapsedColumn()
    note_column = TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, note_column, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("starting (the first run compiles for a while)", total=1)

    def show(fraction: float, note: str) -> None:
        nonlocal printed
        bar.update(task, completed=fraction, description=printable(note))
        if not console.is_terminal and time.monotonic() - printed >= 10:
            printed = time.monotonic()
            complain(f"{title} [{'#' * int(20 * fraction):<20}] {fraction:4.0%} {note}")

    with _output_kept_clear():
        if console.is_terminal:
            with bar:
                yield show
        else:
            yield show
