"""Retired agents, and names that come out of files."""

import warnings

import pytest

from tindahan_env import agents
from tindahan_env.agents.loading import BUILT_IN
from tindahan_env.agents.names import CURRENT, RETIRED, stored_name
from tindahan_env.support.trust import trusting

CODE = [
    "mark.py:choose",
    "os:getcwd",
    "exec:touch marked",
    "search:model=mark.py:choose",
    "Search:Model=mark.py:choose",
    "search:opponents=exec:touch marked",
    "search:worlds=2,opponents=search:model=mark.py:choose",
    'search:opponents="mark.py:choose"',
]


@pytest.fixture(autouse=True)
def marking_bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mark.py").write_text("open('marked', 'w').close()\ndef choose(position): ...")


def test_every_version_is_either_shipped_or_retired_in_favour_of_a_shipped_one():
    versions = {f"{name}-v{number + 1}" for name, newest in CURRENT.items() for number in range(newest)}
    assert versions <= BUILT_IN.keys() ^ RETIRED.keys()
    assert set(RETIRED.values()) <= BUILT_IN.keys()


@pytest.mark.parametrize("name", ["pretrained-v1", "pretrained-v3:level=2", "search-v4", "search:model=pretrained-v2"])
def test_a_retired_name_that_is_typed_gets_its_successor_in_the_refusal(name):
    retired = next(one for one in RETIRED if one in name)
    with pytest.raises(ValueError, match=f"{retired} is retired. Its successor is {RETIRED[retired]}"):
        agents.load(name)


def test_a_retired_name_in_a_file_goes_on_with_its_successor_and_says_so():
    with pytest.warns(UserWarning, match=r"run\.json names search-v2.*retired"):
        name = stored_name("search-v2:worlds=8,model=pretrained-v1", "run.json")
    assert name == f"{RETIRED['search-v2']}:worlds=8,model={RETIRED['pretrained-v1']}"
    with warnings.catch_warnings(action="error"):
        assert stored_name("Pretrained:level=2", "run.json") == "Pretrained:level=2"


@pytest.mark.parametrize("name", CODE)
def test_a_name_in_a_file_runs_code_only_if_it_is_trusted_or_typed_again(name):
    with pytest.raises(ValueError, match=r"game\.json names the agent .* --trust-code"):
        stored_name(name, "game.json")
    with trusting("true", 1), pytest.raises(ValueError, match="--trust-code"):
        stored_name(name, "game.json")
    with trusting(code=True):
        assert stored_name(name, "game.json") == name
    assert stored_name(name, "game.json", typed=[name]) == name


def test_a_bot_named_as_a_network_is_refused_before_its_code_runs(tmp_path):
    with pytest.raises(ValueError, match="not one of our networks"):
        agents.load("search:model=mark.py:choose")
    assert not (tmp_path / "marked").exists()


@pytest.mark.parametrize("trust", ["false", "true", 1, [True]])
def test_only_true_trusts_a_pickle(tmp_path, trust):
    (tmp_path / "m.zip").touch()
    with pytest.raises(ValueError, match="trust_pickle=True"):
        agents.load("m.zip", trust_pickle=trust)
