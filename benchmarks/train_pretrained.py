"""Train the newest shipped networks from scratch, and put them in agents/weights.

python benchmarks/train_pretrained.py FOLDER [TABLE ...]

A table is written like bastos-3, and the default is all of them. Each trains on one thread, so run as many at once as
there are cores. Run the same command again to go on after a stop.
"""

import subprocess
import sys
from pathlib import Path

from tindahan_env.support.files import write_atomically

VERSION = 4
STEPS = {"bastos-3": 17_000_000, "bastos-4": 28_000_000}
SETTINGS = (
    "--network relative --width 128 --depth 3 --deals 2048 --learn-share 0.4 --minibatch 4096 --learning-rate 0.004 "
    "--entropy 0.1 --gae-lambda 0.65 --weight-decay 0.1 --threads 1 --seed 0"
)
WEIGHTS = Path(__file__).parents[1] / "agents" / "weights"

if len(sys.argv) < 2 or set(sys.argv[2:]) - set(STEPS):
    sys.exit(f"{__doc__}\nThe tables: {', '.join(STEPS)}")
for table in sys.argv[2:] or STEPS:
    (game, players), run = table.split("-"), Path(sys.argv[1], table)
    flags = ["--game", game, "--players", players, "--steps", str(STEPS[table]), *SETTINGS.split()]
    flags += ["--resume"] if (run / "run.json").exists() else []
    if status := subprocess.call([sys.executable, "-m", "tindahan_env", "train", "--out", run, *flags]):
        sys.exit(status)
    write_atomically(WEIGHTS / f"{table}-v{VERSION}.safetensors", (run / "model.safetensors").read_bytes())
