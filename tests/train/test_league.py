"""Snapshots, opponents and rewards."""

import json

import numpy as np
import pytest

from helpers import TINY_RUN, advanced, stop_halfway, weights
from tindahan_env import Batch, agents
from tindahan_env.agents.neural.tensor_files import read_tensors
from tindahan_env.agents.seating import LEARNER
from tindahan_env.eval import tournament
from tindahan_env.train import train
from tindahan_env.train.selfplay.rollout import collect
from tindahan_env.train.selfplay.tasks import Rollout

TINY = TINY_RUN | {"width": 8, "depth": 1}


@pytest.mark.slow
def test_snapshots_are_evenly_spaced_change_nothing_and_enter_a_tournament(tmp_path):
    seen = []
    run = train(tmp_path / "run", snapshots=3, progress=lambda *counts: seen.append(counts), **TINY | {"deals": 8})
    steps = [read_tensors(path, "model", 2)[1]["training"]["steps"] for path in run.snapshots]
    assert [path.name for path in run.snapshots] == ["1.safetensors", "2.safetensors", "3.safetensors"]
    assert steps == pytest.approx([1533, 2866, 4200], abs=200)
    assert run.snapshots[-1].read_bytes() == weights(train(tmp_path / "plain", **TINY | {"deals": 8}).path)
    assert run.curve == json.loads((run.path / "progress.json").read_text())["curve"]
    assert (seen[0], seen[-1]) == ((0, 4000), (4000, 4000))
    assert len(tournament(run.snapshots, deals=2).to_dict()["ratings"]) == 3


@pytest.mark.slow
def test_a_league_seats_earlier_snapshots_at_its_share_of_tables_and_resumes_exactly(tmp_path, game, monkeypatch):
    rollouts, play = [], Rollout.experience
    monkeypatch.setattr(Rollout, "experience", lambda self, opponents: rollouts.append(self) or play(self, opponents))
    asked = TINY | {"game": game, "league": 0.75, "snapshots": 4}
    whole = train(tmp_path / "whole", **asked)
    assert (len(rollouts[0].league), len(rollouts[-1].league)) == (0, 3)
    learners = np.concatenate([(one.seating == LEARNER).sum(axis=1) for one in rollouts if one.league])
    assert set(learners) == {1, 4}
    assert (learners == 1).mean() == pytest.approx(0.75, abs=0.12)

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", progress=stop_halfway, **asked)
    (tmp_path / "broken" / "snapshots" / "3.safetensors").write_text("from before a kill")
    first = (tmp_path / "broken" / "snapshots" / "1.safetensors").rename(tmp_path / "away")
    with pytest.raises(ValueError, match=r"league needs the snapshot .*1\.safetensors"):
        train(tmp_path / "broken", resume=True)
    first.rename(tmp_path / "broken" / "snapshots" / "1.safetensors")
    resumed = train(tmp_path / "broken", resume=True)
    assert [path.read_bytes() for path in resumed.snapshots] == [path.read_bytes() for path in whole.snapshots]


@pytest.mark.parametrize("name", ["pretrained-v4", "pretrained:level=2"])
def test_a_network_in_the_other_seats_keeps_its_policy(tmp_path, game, monkeypatch, name):
    seated = []
    monkeypatch.setattr(f"{Rollout.__module__}.collect", lambda *given: seated.extend(given[3]) or collect(*given))
    monkeypatch.setattr("tindahan_env.agents.neural.model.has_fast_bfloat16", lambda _: False)
    train(tmp_path, game=game, opponents=[name], **TINY | {"steps": 200})
    view = advanced(Batch(game, size=200), 6).view()
    assert np.abs(seated[0].policy(view) - agents.load(name).policy(view)).sum(axis=1).mean() < 0.02


@pytest.mark.parametrize("role", ["opponents", "eval_against"])
def test_a_network_that_never_saw_the_runs_rules_is_named_in_a_warning(tmp_path, role):
    with pytest.warns(UserWarning, match="pretrained-v4 was trained with card_penalty=1, and may play worse"):
        train(tmp_path, rules={"card_penalty": 3}, **TINY | {role: "pretrained-v4", "steps": 200})


@pytest.mark.parametrize("reward", ["win", "score"])
def test_the_critic_learns_the_reward_and_search_reads_only_margins(tmp_path, monkeypatch, reward):
    run = train(tmp_path, reward=reward, gae_lambda=1, learn_share=1, **TINY | {"steps": 12_000})
    batch, agent = advanced(Batch(size=50), 6), agents.load(f"{run.path}:temperature=1")
    expected = agent.value(batch).mean()
    assert expected == pytest.approx({"win": 1 / 4, "score": agents.playout(batch, agent).mean()}[reward], rel=0.3)
    monkeypatch.delattr("tindahan_env.agents.neural.model.Model.value")
    view = Batch().view()
    assert view.action_mask()[0, agents.load(f"search:worlds=2,model={run.path}").act(view)]
