"""An experiment's result as terminal text, a picture and a page."""

import json
from typing import Any

from matplotlib.figure import Figure

from tindahan_env.eval.reports.pages import page
from tindahan_env.eval.reports.spreadsheets import csv_text
from tindahan_env.eval.reports.text import aligned, table_of
from tindahan_env.eval.results import ExperimentResult
from tindahan_env.train.run.checkpoint import TrainingProgress
from tindahan_env.train.run.curve import curve_figure


def _cells(entry: Any, metric: str) -> list[str]:
    if entry is None:
        return ["", ""]
    return [f"{entry[metric]:+.2f}", "{:+.2f} to {:+.2f}".format(*entry["ci95"]) if entry["ci95"] else "-"]


def _tables(result: ExperimentResult) -> dict[str, list[list[str]]]:
    arms, metric = result["arms"], result["metric"]
    heading = ["arm", metric, "95% interval", f"less {next(iter(arms))}", "95% interval", "seconds a run"]
    final = [
        [name, *_cells(arm, metric), *_cells(arm["difference"], metric), f"{arm['seconds']:,.0f}"]
        for name, arm in arms.items()
    ]
    by_seed = [[name, *(f"{margin:+.2f}" for margin in arm["by_seed"])] for name, arm in arms.items()]
    seeds = [f"seed {seed}" for seed in result["seeds"]]
    tables = {"At the end": [heading, *final], "Each run": [["arm", *seeds], *by_seed]}
    if keys := [*next(iter(result["settings"].values()))]:
        rows = [
            [key, *("-" if own[key] in (None, "") else str(own[key]) for own in result["settings"].values())]
            for key in keys
        ]
        tables["Every setting in which the arms differ"] = [["setting", *arms], *rows]
    return tables


def _title(result: ExperimentResult) -> str:
    what = f"Margins against a table of {result['against']}" if result["metric"] == "margin" else "NashConv"
    return f"{what}, after {result['steps']:,} decisions"


def _note(result: ExperimentResult) -> str:
    if len(result["seeds"]) == 1:
        return "One seed gives no interval. Give several before you trust a difference."
    return "Intervals hold the luck of the seeds and of the test deals. Differences are paired by both."


def _settings(result: ExperimentResult) -> str:
    tables = (table_of({"game": result["game"], "players": n, "rules": result["rules"]}) for n in result["players"])
    return (
        f"{'; '.join(tables)}, every run measured on the same {result['deals']:,} "
        f"{'matches' if result['match'] else 'deals'} from every seat, tindahan-env {result['package']}"
    )


def as_text(result: ExperimentResult) -> str:
    tables = ("\n".join([title, *aligned(rows)]) for title, rows in _tables(result).items())
    return "\n\n".join([f"{_title(result)}\n{_note(result)}", *tables, _settings(result)])


def curves_of(result: ExperimentResult) -> Figure:
    curves = {name: [dict(point) for point in arm["curve"]] for name, arm in result["arms"].items()}
    return curve_figure(curves, result["against"], result["metric"], by_steps=True)


def as_csv(runs: dict[str, list[TrainingProgress]], seeds: list[int]) -> str:
    """A row for each arm, seed and evaluation."""
    rows = [
        {"arm": arm, "seed": seed, **point, **dict(zip(("low", "high"), point["ci95"], strict=True))}
        for arm, own in runs.items()
        for seed, run in zip(seeds, own, strict=True)
        for point in run.curve
    ]
    heading = [key for key in dict.fromkeys(key for row in rows for key in row) if key != "ci95"]
    return csv_text(heading, ([row.get(key, "") for key in heading] for row in rows))


def as_html(result: ExperimentResult) -> str:
    return page(
        "experiment.html",
        _title(result),
        note=_note(result),
        curves=curves_of(result),
        tables=_tables(result),
        settings=_settings(result),
        as_json=json.dumps(result, indent=1),
    )
