"""The error for bad input, and how a user's value is quoted in one."""

import numpy as np


class InputError(ValueError):
    """Bad input. The command line prints the message alone and exits with 2."""


def brief(value: object, limit: int = 60) -> str:
    """A user's value, quoted and cut to fit in a message."""
    if isinstance(value, int) and value.bit_length() > 4000:  # Python refuses to print the longest
        return "a number of over a thousand digits"
    text = " ".join(repr(value.item() if isinstance(value, np.generic) else value).splitlines())
    return text if len(text) <= limit else text[: limit - 3] + "..."


class IllegalMove(InputError):
    """A move that the rules do not allow now."""
