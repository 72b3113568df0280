"""A study's charts as dots with their intervals, and its page. Shape and fill carry all that colour does."""

import textwrap
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tindahan_env.eval.reports.pages import page, png
from tindahan_env.eval.reports.study_text import (
    figure_of,
    findings,
    footer_of,
    side_of,
    subject_of,
    table_rows,
    training_rows,
)
from tindahan_env.eval.results import ChartResult, StudyResult
from tindahan_env.eval.studies.tally import METHODS

_INK, _FAINT, _BAND = "#1d2320", "#5f6963", "#f3f1ea"
_SIDES = {"above": "#14705a", "below": "#b5402a", "": "#6b7280"}
_SERIES = (("o", "#22508f"), ("s", "#c77712"))
_KEY = "Bars are 95% intervals. A hollow dot's interval spans the dashed line, which marks no difference."
_PANEL_WIDTH = 5.6


def _labels(chart: ChartResult, key: Literal["group", "series"]) -> list[str]:
    return list(dict.fromkeys(row[key] for row in chart["rows"]))


def _height(chart: ChartResult) -> float:
    return 1.05 + len(_labels(chart, "group")) * (0.28 if len(_labels(chart, "series")) == 1 else 0.42)


def _draw(axes: Axes, chart: ChartResult, untrained: list[str]) -> None:
    groups, series = _labels(chart, "group"), _labels(chart, "series")
    for row in chart["rows"]:
        kind, side = series.index(row["series"]), side_of(chart, row)
        height = groups.index(row["group"]) + 0.42 * (kind - (len(series) - 1) / 2)
        shape, colour = _SERIES[kind]
        if chart["versus"] is not None and len(series) == 1:
            colour = _SIDES[side]
        fill = colour if side or chart["versus"] is None else "white"
        axes.plot([row["low"], row["high"]], [height, height], color=colour, marker="|", markersize=7, linewidth=1.6)
        axes.plot(row["value"], height, shape, color=colour, markerfacecolor=fill, markersize=5.5, markeredgewidth=1.3)
        beside = axes.get_yaxis_transform()
        axes.text(1.02, height, figure_of(chart, row["value"]), transform=beside, va="center", size=9, color=_INK)
    for place in range(0, len(groups), 2):
        axes.axhspan(place - 0.5, place + 0.5, color=_BAND, linewidth=0, zorder=0)
    if chart["versus"] is None:
        axes.set_xlim(left=0)
    else:
        axes.axvline(chart["versus"], color=_INK, linewidth=0.8, linestyle=(0, (4, 3)), zorder=1)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if chart["unit"] == "share":
        axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    if len(series) > 1:
        keys = [Line2D([], [], marker=shape, color=colour, markersize=5) for shape, colour in _SERIES]
        axes.legend(
            keys,
            series,
            frameon=False,
            fontsize=8.5,
            ncols=2,
            loc="lower right",
            bbox_to_anchor=(1, 0.98),
            borderpad=0,
            borderaxespad=0.4,
        )
    axes.set_yticks(range(len(groups)), [f"{group} *" if group in untrained else group for group in groups], size=9.5)
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.set_xlabel(chart["axis"] + (" (observed)" if chart["method"] == "observed" else ""), size=9, color=_FAINT)
    axes.tick_params(axis="y", length=0, colors=_INK)
    axes.tick_params(axis="x", labelsize=8.5, colors=_FAINT)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(_FAINT)


def _untrained(study: StudyResult) -> list[str]:
    return [label for label, answer in study["trained_under"].items() if answer is False]


def overview(study: StudyResult) -> bytes:
    """Every chart in one picture."""
    charts, untrained = study["charts"], _untrained(study)
    pairs = [charts[start : start + 2] for start in range(0, len(charts), 2)]
    heights = [0.75, *(max(map(_height, pair)) + 0.3 for pair in pairs), 0.3]
    figure = Figure(figsize=(2 * _PANEL_WIDTH, sum(heights)))
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.08)
    head, *body, foot = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False).flat
    head.text(0.01, 0.62, study["question"], size=15, weight="bold", color=_INK)
    head.text(0.01, 0.24, textwrap.shorten(subject_of(study), 150), size=10, color=_FAINT, parse_math=False)
    for strip, pair in zip(body, pairs, strict=True):
        for panel, chart in zip(strip.subfigures(1, 2, wspace=0.04), pair, strict=False):
            panel.suptitle(chart["title"], x=0.02, ha="left", size=11, weight="bold", color=_INK)
            _draw(panel.subplots(), chart, untrained)
    note = " * The agent was not trained under this rule." if set(untrained) - {"as given", "usual"} else ""
    foot.text(0.01, 0.3, _KEY + note, size=8.5, color=_FAINT)
    return png(figure)


class _Panel(NamedTuple):
    chart: ChartResult
    figure: Figure
    findings: list[str]
    rows: list[list[str]]


def study_html(study: StudyResult) -> str:
    panels = []
    for chart in study["charts"]:
        figure = Figure(figsize=(_PANEL_WIDTH, _height(chart) - 0.2), layout="constrained")
        _draw(figure.subplots(), chart, _untrained(study))
        panels.append(_Panel(chart, figure, [*findings(chart), METHODS[chart["method"]]], table_rows(chart)))
    footer, training = [_KEY, *footer_of(study)], training_rows(study)
    return page(
        "study.html", study["question"], subject=subject_of(study), panels=panels, footer=footer, training=training
    )
