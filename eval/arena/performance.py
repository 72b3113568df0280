"""Sum up one agent's play, deal by deal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tindahan_env.core.rewards import payoffs, scaled_margins
from tindahan_env.core.setup import Setup
from tindahan_env.eval.results import Margin, MarginAndWins, MarginByPart
from tindahan_env.eval.statistics import Estimate, differing, estimate, few_differ, share_estimate
from tindahan_env.support.types import Bools, Floats, Ints

_BONUS = "bonus"  # a part of the score that goes to few, so what a seat earns of it differs from what it concedes


def penalties(parts: Ints, forfeits: Bools, setup: Setup) -> Ints:
    """What takes a seat that forfeited down to the lowest score that the rules allow."""
    return np.where(forfeits, setup.deck_spec.score_range[0] * setup.deals - parts.sum(axis=-1), 0)


def usual_difference(setup: Setup) -> float:
    """About how much the margin of a deal, or of a match, moves when two agents play it differently."""
    return 2 * math.sqrt(setup.deals)


@dataclass(frozen=True)
class Performance:
    """How one agent did on each deal, over all the seats."""

    parts: Ints  # [deal, part]: whole numbers, so that equal play gives exactly 0
    earned: Ints  # [deal]: of the part that is a bonus, what its own seats took
    unit: int  # what makes one point of margin
    wins: Floats  # [deal]
    is_mirror: bool = False  # of an agent against itself, where no deal need ever differ

    @classmethod
    def of(cls, parts: Ints, setup: Setup, forfeits: Bools | None = None) -> "Performance":
        """From the tables of `one_against_all`. With `forfeits`, the last part is what they cost."""
        seats = np.arange(setup.players)
        by_part = scaled_margins(parts.swapaxes(2, 3))[:, seats, :, seats].sum(axis=0)
        wins = payoffs(parts.sum(axis=3), "win")[:, seats, seats]
        bonus = parts[:, seats, seats][..., [name == _BONUS for name in setup.game.score_parts]]
        if forfeits is not None:
            lost = penalties(parts, forfeits, setup)[:, seats, seats].sum(axis=1) * (setup.players - 1)
            by_part, wins = np.column_stack([by_part, lost]), wins * ~forfeits[:, seats, seats]
        return cls(
            by_part,
            bonus.sum(axis=(1, 2)) * (setup.players - 1),
            setup.players * (setup.players - 1),
            wins.mean(axis=1),
        )

    @classmethod
    def joined(cls, pieces: Sequence["Performance"], is_mirror: bool) -> "Performance":
        parts, wins = np.concatenate([one.parts for one in pieces]), np.concatenate([one.wins for one in pieces])
        return cls(parts, np.concatenate([one.earned for one in pieces]), pieces[0].unit, wins, is_mirror)

    def less(self, other: "Performance") -> "Performance":
        return Performance(self.parts - other.parts, self.earned - other.earned, self.unit, self.wins - other.wins)

    @property
    def margins(self) -> Floats:
        margins: Floats = self.parts.sum(axis=1) / self.unit
        return margins

    def _by_part(self, setup: Setup) -> dict[str, Floats]:
        return dict(zip((*setup.game.score_parts, "forfeits"), self.parts.T / self.unit, strict=False))

    def margin_by_part(self, setup: Setup) -> MarginByPart:
        usual = usual_difference(setup) if not self.is_mirror and few_differ(self.margins) else 0
        parts: dict[str, Any] = {
            name: _margin(estimate(part, usual if part.any() else 0)) for name, part in self._by_part(setup).items()
        }
        if _BONUS in parts:
            earned = self.earned / self.unit
            parts[_BONUS]["earned"] = _margin(estimate(earned, usual if earned.any() else 0))
            parts[_BONUS]["conceded"] = _margin(estimate(self._by_part(setup)[_BONUS] - earned))
        return {**_margin(estimate(self.margins, usual)), "parts": parts}

    def _usual_win(self, setup: Setup) -> float:
        """One seat's win, more or less."""
        return 0 if self.is_mirror else 1 / setup.players

    def margin_and_wins(self, setup: Setup) -> MarginAndWins:
        wins = share_estimate(self.wins, self._usual_win(setup))
        return {**self.margin_by_part(setup), "win_rate": wins.mean, "win_rate_ci95": wins.interval}

    def win_gain(self, setup: Setup) -> Estimate:
        """Of a difference of two performances."""
        return estimate(self.wins, self._usual_win(setup))

    def notes(self, setup: Setup) -> list[str]:
        """Which of the intervals to doubt."""
        deals, units = len(self.wins), "matches" if setup.match else "deals"
        if self.is_mirror:
            return []
        if few_differ(self.margins):
            found = f"{differing(self.margins)} of {deals:,} differ from the rest"
            found = found if self.margins.any() else f"the two scored alike in all {deals:,}"
            return [f"Too few {units} differ for the usual intervals: {found}. These are wider, and only rough."]
        figures = {name: part for name, part in self._by_part(setup).items() if part.any()} | {"wins": self.wins}
        rough = ", ".join(name for name, values in figures.items() if few_differ(values))
        return [f"Too few {units} differ in these for their intervals to be more than rough: {rough}."] if rough else []


def _margin(found: Estimate) -> Margin:
    return {"margin": found.mean, "ci95": found.interval}
