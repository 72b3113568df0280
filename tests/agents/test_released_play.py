"""A versioned agent plays the same for good. These tests use public names only, and their data is never rewritten.

A new version adds its own entry to tests/data/released/moves.json, from `moves_of`.
"""

import json
from contextlib import nullcontext
from functools import cache

import numpy as np
import pytest
import torch

from helpers import DATA, GOLDEN
from tindahan_env import agents, batch_from_records, move_name, view_from_positions

MOVES = json.loads((DATA / "released" / "moves.json").read_text())
OVERRULED = [json.loads(line) for line in (DATA / "released" / "overruled.jsonl").read_text().splitlines()]
SEARCHES = {
    "search-v1": "pretrained-v1",
    "search-v2": "pretrained-v1",
    "search-v3": "pretrained-v2",
    "search-v4": "pretrained-v3",
}


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    """Some processors search in bfloat16, whose rounding changes close choices."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())


@cache
def positions(game, players):
    """Eighty positions with a choice, from all stages of the golden deals."""
    records = [one for one in GOLDEN if (one["game"], one["players"]) == (game, players) and not one.get("rules")]
    pairs = [(record, upto) for upto in range(30, -1, -1) for record in records[:6]]
    view = batch_from_records([record for record, _ in pairs], [upto for _, upto in pairs]).view()
    rows = np.flatnonzero(view.action_mask().sum(axis=1) > 1)
    return view[rows[np.linspace(0, len(rows) - 1, 80).astype(int)]]


def moves_of(name, game, players):
    view = positions(game, players)
    view = view[::4] if name.startswith("search") else view
    return " ".join(move_name(move, game) for move in agents.load(name, seed=1).act(view))


@pytest.mark.parametrize("name", MOVES)
def test_a_versioned_agent_makes_the_moves_that_it_was_released_with(name, table):
    assert moves_of(name, *table.values()) == MOVES[name]["{game}-{num_players}".format(**table)]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("case", OVERRULED, ids=lambda case: f"{case['position']['game']}-{case['search']}")
def test_search_overrules_its_network_where_another_move_is_clearly_better(search, case):
    view = view_from_positions([case["position"]])
    made = [move_name(agents.load(name).act(view)[0], view.game) for name in (SEARCHES[search], search)]
    assert made == [case["network"], case["search"]]
