import os
import threading

import numpy as np
import pytest

from tindahan_env import Batch, agents
from tindahan_env.core.engine.threads import in_shares
from tindahan_env.core.rows import deals_of

RANDOM = agents.load("random")
PATIENCE = 60  # seconds; only a failing test waits


def test_threads_change_no_result(game):
    def course(threads):
        batch, trace = Batch(game, size=3 * 4096 + 1, threads=threads), []
        for move in range(6):
            trace += [batch.view().observe(), batch.view().action_mask(), batch.view().hand, batch.observe(seat=1)]
            batch.step(RANDOM.act(batch.view()))
            batch.reset(slice(move, None, 7))
        trace += [agents.playout(batch, RANDOM), deals_of(batch).score_parts(), deals_of(batch).state]
        return [array.tobytes() for array in trace]

    assert course(1) == course(3)


@pytest.mark.parametrize("stray", [-1, -64, 56, 63, 64, 1 << 40])
def test_an_illegal_move_in_one_threads_share_stops_them_all(stray):
    batch = Batch(size=2 * 4096, threads=2)
    moves, before = RANDOM.act(batch.view()), deals_of(batch).state.tobytes()
    moves[-1] = stray if -1 <= stray < 64 else moves[-1] + stray  # a shift by that many bits would wrap
    with pytest.raises(ValueError, match=r"Row 8191: .* actions run from 0 to 55"):
        batch.step(moves)
    assert deals_of(batch).state.tobytes() == before


def test_a_bad_number_of_threads_is_refused():
    with pytest.raises(ValueError, match="threads must be a whole number from 1"):
        Batch(threads=0)


@pytest.mark.parametrize("threads", [1, 2, 3, 7])
def test_every_row_is_worked_once(threads):
    for rows in range(0, 300, 7):
        pieces = in_shares(lambda some, rows=rows: list(range(rows)[some]), rows, threads, 8)
        assert sorted(row for piece in pieces for row in piece) == list(range(rows))


def stalling_the_helper(then):
    """The rows that this thread works, of 64, while a helper is held on its first piece until all others are done."""
    caller, own, begun, rest_done = threading.current_thread(), [], threading.Event(), threading.Event()

    def work(some):
        if threading.current_thread() is caller:
            assert begun.wait(PATIENCE)
            own.extend(range(64)[some])
            if len(own) == 48:
                rest_done.set()
        else:
            begun.set()
            assert rest_done.wait(PATIENCE)
            then()

    in_shares(work, 64, 2, 4)
    return sorted(own)


def test_a_quick_thread_takes_over_from_a_slow_one_and_waits_for_it():
    finished = []
    assert stalling_the_helper(lambda: finished.append(True)) == [*range(32), *range(48, 64)]
    assert finished


def test_a_helpers_error_reaches_the_caller():
    with pytest.raises(IndexError):
        stalling_the_helper([].pop)


def test_ctrl_c_comes_after_every_row_is_done():
    visits = np.zeros(64, int)

    def work(some):
        visits[some] += 1
        if some.start == 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        in_shares(work, 64, 2, 4)
    assert (visits == 1).all()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_has_helpers_of_its_own():
    stalling_the_helper(list)
    if (child := os.fork()) == 0:
        rows = []
        try:
            rows = stalling_the_helper(list)
        finally:
            os._exit(len(rows))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 48
