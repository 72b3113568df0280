"""Bastos's two special choices: simple ways to pick the face-down card, and declaring against declining."""

import numpy as np

from tindahan_env.core.cardplay.cards import FRUITS, RANKS, fruit_of
from tindahan_env.core.games.bastos.rules import DECLARE, DECLARING, DECLINE, LAYING
from tindahan_env.core.view import View, view_of
from tindahan_env.eval.studies.lab import Forks, Lab, Question, by_fruit, one_in, row_by_row
from tindahan_env.eval.studies.tally import Chart, Tally, binned
from tindahan_env.support.types import Bools, Ints

_LAY = Chart("lay", "Rules of thumb for the card to lay down", "points over the agent's own choice", "branches")
_WAYS = Chart("lay_contrasts", "Which way to lean", "points gained", "branches")
_LAID = Chart("laid", "What the agent lays down", "share of hands", "observed", "share", None)


def _end_of(cards: Bools, fruit: Ints, is_top: bool) -> Ints:
    """The highest or the lowest card of a fruit, from [row, fruit, rank]."""
    held = cards[np.arange(len(cards)), fruit]
    ends: Ints = fruit * RANKS + (RANKS - 1 - held[:, ::-1].argmax(axis=1) if is_top else held.argmax(axis=1))
    return ends


def _laying(forks: Forks, tally: Tally) -> None:
    view = view_of(forks.before)
    cards = by_fruit(view.hand)
    lengths = cards.sum(axis=2)
    pips = cards @ np.arange(1, RANKS + 1) / 100  # between fruits of one length, the weaker is taken
    fruits = {
        "longest": (lengths - pips).argmax(axis=1),
        "shortest": np.where(lengths > 0, lengths + pips, np.inf).argmin(axis=1),
    }
    own, gains = forks.margin_after(forks.made), []
    for length, fruit in fruits.items():
        for end in ("lowest", "highest"):
            gains.append(forks.margin_after(_end_of(cards, fruit, end == "highest")) - own)
            tally.mean(_LAY, forks.deals, gains[-1], f"{end} of the {length} fruit")
    grid = np.reshape(gains, (2, 2, -1))
    tally.mean(_WAYS, forks.deals, (grid[1] - grid[0]).mean(axis=0), "shortest fruit, not longest")
    tally.mean(_WAYS, forks.deals, (grid[:, 0] - grid[:, 1]).mean(axis=0), "lowest card, not highest")

    laid = fruit_of(forks.made)
    length, shortest = (lengths[row_by_row(view), fruit] for fruit in (laid, fruits["shortest"]))
    tally.mean(_LAID, forks.deals, length == shortest, "from a shortest fruit")
    tally.mean(_LAID, forks.deals, length == lengths.max(axis=1), "from a longest fruit")
    tally.mean(_LAID, forks.deals, cards[row_by_row(view), laid, 6:].sum(axis=1) == 0, "from a fruit with no 7, 8 or 9")


def _declaring(forks: Forks, tally: Tally) -> None:
    view = view_of(forks.before)
    gain = forks.margin_after(np.full(len(view), DECLARE)) - forks.margin_after(np.full(len(view), DECLINE))
    chart = tally.gains("points that declaring gains over declining", forks.deals, gain)
    held = by_fruit(view.hand).sum(axis=2)[row_by_row(view), fruit_of(view.trick[row_by_row(view), view.seat])]
    on_table = view.trick[:, :, None] // RANKS == np.arange(FRUITS)
    worth, declared = (on_table.sum(axis=1) * view.values).sum(axis=1), forks.made == DECLARE
    chart("declare_held", "Declaring, by cards of that fruit still held", binned(held, [0, 1, 2, 3]))
    by_worth = {"below 0": worth < 0, **binned(worth, [0, 1, 3, 5])}
    chart("declare_worth", "Declaring, by the points in the trick so far", by_worth)
    by_choice = {
        "at every chance": np.ones_like(declared),
        "where it declares": declared,
        "where it declines": ~declared,
    }
    chart("own_choice", "Declaring, by what the agent does", by_choice)


def _wanted(view: View) -> Bools:
    wanted: Bools = (view.phase == DECLARING) | ((view.phase == LAYING) & one_in(view.num_players, view))
    return wanted


def _play(lab: Lab, tally: Tally) -> None:
    forks = lab.forks(_wanted)
    is_lay = view_of(forks.before).phase == LAYING
    _laying(forks.only(is_lay), tally)
    _declaring(forks.only(~is_lay), tally)


QUESTION = Question("Which card to lay down, and when to declare trump?", _play, 2400, "bastos")
