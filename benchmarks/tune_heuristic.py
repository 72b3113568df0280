"""Tune the heuristic's weights by self-play, with an evolution strategy.

    python benchmarks/tune_heuristic.py GAME PLAYERS ROUNDS > weights.json

It starts from the shipped weights. In each round one seat plays every deal twice, with the weights nudged one way and
then the opposite way, against a table of recent weights; the weights then move towards the nudges that paid.
The shipped weights are part of heuristic-v1: better ones belong in a new version.
"""

import json

import numpy as np
from command_line import game_parser, refusing_bad_input

from tindahan_env import Batch
from tindahan_env.agents.bots.loops import finisher
from tindahan_env.agents.bots.rule_bots import move_value_of, tuned_weights
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup

DEALS, NUDGE, RATE = 6000, 0.12, 0.05


def tune(game: str, players: int, rounds: int) -> dict[str, float]:
    start = tuned_weights(game, players)
    weights, rng = start.view(np.float64).copy(), np.random.default_rng(0)
    scale = np.array([0.3 if name == "decay" else 1.0 for name in start.dtype.names])
    batch, finish = Batch(game, players, DEALS, seed=1234), finisher(move_value_of(game, "heuristic"))
    rows = np.arange(DEALS)
    past, momentum = [weights.copy()], np.zeros_like(weights)
    for done in range(rounds):
        batch.reset()
        nudges = rng.standard_normal((DEALS, len(weights)))
        tables = np.array(past)[rng.integers(len(past) // 3, len(past), (DEALS, players))]
        margins = []
        for way in (1, -1):
            tables[rows, rows % players] = weights + way * NUDGE * scale * nudges
            deals = batch.take(rows)
            finish(deals_of(deals).state, tables.view(start.dtype)[..., 0])
            margins.append(payoffs(deals.scores(), "margin")[rows, rows % players])
        gains = margins[0] - margins[1]
        momentum = 0.7 * momentum + 0.3 * (gains @ nudges) / np.sqrt(gains @ gains)
        weights += RATE * (1 - 0.9 * done / rounds) * scale * np.clip(momentum, -1.5, 1.5)
        past.append(weights.copy())
    return dict(zip(start.dtype.names, weights.round(2).tolist(), strict=True))


if __name__ == "__main__":
    parser = game_parser(__doc__)
    parser.add_argument("players", type=int)
    parser.add_argument("rounds", type=int)
    asked = parser.parse_args()
    with refusing_bad_input():
        table = Setup.checked(asked.game, asked.players)
    print(json.dumps(tune(table.name, table.players, asked.rounds), indent=1))
