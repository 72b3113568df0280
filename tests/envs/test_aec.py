import copy
import pickle
import warnings
from functools import partial

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test, state_test

import tindahan_env
from helpers import GOLDEN
from tindahan_env import Batch, agents, move_number
from tindahan_env.core.rewards import REWARDS


def play(env, moves=10**6, seed=0):
    """Random play. Returns what `last()` paid, what `rewards` paid, and the last infos."""
    rng, infos = np.random.default_rng(seed), {}
    from_last, from_rewards = dict.fromkeys(env.agents, 0.0), dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter(moves):
        seen, reward, terminated, truncated, infos[agent] = env.last()
        assert (type(reward), type(terminated), truncated) == (float, bool, False)
        assert {key: type(value) for key, value in infos[agent].items()} == {"score": int, "illegal": int}
        from_last[agent] += reward
        env.step(None if terminated else rng.choice(np.flatnonzero(seen["action_mask"])))
        for other, paid in env.rewards.items():
            assert type(paid) is float
            from_rewards[other] += paid
    return from_last, from_rewards, infos


def started(**settings):
    env = tindahan_env.env(**settings)
    env.reset(seed=7)
    return env


def masked_action(env):
    return int(env.observe(env.agent_selection)["action_mask"].argmin())


@pytest.mark.filterwarnings("error", "ignore:.*That forfeits")  # the checker pays no heed to masks
def test_the_state_is_the_first_seats_observation_and_every_hidden_card(game):
    env = tindahan_env.env(game, match=True)
    state_test(env, env)
    env.reset(seed=7)
    first_move = int(env.last()[0]["action_mask"].argmax())
    hands = Batch(game, seed=7).hands()[0]
    env.step(first_move)
    hands[0, first_move] = False
    seen, cards = np.split(env.state(), [len(env.observe("player_0")["observation"])])
    assert (seen == env.observe("player_0")["observation"]).all()
    assert (cards[:200].reshape(4, 50) == hands).all()
    assert np.flatnonzero(cards[200:]).tolist() == {"tindahan": [], "bastos": [50 + first_move]}[game]
    play(env)
    assert env.state_space.contains(env.state())


