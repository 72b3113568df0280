"""The temperatures that space a shipped network's levels evenly.

`random` counts as level 0. Each level should gain as much on the one below, at a table of level 5.
"""

import numpy as np
from command_line import game_parser, refusing_bad_input

from tindahan_env.eval import evaluate

TEMPERATURES = (2, 4, 8, 15, 30, 45)
DEALS = 400

parser = game_parser(__doc__)
parser.add_argument("players", type=int)
asked = parser.parse_args()
names = [*(f"pretrained:temperature={temperature}" for temperature in TEMPERATURES), "random"]
with refusing_bad_input():
    *losses, most = (-evaluate(name, "pretrained", asked.game, asked.players, DEALS).margin for name in names)
wanted = most * np.array([4, 3, 2, 1]) / 5
print("Levels 1 to 4:", np.exp(np.interp(wanted, losses, np.log(TEMPERATURES))).round(1))
