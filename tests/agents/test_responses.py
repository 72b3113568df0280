"""Search's second network, for tables that do not play like its first."""

import numpy as np
import pytest

from helpers import ROOT
from tindahan_env import Batch, agents
from tindahan_env.agents.neural.model_files import read_model
from tindahan_env.agents.search.kinds import NetworkKind
from tindahan_env.agents.search.playouts import play_on
from tindahan_env.agents.search.table import Table
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.eval import evaluate

STRANGER = f"{ROOT}/examples/simple_bot.py:choose"


def response_file(players):
    return agents.load("pretrained").response_file(Setup.checked("tindahan", players))


def table_of(name, size):
    batch, bot = Batch(size=size), agents.load(name)
    for _ in range(24):
        batch.step(bot.act(batch.view()))
    return Table(agents.load("pretrained"), deals_of(batch.view()), 0, 24, response=read_model(response_file(4)))


@pytest.mark.parametrize("players", [3, 4])
@pytest.mark.parametrize("rules", [{}, {"card_penalty": 2, "sellers": 6}])
def test_a_response_takes_more_from_the_heuristic_than_its_network_does(players, rules):
    terms = {"num_players": players, "rules": rules, "deals": 600}
    response, network = (evaluate(one, "heuristic", **terms) for one in (response_file(players), "pretrained"))
    assert response.margin > network.margin
    assert response.to_dict()["notes"] == []


@pytest.mark.parametrize(("name", "least", "most"), [("pretrained", 0, 0.3), ("greedy", 0.9, 1), (STRANGER, 0.9, 1)])
def test_the_response_proposes_the_moves_where_the_others_are_unlike_the_network(name, least, most):
    table = table_of(name, 24)
    rows = np.flatnonzero(table.seen.masks().sum(axis=1) > 1)
    its_own = NetworkKind(read_model(response_file(4))).logits(table.seen, rows)
    assert least <= (table.logits()[rows] == its_own).all(axis=1).mean() <= most


def test_the_response_plays_the_viewer_on_in_just_the_worlds_that_seat_a_bot(monkeypatch):
    seatings, seen = [], deals_of(Batch(seed=1).view())
    monkeypatch.setattr(f"{Table.__module__}.play_on", lambda *given: seatings.append(given[1]) or play_on(*given))
    table = Table(agents.load("pretrained"), seen, 0, 8, response=read_model(response_file(4)))
    next(table.trials("test", seen.masks(), 8))
    own, others = seatings[0][:, 0], seatings[0][:, 1:]
    assert set(others.ravel()) == {0, 1, 2}
    assert set(own) == {0, 3}
    assert ((own == 3) == others.any(axis=1)).all()


@pytest.mark.parametrize(
    ("name", "game", "has_one"),
    [
        ("search:worlds=2", "tindahan", True),
        ("search:worlds=2", "bastos", False),
        ("search:worlds=2,opponents=greedy", "tindahan", False),
        ("search:worlds=2,model=pretrained-v4", "tindahan", False),
    ],
)
def test_a_result_names_the_response_where_search_has_one(name, game, has_one):
    files = evaluate(name, "random", game, deals=2).to_dict()["agents"][0]["sha256"]
    assert any("response" in file for file in files) == has_one
