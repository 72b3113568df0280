"""From the runs' curves to each arm's figures. The independent unit is a seed."""

import numpy as np

from tindahan_env.eval.results import AcrossSeeds, ArmResult, CurvePoint
from tindahan_env.eval.statistics import estimate
from tindahan_env.support.types import Document, Floats


def _across_seeds(margins: Floats) -> AcrossSeeds:
    return {"margin": float(margins.mean()), "ci95": estimate(margins).interval if len(margins) > 1 else None}


def _margins(curves: list[list[Document]], steps: list[int]) -> Floats:
    """[seed, evaluation]. A run at several numbers of players counts with their mean."""
    margins: Floats = np.array([[point["margin"] for point in curve] for curve in curves])
    return margins.reshape(len(curves), len(steps), -1).mean(axis=2)  # type: ignore[no-any-return]


def summarize_arms(curves: dict[str, list[list[Document]]]) -> dict[str, ArmResult]:
    """`curves` is by arm and then seed. A difference is paired by seed, since a seed fixes the training deals."""
    first = next(iter(curves))
    steps = sorted({point["steps"] for point in curves[first][0]})
    margins = {arm: _margins(own, steps) for arm, own in curves.items()}
    return {
        arm: ArmResult(
            **_across_seeds(own[:, -1]),
            by_seed=own[:, -1].tolist(),
            difference=None if arm == first else _across_seeds(own[:, -1] - margins[first][:, -1]),
            curve=[CurvePoint(steps=step, **_across_seeds(column)) for step, column in zip(steps, own.T, strict=True)],
            seconds=float(np.mean([curve[-1]["seconds"] for curve in curves[arm]])),
        )
        for arm, own in margins.items()
    }
