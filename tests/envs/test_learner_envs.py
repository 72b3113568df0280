"""The Gymnasium and Stable-Baselines3 environments."""

import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common import env_checker
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor, VecNormalize

from helpers import DATA, is_running, program
from tindahan_env import agents, make_sb3_vec_env, observation_layout


def name(game):
    return f"tindahan_env/{game.title()}-v0"


def pick(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


class Witness:
    """Plays at random, and notes the seats and the batch sizes that it was given."""

    def __init__(self):
        self.seats, self.sizes = set(), []

    def act(self, view):
        self.seats |= set(view.seat.tolist())
        self.sizes.append(len(view))
        return agents.load("random").act(view)


@pytest.mark.filterwarnings("ignore:.*forfeits the episode")
def test_the_libraries_own_checkers_pass(table):
    env = gymnasium.make(name(table["game"]), num_players=table["num_players"], opponents="random")
    check_env(env.unwrapped)
    env_checker.check_env(env)
    assert env.observation_space.dtype == np.float32


@pytest.mark.parametrize("reward", ["score", "dense"])
@pytest.mark.parametrize("match", [False, True])
def test_the_learner_has_one_seats_decisions_and_that_seats_rewards(game, reward, match):
    witness, rng, seats = Witness(), np.random.default_rng(0), set()
    env = gymnasium.make(name(game), opponents=witness, reward=reward, match=match, on_illegal="raise")
    for episode in range(3 if match else 20):
        (seen, info), total, ended = env.reset(seed=episode), 0.0, False
        witness.seats.clear()
        seat = info["seat"]
        while not ended:
            assert (seen == env.unwrapped._tables.deals.observe(seats=np.array([seat]))[0]).all()
            assert seen[observation_layout(game)["to_move"]][0] == 1
            assert (info["action_mask"] == env.get_wrapper_attr("action_masks")()).all()
            seen, paid, ended, _, info = env.step(pick(info["action_mask"], rng))
            total += paid
        assert total == info["score"] == env.unwrapped._tables.deals.scores()[0, seat]
        assert witness.seats == {0, 1, 2, 3} - {seat}
        seats.add(seat)
    assert match or seats == {0, 1, 2, 3}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_the_single_environment_is_independent(game, duplicate):
    env = gymnasium.make(name(game), opponents=["random", "random"]).unwrapped
    _, info = env.reset(seed=1)
    twin, move = duplicate(env), info["action_mask"].argmax()
    assert (twin.step(move)[0] == env.step(move)[0]).all()
    assert (twin.reset()[0] == env.reset()[0]).all()


def test_opponents_are_drawn_from_a_list_move_in_batches_and_can_be_changed():
    first, second, third = Witness(), Witness(), Witness()
    env = gymnasium.make_vec(name("tindahan"), 400, opponents=[first, second])
    _, info = env.reset(seed=0)
    assert min(max(first.sizes), max(second.sizes)) > 100
    env.unwrapped.set_opponents(third)
    calls = len(first.sizes)
    env.step(info["action_mask"].argmax(axis=1))
    assert (len(first.sizes), max(third.sizes) > 200) == (calls, True)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_episode_statistics_are_right_in_each_autoreset_mode(game, mode):
    inner = gymnasium.make_vec(
        name(game), 16, opponents="random", reward="dense", autoreset_mode=mode, on_illegal="raise"
    )
    assert inner.metadata["autoreset_mode"] is mode
    is_next_step = mode is AutoresetMode.NEXT_STEP
    env = RecordEpisodeStatistics(NormalizeObservation(inner) if is_next_step else inner)
    (_, info), rng, ended, episodes = env.reset(seed=0), np.random.default_rng(0), np.zeros(16, bool), 0
    for _ in range(60):
        waited = ended & is_next_step
        _, rewards, ended, _, info = env.step(np.where(waited, -5, pick(info["action_mask"], rng)))
        assert not rewards[waited].any()
        assert not ended[waited].any()
        assert (info["action_mask"].any(axis=1) == ~(ended & is_next_step)).all()
        if ended.any():
            episodes += ended.sum()
            assert (info["episode"]["r"] == (info if is_next_step else info["final_info"])["score"])[ended].all()
            assert is_next_step or [seen is not None for seen in info["final_obs"]] == ended.tolist()
    assert episodes > 32


def test_without_autoreset_rows_wait_for_a_reset_mask():
    env = gymnasium.make_vec(name("tindahan"), 4, opponents="random", autoreset_mode="Disabled")
    _, info = env.reset(seed=0)
    for _ in range(40):
        _, _, ended, _, info = env.step(info["action_mask"].argmax(axis=1))
    assert ended.all()
    _, info = env.reset(options={"reset_mask": np.array([True, False, True, False])})
    assert info["action_mask"].any(axis=1).tolist() == [True, False, True, False]


def test_a_masked_action_ends_only_its_own_row_or_raises():
    for on_illegal in ("forfeit", "raise"):
        env = gymnasium.make_vec(name("tindahan"), 3, opponents="random", on_illegal=on_illegal)
        _, info = env.reset(seed=0)
        moves = info["action_mask"].argmax(axis=1)
        moves[1] = info["action_mask"][1].argmin()
        with pytest.raises(ValueError, match="from 0 to 55"):
            env.step(np.array([moves[0], 56, moves[2]]))
        if on_illegal == "raise":
            with pytest.raises(ValueError, match="Row 1: "):
                env.step(moves)
            assert (env.action_masks() == info["action_mask"]).all()
        else:
            with pytest.warns(UserWarning, match="Row 1: "):
                _, rewards, ended, _, info = env.step(moves)
            assert (rewards.tolist(), ended.tolist()) == ([0, -53, 0], [False, True, False])
            assert info["illegal"].tolist() == [0, 1, 0]


def test_the_sb3_vec_env_keeps_its_contract(game):
    env, twin = (make_sb3_vec_env(8, game, opponents="random", reward="score", seed=3) for _ in range(2))
    assert (env.reset() == twin.reset()).all()
    assert (env.has_attr("action_masks"), env.has_attr("nothing")) == (True, False)
    assert len(env.env_method("action_masks", indices=[1, 2])) == 2
    to_move, endings = observation_layout(game)["to_move"], 0
    for _ in range(30):
        seen, rewards, ended, infos = env.step(np.stack(env.env_method("action_masks")).argmax(axis=1))
        assert (seen[:, to_move.start] == 1).all()
        assert (np.stack([info["action_mask"] for info in infos]) == env.action_masks()).all()
        assert ["terminal_observation" in info for info in infos] == ended.tolist()
        for row in np.flatnonzero(ended):
            assert not infos[row]["terminal_observation"][to_move].any()
            assert rewards[row] == infos[row]["score"]
            endings += 1
    assert endings >= 8


@pytest.mark.parametrize("kind", ["ours", "subprocess"])
def test_masks_apply_in_training_and_evaluation(game, kind):
    settings = {"opponents": "random", "on_illegal": "raise"}
    if kind == "ours":
        env = VecNormalize(VecMonitor(make_sb3_vec_env(2, game, **settings)))
    else:
        env = VecMonitor(SubprocVecEnv([partial(gymnasium.make, f"tindahan_env:{name(game)}", **settings)] * 2))
    try:
        model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0).learn(128)
        _, lengths = evaluate_policy(model, env, n_eval_episodes=4, return_episode_rewards=True)
    finally:
        env.close()
    assert min(lengths) >= 10


