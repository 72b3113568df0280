"""Every agent against tables of `heuristic` and `pretrained`, at four players: strength.py GAME [AGENT...]"""

import sys

from tindahan_env.eval import evaluate

game, *chosen = sys.argv[1:]
# About as long a move as `search`. A simulation is quicker in Bastos.
ISMCTS = (
    {"tindahan_env.openspiel:Ismcts:simulations=450": 100}
    if game == "bastos"
    else {"tindahan_env.openspiel:Ismcts": 50}
)
LEVELS = [f"pretrained:level={level}" for level in range(1, 5)]
DEALS = dict.fromkeys(["random", "greedy", "heuristic", *LEVELS, "pretrained"], 1000)
DEALS |= {"montecarlo": 200, **ISMCTS, "search": 100}

print("| agent | against `heuristic` | against `pretrained` | deals |\n|---|--:|--:|--:|")
for agent in chosen or DEALS:
    deals = DEALS.get(agent, 1000)
    results = [evaluate(agent, table, game, deals=deals) for table in ("heuristic", "pretrained")]
    margins = " | ".join(f"{result.margin:+.2f} ± {result.ci95[1] - result.margin:.2f}" for result in results)
    print(f"| `{agent}` | {margins} | {deals:,} |", flush=True)
