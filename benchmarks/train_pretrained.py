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
SELF_PLAY = "--vary-rules --weight-decay 0.1 --device auto"
STAGES = (
    "--deals 2048 --minibatch 4096 --learn-share 0.4 --gae-lambda 0.65 --learning-rate 0.001 --entropy 0.05",
    "--deals 12288 --minibatch 16384 --gae-lambda 0.75 --learning-rate 0.0012 --entropy 0.04",
    "--deals 4096 --minibatch 8192 --learn-share 0.4 --gae-lambda 0.65 --learning-rate 0.0005 --entropy 0.025",
)
STEPS = {  # of each stage
    "tindahan-3": ("20m", "81m", "105m"),
    "tindahan-4": ("28m", "84m", "107m"),
    "tindahan-5": ("26m", "80m"),
    "bastos-3": ("12m", "101m"),
    "bastos-4": ("24m", "96m", "98m"),
}
IMITATION = "--algo imitation --imitate pretrained-v4 --steps 4m --minibatch 1024 --learning-rate 0.003 --entropy 0"
IMITATION += " --weight-decay 0"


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
    run = start_of(table)
    for stage, steps in enumerate(STEPS[table]):
        flags = f"--game {game} --players {players} --steps {steps} --seed {stage} {STAGES[stage]} {SELF_PLAY}"
        run = train(f"{table}-stage-{stage + 1}", "--init", run, *flags.split())
    write_atomically(WEIGHTS / f"{table}-v{VERSION}.safetensors", (run / MODEL_FILE).read_bytes())
