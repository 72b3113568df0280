"""The figures behind the error rate of `review`.

error_rates.py levels [GAME [PLAYERS [DEALS]]]   measure what each level loses a deal, and store it for `review`
error_rates.py check GAME DEALS [AGENT...]       compare error rates with margins, among three of `pretrained`
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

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


def store_levels(game=None, players=None, deals=MARGIN_DEALS):
    for name in [game] if game else GAMES:
        for count in [int(players)] if players else GAMES[name].players:
            store_table(name, count, int(deals))


def loss_in(record, seat):
    """As in a quick review, which would also spend time on marking moves."""
    found = seat_review(JUDGE, record, seat, QUICK_WORLDS, seed=0)
    found.measure_losses()
    return sum(entry["lost"] for entry in found.entries)


def check(game, deals, *chosen):
    print("| agent | error rate | minus its margin |\n|---|--:|--:|")
    for seed, agent in enumerate(chosen or ["greedy", "heuristic", *LOWER_LEVELS], 1):
        with tempfile.TemporaryDirectory() as folder, using_threads(1):
            path = Path(folder) / "deals.jsonl"
            evaluate(agent, "pretrained", game, deals=int(deals), seed=seed, record=path)
            losses = [loss_in(one, one.extras["agents"].index(agent)) for _, one in checked_records(path)]
        lost, _, high = estimate(np.reshape(losses, (int(deals), -1)).mean(axis=1))
        played = evaluate(agent, "pretrained", game, deals=MARGIN_DEALS)
        print(f"| `{agent}` | {lost:.2f} ± {high - lost:.2f} | {minus_margin(played)} |", flush=True)


keep_freed_memory()
{"levels": store_levels, "check": check}[sys.argv[1]](*sys.argv[2:])
