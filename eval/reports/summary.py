"""A result document as a summary, and that as terminal text. Also the document as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tindahan_env.formats.documents import Document

Bar = tuple[str, float, float, float]  # a label, a value and its interval


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[list[str]]  # the first is the heading; the first column is text, and the others are figures
    bars: list[Bar]  # to plot beside it, if any


@dataclass(frozen=True)
class Summary:
    title: str
    findings: list[str]
    tables: list[Table]
    faults: list[str]
    terms: list[str]


def _interval(entry: Document) -> str:
    return "{:+.2f} to {:+.2f}".format(*entry["ci95"])


def _with_error(entry: Document) -> str:
    return f"{entry['margin']:+.2f} +/- {entry['ci95'][1] - entry['margin']:.2f}"


def _win_rate(entry: Document) -> str:
    return "{:.1%} (95%: {:.1%} to {:.1%})".format(entry["win_rate"], *entry["win_rate_ci95"])


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us" if seconds else "-"


def _estimates(title: str, heading: list[str], entries: dict[str, Document], key: str) -> Table:
    rows = [[name, f"{entry[key]:+.2f}", _interval(entry)] for name, entry in entries.items()]
    bars = [(name, entry[key], entry["ci95"][0], entry["ci95"][1]) for name, entry in entries.items()]
    return Table(title, [[*heading, "95% interval"], *rows], bars)


def _breakdown(title: str, entry: Document) -> Table:
    return _estimates(title, ["part", "points"], {**entry["parts"], "total": entry}, "margin")


def _tournament_tables(result: Document) -> list[Table]:
    rated = {row["agent"]: row for row in result["ratings"]}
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
        _estimates("Ratings, from mixed tables", ["agent", "points"], rated, "rating"),
        Table("The margin of one (row) against a table of another (column)", [["", *rated], *grid], []),
        Table("Where those margins come from", [["", *parts, "wins"], *why], []),
    ]


def _faults(result: Document) -> list[str]:
    notes = [
        f"{row['agent']} forfeited {row['forfeits']} seats{', and was retired' if row['retired'] else ''}."
        for row in result.get("ratings", [])
        if row["forfeits"]
    ]
    for fault in result.get("faults", []):
        stderr = f"\nThe end of its standard error:\n{fault['stderr']}" if fault["stderr"] else ""
        position = f"\nThe position: {json.dumps(fault['position'])}"
        notes.append(f"In deal {fault['deal']}, {fault['agent']} {fault['fault']}{position}{stderr}")
    return notes


def table_of(terms: Document) -> str:
    """The game, the players and the rules that differ from the defaults."""
    rules = "".join(f", {key}={value}" for key, value in terms["rules"].items())
    return f"{terms['game'].title()}, {terms['players']} players{rules}"


def identities(result: Document) -> Iterator[str]:
    for agent in result["agents"]:
        hashes = "".join(f", {name} sha256 {digest[:12]}" for name, digest in agent["sha256"].items())
        yield f"{agent['label']}: {agent['name']}{hashes}"


def summarize(result: Document) -> Summary:
    labels = [agent["label"] for agent in result["agents"]]
    unit, units = ("match", "matches") if result["match"] else ("deal", "deals")
    if result["kind"] == "tournament":
        title, tables = f"Tournament of {len(labels)} agents", _tournament_tables(result)
        findings = [f"Ratings are in points a {unit}, and sum to 0."]
    elif result["kind"] == "compare":
        title = f"{labels[0]} compared with {labels[1]}, at a table of {labels[-1]}"
        findings = [
            f"Verdict: {result['verdict']}. The smallest gain of interest is {result['test']['min_margin']:g}.",
            f"Gain: {result['margin']:+.2f} points a {unit} (95%: {_interval(result)})",
            f"Margins: new {_with_error(result['new'])}, old {_with_error(result['old'])}",
        ]
        tables = [_breakdown("Where the gain comes from", result)]
    else:
        title = f"{labels[0]} against a table of {labels[1]}"
        findings = [
            f"Margin: {result['margin']:+.2f} points a {unit} (95%: {_interval(result)})",
            f"Win rate: {_win_rate(result)}; an equal share is {1 / result['players']:.1%}",
        ]
        tables = [_breakdown("Where the margin comes from", result)]
    timing = [[label, duration(seconds)] for label, seconds in result["seconds_per_move"].items()]
    tables.append(Table("Time per move, in batches", [["agent", "time"], *timing], []))

    terms = (
        f"{table_of(result)}, {result['deals']:,} {units} from every seat, "
        f"seed {result['seed']}, tindahan-env {result['package']}"
    )
    return Summary(title, findings, tables, _faults(result), [terms, *identities(result)])


def aligned(rows: list[list[str]]) -> list[str]:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["  " + "   ".join([name.ljust(first), *map(str.rjust, figures, widths)]) for name, *figures in cells]


def as_text(summary: Summary) -> str:
    blocks = [[summary.title, *summary.findings], *([table.title, *aligned(table.rows)] for table in summary.tables)]
    blocks += [[fault] for fault in summary.faults]
    return "\n\n".join("\n".join(block) for block in [*blocks, summary.terms])


def _measures(entry: Document, name: str = "margin") -> Iterator[list[object]]:
    yield [name, entry["margin"], *entry["ci95"]]
    for part, estimate in entry["parts"].items():
        yield [f"{name}: {part}", estimate["margin"], *estimate["ci95"]]
    if "win_rate" in entry:
        yield ["win rate", entry["win_rate"], *entry["win_rate_ci95"]]


def _csv_rows(result: Document) -> Iterator[list[object]]:
    labels = [agent["label"] for agent in result["agents"]]
    if result["kind"] == "tournament":
        yield from ([row["agent"], "", "rating", row["rating"], *row["ci95"]] for row in result["ratings"])
        showings = [(pair["agent"], pair["opponent"], pair) for pair in result["pairs"]]
    elif result["kind"] == "compare":
        yield [labels[0], labels[1], "verdict", result["verdict"], "", ""]
        yield from ([labels[0], labels[1], *row] for row in _measures(result, "gain"))
        showings = [(labels[0], labels[-1], result["new"]), (labels[1], labels[-1], result["old"])]
    else:
        showings = [(labels[0], labels[1], result)]
    yield from ([agent, opponent, *row] for agent, opponent, entry in showings for row in _measures(entry))
    yield from ([label, "", "seconds per move", time, "", ""] for label, time in result["seconds_per_move"].items())


def _as_text_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and (value.lstrip().startswith(tuple("=+-@")) or value.startswith(("\t", "\r")))
    return f"'{value}" if is_formula else value


def csv_text(heading: list[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([heading, *(map(_as_text_cell, row) for row in rows)])
    return text.getvalue()


def csv_terms(result: Document, *keys: str) -> Document:
    """Each row holds the terms too, so files from many runs can be stacked."""
    return {key: result[key] for key in keys} | {"rules": json.dumps(result["rules"])}


def as_csv(result: Document) -> str:
    """One measure a row."""
    terms = csv_terms(result, "version", "kind", "package", "game", "players", "match", "deals", "seed")
    agents = {agent["label"]: [agent["name"], " ".join(agent["sha256"].values())] for agent in result["agents"]}
    heading = ["agent", "opponent", "measure", "value", "low", "high", "agent_name", "agent_sha256", *terms]
    return csv_text(heading, ([*row, *agents[row[0]], *terms.values()] for row in _csv_rows(result)))
