import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from tindahan_env import Batch, agents, move_name, move_number
from tindahan_env.core import games
from tindahan_env.core.cardplay.cards import members
from tindahan_env.core.rows import deals_of

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
GAMES = list(games.GAMES)
TABLES = [(name, players) for name, game in games.GAMES.items() for players in game.players]
GOLDEN = [json.loads(line) for line in (DATA / "golden.jsonl").read_text().splitlines()]
FRUITS = "BDMPR"
TINY_RUN = {"steps": 4000, "deals": 32, "minibatch": 128, "threads": 1}
TINY_RUN |= {"evals": 2, "eval_deals": 4, "eval_against": "random"}


class Deal:
    """One deal, spoken to in the game's own words."""

    def __init__(self, batch):
        self.batch = batch

    def play(self, moves):
        for move in moves.split():
            self.batch.step([move_number(move, self.batch.game)])
        return self

    @property
    def legal(self):
        return " ".join(move_name(move, self.batch.game) for move in np.flatnonzero(self.batch.action_mask()[0]))

    @property
    def trump(self):
        return (*FRUITS, None)[self.batch.view().trump[0]]

    @property
    def scores(self):
        return self.batch.scores()[0].tolist()

    def __getattr__(self, name):
        """`seat`, `tricks`, `sellers` and the view's other arrays."""
        return getattr(self.batch.view(), name)[0].tolist()


def deal_with(holding, game="tindahan", lacking=None, trump=None, leader=None, backend="numba", **rules):
    """Each seat holds the cards named for it, and no others of the fruits that `lacking` gives for it."""
    batch = Batch(game, len(holding), rules=rules, backend=backend)
    hands = [[move_number(card) for card in hand.split()] for hand in holding]
    rest = [card for card in members(deals_of(batch).setup.deck) if not any(card in hand for hand in hands)]
    places = [
        seat for seat, hand in enumerate(hands) for _ in range(deals_of(batch).setup.deck_spec.cards_each - len(hand))
    ]
    barred = np.array([[FRUITS[card // 10] in (lacking or {}).get(seat, "") for card in rest] for seat in places])
    if places:
        for place, card in zip(*linear_sum_assignment(barred), strict=True):
            assert not barred[place, card], "no such deal"
            hands[places[place]].append(rest[card])
    batch.reset(hands=[hands], leader=leader, trump=trump and FRUITS.index(trump))
    return Deal(batch)


def random_moves(batch, rng):
    mask = batch.action_mask()
    return (mask * (1 + rng.random(mask.shape))).argmax(axis=1)


def advanced(batch, moves, seed=0):
    """`batch`, after so many random moves."""
    rng = np.random.default_rng(seed)
    for _ in range(moves):
        batch.step(random_moves(batch, rng))
    return batch


def in_every_phase(table, size=48, **settings):
    """A batch whose row k is k moves into its deal, as far as deals last."""
    batch, bot = Batch(size=size, seed=3, **table, **settings), agents.load("random")
    for move in range(size):
        rows = np.flatnonzero((np.arange(size) > move) & ~batch.done)
        deals_of(batch).advance(rows, bot.act(batch.view(rows)))
    return batch


def command(*arguments):
    return [sys.executable, "-m", "tindahan_env", *map(str, arguments)]


def run_python(code, cwd=None, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=cwd, env=os.environ | environment, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def program(*arguments):
    """The name of tests/data/program.py as an outside bot."""
    return "exec:" + shlex.join([sys.executable, "-S", str(DATA / "program.py"), *map(str, arguments)])


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_running(pid):
    """A process that has ended, but that nobody has collected yet, is not."""
    try:
        os.kill(pid, 0)
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except ProcessLookupError:
        return False
    except FileNotFoundError:
        return not Path("/proc/self").exists()


def without_timing(result):
    return {key: value for key, value in result.items() if key != "seconds_per_move"}


def small_model(game="tindahan", width=8, depth=1, kind="fruit"):
    from tindahan_env.agents.neural.model import Architecture, Model  # it loads torch

    return Model(game, Architecture(kind, {"width": width, "depth": depth}))


def weights(run):
    return (run / "model.safetensors").read_bytes()


def stop_halfway(done, most):
    if done > 0.45 * most:
        raise KeyboardInterrupt
