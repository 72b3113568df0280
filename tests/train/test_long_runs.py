"""What keeps a network healthy, and quick, over many steps."""

import pytest
import torch

from tindahan_env.train.muon import Muon


def test_an_idle_momentum_ends_at_zero_and_not_among_the_slow_denormal_numbers():
    matrix = torch.nn.Parameter(torch.ones(2, 2))
    muon = Muon([matrix])
    for step in range(300):
        matrix.grad = torch.tensor([[1.0, 1.0], [step == 0, 0.0]])
        muon.step()
    assert (muon.state[matrix]["momentum"] != 0).tolist() == [[True, True], [False, False]]


def test_weights_decay_in_step_with_the_learning_rate():
    matrix = torch.nn.Parameter(torch.ones(2, 2))
    muon, matrix.grad = Muon([matrix], weight_decay=0.5), torch.zeros(2, 2)
    muon.param_groups[0]["lr"] = 0.1
    muon.step()
    assert matrix.flatten().tolist() == pytest.approx([0.95] * 4)
