"""The random, greedy and heuristic bots. Each game's own part is the module of its name in this folder."""

import json
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np

from tindahan_env.agents._bots.loops import Appraisal, chooser
from tindahan_env.core.cards import NONE
from tindahan_env.core.chance import below, derive, stream
from tindahan_env.core.checks import Ints
from tindahan_env.core.jit import compile_loop
from tindahan_env.core.primitives import Deal, State, count_bits
from tindahan_env.core.view import View


@cache
def appraisal(game: str, bot: str) -> Appraisal:
    found: Appraisal = getattr(import_module(f"{__package__}.{game}"), bot)
    return found


@cache
def tuned_weights(game: str, players: int) -> State:
    """The heuristic's weights, as one record. benchmarks/tune_heuristic.py finds them."""
    table = json.loads(Path(__file__).with_name("weights.json").read_text())[game][str(players)]
    return np.array([tuple(table.values())], [(name, "f8") for name in table])


@cache
def _random_chooser(game: str) -> Callable[[State, int, Ints], None]:
    def choose(state: State, key: int, moves: Ints) -> None:
        for row in range(len(state)):
            deal: Deal = state[row]
            skip, move = below(derive(key, deal.chance), count_bits(deal.legal)), 0
            for halving in range(6):  # the last move with at most `skip` legal ones before it
                span = 32 >> halving
                move += span * (count_bits(deal.legal & ~(-1 << (move + span))) <= skip)
            moves[row] = move if deal.legal else NONE

    return compile_loop(choose, f"choose_{game}_random")


class Random:
    """Any legal move, uniformly."""

    name = "random-v1"

    def __init__(self, seed: int) -> None:
        self._key = stream(seed, "random")

    def act(self, view: View) -> Ints:
        moves = np.empty(len(view), np.int64)
        _random_chooser(view.game)(view._state, self._key, moves)
        return moves


class Greedy:
    """Takes the points that it can now."""

    name = "greedy-v1"
    _bot = "greedy"

    def __init__(self, seed: int) -> None:
        del seed  # it leaves nothing to chance

    def act(self, view: View) -> Ints:
        moves = np.empty(len(view), np.int64)
        chooser(appraisal(view.game, self._bot))(view._state, tuned_weights(view.game, view.num_players), moves)
        return moves


class Heuristic(Greedy):
    """Counts cards, and weighs what each move wins now against what it costs later."""

    name = "heuristic-v1"
    _bot = "heuristic"


class Coach(Greedy):
    """Not a player: where there is a choice, it names the move that would spoil a long plan, or -1."""

    name = "coach"
    _bot = "spoiler"

    @classmethod
    def knows(cls, game: str) -> bool:
        return hasattr(import_module(f"{__package__}.{game}"), cls._bot)
