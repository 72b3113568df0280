"""Pieces of text that several reports use."""

from collections.abc import Iterator
from operator import add

from rich.cells import cell_len

from tindahan_env.eval.results import RunHeader
from tindahan_env.formats.documents import SetupDocument


def table_of(header: SetupDocument) -> str:
    """The game, the players and the rules that differ from the defaults."""
    rules = "".join(f", {key}={value}" for key, value in header["rules"].items())
    return f"{header['game'].title()}, {header['players']} players{rules}"


def identities(result: RunHeader) -> Iterator[str]:
    for agent in result["agents"]:
        hashes = "".join(f", {name} sha256 {digest[:12]}" for name, digest in agent["sha256"].items())
        yield f"{agent['label']}: {agent['name']}{hashes}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us" if seconds else "-"


def aligned(rows: list[list[str]]) -> list[str]:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    gaps = [[" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells]
    return [
        "  " + "   ".join([name + after, *map(add, before, figures)])
        for (name, *figures), (after, *before) in zip(cells, gaps, strict=True)
    ]
