"""Pieces of text that several reports use."""

from collections.abc import Iterator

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
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["  " + "   ".join([name.ljust(first), *map(str.rjust, figures, widths)]) for name, *figures in cells]
