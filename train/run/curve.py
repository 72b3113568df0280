"""The picture of a learning curve."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from tindahan_env.eval.reports.pages import picture
from tindahan_env.support.types import Document


def curve_figure(
    curves: Mapping[str, Sequence[Document]], against: str, metric: str = "margin", by_steps: bool = False
) -> Figure:
    """A line, and a band for its 95% interval, for each named list of evaluations."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes, lines = figure.subplots(), []
    axes.axhline(0, color="grey", linewidth=0.8)
    for points in curves.values():
        places = [point["steps"] if by_steps else point["seconds"] / 60 for point in points]
        lines += axes.plot(places, [point[metric] for point in points], marker="o", markersize=4)
        low, high = np.transpose([point["ci95"] or [point[metric]] * 2 for point in points])
        axes.fill_between(places, low, high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    axes.set_xlabel("decisions trained on" if by_steps else "minutes of training")
    axes.set_ylabel(f"margin against a table of {against[:40]}" if metric == "margin" else "NashConv", parse_math=False)
    axes.set_xlim(left=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(lines, list(curves), frameon=False, loc="best")
    return figure


def curve_picture(curves: Mapping[str, Sequence[Document]], against: str) -> bytes:
    return picture(curve_figure(curves, against))
