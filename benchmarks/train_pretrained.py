"""Train the newest shipped networks from scratch, and put them in agents/weights.

python benchmarks/train_pretrained.py FOLDER [TABLE ...]

A table is written like bastos-3, and the default is all of them. Each trains on one thread, so run as many at once as
there are cores, but finish tindahan-4 before tindahan-3, which starts from it. Run the same command again after a stop.
"""

import subprocess
import sys
from pathlib import Path

from tindahan_env.agents.neural.model_files import MODEL_FILE
from tindahan_env.agents.neural.pretrained import WEIGHTS
from tindahan_env.support.files import write_atomically

VERSION = 4
EVERY_RUN = "--deals 2048 --learn-share 0.4 --minibatch 4096 --gae-lambda 0.65 --weight-decay 0.1 --threads 1"
FIRST = "--network relative --width 128 --depth 3 --learning-rate 0.004 --entropy 0.1 --seed 0"
SECOND = "--learning-rate 0.0012 --entropy 0.06 --seed 1"
# Each run after a table's first starts from the model of the run before.
RUNS = {
    "tindahan-4": [
        f"{FIRST} --steps 30000000",
        f"{SECOND} --steps 45000000 --coach 0 --opponent heuristic --self-share 0.75",
    ],
    "tindahan-3": [
        "--learning-rate 0.0015 --entropy 0.06 --seed 1 --steps 25000000 --coach 0",
        "--learning-rate 0.001 --entropy 0.05 --seed 2 --steps 45000000 --coach 0",
    ],
    "bastos-3": [f"{FIRST} --steps 17000000"],
    "bastos-4": [f"{FIRST} --steps 28000000", f"{SECOND} --steps 75000000"],
}
STARTS_FROM = {"tindahan-3": "tindahan-4"}  # the others start from random weights


def last_run(table):
    """Finish the table's runs, and any that they start from."""
    game, players = table.split("-")
    start = ["--init", last_run(STARTS_FROM[table])] if table in STARTS_FROM else []
    for number, own in enumerate(RUNS[table], 1):
        run = Path(sys.argv[1], f"{table}-run-{number}")
        flags = ["--game", game, "--players", players, *start, *EVERY_RUN.split(), *own.split()]
        flags = ["--resume"] if (run / "run.json").exists() else flags
        if status := subprocess.call([sys.executable, "-m", "tindahan_env", "train", "--out", run, *flags]):
            sys.exit(status)
        start = ["--init", run]
    return run


if len(sys.argv) < 2 or set(sys.argv[2:]) - set(RUNS):
    sys.exit(f"{__doc__}\nThe tables: {', '.join(RUNS)}")
for table in sys.argv[2:] or RUNS:
    model = last_run(table) / MODEL_FILE
    write_atomically(WEIGHTS / f"{table}-v{VERSION}.safetensors", model.read_bytes())
