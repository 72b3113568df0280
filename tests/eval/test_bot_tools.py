"""`check`, `tune`, `benchmark`, the time bank, and what keeps a tournament fair."""

import json
import os
import shutil
import signal
import subprocess
from collections import Counter

import pytest

from helpers import DATA, ROOT, command, in_every_phase, is_running, program, stop_halfway, wait_until
from tindahan_env import Batch, read_records
from tindahan_env.agents.entrants import Entrant
from tindahan_env.agents.external.child_process import Clocks
from tindahan_env.core.setup import Setup
from tindahan_env.eval import advise, benchmark, evaluate, exploitability, tournament, tune
from tindahan_env.eval.arena.checks import check, sample_positions
from tindahan_env.eval.reports.kinds import as_csv, as_text
from tindahan_env.eval.tuning.space import Space, with_settings

RULE_BOT = f"{ROOT}/examples/rule_bot.py:RuleBot"
SPY = """
import json, os, sys, uuid
def choose(position, log):
    own = [move for move, seat in zip(position["moves"], position["seats"]) if seat == position["seat"]]
    cards = sorted(position["hand"] + [move for move in own if move[1:].isdigit()])
    with open(log, "a") as file:
        print(json.dumps([vars(sys).setdefault("me", uuid.uuid4().hex), cards, len(position["moves"])]), file=file)
    return position["legal"][0]
if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps({"move": choose(json.loads(line), sys.argv[1] + ".log")}), flush=True)
"""


def bot(folder, body):
    (folder / "bot.py").write_text(f"import random, time\ndef choose(position):\n    {body}\n")
    return f"{folder}/bot.py:choose"


@pytest.mark.parametrize("name", ["bot.py:choose:log=seen.log", "exec:python3 bot.py seen"])
def test_no_copy_of_an_entrant_sees_two_hands_of_a_deal_or_a_deal_twice(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bot.py").write_text(SPY)
    tournament([name, "greedy"], num_players=3, deals=2, record="deals.jsonl")
    deal_of = {tuple(sorted(hand)): one["deal"] for one in read_records("deals.jsonl") for hand in one["hands"]}
    seen = [json.loads(line) for line in (tmp_path / "seen.log").read_text().splitlines()]
    openings = Counter(
        (copy, deal_of[tuple(hand)]) for copy, hand, moves in seen if moves < 3 and tuple(hand) in deal_of
    )
    assert len(openings) == 2 * 12
    assert set(openings.values()) == {1}


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("return position['legal'][0]", ""),
        ("return position['legal'][0", "does not load"),
        ("return random.choice(position['legal'])", "in the same position"),
        ("return position['legal'][0] if 'declare' not in position['legal'] else 'B1'", "chose an illegal move"),
        ("time.sleep(60)", "gave no answer"),
    ],
)
def test_check_finds_each_kind_of_unfit_bot_and_its_position(tmp_path, body, fault):
    entrant = Entrant(bot(tmp_path, body), "mine", Clocks(0.5, 3))
    found = check(entrant, sample_positions(Setup.checked("bastos", 4), 0), 0)
    assert fault in found["fault"]
    assert (found["fit"], found["position"] is None) == (not fault, fault in ("", "does not load"))


def test_the_command_exits_with_1_and_its_position_replays(tmp_path):
    name = bot(tmp_path, "return 'B1' if 'seller' in position['legal'] else position['legal'][0]")
    first = subprocess.run(command("check", "greedy", name), capture_output=True, text=True, check=False)
    assert (first.returncode, first.stdout.split(".")[0]) == (1, "greedy is fit to enter")
    (tmp_path / "position.json").write_text(first.stdout.splitlines()[-1])
    again = subprocess.run(
        command("check", name, "--position", tmp_path / "position.json"), capture_output=True, text=True, check=False
    )
    assert again.stdout.splitlines()[0] == first.stdout.splitlines()[1]


@pytest.mark.parametrize(
    ("flags", "is_refused"),
    [
        ("--game Bastos --players 3 --rule trump-cost=2", False),
        ("--players 4", True),
        ("--game tindahan", True),
        ("--rule trump_cost=0", True),
        ("--match", True),
    ],
)
def test_a_flag_that_contradicts_the_position_is_refused(tmp_path, flags, is_refused):
    position = Batch("bastos", 3, rules={"trump_cost": 2, "start_value": 1}).view().positions()[0]
    (path := tmp_path / "position.json").write_text(json.dumps(position))
    words = command("check", "greedy", "--position", path, *flags.split())
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert (done.returncode != 0, "is from another table" in done.stderr) == (is_refused, is_refused)


