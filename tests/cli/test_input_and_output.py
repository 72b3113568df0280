"""What every command does alike: read its flags, check its outputs, and choose its exit status."""

import inspect
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import get_args

import pytest
import typer.main

from helpers import DATA, GOLDEN, command, without_timing
from tindahan_env.cli import app

COMMANDS = typer.main.get_command(app).commands
EVAL = "eval greedy random --deals 2"
needs_a_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_flag_that_is_a_number_or_a_path_goes_through_the_reader(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    readings = {int: ("1,000", 1000), float: ("\uff0e\uff15", 0.5), Path: ("~/x", Path("/home/me/x"))}
    tried = set()
    for registered in app.registered_commands:
        name, parameters = registered.name, inspect.signature(registered.callback).parameters
        for flag in COMMANDS[name].params:
            kind = get_args(parameters[flag.name].annotation)[0]
            for plain in readings.keys() & {kind, *get_args(kind)} if flag.opts[0].startswith("--") else ():
                typed, meant = readings[plain]
                given = COMMANDS[name].make_context(name, [flag.opts[0], typed], resilient_parsing=True).params
                assert given[flag.name] in (meant, [meant], (meant,)), (name, flag.name)
                tried.add(flag.opts[0])
    assert tried >= {"--deals", "--steps", "--alpha", "--out", "--html"}


def test_flags_give_the_same_result_however_they_are_typed(tindahan):
    plain = "eval greedy random --game tindahan --deals 10 --seed 1000 --rule sellers=6 --rule abstain_bonus=false"
    typed = (
        "eval greedy=Greedy random --game Tindahan --deals 1e1 --seed 1k --rule Sellers=\uff16 --rule abstain_bonus=0"
    )
    first, second = (without_timing(json.loads(tindahan(line, "--json")[1])) for line in (plain, typed))
    assert first == second
    status, _, errors = tindahan("eval greedy random --deals 2.000")
    assert (status, "Write it like 2000" in errors) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("eval run greedy --html run/model.safetensors", "a run's own files"),
        (f"{EVAL} --csv run/run.json", "a run's own files"),
        (f"{EVAL} --record link", "a run's own files"),
        ("eval bot.py:Bot greedy --csv bot.py", "one of the inputs"),
        ("compare bot.py:Bot:book=notes.txt greedy --html notes.txt", "one of the inputs"),
        (f"{EVAL} --html notes.txt", "not an earlier report"),
        (f"{EVAL} --csv played.jsonl", "not an earlier CSV"),
        (f"{EVAL} --record played.jsonl", "played by bots alone"),
        (f"{EVAL} --record typed.jsonl", "played by bots alone"),
        (f"{EVAL} --csv r --html ./r", "the same file"),
        (f"{EVAL} --html reports/", "is a folder"),
        (f"{EVAL} --html run", "is a folder"),
        (f"{EVAL} --csv nowhere/r.csv", "Cannot write nowhere/r.csv"),
        ("tournament greedy random --out field --csv field/result.json", "a run's own files"),
        ("tournament greedy random --out field --html field", "a folder of the run"),
        ("review played.jsonl --html bot.py", "not an earlier report"),
        ("study seats --agent greedy --out .", "seats-tindahan-4.csv is not an earlier CSV"),
        ("play --record notes.txt", "only to a file of records"),
    ],
)
def test_an_output_that_would_cost_a_file_is_refused_before_play(tindahan, tmp_path, arguments, message):
    shutil.copytree(DATA / "v1" / "run", tmp_path / "run")
    (tmp_path / "link").symlink_to("run/model.safetensors")
    for name in ("notes.txt", "seats-tindahan-4.csv", "bot.py"):
        (tmp_path / name).write_text("mine")
    seated = [{"agents": [first, *["greedy"] * (GOLDEN[0]["players"] - 1)]} for first in ("greedy", "human")]
    (tmp_path / "played.jsonl").write_text("".join(json.dumps(GOLDEN[0] | seats) + "\n" for seats in seated))
    (tmp_path / "typed.jsonl").write_text(json.dumps(GOLDEN[0]))
    before = contents(tmp_path)
    status, out, errors = tindahan(arguments)
    assert (status, out, contents(tmp_path)) == (2, "", before)
    assert message in " ".join(errors.split())


def test_an_output_replaces_an_earlier_one_of_its_kind(tindahan, tmp_path):
    files, written = "--csv r.csv --html r.html --record r.jsonl", []
    (tmp_path / "r.csv").touch()
    for seed in (0, 1):
        assert tindahan(EVAL, files, f"--seed {seed}")[0] == 0
        written.append(contents(tmp_path))
    assert [written[0][path] != content for path, content in written[1].items()] == [True] * 3


@needs_a_full_disk
@pytest.mark.parametrize("flag", ["--csv", "--record"])
def test_the_result_is_shown_and_the_other_files_are_written_when_a_disk_is_full(tindahan, tmp_path, flag):
    other = {"--csv": "--record", "--record": "--csv"}[flag]
    status, out, errors = tindahan(f"compare greedy random --json {flag} /dev/full {other} kept")
    assert (status, json.loads(out)["verdict"], (tmp_path / "kept").exists()) == (2, "better", True)
    assert "Cannot write /dev/full: No space left" in errors


def test_a_bot_that_exits_is_no_verdict(tindahan, tmp_path):
    (tmp_path / "quitter.py").write_text("class Bot:\n def act(self, view): raise SystemExit(1)")
    assert tindahan("compare quitter.py:Bot random")[0] == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("record", "status"), [("r.jsonl", 141), pytest.param("/dev/full", 2, marks=needs_a_full_disk)]
)
def test_a_closed_pipe_is_no_verdict_and_the_files_are_still_seen_to(tmp_path, record, status):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = command("compare", "greedy", "random", "--csv", "r.csv", "--record", record)
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path, check=False)
    os.close(writer)
    assert (done.returncode, b"error" in done.stderr.lower()) == (status, status == 2)
    assert (tmp_path / "r.csv").exists()


@pytest.mark.slow
def test_a_terminal_that_lacks_a_labels_letters_still_gets_the_result():
    arguments = command("eval", "\u732b=greedy", "random", "--deals", 2)
    done = subprocess.run(arguments, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True)
    assert b"\\u732b" in done.stdout
