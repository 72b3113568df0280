"""What sets each version of `search` apart. This module imports no torch, so listing the versions is quick."""

from typing import NamedTuple


class SearchVersion(NamedTuple):
    number: int
    worlds: int  # unless the user names a number
    model: str  # unless the user names one
    caution: float  # standard errors by which a move must beat the network's choice
    quick: bool  # whether the critic judges a world after a few tricks, which trades much noise for a little bias
    fits_beliefs: bool = False  # whether it weighs worlds by `fitted_worlds`, and not by `replayed_worlds`
    has_goal: bool = False  # whether it takes `goal`, and so plays to win a match


SEARCHES = (
    SearchVersion(1, 128, "pretrained-v1", 0.8, quick=False),
    SearchVersion(2, 64, "pretrained-v1", 0.4, quick=True),
    SearchVersion(3, 64, "pretrained-v2", 0.4, quick=True),
    SearchVersion(4, 64, "pretrained-v3", 0.4, quick=True),
    SearchVersion(5, 64, "pretrained-v4", 0.4, quick=True, fits_beliefs=True, has_goal=True),
)
