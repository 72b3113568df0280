"""Hints and reviews, cut down to what a table shows."""

import json
import threading
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tindahan_env.agents.loading import load_neural_agent
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View, view_of
from tindahan_env.eval import advise, review
from tindahan_env.formats.records import Record
from tindahan_env.support import defaults
from tindahan_env.support.types import Document

_one_at_a_time = threading.Lock()  # advice and reviews set torch's threads, which the whole process shares


def hint(view: View) -> Document:
    """`moves` are the legal moves, best first, and `why` says what the first has over the second."""
    with _one_at_a_time:
        advice = advise(view).to_dict()
    keys = ("move", "value", "error", "close", "win", "win_error")
    moves = [{key: value for key, value in one.items() if key in keys} for one in advice["moves"]]
    return {"moves": moves, "why": advice["why"]}


def verdicts(record: Record, seat: int) -> list[Document]:
    """One for each of the seat's moves that had a choice, judged on what it knew then. The latest are remembered."""
    document = replace(record, extras=record.match_so_far).document()
    with _one_at_a_time:
        return _verdicts(json.dumps(document), seat)


@lru_cache(maxsize=256)
def _verdicts(written: str, seat: int) -> list[Document]:
    (deal,) = review([json.loads(written)], seat=seat).to_dict()["deals"]
    return [dict(move) for move in deal["moves"]]


def match_chances(record: Record, seat: int) -> list[float] | None:
    """The seat's chance of winning the match before this deal and after it, among equal players."""
    from tindahan_env.agents.search.matches import sample_scores, win_chances  # it loads torch

    if "totals" not in record.extras:
        return None
    with _one_at_a_time:
        sample = sample_scores(load_neural_agent(defaults.JUDGE).model_for(record.setup), record.setup)
    totals, deals_left = np.array([record.extras["totals"]]), record.setup.players - record.extras["deal"]
    before = win_chances(totals, deals_left, record.leader, sample)
    after = win_chances(totals + record.scores, deals_left - 1, record.leader + 1, sample)
    return [float(before[0, seat]), float(after[0, seat])]


def warm_up(setup: Setup) -> None:
    """Load and compile now what a first hint would wait for."""
    hint(view_of(Deals.dealt(setup, 0, np.arange(1))))
