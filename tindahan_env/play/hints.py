"""Hints and reviews, cut down to what a table shows."""

import threading

import numpy as np

from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View, view_of
from tindahan_env.eval import advise, review
from tindahan_env.eval.reports.advice_text import may_be_best
from tindahan_env.formats.records import Record
from tindahan_env.support.types import Document

_one_at_a_time = threading.Lock()  # both set torch's threads, which the whole process shares


def hint(view: View) -> list[Document]:
    """The legal moves, best first, each with its expected margin, that margin's error, and whether it may be best."""
    with _one_at_a_time:
        moves = advise(view).to_dict()["moves"]
    return [
        {"move": one["move"], "value": one["value"], "error": one["error"], "close": may_be_best(one, moves[0])}
        for one in moves
    ]


def verdicts(record: Record, seat: int) -> list[Document]:
    """One for each of the seat's moves that had a choice, judged on what it knew then."""
    with _one_at_a_time:
        (deal,) = review([record], seat=seat).to_dict()["deals"]
    return [{key: value for key, value in move.items() if key != "seat"} for move in deal["moves"]]


def warm_up(setup: Setup) -> None:
    """Load and compile now what a first hint would wait for."""
    hint(view_of(Deals.dealt(setup, 0, np.arange(1))))
