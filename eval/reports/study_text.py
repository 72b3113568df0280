"""A study's document in words and as CSV."""

from collections.abc import Iterator
from itertools import product

from tindahan_env.eval.reports.text import aligned, identities, table_of
from tindahan_env.eval.results import ChartResult, ChartRow, StudyResult
from tindahan_env.eval.studies.tally import METHODS

ENOUGH_DEALS = 30  # for an interval to be taken at its word
_TRAINED = {True: "yes", False: "no", None: "no record of any training"}


def figure_of(chart: ChartResult, value: float) -> str:
    if chart["unit"] == "share":
        return f"{value:.1%}"
    return f"{value:.2f}" if chart["versus"] is None else f"{value:+.2f}"


def side_of(chart: ChartResult, row: ChartRow) -> str:
    """Where the whole interval lies, from the figure that would mean no difference."""
    if chart["versus"] is None:
        return ""
    return "above" if row["low"] > chart["versus"] + 1e-9 else "below" if row["high"] < chart["versus"] - 1e-9 else ""


def _label(row: ChartRow) -> str:
    return f"{row['group']}, {row['series']}" if row["series"] else str(row["group"])


def table_rows(chart: ChartResult) -> list[list[str]]:
    rows = [["", chart["unit"], "95% interval", "cases"]]
    for row in chart["rows"]:
        value, low, high = (figure_of(chart, figure) for figure in (row["value"], row["low"], row["high"]))
        rows.append([_label(row), value, f"{low} to {high}", f"{row['cases']:,}"])
    return rows


def findings(chart: ChartResult) -> Iterator[str]:
    """Only what the intervals support."""
    if chart["versus"] is not None:
        level = f"an even {chart['versus']:.1%}" if chart["unit"] == "share" else "0"
        apart = [row for row in chart["rows"] if side_of(chart, row)]
        for is_sure, side in product((True, False), ("above", "below")):
            rows = [row for row in apart if (row["deals"] >= ENOUGH_DEALS, side_of(chart, row)) == (is_sure, side)]
            doubt = f"{side.capitalize()} {level}, but in too few deals to be sure (under {ENOUGH_DEALS})"
            if rows:
                yield f"{f'Clearly {side} {level}' if is_sure else doubt}: {'; '.join(map(_label, rows))}."
        if not apart:
            yield f"Nothing here is clearly apart from {level}."


def subject_of(study: StudyResult) -> str:
    names = [agent["name"] for agent in study["agents"]]
    players = "{1}, and under the usual rules by {0}".format(*names) if study.get("adapted") else names[0]
    return f"{table_of(study)}. {study['deals']:,} deals played by {players}."


def training_rows(study: StudyResult) -> list[list[str]]:
    rows = [[label, _TRAINED[answer]] for label, answer in study["trained_under"].items()]
    return [["rules", "was the agent trained under them?"], *rows]


def footer_of(study: StudyResult) -> list[str]:
    return [
        "This describes the agent's play, not solved play. Intervals are 95%, with the deal as the unit, so about one "
        f"in twenty misses. Groups that came up in under {study['fewest_deals']} deals are left out.",
        f"Study {study['study']}, seed {study['seed']}, tindahan-env {study['package']}",
        *identities(study),
    ]


def study_text(study: StudyResult) -> str:
    blocks = [[study["question"], subject_of(study)]]
    for chart in study["charts"]:
        blocks.append([f"{chart['title']} ({chart['axis']})", *aligned(table_rows(chart)), *findings(chart)])
        blocks[-1] += [METHODS["observed"]] if chart["method"] == "observed" else []
    return "\n\n".join("\n".join(block) for block in [*blocks, aligned(training_rows(study)), footer_of(study)])
