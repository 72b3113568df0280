"""Each hand is played twice: going for the abstainer bonus, and giving it up at once."""

import os
from collections.abc import Callable

import numpy as np

from tindahan_env.core.batch import Batch
from tindahan_env.core.cards import CARDS, RANKS
from tindahan_env.core.checks import Bools, InputError, Ints
from tindahan_env.core.primitives import Columns
from tindahan_env.core.setup import Setup
from tindahan_env.core.tindahan.rules import SELLER, abstains
from tindahan_env.core.view import View
from tindahan_env.eval._studies.hands import Hands
from tindahan_env.eval._studies.lab import Lab, Question, by_fruit, margins
from tindahan_env.eval._studies.stalls import winning_cards
from tindahan_env.eval._studies.tally import Chart, Tally, binned


def _ducking(view: View) -> Bools:
    """No seller. The highest cards that are beaten already; failing those, the lowest of each fruit, or the marker."""
    allowed = view.action_mask()
    cards = allowed[:, :CARDS]
    beaten = by_fruit(cards & ~winning_cards(view))
    highest = (beaten & (beaten[:, :, ::-1].cumsum(axis=2)[:, :, ::-1] == 1)).reshape(cards.shape)
    lowest = cards & (by_fruit(cards).cumsum(axis=2) == 1).reshape(cards.shape)
    if os.environ.get("DUCK") == "free":
        highest, lowest = beaten.reshape(cards.shape), cards
    if os.environ.get("DUCK") == "noseller":
        highest, lowest = cards, cards
    allowed[:, :CARDS] = np.where(highest.any(axis=1, keepdims=True), highest, lowest)
    allowed[:, SELLER] = False
    return allowed


def _giving_up(view: View) -> Bools:
    """A seller, wherever that is legal."""
    return np.arange(SELLER + 1) == SELLER


def _abstaining(deals: Batch | View, seats: Ints) -> Bools:
    found: Bools = abstains(Columns(deals._state, deals._all), seats)
    return found


def _played_with(plan: Callable[[View], Bools], lab: Lab) -> Batch:
    """A row for each deal and seat. The seat keeps to the plan for as long as the bonus is open to it."""
    deals, seats = lab.each_seat()

    def choose(rows: Ints, view: View) -> Ints:
        is_free = (view.seat != seats[rows]) | ~_abstaining(view, view.seat)
        return lab.choice(view, plan(view) | is_free[:, None])

    return lab.finished(lab.dealt(deals), choose)


def _play(lab: Lab, tally: Tally) -> None:
    (deals, seats), free = lab.each_seat(), lab.dealt()
    hands = Hands.of(free)
    assert hands.trumps is not None
    going, giving_up = _played_with(_ducking, lab), _played_with(_giving_up, lab)
    gain = (margins(going) - margins(giving_up))[going._all, seats]
    came_off = _abstaining(going, seats)
    unprompted = _abstaining(lab.finished(free).take(going._all // lab.setup.players), seats)

    strength = binned(hands.ranks @ np.arange(1, RANKS + 1), [41, 46, 51, 56, 61])
    few_high, few_trumps = hands.high <= 1, hands.trumps <= 1
    shapes = {
        "at most one of each": few_high & few_trumps,
        "at most one high card only": few_high & ~few_trumps,
        "at most one trump only": ~few_high & few_trumps,
        "two or more of each": ~few_high & ~few_trumps,
    }
    for name, by, groups in (("ranks", "the sum of its ranks", strength), ("shape", "high cards and trumps", shapes)):
        worth = Chart(f"gain_by_{name}", f"Going for it, by {by}", "points over giving it up at once", "branches")
        rate = Chart(f"rate_by_{name}", f"How often it comes off, by {by}", "share of hands", "dealt", "share", None)
        tally.mean(worth, deals, gain, {"any hand": deals == deals, **groups})
        for series, got in (("going for it", came_off), ("in the agent's own play", unprompted)):
            tally.mean(rate, deals, got, {"any hand": deals == deals, **groups}, series)


def _check(setup: Setup) -> None:
    if not setup.rules["abstain_bonus"]:
        raise InputError("With abstain_bonus=false there is no bonus to go for. Leave that rule out, or study rules.")


QUESTION = Question(
    "On which hands should one go for the abstainer bonus, and how often does it come off?",
    _play,
    {"tindahan": 1400},
    check=_check,
)
