"""The loops that speed.py times. Each plays uniformly random legal moves at four players, and gives its rate."""

import random
import subprocess
import sys
from functools import cache
from time import perf_counter

import gymnasium
import jax
import numpy as np
import pgx
import pyspiel
import rlcard
from open_spiel.python.observation import make_observation
from pgx.experimental import auto_reset
from stable_baselines3.common.vec_env import DummyVecEnv

from tindahan_env import Batch, agents, make_sb3_vec_env
from tindahan_env.core.engine.threads import in_shares
from tindahan_env.eval import evaluate

SECONDS = 0.3
OH_HELL = pyspiel.load_game("oh_hell", {"players": 4, "num_tricks_fixed": 10})


def batch_rate(observe=False, dealing=True, size=4096, **settings):
    """Finished rows restart at once, so every decision is in a live deal."""
    batch, bot = Batch(size=size, **settings), agents.load("random")
    seen = batch.observe()
    decisions, start = 0, perf_counter()
    while decisions < 150 * size or perf_counter() - start < SECONDS:
        if observe:
            batch.observe(out=seen)
        batch.step(bot.act(batch.view()))
        decisions += size
        if (done := batch.done).any():
            paused = perf_counter()
            batch.reset(done)
            start += 0 if dealing else perf_counter() - paused
    return decisions / (perf_counter() - start)


def dealt_oh_hell():
    state = OH_HELL.new_initial_state()
    while state.is_chance_node():
        state.apply_action(random.choice(state.legal_actions()))
    return state


def oh_hell_rate(observe=False, dealing=False):
    observation = make_observation(OH_HELL, pyspiel.IIGObservationType(perfect_recall=True))  # its only kind
    decisions, seconds, choose = 0, 0.0, random.choice
    while seconds < SECONDS:
        undealt, state = perf_counter(), dealt_oh_hell()
        start = undealt if dealing else perf_counter()
        while not state.is_terminal():
            if observe:
                observation.set_from(state, state.current_player())
            state.apply_action(choose(state.legal_actions()))
            decisions += 1
        seconds += perf_counter() - start
    return decisions / seconds


def playout_rate(size=4096, threads=1):
    batch, bot, decisions, seconds = Batch(size=size, threads=threads), agents.load("random"), 0, 0.0
    while seconds < SECONDS:
        start = perf_counter()
        batch.reset()
        agents.playout(batch, bot)
        seconds += perf_counter() - start
        decisions += (batch.view().moves >= 0).sum()
    return decisions / seconds


def evaluate_bots_rate():
    bots, decisions, seconds = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(4)], 0, 0.0
    while seconds < SECONDS:
        states = [dealt_oh_hell() for _ in range(200)]
        dealt, start = sum(state.move_number() for state in states), perf_counter()
        for seed, state in enumerate(states):
            pyspiel.evaluate_bots(state, bots, seed)
        seconds += perf_counter() - start
        decisions += sum(state.move_number() for state in states) - dealt
    return decisions / seconds


def bridge_rate():
    """RLCard's `step` always makes the next observation."""
    env, decisions, seconds = rlcard.make("bridge"), 0, 0.0
    while seconds < SECONDS:
        (state, _), start = env.reset(), perf_counter()
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            decisions += 1
        seconds += perf_counter() - start
    return decisions / seconds


def vec_env_rate(dummy=False, size=256):
    """The learner's steps, with masks fetched as MaskablePPO does. Choosing its moves is off the clock."""
    if dummy:
        env = DummyVecEnv([lambda: gymnasium.make("tindahan_env/Tindahan-v0", opponents="random").unwrapped] * size)
    else:
        env = make_sb3_vec_env(size, opponents="random")
    env.reset()
    rng, steps, start = np.random.default_rng(0), 0, perf_counter()
    while steps < 15 * size or perf_counter() - start < SECONDS:
        masks, paused = np.stack(env.env_method("action_masks")), perf_counter()
        actions = (masks * (1 + rng.random(masks.shape))).argmax(axis=1)
        start += perf_counter() - paused
        env.step(actions)
        steps += size
    return steps / (perf_counter() - start)


def observe_rate():
    """In the middle of the deals."""
    batch, bot = Batch(size=4096), agents.load("random")
    for _ in range(22):
        batch.step(bot.act(batch.view()))
    out, rows, start = batch.observe(), 0, perf_counter()
    while perf_counter() - start < SECONDS:
        batch.observe(out=out)
        rows += batch.size
    return rows / (perf_counter() - start)


def copy_rate(size=4096, threads=1):
    """Rows of observations copied with no work on them."""
    source = Batch(size=size).observe()
    out, rows, start = source.copy(), 0, perf_counter()
    while perf_counter() - start < SECONDS:
        in_shares(lambda some: np.copyto(out[some], source[some]), size, threads, 4096)
        rows += size
    return rows / (perf_counter() - start)


def aec_rate(make):
    env, decisions, start = make(), 0, perf_counter()
    while perf_counter() - start < SECONDS:
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(random.choice(observation["action_mask"].nonzero()[0]))
                decisions += 1
    return decisions / (perf_counter() - start)


def mask_and_step_rate(size):
    """Over the first 30 moves, when every deal is live. The moves are chosen beforehand."""
    batch, bot, script = Batch(size=size), agents.load("random"), []
    for _ in range(30):
        script.append(bot.act(batch.view()))
        batch.step(script[-1])
    batch.reset(deals=np.arange(size))
    start = perf_counter()
    for moves in script:
        batch.action_mask()
        batch.step(moves)
    return 30 * size / (perf_counter() - start)


def arena_rate(deals=4000):
    start = perf_counter()
    evaluate("heuristic", "heuristic", deals=deals)
    return deals / (perf_counter() - start)


def bare_rate(deals=4000):
    """The same deals and bots as `arena_rate`, in one batch, with no checks or statistics."""
    start, bot = perf_counter(), agents.load("heuristic")
    batch = Batch(size=4 * deals)
    batch.reset(deals=np.repeat(np.arange(deals), 4))
    while not batch.done.all():
        batch.step(bot.act(batch.view()))
    return deals / (perf_counter() - start)


def start_up_seconds():
    code = "import tindahan_env as t; e = t.env(); e.reset()\nfor _ in e.agent_iter():\n"
    code += " o, _, done, *_ = e.last(); e.step(None if done else o['action_mask'].argmax())"
    start = perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return perf_counter() - start


@cache
def _pgx_loop(name, size, steps):
    """pgx's usual way: `step` under `vmap`, with `auto_reset`. The whole loop is compiled, so Python takes no part."""
    env = pgx.make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    def turn(state, key):
        choosing, stepping = jax.random.split(key)
        actions = jax.random.categorical(choosing, jax.numpy.log(state.legal_action_mask.astype("float32")))
        return step(state, actions, jax.random.split(stepping, size)), None

    run = jax.jit(lambda state, key: jax.lax.scan(turn, state, jax.random.split(key, steps))[0])
    state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), size))
    return run, jax.block_until_ready(run(state, jax.random.PRNGKey(0)))


def pgx_rate(name, size=4096, steps=10):
    """Its `step` always makes the next observation."""
    run, state = _pgx_loop(name, size, steps)
    calls, start = 0, perf_counter()
    while perf_counter() - start < SECONDS:
        calls += 1
        state = jax.block_until_ready(run(state, jax.random.PRNGKey(calls)))
    return calls * size * steps / (perf_counter() - start)
