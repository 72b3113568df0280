import runpy
from collections import Counter
from itertools import islice

import numpy as np
import pytest

from helpers import ROOT
from tindahan_env import agents
from tindahan_env.core.cardplay.cards import members
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.eval import evaluate, exploitability
from tindahan_env.eval.exact.best_responses import best_response
from tindahan_env.eval.exact.tree import estimated_nodes, every_deal, levels_below

RULES = {"ranks": 2, "sellers": 1}
SMALL = Setup.checked("tindahan", 3, RULES)
FEW = np.arange(8)
SOME_DEALS = np.arange(0, 90, 17)  # of the 90


class Stated:
    def __init__(self, chances):
        self.chances = chances

    def act(self, view):
        return view.action_mask().argmax(axis=1)

    def policy(self, view):
        return self.chances(view.action_mask())


def exact_exploitability(agent, setup):
    return exploitability(agent, setup.name, setup.players, rules=setup.rules, match=setup.match).to_dict()


def test_random_play_has_its_known_best_responses():
    result = exact_exploitability("random", SMALL)
    assert result["nodes"] == 190_998 == pytest.approx(estimated_nodes(SMALL), rel=0.2)
    assert result["best_responses"] == pytest.approx([0.607639, 1.527085, 2.683642], abs=1e-6)
    assert result["nash_conv"] == pytest.approx(4.818366, abs=1e-6)


@pytest.mark.slow
def test_openspiel_finds_the_same_nash_conv(monkeypatch):
    """Both are given a few deals alone, since OpenSpiel takes minutes over them all."""
    from open_spiel.python.algorithms.exploitability import nash_conv
    from open_spiel.python.policy import Policy

    from tindahan_env.envs.openspiel.game import SpielState, load, parameters_of

    def uneven(masks):
        weights = masks * (1 + np.arange(56) % 4)
        return weights / weights.sum(axis=-1, keepdims=True)

    class Uneven(Policy):
        def action_probabilities(self, state, player_id=None):
            legal = state.legal_actions()
            return dict(zip(legal, uneven(np.bincount(legal, minlength=56))[legal], strict=True))

    def chance_outcomes(state):
        done = state.history()
        cards = Counter(order[len(done)] for order in orders if order[: len(done)] == done)
        return [(card, count / cards.total()) for card, count in cards.items()]

    deals = every_deal(SMALL).take(SOME_DEALS)
    orders = [np.ravel([members(hand) for hand in hands[:3]], "F").tolist() for hands in deals.state["hand"]]
    monkeypatch.setattr(SpielState, "chance_outcomes", chance_outcomes)
    monkeypatch.setattr(f"{exploitability.__module__}.every_deal", lambda _: deals)
    game, ours = load("tindahan", parameters_of(SMALL)), exact_exploitability(Stated(uneven), SMALL)
    theirs = nash_conv(game, Uneven(game, [0, 1, 2]), return_only_nash_conv=False)
    assert np.subtract(ours["best_responses"], ours["margins"]) == pytest.approx(theirs.player_improvements)
    assert ours["nash_conv"] == pytest.approx(theirs.nash_conv)


def test_the_benchmarks_cfr_nears_an_equilibrium(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    levels = levels_below(every_deal(SMALL).take(SOME_DEALS))
    policies = list(islice(runpy.run_path(str(ROOT / "benchmarks" / "small_game.py"))["cfr"](levels), 100))
    first, last = (sum(best_response(levels, policies[index], seat) for seat in range(3)) for index in (0, -1))
    assert 0 <= last < first / 20


def test_fixed_moves_count_as_a_policy_that_is_sure_of_them():
    fixed = exact_exploitability(agents.from_policy(lambda _, masks: masks.argmax(axis=1)), SMALL)
    stated = exact_exploitability(Stated(lambda masks: np.eye(56)[masks.argmax(axis=1)]), SMALL)
    assert fixed["best_responses"] == stated["best_responses"]
    gain = evaluate("heuristic", Stated(None), num_players=3, rules=RULES, deals=500)
    assert 0 < gain.ci95[0] < fixed["nash_conv"] / 3


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (Stated(lambda masks: masks), "chances are amiss"),
        (Stated(lambda masks: np.full(masks.shape, 1 / 56)), "chances are amiss"),
        (Stated(lambda masks: masks * np.nan), "chances are amiss"),
        (Stated(lambda masks: masks[:, :50]), r"has the shape \(\d+, 50\)"),
        (Stated(None), "raised TypeError"),
        (type("Dice", (), {"act": lambda _, view: agents.load("random").act(view)})(), r"at random.*policy\(view\)"),
    ],
)
def test_an_agent_whose_chances_are_unknown_is_refused(monkeypatch, agent, message):
    monkeypatch.setattr(f"{exploitability.__module__}.every_deal", lambda setup: Deals.dealt(setup, 0, FEW))
    with pytest.raises(ValueError, match=message):
        exact_exploitability(agent, SMALL)


@pytest.mark.parametrize(
    "table", [("tindahan", 3, {"ranks": 3}), ("tindahan", 4, RULES), ("tindahan", 3, RULES, True), ("bastos", 3)]
)
def test_a_large_tree_is_refused(table):
    with pytest.raises(ValueError, match=r"too large.*ranks=2"):
        exact_exploitability("random", Setup.checked(*table))
