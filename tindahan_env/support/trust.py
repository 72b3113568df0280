"""Whether a model file may import the user's class that it names. It may not, unless the user has said so."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_trusted = ContextVar("trust_code", default=False)


def trusts_code() -> bool:
    return _is_trusted.get()


@contextmanager
def trusting_code(is_trusted: bool) -> Iterator[None]:
    """If true, it covers every model that loads within this block, such as the one behind `search:model=...`."""
    token = _is_trusted.set(is_trusted or trusts_code())
    try:
        yield
    finally:
        _is_trusted.reset(token)
