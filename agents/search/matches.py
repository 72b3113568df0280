"""The chance of winning a match from a standing."""

from dataclasses import replace

import numpy as np

from tindahan_env.agents.search.beliefs import Logits
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Floats, Ints

SAMPLE_DEALS = 256


def sample_scores(setup: Setup, logits_of: Logits) -> Ints:
    """int[deal, place]: the scores of some deals of self-play under these rules, by place from the first leader."""
    deals = Deals.dealt(replace(setup, match=False), stream(0, "match sample"), np.arange(SAMPLE_DEALS))
    while len(rows := deals.live()):
        moves, has_choice = deals.forced_moves(rows)
        moves[has_choice] = logits_of(deals, rows[has_choice]).argmax(axis=1)
        deals.advance(rows, moves)
    return deals.scores()


def win_chances(totals: Ints, deals_left: int, next_leader: int, sample: Ints) -> Floats:
    """float[rows, players]: each seat's expected share of the win, from int[rows, players] of points so far.

    The deals still to come are drawn from `sample`. Every row meets the same draws, so rows differ by no noise.
    """
    rng = np.random.default_rng(0)
    to_come = np.zeros_like(sample if deals_left else sample[:1])
    for later in range(deals_left):
        to_come += np.roll(rng.permutation(sample), next_leader + later, axis=1)
    standings, places = np.unique(totals - totals[:, :1], axis=0, return_inverse=True)
    chances: Floats = np.array([payoffs(standing + to_come, "win").mean(axis=0) for standing in standings])[places]
    return chances
