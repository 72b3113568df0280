"""Bytes and CPU seconds of each kind of task, and what it costs to hand one over.

python benchmarks/cluster.py [RAY ADDRESS]
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

import cloudpickle
import numpy as np

from tindahan_env.agents.neural.compute import using_threads
from tindahan_env.agents.neural.model import Architecture, Model
from tindahan_env.agents.seating import LEARNER
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.performance import Performance
from tindahan_env.eval.arena.runs import running
from tindahan_env.eval.arena.tasks import Task, one_against_all, task_size
from tindahan_env.train.learner import Plan
from tindahan_env.train.selfplay.distributed import Rollout
from tindahan_env.train.selfplay.ppo import SelfPlayLearner
from tindahan_env.train.settings import Settings
from tindahan_env.train.snapshots import Snapshots

SETUP = Setup.checked("tindahan", 4, None, False)
TABLES = one_against_all(0, 1, SETUP.players)


@dataclass
class Echo:
    """No work: it gives so many bytes, and the CPU seconds that its worker has used."""

    size: int

    def run(self, lineup):
        return bytes(self.size), time.process_time()


def timed(work, times=3):
    """Its outcome, and the least CPU seconds that it took."""
    seconds = []
    for _ in range(times):
        started = time.process_time()
        outcome = work()
        seconds.append(time.process_time() - started)
    return outcome, min(seconds)


def row(name, deals, task, outcome, worker_seconds, driver_seconds):
    """The driver's seconds are those given, and those of pickling the task and unpickling its outcome."""
    sent, packing = timed(lambda: cloudpickle.dumps(task))
    back = cloudpickle.dumps(outcome)
    driver = driver_seconds + packing + timed(lambda: cloudpickle.loads(back))[1]
    figures = f"{len(sent) / 1e3:,.1f} | {len(back) / 1e3:,.1f} | {worker_seconds:.3f} | {driver:.4f}"
    print(f"| {name} | {deals:,} | {figures} |", flush=True)


def evaluation(agent, deals, record=False):
    size = task_size(deals, len(TABLES))
    task = Task(0, np.tile(TABLES, (size, 1, 1)), record)
    with running([agent, "heuristic"], SETUP, 0, 1, None, None) as run:
        outcome, seconds = timed(lambda: run.workers.play(task), times=2)
    name = f"`eval {agent} heuristic --deals {deals}{' --record FILE' * record}`"
    row(name, size, task, outcome, seconds, timed(lambda: Performance.of(outcome.parts, SETUP))[1])


def self_play():
    settings = Settings.checked({})
    model = Model(settings.game, Architecture(settings.network, {"width": settings.width, "depth": settings.depth}))
    tasks = Rollout(settings, SETUP, model, [], 0, np.full((settings.deals, SETUP.players), LEARNER), 0).tasks()
    with running([], SETUP, 0, 1, None, None) as run, using_threads(1):
        outcome, seconds = timed(lambda: run.workers.play(tasks[0]))
        learner = SelfPlayLearner(Plan(settings, [SETUP], model, [], Snapshots(Path(), 0)))
        whole = timed(lambda: learner.play(0, 0.0))[1]
        learning = timed(lambda: learner.learn(0.0))[1]
    row("`train`", len(tasks[0].seating), tasks[0], outcome, seconds, learning / len(tasks))
    print(f"\nSelf-play's {len(tasks)} tasks take {seconds * len(tasks):.2f} s; as one batch, {whole:.2f} s.\n")


def handing_over(name, workers, ray):
    """Wall-clock time, but for the worker's start."""
    started = time.perf_counter()
    with running(["heuristic", "heuristic"], SETUP, 0, workers, None, None, ray) as run:
        _, start_cpu = run.workers.play(Echo(0))
        figures = [f"{time.perf_counter() - started:.1f}", f"{start_cpu:.1f}"]
        for size in (0, 5_000_000):
            trips = []
            for _ in range(30):
                started = time.perf_counter()
                run.workers.play(Echo(size))
                trips.append(time.perf_counter() - started)
            figures.append(f"{np.median(trips) * 1e3:.1f}")
    print(f"| `{name}` | {' | '.join(figures)} |", flush=True)


print("| task of | deals | kB sent | kB back | worker's CPU s | driver's CPU s |\n|---|--:|--:|--:|--:|--:|")
evaluation("heuristic", 100_000)
evaluation("heuristic", 100_000, record=True)
evaluation("pretrained", 100_000)
evaluation("montecarlo", 160)
self_play()
print("| | first answer, s | a worker's start, CPU s | empty task, ms | 5 MB back, ms |\n|---|--:|--:|--:|--:|")
address = sys.argv[1] if len(sys.argv) > 1 else "local"
handing_over("--workers 2", 2, None)
handing_over(f"--ray {address}", 2, address)
