"""Draw the learning curves of several runs on one clock: curves.py PICTURE.png RUN..."""

import json
import sys
from pathlib import Path

from tindahan_env.train.run.curve import curve_picture

picture, *runs = map(Path, sys.argv[1:])
terms = [json.loads((run / "run.json").read_text()) for run in runs]
curves = [json.loads((run / "progress.json").read_text())["curve"] for run in runs]
named = {run["algo"]: curve for run, curve in zip(terms, curves, strict=True)}
picture.write_bytes(curve_picture(named, terms[0]["eval_against"]))
