import csv
import json
import re
import runpy
import sys

import numpy as np
import pytest
from PIL import Image

from helpers import DATA, ROOT, deal_with
from tindahan_env import Batch, agents, move_name, move_number
from tindahan_env.core.batch import as_batch
from tindahan_env.core.games import GAMES
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import view_of
from tindahan_env.eval import evaluate, study
from tindahan_env.eval.reports.spreadsheets import study_csv
from tindahan_env.eval.statistics import Estimate, as_share, estimate
from tindahan_env.eval.studies.lab import Lab, cards_only, one_in
from tindahan_env.eval.studies.luck import _squared_mean
from tindahan_env.eval.studies.running import QUESTIONS
from tindahan_env.eval.studies.tally import Chart, Tally
from tindahan_env.eval.studies.tindahan.abstain import _ducking

CHART = Chart("chart", "A chart", "points", "dealt")


def figures(found, chart, series=""):
    return {row["group"]: row for row in found.rows if (row["chart"], row["series"]) == (chart, series)}


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_question_is_answered_at_each_table_or_refuses_the_game(name, table):
    if table["game"] not in QUESTIONS[name].games:
        with pytest.raises(ValueError, match=f"only. For {table['game']}: seats, hands"):
            study(name, "random", **table)
        return
    found = study(name, "random", deals=12, **table)
    assert found.rows
    assert all(row["low"] <= row["value"] <= row["high"] and row["deals"] <= 12 for row in found.rows)
    assert len({(row["chart"], row["group"], row["series"]) for row in found.rows}) == len(found.rows)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False)) == found.to_dict()


@pytest.mark.parametrize("name", QUESTIONS)
def test_two_deals_are_enough_not_to_fail(name):
    assert QUESTIONS[name].title in str(study(name, "greedy", deals=2))


def test_workers_change_nothing():
    one, two = (study("sellers", "random", deals=130, workers=workers).to_dict() for workers in (1, 2))
    assert one == two


def test_the_deal_is_the_unit_of_an_interval():
    values = np.random.default_rng(0).normal(size=50)
    tally, rest = Tally(), Tally()
    for part, deals in ((tally, np.arange(20)), (rest, np.arange(20, 50))):
        part.mean(CHART, np.repeat(deals, 7), np.repeat(values[deals], 7), "seven copies of each")
    tally.add(rest)
    (row,) = tally.charts(2)[0]["rows"]
    assert (row["value"], row["low"], row["high"], row["cases"]) == pytest.approx((*estimate(values), 350))


def test_the_intervals_of_a_fit_cover_the_truth():
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        deals, tally = np.repeat(np.arange(150), 4), Tally()
        first = rng.normal(size=150)[deals]
        second = first + rng.normal(size=600)
        tally.fit(CHART, deals, 5 + 2 * first - second + rng.normal(size=150)[deals], {"a": first, "b": second})
        rows = tally.charts(2)[0]["rows"]
        covered.append([row["low"] < truth < row["high"] for row, truth in zip(rows, (2, -1), strict=True)])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


def test_a_fork_is_worth_what_playing_that_branch_by_hand_gives(game):
    agent = agents.load("random")
    forks = Lab(agent, Setup.checked(game, 4), 0, np.arange(20)).forks(lambda view: one_in(5, view))
    moves = forks.before.masks().argmax(axis=1)
    assert 0 < (moves == forks.made).mean() < 1
    branch = as_batch(forks.before.take())
    branch.step(moves)
    scores = agents.playout(branch, agent)
    own = scores[deals_of(branch).all_rows, forks.before.to_move()]
    assert forks.margin_after(moves) == pytest.approx(own - (scores.sum(axis=1) - own) / 3)
    could = forks.before.masks()[:, :50].any(axis=1)
    assert (forks.best(cards_only(view_of(forks.before)))[could] < 50).all()


def test_a_seller_gains_when_cards_are_free_and_loses_when_stalls_pay_nothing():
    def gain(**rules):
        found = study("sellers", "random", deals=200, rules={"abstain_bonus": False, **rules})
        return figures(found, "own_choice")["at every chance"]

    assert gain(trick_points=0, card_penalty=0)["low"] > 0
    assert gain(stall_prizes=(0, 0), marker_prizes=(0, 0))["high"] < 0


