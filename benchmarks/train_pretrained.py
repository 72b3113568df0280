"""Train the networks of `pretrained-v5` again, and put them in agents/weights.

python benchmarks/train_pretrained.py FOLDER [TABLE ...]

A table is written like bastos-3, and the default is all of them. One GPU can take all five at once, each from its own
command. Run the same command again after a stop.
"""

import subprocess
import sys
from pathlib import Path

from tindahan_env.agents.neural.model_files import MODEL_FILE
from tindahan_env.agents.neural.pretrained import WEIGHTS
from tindahan_env.support.files import write_atomically

STEPS = {"tindahan-3": "530m", "tindahan-4": "530m", "tindahan-5": "500m", "bastos-3": "600m", "bastos-4": "610m"}
SELF_PLAY = "--vary-rules --deals 32768 --minibatch 32768 --learning-rate 0.001 --entropy 0.14 --gae-lambda 0.6"
SELF_PLAY += " --learn-share 0.5 --weight-decay 0.1 --device auto"
LAST_AT_FIVE = "--players 5 --vary-rules --steps 85m --opponent heuristic --self-share 0.35 --coach 0.3 --deals 8192"
LAST_AT_FIVE += " --minibatch 8192 --learning-rate 0.0006 --entropy 0.06"
SHOWN = "heuristic pretrained-v4 --players 5 --deals 15k --seed 55"
IMITATION = "--algo imitation --imitate pretrained-v4 --steps 4m --minibatch 1024 --learning-rate 0.003 --entropy 0"
IMITATION += " --weight-decay 0"


def tindahan(*words):
    if status := subprocess.call([sys.executable, "-m", "tindahan_env", *words]):
        sys.exit(status)


def train(name, *flags):
    run = Path(sys.argv[1], name)
    tindahan("train", "--out", run, *(["--resume"] if (run / "run.json").exists() else flags))
    return run


def start_of(table):
    """The old five-player network cannot be given the rules, so the four-player one first learns its moves."""
    if table != "tindahan-5":
        return "pretrained-v4"
    if not (records := Path(sys.argv[1], "five.jsonl")).exists():
        tindahan("eval", *SHOWN.split(), "--record", records)
    return train("five", "--init", WEIGHTS / "tindahan-4-v4.safetensors", "--records", records, *IMITATION.split())


if len(sys.argv) < 2 or set(sys.argv[2:]) - set(STEPS):
    sys.exit(f"{__doc__}\nThe tables: {', '.join(STEPS)}")
Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
for table in sys.argv[2:] or STEPS:
    game, players = table.split("-")
    flags = f"--game {game} --players {players} --steps {STEPS[table]} {SELF_PLAY}"
    run = train(table, "--init", start_of(table), *flags.split())
    if table == "tindahan-5":
        run = train("five-beside-heuristic", "--init", run, *LAST_AT_FIVE.split())
    write_atomically(WEIGHTS / f"{table}-v5.safetensors", (run / MODEL_FILE).read_bytes())
