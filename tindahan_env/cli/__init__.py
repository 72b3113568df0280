"""The `tindahan` command. Private: only the commands and their flags are public.

Each command imports what it needs when it runs, so that `--help` answers at once.
"""

import functools
import io
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from importlib import import_module

import typer

from tindahan_env.cli.memory import keep_freed_memory
from tindahan_env.cli.options import read_as_typed, with_trust
from tindahan_env.cli.output import Stopped, complain, notes_on
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import results_first
from tindahan_env.support.signals import STOP_SIGNALS
from tindahan_env.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
_CLOSED_PIPE = 141  # as a shell reports SIGPIPE
_COMMANDS = (
    "train experiment eval compare tournament check tune benchmark exploit play serve advise review replay study export"
)
_TRUST = {"replay": [], "advise": ["code"], "review": ["code"], "export": ["code"]}  # the others take both kinds


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Only a verdict may exit with 1 or 3. Left to typer, a closed pipe, an `EOFError` or a bot's `exit` would too."""

    @functools.wraps(command)
    def run(**given: object) -> None:
        status = 0
        with results_first():
            try:
                try:
                    command(**given)
                except typer.Exit as verdict:
                    status = verdict.exit_code
                print(end="", flush=True)  # a closed pipe shows only now
            except BrokenPipeError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
                status = _CLOSED_PIPE
            except (EOFError, SystemExit) as error:
                raise RuntimeError(f"{error!r} ended the command early") from error
        raise typer.Exit(status)

    read_as_typed(command)
    return run


for _name in _COMMANDS.split():
    _command = import_module(f"{__name__}.{_name}").command
    app.command(_name)(_guarded(with_trust(_command, _TRUST.get(_name, ["code", "pickle"]))))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tindahan-env {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version and exit."),
) -> None:
    """Train, measure and study players of the card games Tindahan and Bastos."""


def _leave(number: int, _: object) -> None:
    raise Stopped(number)


def _stop_again(lost: "sys.UnraisableHookArgs") -> None:
    """A signal that meets a finalizer, or one of the compiler's callbacks, is raised where Python must ignore it."""
    if isinstance(lost.exc_value, Stopped):
        threading.Timer(0.05, os.kill, [os.getpid(), *lost.exc_value.args]).start()
    else:
        sys.__unraisablehook__(lost)


def main() -> None:
    keep_freed_memory()
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _leave)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may have letters that the terminal lacks
    sys.unraisablehook = _stop_again
    warnings.showwarning = lambda message, *_: complain(f"warning: {message}")
    sys.path.append(os.getcwd())  # noqa: PTH109 (so that module:Name finds a bot here, as under `python -m`)
    try:
        app(prog_name="tindahan")
    except Stopped as stop:
        for note in notes_on(stop):
            complain(note)
        sys.exit(128 + stop.args[0])
    except InputError as error:
        complain("\n".join([f"error: {error}", *notes_on(error)]))
        sys.exit(2)
    except OSError as error:
        complain(f"error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        sys.exit(2)
    except MemoryError:
        complain("error: there is not enough memory. Ask for fewer deals at once.")
        sys.exit(2)
    except Exception:  # a defect of ours; Python's own status, 1, would pass for a verdict of `compare`
        traceback.print_exc()
        sys.exit(2)
