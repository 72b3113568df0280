"""A result of `eval`, `compare` or `tournament` as text for a terminal."""

import re
import textwrap
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells

from tindahan_env.eval.reports.arena_standings import tournament_summary
from tindahan_env.eval.reports.arena_summary import (
    FaultReport,
    Section,
    Summary,
    comparison_summary,
    evaluation_summary,
)
from tindahan_env.eval.reports.exploit_text import exploit_summary
from tindahan_env.eval.reports.text import aligned, identities
from tindahan_env.eval.results import ArenaResult, is_comparison, is_evaluation, is_exploit, is_tournament

COLUMNS = 100


def summarize(result: ArenaResult) -> Summary:
    if is_tournament(result):
        return tournament_summary(result)
    if is_comparison(result):
        return comparison_summary(result)
    if is_exploit(result):
        return exploit_summary(result)
    assert is_evaluation(result)
    return evaluation_summary(result)


def _wrapped(*paragraphs: str) -> Iterator[str]:
    for paragraph in paragraphs:
        joined = paragraph.replace(" ± ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}")
        for line in textwrap.wrap(joined, COLUMNS, subsequent_indent="  ", break_on_hyphens=False):
            yield from chop_cells(line.replace("\N{NO-BREAK SPACE}", " "), COLUMNS)


def _table(rows: list[list[str]]) -> Iterator[str]:
    """The columns that do not fit go on in a table below."""
    fitting = len(rows[0])
    while fitting > 2 and cell_len(aligned([row[:fitting] for row in rows])[0]) > COLUMNS:
        fitting -= 1
    yield from aligned([row[:fitting] for row in rows])
    if fitting < len(rows[0]):
        yield ""
        yield from _table([[row[0], *row[fitting:]] for row in rows])


def _section(section: Section) -> list[str]:
    return [section.title, *_table(section.rows), *_wrapped(section.note)]


def _fault(fault: FaultReport) -> list[str]:
    position = re.findall(rf".{{1,{COLUMNS - 2}}}(?:, |$)", fault.position)  # still JSON, for `advise`
    stderr = [piece for line in fault.stderr.expandtabs().splitlines() for piece in chop_cells(line, COLUMNS)]
    heading = ["The end of its standard error:"] if stderr else []
    return [*_wrapped(fault.words), "The position:", *position, *heading, *stderr]


def as_text(summary: Summary) -> str:
    blocks = [
        _wrapped(*summary.answer),
        _wrapped(summary.title, *summary.findings, *summary.explanations),
        *(_section(section) for section in summary.sections if not section.is_detail),
        *map(_fault, summary.faults),
        _wrapped(summary.settings, *identities(summary.result)),
    ]
    return "\n\n".join("\n".join(block) for block in blocks)
