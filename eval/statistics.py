"""Intervals and ratings. The independent unit is always a deal, or in match play a match."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from tindahan_env.support.types import Floats, Ints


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


def estimate(values: Floats) -> Estimate:
    """The mean, with Student's 95% interval."""
    return _around(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values)), len(values))


def as_share(found: Estimate, units: int) -> Estimate:
    """Near 0 or 1, a share's interval is widened to the Clopper-Pearson interval for no success or no failure."""
    never_failing = 0.025 ** (1 / units)
    widened = found.mean, min(found.low, never_failing), max(found.high, 1 - never_failing)
    return Estimate(*(min(max(figure, 0.0), 1.0) for figure in widened))


def share_estimate(shares: Floats) -> Estimate:
    return as_share(estimate(shares), len(shares))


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
    grams, moments = np.empty((deals, agents, agents)), np.empty((deals, agents))
    for start in range(0, deals, 256):  # bounds memory
        some = slice(start, start + 256)
        seated = np.eye(agents)[seating[some]]
        design = (seated * players - seated.sum(axis=2, keepdims=True)) / (players - 1)
        grams[some] = np.einsum("dtsa,dtsb->dab", design, design)
        moments[some] = np.einsum("dtsa,dts->da", design, margins[some])
    inverse = np.linalg.pinv(grams.sum(axis=0), rcond=1e-9, hermitian=True)
    fitted = inverse @ moments.sum(axis=0)
    influence = (moments - grams @ fitted) @ inverse
    errors = np.sqrt((influence**2).sum(axis=0) * deals / (deals - 1))
    return [_around(float(rating), float(error), deals) for rating, error in zip(fitted, errors, strict=True)]
