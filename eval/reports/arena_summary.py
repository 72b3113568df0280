"""What the reports of `eval` and `compare` say, and what they share with a tournament's."""

from collections.abc import Sequence
from dataclasses import replace

from tindahan_env.eval.reports.labels import short_labels
from tindahan_env.eval.reports.summary import Section, Summary, half_width, margins_section, signed
from tindahan_env.eval.reports.text import duration, table_of
from tindahan_env.eval.results import ArenaHeader, CompareResult, EvalResult, Margin, MarginByPart

LABEL_WIDTH = 26  # columns, in a table that has many others


def unit_of(result: ArenaHeader) -> str:
    return "match" if result["match"] else "deal"


def _units(result: ArenaHeader) -> str:
    return "matches" if result["match"] else "deals"


def labels_of(result: ArenaHeader) -> list[str]:
    return [agent["label"] for agent in result["agents"]]


def arena_summary(
    result: ArenaHeader, title: str, answer: Sequence[str], findings: Sequence[str], sections: Sequence[Section]
) -> Summary:
    meaning = (
        "A margin is a seat's points less the mean of the other seats' points. The figure after ± gives its 95% "
        f"confidence interval: how far the luck of these {_units(result)} may have moved it, either way."
    )
    settings = (
        f"{table_of(result)}, {result['deals']:,} {_units(result)} from every seat, "
        f"seed {result['seed']}, tindahan-env {result['package']}"
    )
    return Summary(result, title, answer, findings, [*result["notes"], meaning], sections, settings)


def points(entry: Margin, result: ArenaHeader) -> str:
    """Without its sign, which the sentence gives."""
    return f"{abs(entry['margin']):.2f} ± {half_width(entry):.2f} points a {unit_of(result)}"


def _with_interval(entry: Margin, result: ArenaHeader) -> str:
    low, high = entry["ci95"]
    return f"{entry['margin']:+z.2f} points a {unit_of(result)} (95%: {low:+z.2f} to {high:+z.2f})"


def style_section(result: ArenaHeader, labels: list[str]) -> Section:
    styles, names = result["style"], short_labels(labels_of(result), LABEL_WIDTH)
    habits = list(next(iter(styles.values()), ()))
    rows = [
        [
            names[label],
            *(f"{styles[label][habit]:.2f}" if label in styles else "-" for habit in habits),
            duration(result["seconds_per_move"][label]),
        ]
        for label in labels
    ]
    note = "The counts are for one seat in one deal. The times are for moves that were made in batches."
    return Section("Style of play", [["agent", *habits, "time a move"], *rows], notes=[note])


def _breakdown(title: str, entry: MarginByPart) -> Section:
    return margins_section(title, ["part", "points"], {**entry["parts"], "total": entry})


def evaluation_summary(result: EvalResult) -> Summary:
    (agent, opponent), (low, high) = labels_of(result), result["ci95"]
    if low > 0 or high < 0:
        answer = f"{agent} is {'better' if low > 0 else 'worse'} than {opponent}, by {points(result, result)}."
    else:
        answer = f"Neither is clearly better: {agent} gains {signed(result)} points a {unit_of(result)} on {opponent}."
    wins = "{:.1%} (95%: {:.1%} to {:.1%})".format(result["win_rate"], *result["win_rate_ci95"])
    findings = [
        f"Margin: {_with_interval(result, result)}",
        f"Win rate: {wins}; an equal share is {1 / result['players']:.1%}",
    ]
    sections = [_breakdown("Where the margin comes from", result), style_section(result, [agent, opponent])]
    return arena_summary(result, f"{agent} against a table of {opponent}", [answer], findings, sections)


def _win_gain(result: CompareResult) -> Margin:
    """In wins out of a hundred."""
    return {"margin": 100 * result["win_gain"], "ci95": [100 * end for end in result["win_gain_ci95"]]}


def comparison_summary(result: CompareResult) -> Summary:
    (new, old, *_), test = labels_of(result), result["test"]
    gain: Margin = result
    unit, smallest = f"points a {unit_of(result)}", test["min_margin"]
    if test["by"] == "win":
        gain, unit, smallest = _win_gain(result), f"wins in 100 {_units(result)}", 100 * smallest
    claim = {
        "better": f"{new} is better than {old}",
        "not better": f"{new} is {'worse' if gain['ci95'][1] < 0 else 'not better'} than {old}",
        "no worse": f"{new} is no worse than {old}, to within {smallest:g}",
        "worse": f"{new} is worse than {old}",
        "undecided": f"{result['deals']:,} {_units(result)} are too few to judge {new} against {old}",
    }[result["verdict"]]
    change = f"{'loses' if gain['margin'] < 0 else 'gains'} {abs(gain['margin']):.2f} ± {half_width(gain):.2f} {unit}"
    findings = [
        f"Verdict: {result['verdict']}. The smallest {'loss' if test['no_worse'] else 'gain'} of interest is "
        f"{smallest:g} {unit}.",
        f"Gain: {_with_interval(result, result)}",
        f"Margins: new {signed(result['new'])}, old {signed(result['old'])}",
        f"Win rates: new {result['new']['win_rate']:.1%}, old {result['old']['win_rate']:.1%}",
    ]
    sections = [_breakdown("Where the gain comes from", result), style_section(result, labels_of(result))]
    title = f"{new} compared with {old}, at a table of {labels_of(result)[-1]}"
    return replace(arena_summary(result, title, [f"{claim}: it {change}."], findings, sections), test=test)
