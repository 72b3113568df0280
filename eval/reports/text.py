"""Reports as text for a terminal."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from operator import add
from typing import Any

from rich.cells import cell_len, chop_cells

from tindahan_env.eval.reports.summary import Section, Summary
from tindahan_env.formats.documents import SetupDocument

COLUMNS = 100


def players_and_rules(header: SetupDocument) -> str:
    """Only the rules that differ from the defaults are named."""
    rules = "".join(f", {key}={value}" for key, value in header["rules"].items())
    return f"{header['players']} players{rules}"


def table_of(header: SetupDocument) -> str:
    return f"{header['game'].title()}, {players_and_rules(header)}"


def identities(result: Mapping[str, Any]) -> Iterator[str]:
    for agent in result.get("agents", ()):
        hashes = "".join(f", {name} sha256 {digest[:12]}" for name, digest in agent["sha256"].items())
        yield f"{agent['label']}: {agent['name']}{hashes}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us" if seconds else "-"


def aligned(rows: Sequence[list[str]]) -> list[str]:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    gaps = [[" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells]
    return [
        "  " + "   ".join([name + after, *map(add, before, figures)])
        for (name, *figures), (after, *before) in zip(cells, gaps, strict=True)
    ]


def wrapped(*paragraphs: str) -> Iterator[str]:
    for paragraph in paragraphs:
        joined = paragraph.replace(" ± ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}")
        for line in textwrap.wrap(joined, COLUMNS, subsequent_indent="  ", break_on_hyphens=False):
            yield from chop_cells(line.replace("\N{NO-BREAK SPACE}", " "), COLUMNS)


def _table(rows: Sequence[list[str]]) -> Iterator[str]:
    """The columns that do not fit go on in a table below."""
    fitting = len(rows[0])
    while fitting > 2 and cell_len(aligned([row[:fitting] for row in rows])[0]) > COLUMNS:
        fitting -= 1
    yield from aligned([row[:fitting] for row in rows])
    if fitting < len(rows[0]):
        yield ""
        yield from _table([[row[0], *row[fitting:]] for row in rows])


def _section(section: Section) -> Iterator[str]:
    yield from wrapped(section.title)
    yield from _table(section.rows) if section.rows else ()
    yield from wrapped(*section.notes)
    for heading, listing in section.listings.items():
        yield f"{heading}:"
        yield from (piece for line in listing.expandtabs().splitlines() for piece in chop_cells(line, COLUMNS))


def summary_text(summary: Summary) -> str:
    blocks = [
        wrapped(*summary.answer),
        wrapped(summary.title, *summary.findings, *summary.explanations),
        *(_section(section) for section in summary.sections if not section.is_detail),
        wrapped(summary.settings, *identities(summary.result)),
    ]
    return "\n\n".join(filter(None, map("\n".join, blocks)))