def test_the_seats_sum_to_nothing_and_the_lead_is_the_same_hand_elsewhere():
    found, agent = study("seats", "greedy", deals=40), agents.load("greedy")
    assert sum(row["value"] for row in figures(found, "margin").values()) == pytest.approx(0)
    made = []
    for leader in range(4):
        batch = Batch(size=40)
        batch.reset(leader=leader)
        scores = agents.playout(batch, agent)
        made.append((scores - (scores.sum(axis=1, keepdims=True) - scores) / 3).mean(axis=0))
    leading = np.eye(4, dtype=bool)
    lead = np.array(made)[leading].mean() - np.array(made)[~leading].mean()
    assert figures(found, "lead")["in all"]["value"] == pytest.approx(lead)


def test_high_cards_and_trumps_help_where_only_tricks_score():
    rules = {"stall_prizes": (0, 0), "marker_prizes": (0, 0), "abstain_bonus": False}
    worth = figures(study("hands", "greedy", deals=600, rules=rules), "one_more")
    assert min(worth["a trump"]["low"], worth["a 10 for a middle card"]["low"]) > 0


def test_among_equals_all_is_luck_and_skill_shows_more_in_a_match():
    found = study("luck", "greedy-v1", deals=192)
    deal, match = (figures(found, "luck", series) for series in ("a deal", "a match"))
    assert deal["greedy"]["value"] == pytest.approx(1, abs=0.08)
    assert match["random"]["high"] < deal["random"]["low"]
    wins = figures(found, "wins", "a deal")["random"]["value"]
    assert wins == pytest.approx(evaluate("greedy-v1", "random-v1", deals=300).win_rate, abs=0.06)


def test_going_for_the_bonus_means_no_seller_and_a_beaten_card():
    view = deal_with(["D5", "D2 D4 D9", "D1 D3 D6 D7 D8 D10", ""]).play("D5").batch.view()
    assert [move_name(move) for move in np.flatnonzero(_ducking(view)[0])] == ["D2", "D4"]


def test_weak_hands_abstain_more_and_count_for_what_they_are():
    rates = figures(study("abstain", "heuristic-v1", deals=1500), "rate_by_strength", "its own play")
    assert rates["2"]["low"] > rates["6 or more"]["high"]
    agents.playout(batch := Batch(size=2000, seed=1), agents.load("heuristic-v1"))
    truly = ((batch.view().tricks == 0) & (batch.view().sellers_left == 9)).mean()
    assert rates["any hand"]["low"] < truly < rates["any hand"]["high"]
    with pytest.raises(ValueError, match="no bonus to go for"):
        study("abstain", rules={"abstain_bonus": False})


def test_hands_of_too_few_ranks_are_not_studied():
    with pytest.raises(ValueError, match="With ranks=6 no card"):
        study("hands", "random", deals=4, rules={"ranks": 6})


def test_every_option_is_tried(game):
    tried = figures(study("rules", "random", game=game, deals=4), "score")
    assert {label.partition("=")[0] for label in tried} == {one.name for one in GAMES[game].options} - {"ranks"}


def test_a_rule_changes_the_same_deals_by_what_it_says():
    only_cards = agents.restrict(agents.load("random"), np.arange(56) < move_number("trump:B"))
    change = figures(study("rules", only_cards, deals=20, rules={"abstain_bonus": False}), "score")
    assert [change["trick_points=3"][key] for key in ("low", "high")] == pytest.approx([10 / 4] * 2)
    assert change["card_penalty=2"]["value"] == 0
    assert change["abstain_bonus=true"]["value"] > 0


def test_an_adapted_agent_plays_under_the_one_rule_and_at_a_table_that_has_not_adapted():
    rules, terms = {"card_penalty": 2}, {"deals": 30, "num_players": 3}
    found = study("rules", "greedy", rules=rules, adapted="heuristic", **terms)
    assert {row["group"] for row in found.rows} == {"before", "card_penalty=2"}
    margin = evaluate("heuristic", "greedy", rules=rules, deals=300, num_players=3).margin
    adapting = figures(found, "adapting")["card_penalty=2"]
    assert 0 < adapting["low"] < margin < adapting["high"]
    same = study("rules", "greedy", rules=rules, adapted="greedy", **terms)
    assert figures(same, "adapting")["card_penalty=2"]["value"] == pytest.approx(0)
    with pytest.raises(ValueError, match="needs the rule that it has adapted to"):
        study("rules", "greedy", adapted="heuristic")
    with pytest.raises(ValueError, match="Only the study rules"):
        study("seats", "greedy", rules=rules, adapted="heuristic")


def test_the_words_agree_with_the_intervals_when_there_are_few_deals():
    found = study("seats", "heuristic-v1", deals=20)
    charts = [chart for chart in found.to_dict()["charts"] if chart["versus"] is not None]
    apart = [any(not row["low"] <= chart["versus"] <= row["high"] for row in chart["rows"]) for chart in charts]
    assert any(apart)
    assert str(found).count("Nothing here is clearly apart") == apart.count(False)
    assert "too few deals to be sure" in str(found)


