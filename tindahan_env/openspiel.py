"""Importing this registers `tindahan` and `bastos` with OpenSpiel. `Ismcts` seats OpenSpiel's own bot in the arena."""

# ruff: noqa: E402 (a missing extra must be named before it is imported)
from tindahan_env.core.rows import deals_of
from tindahan_env.support.extras import require

require("openspiel", "pyspiel")

from collections.abc import Iterator
from typing import Any

import numpy as np
from open_spiel.python.algorithms.ismcts import ISMCTSBot

from tindahan_env.core.cardplay.cards import NONE
from tindahan_env.core.engine.rng import derive, stream
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.view import View
from tindahan_env.envs.openspiel import game as openspiel_game
from tindahan_env.support import limits
from tindahan_env.support.types import Floats, Ints
from tindahan_env.support.validation import real_number, whole_number

__all__ = ["Ismcts"]


class _RandomRollouts:
    """What OpenSpiel's `RandomRolloutEvaluator` does, in compiled code, so that the bot's time goes to its search."""

    def __init__(self, rollouts: int, key: int) -> None:
        self._copies, self._keys = np.zeros(rollouts, np.int64), key + np.arange(rollouts)

    def prior(self, state: Any) -> list[tuple[int, float]]:
        moves = state.legal_actions()
        return [(move, 1 / len(moves)) for move in moves]

    def evaluate(self, state: Any) -> Floats:
        deals = state.in_play().deals.take(self._copies)
        self._keys += len(deals)
        deals.play_at_random(self._keys)
        return payoffs(deals.scores().sum(axis=0), "margin") / len(deals)


class Ismcts:
    """OpenSpiel's information-set Monte Carlo tree search, with random rollouts. It plays its most visited move.

    Each of the `simulations` takes a new world, and ends in `rollouts` games. `uct_c`, in points, weighs exploration.
    """

    def __init__(self, seed: int = 0, simulations: int = 250, rollouts: int = 16, uct_c: float = 4.0) -> None:
        self._key = stream(whole_number("seed", seed, 0), "ismcts")
        self._simulations = whole_number("simulations", simulations, 2, limits.SIMULATIONS)
        self._rollouts = whole_number("rollouts", rollouts, 1, limits.WORLDS)
        self._uct_c = real_number("uct_c", uct_c, 0)
        self.name = f"ismcts:simulations={self._simulations},rollouts={self._rollouts},uct_c={self._uct_c:g}"

    def act(self, view: View) -> Ints:
        game, mask = (
            openspiel_game.load(view.game, openspiel_game.parameters_of(deals_of(view).setup)),
            view.action_mask(),
        )
        moves = np.where(view.done, NONE, mask.argmax(axis=1))
        for row in np.flatnonzero(mask.sum(axis=1) > 1):
            moves[row] = self._search(game, view[[row]])
        return moves

    def _search(self, game: Any, view: View) -> int:
        key = int(derive(view.keys, self._key)[0]) % 2**62
        rng = np.random.default_rng(key)
        evaluator, chance = _RandomRollouts(self._rollouts, key), np.random.RandomState(rng.integers(2**32))
        bot = ISMCTSBot(game, evaluator, self._uct_c, self._simulations, random_state=chance)
        worlds = _worlds(game, view, rng)
        bot.set_resampler(lambda *_: next(worlds))
        return int(bot.step(next(worlds)))


def _worlds(game: Any, view: View, rng: np.random.Generator) -> Iterator[openspiel_game.SpielState]:
    """As `resample_from_infostate`, but drawn many at a time, and without replaying each one's history."""
    while True:
        worlds = deals_of(view.sample_worlds(128, rng)).narrowed(view.action_mask())  # as `agents.restrict` may have
        worlds.end_with_this_deal()
        for row in range(len(worlds)):
            yield openspiel_game.SpielState(game, worlds.take([row]))
