"""Time each loop beside its peer, and rewrite the table and the plot in docs/speed.md: make bench

The loops take turns for several rounds, and each reports its best, so a busy moment costs no side more than another.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", JAX_PLATFORMS="cpu")
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import io
import re
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import loops
import numpy as np
import pettingzoo
from matplotlib.figure import Figure

import tindahan_env
from tindahan_env import Batch
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.support.files import write_atomically
from tindahan_env.train.run.start import train
from tindahan_env.train.selfplay import ppo, rollout
from tindahan_env.train.settings import Settings

ROUNDS, MIDDLING, LARGE = 7, 32_768, 131_072
DOCS = Path(__file__).parents[1] / "docs"

LOOPS = {
    "`Batch` of 4,096: `random` chooses, then `step`": partial(loops.batch_rate, dealing=False),
    "`Batch`, dealing included": loops.batch_rate,
    "`Batch` with observations": partial(loops.batch_rate, observe=True, dealing=False),
    "`Batch` with observations, dealing included": partial(loops.batch_rate, observe=True),
    "`Batch` on the numpy backend": partial(loops.batch_rate, backend="numpy"),
    "`Batch` of Bastos, dealing included": partial(loops.batch_rate, game="bastos"),
    "`agents.playout` with `random`": loops.playout_rate,
    "the AEC loop of `env()`": partial(loops.aec_rate, tindahan_env.env),
    "`make_sb3_vec_env(256)`": loops.vec_env_rate,
    "`observe` alone": loops.observe_rate,
    "mask and step, 4,096 deals": partial(loops.mask_and_step_rate, 4096),
    "mask and step, 40,960 deals": partial(loops.mask_and_step_rate, 40_960),
    "the arena with `heuristic`, in deals": loops.arena_rate,
    "OpenSpiel `oh_hell` from Python": loops.oh_hell_rate,
    "`oh_hell`, dealing included": partial(loops.oh_hell_rate, dealing=True),
    "`oh_hell` with `set_from`": partial(loops.oh_hell_rate, observe=True),
    "`oh_hell` with `set_from`, dealing included": partial(loops.oh_hell_rate, observe=True, dealing=True),
    "`pyspiel.evaluate_bots`": loops.evaluate_bots_rate,
    "pgx `leduc_holdem`": partial(loops.pgx_rate, "leduc_holdem"),
    "pgx `sparrow_mahjong`": partial(loops.pgx_rate, "sparrow_mahjong", steps=2),
    "RLCard `bridge`": loops.bridge_rate,
    "PettingZoo `connect_four`": partial(loops.aec_rate, partial(pettingzoo.make, "aec", "classic/connect_four-v3")),
    "`DummyVecEnv` over our single environment": partial(loops.vec_env_rate, dummy=True),
    "a plain copy of as many bytes": loops.copy_rate,
    "the same deals in a bare loop": loops.bare_rate,
}
# Each of our loops, and the loops that it is compared with. The first `DRAWN` are in the plot.
PEERS = {
    "`Batch` of 4,096: `random` chooses, then `step`": ["OpenSpiel `oh_hell` from Python"],
    "`Batch` with observations": ["`oh_hell` with `set_from`"],
    "`Batch` with observations, dealing included": [
        "pgx `leduc_holdem`",
        "pgx `sparrow_mahjong`",
        "`oh_hell` with `set_from`, dealing included",
        "RLCard `bridge`",
    ],
    "`agents.playout` with `random`": ["`pyspiel.evaluate_bots`"],
    "the AEC loop of `env()`": ["PettingZoo `connect_four`"],
    "`make_sb3_vec_env(256)`": ["`DummyVecEnv` over our single environment"],
    "`Batch`, dealing included": ["`oh_hell`, dealing included"],
    "`Batch` of Bastos, dealing included": [],
    "`Batch` on the numpy backend": [],
    "`observe` alone": ["a plain copy of as many bytes"],
    "mask and step, 4,096 deals": [],
    "mask and step, 40,960 deals": [],
    "the arena with `heuristic`, in deals": ["the same deals in a bare loop"],
}
DRAWN = 6
THREADED = {
    f"{MIDDLING:,} deals with observations": partial(loops.batch_rate, True, size=MIDDLING),
    f"{LARGE:,} deals with observations": partial(loops.batch_rate, True, size=LARGE),
    "a plain copy of those observations": partial(loops.copy_rate, LARGE),
    f"{LARGE:,} whole playouts": partial(loops.playout_rate, LARGE),
}


def environment_share():
    """Of a short self-play run's playing and learning, the part spent on the deals themselves."""
    seconds = {"environment": 0.0, "all": 0.0, "depth": 0}

    def timed(owner, name, account):
        function, inside = getattr(owner, name), account == "environment"

        def call(*arguments, **keywords):
            counts, start = seconds["depth"] == inside, perf_counter()
            seconds["depth"] += counts
            result = function(*arguments, **keywords)
            seconds["depth"] -= counts
            seconds[account] += counts * (perf_counter() - start)
            return result

        return patch.object(owner, name, call)

    calls = ("restart", "advance", "masks", "observe", "seen_by", "scores")
    patches = [timed(Deals, name, "environment") for name in calls] + [timed(rollout, "other_hands", "environment")]
    patches += [timed(ppo.SelfPlayLearner, name, "all") for name in ("play", "learn")]
    for each in patches:
        each.start()
    with tempfile.TemporaryDirectory() as folder:
        train(Settings.checked({"steps": 400_000, "threads": 1, "evals": 1, "eval_deals": 2}), Path(folder) / "run")
    patch.stopall()
    return seconds["environment"] / seconds["all"]


