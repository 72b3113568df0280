"""The games' names, and what a part of the package keeps for each game. Finding them imports no rules."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

from tindahan_env.support import defaults

_FOUND = [folder.name for folder in iter_modules([str(Path(__file__).parents[1] / "core" / "games")])]
GAME_NAMES = tuple(sorted(_FOUND, key=lambda name: name != defaults.GAME))  # the default first
GAME_HELP = f"The game: {' or '.join(GAME_NAMES)}."


def modules_by_game(package: str | None) -> dict[str, ModuleType]:
    """The modules of `package` that are named after a game. A game that has nothing to tell it has none."""
    return {name: import_module(f"{package}.{name}") for name in GAME_NAMES if find_spec(f"{package}.{name}")}
