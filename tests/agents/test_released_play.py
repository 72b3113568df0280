"""A versioned agent plays the same until it is retired. These tests use public names only.

A new version adds its own entry to tests/data/released/moves.json, from `moves_of`. No entry is ever rewritten.
"""

import json
from functools import cache

import numpy as np
import pytest

from helpers import DATA, GOLDEN
from tindahan_env import agents, batch_from_records, move_name
from tindahan_env.agents.loading import BUILT_IN

MOVES = json.loads((DATA / "released" / "moves.json").read_text())


@pytest.fixture(autouse=True)
def in_integers(monkeypatch):
    """Some processors search in floating point, whose rounding changes close choices."""
    monkeypatch.setattr("tindahan_env.agents.neural.quantized.IS_FAST", True)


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


def test_every_built_in_agent_is_pinned():
    assert {name.partition(":")[0] for name in MOVES} == set(BUILT_IN)
