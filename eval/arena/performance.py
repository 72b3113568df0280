"""Sum up one agent's play, deal by deal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tindahan_env.core.rewards import payoffs, scaled_margins
from tindahan_env.core.setup import Setup
from tindahan_env.eval.results import Margin, MarginAndWins, MarginByPart
from tindahan_env.eval.statistics import estimate, share_estimate
from tindahan_env.support.types import Bools, Floats, Ints


def penalties(parts: Ints, forfeits: Bools, setup: Setup) -> Ints:
    """What takes a seat that forfeited down to the lowest score that the rules allow."""
    return np.where(forfeits, setup.deck_spec.score_range[0] * setup.deals - parts.sum(axis=-1), 0)


@dataclass(frozen=True)
class Performance:
    """How one agent did on each deal, over all the seats."""

    parts: Ints  # [deal, part]: whole numbers, so that equal play gives exactly 0
    unit: int  # what makes one point of margin
    wins: Floats  # [deal]

    @classmethod
    def of(cls, parts: Ints, setup: Setup, forfeits: Bools | None = None) -> "Performance":
        """From the tables of `one_against_all`. With `forfeits`, the last part is what they cost."""
        seats = np.arange(setup.players)
        by_part = scaled_margins(parts.swapaxes(2, 3))[:, seats, :, seats].sum(axis=0)
        wins = payoffs(parts.sum(axis=3), "win")[:, seats, seats]
        if forfeits is not None:
            lost = penalties(parts, forfeits, setup)[:, seats, seats].sum(axis=1) * (setup.players - 1)
            by_part, wins = np.column_stack([by_part, lost]), wins * ~forfeits[:, seats, seats]
        return cls(by_part, setup.players * (setup.players - 1), wins.mean(axis=1))

    @classmethod
    def joined(cls, pieces: Sequence["Performance"]) -> "Performance":
        return cls(np.concatenate([p.parts for p in pieces]), pieces[0].unit, np.concatenate([p.wins for p in pieces]))

    @property
    def margins(self) -> Floats:
        margins: Floats = self.parts.sum(axis=1) / self.unit
        return margins

    def margin_by_part(self, setup: Setup) -> MarginByPart:
        names = (*setup.game.score_parts, "forfeits")[: self.parts.shape[1]]
        parts = {name: _margin(self.parts[:, index] / self.unit) for index, name in enumerate(names)}
        return {**_margin(self.margins), "parts": parts}

    def margin_and_wins(self, setup: Setup) -> MarginAndWins:
        wins = share_estimate(self.wins)
        return {**self.margin_by_part(setup), "win_rate": wins.mean, "win_rate_ci95": wins.interval}


def _margin(by_deal: Floats) -> Margin:
    found = estimate(by_deal)
    return {"margin": found.mean, "ci95": found.interval}
