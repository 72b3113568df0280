"""The HTML report of `eval`, `compare` and `tournament`."""

import json

import numpy as np
from matplotlib.figure import Figure

from tindahan_env.eval.arena.sequential_test import verdicts
from tindahan_env.eval.reports.arena_summary import Bar
from tindahan_env.eval.reports.arena_text import summarize
from tindahan_env.eval.reports.pages import page
from tindahan_env.eval.results import ArenaResult, SequentialTrace, is_comparison

_GOOD, _BAD, _UNCLEAR = "#1b7f5a", "#c2452d", "#8a8f98"


def _bar_plot(bars: list[Bar]) -> Figure:
    figure = Figure(figsize=(5, 0.8 + 0.3 * len(bars)), layout="constrained")
    axes, places = figure.subplots(), range(len(bars))
    values, low, high = np.array([bar[1:] for bar in bars]).T
    colours = np.where(low > 0, _GOOD, np.where(high < 0, _BAD, _UNCLEAR))
    axes.barh(places, values, 0.6, xerr=[values - low, high - values], color=colours, capsize=3)
    axes.set_yticks(places, [bar.label for bar in bars], parse_math=False)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.set_xlabel("points, with 95% intervals")
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _evidence_plot(test: SequentialTrace) -> Figure:
    figure = Figure(figsize=(5, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(*np.transpose([[0, 0], *test["evidence"]]), color="black")
    for bound, colour, verdict in zip(
        test["bounds"], (_BAD, _GOOD), verdicts(test.get("no_worse", False)), strict=True
    ):
        axes.axhline(bound, color=colour, linestyle="--", label=verdict)
    axes.set(xlabel="deals", ylabel="log likelihood ratio")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def as_html(result: ArenaResult) -> str:
    summary = summarize(result)
    return page(
        "arena.html",
        summary.title,
        summary=summary,
        evidence=_evidence_plot(result["test"]) if is_comparison(result) else None,
        sections=[(section, _bar_plot(section.bars) if section.bars else None) for section in summary.sections],
        as_json=json.dumps(result, indent=1),
    )
