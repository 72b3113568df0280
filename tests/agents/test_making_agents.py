import importlib
import os
import sys

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

from helpers import in_every_phase, run_python
from tindahan_env import Batch, agents, make_sb3_vec_env
from tindahan_env.eval import evaluate

BOT = """
from dataclasses import dataclass

@dataclass
class Bot:
    depth: int = 1
    style: str = ""
    bold: bool = False
    seed: int = -1

    def act(self, view):
        return view.action_mask().argmax(axis=1)

class Idle:
    pass
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_bot.py").write_text(BOT)
    (tmp_path / "broken.py").write_text("def (")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.mark.parametrize("source", ["my_bot.py", "my_bot"])
def test_a_users_class_gets_its_settings_and_the_seed(folder, source):
    bot = agents.load(f"{source}:Bot:depth=3,style=calm,bold=true", seed=9)
    assert vars(bot) == {"depth": 3, "style": "calm", "bold": True, "seed": 9}


def test_a_built_in_name_wins_over_a_folder_and_means_its_newest_version(folder):
    (folder / "greedy").mkdir()
    assert agents.load("greedy").name == "greedy-v1"
    assert agents.load("montecarlo").name == agents.load("montecarlo-v1:worlds=32").name == "montecarlo-v1:worlds=32"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("clever", "Unknown agent 'clever'. Choose from random, greedy"),
        ("", "Unknown agent"),
        ("x" * 5000, "Unknown agent"),
        ("heuristic-v9", "The newest is heuristic-v1"),
        ("montecarlo:world=3", "no setting 'world'. Its settings: worlds"),
        ("montecarlo:worlds=0", "worlds must be a whole number"),
        ("montecarlo:8", "key=value"),
        ("pretrained:level=6", "level must be a whole number from 1 to 5"),
        ("search:model=greedy", "greedy is not one of our networks"),
        ("runs/none", "no model or run folder at 'runs/none'"),
        (".", "holds no model.safetensors"),
        ("my_bot.py", "Name the class"),
        ("my_bot.py:Nobody", "has no class Nobody"),
        ("my_bot.py:Idle", r"no act\(view\)"),
        ("my_bot.py:Bot:width=2", "Cannot make Bot: TypeError"),
        ("broken.py:Bot", "SyntaxError"),
        ("missing.py:Bot", "no such file"),
        ("missing:Bot", "No module named 'missing'"),
        ("exec:", "There is no program"),
        ("exec:no-such-program --fast", "no program 'no-such-program'"),
        ("exec:python 'bot.py", "Check its quotes"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_name_is_explained(folder, name, message):
    with pytest.raises(ValueError, match=message):
        agents.load(name)


def test_a_policy_gets_live_rows_only(game):
    batch = in_every_phase({"game": game}, size=80)

    def first_legal(observations, masks):
        assert (observations == batch.observe()[~batch.done]).all()
        return masks.argmax(axis=1)

    moves = agents.from_policy(first_legal).act(batch.view())
    assert (moves == batch.action_mask().argmax(axis=1))[~batch.done].all()


@pytest.mark.parametrize("name", ["random", "heuristic", "montecarlo:worlds=2", "pretrained", "search:worlds=2"])
def test_a_restricted_agent_keeps_to_its_moves_unless_it_has_none(name):
    view = in_every_phase({}, size=30).view()
    no_cards = agents.restrict(agents.load(name), np.arange(56) >= 50).act(view)
    assert ((no_cards >= 50) == view.action_mask()[:, 50:].any(axis=1)).all()
    assert view.action_mask()[np.arange(30), no_cards].all()
    only_cards = agents.restrict(agents.load(name), lambda seen: seen.action_mask() & (np.arange(56) < 50))
    assert only_cards.act(view).max() < 50


def test_a_bad_restriction_is_explained():
    with pytest.raises(ValueError, match=r"allow must give a bool array of shape \(56,\)"):
        agents.playout(Batch(), agents.restrict(agents.load("random"), [1, 2]))


def test_a_live_sb3_model_plays_and_its_zip_needs_trust(tmp_path):
    model = MaskablePPO("MlpPolicy", make_sb3_vec_env(1, opponents="random"), seed=0)
    model.save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="--trust-pickle"):
        agents.load(tmp_path / "model.zip")
    loaded = agents.load(tmp_path / "model.zip", trust_pickle=True)
    assert not evaluate(agents.from_sb3(model), loaded, deals=4).margins.any()
    with pytest.raises(ValueError, match="the game that it was trained on"):
        evaluate(loaded, "random", "bastos", deals=2)
    with pytest.raises(ValueError, match="takes action masks"):
        agents.from_sb3(PPO("MlpPolicy", "CartPole-v1"))


@pytest.mark.parametrize(
    ("left", "cause"), [(None, "No module named 'my_layers'"), ("", "get attribute 'Mine' on <module 'my_layers'")]
)
def test_a_zip_that_needs_a_users_code_names_it(tmp_path, monkeypatch, left, cause):
    module = tmp_path / "my_layers.py"
    module.write_text("import torch\nclass Mine(torch.nn.ReLU): pass")
    monkeypatch.syspath_prepend(tmp_path)
    layers = {"activation_fn": importlib.import_module("my_layers").Mine}
    MaskablePPO("MlpPolicy", make_sb3_vec_env(1, opponents="random"), policy_kwargs=layers).save(tmp_path / "m.zip")
    del sys.modules["my_layers"]
    module.unlink() if left is None else module.write_text(left)
    with pytest.raises(ValueError, match=f"needs code that is not here: .*{cause}"):
        agents.load(tmp_path / "m.zip", trust_pickle=True)
    sys.modules.pop("my_layers", None)


@pytest.mark.parametrize("trust_pickle", [False, True])
def test_a_zip_cannot_guide_a_search_however_it_is_trusted(tmp_path, trust_pickle):
    (tmp_path / "m.zip").touch()
    with pytest.raises(ValueError, match="is not one of our networks"):
        agents.load(f"search:model={tmp_path / 'm.zip'}", trust_pickle=trust_pickle)


EVERYTHING = """
import pickle, random, numpy as np, torch, gymnasium, tindahan_env
from tindahan_env import agents
from tindahan_env.eval import evaluate
from sb3_contrib import MaskablePPO
MaskablePPO("MlpPolicy", tindahan_env.make_sb3_vec_env(1, opponents="random"), seed=0).save("model.zip")
random.seed(); np.random.seed(); torch.seed()
state = lambda: pickle.dumps((random.getstate(), np.random.get_state(), torch.get_rng_state().tolist()))
before = state()
agents.load("model.zip", trust_pickle=True)
tindahan_env.env().reset()
tindahan_env.make_sb3_vec_env(2, opponents="random").reset()
print(gymnasium.make_vec("tindahan_env/Tindahan-v0", 8, opponents=["random", "pretrained"]).reset(seed=1)[0].sum(1))
print(evaluate("search:worlds=2", "pretrained:level=2", deals=2).margins)
assert state() == before
"""


@pytest.mark.slow
def test_no_global_random_state_is_used_and_the_hash_seed_changes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(EVERYTHING, {})
    other_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    assert capsys.readouterr().out.strip() == run_python(EVERYTHING, tmp_path, PYTHONHASHSEED=other_seed)


def test_a_restricted_agent_keeps_the_abilities_of_the_one_inside():
    restricted = agents.restrict(agents.load("pretrained"), np.ones(56, bool))
    result = evaluate(restricted, "random", deals=2, rules={"trick_points": 9}).to_dict()
    assert "was trained with trick_points from 0 to 4" in result["notes"][0]
    assert list(result["agents"][0]["sha256"]) == ["tindahan-4-v5.safetensors"]
