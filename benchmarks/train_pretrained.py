"""Train the networks of `pretrained-v5` again, and put them in agents/weights.

python benchmarks/train_pretrained.py FOLDER [TABLE ...]

A table is written like bastos-3, and the default is all of them. Each trains on one thread, so run as many at once as
there are cores. Run the same command again after a stop.
"""

import subprocess
import sys
from pathlib import Path

from tindahan_env.agents.neural.model_files import MODEL_FILE
from tindahan_env.agents.neural.pretrained import WEIGHTS
from tindahan_env.support.files import write_atomically

VERSION = 5
SELF_PLAY = (
    "--vary-rules --deals 2048 --learn-share 0.4 --minibatch 4096 --gae-lambda 0.65 --weight-decay 0.1 "
    "--learning-rate 0.001 --entropy 0.05"
)
STEPS = {"tindahan-3": "20m", "tindahan-4": "28m", "tindahan-5": "26m", "bastos-3": "12m", "bastos-4": "24m"}
IMITATION = "--algo imitation --imitate pretrained-v4 --steps 4m --minibatch 1024 --learning-rate 0.003 --entropy 0"


def tindahan(*words):
    if status := subprocess.call([sys.executable, "-m", "tindahan_env", *words]):
        sys.exit(status)


def train(name, *flags):
    run = Path(sys.argv[1], name)
    flags = ["--resume"] if (run / "run.json").exists() else [*flags, "--threads", "1", "--evals", "1"]
    tindahan("train", "--out", run, *flags)
    return run


def start_of(table):
    """The old five-player network cannot be given the rules, so the four-player one first learns its moves."""
    if table != "tindahan-5":
        return "pretrained-v4"
    if not (records := Path(sys.argv[1], "five.jsonl")).exists():
        tindahan(
            "eval",
            "heuristic",
            "pretrained-v4",
            "--players",
            "5",
            "--deals",
            "15k",
            "--seed",
            "55",
            "--record",
            records,
        )
    return train("five", "--init", WEIGHTS / "tindahan-4-v4.safetensors", "--records", records, *IMITATION.split())


if len(sys.argv) < 2 or set(sys.argv[2:]) - set(STEPS):
    sys.exit(f"{__doc__}\nThe tables: {', '.join(STEPS)}")
Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
for table in sys.argv[2:] or STEPS:
    game, players = table.split("-")
    flags = ["--game", game, "--players", players, "--init", start_of(table), "--steps", STEPS[table]]
    run = train(table, *flags, *SELF_PLAY.split())
    write_atomically(WEIGHTS / f"{table}-v{VERSION}.safetensors", (run / MODEL_FILE).read_bytes())
