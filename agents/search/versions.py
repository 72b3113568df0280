"""What sets each version of `search` apart. This module imports no torch, so listing the versions is quick."""

from math import inf
from typing import NamedTuple


class SearchVersion(NamedTuple):
    number: int
    worlds: int  # unless the user names a number
    model: str  # unless the user names one
    caution: float  # standard errors by which a move must beat the network's choice
    foresight: float  # the seat's choices until the critic judges a world, which trades much noise for a little bias
    prior: float = 0.0  # the points that a move must also gain for each unit by which its logit is below the best
    long_odds: float = 7.0  # a move whose logit is this far below the best is not tried. Below 0, none is
    widening: float = 0.0  # added to `long_odds` for each move of the deal so far: search gains most near the end
    fits_beliefs: bool = False  # whether it weighs worlds by `fitted_worlds`, and not by `replayed_worlds`
    learns_beliefs: bool = False  # whether a belief network finds its worlds instead, wherever one applies
    learned_widening: float = 0.0  # the `widening` with a belief network, whose truer worlds repay a wider search
    has_goal: bool = False  # whether it takes `goal`, and so plays to win a match
    merges_rows: bool = False  # whether the network gets equal positions once, which is quicker but may round otherwise
    merges_cards: bool = False  # whether it tries only one of several equivalent cards


SEARCHES = (
    SearchVersion(1, 128, "pretrained-v1", 0.8, foresight=inf),
    SearchVersion(2, 64, "pretrained-v1", 0.4, foresight=4),
    SearchVersion(3, 64, "pretrained-v2", 0.4, foresight=4),
    SearchVersion(4, 64, "pretrained-v3", 0.4, foresight=4),
    SearchVersion(
        5,
        40,
        "pretrained-v4",
        0.4,
        foresight=3,
        prior=0.02,
        long_odds=-4.0,
        widening=0.5,
        fits_beliefs=True,
        learns_beliefs=True,
        learned_widening=0.8,
        has_goal=True,
        merges_rows=True,
        merges_cards=True,
    ),
)
