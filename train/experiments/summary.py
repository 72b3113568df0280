"""From the runs' curves to each arm's figures. An interval holds the luck of the seeds and that of the test deals."""

import math
from typing import Any

import numpy as np

from tindahan_env.eval.results import ArmResult
from tindahan_env.eval.statistics import estimate
from tindahan_env.support.types import Floats
from tindahan_env.train.run.checkpoint import TrainingProgress


def _half_width(values: Floats) -> float:
    return (found := estimate(values)).high - found.mean


def _across_seeds(metric: str, values: Floats, of_deals: float) -> Any:
    mean = float(values.mean())
    half = math.hypot(_half_width(values), of_deals if metric == "margin" else 0) if len(values) > 1 else None
    return {metric: mean, "ci95": None if half is None else [mean - half, mean + half]}


def _by_evaluation(runs: list[TrainingProgress], key: str) -> Floats:
    """[seed, evaluation, ...]. A run at several numbers of players counts with their mean."""
    values = np.array([[point[key] for point in run.curve] for run in runs])
    means: Floats = values.reshape(len(runs), runs[0].evaluations + 1, -1, *values.shape[2:]).mean(axis=2)
    return means


def summarize_arms(runs: dict[str, list[TrainingProgress]], metric: str) -> dict[str, ArmResult]:
    """`runs` is by arm and then seed. A difference is paired by seed, which fixes the training deals, and by deal."""
    first, arms = next(iter(runs.values())), {}
    values = {arm: _by_evaluation(own, metric) for arm, own in runs.items()}
    of_deals = {arm: np.diff(_by_evaluation(own, "ci95")).mean(axis=(0, 2)) / 2 for arm, own in runs.items()}
    for arm, own in runs.items():
        paired = math.hypot(of_deals[arm][-1], next(iter(of_deals.values()))[-1])  # a run of version 1 kept no deals
        if all(run.margins for run in (*own, *first)):
            paired = _half_width(
                np.mean([np.subtract(a.margins, b.margins) for a, b in zip(own, first, strict=True)], 0)
            )
        points = zip(_by_evaluation(own, "steps")[0], values[arm].T, of_deals[arm], strict=True)
        gaps = values[arm][:, -1] - next(iter(values.values()))[:, -1]
        arms[arm] = _across_seeds(metric, values[arm][:, -1], of_deals[arm][-1]) | {
            "by_seed": values[arm][:, -1].tolist(),
            "difference": None if own is first else _across_seeds(metric, gaps, paired),
            "curve": [{"steps": int(step), **_across_seeds(metric, *rest)} for step, *rest in points],
            "seconds": float(np.mean([run.curve[-1]["seconds"] for run in own])),
        }
    return arms
