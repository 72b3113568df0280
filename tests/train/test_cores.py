import subprocess

import pytest
import torch

from helpers import TINY_RUN, weights
from tindahan_env.agents.neural.model import Architecture, Model
from tindahan_env.train import train
from tindahan_env.train.selfplay import tasks
from tindahan_env.train.selfplay.rollout import collect
from tindahan_env.train.shared_memory import SharedMemory

TWO_SHARES = TINY_RUN | {"deals": 600, "minibatch": 2500, "width": 8, "vary_rules": True, "evals": 1, "steps": 70_000}


@pytest.fixture
def started(monkeypatch):
    """The processes of the other cores, which even a short run on a small machine then has."""
    monkeypatch.setattr("tindahan_env.train.cores._FEW_STEPS", 0)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    processes, start = [], subprocess.Popen

    def noting(command, **settings):
        process = start(command, **settings)
        processes.extend([process] * ("train.cores" in command[-1]))
        return process

    monkeypatch.setattr(subprocess, "Popen", noting)
    return processes


def test_the_cores_do_not_change_the_model_even_if_one_is_lost(tmp_path, started):
    terms = TWO_SHARES | {"league": 0.3, "snapshots": 4, "steps": 110_000}

    def end_the_other_core(done, steps):
        if done > steps / 2:
            started[0].kill()

    with pytest.warns(UserWarning, match="status -9. Training goes on without it"):
        two = train(tmp_path / "two", **terms | {"threads": 2}, progress=end_the_other_core)
    assert weights(two.path) == weights(train(tmp_path / "one", **terms).path)
    assert len(started) == 1


def test_built_in_opponents_play_on_both_cores_as_they_do_on_one(tmp_path, started, monkeypatch):
    opponents = ["random", "heuristic", "pretrained:level=3", "pretrained-v4"]
    terms, played_here = TWO_SHARES | {"opponents": opponents, "steps": 10_000}, []
    monkeypatch.setattr(tasks, "collect", lambda *given: played_here.append(len(given[0])) or collect(*given))
    two = train(tmp_path / "two", **terms | {"threads": 2})
    beside_another_core = sum(played_here)
    assert weights(two.path) == weights(train(tmp_path / "one", **terms).path)
    assert sum(played_here) - beside_another_core == 2 * beside_another_core


def test_a_users_opponent_makes_all_its_moves_in_one_process(tmp_path, started):
    (tmp_path / "bot.py").write_text(
        "class Counting:\n"
        "    calls = 0\n"
        "    def act(self, view):\n"
        "        self.calls += 1\n"
        "        legal = view.action_mask()\n"
        "        return (legal.cumsum(axis=1) if self.calls % 2 else legal).argmax(axis=1)\n"
    )
    terms = TWO_SHARES | {"opponents": ["greedy", f"{tmp_path}/bot.py:Counting"], "steps": 10_000}
    one, two = (train(tmp_path / str(threads), **terms | {"threads": threads}) for threads in (1, 2))
    assert weights(one.path) == weights(two.path)
    assert len(started) == 1


def test_a_run_that_diverges_on_two_cores_says_so_and_leaves_no_process(tmp_path, started):
    with pytest.raises(ValueError, match="Training diverged"):
        train(tmp_path, **TWO_SHARES | {"threads": 2, "width": 32, "depth": 16, "learning_rate": 1})
    assert [process.poll() is None for process in started] == [False]


def test_shared_memory_carries_the_weights_and_arrays_too_large_for_it(tmp_path):
    (file := tmp_path / "shared").write_bytes(bytes(1000))
    ours, theirs = (Model("bastos", Architecture("relative", {"width": 4, "depth": 1}), seed) for seed in (1, 2))
    tensors = [torch.arange(3), torch.arange(5000.0), torch.eye(4)[:, 1:] > 0, torch.tensor(2.5), torch.zeros(3, 0)]
    sender = SharedMemory(file, ours)
    ours.network.head.weight.data = ours.network.head.weight.data + 1  # as a user's method may
    model, received = SharedMemory(file, theirs).loads(sender.dumps((ours, tensors)))
    assert model is theirs
    torch.testing.assert_close(received, tensors, rtol=0, atol=0)
    torch.testing.assert_close(theirs.network.state_dict(), ours.network.state_dict(), rtol=0, atol=0)
