"""What the playouts of one decision's moves gave, and what follows from that, with its error."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from tindahan_env.support.types import Bools, Floats, Ints

TIE_BREAK = 0.001  # of a win for each point of margin, so that in a decided match points still count
_CRITIC_WORLDS = 30  # the critic errs about as much as the mean of so many worlds' ends would


@dataclass(frozen=True)
class Trial:
    """The arrays are by move and world. A move that was dropped from a race has NaN for the later worlds."""

    moves: Ints
    margins: Floats  # at the end of the deal; the critic's guess where the world was not played that far
    guesses: Floats  # the critic's, some tricks on; the margin itself where it was not asked
    parts: Floats  # and by part of the score: the margin at the end
    wins: Floats  # the chance of winning the match; 0 unless it was asked for

    def followed_by(self, later: Self) -> Self:
        """`later` has more worlds, for some of the moves."""
        joined = []
        for name in (field.name for field in fields(self)[1:]):
            more = np.full((len(self.moves), *getattr(later, name).shape[1:]), np.nan)
            more[np.isin(self.moves, later.moves)] = getattr(later, name)
            joined.append(np.concatenate([getattr(self, name), more], axis=1))
        return type(self)(self.moves, *joined)

    def expanded_to(self, moves: Ints, representatives: Ints) -> Self:
        """A trial of these moves, each with the outcomes of its representative."""
        places = np.searchsorted(self.moves, representatives)
        return type(self)(moves, *(getattr(self, field.name)[places] for field in fields(self)[1:]))

    @property
    def is_in_race(self) -> Bools:
        racing: Bools = ~np.isnan(self.margins[:, -1])
        return racing

    def index(self, move: int) -> int:
        return int(np.searchsorted(self.moves, move))

    def leader(self, outcomes: Floats) -> int:
        """The index of the best move that is still in the race."""
        return int(np.where(self.is_in_race, self.estimates(outcomes)[0], -np.inf).argmax())

    def estimates(self, outcomes: Floats, against: int | None = None) -> tuple[Floats, Floats]:
        """Each move's mean outcome and its standard error; or by how much it leads the move with the index `against`.

        The luck after the critic's guess is a control variate. Its mean would be 0 if the critic never erred, so only
        a share of it is taken out: the less, the more worlds there are to show what is really there.
        """
        surprises = self.margins - self.guesses
        steady = outcomes - self._slope(outcomes) * surprises
        luck = outcomes - steady
        if against is not None:
            steady, luck = steady - steady[against], luck - luck[against]
        (mean, variance, count), (bias, spread, _) = _moments(steady), _moments(luck)
        weight = count + _CRITIC_WORLDS
        return mean + bias * count / weight, np.sqrt(variance / count + spread / weight)

    def _slope(self, outcomes: Floats) -> float:
        """Of `outcomes` on the margin. Those of the parts sum to 1."""
        centred = self.margins - np.nanmean(self.margins, axis=1, keepdims=True)
        variance = np.nansum(centred**2)
        return float(np.nansum(centred * outcomes) / variance) if variance > 1e-9 else 0.0


def _moments(samples: Floats) -> tuple[Floats, Floats, Floats]:
    count = np.isfinite(samples).sum(axis=1)
    mean = np.nansum(samples, axis=1) / count
    return mean, np.nansum((samples - mean[:, None]) ** 2, axis=1) / np.maximum(count - 1, 1), count
