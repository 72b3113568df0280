"""Try every legal move in sampled worlds, and let the heuristic play each out."""

import numpy as np

from tindahan_env.agents.bots.loops import finisher
from tindahan_env.agents.bots.rule_bots import Heuristic, move_value_of, tuned_weights
from tindahan_env.core.engine.rng import derive, stream
from tindahan_env.core.rewards import scaled_margins
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.support import limits
from tindahan_env.support.types import Ints
from tindahan_env.support.validation import whole_number

_PLAYOUTS_AT_ONCE = 8192  # bounds memory
_CAUTION = 0.5  # standard errors


class MonteCarlo:
    def __init__(self, seed: int, worlds: int = 32) -> None:
        self._worlds = whole_number("worlds", worlds, 1, limits.WORLDS)
        self._key = stream(seed, "montecarlo")
        self._heuristic = Heuristic(seed)
        self.name = f"montecarlo-v1:worlds={self._worlds}"

    def act(self, view: View) -> Ints:
        moves = self._heuristic.act(view)
        open_rows = np.flatnonzero(view.action_mask().sum(axis=1) > 1)
        at_once = max(1, _PLAYOUTS_AT_ONCE // (8 * self._worlds))
        for start in range(0, len(open_rows), at_once):
            rows = open_rows[start : start + at_once]
            moves[rows] = self._improve(view[rows], moves[rows])
        return moves

    def _improve(self, view: View, habits: Ints) -> Ints:
        """Leave the heuristic's move only for one that beats it by more than the noise explains."""
        count, mask = self._worlds, view.action_mask()
        rows, moves = np.nonzero(mask)
        worlds = deals_of(view).worlds(count, derive(view.keys, self._key))
        tries = worlds.take((rows[:, None] * count + np.arange(count)).ravel())
        tries.advance_in_deal(tries.all_rows, np.repeat(moves, count))  # in a match, look no further than this deal
        weights = np.broadcast_to(tuned_weights(view.game, view.num_players), (len(tries), view.num_players))
        tries.play_by(finisher(move_value_of(view.game, "heuristic")), weights)

        margins = np.zeros((*mask.shape, count), np.int64)
        own = scaled_margins(tries.scores())[tries.all_rows, np.repeat(view.seat[rows], count)]
        margins[rows, moves] = own.reshape(-1, count)
        gains = margins[rows, moves] - margins[rows, habits[rows]]
        total, squares = gains.sum(axis=1), (gains * gains).sum(axis=1)  # whole numbers, so the same on any machine
        error = np.sqrt((squares * count - total * total) / count)
        values = np.full(mask.shape, -np.inf)
        values[rows, moves] = total - _CAUTION * error
        return np.where(values.max(axis=1) > 0, values.argmax(axis=1), habits)
