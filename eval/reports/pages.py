"""A result document as one HTML file that needs nothing else and runs no script."""

import base64
import io
import json
import warnings
from collections.abc import Iterable
from html import escape

import numpy as np
from matplotlib.figure import Figure

from tindahan_env.eval.reports.summary import Bar, Table, summarize
from tindahan_env.formats.documents import Document

_GOOD, _BAD, _UNCLEAR = "#1b7f5a", "#c2452d", "#8a8f98"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2320; background: #fff; max-width: 64rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
p { margin: .3rem 0 }
section { display: flex; flex-wrap: wrap; gap: 1rem 2rem; align-items: center; overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #dde2df; text-align: right }
td + td { white-space: nowrap }
th:first-child, td:first-child { text-align: left }
img { width: 32rem; max-width: 100% }
pre { white-space: pre-wrap; background: #f4f6f5; padding: .8rem; font-size: .85rem }
"""


def png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # a name may have letters that the font lacks; the table shows it
        figure.savefig(picture, format="png", dpi=160)
    return picture.getvalue()


def html_image(picture: bytes, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{base64.b64encode(picture).decode()}">'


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


def html_table(rows: list[list[str]]) -> str:
    """The first row is the heading."""
    lines = "\n".join(
        "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for number, row in enumerate(rows)
        for tag in ["td" if number else "th"]
    )
    return f"<table>\n{lines}\n</table>"


def paragraphs(lines: Iterable[str]) -> list[str]:
    return [f"<p>{escape(line)}</p>" for line in lines]


def page(title: str, body: list[str], style: str = "") -> str:
    head = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>\n<style>{_STYLE}{style}</style>",
    ]
    return "\n".join([*head, f"<h1>{escape(title)}</h1>", *body, "</html>\n"])


def _section(table: Table) -> str:
    plot = _image(_bar_plot(table.bars), f"A bar chart: {table.title}") if table.bars else ""
    return f"<h2>{escape(table.title)}</h2>\n<section>{html_table(table.rows)}{plot}</section>"


def as_html(result: Document) -> str:
    summary = summarize(result)
    body = paragraphs(summary.findings)
    if "test" in result:
        body += ["<h2>The evidence, deal by deal</h2>", _image(_evidence_plot(result["test"]), "The evidence so far")]
    body += map(_section, summary.tables)
    if summary.faults:
        body += ["<h2>Faults</h2>", *(f"<pre>{escape(fault)}</pre>" for fault in summary.faults)]
    body += ["<h2>To repeat it</h2>", *paragraphs(summary.terms)]
    body.append(f"<details><summary>As JSON</summary><pre>{escape(json.dumps(result, indent=1))}</pre></details>")
    return page(summary.title, body)
