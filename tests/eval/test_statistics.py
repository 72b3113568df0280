"""Seeded simulations: the intervals cover the truth, and the sequential test keeps its error rates."""

import numpy as np
import pytest

from tindahan_env import agents
from tindahan_env.core.setup import Setup
from tindahan_env.eval import evaluate
from tindahan_env.eval.arena.comparison import LOOK_EVERY
from tindahan_env.eval.arena.performance import Performance
from tindahan_env.eval.arena.runs import running
from tindahan_env.eval.arena.schedule import mixed_tables
from tindahan_env.eval.arena.sequential_test import SequentialTest, after_stopping
from tindahan_env.eval.arena.tasks import one_against_all
from tindahan_env.eval.statistics import estimate, ranked_pairs, ratings


@pytest.mark.parametrize("deals", [20, 200])
def test_intervals_cover_the_margin_of_real_play(game, deals):
    population, rng = evaluate("greedy", "random", game, deals=4000).margins, np.random.default_rng(0)
    intervals = np.array([estimate(rng.choice(population, deals)) for _ in range(3000)])
    assert 0.935 < ((intervals[:, 1] < population.mean()) & (population.mean() < intervals[:, 2])).mean() < 0.965


@pytest.mark.parametrize(("count", "players"), [(2, 4), (4, 4), (6, 3)])
def test_rating_intervals_cover_the_truth_though_a_deals_tables_are_alike(count, players):
    rng, truth, covered = np.random.default_rng(0), np.linspace(-1, 1, count), []
    seating = np.array([mixed_tables(count, players, 0, deal) for deal in range(80)])
    for _ in range(600):
        suits_the_agent = rng.normal(size=(80, count))[np.arange(80)[:, None, None], seating]
        scores = (
            truth[seating] + suits_the_agent + 4 * rng.normal(size=(80, 1, players)) + rng.normal(size=seating.shape)
        )
        margins = scores - (scores.sum(axis=2, keepdims=True) - scores) / (players - 1)
        covered += [
            low < true < high for (_, low, high), true in zip(ratings(seating, margins, count), truth, strict=True)
        ]
    assert 0.925 < np.mean(covered) < 0.97


GAINS = {
    "noisy": lambda rng, mean, size: rng.normal(mean, 2, size),
    "quiet": lambda rng, mean, size: rng.normal(mean, 0.3, size),
    "skewed": lambda rng, mean, size: mean + 1.5 - rng.exponential(1.5, size),
    "seldom different": lambda rng, mean, size: (rng.random(size) < 0.025) * rng.normal(40 * mean, 4, size),
}


WIN_GAINS = {  # a seat's win, more or less, is a quarter of a deal's
    "often different": lambda rng, mean, size: (rng.binomial(4, 0.1 + mean, size) - rng.binomial(4, 0.1, size)) / 4,
    "seldom different": lambda rng, mean, size: rng.choice(
        [-0.25, 0, 0.25], size, p=[0.02 - 2 * mean, 0.96, 0.02 + 2 * mean]
    ),
}


def checked_test(**settings):
    usual = {"min_margin": None, "alpha": 0.05, "beta": 0.05, "min_deals": 200, "max_deals": 20_000}
    return SequentialTest.checked(*(usual | {"no_worse": False, "by": "margin"} | settings).values())


def simulated(test, draw, mean, runs):
    rng, verdicts = np.random.default_rng(1), []
    for _ in range(runs):
        gains = draw(rng, mean, test.max_deals)
        looks = (test.verdict(gains[:deals]) for deals in range(LOOK_EVERY, test.max_deals + 1, LOOK_EVERY))
        verdicts.append(next(filter(None, looks)))
    return verdicts


@pytest.mark.parametrize("kind", GAINS)
@pytest.mark.parametrize(
    ("no_worse", "mean", "wrong"),
    [
        (False, 0.0, "better"),
        (False, 0.1, "not better"),
        pytest.param(True, 0.0, "worse", marks=pytest.mark.slow),
        pytest.param(True, -0.1, "no worse", marks=pytest.mark.slow),
    ],
)
def test_the_sequential_test_keeps_its_error_rates(kind, no_worse, mean, wrong):
    verdicts = simulated(checked_test(no_worse=no_worse), GAINS[kind], mean, 1000)
    assert verdicts.count(wrong) <= 60  # 5%, and the simulation's own error
    assert verdicts.count("undecided") <= 5


