"""The sequential probability ratio test behind `compare`."""

import math
from dataclasses import dataclass

from tindahan_env.eval.results import SequentialTrace
from tindahan_env.support import defaults
from tindahan_env.support.types import Floats
from tindahan_env.support.validation import real_number, whole_number

# The variance counts one unseen deal with a difference of this many points. Bots that seldom differ then get
# enough deals to show it, and bots that never do still get a verdict.
_UNSEEN_DIFFERENCE = 20.0


@dataclass(frozen=True)
class SequentialTest:
    """Wald's test of "no gain" against "a gain of `min_margin`", with the variance estimated as it goes."""

    min_margin: float = defaults.MIN_MARGIN
    alpha: float = defaults.ALPHA  # how often an equal bot is called better
    beta: float = defaults.BETA  # how often one that gains `min_margin` is called not better
    min_deals: int = defaults.MIN_DEALS
    max_deals: int = defaults.MAX_DEALS

    def __post_init__(self) -> None:
        for name, top in (("min_margin", 1000), ("alpha", 0.5), ("beta", 0.5)):
            object.__setattr__(self, name, real_number(name, getattr(self, name), 0, top, strict=True))
        object.__setattr__(self, "min_deals", whole_number("min_deals", self.min_deals, 2))
        object.__setattr__(self, "max_deals", whole_number("max_deals", self.max_deals, self.min_deals))

    @property
    def bounds(self) -> tuple[float, float]:
        """Wald's exact bounds, a little wider than his usual approximation, which leaves room for the estimate."""
        return math.log(self.beta), -math.log(self.alpha)

    def evidence(self, gains: Floats) -> float:
        """The log of the likelihood ratio."""
        variance = float(gains.var()) + _UNSEEN_DIFFERENCE**2 / len(gains)
        return len(gains) * self.min_margin * (float(gains.mean()) - self.min_margin / 2) / variance

    def verdict(self, gains: Floats) -> str | None:
        """None while the test needs more deals."""
        if len(gains) < self.min_deals:
            return None
        evidence, (low, high) = self.evidence(gains), self.bounds
        if low < evidence < high:
            return "undecided" if len(gains) >= self.max_deals else None
        return "better" if evidence >= high else "not better"

    def trace(self, evidence: list[list[float]]) -> SequentialTrace:
        return SequentialTrace(
            min_margin=self.min_margin,
            alpha=self.alpha,
            beta=self.beta,
            min_deals=self.min_deals,
            max_deals=self.max_deals,
            bounds=list(self.bounds),
            evidence=evidence,
        )
