"""The random, greedy and heuristic bots. Each game's own part is the module of its name in this folder."""

import json
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np

from tindahan_env.agents.bots.loops import MoveValue, chooser
from tindahan_env.core.engine.primitives import State
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.view import View
from tindahan_env.support.types import Floats, Ints


@cache
def move_value_of(game: str, bot: str) -> MoveValue:
    found: MoveValue = getattr(import_module(f"{__package__}.{game}"), bot)
    return found


@cache
def tuned_weights(game: str, players: int) -> State:
    """The heuristic's weights, as one record."""
    table = json.loads(Path(__file__).with_name("weights.json").read_text())
    table = table[game][str(players)] if game in table else {"unused": 0.0}
    return np.array([tuple(table.values())], [(name, "f8") for name in table])


class Random:
    """Any legal move, uniformly."""

    name, is_slow = "random-v1", False

    def __init__(self, seed: int) -> None:
        self._key = stream(seed, "random")

    def act(self, view: View) -> Ints:
        return deals_of(view).random_moves(self._key)

    def policy(self, view: View) -> Floats:
        """float[rows, actions]: the chance that `act` makes each move."""
        legal = view.action_mask()
        chances: Floats = legal / legal.sum(axis=1, keepdims=True).clip(1)
        return chances

    def play_out_deals(self, deals: Deals) -> None:
        steps = deals.play_at_random(np.full(len(deals), self._key))
        if steps.any():
            idle = np.flatnonzero(steps < steps.max())  # move by move, the last step would have paid these nothing
            deals.advance(idle, idle)


class Greedy:
    """Takes the points that it can now."""

    is_slow = False
    name = "greedy-v1"
    _bot = "greedy"

    def __init__(self, seed: int) -> None:
        del seed  # it leaves nothing to chance

    def act(self, view: View) -> Ints:
        moves = np.empty(len(view), np.int64)
        chooser(move_value_of(view.game, self._bot))(
            deals_of(view).state, tuned_weights(view.game, view.num_players), moves
        )
        return moves


class Heuristic(Greedy):
    """Counts cards, and weighs what each move wins now against what it costs later."""

    name = "heuristic-v1"
    _bot = "heuristic"


class Coach(Greedy):
    """It guides early self-play. Its `act` names the move to avoid for the sake of a long plan, or -1 for none."""

    name = "coach"
    _bot = "move_to_avoid"

    @classmethod
    def knows(cls, game: str) -> bool:
        return hasattr(import_module(f"{__package__}.{game}"), cls._bot)
