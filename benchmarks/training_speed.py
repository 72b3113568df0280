"""The default trainer's speed and strength on one core and on two, beside those of another checkout if one is named.

python benchmarks/training_speed.py STEPS [CHECKOUT]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tindahan_env.eval import evaluate

if len(sys.argv) < 2:
    sys.exit(__doc__)
print("| checkout | threads | decisions a second | against `pretrained-v4` |\n|---|--:|--:|--:|")
for checkout in [Path(__file__).parents[1], *map(Path, sys.argv[2:])]:
    for threads in "12":
        with tempfile.TemporaryDirectory() as out:
            flags = ["--out", out, "--steps", sys.argv[1], "--threads", threads, "--evals", "1", "--json"]
            printed = subprocess.check_output([sys.executable, "-m", "tindahan_env", "train", *flags], cwd=checkout)
            run, result = json.loads(printed), evaluate(out, "pretrained-v4", deals=1000)
        margin = f"{result.margin:+.2f} ± {result.ci95[1] - result.margin:.2f}"
        print(f"| {checkout.name} | {threads} | {run['steps'] / run['seconds']:,.0f} | {margin} |", flush=True)
