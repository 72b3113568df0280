"""The manual's recipe for a new game, followed with the toy game in tests/toy_game."""

import json
import os
import re
import shutil

import pytest

from helpers import ROOT, run_python

TOY = ROOT / "tests" / "toy_game"
SMALL = (
    "--network fruit --steps 600 --width 8 --depth 1 --deals 16 --minibatch 256 --threads 1 --evals 1 --eval-deals 2"
)
COMMANDS = [
    "eval heuristic random --deals 200 --record deals.jsonl --html report.html --json",
    f"train --out run {SMALL}",
    "eval search:model=run,worlds=2 run --deals 2",
    "advise --hand B1,B2,D3,D4,M5 --moves D1 --judge run --worlds 8",
    "study seats --agent greedy --deals 20 --out studies",
    "play --opponent greedy",
]
WALK = """
import contextlib, io, json, sys
import gymnasium, pettingzoo.test, tindahan_env
from tindahan_env import cli

with contextlib.redirect_stdout(sys.stderr):
    pettingzoo.test.api_test(pettingzoo.make("aec", "tindahan_env/tikim-v0"), 30)
gymnasium.make("tindahan_env/Tikim-v0").reset(seed=0)
sys.stdin, said = io.StringIO("help\\nquit\\n"), []
for line in [f"{line} --game tikim" for line in COMMANDS] + ["review deals.jsonl --line 1 --seat 0 --judge run"]:
    sys.argv[1:] = line.split()
    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            cli.main()
        except SystemExit as leaving:
            assert not leaving.code, line
    said.append(out.getvalue())
print(json.dumps(said))
"""


def test_the_recipe_names_each_file_of_the_toy_game():
    recipe = (ROOT / "docs" / "architecture.md").read_text().partition("## Add a game")[2].partition("\n\n| ")[0]
    named = {path.replace("NAME", "tikim") for path in re.findall(r"`(\S+NAME\S+)`", recipe)}
    assert named == {path.relative_to(TOY).as_posix() for path in TOY.rglob("*.py")}


@pytest.mark.slow
def test_a_game_added_by_the_recipe_is_played_measured_trained_and_judged(tmp_path):
    source = tmp_path / "source"
    for folder in ("tindahan_env", "agents", "eval", "train"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", "*.safetensors"))
    shutil.copytree(TOY, source, dirs_exist_ok=True)
    path = os.pathsep.join(filter(None, [str(source), os.environ.get("PYTHONPATH")]))
    said = json.loads(run_python(f"COMMANDS = {COMMANDS}\n{WALK}", tmp_path, PYTHONPATH=path))
    assert json.loads(said[0])["ci95"][0] > 0
    assert "D3" in said[3]
    assert all(said)