def test_a_very_sure_policy_does_not_die_of_the_simplex_check(game):
    """Long runs end with logits like these."""
    model = MaskablePPO("MlpPolicy", make_sb3_vec_env(64, game, opponents="random"), n_steps=16, n_epochs=1, seed=0)
    model.policy.action_net.weight.data *= 5000
    assert model.learn(4096).num_timesteps == 4096


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"opponents": []}, "opponents is empty"),
        ({"opponents": "clever"}, "Unknown agent 'clever'"),
        ({"opponents": object()}, "is not an agent"),
        ({"on_illegal": "ignore"}, "forfeit, raise"),
        ({"render_mode": "3d"}, "ansi, human, rgb_array"),
        ({"autoreset_mode": "later"}, "NextStep"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make_vec(name("tindahan"), 2, **settings)


def test_opponents_are_checked_at_once_and_ended_on_close():
    env = make_sb3_vec_env(8, "bastos", opponents=program("fair"), seed=0)
    env.reset()
    with pytest.raises(ValueError, match="a model for tindahan"):
        env.set_opponents(DATA / "v1" / "run")
    env.step(env.action_masks().argmax(axis=1))
    pid = env._tables._opponents[0]._copies[0]._process.pid
    env.close()
    assert not is_running(pid)


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_max_episode_steps_truncates_each_row_where_it_stands(mode):
    settings = {"opponents": "random", "match": True, "autoreset_mode": mode, "on_illegal": "raise"}
    env, endless = (gymnasium.make_vec(name("bastos"), 3, **settings, max_episode_steps=most) for most in (14, None))
    _, info = env.reset(seed=0)
    endless.reset(seed=0)
    for step in range(1, 15):  # into the second deal, so that there are points that must not be paid
        moves = info["action_mask"].argmax(axis=1)
        (seen, rewards, terminated, truncated, info), unbroken = env.step(moves), endless.step(moves)[0]
        assert (truncated.tolist(), terminated.any(), rewards.any()) == ([step == 14] * 3, False, False)
    assert (np.stack(info.get("final_obs", seen)) == unbroken).all()
    is_restarted = mode is AutoresetMode.SAME_STEP
    _, rewards, terminated, truncated, _ = env.step(info["action_mask"].argmax(axis=1) if is_restarted else [-5] * 3)
    assert (truncated.tolist(), terminated.any(), rewards.any()) == ([mode is AutoresetMode.DISABLED] * 3, False, False)


def test_sb3s_reset_infos_follow_each_autoreset():
    env, endings = make_sb3_vec_env("8", "Bastos", "3", opponents="random", seed=0), 0
    env.reset()
    for _ in range(30):
        _, _, ended, _ = env.step(env.action_masks().argmax(axis=1))
        for row in np.flatnonzero(ended):
            first, endings = env.reset_infos[row], endings + 1
            assert (first["seat"], first["score"]) == (env._tables._seats[row], 0)
            assert (first["action_mask"] == env.action_masks()[row]).all()
    assert endings >= 8


def test_sb3s_environment_returns_text_or_prints_it_at_each_step(capsys):
    quiet, loud = (make_sb3_vec_env(2, opponents="random", seed=0, render_mode=mode) for mode in ("ansi", "human"))
    for act in (lambda env: env.reset(), lambda env: env.step(env.action_masks().argmax(axis=1))):
        act(quiet)
        act(loud)
        assert capsys.readouterr().out == VecMonitor(quiet).render() + "\n\n"
