"""The sequential probability ratio test behind `compare`."""

import math
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self, cast

from tindahan_env.eval.results import SequentialTrace
from tindahan_env.support import defaults
from tindahan_env.support.types import Floats
from tindahan_env.support.validation import flag, one_of, real_number, whole_number


class _Measure(NamedTuple):
    usual_min_margin: float
    largest_min_margin: float
    # The variance counts one unseen deal with so large a difference. Bots that seldom differ then get enough deals to
    # show it, and bots that never do still get a verdict.
    unseen_difference: float


_MEASURES = {"margin": _Measure(defaults.MIN_MARGIN, 1000, 20.0), "win": _Measure(defaults.MIN_WIN_SHARE, 1, 1.0)}
# The test stops when luck has carried the gain furthest, so the usual interval would cover too seldom.
_WIDENING = 1.17


def after_stopping(figures: Any) -> Any:
    """The figures of a result, with every interval among them widened about its middle."""
    if not isinstance(figures, dict):
        return figures
    return {
        key: [sum(one) / 2 + _WIDENING * (end - sum(one) / 2) for end in one]
        if key.endswith("ci95")
        else after_stopping(one)
        for key, one in figures.items()
    }


def verdicts(no_worse: bool) -> tuple[str, str]:
    """At the lower bound, and at the upper."""
    return ("worse", "no worse") if no_worse else ("not better", "better")


@dataclass(frozen=True)
class SequentialTest:
    """Wald's test, with the variance estimated as it goes.

    It tests "no gain" against "a gain of `min_margin`", or with `no_worse`, "a loss of `min_margin`" against "no loss".
    """

    min_margin: float = defaults.MIN_MARGIN
    alpha: float = defaults.ALPHA  # how often a bot passes at the first of those two
    beta: float = defaults.BETA  # how often one fails at the second
    min_deals: int = defaults.MIN_DEALS
    max_deals: int = defaults.MAX_DEALS
    no_worse: bool = False
    by: str = defaults.COMPARE_BY

    @classmethod
    def checked(
        cls, min_margin: float | None, alpha: float, beta: float, fewest: int, most: int, no_worse: bool, by: str
    ) -> Self:
        measure = _MEASURES[by := one_of("measure", by, _MEASURES)]
        name = "min_margin, as a share of the wins," if by == "win" else "min_margin"
        min_margin = measure.usual_min_margin if min_margin is None else min_margin
        return cls(
            real_number(name, min_margin, 0, measure.largest_min_margin, strict=True),
            real_number("alpha", alpha, 0, 0.5, strict=True),
            real_number("beta", beta, 0, 0.5, strict=True),
            fewest := whole_number("min_deals", fewest, 2),
            whole_number("max_deals", most, fewest),
            flag("no_worse", no_worse),
            by,
        )

    @property
    def bounds(self) -> tuple[float, float]:
        """Wald's exact bounds, a little wider than his usual approximation, which leaves room for the estimate."""
        return math.log(self.beta), -math.log(self.alpha)

    def evidence(self, gains: Floats) -> float:
        """The log of the likelihood ratio. To pass as no worse, a bot must also bear the unseen deal as a loss."""
        unseen = _MEASURES[self.by].unseen_difference
        scale = self.min_margin / (float(gains.var()) + unseen**2 / len(gains))
        lead = float(gains.sum()) - len(gains) * self.min_margin / (-2 if self.no_worse else 2)
        return scale * (max(lead - unseen, min(lead, 0)) if self.no_worse else lead)

    def verdict(self, gains: Floats) -> str | None:
        """None while the test needs more deals."""
        if len(gains) < self.min_deals:
            return None
        evidence, (low, high) = self.evidence(gains), self.bounds
        if low < evidence < high:
            return "undecided" if len(gains) >= self.max_deals else None
        return verdicts(self.no_worse)[evidence >= high]

    def trace(self, evidence: list[list[float]]) -> SequentialTrace:
        return cast(SequentialTrace, {**asdict(self), "bounds": list(self.bounds), "evidence": evidence})
