"""The chance of winning a match from a standing."""

import numpy as np

from tindahan_env.agents.neural.model import Model
from tindahan_env.agents.search.kinds import NetworkKind, measured_once
from tindahan_env.agents.search.playouts import play_on
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Floats, Ints

SAMPLE_DEALS = 256


@measured_once
def sample_scores(model: Model, setup: Setup) -> Ints:
    """int[deal, place]: the scores of some deals of self-play under these rules, by place from the first leader."""
    deals = Deals.dealt(setup, stream(0, "match sample"), np.arange(SAMPLE_DEALS))
    seating = np.zeros((SAMPLE_DEALS, setup.players), np.int64)
    play_on([NetworkKind(model)], seating, deals, seating[:, 0], np.full(SAMPLE_DEALS, np.inf), to_end=True)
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
