"""Hints and reviews in a match, a second try, and the error rate."""

import json
import shutil
from types import SimpleNamespace

import pytest

from helpers import DATA, GOLDEN
from sites import Site
from tindahan_env import read_records
from tindahan_env.eval import review
from tindahan_env.play import hints, judged_deals
from tindahan_env.play.error_rate import Counted, summary
from tindahan_env.play.judged_deals import Loss

SMALL = {"players": 3, "rules": {"ranks": 5}}
pytestmark = pytest.mark.filterwarnings("ignore:.* was trained with")


def error_rate(site, **asked):
    return site.client.post("/api/error-rate", json=asked).json


def test_in_a_match_hints_and_reviews_give_reasons_and_chances_and_a_move_is_tried_again(tmp_path):
    site = Site(file=tmp_path / "played.jsonl")
    state = site.sit(**SMALL, match=True)
    advice = site.post(state, "hint").json
    assert (advice["why"].startswith("Compared with"), all(0 < one["win"] < 1 for one in advice["moves"])) == (1, 1)

    state, chances, marked = site.play(state), [], []
    while True:
        asked = {"record": state["record"], "seat": 0}
        reply = site.client.post("/api/records/review", json=asked).json
        chances.append(reply["chances"])
        marked += [(asked, one) for one in reply["verdicts"] if one["marked"]]
        if state["winners"]:
            break
        state = site.play(site.post(state, "next").json)
    assert chances[0][0] == pytest.approx(1 / 3, abs=0.08)
    assert [after for _, after in chances[:2]] == [before for before, _ in chances[1:]]
    assert chances[2][1] == (0 in state["winners"]) / len(state["winners"])
    assert all(one["why"] for _, one in marked)
    assert any("wins the match more often" in one["why"] for _, one in marked)

    (asked, verdict), before = marked[0], site.file.read_bytes()
    practice = site.client.post("/api/practice", json=asked | {"index": verdict["index"]}).json
    assert (len(practice["log"]), verdict["best"] in practice["legal"]) == (verdict["index"], True)
    assert "?" in practice["frames"][0]["hands"][1]
    tried = site.post(practice, "move", move=verdict["best"]).json
    assert tried["practice"]["feedback"].startswith("That is the better move. The expected margin is")
    assert tried["practice"]["feedback"].endswith(verdict["why"])
    ended = site.play(tried)
    assert site.post(ended, "next").status_code == 400
    assert (site.file.read_bytes(), site.unfinished()["games"]) == (before, [])


def test_the_error_rate_is_the_reviews_and_leaves_out_what_had_help(tmp_path, quick_coach, monkeypatch):
    site = Site(file=tmp_path / "played.jsonl")
    site.file.write_text(json.dumps(GOLDEN[0] | {"agents": ["human"] + ["x"] * (GOLDEN[0]["players"] - 1)}) + "\n")
    assert error_rate(site) == {"tables": [], "older": 1, "damaged": 0}
    for _ in range(2):
        site.play(site.sit(**SMALL))
    assert (error_rate(site, judge=False)["waiting"], error_rate(site)["waiting"]) == (2, 1)
    report = error_rate(site)
    expected = review(list(read_records(site.file))[1:], agent="human", worlds=2).to_dict()["summary"]["human"]
    for key in ("lost", "ci95", "by_kind", "deals"):
        assert report["rate"][key] == pytest.approx(expected[key])

    state, helped = site.sit(**SMALL), 0
    while state["legal"]:
        helped += len(site.post(state, "hint").json["moves"]) > 1
        state = site.play(state, 1)
    later = error_rate(site)
    assert (later["rate"], later["assisted"], later["levels"]) == (report["rate"], helped, [])

    site.play(site.sit(players=3))
    levels = error_rate(site)["levels"]
    assert [level["label"] for level in levels] == ["Beginner", "Easy", "Fair", "Hard", "Expert"]
    assert levels[0]["lost"] > levels[4]["lost"]
    monkeypatch.setattr(hints, "review", None)
    assert error_rate(Site(file=site.file), table=later["table"])["rate"] == report["rate"], "judged only once"


def test_a_deal_weighs_as_much_as_the_share_of_its_decisions_that_count():
    whole = Counted(None, [Loss(0, "lead", 1.0), Loss(4, "follow", 3.0)], 1.0)
    found = summary([whole, Counted(None, [Loss(0, "lead", 0.5)], 0.5)], ["lead", "follow", "marker"])
    assert (found["lost"], found["by_kind"]) == (3.0, {"lead": 1.0, "follow": 2.0, "marker": 0.0})
    assert [point["by_kind"]["follow"] for point in found["over_time"]] == [3.0, 2.0]


def test_the_stored_judged_deals_open_and_another_judges_or_a_damaged_file_is_passed_over(tmp_path, monkeypatch):
    shutil.copytree(DATA / "v1" / "played", tmp_path, dirs_exist_ok=True)
    assert error_rate(Site(file=tmp_path / "played.jsonl"), judge=False)["waiting"] == 1
    monkeypatch.setattr(judged_deals, "load_neural_agent", lambda _: SimpleNamespace(name="pretrained-v3"))
    assert error_rate(Site(file=tmp_path / "played.jsonl"), judge=False)["waiting"] == 1, "it was judged another way"
    shutil.copytree(DATA / "v2" / "played", tmp_path, dirs_exist_ok=True)
    assert error_rate(Site(file=tmp_path / "played.jsonl"), judge=False)["rate"]["deals"] == 1
    (tmp_path / "played.games" / "judged" / "losses.json").write_text('{"judge": "pretrained-v3", "deals": 3}')
    assert error_rate(Site(file=tmp_path / "played.jsonl"), judge=False)["waiting"] == 1
