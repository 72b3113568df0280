import csv
import io
import json
import re
from html.parser import HTMLParser

import pytest
from rich.cells import cell_len

from helpers import DATA, program
from tindahan_env.agents.entrants import Entrant
from tindahan_env.eval import compare, evaluate, tournament
from tindahan_env.eval.reports.kinds import as_csv, as_html, as_text, summarize
from tindahan_env.eval.reports.labels import short_labels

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
    assert all(name in "".join(page.texts) for name in NAMES)
    assert {source[:22] for source in page.sources} == {"data:image/png;base64,"}
    assert {row["agent"] for row in csv.DictReader(io.StringIO(as_csv(result)))} == {f"'{name}" for name in NAMES}
    assert all(name in as_text(result) for name in NAMES)


def test_csv_holds_the_figures_as_numbers():
    result = evaluate("random", "greedy", deals=20, seed=3)
    rows = {row["measure"]: row for row in csv.DictReader(io.StringIO(as_csv(result.to_dict())))}
    assert [float(rows["margin"][key]) for key in ("value", "low", "high")] == [result.margin, *result.ci95]
    assert (rows["margin"]["seed"], rows["margin: stalls"]["agent_name"]) == ("3", "random-v1")


def test_a_tournaments_report_tells_of_faults():
    result = tournament([Entrant(program("crash"), "shaky"), "greedy"], deals=8, max_restarts=0).to_dict()
    lines = as_text(result).splitlines()
    assert lines[1].startswith("Retired: shaky")
    position = lines[lines.index("The position:") + 1 : lines.index("The end of its standard error:")]
    assert json.loads("\n".join(position)) == result["faults"][0]["position"]
    for text in ("\n".join(lines), "".join(Page(as_html(result)).texts)):
        assert all(words in text for words in ("was retired", "shaky exited with status 7", "my last words"))


@pytest.mark.parametrize("kind", RUNS)
def test_todays_results_keep_the_keys_columns_and_measures_of_version_1(kind):
    result = RUNS[kind](["random", "greedy"]).to_dict()
    assert shape(json.loads((DATA / "v1" / f"{kind}.json").read_text())) <= shape(result)
    stored, today = (
        [*csv.reader(text.splitlines())] for text in ((DATA / "v1" / f"{kind}.csv").read_text(), as_csv(result))
    )
    assert stored[0] == today[0]
    assert {tuple(row[:3]) for row in stored} <= {tuple(row[:3]) for row in today}


LONG_NAMES = {
    "paths": [
        f"submissions/autumn-term/{name}/final-version/bot.py:choose"
        for name in ["ana", "ben", "carlos", "d", "eve", "fe", "gil", "hu"]
    ],
    "settings": [f"experiments/a-very-long-folder-name/bot.py:RuleBot:depth=3,seller_bonus=0.{n}" for n in range(8)],
    "two differences": [f"{n // 4} {'x' * 70} {n % 4}" for n in range(8)],
    "wide letters": ["\u30dc\u30c3\u30c8" * 12 + str(n) for n in range(8)],
}


@pytest.mark.parametrize("kind", LONG_NAMES)
def test_eight_long_names_fit_a_terminal_and_stay_distinct(kind, game):
    result = tournament(
        dict(zip(LONG_NAMES[kind], ["random", "greedy"] * 4, strict=True)), game=game, deals=3
    ).to_dict()
    summary = summarize(result)
    assert max(map(cell_len, as_text(result).splitlines())) <= 100
    for section in summary.sections:
        for names in ([row[0] for row in section.rows], [bar.label.partition(" ")[2] for bar in section.bars]):
            assert len(set(names)) == len(names)


def test_a_short_label_keeps_the_part_that_differs():
    assert "/carlos/" in short_labels(LONG_NAMES["paths"], 26)[LONG_NAMES["paths"][2]]
    assert short_labels(LONG_NAMES["settings"], 26)[LONG_NAMES["settings"][5]].endswith("seller_bonus=0.5")


@pytest.mark.parametrize(
    ("run", "opening"),
    [
        (lambda: evaluate("random", "greedy", deals=50), "random is worse than greedy, by {} points a deal."),
        (lambda: evaluate("greedy", "greedy", deals=9), "Neither is clearly better: greedy gains +{} points a deal"),
        (lambda: compare("greedy", "random", by="win"), "greedy is better than random: it gains {} wins in 100 deals."),
        (lambda: compare("random", "greedy"), "random is worse than greedy: it loses {} points a deal."),
        (lambda: compare("greedy", "greedy", no_worse=True), "greedy is no worse than greedy #2, to within 0.1"),
        (
            lambda: tournament(["random", "greedy"], deals=50),
            "greedy is the best head to head: it beats the next, random, by {}",
        ),
    ],
)
def test_a_report_opens_with_its_answer(run, opening):
    text = as_text(run().to_dict())
    assert re.sub(r"[\d.]+ ± [\d.]+", "{}", text).startswith(opening)
    assert all(words in text for words in ("95%", "sellers placed", "abstentions"))
