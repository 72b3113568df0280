import json
import platform
import re
import subprocess

import pytest

from helpers import DATA, ROOT, command, program, run_python, without_timing
from tindahan_env import read_records
from tindahan_env.cli.memory import _THRESHOLDS
from tindahan_env.eval import evaluate


def test_eval_prints_the_numbers_of_evaluate_and_writes_its_files(tindahan, tmp_path):
    rules = "--rule sellers=4 --rule stall-prizes=4,1 --rule abstain_bonus=False"
    files = "--csv r.csv --html r.html --record r.jsonl"
    status, out, _ = tindahan("eval greedy random --players 3 --deals 6 --seed 2 --match --json", rules, files)
    given = {"sellers": 4, "stall_prizes": (4, 1), "abstain_bonus": False}
    expected = evaluate("greedy", "random", num_players=3, deals=6, seed=2, match=True, rules=given).to_dict()
    assert (status, without_timing(json.loads(out))) == (0, without_timing(expected))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.csv", "r.html", "r.jsonl"]
    assert json.loads(tindahan("replay r.jsonl --json")[1])["records"] == 6 * 3 * 3
    assert tindahan("replay r.jsonl --line 2")[1].startswith("Line 2: Tindahan, 3 players, abstain_bonus=False")


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the setting is glibc's")
def test_the_command_line_takes_freed_memory_again_without_page_faults(monkeypatch):
    code = """
import atexit, sys
from resource import RUSAGE_SELF, getrusage
from tindahan_env.cli import main

def faults():
    before = getrusage(RUSAGE_SELF).ru_minflt
    [b"x" * (1 << 21) for _ in range(20)]
    return getrusage(RUSAGE_SELF).ru_minflt - before

atexit.register(lambda: print(faults(), faults()))
sys.argv[1:] = ["--version"]
main()
"""
    for name in _THRESHOLDS:
        monkeypatch.delenv(name, raising=False)
    first, again = map(int, run_python(code).split()[-2:])
    assert again < first / 10


def test_what_a_bot_prints_stays_out_of_the_json(tindahan, tmp_path):
    source = "print('hi')\nclass Bot:\n def act(self, view):\n  print('hm')\n  return view.action_mask().argmax(1)"
    (tmp_path / "noisy_bot.py").write_text(source)
    _, out, errors = tindahan("eval noisy_bot:Bot random --deals 2 --json")
    assert (json.loads(out)["deals"], errors.split()[:2]) == (2, ["hi", "hm"])


def test_what_a_bot_writes_to_descriptor_1_stays_out_of_the_output(tmp_path):
    (tmp_path / "bot.py").write_text(
        "import ctypes, os, sys\nos.system('echo child')\n"
        "def choose(position):\n"
        "    os.write(1, b'raw '), sys.__stdout__.write('old '), ctypes.CDLL(None).printf(b'C ')\n"
        "    return position['legal'][0]"
    )
    arguments = command("eval", "bot.py:choose", "random", "--deals", 2, "--json", "--record", "/dev/stdout")
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert ["moves" in json.loads(line) for line in done.stdout.splitlines()] == [True] * 8 + [False]
    assert set(done.stderr.split()) == {"child", "raw", "old", "C"}


@pytest.mark.parametrize("name", ["eval --deals 32", "compare"])
def test_a_late_crash_keeps_the_finished_deals(tindahan, tmp_path, name):
    source = "import itertools\nturns = itertools.count()\ndef choose(position):\n return position['legal'][{}]"
    (tmp_path / "bot.py").write_text(source.format(f"99 * (next(turns) >= {3000 if name == 'compare' else 300})"))
    (tmp_path / "deals.partial.jsonl").write_text("mine")
    status, _, errors = tindahan(name, "bot.py:choose random --record deals.jsonl")
    assert (status, errors.splitlines()[-1]) == (2, "The deals that were finished are kept in deals.partial-2.jsonl.")
    assert len(list(read_records("deals.partial-2.jsonl"))) >= 16
    assert ((tmp_path / "deals.partial.jsonl").read_text(), (tmp_path / "deals.jsonl").exists()) == ("mine", False)


def test_a_label_cannot_drive_the_terminal(tindahan):
    _, out, _ = tindahan("tournament --game bastos --deals 4 random", ["[red]\x1b[2Jme=greedy"])
    assert "[red]\\x1b[2Jme" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "verdict", "status"),
    [
        ("greedy random", "better", 0),
        ("greedy greedy", "not better", 1),
        ("greedy greedy --no-worse", "no worse", 0),
        ("random greedy --no-worse --by Win", "worse", 1),
        ("greedy greedy --max-deals 200", "undecided", 3),
    ],
)
def test_compare_exits_by_its_verdict(tindahan, arguments, verdict, status):
    found, out, _ = tindahan("compare --json", arguments)
    assert (found, json.loads(out)["verdict"]) == (status, verdict)


def test_flags_override_a_settings_file_and_a_resume_needs_neither(tindahan, tmp_path):
    tiny = "--steps 500 --width 8 --deals 8 --eval-deals 2 --evals 1 --opponent g=greedy --opponent random --json"
    status, out, _ = tindahan(
        "train --out run --config", [DATA / "v1" / "settings.toml"], tiny, "--rule trick_points=3"
    )
    terms = json.loads((tmp_path / "run" / "run.json").read_text())
    assert (status, terms["players"], terms["steps"], terms["minutes"]) == (0, [3, 4], 500, 0)
    assert (terms["rules"], terms["opponents"]) == ({"sellers": 6, "trick_points": 3}, ["g=greedy", "random"])
    assert json.loads(tindahan("train --out run --resume --json")[1]) == json.loads(out)
    assert "has seed 0, not 1" in tindahan("train --out run --resume --seed 1")[2]