@pytest.mark.parametrize("kind", [pytest.param("often different", marks=pytest.mark.slow), "seldom different"])
@pytest.mark.parametrize(
    ("no_worse", "mean", "wrong"),
    [(False, 0.0, "better"), (False, 0.01, "not better"), (True, 0.0, "worse"), (True, -0.01, "no worse")],
)
def test_the_test_of_wins_keeps_its_error_rates(kind, no_worse, mean, wrong):
    verdicts = simulated(checked_test(no_worse=no_worse, by="win"), WIN_GAINS[kind], mean, 500)
    assert verdicts.count(wrong) <= 32
    assert verdicts.count("undecided") <= 3


class SeldomRandom:
    def __init__(self, one_in):
        self.usual, self.other, self.one_in = agents.load("heuristic"), agents.load("random"), one_in

    def act(self, view):
        return np.where(view.keys % self.one_in == 0, self.other.act(view), self.usual.act(view))


@pytest.mark.parametrize("one_in", [200, 1000])
def test_intervals_cover_the_truth_when_few_deals_differ(one_in):
    setup, rng, covered = Setup.checked("tindahan", 4, None, False), np.random.default_rng(0), []
    with running([SeldomRandom(one_in), "heuristic"], setup, 0, 1, None, None) as run:
        all_deals = Performance.of(next(run.outcomes(one_against_all(0, 1, 4), 6000, 6000)).parts, setup)
    for deals in rng.integers(6000, size=(600, 100)):
        found = Performance(
            all_deals.parts[deals], all_deals.earned[deals], all_deals.unit, all_deals.wins[deals]
        ).margin_and_wins(setup)
        truths = {"ci95": all_deals.margins.mean(), "win_rate_ci95": all_deals.wins.mean()}
        covered.append([found[key][0] <= truth <= found[key][1] for key, truth in truths.items()])
    assert np.mean(covered, axis=0).min() > 0.93


def test_deals_that_happen_to_be_alike_give_no_certainty():
    result = evaluate("heuristic", "greedy", deals=3, seed=1050)
    assert len(set(result.margins)) == 1
    assert result.ci95[0] < 2.94 < result.ci95[1]
    assert "Too few deals differ" in result.to_dict()["notes"][0]


def test_an_ordinary_run_has_students_intervals_and_no_note():
    result = evaluate("heuristic", "greedy", "bastos", deals=200)
    assert (list(result.ci95), result.to_dict()["notes"]) == (estimate(result.margins).interval, [])


@pytest.mark.parametrize("seed", range(30))
def test_copies_and_losers_cannot_change_the_ranked_pairs(seed):
    rng = np.random.default_rng(seed)
    leads = np.triu(rng.integers(-(10**6), 10**6, (6, 6)), 1)  # with many circles
    leads -= leads.T
    members = [*range(6), *rng.integers(6, size=4)]
    larger = np.pad(leads[np.ix_(members, members)], (0, 1))
    larger[:-1, -1] = rng.integers(1, 10**7, 10)
    larger[-1] = -larger[:, -1]
    *order, last = ranked_pairs(larger)
    assert (last, list(dict.fromkeys(members[one] for one in order))) == (10, ranked_pairs(leads))


def test_a_circle_is_broken_at_its_narrowest_win():
    assert ranked_pairs(np.array([[0, 1, -3], [-1, 0, 2], [3, -2, 0]])) == [1, 2, 0]


@pytest.mark.parametrize(
    "settings", [{"alpha": 0}, {"beta": 0.5}, {"min_margin": float("nan")}, {"min_deals": 1}, {"max_deals": 100}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        checked_test(**settings)


def stopped(test, draw):
    gains = np.empty(0)
    while not (verdict := test.verdict(gains)):
        gains = np.append(gains, draw(50))
    return verdict, gains


@pytest.mark.parametrize("gain", [-0.1, 0, 0.05, 0.1, 0.2])
def test_the_interval_after_stopping_covers_the_true_gain(gain):
    rng, test = np.random.default_rng(0), SequentialTest()
    runs = (stopped(test, lambda count: rng.normal(gain, 1.2, count))[1] for _ in range(500))
    intervals = np.array([after_stopping({"ci95": estimate(gains).interval})["ci95"] for gains in runs])
    assert 0.945 < np.mean((intervals[:, 0] < gain) & (gain < intervals[:, 1])) < 0.995


@pytest.mark.parametrize("loss", [5, 10, 20])
def test_a_bot_with_rare_large_losses_passes_as_no_worse_at_most_at_the_stated_rate(loss):
    rng, test = np.random.default_rng(0), SequentialTest(no_worse=True)
    verdicts = [stopped(test, lambda count: -loss * (rng.random(count) < 0.1 / loss))[0] for _ in range(400)]
    assert verdicts.count("no worse") / 400 <= test.alpha
