import json
import shutil
import warnings
from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from helpers import DATA, ROOT, program, without_timing
from tindahan_env import agents, read_records
from tindahan_env.agents.entrants import Entrant
from tindahan_env.agents.loading import BUILT_IN
from tindahan_env.agents.names import CURRENT
from tindahan_env.eval import evaluate, tournament
from tindahan_env.eval.arena.schedule import mixed_tables
from tindahan_env.eval.reports.kinds import as_text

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


def figures(standings):
    return {key: standings.to_dict()[key] for key in ("ratings", "head_to_head", "leads", "pairs", "deals")}


@pytest.mark.parametrize("version", ["v1", "v2", "v3"])
@pytest.mark.parametrize(("more", "flag"), [([], "resume"), (["heuristic-v1"], "extend")])
def test_stored_tournaments_resume_and_grow(tmp_path, version, more, flag):
    out, field = shutil.copytree(DATA / version / "tournament", tmp_path / "run"), ["random-v1", "greedy-v1", *more]
    assert figures(tournament(field, deals=6, out=out, **{flag: True})) == figures(tournament(field, deals=6))


def test_a_bare_name_goes_on_as_the_version_that_began(tmp_path, monkeypatch):
    first = tournament(["greedy", "random"], deals=4, out=tmp_path)
    monkeypatch.setitem(BUILT_IN, "greedy-v2", BUILT_IN["heuristic-v1"])
    monkeypatch.setitem(CURRENT, "greedy", 2)
    assert figures(tournament(["greedy", "random"], out=tmp_path, resume=True)) == figures(first)


class Counted:
    def __init__(self, seed):
        self.inner, self.name, self.moves = agents.load("random", seed), f"random {seed}", 0

    def act(self, view):
        self.moves += len(view)
        return self.inner.act(view)


@pytest.mark.parametrize("players", [3, 4])
def test_a_ninth_entrant_costs_under_half_and_gives_the_standings_of_a_fresh_run(tmp_path, players):
    def play(count, **terms):
        field = [Counted(seed) for seed in range(count)]
        return without_timing(tournament(field, num_players=players, **terms).to_dict()), sum(a.moves for a in field)

    play(8, deals=5, out=tmp_path)
    (grown, cost), (fresh, whole) = play(9, out=tmp_path, extend=True), play(9, deals=5)
    assert grown == fresh
    assert cost < whole * 0.45
    assert play(9, out=tmp_path, extend=True) == (fresh, 0)
    (longer, cost), (fresh, all_eight) = play(9, deals=8, out=tmp_path, extend=True), play(9, deals=8)
    assert (longer, cost) == (fresh, all_eight - whole)


