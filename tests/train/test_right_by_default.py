"""A run gives the model that was trained, with the code that it was trained with, measured on deals that are new."""

import json
import random
import shutil

import numpy as np
import pytest
import torch

from helpers import DATA, TINY_RUN, stop_halfway, weights
from tindahan_env import Batch, agents
from tindahan_env.agents.neural.model_files import read_model
from tindahan_env.eval import advise, evaluate
from tindahan_env.train import experiment, train
from tindahan_env.train.resolving import resolve

NETWORK = """
import numpy, torch
def squash(memo): return memo.relu()
class Net(torch.nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.body, self.head = torch.nn.Linear(spec.features, 8), torch.nn.Linear(8, spec.actions + 1)
        self.order = torch.arange(spec.features)
        {}
    def forward(self, observation):
        out = self.head(squash(self.body(observation[:, self.order])))
        return out[:, 1:], out[:, 0]
    def value(self, memo, hands): return memo
"""


def network(folder, line="", change=("", "")):
    (folder / "net.py").write_text(NETWORK.format(line).replace(*change))
    return f"{folder}/net.py:Net"


def policy(run):
    return agents.load(run, trust_code=True).policy(Batch(size=4).view(), 1).tolist()


def test_a_run_plays_with_its_own_copy_of_the_code_and_a_bare_model_refuses_an_edit(tmp_path):
    run = train(tmp_path / "run", network=network(tmp_path), snapshots=1, **TINY_RUN)
    before, bare = policy(run), shutil.copy(run.path / "model.safetensors", tmp_path / "bare.safetensors")
    network(tmp_path, change=("relu", "tanh"))
    assert policy(run) == policy(run.snapshots[0]) == before
    with pytest.raises(ValueError, match=r"net\.py has changed since the training"):
        policy(bare)


def test_each_run_of_a_notebook_keeps_its_own_class(tmp_path):
    def trained(name, change):
        exec(NETWORK.format("").replace(*change), cell := {"__name__": "notebook"})
        return train(tmp_path / name, network=cell["Net"], **TINY_RUN)

    before = policy(first := trained("a", ("", "")))
    assert policy(trained("b", ("relu", "tanh"))) != before
    assert policy(first) == before


@pytest.mark.parametrize("edited", ["net.py", "bot.py"])
def test_a_run_or_an_experiment_does_not_resume_with_edited_code(tmp_path, edited):
    (tmp_path / "bot.py").write_text("def choose(position): return position['legal'][0]\n")
    terms = TINY_RUN | {"steps": 300, "network": network(tmp_path), "opponents": [f"{tmp_path}/bot.py:choose"]}
    design = terms | {"seeds": 1, "arms": {"a": {}}}
    train(tmp_path / "run", **terms), experiment(design, tmp_path / "many")
    (tmp_path / edited).write_text((tmp_path / edited).read_text() + "\n")
    with pytest.raises(ValueError, match=f"{edited} has changed since the run"):
        train(tmp_path / "run", resume=True, **terms)
    with pytest.raises(ValueError, match=f"{edited} has changed since the experiment"):
        experiment(design, tmp_path / "many", resume=True)


@pytest.mark.parametrize("key", ["network", "method", "eval_against", "opponents"])
def test_a_run_folder_runs_no_code(tmp_path, key):
    out, name = shutil.copytree(DATA / "v1" / "run", tmp_path / "run"), f"{tmp_path}/mark.py:Mark"
    (tmp_path / "mark.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    settings = json.loads((out / "run.json").read_text()) | {key: [name] if key == "opponents" else name}
    (out / "run.json").write_text(json.dumps(settings))
    with pytest.raises(ValueError, match="--trust-code"):
        train(out, resume=True)
    assert not (tmp_path / "ran").exists()


def test_a_stored_run_goes_on_without_revive_and_with_the_successor_of_a_retired_agent(tmp_path):
    out = shutil.copytree(DATA / "v1" / "run", tmp_path / "run")
    settings = json.loads((out / "run.json").read_text()) | {"revive": True, "eval_against": "pretrained-v1"}
    (out / "run.json").write_text(json.dumps(settings))
    with pytest.warns(UserWarning, match="pretrained-v1, which is retired. It goes on with pretrained-v4"):
        assert train(out, resume=True).curve[-1]["steps"] >= settings["steps"]


@pytest.mark.parametrize(
    "line",
    [
        "self.order = torch.randperm(spec.features)",
        "self.register_buffer('half_', torch.ones(2, dtype=torch.bfloat16))",
        "self.register_buffer('few', torch.eye(2).to_sparse())",
        "type(self).get_extra_state = lambda self: {}",
        "self.register_buffer('a', None); self.register_forward_hook(lambda m, *_: setattr(m, 'a', torch.ones(1)))",
    ],
)
def test_a_network_that_would_not_be_saved_whole_is_refused_before_training(tmp_path, line):
    with pytest.raises(ValueError, match=r"Net\.state_dict\(\) .* It must keep all"):
        train(tmp_path / "run", network=network(tmp_path, line), seed=1, **TINY_RUN)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("algo", ["selfplay", "maskable-ppo"])
def test_one_seed_gives_one_model_and_the_callers_generators_are_left_alone(tmp_path, algo):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    name = network(tmp_path, "self.body.bias.data = torch.tensor(numpy.random.rand(8), dtype=torch.float32)")
    before, terms = states(), TINY_RUN | {"algo": algo, "network": name, "steps": 600}
    first = weights(train(tmp_path / "a", **terms).path)
    assert states() == before
    np.random.rand()  # noqa: NPY002
    assert weights(train(tmp_path / "b", **terms).path) == first


def test_a_run_from_a_model_keeps_its_network_takes_gentle_steps_and_resumes(tmp_path):
    with pytest.raises(ValueError, match="keeps the width of its --init, which is 128"):
        train(tmp_path / "a", init="pretrained", width=64, **TINY_RUN)
    terms = TINY_RUN | {"init": "pretrained", "rules": {"sellers": 6}}
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "a", **terms, progress=stop_halfway)
    assert weights(train(tmp_path / "a", resume=True).path) == weights(train(tmp_path / "b", **terms).path)
    assert json.loads((tmp_path / "a" / "run.json").read_text())["learning_rate"] < 1e-3
    assert read_model(tmp_path / "a" / "model.safetensors").rule_ranges == {}


