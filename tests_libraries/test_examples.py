"""The RLlib and TorchRL examples, run in full as a user would. `make test-libraries` installs what they need."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(*arguments, folder):
    environment = os.environ | {"HOME": str(folder), "OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_installed_versions_suit_each_other(tmp_path):
    assert "No broken requirements" in run("-m", "pip", "check", folder=tmp_path)


@pytest.mark.parametrize("example", ["rllib_ppo.py", "torchrl_ppo.py"])
def test_an_example_learns_and_beats_random(example, tmp_path):
    """They train with `on_illegal="raise"`, so one move past the mask would end them."""
    output = run(EXAMPLES / example, folder=tmp_path)
    print(output)
    margins = [float(margin) for margin in re.findall(r"mean margin (\S+)", output)]
    assert margins[-1] > margins[0] + 2
    assert float(re.search(r"against random: \S+ 95% interval (\S+)", output)[1]) > 0
