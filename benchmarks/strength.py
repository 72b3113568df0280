"""Every agent against tables of `heuristic` and `pretrained`, at four players."""

from command_line import game_parser, refusing_bad_input

from tindahan_env.eval import evaluate

parser = game_parser(__doc__)
parser.add_argument("agents", nargs="*", default=[], help="all those of the table in docs/agents.md by default")
asked = parser.parse_args()
# About as long a move as `search-v4`. A simulation is quicker in Bastos.
ISMCTS = (
    {"tindahan_env.openspiel:Ismcts:simulations=450": 100}
    if asked.game == "bastos"
    else {"tindahan_env.openspiel:Ismcts": 50}
)
LEVELS = [f"pretrained:level={level}" for level in range(1, 5)]
DEALS = dict.fromkeys(["random", "greedy", "heuristic", *LEVELS, "pretrained"], 1000)
DEALS |= {"montecarlo": 200, **ISMCTS, "search": 100}

print("| agent | against `heuristic` | against `pretrained` | deals |\n|---|--:|--:|--:|")
for agent in asked.agents or DEALS:
    deals = DEALS.get(agent, 1000)
    with refusing_bad_input():
        results = [evaluate(agent, table, asked.game, deals=deals) for table in ("heuristic", "pretrained")]
    margins = " | ".join(f"{result.margin:+.2f} ± {result.ci95[1] - result.margin:.2f}" for result in results)
    print(f"| `{agent}` | {margins} | {deals:,} |", flush=True)
