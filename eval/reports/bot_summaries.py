"""What the reports of `tune` and `benchmark` say."""

from tindahan_env.eval.reports.arena_summary import arena_summary, labels_of, points, unit_of
from tindahan_env.eval.reports.summary import Summary, margins_section, signed
from tindahan_env.eval.reports.text import players_and_rules
from tindahan_env.eval.results import BenchmarkResult, Margin, TuneResult


def tuning_summary(result: TuneResult) -> Summary:
    gain = Margin(margin=result["gain"], ci95=result["ci95"])
    if gain["ci95"][0] > 0:
        answer = f"The tuned bot gains {points(gain, result)} on fresh deals."
    else:
        answer = f"Tuning shows no clear gain: {signed(gain)} points a {unit_of(result)} on fresh deals."
    findings = [
        f"Best settings: {', '.join(f'{name}={value}' for name, value in result['best'].items())}",
        f"Margins: tuned {signed(result['new'])}, untuned {signed(result['old'])}",
        f"It tried {result['candidates']:,} candidates in {result['generations']:,} generations.",
    ]
    for one in (one for one in result["params"] if one["is_range"]):
        (low, high), best = one["values"], result["best"][one["name"]]
        if min(best - low, high - best) <= 0.05 * (high - low):
            findings.append(f"{one['name']} ended at an edge of its range, so a wider range may gain more.")
    section = margins_section("Where the gain comes from", ["part", "points"], {**result["parts"], "total": gain})
    return arena_summary(result, f"Tuning at a table of {labels_of(result)[-1]}", [answer], findings, [section])


def benchmark_summary(result: BenchmarkResult) -> Summary:
    rows = {f"{players_and_rules(row)}, against {row['opponent']}": row for row in result["rows"]}
    title = f"{result['agents'][0]['label']} on panel {result['panel']} of {result['game'].title()}"
    meaning = "A margin is a seat's points less the mean of the other seats' points, with its 95% interval."
    settings = f"{result['deals']:,} deals from every seat at each table, tindahan-env {result['package']}"
    sections = [margins_section("The margin at each table", ["table", "points a deal"], rows)]
    return Summary(result, title, [], [], [*result["notes"], meaning], sections, settings)