@pytest.mark.parametrize("match", [False, True])
def test_pettingzoos_own_checkers_pass(table, match):
    make = partial(
        pettingzoo.make, "aec", f"tindahan_env/{table['game']}-v0", num_players=table["num_players"], match=match
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        api_test(make())
        seed_test(make)
        render_test(make)
    # It says this of every environment with masked dict observations.
    expected = (
        "Observation is not a NumPy array",
        "Observation space for each agent probably",
        "Action mask numpy array is all zeros",
    )
    assert [str(w.message) for w in caught if not str(w.message).startswith(expected)] == []
    assert make().metadata["is_parallelizable"] is False


@pytest.mark.parametrize("reward", REWARDS)
@pytest.mark.parametrize("match", [False, True])
def test_every_seat_gets_its_payoff_by_either_route(game, reward, match):
    from_last, from_rewards, infos = play(started(game=game, reward=reward, match=match))
    scores = np.array([infos[agent]["score"] for agent in from_last])
    best = scores == scores.max()
    payoff = {"margin": scores - (scores.sum() - scores) / 3, "win": best / best.sum()}.get(reward, scores)
    assert scores.any()
    assert list(from_last.values()) == list(from_rewards.values()) == pytest.approx(payoff)


def test_a_set_deal_plays_as_recorded_even_when_a_seat_acts_twice(game):
    record = next(record for record in GOLDEN if record["game"] == game)
    env = tindahan_env.raw_env(game, record["players"], record["rules"])
    env.reset(options={key: record.get(key) for key in ("hands", "leader", "trump", "unknown")})
    for move, seat in zip(record["moves"], record["to_move"], strict=True):
        assert env.agent_selection == f"player_{seat}"
        env.step(move_number(move, game))
    assert [info["score"] for info in env.infos.values()] == record["scores"]


def test_a_seed_gives_the_deals_of_a_batch_in_order(game):
    env, seen = started(game=game), Batch(game, size=2, seed=7).observe()
    assert (env.last()[0]["observation"] == seen[0]).all()
    env.reset()
    assert (env.last()[0]["observation"] == seen[1]).all()


def test_without_a_seed_deals_differ():
    first, second = tindahan_env.env(), tindahan_env.env()
    first.reset(), second.reset()
    assert (first.view().hand != second.view().hand).any()


def test_only_the_seat_to_move_has_a_mask_and_observing_changes_nothing(game):
    env = started(game=game)
    while env.agents:
        before = env._deals.state.tobytes()
        masks = {agent: env.observe(agent)["action_mask"] for agent in env.possible_agents}
        movers = [] if env.terminations[env.agent_selection] else [env.agent_selection]
        assert [agent for agent, mask in masks.items() if mask.any()] == movers
        assert (masks["player_0"].dtype, env._deals.state.tobytes()) == (np.int8, before)
        play(env, 1)
    assert env.observation_space("player_1").contains(env.observe("player_1"))


def test_an_agent_plays_from_the_view(game):
    env, bot, batch = started(game=game, on_illegal="raise"), agents.load("random"), Batch(game, seed=7)
    while not env.terminations["player_0"]:
        env.step(bot.act(env.unwrapped.view())[0])
    assert [info["score"] for info in env.infos.values()] == agents.playout(batch, bot)[0].tolist()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_deal_is_independent(game, duplicate):
    env = started(game=game, match=True)
    play(env, 17)
    twin = duplicate(env)
    assert play(twin) == play(env)
    assert not env.agents


@pytest.mark.parametrize("reward", REWARDS)
def test_a_forfeit_pays_the_offender_the_floor_and_the_others_nothing_more(game, reward):
    env = started(game=game, reward=reward)
    _, earlier, _ = play(env, 21)
    offender = env.agent_selection
    with pytest.warns(UserWarning, match="forfeits"):
        env.step(masked_action(env))
    floors = {"tindahan": {"margin": -53, "score": -11, "win": -1}, "bastos": {"margin": -202, "score": -81, "win": -1}}
    assert earlier[offender] + env.rewards[offender] == floors[game]["score" if reward == "dense" else reward]
    assert [agent for agent, paid in env.rewards.items() if paid] == [offender]
    assert [agent for agent, info in env.infos.items() if info["illegal"]] == [offender]
    assert all(env.terminations.values())
    play(env)
    env.reset()
    with warnings.catch_warnings(action="error"):
        env.step(masked_action(env))  # it warns only once
    env.reset()
    assert not any(info["illegal"] for info in play(env)[2].values())


@pytest.mark.parametrize("action", [-1, 62, 1.0, True, "B1", None, [1], np.array([1])])
@pytest.mark.parametrize("on_illegal", ["forfeit", "raise"])
def test_an_action_of_the_wrong_type_or_range_always_raises(game, action, on_illegal):
    env = started(game=game, on_illegal=on_illegal)
    with pytest.raises(ValueError, match="An action must be a whole number from 0 to"):
        env.step(action)
    assert play(env) == play(started(game=game))


def test_the_raw_environment_explains_a_masked_action_and_changes_nothing(game):
    env = tindahan_env.raw_env(game)
    env.reset(seed=7)
    with pytest.raises(ValueError, match=r"player_0 cannot play .*Legal moves"):
        env.step(masked_action(env))
    assert play(env) == play(started(game=game))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hands": [["B1"]] * 4}, "seat 0 has 1 cards. Each seat needs 10"),
        ({"hands": [["B1"] * 10] * 3}, "4 lists of 10 cards"),
        ({"hands": [["B1"] * 10] * 4}, "B1 more than once"),
        ({"hands": [["X1"] * 10] * 4}, "'X1' is not a card"),
        ({"trump": "R"}, "trump"),
        ({"trump": "kiwi"}, "not a fruit"),
        ({"leader": 4}, "leader"),
    ],
)
def test_a_bad_set_deal_is_refused_and_changes_nothing(options, message):
    env, twin = started(), started()
    with pytest.raises(ValueError, match=message):
        env.reset(seed=99, options=options)
    assert play(env) == play(twin)
    env.reset(), twin.reset()
    assert play(env) == play(twin)


def test_calls_out_of_order_say_to_reset():
    env = tindahan_env.env()
    for call in (env.last, env.agent_iter, env.view, lambda: env.step(0), lambda: env.observe("player_0")):
        with pytest.raises(RuntimeError, match=r"Call reset\(\) first"):
            call()
    env.reset()
    play(env)
    with pytest.raises(RuntimeError, match="episode is over"):
        env.step(0)


@pytest.mark.parametrize("cut", [slice(None), slice(2, 3)], ids=["every seat", "one seat"])
def test_a_wrapper_may_truncate_the_episode(cut):
    env, last_seen = tindahan_env.env(), []
    env.reset(seed=0)
    play(env, moves=5)
    env.truncations.update(dict.fromkeys(env.agents[cut], True))
    for agent in env.agent_iter(20):
        seen, _, terminated, truncated, _ = env.last()
        assert not terminated
        last_seen += [agent] * truncated
        env.step(None if truncated else seen["action_mask"].argmax())
    assert (sorted(last_seen), env.agents) == (env.possible_agents, [])


def test_settings_mean_the_same_however_they_are_spelled():
    plain = tindahan_env.env("bastos", 3, {"trump_cost": 1}, reward="dense")
    typed = tindahan_env.env("Bastos", "3", {"Trump-Cost": np.int8(1)}, "no", reward="Dense")
    assert (typed.metadata, typed.possible_agents) == (plain.metadata, plain.possible_agents)
    for env in (plain, typed):
        env.reset(seed=1)
    paid = play(typed, moves=20)
    assert paid == play(plain, moves=20)
    assert any(paid[1].values())