@pytest.mark.slow
def test_exploit_reports_a_best_responses_margin(tindahan, tmp_path):
    status, out, _ = tindahan("exploit random --game bastos --steps 1 --deals 20 --threads 1 --json")
    result = json.loads(out)
    assert (status, result["training"]["init"], list(tmp_path.iterdir())) == (0, "pretrained", [])
    assert 0 < result["ci95"][0] < result["margin"]
    assert list(result["responses"]) == ["pretrained", "trained"]


def test_exploit_prefers_a_ready_made_response_to_one_that_failed_to_learn(tindahan):
    status, out, _ = tindahan("exploit", [DATA / "v1" / "run"], "--steps 1 --train-deals 2 --deals 40 --threads 1")
    assert (status, "failed to learn" in out, "its own network" in out) == (0, True, True)
    assert float(re.search(r"Margin: (\S+)", out)[1]) > 3


def test_exploit_is_exact_in_the_small_game(tindahan):
    status, out, _ = tindahan("exploit random --exact --players 3 --rule ranks=2 --rule sellers=1")
    assert (status, out.splitlines()[1][:18]) == (0, "NashConv: 4.818366")


@pytest.mark.slow
def test_an_experiment_prints_its_table_and_its_runs_are_agents(tindahan):
    status, out, _ = tindahan("experiment --out e", [DATA / "v1" / "experiment.toml"])
    assert (status, bool(re.search(r"^  wide( +\S+ +\S+ to \S+){2} +\d+$", out, re.MULTILINE))) == (0, True)
    assert tindahan("compare e/runs/wide/seed-0 e/runs/usual/seed-1 --min-deals 2 --max-deals 2")[0] != 2


@pytest.mark.parametrize(
    "command",
    ["eval {} random --deals 2", "train --out run --init {} --steps 1 --deals 2 --eval-deals 2 --eval-against random"],
)
def test_a_model_with_a_users_class_needs_trust_code(tindahan, command):
    words = [word.format(DATA / "v1" / "own_network") for word in command.split()]
    status, _, errors = tindahan(words)
    assert (status, "--trust-code" in errors) == (2, True)
    assert tindahan(words, "--trust-code")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("eval clever random", "Unknown agent 'clever'"),
        ("eval random random --players 6", "from 3 to 5"),
        ("eval random random --game bastos --players 5", "from 3 to 4"),
        ("eval random random --game poker", "tindahan, bastos"),
        ("eval random random --deals 0", "deals must be"),
        ("eval random random --seed -1", "seed must be"),
        ("eval random random --workers 0", "workers must be"),
        ("eval random random --move-timeout 0", "move timeout"),
        ("eval random random --rule sellers", "KEY=VALUE"),
        ("eval random random --rule sellers=many", "from 1 to 15, not 'many'"),
        ("eval random random --rule start_value=1", "a rule of bastos"),
        ("eval runs/none random", "no model or run folder"),
        ("eval random random --html missing/r.html", "Cannot write missing/r.html"),
        ("eval random random --csv .", "is a folder"),
        ("eval random random --csv r --html r", "the same file"),
        ("compare random random --alpha 2", "alpha must be"),
        ("compare random random --by win --min-margin 2", "as a share of the wins"),
        ("compare random random --by points", "Choose from: margin, win"),
        ("tournament random --extend", "To extend, .*--out"),
        ("tournament random", "at least two"),
        ("tournament random greedy --resume", "--out"),
        ("tournament random greedy --out none --resume", "no run to resume"),
        ("train --out run --minutes -1", "minutes must be"),
        ("train --out run --config none.toml", "Cannot read none.toml"),
        ("train --out run --resume", "no run to resume"),
        ("exploit clever", "Unknown agent"),
        ("exploit random --exact", "too large"),
        ("exploit random --exact --minutes 1", "no use for --minutes"),
        ("exploit random --exact --device cuda", "no use for --device"),
        ("experiment none.toml --out e", "Cannot read none.toml"),
        ("replay none.jsonl", "Cannot read none.jsonl"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(tindahan, tmp_path, arguments, message):
    status, out, errors = tindahan(arguments)
    assert (status, out, list(tmp_path.iterdir())) == (2, "", [])
    assert re.fullmatch(f"error: .*{message}.*\n", errors)


@pytest.mark.parametrize("name", ["eval", "compare"])
def test_a_bots_fault_stops_the_command(tindahan, name):
    status, _, errors = tindahan(name, [f"mine={program('crash')}"], "random")
    assert (status, errors.splitlines()[0]) == (2, "error: mine exited with status 7 before it answered.")


def test_the_package_and_its_help_load_nothing_heavy():
    code = """
import sys, tindahan_env.cli
try:
    tindahan_env.cli.app(["train", "--help"])
except SystemExit:
    print({"numba", "torch", "matplotlib"} & set(sys.modules))
tindahan_env.eval.evaluate("random", "random", deals=2), tindahan_env.env().reset()
print({"torch", "matplotlib"} & set(sys.modules))
"""
    assert run_python(code, ROOT).splitlines()[-2:] == ["set()", "set()"]


def test_a_tournament_can_report_into_its_own_folder(tindahan, tmp_path):
    assert tindahan("tournament random greedy --deals 2 --out t --csv t/r.csv --record t/r.jsonl")[0] == 0
    assert {"r.csv", "r.jsonl", "result.json"} <= {path.name for path in (tmp_path / "t").iterdir()}
