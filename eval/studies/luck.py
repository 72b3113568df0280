"""Luck, as the share of the variance in margins that a difference in skill does not explain."""

from dataclasses import replace

import numpy as np

from tindahan_env.agents.loading import load
from tindahan_env.core.rewards import payoffs
from tindahan_env.eval.studies.lab import Lab, Question, margins
from tindahan_env.eval.studies.tally import Chart, Tally
from tindahan_env.support.types import Floats

_YARDSTICKS = ("heuristic-v1", "greedy-v1", "random-v1")
_FAR = 2**40  # added to a deal's number, it gives one that the study does not otherwise play
_LUCK = Chart(
    "luck", "How much is luck, when the agent meets a table of one bot", "share of the variance", "dealt", "share", None
)
_HAND = Chart("own_hand", "Among equals, what decides a deal", "share of the variance", "dealt", "share", None)


def _among_equals(lab: Lab, tally: Tally) -> None:
    """What two plays of one hand have in common, when the others are redealt, is what the hand and seat explain."""
    first, seats = lab.dealt(), lab.numbers % lab.setup.players
    seen = first.seen_by(seat=seats)
    again = seen.worlds(1, seen.column("chance"))
    again.give_turn_to_leader()
    one, two = (margins(lab.finished(played))[played.all_rows, seats] for played in (first, again))
    variance = (one**2 + two**2) / 2  # margins sum to 0, so their mean is known
    tally.ratio(_HAND, lab.numbers, one * two, variance, "one's own hand and seat")
    tally.ratio(_HAND, lab.numbers, variance - one * two, variance, "the other hands, and the play")


def _squared_mean(plays: Floats) -> Floats:
    """A figure for each of some unrelated plays. Their mean is the square of the true mean, without bias.

    Each play is multiplied by the mean of the others. It also counts in those means, so its spread is doubled.
    """
    products = plays * (plays.sum() - plays) / (len(plays) - 1)
    figures: Floats = 2 * products - products.mean()
    return figures


def _play(lab: Lab, tally: Tally) -> None:
    """With an edge of m, the seats' expected margins have variance m * m / others."""
    players = lab.setup.players
    wins = Chart("wins", "How often the agent wins at that table", "share of wins", "dealt", "share", 1 / players)
    deals, seats = np.tile(lab.numbers, 2), np.tile(lab.numbers % players, 2)
    for name in _YARDSTICKS:
        label = name.partition("-")[0]
        for series, match in (("a deal", False), ("a match", True)):
            played = lab.dealt(np.concatenate([lab.numbers, lab.numbers + _FAR]), replace(lab.setup, match=match))
            made = margins(lab.against(load(name, lab.seed), played, seats))
            skill = _squared_mean(made[played.all_rows, seats]).reshape(2, -1).mean(axis=0) / (players - 1)
            variance = (made**2).mean(axis=1).reshape(2, -1).mean(axis=0)
            tally.ratio(_LUCK, lab.numbers, variance - skill, variance, label, series)
            tally.mean(wins, deals, payoffs(played.scores(), "win")[played.all_rows, seats], label, series)
    _among_equals(lab, tally)


QUESTION = Question("How much of a deal, and of a match, is luck?", _play, 600)
