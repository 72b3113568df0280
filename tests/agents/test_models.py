import json

import numpy as np
import pytest
import safetensors.torch
import torch

from helpers import DATA, in_every_phase, small_model
from tindahan_env import Batch, agents, observation_layout
from tindahan_env.agents.neural.compute import has_fast_bfloat16, masked, sample
from tindahan_env.agents.neural.critic import other_hands
from tindahan_env.agents.neural.layers import fewest_weights
from tindahan_env.agents.neural.model import NETWORKS, Inputs
from tindahan_env.agents.neural.model_files import read_model
from tindahan_env.agents.neural.tensor_files import read_tensors, write_tensors
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.eval import evaluate

STORED = DATA / "v1" / "run" / "model.safetensors"


def test_the_stored_model_of_version_1_plays_as_it_did():
    expected = json.loads((DATA / "v1" / "model_logits.json").read_text())
    logits = agents.load(STORED.parent).logits(in_every_phase({}, size=8).view())
    assert np.allclose(logits[logits > -1e8], expected, atol=1e-4)


def test_the_stored_relative_models_give_the_logits_and_values_that_they_did(game):
    expected = json.loads((DATA / "v1" / "relative" / f"{game}.json").read_text())
    model, deals = (
        read_model(DATA / "v1" / "relative" / f"{game}.safetensors"),
        deals_of(in_every_phase({"game": game}, 36)),
    )
    logits, memo = model.forward(model.inputs(deals, deals.all_rows), deals.setup)
    assert logits[deals.masks()].tolist() == pytest.approx(expected["logits"], abs=1e-3)
    values = model.value(memo, other_hands(deals, deals.all_rows, model.device))
    assert values.tolist() == pytest.approx(expected["values"], abs=1e-3)


def test_a_small_file_that_claims_a_huge_network_is_refused_before_it_is_built(tmp_path, monkeypatch):
    tensors, about = read_tensors(STORED, "model", 1)
    claim = {"network": {"type": "fruit", "width": 2048, "depth": 32}}
    write_tensors(tmp_path / "model.safetensors", tensors, {**about, **claim})
    monkeypatch.setitem(NETWORKS, "fruit", lambda *_, **__: pytest.fail("it was built"))
    with pytest.raises(ValueError, match="disagree"):
        agents.load(tmp_path)


@pytest.mark.parametrize("kind", NETWORKS)
@pytest.mark.parametrize(("width", "depth"), [(2, 0), (3, 32), (301, 0), (301, 4)])
def test_no_true_model_is_too_small_for_its_size(kind, width, depth):
    weights = small_model("tindahan", width, depth, kind).network.parameters()
    assert sum(map(torch.numel, weights)) >= fewest_weights(width, depth)


@pytest.mark.parametrize(
    ("features", "fast"),
    [("avx2 sse4a", False), ("avx512_bf16 sse4a", True), ("avx512_bf16", False), ("avx512_bf16 amx_bf16", True)],
    ids=["Zen 3", "Zen 4", "Xeon without AMX", "Xeon with AMX"],
)
def test_bfloat16_is_used_only_on_processors_where_it_is_faster(monkeypatch, features, fast):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features.split(), True))
    assert has_fast_bfloat16.__wrapped__(torch.device("cpu")) == fast


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-9], "is damaged"),
        (lambda data: b"", "is damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "do not match their checksum"),
        (lambda data: safetensors.torch.save({"w": torch.ones(1)}), "is not a tindahan-env model"),
        (lambda data: STORED.with_name("checkpoint.safetensors").read_bytes(), "is not a tindahan-env model"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage, message):
    (tmp_path / "model.safetensors").write_bytes(damage(STORED.read_bytes()))
    with pytest.raises(ValueError, match=message):
        agents.load(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "has version 3.*Upgrade"),
        ({"observation_version": 1}, "tindahan observations of version 1"),
        ({"network": {"type": "fruit", "width": 10**9, "depth": 1}}, "disagree"),
        ({"network": {"type": "newer", "width": 8}}, "type 'newer'.*Upgrade"),
        ({"game": "bastos"}, "disagree"),
    ],
)
def test_a_model_that_this_release_cannot_play_is_refused(tmp_path, change, message):
    tensors, about = read_tensors(STORED, "model", 1)
    write_tensors(tmp_path / "model.safetensors", tensors, {**about, **change})
    with pytest.raises(ValueError, match=message):
        agents.load(tmp_path)


def test_the_other_games_model_is_refused_by_name():
    with pytest.raises(ValueError, match="is a model for tindahan, not bastos"):
        evaluate(STORED, "random", "bastos", deals=2)


def test_the_result_of_a_model_under_other_rules_says_so():
    result = evaluate(STORED, "random", num_players=3, rules={"sellers": 2}, deals=4).to_dict()
    assert "was trained with sellers=9, 4 players" in result["notes"][0]


@pytest.mark.parametrize("kind", ["fruit", "relative"])
def test_swapping_two_fruits_swaps_their_moves(game, kind):
    seen, model = (
        torch.from_numpy(in_every_phase({"game": game}).observe()).float(),
        small_model(game, 16, 2, kind),
    )
    setup = Setup.checked(game, 4)
    size = observation_layout(game)["durian.hand"].start
    swapped = torch.cat([seen[:, size : 2 * size], seen[:, :size], seen[:, 2 * size :]], dim=1)
    order = [*range(10, 20), *range(10), *range(20, 50), 51, 50, 52, 53, 54]
    order += [55] if game == "tindahan" else [56, 55, 57, 58, 59, 60, 61]
    after, before = (model.forward(Inputs.observing(one, setup), setup)[0] for one in (swapped, seen))
    assert torch.allclose(after, before[:, order], atol=1e-5)


def test_sampling_never_takes_a_masked_move():
    masks = torch.from_numpy(Batch(size=50).action_mask())
    logits = masked(80 * torch.randn(masks.shape, generator=torch.Generator().manual_seed(0)), masks)
    for draw in (2.0**-24, 0.5, 1.0):
        assert masks[range(50), sample(logits, np.full(50, draw, np.float32))].all()


def test_sampling_takes_no_masked_move_where_sums_creep_up_over_zeros(monkeypatch):
    exact, masks = torch.Tensor.cumsum, torch.from_numpy(Batch(size=50).action_mask())
    monkeypatch.setattr(torch.Tensor, "cumsum", lambda rows, axis: exact(rows, axis) + 1e-6 * torch.arange(56))
    for draw in (2.0**-24, 1.0):
        assert masks[range(50), sample(masked(torch.zeros(50, 56), masks), np.full(50, draw, np.float32))].all()
