"""The picture of a learning curve."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from tindahan_env.support.types import Document


def curve_picture(curves: Mapping[str, Sequence[Document]], against: str) -> bytes:
    """A PNG with a line, and a band for its 95% interval, for each named list of evaluations."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="grey", linewidth=0.8)
    for name, points in curves.items():
        minutes = [point["seconds"] / 60 for point in points]
        (line,) = axes.plot(minutes, [point["margin"] for point in points], marker="o", markersize=4, label=name)
        low, high = np.transpose([point["ci95"] for point in points])
        axes.fill_between(minutes, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.set_xlabel("minutes of training")
    axes.set_ylabel(f"margin against a table of {against[:40]}", parse_math=False)
    axes.set_xlim(left=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=120)
    return picture.getvalue()
