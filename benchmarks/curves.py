"""Draw the learning curves of several runs on one clock."""

import argparse
import json
from pathlib import Path

from command_line import refusing_bad_input

from tindahan_env.support.files import save
from tindahan_env.train.run.curve import curve_picture

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", type=Path, help="a .png file")
parser.add_argument("runs", type=Path, nargs="+", metavar="run")
asked = parser.parse_args()
try:
    terms = [json.loads((run / "run.json").read_text()) for run in asked.runs]
    curves = [json.loads((run / "progress.json").read_text())["curve"] for run in asked.runs]
except OSError as error:
    parser.error(f"{error.filename} cannot be read. Name the folders of training runs.")
algos = [run["algo"] for run in terms]
names = algos if len(set(algos)) == len(algos) else map(str, asked.runs)
with refusing_bad_input():
    save(asked.picture, curve_picture(dict(zip(names, curves, strict=True)), terms[0]["eval_against"]))
