"""Train the networks of `pretrained-v5` and search's responses again, and put them in agents/weights.

python benchmarks/train_pretrained.py FOLDER [TABLE ...]

A table is written like bastos-3, or like tindahan-4-response for a response, and the default is all of them. One GPU
can take five tables at once, each from its own command. Run the same command again after a stop.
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
RESPONSE_STEPS = {"tindahan-3-response": "10m", "tindahan-4-response": "22m"}
RESPONSE = "--init pretrained --vary-rules --coach 0.3 --deals 8192 --minibatch 8192 --learning-rate 0.0005"
RESPONSE += " --entropy 0.06 --evals 2"
RULE_BOT = f"{Path(__file__).parents[1] / 'examples' / 'rule_bot.py'}:RuleBot"
BOTS = ("heuristic", "greedy", "pretrained", RULE_BOT, f"{RULE_BOT}:seller_bonus=-0.6,trick=1.5,reach=0")
LEARNERS = ("--steps 1m --vary-rules", "--steps 3m --network fruit", "--steps 3m --vary-rules --coach 0")
LEARNERS += ("--steps 8m --vary-rules --coach 0",)


def tindahan(*words):
    if status := subprocess.call([sys.executable, "-m", "tindahan_env", *words]):
        sys.exit(status)


def train(name, *flags):
    run = Path(sys.argv[1], name)
    tindahan("train", "--out", run, *flags, *["--resume"] * (run / "run.json").exists())
    return run


def start_of(table):
    """The old five-player network cannot be given the rules, so the four-player one first learns its moves."""
    if table != "tindahan-5":
        return "pretrained-v4"
    if not (records := Path(sys.argv[1], "five.jsonl")).exists():
        tindahan("eval", *SHOWN.split(), "--record", records)
    return train("five", "--init", WEIGHTS / "tindahan-4-v4.safetensors", "--records", records, *IMITATION.split())


def self_play(table):
    game, players = table.split("-")
    flags = f"--game {game} --players {players} --steps {STEPS[table]} {SELF_PLAY}"
    run = train(table, "--init", start_of(table), *flags.split())
    return train("five-beside-heuristic", "--init", run, *LAST_AT_FIVE.split()) if table == "tindahan-5" else run


def response(table):
    """Each other seat is drawn from some bots and some briefly trained networks."""
    learners = [
        train(f"learner-{seed}", *f"--players 3,4 --seed {seed} --evals 1 {flags}".split())
        for seed, flags in enumerate(LEARNERS, 1)
    ]
    flags = f"--players {table.split('-')[1]} --steps {RESPONSE_STEPS[table]} {RESPONSE}"
    return train(table, *flags.split(), *(f"--opponent={name}" for name in (*BOTS, *learners)))


tables = [*STEPS, *RESPONSE_STEPS]
if len(sys.argv) < 2 or set(sys.argv[2:]) - set(tables):
    sys.exit(f"{__doc__}\nThe tables: {', '.join(tables)}")
Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
for table in sys.argv[2:] or tables:
    run, name = (
        (self_play(table), f"{table}-v5")
        if table in STEPS
        else (response(table), table.replace("-response", "-v5-response"))
    )
    write_atomically(WEIGHTS / f"{name}.safetensors", (run / MODEL_FILE).read_bytes())
