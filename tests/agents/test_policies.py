"""`policy`, `value` and `temperature`."""

import numpy as np
import pytest

from helpers import DATA, advanced, in_every_phase
from tindahan_env import Batch, agents
from tindahan_env.agents.names import split_label

RUN = DATA / "v1" / "run"


@pytest.mark.parametrize(
    "name", ["random", "pretrained", "pretrained:level=2", "pretrained:temperature=8", f"{RUN}:temperature=.1"]
)
def test_a_policy_is_the_chance_that_act_makes_each_move(name):
    batch, agent = Batch(size=2000), agents.load(name)
    batch.reset(hands=[np.arange(40).reshape(10, 4).T] * 2000)  # one position, with other keys in each row
    shares = np.bincount(agent.act(batch.view()), minlength=56) / 2000
    assert agent.policy(batch.view([0]))[0] == pytest.approx(shares, abs=0.035)


@pytest.mark.parametrize("name", ["random", "pretrained", "pretrained:temperature=1e-300"])
def test_a_policy_shares_all_its_chance_among_the_legal_moves(game, name):
    view = in_every_phase({"game": game}, size=80).view()
    chances = agents.load(name).policy(view)
    assert view.done.any()
    assert chances.sum(axis=1) == pytest.approx(1.0 * ~view.done)
    assert not chances[~view.action_mask()].any()


def test_a_policy_can_be_asked_for_at_another_temperature():
    view, plain, warm = Batch(size=5).view(), agents.load(RUN), agents.load(f"{RUN}:Temperature=2")
    assert (plain.policy(view, temperature=2) == warm.policy(view)).all()
    assert (warm.policy(view, temperature=0) == np.eye(56)[plain.act(view)]).all()
    assert split_label(f"warm={RUN}:temperature=2") == ("warm", warm.name)


def test_a_restricted_agent_has_the_policy_that_is_left():
    cards, view = np.arange(56) < 50, Batch().view()
    assert agents.restrict(agents.load("random"), cards).policy(view)[0, :50] == pytest.approx(view.hand[0] / 10)
    assert not hasattr(agents.restrict(agents.load("greedy"), cards), "policy")


def test_a_value_foretells_the_movers_margin_in_points(game):
    batch, agent = advanced(Batch(game, size=300), 16), agents.load("pretrained")
    values, seats = agent.value(batch), batch.to_move
    scores = agents.playout(batch, agent)
    margins = (4 * scores[range(300), seats] - scores.sum(axis=1)) / 3
    assert 0.6 < np.polyfit(values, margins, 1)[0] < 1.4
    assert not agent.value(batch).any()


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: agents.load(f"{RUN}:temperature=-1"), "temperature must be a number from 0"),
        (lambda: agents.load(f"{RUN}:heat=1"), "no setting 'heat'. Its settings: temperature"),
        (lambda: agents.load("pretrained:level=2,temperature=1"), "level or temperature, not both"),
        (lambda: agents.load(RUN).policy(Batch().view(), "hot"), "temperature must be"),
        (lambda: agents.load("pretrained").policy(Batch()), "policy takes a view"),
        (lambda: agents.load("pretrained").value(Batch().view()), "value takes a Batch"),
    ],
)
def test_a_wrong_use_is_explained(use, message):
    with pytest.raises(ValueError, match=message):
        use()
