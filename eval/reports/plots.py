"""Figures as dots with their intervals, and a test's evidence. Shape and fill carry all that colour does."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tindahan_env.eval.arena.sequential_test import verdicts
from tindahan_env.eval.reports.pages import picture
from tindahan_env.eval.reports.summary import Section, Summary
from tindahan_env.eval.results import SequentialTrace

KEY = "Bars are 95% intervals. A hollow dot's interval spans the dashed line, which marks no difference."
_INK, _FAINT, _BAND = "#1d2320", "#5f6963", "#f3f1ea"
_SIDES = {"above": "#14705a", "below": "#b5402a", "": "#6b7280"}
_SERIES = (("o", "#22508f"), ("s", "#c77712"))
_PANEL_WIDTH = 5.6


def _labels_and_series(section: Section) -> tuple[list[str], list[str]]:
    return [*dict.fromkeys(bar.label for bar in section.bars)], [*dict.fromkeys(bar.series for bar in section.bars)]


def _height(section: Section) -> float:
    labels, series = _labels_and_series(section)
    return 0.85 + len(labels) * (0.28 if len(series) == 1 else 0.42)


def _draw(axes: Axes, section: Section) -> None:
    (labels, series), scale, beside = _labels_and_series(section), section.scale, axes.get_yaxis_transform()
    for bar in section.bars:
        kind, side = series.index(bar.series), scale.side_of(bar)
        height = labels.index(bar.label) + 0.42 * (kind - (len(series) - 1) / 2)
        shape, colour = _SERIES[kind]
        if scale.versus is not None and len(series) == 1:
            colour = _SIDES[side]
        fill = colour if side or scale.versus is None else "white"
        axes.plot([bar.low, bar.high], [height, height], color=colour, marker="|", markersize=7, linewidth=1.6)
        axes.plot(bar.value, height, shape, color=colour, markerfacecolor=fill, markersize=5.5, markeredgewidth=1.3)
        axes.text(1.02, height, scale.written(bar.value), transform=beside, va="center", size=9, color=_INK)
    for place in range(0, len(labels), 2):
        axes.axhspan(place - 0.5, place + 0.5, color=_BAND, linewidth=0, zorder=0)
    if scale.versus is None:
        axes.set_xlim(left=0)
    else:
        axes.axvline(scale.versus, color=_INK, linewidth=0.8, linestyle=(0, (4, 3)), zorder=1)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if scale.unit == "share":
        axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    if len(series) > 1:
        keys = [Line2D([], [], marker=shape, color=colour, markersize=5) for shape, colour in _SERIES]
        axes.legend(keys, series, frameon=False, fontsize=8.5, ncols=2, loc="lower right", bbox_to_anchor=(1.03, 0.96))
    axes.set_yticks(range(len(labels)), labels, size=9.5, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.set_xlabel(scale.axis, size=9, color=_FAINT)
    axes.tick_params(axis="y", length=0, colors=_INK)
    axes.tick_params(axis="x", labelsize=8.5, colors=_FAINT)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(_FAINT)


def dots(section: Section) -> Figure:
    figure = Figure(figsize=(_PANEL_WIDTH, _height(section)), layout="constrained")
    _draw(figure.subplots(), section)
    return figure


def overview(summary: Summary) -> bytes:
    """Every plot of a report in one picture."""
    plotted = [section for section in summary.sections if section.bars]
    pairs = [plotted[start : start + 2] for start in range(0, len(plotted), 2)]
    heights = [0.75, *(max(map(_height, pair)) + 0.5 for pair in pairs), 0.3]
    figure = Figure(figsize=(2 * _PANEL_WIDTH, sum(heights)))
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.08)
    head, *body, foot = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False).flat
    head.text(0.01, 0.62, summary.title, size=15, weight="bold", color=_INK)
    head.text(0.01, 0.24, textwrap.shorten(" ".join(summary.findings), 150), size=10, color=_FAINT, parse_math=False)
    for strip, pair in zip(body, pairs, strict=True):
        for panel, section in zip(strip.subfigures(1, 2, wspace=0.04), pair, strict=False):
            panel.suptitle(section.title, x=0.02, ha="left", size=11, weight="bold", color=_INK)
            _draw(panel.subplots(), section)
    foot.text(0.01, 0.3, KEY, size=8.5, color=_FAINT)
    return picture(figure)


def evidence(test: SequentialTrace) -> Figure:
    figure = Figure(figsize=(_PANEL_WIDTH, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(*np.transpose([[0, 0], *test["evidence"]]), color=_INK)
    for bound, side, verdict in zip(test["bounds"], ("below", "above"), verdicts(test["no_worse"]), strict=True):
        axes.axhline(bound, color=_SIDES[side], linestyle="--", label=verdict)
    axes.set(xlabel="deals", ylabel="log likelihood ratio")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