def test_an_entry_that_does_not_load_is_retired_if_there_is_a_folder(tmp_path):
    field = {"broken": bot(tmp_path, "return ("), "a": "greedy", "b": "random"}
    with pytest.raises(ValueError, match=r"broken does not load.*SyntaxError"):
        tournament(field, deals=2)
    standings = tournament(field, deals=2, out=tmp_path / "run")
    assert (standings.retired, standings.head_to_head) == (["broken"], ["a", "b"])
    assert "SyntaxError" in as_text(standings.to_dict())
    assert tournament(field, deals=4, out=tmp_path / "run", extend=True).retired == ["broken"]


def with_first_agent_named(folder, name):
    tournament({"old": "heuristic", "greedy": "greedy"}, deals=4, out=folder)
    settings = json.loads((folder / "tournament.json").read_text())
    settings["agents"][0]["name"] = name
    (folder / "tournament.json").write_text(json.dumps(settings))
    return json.loads((folder / "result.json").read_text())


def test_a_retired_version_keeps_its_results_and_nobody_plays_for_it(tmp_path):
    before = with_first_agent_named(tmp_path, "pretrained-v2")
    assert tournament([], out=tmp_path, extend=True).to_dict()["ratings"] == before["ratings"]
    grown = tournament(["random"], deals=6, out=tmp_path, extend=True).to_dict()
    assert (grown["retired"], grown["head_to_head"]) == (["old"], ["greedy", "random"])
    assert [pair for pair in grown["pairs"] if "old" in (pair["agent"], pair["opponent"])] == before["pairs"]
    assert "pretrained-v2 is retired" in as_text(grown)


@pytest.mark.parametrize("name", ["{}", "search:model={}", "search:opponents={}"])
def test_a_folder_runs_no_code(tmp_path, name):
    (tmp_path / "mark.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with_first_agent_named(tmp_path / "run", name.format(f"{tmp_path}/mark.py:choose"))
    with pytest.raises(ValueError, match="--trust-code"):
        tournament([], out=tmp_path / "run", extend=True)
    assert not (tmp_path / "ran").exists()


def test_a_stopped_extension_leaves_no_result_of_the_smaller_tournament(tmp_path):
    tournament(["greedy", "random"], deals=4, out=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        tournament([], deals=40, out=tmp_path, extend=True, progress=stop_halfway)
    assert not (tmp_path / "result.json").exists()


def test_the_time_bank_is_for_a_deal_and_a_bot_is_told_what_is_left(tmp_path):
    thrifty = bot(tmp_path, "assert 50 < position['time_left'] <= 60; return position['legal'][0]")
    assert evaluate(Entrant(thrifty, clocks=Clocks(bank=60)), "random", deals=2).deals == 2
    spendthrift = bot(tmp_path, "time.sleep(0.02); return position['legal'][0]")
    with pytest.raises(ValueError, match=r"gave no answer in 0\.0\d* seconds|used up its time bank"):
        evaluate(Entrant(spendthrift, clocks=Clocks(10, bank=0.07)), "random", deals=2)


def test_a_log_that_cannot_be_written_is_our_fault(tmp_path):
    (tmp_path / "talker.log").mkdir()
    talker = Entrant(bot(tmp_path, "print('hm'); return position['legal'][0]"), "talker", log_folder=tmp_path)
    with pytest.raises(ValueError, match=r"Cannot write .*talker\.log"):
        tournament([talker, "random"], deals=2)


def test_a_program_does_not_outlive_a_command_that_is_killed(tmp_path):
    thinker = f"exec:sh -c 'read position; echo $$ > {tmp_path}/pid; exec sleep 600'"
    with subprocess.Popen(command("eval", thinker, "random", "--move-timeout", 600)) as process:
        wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        os.kill(process.pid, signal.SIGKILL)
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())), 10)


def test_a_position_has_the_voids_and_the_unseen_cards(game):
    view = in_every_phase({"game": game}, size=36).view()
    assert view.voids.any()
    for row, position in enumerate(view.positions()):
        assert position["now"]["voids"] == [
            [f for f, v in zip("BDMPR", seat, strict=True) if v] for seat in view.voids[row]
        ]
        assert len({*position["now"]["unseen"]} - {*position["hand"], *position["moves"]}) == view.unseen[row].sum()


def test_the_bonus_is_what_was_earned_and_what_was_conceded():
    bonus = evaluate("greedy", "heuristic", num_players=5, deals=100).to_dict()["parts"]["bonus"]
    assert bonus["earned"]["margin"] + bonus["conceded"]["margin"] == pytest.approx(bonus["margin"])
    assert bonus["conceded"]["margin"] < -0.5 < 0 <= bonus["earned"]["margin"]


