"""Intervals and ratings. The independent unit is always a deal, or in match play a match."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from tindahan_env.support.types import Floats, Ints

Z95 = float(ndtri(0.975))  # standard errors to each side, in a 95% interval
_FEWEST_DIFFERING = 20  # deals, for Student's interval to hold


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def interval(self) -> list[float]:
        return [self.low, self.high]


def _around(mean: float, error: float, units: int) -> Estimate:
    half = float(stdtrit(units - 1, 0.975)) * error
    return Estimate(mean, mean - half, mean + half)


def _differences(values: Floats) -> Floats:
    """From the commonest value, of the values that are not that."""
    found, counts = np.unique(rounded := values.round(9), return_counts=True)
    differences: Floats = rounded[rounded != found[counts.argmax()]] - found[counts.argmax()]
    return differences


def differing(values: Floats) -> int:
    return len(_differences(values))


def few_differ(values: Floats) -> bool:
    """Whether most values are one and the same, and the rest are too few to show the spread."""
    return differing(values) < min(_FEWEST_DIFFERING, len(values) / 2)


def estimate(values: Floats, usual_difference: float = 0.0) -> Estimate:
    """The mean, with Student's 95% interval.

    If `few_differ`, that is too narrow. Given a `usual_difference`, the variance then counts two imaginary values that
    differ by so much, or by as much as the real ones do, in the manner of Agresti and Coull.
    """
    deviation = float(values.std(ddof=1))
    if usual_difference and few_differ(values):
        squares = _differences(values) ** 2
        imagined = 2 * max(usual_difference**2, float(squares.sum()) / max(len(squares), 1))
        deviation = math.sqrt(deviation**2 + imagined / (len(values) - 1))
    return _around(float(values.mean()), deviation / math.sqrt(len(values)), len(values))


def as_share(found: Estimate, units: int) -> Estimate:
    """Near 0 or 1, a share's interval is widened to the Clopper-Pearson interval for no success or no failure."""
    never_failing = 0.025 ** (1 / units)
    widened = found.mean, min(found.low, never_failing), max(found.high, 1 - never_failing)
    return Estimate(*(min(max(figure, 0.0), 1.0) for figure in widened))


def share_estimate(shares: Floats, usual_difference: float = 0.0) -> Estimate:
    """Where nearly all the shares are 0, or 1, `as_share` has already made room for what was not seen."""
    return as_share(estimate(shares, usual_difference if 0 < np.median(shares) < 1 else 0), len(shares))


@dataclass(frozen=True)
class LeastSquares:
    """The sums behind a linear fit whose errors are clustered by deal. Those of different deals add.

    A mean, and a ratio of sums, are fits of one term.
    """

    sums: Floats  # of each deal's moments and then its Gram matrix, flat
    products: Floats  # of the outer product of that with itself
    deals: int

    @classmethod
    def of(cls, grams: Floats, moments: Floats) -> "LeastSquares":
        """From [deal, term, term] and [deal, term]."""
        flat = np.column_stack([moments, grams.reshape(len(moments), moments.shape[1] ** 2)])
        return cls(flat.sum(axis=0), np.einsum("da,db->ab", flat, flat), len(flat))

    def __add__(self, other: "LeastSquares") -> "LeastSquares":
        return LeastSquares(self.sums + other.sums, self.products + other.products, self.deals + other.deals)

    def estimates(self) -> list[Estimate]:
        terms = math.isqrt(len(self.sums))
        inverse = np.linalg.pinv(self.sums[terms:].reshape(terms, terms), rcond=1e-9, hermitian=True)
        fitted = inverse @ self.sums[:terms]
        influence = inverse @ np.hstack([np.eye(terms), -np.kron(np.eye(terms), fitted)])  # of a deal, from its sums
        variances = np.diag(influence @ self.products @ influence.T).clip(0) * self.deals / (self.deals - 1)
        return [_around(float(term), math.sqrt(var), self.deals) for term, var in zip(fitted, variances, strict=True)]


def ratings(seating: Ints, margins: Floats, agents: int) -> list[Estimate]:
    """Fit `margin = own rating - mean of the others' ratings` to [deal, table, seat], with ratings that sum to 0.

    The tables of one deal share their cards, so the errors are clustered by deal.
    """
    deals, _, players = seating.shape
    places = (np.arange(deals)[:, None, None] * agents + seating).ravel()

    def over_others(values: Floats) -> Floats:
        ahead: Floats = (values * players - values.sum(axis=2, keepdims=True)) / (players - 1)
        return ahead

    def moments(values: Floats) -> Floats:
        """[deal, agent]: the design matrix, transposed, times these. The matrix itself would be too large to make."""
        return np.asarray(np.bincount(places, over_others(values).ravel(), deals * agents), float).reshape(deals, -1)

    seats = seating.reshape(-1, players).astype(np.int64)
    met = sum(np.bincount((seat[:, None] * agents + seats).ravel(), minlength=agents**2) for seat in seats.T)
    gram = players * np.diag(np.bincount(seats.ravel(), minlength=agents)) - np.reshape(met, (agents, agents))
    inverse = np.linalg.pinv(gram * players / (players - 1) ** 2, rcond=1e-9, hermitian=True)
    fitted = inverse @ moments(margins).sum(axis=0)
    influence = moments(margins - over_others(fitted[seating])) @ inverse
    errors = np.sqrt((influence**2).sum(axis=0) * deals / (deals - 1))
    return [_around(float(rating), float(error), deals) for rating, error in zip(fitted, errors, strict=True)]


def ranked_pairs(leads: Ints) -> list[int]:
    """An order, best first, from each one's lead over each other one: Tideman's ranked pairs.

    The leads are accepted from the largest down, but for any that would close a circle. So neither a copy of an agent
    nor an agent that loses to all can change the order of the rest. Of two that tie, the earlier comes first.
    """
    is_above = np.eye(len(leads), dtype=bool)  # directly or through others
    for winner, loser in sorted(np.argwhere(leads >= 0).tolist(), key=lambda pair: -leads[pair[0], pair[1]]):
        if not is_above[loser, winner] and not is_above[winner, loser]:
            is_above |= np.outer(is_above[:, winner], is_above[loser])
    order: list[int] = np.argsort(-is_above.sum(axis=1), kind="stable").tolist()
    return order