@pytest.mark.parametrize(
    ("given", "learning_rate"),
    [
        ({}, 0.003),
        ({"steps": "20m"}, 0.003),
        ({"minutes": 1}, 0.005),
        ({"steps": "8m"}, 0.005),
        ({"minutes": 10, "learning_rate": 0.005}, 0.005),
        ({"minutes": 10, "init": "pretrained"}, 0.0004),
        ({"minutes": 10, "algo": "maskable-ppo"}, 0.002),
        ({"minutes": 10, "network": "net.py:Net"}, 0.002),
    ],
)
def test_only_long_self_play_from_nothing_gets_the_gentler_learning_rate(given, learning_rate):
    assert resolve(given).learning_rate == learning_rate


NOTING_BOT = """
def choose(position, notes):
    with open(notes, "a") as file:
        print(position["rules"].get("card_penalty", 1), file=file)
    return position["legal"][0]
"""


def test_the_rules_vary_against_a_fixed_opponent_too_and_it_is_told_them(tmp_path):
    (tmp_path / "bot.py").write_text(NOTING_BOT)
    bot = f"{tmp_path / 'bot.py'}:choose:notes={tmp_path / 'notes'}"
    train(tmp_path / "run", **TINY_RUN | {"deals": 2, "steps": 1000, "width": 8}, vary_rules=True, opponents=[bot])
    assert len(set((tmp_path / "notes").read_text().split())) > 2


def test_a_model_of_varied_rules_judges_under_its_own_rule_beyond_the_ranges(tmp_path):
    run = train(tmp_path, **TINY_RUN | {"steps": 1, "width": 8}, vary_rules=True, rules={"card_penalty": 6})
    assert advise(Batch(rules={"card_penalty": 6, "sellers": 3}).view(), judge=run, worlds=2)
    with pytest.raises(ValueError, match="trained with card_penalty from 0 to 4"):
        advise(Batch(rules={"card_penalty": 9}).view(), judge=run, worlds=2)


def test_measuring_changes_nothing_and_an_interval_holds_the_luck_of_the_deals(tmp_path):
    design = TINY_RUN | {"seeds": 2, "arms": {"a": {}}, "learning_rate": 1e-3}
    once, often = (experiment(design | {"evals": evals}, tmp_path / str(evals)) for evals in (1, 7))
    assert weights(once.path / "runs" / "a" / "seed-0") == weights(often.path / "runs" / "a" / "seed-0")
    last = json.loads((once.path / "runs" / "a" / "seed-0" / "progress.json").read_text())["curve"][-1]
    assert np.ptp(once.arms["a"]["ci95"]) > 0.5 * np.ptp(last["ci95"])


def test_a_clone_is_never_measured_on_the_deals_that_it_learnt(tmp_path):
    evaluate("heuristic", "greedy", deals=30, record=tmp_path / "deals.jsonl")
    run = train(tmp_path / "run", algo="imitation", records=tmp_path / "deals.jsonl", **TINY_RUN)
    assert 0 < run.curve[-1]["accuracy"] < 1
    result = evaluate(run, "greedy", deals=4).to_dict()
    assert (result["seed"], result["notes"][0]) == (
        1,
        "A model learnt from the deals of seed 0, so these are of seed 1.",
    )
    assert evaluate(run, "greedy", deals=4, seed=5).to_dict()["seed"] == 5
