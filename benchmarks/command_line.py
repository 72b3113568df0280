"""What the scripts in this folder share of their command lines."""

import argparse
import sys
from contextlib import contextmanager

from tindahan_env.core.games import GAMES
from tindahan_env.support.errors import InputError


def game_parser(description):
    """A parser whose first argument is the game."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("game", choices=GAMES)
    return parser


@contextmanager
def refusing_bad_input():
    """End with the message of an `InputError`, and no traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(str(error))
