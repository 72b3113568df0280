"""Run every study at its defaults, time it, and put its picture in docs/images for the strategy guide.

python benchmarks/strategy.py FOLDER [STUDY ...]
"""

import subprocess
import sys
import time
from pathlib import Path

from PIL import Image

from tindahan_env.eval.studies.running import QUESTIONS

folder, images = Path(sys.argv[1]), Path(__file__).parents[1] / "docs" / "images"
for name in sys.argv[2:] or QUESTIONS:
    for game in QUESTIONS[name].deals:
        started = time.perf_counter()
        command = [sys.executable, "-m", "tindahan_env", "study", name, "--game", game, "--out", folder]
        subprocess.run(command, check=True)
        print(f"{name}, {game}: {time.perf_counter() - started:.0f} s\n", flush=True)
        picture = Image.open(folder / f"{name}-{game}-4.png").convert("RGB")
        picture.quantize(32, Image.Quantize.FASTOCTREE).save(images / f"study-{name}-{game}.png", optimize=True)
