import json
import shutil
from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from helpers import DATA, program, without_timing
from tindahan_env import agents, read_records
from tindahan_env.agents.entrants import Entrant
from tindahan_env.eval import evaluate, tournament
from tindahan_env.eval.arena.tournaments import mixed_tables

FIELD = ["random", "heuristic", "greedy"]


@pytest.mark.parametrize("players", [3, 4, 5])
@pytest.mark.parametrize("count", [2, 3, 4, 6, 7])
def test_mixed_tables_are_balanced_over_seats_and_opponents(count, players):
    tables = np.array([mixed_tables(count, players, 0, deal) for deal in range(1000)])
    assert (np.eye(count)[tables].sum(axis=1) == count - 1).all()
    met = Counter(pair for table in tables.reshape(-1, players).tolist() for pair in permutations(table, 2))
    meetings = [met[pair] for pair in permutations(range(count), 2)]
    assert max(meetings) <= 1.06 * min(meetings)


@pytest.mark.parametrize("match", [False, True])
def test_it_ranks_the_field_and_its_pairs_are_those_of_eval(game, match):
    standings = tournament(FIELD, game=game, deals=100, match=match)
    assert list(standings.ratings) == ["heuristic", "greedy", "random"]
    assert sum(standings.ratings.values()) == pytest.approx(0, abs=1e-9)
    assert standings.ci95["heuristic"][0] > standings.ci95["greedy"][1]
    pairs = {(pair["agent"], pair["opponent"]): pair["margin"] for pair in standings.to_dict()["pairs"]}
    assert len(pairs) == 6
    assert pairs["greedy", "random"] == evaluate("greedy", "random", game, deals=100, match=match).margin


def test_the_same_name_twice_gets_two_labels():
    assert tournament(["greedy", "greedy"], deals=4).ratings == pytest.approx({"greedy": 0, "greedy #2": 0})


def stop_halfway(done, deals):
    if done >= deals / 2:
        raise KeyboardInterrupt


def test_a_resumed_tournament_equals_an_unbroken_one_and_plays_no_deal_twice(tmp_path):
    log = tmp_path / "log"
    field = ["greedy", program("log", f"{tmp_path}/", "log")]  # in two pieces, or the log would be hashed as its source
    whole = tournament(field, deals=8, record=tmp_path / "whole.jsonl").to_dict()
    asked = len(log.read_text().splitlines())
    log.unlink()
    terms = {"deals": 8, "out": tmp_path / "run", "record": tmp_path / "resumed.jsonl"}
    with pytest.raises(KeyboardInterrupt):
        tournament(field, **terms, progress=stop_halfway)
    resumed = tournament(field, **terms, resume=True, workers=2).to_dict()
    assert without_timing(resumed) == without_timing(whole)
    assert len(log.read_text().splitlines()) == asked
    assert (tmp_path / "resumed.jsonl").read_text() == (tmp_path / "whole.jsonl").read_text()
    assert json.loads((tmp_path / "run" / "result.json").read_text()) == resumed


def test_the_stored_tournament_of_version_1_resumes(tmp_path):
    out = shutil.copytree(DATA / "v1" / "tournament", tmp_path / "run")
    resumed = tournament(["random-v1", "greedy-v1"], deals=6, out=out, resume=True)
    assert resumed.ratings == tournament(["random-v1", "greedy-v1"], deals=6).ratings


def test_a_folder_is_never_overwritten_or_resumed_on_other_terms(tmp_path):
    tournament(FIELD, deals=4, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for field, terms, message in [
        (FIELD, {"deals": 4}, "already holds a run"),
        (FIELD, {"deals": 5, "resume": True}, "has deals 4, not 5"),
        (FIELD[::-1], {"deals": 4, "resume": True}, "has agents .*random.*, not .*greedy"),
    ]:
        with pytest.raises(ValueError, match=message):
            tournament(field, out=tmp_path, **terms)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    (tmp_path / "deals-0000002.json").write_text("{")
    with pytest.raises(ValueError, match=r"deals-0000002\.json is damaged"):
        tournament(FIELD, deals=4, out=tmp_path, resume=True)


def test_a_crash_forfeits_the_seat_of_the_oldest_unanswered_position(tmp_path):
    field = [Entrant(program("crash"), "shaky"), "greedy"]
    result = tournament(field, deals=4, max_restarts=1000, record=tmp_path / "deals.jsonl").to_dict()
    assert {(fault["position"]["seat"], fault["position"]["seed"] % 40) for fault in result["faults"]} == {(1, 0)}
    assert {(fault["agent"], fault["stderr"]) for fault in result["faults"]} == {("shaky", "my last words")}
    stood_in = [
        record["agents"].index("stand-in")
        for record in read_records(tmp_path / "deals.jsonl")
        if "stand-in" in record["agents"]
    ]
    assert stood_in == [1] * len(result["faults"])
    shaky = next(row for row in result["ratings"] if row["agent"] == "shaky")
    assert (shaky["forfeits"], shaky["retired"]) == (len(result["faults"]), False)


def test_restarts_are_capped_and_workers_do_not_change_that():
    one, two = (
        tournament([program("illegal"), "greedy"], deals=24, max_restarts=7, workers=count).to_dict()
        for count in (1, 2)
    )
    assert (len(one["faults"]), one["ratings"][1]["retired"]) == (8, True)
    assert without_timing(one) == without_timing(two)


@pytest.mark.parametrize("match", [False, True])
def test_an_offender_gets_the_worst_score_and_no_win(tmp_path, game, match):
    broken = Entrant(agents.from_policy(lambda observations, masks: masks.argmin(axis=1)), "broken")
    result = tournament([broken, "heuristic"], game=game, deals=6, match=match, record=tmp_path / "r").to_dict()
    deals, floor = 4 if match else 1, {"tindahan": -10, "bastos": -80}[game]
    scores = np.array([record["scores"] for record in read_records(tmp_path / "r")]).reshape(6, -1, deals, 4)
    pair = result["pairs"][0]
    assert (pair["agent"], pair["win_rate"]) == ("broken", 0)
    assert pair["margin"] == pytest.approx(deals * (floor - scores[:, :4].mean()))
