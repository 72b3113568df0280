"""What the user allows a data file to run. It is nothing, unless they have said so."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

from tindahan_env.support.errors import InputError


class Untrusted(InputError):
    """Going on would run code that the user has not asked for."""


class Trust(NamedTuple):
    code: bool = False  # a file may name a class to import, or a program to start
    pickle: bool = False  # a Stable-Baselines3 `.zip` may be unpickled

    @property
    def flags(self) -> list[str]:
        return [f"--trust-{kind}" for kind, is_given in self._asdict().items() if is_given]


_given = ContextVar("trust", default=Trust())  # noqa: B039 (it cannot change)


def current_trust() -> Trust:
    """Send this along to a thread or a process, and call `trusting(*trust)` there."""
    return _given.get()


@contextmanager
def trusting(code: object = False, pickle: object = False) -> Iterator[None]:
    """Add to the trust for all that loads within this block. Only `True` trusts."""
    before = current_trust()
    token = _given.set(Trust(before.code or code is True, before.pickle or pickle is True))
    try:
        yield
    finally:
        _given.reset(token)


def require_trust(kind: Literal["code", "pickle"], reason: str) -> None:
    """The one check. `reason` is a sentence that says what would run."""
    if not getattr(current_trust(), kind):
        raise Untrusted(f"{reason} If you trust its source, pass --trust-{kind} (in Python, trust_{kind}=True).")
