"""What a study's report says."""

from collections.abc import Iterator
from itertools import product

from tindahan_env.eval.reports.summary import Bar, Scale, Section, Summary
from tindahan_env.eval.reports.text import table_of
from tindahan_env.eval.results import ChartResult, StudyResult

ENOUGH_DEALS = 30  # for an interval to be taken at its word
_METHODS = {
    "branches": "Both branches of the same deal were played, so a difference is caused by the choice.",
    "dealt": "The deal sets these apart by chance, so a difference is caused by the cards or the seat.",
    "observed": "Counted in the agent's own play. It describes that play, and shows no cause.",
}
_TRAINED = {True: "yes", False: "no", None: "no record of any training"}


def _label(bar: Bar) -> str:
    return f"{bar.label}, {bar.series}" if bar.series else bar.label


def _findings(chart: ChartResult, scale: Scale, bars: list[Bar]) -> Iterator[str]:
    """Only what the intervals support."""
    if scale.versus is not None:
        level = f"an even {scale.versus:.1%}" if scale.unit == "share" else "0"
        found = [
            (row["deals"] >= ENOUGH_DEALS, scale.side_of(bar)) for row, bar in zip(chart["rows"], bars, strict=True)
        ]
        for is_sure, side in product((True, False), ("above", "below")):
            doubt = f"{side.capitalize()} {level}, but in too few deals to be sure (under {ENOUGH_DEALS})"
            if labels := [_label(bar) for bar, kind in zip(bars, found, strict=True) if kind == (is_sure, side)]:
                yield f"{f'Clearly {side} {level}' if is_sure else doubt}: {'; '.join(labels)}."
        if not any(side for _, side in found):
            yield f"Nothing here is clearly apart from {level}."


def _section(chart: ChartResult) -> Section:
    scale = Scale(
        chart["axis"] + (" (observed)" if chart["method"] == "observed" else ""), chart["unit"], chart["versus"]
    )
    bars = [Bar(row["group"], row["value"], row["low"], row["high"], row["series"]) for row in chart["rows"]]
    rows = [
        [
            _label(bar),
            scale.written(bar.value),
            f"{scale.written(bar.low)} to {scale.written(bar.high)}",
            f"{row['cases']:,}",
        ]
        for row, bar in zip(chart["rows"], bars, strict=True)
    ]
    notes = [*_findings(chart, scale, bars), _METHODS[chart["method"]]]
    return Section(chart["title"], [["", chart["axis"], "95% interval", "cases"], *rows], bars, notes, scale)


def study_summary(study: StudyResult) -> Summary:
    names = [agent["name"] for agent in study["agents"]]
    players = "{1}, and under the usual rules by {0}".format(*names) if study["adapted"] else names[0]
    explanation = (
        "This describes the agent's play, not solved play. Intervals are 95%, with the deal as the unit, so about one "
        f"in twenty misses. Groups that came up in under {study['fewest_deals']} deals are left out."
    )
    trained = [[label, _TRAINED[answer]] for label, answer in study["trained_under"].items()]
    training = Section("The agent's training", [["rules", "was it trained under them?"], *trained])
    subject = f"{table_of(study)}. {study['deals']:,} deals played by {players}."
    settings = f"Study {study['study']}, seed {study['seed']}, tindahan-env {study['package']}"
    sections = [*map(_section, study["charts"]), training]
    return Summary(study, study["question"], [], [subject], [explanation], sections, settings)
