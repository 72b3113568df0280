"""Each deal is played once for each first leader, so every hand is seen from every place."""

from tindahan_env.core.cardplay.cards import FRUIT_NAMES
from tindahan_env.core.rewards import payoffs
from tindahan_env.eval.studies.lab import Lab, Question, margins
from tindahan_env.eval.studies.tally import Chart, Tally

_PLACES = ("first to play", "second", "third", "fourth", "fifth")
_WORTH = Chart("margin", "What each seat is worth", "margin, points a deal", "branches")
_LEAD = Chart("lead", "What the first lead is worth", "points over the same hand in another seat", "branches")


def _play(lab: Lab, tally: Tally) -> None:
    players, (deals, leaders) = lab.setup.players, lab.each_seat()
    ended = lab.finished(lab.dealt(deals, leader=leaders))
    wins = Chart("wins", "How often each seat wins", "share of deals", "branches", "share", 1 / players)
    for place, label in enumerate(_PLACES[:players]):
        seated = ended.all_rows, (leaders + place) % players
        tally.mean(_WORTH, deals, margins(ended)[seated], label)
        tally.mean(wins, deals, payoffs(ended.scores(), "win")[seated], label)

    # Over a deal's rotations, the other seats hold the leader's hand as often as each other hand.
    parts = payoffs(ended.score_parts().swapaxes(1, 2), "margin")[ended.all_rows, :, leaders] * players / (players - 1)
    tally.mean(_LEAD, deals, parts.sum(axis=1), "in all")
    for name, points in zip(lab.setup.game.score_parts, parts.T, strict=True):
        if name not in FRUIT_NAMES:  # fruits are alike, so their parts tell nothing
            tally.mean(_LEAD, deals, points, f"of that, {name}")


QUESTION = Question("What is each seat worth, and the first lead?", _play, 3000)