def test_the_report_says_which_rules_the_agent_was_trained_under():
    found = study("rules", "pretrained-v4", game="bastos", rules={"trump_cost": 2}, deals=2)
    assert [label for label, was in found.to_dict()["trained_under"].items() if was] == ["trump_cost=0"]
    assert re.search(r"as given +no\n.*trump_cost=0 +yes", str(found), re.DOTALL)
    assert "no record of any training" in str(study("seats", "random", deals=2))


def test_the_files_hold_the_figures_and_a_name_stays_text(tmp_path):
    agent = agents.restrict(agents.load("greedy"), np.ones(56, bool))
    agent.name = r"=<b>$\x$"
    found = study("luck", agent, deals=30, out=tmp_path / "new" / "folder")
    table, page, picture = sorted((tmp_path / "new" / "folder").iterdir())
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [(row["group"], float(row["low"])) for row in rows] == [(row["group"], row["low"]) for row in found.rows]
    assert (table.name, rows[0]["agent"]) == ("luck-tindahan-4.csv", f"'{agent.name}")
    assert page.read_text().count('src="data:image/png') == len(found.to_dict()["charts"])
    assert "<b>" not in page.read_text()
    assert Image.open(picture).width > 1000


def test_an_agent_that_ignores_the_narrowed_moves_is_told_so():
    class Stubborn:
        def act(self, view):
            return np.where(
                (view.led >= 0) & (view.sellers_left[deals_of(view).all_rows, view.seat] > 0),
                55,
                view.action_mask().argmax(axis=1),
            )

    with pytest.raises(ValueError, match="This study narrows the legal moves"):
        study("sellers", Stubborn(), deals=8)


def test_the_stored_study_of_version_1_is_what_a_run_gives():
    found = study("seats", "greedy-v1", num_players=3, deals=40)
    stored = json.loads((DATA / "v1" / "study.json").read_text())
    assert stored.keys() <= found.to_dict().keys()
    assert [row["value"] for chart in stored["charts"] for row in chart["rows"]] == pytest.approx(
        [row["value"] for row in found.rows]
    )
    old, new = (
        csv.DictReader(text.splitlines())
        for text in ((DATA / "v1" / "study.csv").read_text(), study_csv(found.to_dict()))
    )
    assert set(old.fieldnames) <= set(new.fieldnames)
    assert [(row["chart"], row["group"]) for row in old] == [(row["chart"], row["group"]) for row in new]


def test_the_example_finds_that_a_richer_marker_stall_changes_the_answer(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["own_study.py", "heuristic-v1", "1000"])
    runpy.run_path(str(ROOT / "examples" / "own_study.py"))
    usual, richer = np.array(re.findall(r"gains (\S+) \+/- (\S+)", capsys.readouterr().out), float)
    assert usual.sum() < 0
    assert richer[0] < usual[0]


def test_the_square_of_an_edge_has_no_bias_and_an_honest_error():
    runs = [_squared_mean(plays) for plays in np.random.default_rng(0).normal(1, 4, (2000, 200))]
    means, errors = np.mean(runs, axis=1), np.std(runs, axis=1) / 200**0.5
    assert means.mean() == pytest.approx(1, abs=0.04)
    assert errors.mean() == pytest.approx(means.std(), rel=0.1)


def test_a_share_stays_between_0_and_1():
    assert as_share(Estimate(1.01, 0.98, 1.04), 600) == (1, 0.98, 1)


def test_a_folder_must_be_a_path():
    with pytest.raises(ValueError, match="must be a path, not 3"):
        study("seats", "random", out=3)


def test_a_rule_changes_the_winner_only_by_its_scoring_and_each_figure_is_shown_before_and_after():
    found = study("rules", "heuristic", deals=200)
    winner, levels, changes = (figures(found, chart) for chart in ("winner", "score_level", "score"))
    assert "sellers=4" in changes
    assert "sellers=4" not in winner
    assert 0 < winner["card_penalty=2"]["value"] < 0.5
    assert levels["trick_points=3"]["value"] - levels["before"]["value"] == pytest.approx(
        changes["trick_points=3"]["value"]
    )


def test_a_study_of_three_player_bastos_has_no_rambutan_and_no_minus_zero():
    for name in ("bastos", "luck", "hands"):
        assert not re.search(r"rambutan|-0\.0+\b", str(study(name, "greedy", game="bastos", num_players=3, deals=40)))
