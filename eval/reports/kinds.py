"""Any result as text, as a page or as CSV, by its `kind`."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from tindahan_env.eval.reports import spreadsheets
from tindahan_env.eval.reports.advice_text import advice_summary
from tindahan_env.eval.reports.arena_standings import tournament_summary
from tindahan_env.eval.reports.arena_summary import comparison_summary, evaluation_summary
from tindahan_env.eval.reports.bot_summaries import benchmark_summary, tuning_summary
from tindahan_env.eval.reports.exploit_text import exact_summary, exploit_summary
from tindahan_env.eval.reports.study_summary import study_summary
from tindahan_env.eval.reports.summary import Summary
from tindahan_env.eval.reports.text import identities, summary_text

_KINDS: dict[str, tuple[Callable[[Any], Summary], Callable[[Any], str]]] = {
    "eval": (
        lambda one: (exploit_summary if "responses" in one else evaluation_summary)(one),
        spreadsheets.evaluation_csv,
    ),
    "compare": (comparison_summary, spreadsheets.comparison_csv),
    "tournament": (tournament_summary, spreadsheets.tournament_csv),
    "study": (study_summary, spreadsheets.study_csv),
    "tune": (tuning_summary, spreadsheets.tuning_csv),
    "benchmark": (benchmark_summary, spreadsheets.benchmark_csv),
}
_WITHOUT_CSV: dict[str, Callable[[Any], Summary]] = {"advice": advice_summary, "exact": exact_summary}


def summarize(result: Mapping[str, Any]) -> Summary:
    return (_WITHOUT_CSV.get(result["kind"]) or _KINDS[result["kind"]][0])(result)


def as_csv(result: Mapping[str, Any]) -> str:
    return _KINDS[result["kind"]][1](result)


def as_text(result: Mapping[str, Any]) -> str:
    return summary_text(summarize(result))


def as_html(result: Mapping[str, Any]) -> str:
    from tindahan_env.eval.reports import plots  # these load matplotlib
    from tindahan_env.eval.reports.pages import page

    summary, as_json = summarize(result), json.dumps(result, indent=1)
    return page("summary.html", summary.title, summary=summary, plots=plots, agents=identities(result), as_json=as_json)
