"""Seeded simulations: the intervals cover the truth, and the sequential test keeps its error rates."""

import numpy as np
import pytest

from tindahan_env.eval import evaluate
from tindahan_env.eval.arena.comparison import LOOK_EVERY
from tindahan_env.eval.arena.sequential_test import SequentialTest
from tindahan_env.eval.arena.tournaments import mixed_tables
from tindahan_env.eval.statistics import estimate, ratings


@pytest.mark.parametrize("deals", [20, 200])
def test_intervals_cover_the_margin_of_real_play(game, deals):
    population, rng = evaluate("greedy", "random", game, deals=4000).margins, np.random.default_rng(0)
    intervals = np.array([estimate(rng.choice(population, deals)) for _ in range(3000)])
    assert 0.935 < ((intervals[:, 1] < population.mean()) & (population.mean() < intervals[:, 2])).mean() < 0.965


@pytest.mark.parametrize(("agents", "players"), [(2, 4), (4, 4), (6, 3)])
def test_rating_intervals_cover_the_truth_though_a_deals_tables_are_alike(agents, players):
    rng, truth, covered = np.random.default_rng(0), np.linspace(-1, 1, agents), []
    seating = np.array([mixed_tables(agents, players, 0, deal) for deal in range(80)])
    for _ in range(600):
        suits_the_agent = rng.normal(size=(80, agents))[np.arange(80)[:, None, None], seating]
        scores = (
            truth[seating] + suits_the_agent + 4 * rng.normal(size=(80, 1, players)) + rng.normal(size=seating.shape)
        )
        margins = scores - (scores.sum(axis=2, keepdims=True) - scores) / (players - 1)
        covered += [
            low < true < high for (_, low, high), true in zip(ratings(seating, margins, agents), truth, strict=True)
        ]
    assert 0.925 < np.mean(covered) < 0.97


GAINS = {
    "noisy": lambda rng, mean, size: rng.normal(mean, 2, size),
    "quiet": lambda rng, mean, size: rng.normal(mean, 0.3, size),
    "skewed": lambda rng, mean, size: mean + 1.5 - rng.exponential(1.5, size),
    "seldom different": lambda rng, mean, size: (rng.random(size) < 0.025) * rng.normal(40 * mean, 4, size),
}


@pytest.mark.parametrize("kind", GAINS)
@pytest.mark.parametrize(("mean", "wrong"), [(0.0, "better"), (0.1, "not better")])
def test_the_sequential_test_keeps_its_error_rates(kind, mean, wrong):
    test, rng, verdicts = SequentialTest(), np.random.default_rng(1), []
    for _ in range(1000):
        gains = GAINS[kind](rng, mean, test.max_deals)
        looks = (test.verdict(gains[:deals]) for deals in range(LOOK_EVERY, test.max_deals + 1, LOOK_EVERY))
        verdicts.append(next(filter(None, looks)))
    assert verdicts.count(wrong) <= 60  # 5%, and the simulation's own error
    assert verdicts.count("undecided") <= 5


@pytest.mark.parametrize(
    "settings", [{"alpha": 0}, {"beta": 0.5}, {"min_margin": float("nan")}, {"min_deals": 1}, {"max_deals": 100}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        SequentialTest(**settings)
