import numpy as np
import pytest
import torch
from numba import njit

from helpers import in_every_phase
from tindahan_env import Batch, agents
from tindahan_env.agents.neural.critic import other_hands
from tindahan_env.agents.neural.int16 import LANES, linear, quantized
from tindahan_env.agents.neural.model import Architecture, Inputs, Model
from tindahan_env.agents.neural.quantized import QuantizedNetwork
from tindahan_env.core.rows import deals_of


def asked(model, batch):
    deals = deals_of(batch)
    return model.inputs(deals, deals.live()), deals.setup, other_hands(deals, deals.live(), model.device)


@torch.no_grad()
def assert_agrees_with_float32(model, batch, infer):
    inputs, setup, hands = asked(model, batch)
    logits, memo = model.forward(inputs, setup)
    for found, exact in zip(infer(inputs, setup, hands), (logits, model.value(memo, hands)), strict=True):
        assert (found - exact).abs().max() < 2e-3 * exact.abs().max()


def drawn(game, **options):
    model = Model(game, Architecture("relative", options))
    generator = torch.Generator().manual_seed(0)
    for weights in model.network.parameters():  # some start at zero
        weights.data += 0.05 * torch.randn(weights.shape, generator=generator)
    return model


@pytest.mark.parametrize("name", ["pretrained", "pretrained-v4"])
@pytest.mark.parametrize("players", [3, 4])
def test_the_shipped_networks_give_what_they_give_in_float32(game, players, name):
    batch = in_every_phase({"game": game, "num_players": players}, size=70)
    model = agents.load(name).model_for(deals_of(batch).setup)
    assert_agrees_with_float32(model, batch, QuantizedNetwork(model.network))


@pytest.mark.parametrize(("width", "depth"), [(32, 0), (96, 1), (64, 6)])
def test_any_size_reads_the_rules_and_the_match(width, depth):
    batch = in_every_phase({"num_players": 5, "match": True, "rules": {"card_penalty": 3, "sellers": 2}}, size=45)
    model = drawn("tindahan", width=width, depth=depth, reads_rules=True)
    assert_agrees_with_float32(model, batch, QuantizedNetwork(model.network))


@pytest.mark.parametrize("width", [2, 40, 64])
def test_a_frozen_model_takes_any_width_and_any_number_of_rows(width, monkeypatch):
    monkeypatch.setattr("tindahan_env.agents.neural.model.has_fast_bfloat16", lambda _: False)
    model = drawn("bastos", width=width, depth=1)
    assert_agrees_with_float32(model, Batch("bastos", size=1100), model.frozen())


def test_a_decision_gets_the_same_bits_in_any_batch(game):
    model = drawn(game, width=32, depth=3)
    infer, (inputs, setup, hands) = (
        QuantizedNetwork(model.network),
        asked(model, in_every_phase({"game": game}, size=70)),
    )
    for rows in ([33], [35, 3, 3, 33]):
        some = infer(Inputs(*(part[rows] for part in inputs)), setup, hands[rows])
        assert all(torch.equal(own, whole[rows]) for own, whole in zip(some, infer(inputs, setup, hands), strict=True))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_weight_that_is_no_number_shows_in_the_outputs(bad):
    model = drawn("tindahan", width=32, depth=1)
    model.network.blocks[0].own.weight.data[0, 0] = bad
    logits, values = QuantizedNetwork(model.network)(*asked(model, batch := Batch()))
    assert logits[batch.view().action_mask()].isnan().all()
    assert values.isnan().all()


def test_the_largest_sums_do_not_overflow_and_blank_inputs_give_the_bias():
    weights, inputs = np.full((8, 2048), -3, np.float32), np.full((2048, LANES), 5, np.float32)
    weights[1, 1:], weights[2], weights[3, 8:], inputs[:, 0] = 0, 0, 0, 0
    out = np.ones((8, LANES), np.float32)
    njit(lambda *given: linear(*given))(out, out, inputs, quantized([(weights, 2.0)])[0])
    assert out == pytest.approx(3 + weights @ inputs, rel=5e-3)
