"""The figures behind the error rate of `review`."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from command_line import refusing_bad_input

from tindahan_env import agents
from tindahan_env.agents.neural.compute import using_threads
from tindahan_env.cli.memory import keep_freed_memory
from tindahan_env.core.games import GAMES
from tindahan_env.eval import evaluate
from tindahan_env.eval.analysis.error_rates import LEVELS
from tindahan_env.eval.analysis.move_costs import seat_review
from tindahan_env.eval.analysis.reviews import QUICK_WORLDS
from tindahan_env.eval.statistics import estimate
from tindahan_env.formats.record_files import checked_records
from tindahan_env.support.files import save

LOWER_LEVELS = [f"pretrained:level={level}" for level in range(1, 5)]
MARGIN_DEALS = 1000
JUDGE = agents.load("pretrained")


def minus_margin(result):
    return f"{-result.margin:.2f} ± {result.ci95[1] - result.margin:.2f}"


def store_table(game, players, deals):
    """An error rate estimates minus the margin at a table of the judge, and that margin is cheaper to measure."""
    results = [evaluate(level, "pretrained", game, players, deals) for level in LOWER_LEVELS]
    print(game, players, *map(minus_margin, results), sep=" | ", flush=True)
    stored = json.loads(LEVELS.read_text()) | {"judge": JUDGE.name}
    stored.setdefault(game, {})[str(players)] = {
        "sha256": results[0].to_dict()["agents"][1]["sha256"],
        "deals": deals,
        "lost": [*(round(-result.margin, 2) for result in results), 0.0],  # level 5 is the judge itself
    }
    save(LEVELS, json.dumps(stored, indent=1) + "\n")


def store_levels(game, players, deals):
    for name in [game] if game else GAMES:
        for count in [players] if players else GAMES[name].players:
            store_table(name, count, deals)


def loss_in(record, seat):
    """As in a quick review, which would also spend time on marking moves."""
    found = seat_review(JUDGE, record, seat, QUICK_WORLDS, seed=0)
    found.measure_losses()
    return sum(entry["lost"] for entry in found.entries)


def check(game, deals, chosen):
    print("| agent | error rate | minus its margin |\n|---|--:|--:|")
    for seed, agent in enumerate(chosen or ["greedy", "heuristic", *LOWER_LEVELS], 1):
        with tempfile.TemporaryDirectory() as folder, using_threads(1):
            path = Path(folder) / "deals.jsonl"
            evaluate(agent, "pretrained", game, deals=deals, seed=seed, record=path)
            losses = [loss_in(one, one.extras["agents"].index(agent)) for _, one in checked_records(path)]
        lost, _, high = estimate(np.reshape(losses, (deals, -1)).mean(axis=1))
        played = evaluate(agent, "pretrained", game, deals=MARGIN_DEALS)
        print(f"| `{agent}` | {lost:.2f} ± {high - lost:.2f} | {minus_margin(played)} |", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
jobs = parser.add_subparsers(dest="job", required=True)
storing = jobs.add_parser("levels", help="measure what each level loses a deal, and store it for `review`")
storing.add_argument("game", choices=GAMES, nargs="?")
storing.add_argument("players", type=int, nargs="?")
storing.add_argument("deals", type=int, nargs="?", default=MARGIN_DEALS)
checking = jobs.add_parser("check", help="compare error rates with margins, among three of `pretrained`")
checking.add_argument("game", choices=GAMES)
checking.add_argument("deals", type=int)
checking.add_argument("chosen", nargs="*", default=[], metavar="agent")
asked = vars(parser.parse_args())
keep_freed_memory()
with refusing_bad_input():
    {"levels": store_levels, "check": check}[asked.pop("job")](**asked)
