"""What each past move says of its seat's hand: a regression of the move's log-odds on the holding in each fruit."""

import numpy as np
from scipy.special import logit

from tindahan_env.core.cardplay.cards import FRUITS, RANKS, unpack
from tindahan_env.support.types import Floats, Ints

HOLDINGS = 2**RANKS  # the sets of one fruit's cards
_NOISE = 0.8  # a variance. Each trait's effect has a prior variance of 1, so a trait's size says how much it may matter
_SUREST = 0.995  # a forced move counts as this likely
_PROBIT = np.pi / 8  # by which a variance in the log-odds flattens the mean chance


def _traits() -> Floats:
    """float[holding, trait]: its cards, how high and low it reaches, its length, if it is short, and a constant."""
    cards = unpack(np.arange(HOLDINGS), RANKS)
    lengths, reaches = cards.sum(axis=1), (cards[:, ::way].cumsum(axis=1) > 0 for way in (1, -1))
    return np.column_stack([0.7 * cards, *reaches, lengths, 1.5 * (lengths[:, None] <= range(3)), np.full(HOLDINGS, 4)])


_TRAITS = _traits()


def fitted(hands: Ints, movers: Ints, chances: Floats) -> Floats:
    """float[manner, move, fruit, trait], by ridge regression of `chances`, which is float[manner, move, world].

    Each move's effects shrink by how badly they foretell a world that is left out of the fit.
    """
    manners, moves, worlds = chances.shape
    effects = np.empty((manners, moves, FRUITS * _TRAITS.shape[1]), np.float32)
    log_odds = logit(np.minimum(chances, _SUREST))
    for seat in set(movers.tolist()):
        traits = _TRAITS[hands[:, seat, None] >> RANKS * np.arange(FRUITS) & HOLDINGS - 1].reshape(worlds, -1)
        inverse = np.linalg.inv(traits @ traits.T + _NOISE * np.eye(worlds))
        duals = log_odds[:, movers == seat] @ inverse
        variances = np.square(duals / inverse.diagonal()).mean(axis=2, keepdims=True)
        effects[:, movers == seat] = duals / np.sqrt(1 + _PROBIT * variances) @ traits
    return effects.reshape(manners, moves, FRUITS, -1)


def by_holding(effects: Floats, cards: int) -> Floats:
    """float[fruit, holding, model, move]: each holding's part of the log-odds. Only those within `cards` are filled."""
    table = np.empty((FRUITS, HOLDINGS, len(effects) * effects.shape[1]), np.float32)
    for fruit, own in enumerate(table):
        holdings = np.flatnonzero(np.arange(HOLDINGS) & ~(cards >> RANKS * fruit) == 0)
        own[holdings] = _TRAITS[holdings] @ effects[:, :, fruit].reshape(-1, _TRAITS.shape[1]).T
    return table.reshape(FRUITS, HOLDINGS, *effects.shape[:2])
