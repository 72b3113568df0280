"""A result document as one HTML file that needs nothing else and runs no script."""

import base64
import io
import warnings
from collections.abc import Iterable
from html import escape

from matplotlib.figure import Figure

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
