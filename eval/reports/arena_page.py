"""The HTML report of `eval`, `compare` and `tournament`."""

import json
from html import escape

import numpy as np
from matplotlib.figure import Figure

from tindahan_env.eval.reports.arena_text import Bar, Section, summarize
from tindahan_env.eval.reports.pages import html_image, html_table, page, paragraphs, png
from tindahan_env.support.types import Document

_GOOD, _BAD, _UNCLEAR = "#1b7f5a", "#c2452d", "#8a8f98"


def _image(figure: Figure, description: str) -> str:
    figure.axes[0].spines[["top", "right"]].set_visible(False)
    return html_image(png(figure), description)


def _bar_plot(bars: list[Bar]) -> Figure:
    figure = Figure(figsize=(5.5, 0.8 + 0.35 * len(bars)), layout="constrained")
    axes, places = figure.subplots(), range(len(bars))
    values, low, high = np.array([bar[1:] for bar in bars]).T
    colours = np.where(low > 0, _GOOD, np.where(high < 0, _BAD, _UNCLEAR))
    axes.barh(places, values, 0.6, xerr=[values - low, high - values], color=colours, capsize=3)
    axes.set_yticks(places, [" ".join(bar[0].split())[-24:] for bar in bars], parse_math=False)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.set_xlabel("points, with 95% intervals")
    return figure


def _evidence_plot(test: Document) -> Figure:
    figure = Figure(figsize=(5.5, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(*np.transpose([[0, 0], *test["evidence"]]), color="black")
    for bound, colour, verdict in zip(test["bounds"], (_BAD, _GOOD), ("not better", "better"), strict=True):
        axes.axhline(bound, color=colour, linestyle="--", label=verdict)
    axes.set(xlabel="deals", ylabel="log likelihood ratio")
    axes.legend(frameon=False)
    return figure


def _section(section: Section) -> str:
    plot = _image(_bar_plot(section.bars), f"A bar chart: {section.title}") if section.bars else ""
    return f"<h2>{escape(section.title)}</h2>\n<section>{html_table(section.rows)}{plot}</section>"


def as_html(result: Document) -> str:
    summary = summarize(result)
    body = paragraphs(summary.findings)
    if "test" in result:
        body += ["<h2>The evidence, deal by deal</h2>", _image(_evidence_plot(result["test"]), "The evidence so far")]
    body += map(_section, summary.sections)
    if summary.faults:
        body += ["<h2>Faults</h2>", *(f"<pre>{escape(fault)}</pre>" for fault in summary.faults)]
    body += ["<h2>To repeat it</h2>", *paragraphs(summary.footer)]
    body.append(f"<details><summary>As JSON</summary><pre>{escape(json.dumps(result, indent=1))}</pre></details>")
    return page(summary.title, body)
