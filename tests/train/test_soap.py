import pytest
import torch

from tindahan_env.train.soap import Soap


def descended(optimizer, loss_of, steps):
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 0.1 * (1 - step / steps)
        optimizer.zero_grad()
        (loss := loss_of()).backward()
        optimizer.step()
    return loss.item()


@pytest.mark.parametrize("outputs", [8, 600], ids=["both sides rotated", "one side too long"])
def test_it_fits_correlated_inputs_far_more_closely_than_adam(outputs):
    rng = torch.Generator().manual_seed(0)
    mixing = torch.linalg.qr(torch.randn(12, 12, generator=rng)).Q
    inputs, truth = mixing * torch.logspace(0, -2, 12), torch.randn(outputs, 12, generator=rng)

    def loss_with(make):
        matrix = torch.nn.Parameter(torch.zeros_like(truth))
        return descended(make([matrix]), lambda: ((matrix - truth) @ inputs).square().mean(), 300)

    assert loss_with(Soap) < loss_with(torch.optim.Adam) / 10


def test_an_idle_state_ends_at_zero_and_not_among_the_slow_denormal_numbers():
    matrix = torch.nn.Parameter(torch.ones(2, 2))
    soap = Soap([matrix])
    for step in range(2000):
        matrix.grad = torch.tensor([[1.0, 0.0], [0.0, step == 0]])
        soap.step()
    assert [int(soap.state[matrix][name].count_nonzero()) for name in ("mean", "square", "covariance0")] == [1, 1, 1]


def test_weights_decay_in_step_with_the_learning_rate():
    matrix = torch.nn.Parameter(torch.ones(2, 2))
    descended(Soap([matrix], weight_decay=0.5), lambda: 0 * matrix.sum(), 1)
    assert matrix.flatten().tolist() == pytest.approx([0.95] * 4)
