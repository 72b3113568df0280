"""Results as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping

from tindahan_env.eval.results import (
    ArenaResult,
    MarginAndWins,
    MarginByPart,
    StudyResult,
    is_comparison,
    is_evaluation,
    is_tournament,
)
from tindahan_env.support.types import Document


def _measures(entry: MarginByPart, name: str) -> Iterator[list[object]]:
    yield [name, entry["margin"], *entry["ci95"]]
    for part, estimate in entry["parts"].items():
        yield [f"{name}: {part}", estimate["margin"], *estimate["ci95"]]


def _measures_and_wins(entry: MarginAndWins) -> Iterator[list[object]]:
    yield from _measures(entry, "margin")
    yield ["win rate", entry["win_rate"], *entry["win_rate_ci95"]]


def _csv_rows(result: ArenaResult) -> Iterator[list[object]]:
    labels = [agent["label"] for agent in result["agents"]]
    performances: list[tuple[str, str, MarginAndWins]]
    if is_tournament(result):
        yield from ([row["agent"], "", "rating", row["rating"], *row["ci95"]] for row in result["ratings"])
        for place, label in enumerate(result.get("head_to_head", ()), 1):
            yield [label, "", "place head to head", place, "", ""]
        yield from (
            [one["agent"], one["opponent"], "lead", one["margin"], *one["ci95"]] for one in result.get("leads", ())
        )
        yield from ([label, "", "retired", 1, "", ""] for label in result.get("retired", ()))
        performances = [(pair["agent"], pair["opponent"], pair) for pair in result["pairs"]]
    elif is_comparison(result):
        yield [labels[0], labels[1], "verdict", result["verdict"], "", ""]
        yield from ([labels[0], labels[1], *row] for row in _measures(result, "gain"))
        if "win_gain" in result:  # older results lack it, and the keys that are read with `get`
            yield [labels[0], labels[1], "gain: win rate", result["win_gain"], *result["win_gain_ci95"]]
        performances = [(labels[0], labels[-1], result["new"]), (labels[1], labels[-1], result["old"])]
    else:
        assert is_evaluation(result)
        performances = [(labels[0], labels[1], result)]
    yield from ([agent, opponent, *row] for agent, opponent, entry in performances for row in _measures_and_wins(entry))
    yield from ([label, "", "seconds per move", time, "", ""] for label, time in result["seconds_per_move"].items())
    for label, habits in result.get("style", {}).items():
        yield from ([label, "", habit, count, "", ""] for habit, count in habits.items())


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


def as_csv(result: ArenaResult) -> str:
    """One measure a row."""
    settings = csv_settings(result, "version", "kind", "package", "game", "players", "match", "deals", "seed")
    agents = {agent["label"]: [agent["name"], " ".join(agent["sha256"].values())] for agent in result["agents"]}
    heading = ["agent", "opponent", "measure", "value", "low", "high", "agent_name", "agent_sha256", *settings]
    return csv_text(heading, ([*row, *agents[str(row[0])], *settings.values()] for row in _csv_rows(result)))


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
