"""A short pass over every command and library. `make test-lowest` runs it with the lowest versions that we allow."""

import io
import json
import re
import subprocess
import sys
import urllib.request

import gymnasium
import pytest
import typer.main

import tindahan_env
from helpers import DATA, ROOT, command
from tindahan_env.cli import app

pytestmark = pytest.mark.slow

SMALL = "--steps 600 --width 8 --depth 1 --deals 16 --minibatch 256 --threads 1 --evals 1 --eval-deals 2"
FILES = "--csv r.csv --html r.html --record r.jsonl"
LINES = [  # in order, since later ones read what earlier ones wrote
    f"train --out own {SMALL}",
    f"train --out ppo {SMALL} --algo maskable-ppo",
    "experiment arms.toml --out arms",
    f"eval own ppo --deals 2 --workers 2 {FILES}",
    f"compare heuristic random --max-deals 200 {FILES}",
    f"tournament greedy random montecarlo:worlds=2 --deals 2 --out field {FILES}",
    "check greedy",
    "benchmark greedy --deals 2",
    f"tune {ROOT}/examples/rule_bot.py:RuleBot --param trick=0.0..4.0 --minutes 0.001 --deals 2",
    "exploit greedy --steps 200 --train-deals 8 --deals 2 --threads 1",
    "eval tindahan_env.openspiel:Ismcts:simulations=2,rollouts=1 random --deals 2",
    "replay r.jsonl --line 1",
    "review r.jsonl --line 1 --seat 0 --worlds 4 --html review.html",
    "advise position.json --worlds 4",
    "study seats --agent greedy --deals 20 --out studies",
    "export own --onnx own.onnx",
    "play --opponent greedy",
]


def test_each_command_works_and_explains_itself(tindahan, tmp_path, monkeypatch):
    assert {line.split()[0] for line in LINES} | {"serve"} == set(typer.main.get_command(app).commands)
    (tmp_path / "position.json").write_bytes((DATA / "v1" / "position.json").read_bytes())
    (tmp_path / "arms.toml").write_text("seeds = 2\nsteps = 200\ndeals = 8\nevals = 1\neval_deals = 2\n[arms.one]")
    monkeypatch.setattr(sys, "stdin", io.StringIO("help\nquit\n"))
    failures = {}
    for line in LINES:
        for words in (line, f"{line.split()[0]} --help"):
            status, out, errors = tindahan(words)
            if status or not out:
                failures[words] = errors
    assert not failures, "\n".join(f"{line}\n{errors}" for line, errors in failures.items())
    for line, message in {
        "train": "Missing option",
        "eval greedy": "Missing argument",
        "eval a b --deals x": "Invalid",
    }.items():
        assert message in tindahan(line)[2]
    inspecting = [sys.executable, "-m", "tensorboard.main", "--inspect", "--logdir", "own/tensorboard"]
    assert "margin" in subprocess.check_output(inspecting, text=True)


def test_serve_gives_the_page_and_a_table(tmp_path):
    with subprocess.Popen(command("serve", "--port", 0), cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            seating = json.dumps({"game": "tindahan", "players": 4, "seat": 1, "opponents": ["Easy"]}).encode()
            sitting = urllib.request.Request(f"{address}api/tables", seating, {"Content-Type": "application/json"})
            assert b"<title>" in opener.open(address).read()
            assert json.load(opener.open(sitting))["id"]
        finally:
            server.terminate()


def test_each_environment_steps_and_draws(game):
    table = tindahan_env.env(game, render_mode="rgb_array")
    table.reset(seed=0)
    table.step(table.last()[0]["action_mask"].argmax())
    assert table.render().shape[2] == 3
    many = gymnasium.make_vec(f"tindahan_env/{game.title()}-v0", 2, opponents="random")
    assert many.step(many.reset(seed=0)[1]["action_mask"].argmax(axis=1))[0] in many.observation_space