def test_an_extension_that_is_stopped_goes_on_and_needs_only_the_new_names(tmp_path):
    late = {"late": f"{ROOT}/examples/rule_bot.py:RuleBot"}
    tournament(FIELD, deals=4, out=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        tournament(late, deals=8, out=tmp_path, extend=True, progress=stop_halfway)
    with pytest.raises(ValueError, match=r"also has late\. Name it again"):
        tournament([], out=tmp_path, extend=True)
    whole = tournament({name: name for name in FIELD} | late, deals=8)
    assert without_timing(tournament(late, out=tmp_path, extend=True).to_dict()) == without_timing(whole.to_dict())


@pytest.mark.parametrize("changed", ["bot.py", "strategy.py", "weights.txt"])
def test_a_changed_file_of_a_bot_is_named_and_its_own_log_is_not(tmp_path, monkeypatch, changed):
    monkeypatch.chdir(tmp_path)
    bot = "import strategy\ndef choose(position, weights, log):\n with open(log, 'a') as file: file.write('.')\n"
    for name, text in {"bot.py": f"{bot} return position['legal'][0]", "strategy.py": "", "weights.txt": "1"}.items():
        (tmp_path / name).write_text(text)
    field = {"mine": "bot.py:choose:weights=weights.txt,log=log.txt", "random": "random"}
    for deals in (2, 3, 4):
        tournament(field, deals=deals, out="run", extend=deals > 2)
    (tmp_path / changed).write_text((tmp_path / changed).read_text() + "\n")
    with pytest.raises(ValueError, match=f"mine has changed since .* in {changed}\\. Restore"):
        tournament(field, out="run", resume=True)


def test_a_dict_gives_labels():
    standings = tournament({"greedy": agents.load("random"), "random": "heuristic"}, deals=20)
    assert standings.head_to_head == list(standings.ratings) == ["random", "greedy"]
    assert [agent["name"] for agent in standings.to_dict()["agents"]] == ["random-v1", "heuristic-v1"]


def test_weak_entrants_turn_the_ratings_but_not_head_to_head():
    standings = tournament(["greedy", "heuristic", *["random"] * 10], deals=60)
    assert (list(standings.ratings)[:2], standings.head_to_head[:2]) == (
        ["greedy", "heuristic"],
        ["heuristic", "greedy"],
    )
    text = " ".join(as_text(standings.to_dict()).split())
    assert "The two rankings disagree: greedy has the higher rating in this field, but heuristic beats it" in text


class FailsLater:
    is_slow = True  # for small tasks

    def act(self, view):
        return np.where(view.keys % 200 == 0, -5, view.action_mask().argmax(axis=1))


def test_a_retired_bot_moves_nobodys_rating_even_in_a_run_that_is_stopped(tmp_path):
    field = [FailsLater(), *FIELD]
    with_it, without = tournament(field, deals=32, max_restarts=8), tournament(FIELD, deals=32)
    assert with_it.to_dict()["faults"][-1]["deal"] > 2
    assert (with_it.retired, with_it.head_to_head) == (["FailsLater"], without.head_to_head)
    assert with_it.to_dict()["ratings"][:3] == without.to_dict()["ratings"]
    with pytest.raises(KeyboardInterrupt):
        tournament(field, deals=32, max_restarts=8, out=tmp_path, progress=stop_halfway)
    resumed = tournament(field, max_restarts=8, out=tmp_path, resume=True)
    assert without_timing(resumed.to_dict()) == without_timing(with_it.to_dict())


def test_a_tournament_that_is_too_large_is_refused_and_a_large_one_says_so_first():
    with pytest.raises(ValueError, match=r"at most 128 agents, not 200\. .* 199,000 tables for each deal"):
        tournament(["random"] * 200, deals=2)
    with pytest.raises(ValueError, match="Play at most 10,000,000 deals"):
        tournament(["random"] * 2, deals=10**7 + 1)
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="7,800,000 tables to play"):
        tournament(["random"] * 40)


def test_a_folder_is_never_overwritten_or_resumed_on_other_terms(tmp_path):
    tournament(FIELD, deals=4, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for field, terms, message in [
        (FIELD, {"deals": 4}, "already holds a run"),
        (FIELD, {"deals": 5, "resume": True}, "has deals 4, not 5"),
        ([*FIELD, "random"], {"resume": True}, "To add agents, use --extend"),
        (FIELD, {"deals": 3, "extend": True}, "has deals 4, not 3"),
        (FIELD, {"seed": 1, "extend": True}, "has seed 0, not 1"),
        ({"greedy": "random"}, {"extend": True}, "has greedy-v1 as greedy, not random-v1"),
        (FIELD, {"extend": True, "record": tmp_path / "r.jsonl"}, "no records"),
        (FIELD[::-1], {"deals": 4, "resume": True}, "has agents .*random.*, not .*greedy"),
    ]:
        with pytest.raises(ValueError, match=message):
            tournament(field, out=tmp_path, **terms)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    (tmp_path / "deals-0000002.json").write_text("{")
    with pytest.raises(ValueError, match=r"deals-0000002\.json is a damaged task"):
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
    assert set(stood_in) == {1}
    assert len({fault["deal"] for fault in result["faults"]}) == len(result["faults"]) < len(stood_in)
    shaky = next(row for row in result["ratings"] if row["agent"] == "shaky")
    assert (shaky["forfeits"], shaky["retired"]) == (len(stood_in), False)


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
