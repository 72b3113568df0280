import numpy as np
import pytest
import torch

from tindahan_env.train.selfplay.minibatches import _inclusion_probabilities, minibatches
from tindahan_env.train.selfplay.rollout import Experience


def experience(count, scale=1.0):
    """Each decision's action is its own number."""
    rng, blank = np.random.default_rng(0), Experience(*[torch.arange(count)] * len(Experience._fields))
    advantages, log_probs = torch.tensor(np.array([scale * rng.laplace(size=count), -rng.exponential(0.3, count)]))
    return blank._replace(advantages=advantages, log_probs=log_probs)


def steps(decisions, size, share, seed=0):
    batches = minibatches(decisions, size, share, np.random.default_rng(seed))
    return [(Experience(*(column[rows] for column in decisions)), weights) for _, rows, weights in batches]


@pytest.mark.parametrize(
    ("count", "size", "share", "sizes"),
    [(1000, 300, 1, [300] * 3), (1000, 100, 0.28, [100] * 3), (1000, 600, 0.99, [600]), (50, 300, 0.01, [1])],
)
@pytest.mark.parametrize("scale", [1, 0], ids=["surprises", "no surprise"])
def test_steps_have_one_size_and_take_no_decision_twice(count, size, share, sizes, scale):
    found = steps(experience(count, scale), size, share)
    assert [len(some.actions) for some, _ in found] == sizes
    assert len(torch.cat([some.actions for some, _ in found]).unique()) == sum(sizes)
    assert [float(weights.sum()) for _, weights in found] == pytest.approx([1] * len(sizes))


@pytest.mark.parametrize("count", [1, 300, 900, 1000])
def test_the_chances_add_up_to_the_count_even_where_some_are_certain(count):
    chances = _inclusion_probabilities(experience(1000), count)
    assert chances.sum() == pytest.approx(count)
    assert 0 < chances.min() <= chances.max() <= 1


def test_surprises_are_favoured_and_the_weights_undo_that():
    decisions = experience(4000)
    found = [step for seed in range(20) for step in steps(decisions, 600, 0.3, seed)]
    truth = float(decisions.advantages.abs().mean())
    assert np.mean([some.advantages.abs().mean() for some, _ in found]) > 1.5 * truth
    assert np.mean([(weights * some.advantages.abs()).sum() for some, weights in found]) == pytest.approx(truth, 0.02)
