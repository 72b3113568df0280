"""`pretrained` at a table of `heuristic`, with each option at each end of its trained range, and with two changed."""

import tempfile

import numpy as np
from command_line import game_parser, refusing_bad_input

from tindahan_env.agents.neural.features.traced import OF_GAME
from tindahan_env.core.games import GAMES
from tindahan_env.eval import evaluate
from tindahan_env.train import train

PAIRS = 6

parser = game_parser(__doc__)
parser.add_argument("players", type=int)
parser.add_argument("deals", type=int, nargs="?", default=300)
parser.add_argument("--minutes", type=float, help="replace `heuristic` by a network trained this long on those rules")
asked, rng = parser.parse_args(), np.random.default_rng(0)
ranges = OF_GAME[asked.game].RULE_RANGES
options = [option for option in GAMES[asked.game].options if not option.shapes_deck]
ends = [{one.name: end} for one in options for end in ranges[one.name] if end != one.default]
pairs = [one | other for place, one in enumerate(ends) for other in ends[:place] if one.keys() != other.keys()]
for rules in [*ends, *rng.permutation(pairs)[:PAIRS]]:
    with refusing_bad_input(), tempfile.TemporaryDirectory() as out:
        others = "heuristic"
        if asked.minutes:
            others = train(out, game=asked.game, players=asked.players, rules=rules, minutes=asked.minutes, evals=1)
        result = evaluate("pretrained", others, asked.game, asked.players, asked.deals, rules=rules)
    print(f"{rules}: {result.margin:+.2f} ± {result.ci95[1] - result.margin:.2f}", flush=True)
