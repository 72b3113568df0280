"""What search gains over its own network at each table, deal for deal, and its time for a move.

python benchmarks/search.py GAME DEALS [SEARCH@TABLE ...]
"""

import sys
import time

from tindahan_env.agents.neural.compute import using_threads
from tindahan_env.eval import evaluate
from tindahan_env.eval.statistics import estimate

TABLES = ["search:opponents=heuristic@heuristic", "search@heuristic", "search@greedy", "search@pretrained"]

if len(sys.argv) < 3:
    sys.exit(__doc__)
game, deals = sys.argv[1], int(sys.argv[2])
for search, table in (pair.split("@") for pair in sys.argv[3:] or TABLES):
    with using_threads(1):
        alone = evaluate("pretrained", table, game, deals=deals)
        evaluate(search, table, game, deals=2)  # to compile
        started = time.process_time()
        gain = estimate(evaluate(search, table, game, deals=deals).margins - alone.margins)
    seconds = (time.process_time() - started) / (4 * deals)
    print(f"{search} at a table of {table}: {gain.mean:+.2f} ± {gain.high - gain.mean:.2f}, {seconds:.2f} s a hand")
