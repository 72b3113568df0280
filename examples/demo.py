"""What `make demo` runs: train an agent into a new folder, then measure it against each bot."""

import argparse
import itertools
import subprocess
import sys
from pathlib import Path

from tindahan_env.eval import evaluate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--algo", default="selfplay")
parser.add_argument("--minutes", default="2")
parser.add_argument("--deals", type=int, default=1000, help="for each table; montecarlo, being slow, gets a twentieth")
asked = parser.parse_args()

run = next(folder for number in itertools.count(1) if not (folder := Path("runs", f"demo-{number}")).exists())
print(f"Training into {run}. The very first run also compiles the rules, for under a minute.", flush=True)
command = ["train", "--algo", asked.algo, "--minutes", asked.minutes, "--out", str(run)]
try:
    if status := subprocess.call([sys.executable, "-m", "tindahan_env", *command]):
        sys.exit(status)
    print("\nYour agent against three of each bot. The margin is its points a deal over their mean.\n")
    print(f"{'table of':<12}{'margin':>8}{'95% interval':>18}{'wins':>7}{'deals':>7}")
    for bot in ("random", "greedy", "heuristic", "montecarlo", "pretrained"):
        result = evaluate(run, bot, deals=max(2, asked.deals // 20) if bot == "montecarlo" else asked.deals)
        interval = "{:+.2f} to {:+.2f}".format(*result.ci95)
        print(f"{bot:<12}{result.margin:>+8.2f}{interval:>18}{result.win_rate:>7.0%}{result.deals:>7}", flush=True)
except KeyboardInterrupt:
    sys.exit(130)

print(f"""
What to try next, after `source .venv/bin/activate`:
  tindahan eval {run} heuristic --html report.html    see where its points come from
  tindahan train --minutes 10 --out {run}-long
  tindahan compare {run}-long {run}    did longer training help?
  tindahan eval examples/rule_bot.py:RuleBot greedy    start a bot of your own
  tensorboard --logdir runs""")
