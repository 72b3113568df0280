"""A hand is played both ways: going for the abstainer bonus, and giving it up at once."""

from collections.abc import Callable

import numpy as np

from tindahan_env.core.cardplay.cards import CARDS, NONE
from tindahan_env.core.engine.rng import below, derive, stream
from tindahan_env.core.games.tindahan.rules import SELLER
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.eval.arena.style import abstaining
from tindahan_env.eval.studies.hands import Hands
from tindahan_env.eval.studies.lab import Lab, Question, cards_only, margins
from tindahan_env.eval.studies.tally import Chart, Tally, binned
from tindahan_env.eval.studies.tindahan.stalls import winning_cards
from tindahan_env.support.errors import InputError
from tindahan_env.support.types import Bools, Ints

# The question is about weak hands, which are rare. Of the hands of each strength, one in so many is played, and it
# counts for as many.
_ONE_IN = np.array([1, 1, 1, 2, 6, 12, 24])
_WEAK = 3


def _ducking(view: View) -> Bools:
    """No seller, and a card that is beaten already if there is one."""
    allowed = view.action_mask()
    beaten = allowed[:, :CARDS] & ~winning_cards(view)
    allowed[:, :CARDS] &= beaten | ~beaten.any(axis=1, keepdims=True)
    allowed[:, SELLER] = False
    return allowed


def _giving_up(view: View) -> Bools:
    """A seller, wherever that is legal."""
    sellers: Bools = ~cards_only(view) & (view.led != NONE)[:, None]
    return sellers


def _played_with(plan: Callable[[View], Bools], lab: Lab, start: Deals, seats: Ints) -> Deals:
    """Each row's seat keeps to the plan for as long as the bonus is open to it."""

    def choose(rows: Ints, view: View) -> Ints:
        is_free = (view.seat != seats[rows]) | ~abstaining(deals_of(view), view.seat)
        return lab.choice(view, plan(view) | is_free[:, None])

    return lab.finished(start.take(), choose)


def _play(lab: Lab, tally: Tally) -> None:
    dealt, (deals, seats) = lab.dealt(), lab.each_seat()
    hands = Hands.of(dealt)
    assert hands.trumps is not None
    strength = hands.high + hands.trumps
    weights = _ONE_IN.take(strength, mode="clip")
    picked = np.flatnonzero(below(derive(stream(lab.seed, "hands"), deals * lab.setup.players + seats), weights) == 0)
    deals, seats, strength, weights = (values[picked] for values in (deals, seats, strength, weights))
    start = dealt.take(picked // lab.setup.players)

    going, giving_up = (_played_with(plan, lab, start, seats) for plan in (_ducking, _giving_up))
    gain = (margins(going) - margins(giving_up))[start.all_rows, seats]
    got = {"going for it": abstaining(going, seats), "its own play": abstaining(lab.finished(start), seats)}

    by_strength = {**binned(strength, [2, 3, 4, 5, 6]), "any hand": weights > 0}
    by_low_cards = binned(hands.ranks[picked, :3].sum(axis=1), [3, 4, 5, 6])
    weak = {label: members & (strength <= _WEAK) for label, members in by_low_cards.items()}
    for name, by, groups in (
        ("strength", "strength: high cards plus trumps", by_strength),
        ("low_cards", f"1s, 2s and 3s, at strength 0 to {_WEAK}", weak),
    ):
        worth = Chart(f"gain_by_{name}", f"Going for it, by {by}", "points over giving it up at once", "branches")
        tally.mean(worth, deals, gain, groups, weights=weights)
        rate = Chart(f"rate_by_{name}", f"Getting it, by {by}", "share of hands", "dealt", "share", None)
        for series, came_off in got.items():
            tally.mean(rate, deals, came_off, groups, series, weights)


def _check(setup: Setup) -> None:
    if not setup.rules["abstain_bonus"]:
        raise InputError("With abstain_bonus=false there is no bonus to go for. Leave that rule out, or study rules.")


_TITLE = "On which hands should one go for the abstainer bonus, and how often does it come off?"
QUESTION = Question(_TITLE, _play, 7000, "tindahan", check=_check)
