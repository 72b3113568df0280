"""Views that put off their copy, and compiled playouts, are only faster."""

import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from helpers import advanced, in_every_phase, run_python
from tindahan_env import Batch, agents
from tindahan_env.core.cardplay.cards import fruit_of
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime import lazy_copy

LARGE = lazy_copy.FEWEST_LAZY_ROWS
RANDOM = agents.load("random", seed=5)


def is_copied(view):
    return "state" in vars(deals_of(view))


def seen(view):
    return [array.tobytes() for array in (view.observe(), view.action_mask(), view.done, RANDOM.act(view))]


def test_a_large_view_gives_the_same_before_and_after_its_copy(table, backend):
    batch = in_every_phase(table, 60, backend=backend).take(np.arange(LARGE) % 60)
    view, copied = batch.view(), batch.view(slice(None))
    assert seen(view) == seen(copied)
    assert (is_copied(view), is_copied(copied)) == (False, True)
    assert deals_of(view).state.tobytes() == deals_of(copied).state.tobytes()


@pytest.mark.parametrize(
    "change",
    [
        lambda batch: advanced(batch, 1),
        lambda batch: batch.reset(),
        lambda batch: batch.reset(rows=[3], leader=2),
        lambda batch: deals_of(batch).abandon(deals_of(batch).all_rows),
        lambda batch: agents.playout(batch, RANDOM),
    ],
)
def test_nothing_done_to_a_batch_changes_a_large_view(change):
    batch = advanced(Batch(size=LARGE), 5)
    views, before = [batch.view(), batch.view()], deals_of(batch.view(slice(None))).state.tobytes()
    change(batch)
    assert [deals_of(view).state.tobytes() for view in views] == [before, before]


def test_a_large_view_holds_no_hidden_card_and_nor_do_its_copies():
    batch = Batch(size=LARGE)
    assert not any(np.shares_memory(part, deals_of(batch).state) for part in vars(deals_of(batch.view())).values())
    for twin in (copy.copy(batch.view()), copy.deepcopy(batch.view()), pickle.loads(pickle.dumps(batch.view()))):
        assert deals_of(twin).state.tobytes() == deals_of(batch.view(slice(None))).state.tobytes()


def test_a_view_that_is_dropped_leaves_nothing_behind():
    batch = Batch(size=LARGE)
    gc.collect()
    before, view = len(lazy_copy._POSTPONED), batch.view()
    assert len(lazy_copy._POSTPONED) == before + 1
    del view
    assert len(lazy_copy._POSTPONED) == before


def test_another_thread_may_read_a_view_while_its_batch_steps():
    batch = Batch(size=8 * LARGE)
    with ThreadPoolExecutor(1) as thread:
        for _ in range(20):
            moves, expected = RANDOM.act(batch.view()), batch.observe()
            reading = thread.submit(batch.view().observe)
            batch.step(moves)
            assert (reading.result() == expected).all()


@pytest.mark.parametrize("settings", [{"reward": "dense"}, {"match": True}], ids=["dense", "match"])
def test_a_compiled_playout_ends_as_one_made_move_by_move(game, backend, settings):
    class Stepwise:
        act = RANDOM.act

    batch = in_every_phase({"game": game, "num_players": 3}, 45, backend=backend, **settings)
    twin = batch.take(slice(None))
    assert (agents.playout(batch, RANDOM) == agents.playout(twin, Stepwise())).all()
    assert deals_of(batch).state.tobytes() == deals_of(twin).state.tobytes()


def test_the_quick_fruit_of_a_card_is_its_tenth():
    numbers = np.arange(-2, 64, dtype=np.int8)
    assert (fruit_of(numbers) == numbers // 10).all()


def test_done_is_right_whatever_follows_a_step(backend):
    batch = advanced(Batch(size=40, backend=backend), 52)
    assert 0 < batch.done.sum() < 40
    batch.done[:] = False
    branch = batch.take([batch.done.argmax(), batch.done.argmin()])
    assert branch.done.tolist() == [True, False]
    for change in (
        Batch.observe,
        lambda b: b.reset([b.done.argmax()]),
        lambda b: deals_of(b).abandon(deals_of(b).all_rows),
        Batch.reset,
    ):
        change(advanced(batch, 1))
        assert (batch.done == deals_of(batch).state["done"]).all()


INSTRUCTIONS = """
import numba, numpy as np
from tindahan_env.core.engine.primitives import nth_lowest, put_bits

@numba.njit
def run(bits, out):
    put_bits(out, 1, bits)
    return [nth_lowest(bits, skip) for skip in range(4)]

out = np.full(34, 7, np.int8)
print(run(1 << 61 | 1 << 31 | 0b1001, out), np.flatnonzero(out == 1).tolist(), out[[0, 2, 33]].tolist())
"""


def test_a_processor_without_the_newer_instructions_gets_the_same():
    assert run_python(INSTRUCTIONS, NUMBA_CPU_NAME="generic") == "[0, 3, 31, 61] [1, 4, 32] [7, 0, 7]"
