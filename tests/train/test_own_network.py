"""A user's network that offers the contract and nothing else gets all that the built-in one gets."""

import pickle
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from helpers import DATA, ROOT, TINY_RUN, advanced, stop_halfway, weights
from tindahan_env import Batch, agents
from tindahan_env.agents.neural import user_classes
from tindahan_env.agents.neural.model import Architecture, Model
from tindahan_env.core.rows import deals_of
from tindahan_env.eval import evaluate
from tindahan_env.train import train

GRU = f"{ROOT}/examples/own_network.py:Gru"


class Plain(nn.Module):
    def __init__(self, spec, width=8):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(width), nn.BatchNorm1d(width), nn.Dropout(0.2))
        self.policy, self.critic = nn.Linear(width, spec.actions), nn.Linear(width, 1)
        self.tied = self.critic
        self.register_buffer("attention_mask", torch.tensor(-torch.inf))

    def forward(self, observation):
        assert not torch.is_autocast_enabled("cpu")
        memo = self.body(observation)
        return self.policy(memo), memo

    def value(self, memo, hands):
        return self.critic(memo)[:, 0]


def test_a_recurrent_network_learns_and_guides_a_search(tmp_path, game):
    asked = TINY_RUN | {"steps": {"tindahan": 12_000, "bastos": 1}[game], "learning_rate": 0.005}  # Bastos is slower
    run = train(tmp_path, game=game, network=f"{GRU}:width=32,memory=4,window=2", **asked)
    assert game == "bastos" or evaluate(agents.load(run, trust_code=True), "random", deals=100).ci95[0] > 0
    view, search = advanced(Batch(game, size=2), 9).view(), f"search:worlds=2,model={run.path}"
    assert view.action_mask()[[0, 1], agents.load(search, trust_code=True).act(view)].all()
    for name in (run.path, search):
        with pytest.raises(ValueError, match=r"needs the class .*own_network.py:Gru.*--trust-code"):
            agents.load(name)


def test_its_history_hides_face_down_cards_and_counts_seats_from_the_mover():
    deals = deals_of(advanced(Batch("bastos"), 3))
    moves, movers = Model("bastos", Architecture(GRU, {})).inputs(deals, np.array([0])).history[0, :, :4].tolist()
    assert (moves, movers) == ([-2, -2, -2, -1], [1, 2, 3, -1])


def test_a_class_with_dropout_resumes_exactly_and_plays_without_it(tmp_path, monkeypatch):
    monkeypatch.setattr("tindahan_env.agents.neural.model.has_fast_bfloat16", lambda _: True)
    asked = TINY_RUN | {"network": partial(Plain, width=6), "league": 0.5, "snapshots": 4}
    whole = train(tmp_path / "whole", **asked)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", progress=stop_halfway, **asked)
    assert weights(train(tmp_path / "broken", resume=True).path) == weights(whole.path)
    agent = agents.load(whole, trust_code=True)
    assert not evaluate(agent, pickle.loads(pickle.dumps(agent)), deals=4).margins.any()
    assert agent.model.network.policy.in_features == 6


def broken(**methods):
    return type("Broken", (Plain,), methods)


def nan_gradient(self, observation):
    logits, memo = Plain.forward(self, observation)
    return logits + (0 * logits).sqrt(), memo


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (broken(__init__=lambda self: None), "Cannot make .*Broken: TypeError.*must take spec"),
        (broken(forward=lambda self, seen, moves, movers: 0), r"TypeError.*float32\[rows, 522\].*uses_history = True"),
        (broken(uses_history=True), r"forward\(observation, moves, movers\) raised TypeError"),
        (broken(forward=lambda self, seen: self.policy(self.body(seen))), r"gave float32\[7, 56\], not a pair"),
        (broken(forward=lambda self, seen: (self.body(seen), 0)), r"gave float32\[7, 8\], .*float\[rows, 56\]"),
        (broken(forward=lambda self, seen: (seen[:, :56] / 0, 0)), "not finite"),
        (broken(forward=lambda self, seen: (seen[:, :56], 0)), "no weight can change"),
        (broken(forward=nan_gradient), "gradients that are not finite"),
        (broken(value=lambda self, memo, hands: self.critic(memo)), r"gave float32\[7, 1\], not the shape \(7,\)"),
        (broken(value=lambda self, memo, hands: self.critic(memo).squeeze()), r"not the shape \(1,\)"),
        (broken(value=None), r"value\(memo, hands\) raised"),
        (nn.Identity, "is not a torch.nn.Module with weights"),
        (nn.Linear(1, 1), "must be a class or its name"),
        (partial(Plain, width=(1, 2)), "must be numbers, truth values or words"),
        (f"{GRU}:widht=3", "unexpected keyword argument 'widht'"),
        (f"{GRU}x", "has no class Grux"),
        ("nowhere.py:Net", "no such file"),
        ("net.py", "relative, fruit. Or name your own class"),
    ],
)
def test_a_broken_network_is_refused_before_the_folder_is_made(tmp_path, network, message):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", network=network, **TINY_RUN)
    assert not list(tmp_path.iterdir())


def test_the_stored_model_of_version_2_plays_with_its_copy_of_the_code(tmp_path, monkeypatch):
    monkeypatch.setattr(user_classes, "_AT_HAND", {})
    agent = agents.load(shutil.copytree(DATA / "v2" / "own_network", tmp_path / "moved"), trust_code=True)
    assert agent.act(Batch(size=6).view()).tolist() == [29, 29, 1, 29, 1, 1]


def test_the_stored_model_finds_its_class_beside_it_and_only_if_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr(user_classes, "_AT_HAND", {})
    folder = shutil.copytree(DATA / "v1" / "own_network", tmp_path / "moved")
    source, view = folder / "tiny.py", Batch(size=6).view()
    assert agents.load(folder, trust_code=True).act(view).tolist() == [29, 29, 1, 29, 1, 1]
    assert list(evaluate(agents.load(folder, trust_code=True), "random", deals=2).to_dict()["agents"][0]["sha256"]) == [
        "model.safetensors",
        "tiny.py",
    ]

    source.write_text(source.read_text().replace("(observation)", "(-observation)"))
    with pytest.raises(ValueError, match="Tiny has changed since the training"):
        agents.load(folder, trust_code=True)
    source.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(ValueError, match="--trust-code"):
        agents.load(folder)
    assert not (tmp_path / "ran").exists()
    source.unlink()
    with pytest.raises(ValueError, match="needs its network's class, where it was or beside it"):
        agents.load(folder, trust_code=True)


@pytest.mark.slow
def test_workers_train_a_named_class_and_a_local_one_as_this_process_does(tmp_path):
    class Local(nn.Module):
        def __init__(self, spec):
            super().__init__()
            self.layer = nn.Linear(spec.features, spec.actions)

        def forward(self, observation):
            return self.layer(observation), observation

        def value(self, memo, hands):
            return self.layer(memo)[:, 0]

    for name, network in (("named", f"{GRU}:width=8,memory=4"), ("local", Local)):
        asked = TINY_RUN | {"network": network, "league": 0.5, "snapshots": 3}
        here, there = (train(Path(tmp_path, f"{name}{count}"), workers=count, **asked) for count in (1, 2))
        assert weights(here.path) == weights(there.path)
