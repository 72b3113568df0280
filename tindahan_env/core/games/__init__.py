"""The games, by name."""

from typing import Any

import numpy as np

from tindahan_env.core.cardplay.game import Game
from tindahan_env.support import defaults
from tindahan_env.support.games import modules_by_game
from tindahan_env.support.validation import one_of

GAMES: dict[str, Game] = {name: module.GAME for name, module in modules_by_game(__name__).items()}


def game_named(name: object) -> Game:
    return GAMES[one_of("game", name, GAMES)]


def game_with(state_type: np.dtype[Any]) -> Game:
    return next(game for game in GAMES.values() if game.state_type.names == state_type.names)


def observation_layout(game: str = defaults.GAME) -> dict[str, slice]:
    """The name of each part of an observation, and its slice."""
    return game_named(game).layout.slices()