def picture(rates):
    figure = Figure((8, 5), layout="constrained")
    axes = figure.subplots()
    pairs = [(ours, peers[0]) for ours, peers in list(PEERS.items())[:DRAWN]]
    for row, pair in enumerate(pairs):
        for side, name in enumerate(pair):
            place, colour = row + 0.4 * side, ("#1b6b52", "#b9b4a7")[side]
            axes.barh(place, rates[name], 0.38, color=colour)
            ratio = "" if side else f": {rates[name] / rates[pair[1]]:.3g}\N{MULTIPLICATION SIGN}"
            axes.text(rates[name] * 1.1, place, name.replace("`", "") + ratio, va="center", size=8.5)
    axes.set(xscale="log", xlabel="decisions a second, on one thread", yticks=[])
    axes.set_xlim(min(rates[name] for pair in pairs for name in pair) / 3, max(rates.values()) * 400)
    axes.invert_yaxis()
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(image := io.BytesIO(), format="png", dpi=100)
    return image.getvalue()


def rounded(rate):
    return f"{float(f'{rate:.3g}'):,.0f}"


def main():
    every = LOOPS | {(name, count): partial(loop, threads=count) for name, loop in THREADED.items() for count in (1, 2)}
    rates = dict(zip(every, np.max([[loop() for loop in every.values()] for _ in range(ROUNDS)], axis=0), strict=True))
    lines = ["| ours | a second | beside | a second | ratio |", "|---|--:|---|--:|--:|"]
    for ours, peers in PEERS.items():
        besides = [f"{peer} | {rounded(rates[peer])} | {rates[ours] / rates[peer]:.3g}" for peer in peers] or ["| |"]
        lines += [f"| {ours} | {rounded(rates[ours])} | {besides[0]} |", *(f"| | | {more} |" for more in besides[1:])]
    lines += ["\n| ours | one thread | two threads | ratio |", "|---|--:|--:|--:|"]
    for name in THREADED:
        one, two = rates[name, 1], rates[name, 2]
        lines.append(f"| {name} | {rounded(one)} | {rounded(two)} | {two / one:.3g} |")
    sizes = ", ".join(f"{game} {deals_of(Batch(game)).state.itemsize}" for game in ("tindahan", "bastos"))
    lines += [
        f"\n- The environment's share of self-play training, at default settings: {environment_share():.1%}",
        f"- Bytes of state a deal: {sizes}",
        f"- Import and play one deal: {min(loops.start_up_seconds() for _ in range(3)):.2f} s",
    ]
    print(table := "\n".join(lines))
    page = re.sub(r"(?s)(?<=<!-- measured -->\n).*(?=\n<!-- end -->)", lambda _: table, (DOCS / "speed.md").read_text())
    write_atomically(DOCS / "speed.md", page)
    write_atomically(DOCS / "images" / "speed.png", picture(rates))


if __name__ == "__main__":
    main()
