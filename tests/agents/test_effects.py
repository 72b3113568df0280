import numpy as np
import pytest

from tindahan_env import Batch
from tindahan_env.agents.search.effects import fitted
from tindahan_env.agents.search.swaps import likely_worlds
from tindahan_env.core.cardplay.cards import cards_of
from tindahan_env.core.rows import deals_of

SEEN, MOVERS = deals_of(Batch(seed=2).view()), np.array([1, 1, 3])


def hands(count, key):
    return SEEN.worlds(count, np.array([key])).by_seat("hand")


def drawn(effects):
    return likely_worlds(SEEN, 5, None, MOVERS, effects, np.zeros((2000, 4), np.int64)).by_seat("hand")


def fits(hands):
    """Whether each of three moves would be made: by a short fruit, by a high card, and by a long fruit."""
    first, second = (np.bitwise_count(hands & cards_of(fruit)) for fruit in (0, 1))
    return np.array([first[:, 1] <= 1, hands[:, 1] & cards_of(2) >= 1 << 28, second[:, 3] >= 3])


def test_worlds_explain_every_move_about_as_often_as_bayes_rule_says():
    probes, many = hands(200, 0), hands(20_000, 1)
    found = fits(drawn(fitted(probes, MOVERS, np.where(fits(probes), 0.95, 0.05)[None]))).mean(axis=1)
    exact = np.average(fits(many), axis=1, weights=np.where(fits(many), 0.95, 0.05).prod(axis=0))
    assert (exact > fits(many).mean(axis=1) + 0.25).all()
    assert found == pytest.approx(exact, abs=0.1)


def test_moves_that_do_not_depend_on_the_hand_leave_the_worlds_uniform():
    worlds = drawn(fitted(hands(48, 0), MOVERS, np.full((1, 3, 48), 0.2)))
    assert fits(worlds).mean(axis=1) == pytest.approx(fits(hands(20_000, 1)).mean(axis=1), abs=0.04)
    assert (worlds[:, 0] == SEEN.by_seat("hand")[0, 0]).all()
