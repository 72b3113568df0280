"""The temperatures that space a shipped network's levels evenly: levels.py GAME PLAYERS

`random` counts as level 0. Each level should gain as much on the one below, at a table of level 5.
"""

import sys

import numpy as np

from tindahan_env.eval import evaluate

TEMPERATURES = (2, 4, 6, 9, 14, 22, 40)
DEALS = 1000

game, players = sys.argv[1], int(sys.argv[2])
names = [*(f"pretrained:temperature={temperature}" for temperature in TEMPERATURES), "random"]
*losses, most = (-evaluate(name, "pretrained", game, players, DEALS).margin for name in names)
wanted = most * np.array([4, 3, 2, 1]) / 5
print("Levels 1 to 4:", np.exp(np.interp(wanted, losses, np.log(TEMPERATURES))).round(1))
