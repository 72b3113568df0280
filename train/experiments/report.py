"""An experiment's result as terminal text, a picture and a page."""

import json

from matplotlib.figure import Figure

from tindahan_env.eval.reports.pages import page
from tindahan_env.eval.reports.text import aligned, table_of
from tindahan_env.eval.results import AcrossSeeds, ExperimentResult
from tindahan_env.train.run.curve import curve_figure


def _cells(entry: AcrossSeeds | None) -> list[str]:
    if entry is None:
        return ["", ""]
    return [f"{entry['margin']:+.2f}", "{:+.2f} to {:+.2f}".format(*entry["ci95"]) if entry["ci95"] else "-"]


def _tables(result: ExperimentResult) -> dict[str, list[list[str]]]:
    arms = result["arms"]
    heading = ["arm", "margin", "95% interval", f"less {next(iter(arms))}", "95% interval", "seconds a run"]
    final = [[name, *_cells(arm), *_cells(arm["difference"]), f"{arm['seconds']:,.0f}"] for name, arm in arms.items()]
    by_seed = [[name, *(f"{margin:+.2f}" for margin in arm["by_seed"])] for name, arm in arms.items()]
    seeds = [f"seed {seed}" for seed in result["seeds"]]
    return {"At the end": [heading, *final], "Each run": [["arm", *seeds], *by_seed]}


def _title(result: ExperimentResult) -> str:
    return f"Margins against a table of {result['against']}, after {result['steps']:,} decisions"


def _note(result: ExperimentResult) -> str:
    if len(result["seeds"]) == 1:
        return "One seed gives no interval. Give several before you trust a difference."
    return "Intervals are across seeds, and differences are paired by seed."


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
    return curve_figure(curves, result["against"], by_steps=True)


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
