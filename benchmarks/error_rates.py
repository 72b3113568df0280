"""The figures behind the error rate of `review`."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from command_line import refusing_bad_input

from tindahan_env import agents
from tindahan_env.cli.memory import keep_freed_memory
from tindahan_env.core.games import GAMES
from tindahan_env.eval import evaluate, review
from tindahan_env.eval.analysis.error_rates import LEVELS
from tindahan_env.support.files import save

LOWER_LEVELS = [f"pretrained:level={level}" for level in range(1, 5)]
MARGIN_DEALS = 1000
JUDGE = agents.load("pretrained")


def minus_margin(result):
    return f"{-result.margin:.2f} ± {result.ci95[1] - result.margin:.2f}"


def store_game(game, deals):
    """A level's error rate is about proportional to minus its margin, which is far cheaper to measure.

    So each game has one factor between them, from so many reviewed deals of each level at each table.
    """
    margins, rates = {}, []
    stored = json.loads(LEVELS.read_text()) | {"judge": JUDGE.name, game: {}}
    for players in GAMES[game].players:
        results = [evaluate(level, "pretrained", game, players, MARGIN_DEALS) for level in LOWER_LEVELS]
        print(game, players, *map(minus_margin, results), sep=" | ", flush=True)
        margins[players] = -np.array([result.margin for result in results])
        rates += [error_rate(level, game, players, deals, seed)["lost"] for seed, level in enumerate(LOWER_LEVELS, 1)]
        stored[game][str(players)] = {"sha256": results[0].to_dict()["agents"][1]["sha256"], "deals": MARGIN_DEALS}
    factor = sum(rates) / np.sum([*margins.values()])
    print(f"The error rates are {factor:.2f} times those.")
    for players, own in margins.items():
        stored[game][str(players)]["lost"] = [*(factor * own).round(2).tolist(), 0.0]  # level 5 is the judge itself
    save(LEVELS, json.dumps(stored, indent=1) + "\n")


def error_rate(agent, game, players, deals, seed):
    with tempfile.TemporaryDirectory() as folder:
        evaluate(agent, "pretrained", game, players, deals, seed, record=(path := Path(folder) / "deals.jsonl"))
        return review(path, agent=agent).to_dict()["summary"][agent]


def check(game, deals, chosen):
    print("| agent | error rate | minus its margin |\n|---|--:|--:|")
    for seed, agent in enumerate(chosen or ["greedy", "heuristic", *LOWER_LEVELS], 1):
        rate, played = error_rate(agent, game, 4, deals, seed), evaluate(agent, "pretrained", game, deals=MARGIN_DEALS)
        print(f"| `{agent}` | {rate['lost']:.2f} ± {rate['ci95'][1] - rate['lost']:.2f} | {minus_margin(played)} |")


parser = argparse.ArgumentParser(description=__doc__)
jobs = parser.add_subparsers(dest="job", required=True)
storing = jobs.add_parser("levels", help="measure what each level loses a deal, and store it for `review`")
storing.add_argument("game", choices=GAMES)
storing.add_argument("deals", type=int)
checking = jobs.add_parser("check", help="compare error rates with margins, among three of `pretrained`")
checking.add_argument("game", choices=GAMES)
checking.add_argument("deals", type=int)
checking.add_argument("chosen", nargs="*", default=[], metavar="agent")
asked = vars(parser.parse_args())
keep_freed_memory()
with refusing_bad_input():
    {"levels": store_game, "check": check}[asked.pop("job")](**asked)
