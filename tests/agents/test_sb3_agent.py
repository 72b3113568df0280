"""Stable-Baselines3 models that were trained under its wrappers."""

import copy
import warnings

import cloudpickle
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from helpers import in_every_phase
from tindahan_env import agents, make_sb3_vec_env
from tindahan_env.eval import evaluate


def trained(wrap, folder):
    env = wrap(make_sb3_vec_env(8, opponents="random", seed=0))
    model = MaskablePPO("MlpPolicy", env, n_steps=8, n_epochs=1, seed=0).learn(64)
    model.save(folder / "m.zip")
    return model, env


def test_a_models_statistics_are_applied_live_and_from_files(tmp_path):
    model, env = trained(VecNormalize, tmp_path)
    env.save(tmp_path / "stats.pkl")
    view, before = in_every_phase({}, size=30).view(), copy.deepcopy(env.obs_rms.mean)
    plain, scaled = view.observe().astype(np.float32), env.normalize_obs(view.observe().astype(np.float32))
    wrong, right = (model.predict(x, action_masks=view.action_mask(), deterministic=True)[0] for x in (plain, scaled))
    assert (wrong != right).any()
    name = f"{tmp_path}/m.zip:vec_normalize={tmp_path}/stats.pkl"
    with warnings.catch_warnings(action="error", category=UserWarning):
        made = [agents.from_sb3(model), agents.from_sb3(model.policy, env), agents.load(name, trust_pickle=True)]
    for agent in (*made, *cloudpickle.loads(cloudpickle.dumps(made))):
        assert agent.act(view).tolist() == right.tolist()
    assert (env.obs_rms.mean == before).all()
    assert list(evaluate(made[2], "random", deals=2).to_dict()["agents"][0]["sha256"]) == ["m.zip", "stats.pkl"]

    with pytest.raises(ValueError, match=r"scaled observations.*vec_normalize=FILE"):
        agents.load(tmp_path / "m.zip", trust_pickle=True)
    for other, message in (("m.zip", "does not hold this model's VecNormalize"), ("none.pkl", "Cannot read")):
        with pytest.raises(ValueError, match=message):
            agents.load(name.replace("stats.pkl", other), trust_pickle=True)
    with pytest.raises(ValueError, match="--trust-pickle"):
        agents.load(name)
    with pytest.raises(ValueError, match="must be a VecNormalize"):
        agents.from_sb3(model, "stats.pkl")


@pytest.mark.filterwarnings("error::UserWarning")
def test_scaling_only_the_rewards_needs_no_statistics(tmp_path):
    model, _ = trained(lambda env: VecNormalize(env, norm_obs=False), tmp_path)
    loaded = agents.load(tmp_path / "m.zip", trust_pickle=True)
    assert not evaluate(agents.from_sb3(model), loaded, deals=2).margins.any()


def test_stacked_frames_are_named_as_the_cause():
    model = MaskablePPO("MlpPolicy", VecFrameStack(make_sb3_vec_env(1, opponents="random"), 3))
    with pytest.raises(ValueError, match="takes 3 stacked frames"):
        evaluate(agents.from_sb3(model), "random", deals=2)
