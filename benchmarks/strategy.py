"""Run the studies at their defaults and time them. At four players, their pictures go into the strategy guide."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image

from tindahan_env.core.games import GAMES
from tindahan_env.eval.studies.running import QUESTIONS

IMAGES = Path(__file__).parents[1] / "docs" / "images"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("studies", nargs="*", help="all of them by default")
parser.add_argument("--game", choices=GAMES, help="both by default")
parser.add_argument("--players", type=int, default=4)
asked = parser.parse_args()

for name in asked.studies or QUESTIONS:
    for game in QUESTIONS[name].games:
        if asked.game not in (None, game) or asked.players not in GAMES[game].players:
            continue
        started = time.perf_counter()
        flags = ["--game", game, "--players", str(asked.players), "--out", asked.folder]
        subprocess.run([sys.executable, "-m", "tindahan_env", "study", name, *flags], check=True)
        print(f"{name}, {game}: {time.perf_counter() - started:.0f} s\n", flush=True)
        if asked.players == 4:
            picture = Image.open(asked.folder / f"{name}-{game}-4.png").convert("RGB")
            picture.quantize(32, Image.Quantize.FASTOCTREE).save(IMAGES / f"study-{name}-{game}.png", optimize=True)