def test_params_are_real_whole_or_a_choice_and_fill_a_name_or_a_command():
    space = Space.read(["greed = 0.0..3.0", "depth=1…4", "style=calm, very bold"])
    assert space.at([0, 0, 1, 0]) == {"greed": 0.0, "depth": 1, "style": "calm"}
    assert (best := space.at([0.5, 1, 0, 1])) == {"greed": 1.5, "depth": 4, "style": "very bold"}
    assert with_settings(Entrant("a.py:B:depth=9,x=1"), best).source == "a.py:B:depth=4,x=1,greed=1.5,style=very bold"
    assert with_settings(Entrant("exec:b {greed} -d{depth} {style}"), best).source == "exec:b 1.5 -d4 'very bold'"


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        (RULE_BOT, [], "Give each setting to tune once"),
        (RULE_BOT, ["trick=3..1"], "the lower first"),
        (RULE_BOT, ["trick=0,5..3"], "must be two numbers"),
        (RULE_BOT, ["trick=2"], "two or more different choices"),
        (RULE_BOT, ["trik=1..3"], "unexpected keyword argument 'trik'"),
        (program("log"), ["greed=1..3"], "{greed} must be both in the command"),
    ],
)
def test_a_bad_param_is_refused_before_any_play(tmp_path, name, params, message):
    with pytest.raises(ValueError, match=message):
        tune(name, "greedy", params, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_tuning_resumes_and_its_gain_is_that_of_eval(tmp_path):
    poor, terms = f"{RULE_BOT}:seller_bonus=-9", {"minutes": 0.03, "deals": 100, "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        tune(poor, "greedy", {"seller_bonus": (-3.0, 3.0)}, **terms, progress=stop_halfway)
    before = json.loads((tmp_path / "generations.json").read_text())["generations"]
    found = tune(poor, "greedy", {"seller_bonus": (-3.0, 3.0)}, **terms, resume=True)
    assert json.loads((tmp_path / "generations.json").read_text())["generations"][: len(before)] == before
    new, old = (evaluate(name, "greedy", deals=100).margin for name in (found.agent, poor))
    assert found.gain == pytest.approx(new - old)
    assert found.ci95[0] > 0
    assert "best: seller_bonus" in as_csv(found.to_dict())
    with pytest.raises(ValueError, match="has params"):
        tune(poor, "greedy", {"seller_bonus": (-3.0, 4.0)}, **terms, resume=True)


def test_a_stored_tuning_resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    out = shutil.copytree(DATA / "v1" / "tuning", tmp_path / "run")
    found = tune("montecarlo", "greedy", ["worlds=1..3"], minutes=1e-9, deals=2, out=out, resume=True)
    assert found.best == json.loads((DATA / "v1" / "tuning" / "result.json").read_text())["best"]


def test_the_panel_has_every_table_and_its_rows_are_those_of_eval():
    found = benchmark("greedy", "bastos", deals=20)
    assert [(row["players"], row["opponent"][0], len(row["rules"])) for row in found.rows] == [
        *((players, opponent, 0) for players in (3, 4) for opponent in "hp"),
        *[(4, "h", 1)] * 2,
    ]
    assert (
        found.rows[4]["margin"] == evaluate("greedy", "heuristic", "bastos", 4, 20, 1, rules={"start_value": -2}).margin
    )
    assert "start_value=-2, against heuristic-v1" in as_text(found.to_dict())
    assert found.to_dict()["panel"] == 1


def test_a_benchmarks_note_names_the_table_that_it_is_about():
    notes = benchmark("pretrained-v4", "bastos", deals=2).to_dict()["notes"]
    assert [note.partition(":")[0] for note in notes if "was trained with" in note] == [
        "At 4 players, start_value=-2",
        "At 4 players, trump_cost=3",
    ]


def test_a_notebook_shows_each_thing_and_users_text_stays_text(tmp_path):
    result = evaluate(Entrant("greedy", "<b>x"), "random", deals=2, record=tmp_path / "deals.jsonl")
    view, small = Batch().view(), {"num_players": 3, "rules": {"ranks": 2, "sellers": 1}}
    shown = {
        "Where the margin comes from": result,
        "Trick  1": next(read_records(tmp_path / "deals.jsonl")),
        "player_0 holds": view,
        "behind the best": advise(view, worlds=2),
        "NashConv: 4.818": exploitability("random", **small),
    }
    for words, thing in shown.items():
        assert words in (page := thing._repr_html_())
        assert "<b>x" not in page
