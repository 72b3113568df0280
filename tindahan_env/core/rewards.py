"""What a finished episode pays, from its scores."""

import numpy as np

from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Floats, Ints

REWARDS = ("margin", "score", "win", "dense")


def scaled_margins(scores: Ints) -> Ints:
    """Margins times the number of opponents: whole numbers, whose sums are exact."""
    scaled: Ints = scores * scores.shape[-1] - scores.sum(axis=-1, keepdims=True)
    return scaled


def payoffs(scores: Ints, reward: str) -> Floats:
    """Each seat's total reward. Seats are the last axis."""
    if reward == "margin":
        return scaled_margins(scores) / np.float64(scores.shape[-1] - 1)
    if reward == "win":
        winners = scores == scores.max(axis=-1, keepdims=True)
        shares: Floats = winners / winners.sum(axis=-1, keepdims=True)
        return shares
    return scores.astype(np.float64)


def forfeit_payoff(setup: Setup, reward: str) -> float:
    """A total reward below any that legal play can give."""
    low, high = setup.deck_spec.score_range
    worst_case = np.array([low] + [high + 1] * (setup.players - 1)) * setup.deals
    return float(payoffs(worst_case, reward)[0]) - 1
