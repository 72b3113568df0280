import csv
import io
import json
from html.parser import HTMLParser

import pytest

from helpers import DATA, program
from tindahan_env.agents.entrants import Entrant
from tindahan_env.eval import compare, evaluate, tournament
from tindahan_env.eval.reports.arena_page import as_html
from tindahan_env.eval.reports.arena_text import as_text, summarize
from tindahan_env.eval.reports.spreadsheets import as_csv

NAMES = ["=1+1 <script>alert('x')</script>", '@$\\frac{[bold]"']
RUNS = {
    "eval": lambda bots: evaluate(*bots, deals=4),
    "compare": lambda bots: compare(*bots, min_deals=4, max_deals=4),
    "tournament": lambda bots: tournament(bots, deals=4),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def shape(value):
    """Every path of keys in a document."""
    if isinstance(value, list):
        return set().union(*map(shape, value))
    if not isinstance(value, dict):
        return set()
    return {(key, *path) for key, inner in value.items() for path in {(), *shape(inner)}}


@pytest.mark.parametrize("kind", RUNS)
def test_names_stay_text_in_every_report(kind):
    result = RUNS[kind]([Entrant("random", NAMES[0]), Entrant("greedy", NAMES[1])]).to_dict()
    page = Page(as_html(result))
    assert "script" not in page.tags
    assert set(NAMES) <= set(page.texts)
    assert {source[:22] for source in page.sources} == {"data:image/png;base64,"}
    assert {row["agent"] for row in csv.DictReader(io.StringIO(as_csv(result)))} == {f"'{name}" for name in NAMES}
    assert all(name in as_text(summarize(result)) for name in NAMES)


def test_csv_holds_the_figures_as_numbers():
    result = evaluate("random", "greedy", deals=20, seed=3)
    rows = {row["measure"]: row for row in csv.DictReader(io.StringIO(as_csv(result.to_dict())))}
    assert [float(rows["margin"][key]) for key in ("value", "low", "high")] == [result.margin, *result.ci95]
    assert (rows["margin"]["seed"], rows["margin: stalls"]["agent_name"]) == ("3", "random-v1")


def test_a_tournaments_report_tells_of_faults():
    result = tournament([Entrant(program("crash"), "shaky"), "greedy"], deals=8, max_restarts=0).to_dict()
    for text in (as_text(summarize(result)), "".join(Page(as_html(result)).texts)):
        assert all(words in text for words in ("was retired", "shaky exited with status 7", "my last words"))


@pytest.mark.parametrize("kind", RUNS)
def test_stored_results_of_version_1_open_and_todays_keep_their_keys(kind):
    stored = json.loads((DATA / "v1" / f"{kind}.json").read_text())
    assert "greedy" in as_text(summarize(stored))
    assert shape(stored) <= shape(RUNS[kind](["random", "greedy"]).to_dict())
    assert as_csv(stored).splitlines() == (DATA / "v1" / f"{kind}.csv").read_text().splitlines()
