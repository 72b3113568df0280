"""What keeps a network healthy, and quick, over many steps."""

import numpy as np
import pytest
import torch

from helpers import advanced, small_model
from tindahan_env import Batch
from tindahan_env.agents.neural.critic import other_hands
from tindahan_env.core.rows import deals_of
from tindahan_env.train.muon import Muon
from tindahan_env.train.selfplay.revival import revive


def test_dead_units_fire_again_and_outputs_stay(game):
    model, deals = small_model(game, 16, 2), deals_of(advanced(Batch(game, size=200), 14))
    network, inputs, hands = (
        model.network,
        model.inputs(deals, deals.all_rows),
        other_hands(deals, deals.all_rows, "cpu"),
    )
    firing = {}
    for reader in (network.blocks[0].out, network.blocks[1].out, network.critic[2]):
        reader.register_forward_pre_hook(lambda reader, given: firing.update({reader: (given[0] > 0).flatten(0, -2)}))

    @torch.no_grad()
    def outputs():
        logits, memo = model.forward(inputs, deals.setup)
        return torch.cat([logits, model.value(memo, hands)[:, None]], dim=1)

    for source in (network.blocks[0].pooled, network.blocks[1].pooled, network.critic[0]):
        source.bias.data[:5] = -100
    before = outputs()
    assert not any(fires[:, :5].any() for fires in firing.values())
    fired = dict(firing)
    revive(network.relu_layers(), outputs, np.random.default_rng(0))
    lost = [fires[:, (reader.weight == 0).all(0)].any(1).reshape(-1, 200).any(0) for reader, fires in fired.items()]
    kept = ~torch.stack(lost).any(0)  # the cases in which no renewed unit had fired
    assert kept.sum() > 190
    torch.testing.assert_close(outputs()[kept], before[kept], rtol=0, atol=1e-5)
    assert all(0.05 < rate < 0.6 for fires in firing.values() for rate in fires[:, :5].float().mean(0))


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
