"""What works without the training stack, and what the rest says."""

import json

import pytest

from helpers import DATA, run_python

WORKING = [
    "eval heuristic greedy --deals 2 --html r.html --csv r.csv --record r.jsonl",
    "compare heuristic random --max-deals 200",
    "tournament greedy random montecarlo:worlds=2 --deals 2 --out field",
    "check greedy",
    "replay r.jsonl",
    "study seats --agent greedy --deals 20 --out studies",
    "play --opponent greedy",
    "train --help",
]
REFUSED = [
    "train --out run",
    "experiment arms.toml --out arms",
    "eval pretrained greedy",
    "eval search greedy",
    f"eval {DATA}/v1/run greedy",
    f"advise {DATA}/v1/position.json",
    "review r.jsonl",
    "exploit greedy",
    "study seats --out more",
    "export pretrained --onnx net.onnx",
    "serve",
]
WITHOUT = """
import contextlib, io, json, pydoc, sys
from importlib.machinery import PathFinder

class Without(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        is_absent = name in "torch safetensors sb3_contrib stable_baselines3 tensorboard flask onnx".split()
        return None if is_absent else super().find_spec(name, *rest)

sys.meta_path[sys.meta_path.index(PathFinder)] = Without
import tindahan_env, tindahan_env.eval
from tindahan_env import cli

def outcome(line):
    sys.argv[1:], sys.stdin = line.split(), io.StringIO("hint\\nquit\\n")
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
        try:
            cli.main() if "(" not in line else eval(line)
        except SystemExit as leaving:
            return leaving.code, errors.getvalue()
        except ValueError as error:
            return 2, str(error)
    return 0, ""

print(json.dumps({line: outcome(line) for line in LINES}))
"""


@pytest.mark.slow
def test_the_arena_needs_no_extra_and_the_rest_names_the_one_that_it_needs(tmp_path):
    working = [*WORKING, "tindahan_env.env().reset()", "pydoc.render_doc(tindahan_env)"]
    refused = [*REFUSED, "tindahan_env.make_sb3_vec_env(2)", "tindahan_env.train.train('run')"]
    outcomes = json.loads(run_python(f"LINES = {working + refused}\n{WITHOUT}", tmp_path))
    for line in working:
        assert not outcomes[line][0], outcomes[line][1]
    for line in refused:
        status, errors = outcomes[line]
        assert (status, 'pip install "tindahan-env[' in errors, "Traceback" in errors) == (2, True, False), line
