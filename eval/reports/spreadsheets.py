"""Results as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping

from tindahan_env.eval.reports.summary import with_sides
from tindahan_env.eval.results import (
    ArenaHeader,
    BenchmarkResult,
    CompareResult,
    EvalResult,
    MarginAndWins,
    MarginByPart,
    StudyResult,
    TournamentResult,
    TuneResult,
)
from tindahan_env.support.types import Document

Row = list[object]


def _margins(agent: str, opponent: str, entry: MarginByPart, name: str) -> Iterator[Row]:
    yield [agent, opponent, name, entry["margin"], *entry["ci95"]]
    for part, one in with_sides(entry["parts"]).items():
        yield [agent, opponent, f"{name}: {part}", one["margin"], *one["ci95"]]


def _performance(agent: str, opponent: str, entry: MarginAndWins) -> Iterator[Row]:
    yield from _margins(agent, opponent, entry, "margin")
    yield [agent, opponent, "win rate", entry["win_rate"], *entry["win_rate_ci95"]]


def _as_text_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and (value.lstrip().startswith(tuple("=+-@")) or value.startswith(("\t", "\r")))
    return f"'{value}" if is_formula else value


def csv_text(heading: list[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([heading, *(map(_as_text_cell, row) for row in rows)])
    return text.getvalue()


def csv_settings(result: Mapping[str, object], *keys: str) -> dict[str, object]:
    """Each row holds the settings too, so files from many runs can be stacked."""
    return {key: result[key] for key in keys} | {"rules": json.dumps(result["rules"])}


def _arena_csv(result: ArenaHeader, rows: list[Row]) -> str:
    """One measure a row: those given, and then each agent's time and style."""
    rows += ([label, "", "seconds per move", time, "", ""] for label, time in result["seconds_per_move"].items())
    rows += ([label, "", *habit, "", ""] for label, habits in result["style"].items() for habit in habits.items())
    settings = csv_settings(result, "version", "kind", "package", "game", "players", "match", "deals", "seed")
    agents = {agent["label"]: [agent["name"], " ".join(agent["sha256"].values())] for agent in result["agents"]}
    heading = ["agent", "opponent", "measure", "value", "low", "high", "agent_name", "agent_sha256", *settings]
    return csv_text(heading, ([*row, *agents[str(row[0])], *settings.values()] for row in rows))


def evaluation_csv(result: EvalResult) -> str:
    agent, opponent = (one["label"] for one in result["agents"])
    return _arena_csv(result, [*_performance(agent, opponent, result)])


def comparison_csv(result: CompareResult) -> str:
    new, old, table = (result["agents"][place]["label"] for place in (0, 1, -1))
    rows: list[Row] = [[new, old, "verdict", result["verdict"], "", ""], *_margins(new, old, result, "gain")]
    rows.append([new, old, "gain: win rate", result["win_gain"], *result["win_gain_ci95"]])
    return _arena_csv(
        result, [*rows, *_performance(new, table, result["new"]), *_performance(old, table, result["old"])]
    )


def tuning_csv(result: TuneResult) -> str:
    new, old, table = (agent["label"] for agent in result["agents"])
    rows: list[Row] = [[new, "", f"best: {name}", value, "", ""] for name, value in result["best"].items()]
    rows.append([new, old, "gain", result["gain"], *result["ci95"]])
    return _arena_csv(
        result, [*rows, *_performance(new, table, result["new"]), *_performance(old, table, result["old"])]
    )


def benchmark_csv(result: BenchmarkResult) -> str:
    heading = ["agent", "opponent", "measure", "value", "low", "high", "game", "players", "rules", "deals", "panel"]
    rows = (
        [*measure, *csv_settings(row, "game", "players").values(), result["deals"], result["panel"]]
        for row in result["rows"]
        for measure in _performance(result["agents"][0]["label"], row["opponent"], row)
    )
    return csv_text(heading, rows)


def tournament_csv(result: TournamentResult) -> str:
    rows: list[Row] = [[row["agent"], "", "rating", row["rating"], *row["ci95"]] for row in result["ratings"]]
    rows += ([label, "", "place head to head", place, "", ""] for place, label in enumerate(result["head_to_head"], 1))
    rows += ([one["agent"], one["opponent"], "lead", one["margin"], *one["ci95"]] for one in result["leads"])
    rows += ([label, "", "retired", 1, "", ""] for label in result["retired"])
    rows += (row for pair in result["pairs"] for row in _performance(pair["agent"], pair["opponent"], pair))
    return _arena_csv(result, rows)


def tidy_rows(study: StudyResult) -> list[Document]:
    trained = study["trained_under"]
    return [
        {"chart": chart["name"], **row, "unit": chart["unit"], "method": chart["method"]}
        | {"trained_under": trained.get(row["group"], trained.get("as given"))}
        for chart in study["charts"]
        for row in chart["rows"]
    ]


def study_csv(study: StudyResult) -> str:
    """One figure a row."""
    settings: dict[str, object] = {}
    for role, agent in zip(("agent", "adapted"), study["agents"], strict=False):
        settings |= {role: agent["name"], f"{role}_sha256": " ".join(agent["sha256"].values())}
    settings |= csv_settings(study, "study", "version", "package", "game", "players", "seed")
    keys = ["chart", "group", "series", "value", "low", "high", "cases", "deals", "unit", "method", "trained_under"]
    return csv_text([*keys, *settings], ([*map(row.get, keys), *settings.values()] for row in tidy_rows(study)))
