"""A network that offers the contract and nothing else gets all that the built-in one gets."""

import numpy as np
import pytest
import torch
from torch import nn

from helpers import advanced, small_model
from tindahan_env import Batch, agents
from tindahan_env.agents.neural.model import NETWORKS
from tindahan_env.agents.neural.model_files import save_model
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.eval import evaluate
from tindahan_env.train.export import export
from tindahan_env.train.run.start import train
from tindahan_env.train.settings import Settings


class Remembering(nn.Module):
    uses_history = True

    def __init__(self, spec, width, depth):
        super().__init__()
        self.seen, self.moves = nn.Linear(spec.features, width), nn.Embedding(6 * (spec.actions + 2), width)
        self.policy, self.critic = nn.Linear(width, spec.actions), nn.Linear(width + 200, 1)

    def forward(self, observation, moves, movers):
        memo = (self.seen(observation) + self.moves(6 * (moves + 2) + movers + 1).mean(1)).relu()
        return self.policy(memo), memo

    def value(self, memo, hands):
        return self.critic(torch.cat([memo, hands.flatten(1).to(memo.dtype)], dim=1))[:, 0]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(NETWORKS, "remembering", Remembering)


def test_it_trains_plays_guides_a_search_and_is_exported(tmp_path, game):
    start, out = small_model(game, kind="remembering"), tmp_path / "run"
    start.trained_on = (Setup.checked(game, 4),)
    save_model(tmp_path / "start.safetensors", start, {})
    given = {"game": game, "init": str(tmp_path / "start.safetensors"), "steps": 20_000, "deals": 64, "minibatch": 256}
    train(Settings.checked(given | {"threads": 1, "evals": 1, "eval_deals": 2}), out)
    assert evaluate(out, tmp_path / "start.safetensors", game, deals=200).ci95[0] > 0

    view = advanced(Batch(game, size=2), 9).view()
    assert view.action_mask()[[0, 1], agents.load(f"search:worlds=2,model={out}").act(view)].all()
    report = export(str(out), tmp_path / "run.onnx", None, None, {})
    assert report["same_moves"] > 0.99 * report["positions"]


def test_its_history_hides_face_down_cards_and_counts_seats_from_the_mover():
    deals = deals_of(advanced(Batch("bastos"), 3))
    moves, movers = small_model("bastos", kind="remembering").inputs(deals, np.array([0])).history[0, :, :4].tolist()
    assert (moves, movers) == ([-2, -2, -2, -1], [1, 2, 3, -1])
