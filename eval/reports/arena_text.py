"""A result of `eval`, `compare` or `tournament` as a summary, and that as terminal text."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from tindahan_env.eval.reports.text import aligned, duration, identities, table_of
from tindahan_env.eval.results import (
    ArenaResult,
    Margin,
    MarginAndWins,
    MarginByPart,
    TournamentResult,
    is_comparison,
    is_evaluation,
    is_tournament,
)


class Bar(NamedTuple):
    label: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Section:
    title: str
    rows: list[list[str]]  # the first is the heading; the first column is text, and the others are figures
    bars: list[Bar]  # to plot beside it, if any


@dataclass(frozen=True)
class Summary:
    title: str
    findings: list[str]
    sections: list[Section]
    faults: list[str]
    footer: list[str]


def _interval(entry: Margin) -> str:
    return "{:+.2f} to {:+.2f}".format(*entry["ci95"])


def _with_error(entry: Margin) -> str:
    return f"{entry['margin']:+.2f} +/- {entry['ci95'][1] - entry['margin']:.2f}"


def _win_rate(entry: MarginAndWins) -> str:
    return "{:.1%} (95%: {:.1%} to {:.1%})".format(entry["win_rate"], *entry["win_rate_ci95"])


def _estimates(title: str, heading: list[str], bars: list[Bar]) -> Section:
    rows = [[bar.label, f"{bar.value:+.2f}", f"{bar.low:+.2f} to {bar.high:+.2f}"] for bar in bars]
    return Section(title, [[*heading, "95% interval"], *rows], bars)


def _breakdown(title: str, entry: MarginByPart) -> Section:
    parts: dict[str, Margin] = {**entry["parts"], "total": entry}
    return _estimates(
        title, ["part", "points"], [Bar(name, one["margin"], *one["ci95"]) for name, one in parts.items()]
    )


def _tournament_sections(result: TournamentResult) -> list[Section]:
    rated = {row["agent"]: row for row in result["ratings"]}
    bars = [Bar(label, row["rating"], *row["ci95"]) for label, row in rated.items()]
    pairs = {(pair["agent"], pair["opponent"]): pair for pair in result["pairs"]}
    grid = [[row, *(_with_error(pairs[row, column]) if row != column else "-" for column in rated)] for row in rated]
    parts = [name for name in result["pairs"][0]["parts"] if name != "forfeits" or result["faults"]]
    why = [
        [f"{row} v {column}", *(f"{pair['parts'][name]['margin']:+.2f}" for name in parts), f"{pair['win_rate']:.1%}"]
        for row in rated
        for column in rated
        if (pair := pairs.get((row, column)))
    ]
    return [
        _estimates("Ratings, from mixed tables", ["agent", "points"], bars),
        Section("The margin of one (row) against a table of another (column)", [["", *rated], *grid], []),
        Section("Where those margins come from", [["", *parts, "wins"], *why], []),
    ]


def _faults(result: TournamentResult) -> list[str]:
    notes = [
        f"{row['agent']} forfeited {row['forfeits']} seats{', and was retired' if row['retired'] else ''}."
        for row in result["ratings"]
        if row["forfeits"]
    ]
    for fault in result["faults"]:
        stderr = f"\nThe end of its standard error:\n{fault['stderr']}" if fault["stderr"] else ""
        position = f"\nThe position: {json.dumps(fault['position'])}"
        notes.append(f"In deal {fault['deal']}, {fault['agent']} {fault['fault']}{position}{stderr}")
    return notes


def summarize(result: ArenaResult) -> Summary:
    labels = [agent["label"] for agent in result["agents"]]
    unit, units = ("match", "matches") if result["match"] else ("deal", "deals")
    if is_tournament(result):
        title, sections = f"Tournament of {len(labels)} agents", _tournament_sections(result)
        findings = [f"Ratings are in points a {unit}, and sum to 0."]
    elif is_comparison(result):
        title = f"{labels[0]} compared with {labels[1]}, at a table of {labels[-1]}"
        findings = [
            f"Verdict: {result['verdict']}. The smallest gain of interest is {result['test']['min_margin']:g}.",
            f"Gain: {result['margin']:+.2f} points a {unit} (95%: {_interval(result)})",
            f"Margins: new {_with_error(result['new'])}, old {_with_error(result['old'])}",
        ]
        sections = [_breakdown("Where the gain comes from", result)]
    else:
        assert is_evaluation(result)
        title = f"{labels[0]} against a table of {labels[1]}"
        findings = [
            f"Margin: {result['margin']:+.2f} points a {unit} (95%: {_interval(result)})",
            f"Win rate: {_win_rate(result)}; an equal share is {1 / result['players']:.1%}",
        ]
        sections = [_breakdown("Where the margin comes from", result)]
    timing = [[label, duration(seconds)] for label, seconds in result["seconds_per_move"].items()]
    sections.append(Section("Time per move, in batches", [["agent", "time"], *timing], []))

    footer = (
        f"{table_of(result)}, {result['deals']:,} {units} from every seat, "
        f"seed {result['seed']}, tindahan-env {result['package']}"
    )
    return Summary(
        title, findings, sections, _faults(result) if is_tournament(result) else [], [footer, *identities(result)]
    )


def as_text(summary: Summary) -> str:
    blocks = [
        [summary.title, *summary.findings],
        *([section.title, *aligned(section.rows)] for section in summary.sections),
    ]
    blocks += [[fault] for fault in summary.faults]
    return "\n\n".join("\n".join(block) for block in [*blocks, summary.footer])
