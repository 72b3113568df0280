"""Tindahan's two moves that play no card, each set against the agent's best card in the same position."""

import numpy as np

from tindahan_env.core.cardplay.cards import CARDS, unpack
from tindahan_env.core.cardplay.tricks import cards_beating, top_card
from tindahan_env.core.games.tindahan.rules import MARKER, SELLER
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View, view_of
from tindahan_env.eval.studies.lab import Forks, Lab, Question, by_fruit, cards_only, one_in, row_by_row
from tindahan_env.eval.studies.tally import Chart, Tally, binned
from tindahan_env.support.types import Bools, Ints


def winning_cards(view: View) -> Bools:
    """bool[rows, 50]: the legal cards that would top the trick as it stands."""
    deal = deals_of(view).as_columns()
    return unpack(cards_beating(deal, top_card(deal, deal.on_table)) & deal.legal, CARDS)


def _lead_at(view: View, stalls: Ints) -> tuple[Ints, Ints]:
    """The seat's sellers on these stalls, and how many that is over the most that another has."""
    sellers = view.sellers[row_by_row(view), :, stalls]
    own = sellers[row_by_row(view), view.seat]
    return own, own - np.where(np.arange(view.num_players) == view.seat[:, None], 0, sellers).max(axis=1)


def _by_cards_left(view: View) -> dict[str, Bools]:
    return binned(view.hand.sum(axis=1), [1, 2, 4, 6, 8])


def _by_own_choice(chosen: Bools, what: str) -> dict[str, Bools]:
    return {"at every chance": np.ones_like(chosen), f"where it {what}": chosen, "where it plays a card": ~chosen}


def _count_sellers(forks: Forks, tally: Tally) -> None:
    (deals, _), scores = forks.lab.each_seat(), forks.main.scores()
    placed = view_of(forks.main).sellers.sum(axis=2).ravel()
    wins = payoffs(scores, "win").ravel()
    first, last = wins > 0, (scores == scores.min(axis=1, keepdims=True)).ravel()
    places = {"winners": first, "winners who placed any": first & (placed > 0), "the middle": ~first & ~last}
    chart = Chart("placed", "How many sellers each places", "sellers a deal", "observed", "count", None)
    tally.mean(chart, deals, placed, places | {"last place": last & ~first})
    even = 1 / forks.lab.setup.players
    chart = Chart("wins", "How often a seat wins, by sellers placed", "share of deals", "observed", "share", even)
    tally.mean(chart, deals, wins, binned(placed, [0, 1, 3, 5, 7]))


def _sellers(lab: Lab, tally: Tally) -> None:
    forks = lab.forks(lambda view: view.action_mask()[:, SELLER] & one_in(3, view))
    view = view_of(forks.before)
    gain = forks.margin_after(np.full(len(view), SELLER)) - forks.margin_after(forks.best(cards_only(view)))
    chart = tally.gains("points that a seller gains over a card", forks.deals, gain)
    can_win, follows = winning_cards(view).any(axis=1), by_fruit(view.hand)[row_by_row(view), view.led].any(axis=1)
    is_last = (view.seat + 1) % view.num_players == view.leader
    own, lead = _lead_at(view, view.led)
    trick = {
        "cannot top it, has the fruit": ~can_win & follows,
        "cannot top it, lacks the fruit": ~can_win & ~follows,
        "can top it, others to play": can_win & follows & ~is_last,
        "can top it, last to play": can_win & follows & is_last,
        "can trump it": can_win & ~follows,
    }
    stall = {
        "empty": (own == 0) & (lead == 0),
        "two or more behind": lead < -1,
        "one behind": lead == -1,
        "level for first": (own > 0) & (lead == 0),
        "one ahead": lead == 1,
        "two or more ahead": lead > 1,
    }
    chart("trick", "By the trick so far", trick)
    chart("stall", "By the seat's standing on the stall", stall)
    chart("cards_left", "By cards in hand", _by_cards_left(view))
    chart("own_choice", "By what the agent does", _by_own_choice(forks.made == SELLER, "places a seller"))
    _count_sellers(forks, tally)


def _marker(lab: Lab, tally: Tally) -> None:
    forks = lab.forks(lambda view: view.action_mask()[:, MARKER:SELLER].any(axis=1) & one_in(2, view))
    view = view_of(forks.before)
    moves = forks.best(~cards_only(view))
    gain = forks.margin_after(moves) - forks.margin_after(forks.best(cards_only(view)))
    chart = tally.gains("points that moving it gains over a lead", forks.deals, gain)
    lengths, fruit = by_fruit(view.hand).sum(axis=2), moves - MARKER
    more = lengths[row_by_row(view), fruit] - lengths[row_by_row(view), view.trump]
    trumps = {"fewer": more < 0, "as many": more == 0, **binned(more, [1, 2, 3, 4])}
    leads_new, leads_old = (_lead_at(view, stall)[1] > 0 for stall in (fruit, view.trump))
    stalls = {
        "the new stall": leads_new & ~leads_old,
        "both or neither": leads_new == leads_old,
        "the old stall": leads_old & ~leads_new,
    }
    chart("trumps", "By how many more trumps it leaves the seat", trumps)
    chart("cards_left", "By cards in hand", _by_cards_left(view))
    chart("stalls", "By where the seat has most sellers", stalls)
    chart("own_choice", "By what the agent does", _by_own_choice(forks.made >= MARKER, "moves the marker"))
    rate = Chart("rate", "How often the agent moves it, by trumps gained", "share of leads", "observed", "share", None)
    tally.mean(rate, forks.deals, forks.made >= MARKER, {"any lead": np.ones_like(leads_new), **trumps})


SELLERS = Question("When does a seller beat a card, and how many do winners place?", _sellers, 2200, "tindahan")
MARKER_MOVES = Question("When is moving the marker worth the stranded card?", _marker, 3200, "tindahan")
