import hashlib
import json

import pytest

from tindahan_env import Batch, agents, read_records
from tindahan_env.core.rows import deals_of
from tindahan_env.eval import evaluate, review
from tindahan_env.eval.analysis.error_rates import LEVELS
from tindahan_env.eval.analysis.wording import wording_of


def recorded(path, agent, game, deals):
    evaluate(agent, "pretrained", game, 3, deals=deals, record=path)
    return list(read_records(path))


def test_the_judge_loses_nothing_and_a_random_player_much(game, tmp_path):
    records = recorded(tmp_path / "r", "random", game, 2)[2:4]
    found = review(records)
    result = found.to_dict()
    rate, judge = result["summary"]["random"], result["summary"]["pretrained"]
    assert (judge["lost"], judge["ci95"]) == (0, [0, 0])
    assert rate["ci95"][0] < rate["lost"] < rate["ci95"][1]
    assert rate["lost"] > 3
    assert (rate["deals"], rate["distinct_deals"]) == (2, 2)
    assert tuple(rate["by_kind"]) == wording_of(game).kinds
    assert sum(rate["by_kind"].values()) == pytest.approx(rate["lost"])
    assert f'random loses most in "{max(rate["by_kind"], key=rate["by_kind"].get)}" decisions' in str(found)
    assert list(result["levels"]) == ["1", "2", "3", "4", "5"]


def test_an_agent_is_followed_from_seat_to_seat_and_an_unknown_label_gets_the_known_ones(tmp_path):
    records = recorded(tmp_path / "r", "heuristic", "bastos", 2)[:3]
    result = review(records, agent="heuristic").to_dict()
    assert [{move["seat"] for move in deal["moves"]} for deal in result["deals"]] == [{0}, {1}, {2}]
    assert {label: rate["distinct_deals"] for label, rate in result["summary"].items()} == {"heuristic": 1}
    with pytest.raises(ValueError, match="heuristic, pretrained"):
        review(records, agent="mine")


@pytest.mark.slow
def test_the_error_rate_is_near_minus_the_margin(game, tmp_path):
    rate = review(recorded(tmp_path / "r", "greedy", game, 8), agent="greedy").to_dict()["summary"]["greedy"]
    low, high = evaluate("greedy", "pretrained", game, 3, deals=300).ci95
    assert 0 < rate["ci95"][0] < -low
    assert rate["ci95"][1] > -high


def test_the_stored_levels_were_measured_on_the_shipped_networks(table):
    stored, judge = json.loads(LEVELS.read_text()), agents.load("pretrained")
    judge.check_fit(deals_of(Batch(**table)).setup)
    measured = stored[table["game"]][str(table["num_players"])]
    assert stored["judge"] == judge.name
    assert measured["sha256"] == {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in judge.files}
