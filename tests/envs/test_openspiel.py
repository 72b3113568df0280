import pickle
import runpy
from collections import Counter

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import ismcts, mcts
from open_spiel.python.observation import make_observation
from scipy.stats import chisquare

from helpers import DATA, GOLDEN, ROOT, advanced, in_every_phase, run_python
from tindahan_env import Batch, agents, batch_from_records, move_number, openspiel
from tindahan_env.core.rows import deals_of
from tindahan_env.core.setup import Setup
from tindahan_env.envs.openspiel.game import SpielState, parameters_of
from tindahan_env.eval import evaluate
from tindahan_env.openspiel import Ismcts
from tindahan_env.support import extras
from tindahan_env.support.errors import InputError


@pytest.fixture
def spiel(table):
    return pyspiel.load_game(table["game"], {"players": table["num_players"]})


def states_of(spiel, seed=0):
    """Every state of a random deal, chance nodes and the end included."""
    state, rng = spiel.new_initial_state(), np.random.default_rng(seed)
    yield state.clone()
    while not state.is_terminal():
        state.apply_action(rng.choice(state.legal_actions()))
        yield state.clone()


def replayed(spiel, history):
    state = spiel.new_initial_state()
    for action in history:
        state.apply_action(action)
    return state


def seen_by(state, player):
    strings = state.information_state_string(player), state.observation_string(player)
    tensors = state.information_state_tensor(player), state.observation_tensor(player)
    return strings, tensors, [] if state.is_chance_node() else state.legal_actions(player)


def sampler(seed=0):
    return pyspiel.UniformProbabilitySampler(seed, 0.0, 1.0)


def test_openspiels_own_checks_pass(spiel):
    pyspiel.random_sim_test(spiel, num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize(
    "name",
    [
        "tindahan(players=5,sellers=15,trump=R,leader=4)",
        "tindahan(players=3,all_stalls=True,trump=R,stall_prizes_2=20,abstain_bonus=False)",
        "bastos(players=3,start_value=-2,trump_cost=5)",
    ],
)
def test_openspiels_own_checks_pass_under_other_rules(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), num_sims=1, serialize=True, verbose=False)


def test_the_golden_deals_pay_their_margins():
    for record in GOLDEN[::3]:
        setup = Setup.checked(record["game"], record["players"], record["rules"])
        start = {key: record[key] for key in ("leader", "trump") if record.get(key) is not None}
        cards = [card for a_round in zip(*record["hands"], strict=True) for card in a_round]
        history = [move_number(name, setup.name) for name in cards + record["moves"]]
        state = replayed(pyspiel.load_game(setup.name, parameters_of(setup) | start), history)
        scores = np.array(record["scores"])
        assert state.is_terminal()
        assert state.returns() == pytest.approx(scores - (scores.sum() - scores) / (setup.players - 1))
        assert state.observation_tensor(1) == batch_from_records([record]).observe(1)[0].tolist()


def test_chance_deals_each_card_left_with_the_same_odds():
    state = replayed(pyspiel.load_game("bastos(players=3)"), [0, 38])
    assert state.chance_outcomes() == [(card, 1 / 34) for card in range(1, 38) if card % 10 != 9]
    assert (state.action_to_string(16), str(state)) == ("deal D7", "player_0: B1\nplayer_1: P9\nplayer_2:\nmoves:")


def test_resampling_changes_only_what_the_player_cannot_see(spiel):
    states, players, changed = list(states_of(spiel)), spiel.num_players(), 0
    dealt = spiel.max_chance_nodes_in_history()
    chosen = [states[5], *states[dealt : dealt + players], *states[dealt + players :: 7], states[-1]]
    for state in chosen:
        for player in range(players):
            world = state.resample_from_infostate(player, sampler(player))
            assert seen_by(world, player) == seen_by(state, player)
            assert (world.current_player(), world.returns()) == (state.current_player(), state.returns())
            assert str(replayed(spiel, world.history())) == str(world)
            changed += str(world) != str(state)
    assert changed > 0.7 * len(chosen) * players


def test_swapping_two_others_hands_shows_in_nothing_not_even_the_worlds(spiel):
    players, dealt = spiel.num_players(), spiel.max_chance_nodes_in_history()
    cards = np.reshape(list(states_of(spiel))[dealt].history(), (-1, players))
    one, other = replayed(spiel, cards.ravel()), replayed(spiel, cards[:, [0, 2, 1, *range(3, players)]].ravel())
    for _ in range(2 if spiel.get_type().short_name == "bastos" else 1):  # player_1 lays another card in each
        for state in (one, other):
            state.apply_action(state.legal_actions()[0])
    assert seen_by(one, 0) == seen_by(other, 0)
    assert seen_by(one, 1) != seen_by(other, 1)
    assert one.resample_from_infostate(0, sampler()).history() == other.resample_from_infostate(0, sampler()).history()


def test_resampled_hands_are_uniform():
    state = replayed(pyspiel.load_game("tindahan(players=3)"), range(30))
    draw = sampler()
    worlds = [state.resample_from_infostate(2, draw).history() for _ in range(150)]
    counts = Counter(card for history in worlds for card in history[::3])
    assert sorted(counts) == [card for card in range(30) if card % 3 != 2]
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_an_information_state_tells_all_that_its_player_knew_before(game):
    """Deals with the same cards, but the moves in other orders, meet in one position and must stay apart."""
    spiel = pyspiel.load_game(game, {"players": 3})
    frontier, pasts, strings = [(list(states_of(spiel))[spiel.max_chance_nodes_in_history()], ())], {}, {}
    for _ in range(7):
        frontier = [(s.child(move), (*past, move)) for s, past in frontier for move in s.legal_actions()[:2]]
        for state, past in frontier:
            known = past if game == "tindahan" or len(past) >= 3 else (past[0], len(past))
            tensor = np.array(state.information_state_tensor(0), np.int8).tobytes()
            assert pasts.setdefault(state.information_state_string(0), known) == known
            assert strings.setdefault(tensor, state.information_state_string(0)) == state.information_state_string(0)
    assert len(strings) == len(pasts) > 50


def test_an_information_state_reads_as_the_game_does():
    state = replayed(pyspiel.load_game("bastos(players=3)"), [*(card for card in range(40) if card % 10 != 9), 0, 1])
    expected = "player_1\nhand: B5 B8 D2 D5 D8 M2 M5 M8 P2 P5 P8\nmoves: ? B2"
    assert state.information_state_string(1) == pyspiel.State.information_state_string(state, 1) == expected
    observer = make_observation(state.get_game(), pyspiel.IIGObservationType(perfect_recall=True))
    observer.set_from(state, 1)
    assert np.argwhere(observer.dict["moves"]).tolist() == [[0, 62], [1, 1]]
    public = pyspiel.IIGObservationType(perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE)
    assert make_observation(state.get_game(), public) is None


def test_copies_go_their_own_way(game):
    spiel = pyspiel.load_game(game, {"players": 3, "leader": 1})
    state = list(states_of(spiel))[45]
    before = seen_by(state, 0), str(state)
    serialized = pyspiel.serialize_game_and_state(pickle.loads(pickle.dumps(spiel)), state)
    for twin in (state.clone(), pickle.loads(pickle.dumps(state)), pyspiel.deserialize_game_and_state(serialized)[1]):
        assert (seen_by(twin, 0), str(twin)) == before
        twin.apply_action(twin.legal_actions()[0])
        assert (seen_by(state, 0), str(state)) == before != (seen_by(twin, 0), str(twin))


def test_the_stored_state_opens_in_a_new_process_that_ends_well():
    code = f"""
import pathlib, pyspiel, tindahan_env.openspiel
state = pyspiel.deserialize_game_and_state(pathlib.Path({str(DATA / "v1" / "openspiel.txt")!r}).read_text())[1]
print(state.information_state_string(), state.get_game().get_parameters()["sellers"])
"""
    assert run_python(code) == "player_2\nhand: B3 B6 B9 D2 D5 D8 M1 M4 M7 M10\nmoves: B1 seller 6"


def test_bad_input_is_refused_and_changes_nothing():
    with pytest.raises(InputError, match="sellers must be"):
        pyspiel.load_game("tindahan(sellers=0)")
    with pytest.raises(InputError, match="from 3 to 4"):
        pyspiel.load_game("bastos(players=5)")
    states = list(states_of(pyspiel.load_game("tindahan(players=3)")))
    dealing, playing, over = states[1], states[30], states[-1]
    cases = [
        (dealing, dealing.history()[0], "not left"),
        (dealing, 30, "not left"),
        (playing, 55, "cannot play seller"),
    ]
    for state, action, message in [*cases, (playing, 99, "0 to 55"), (playing, -7, "0 to 55"), (over, 0, "is over")]:
        before = str(state), state.history()
        with pytest.raises(InputError, match=message):
            state.apply_action(action)
        assert (str(state), state.history()) == before
    for state in (dealing, playing, over):
        for player in (3, -1, -4):
            with pytest.raises(InputError, match="from 0 to 2"):
                state.resample_from_infostate(player, sampler())


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(InputError, match=r"pip install .*\[openspiel\]"):
        runpy.run_path(str(ROOT / "tindahan_env" / "openspiel.py"))


def test_openspiels_bot_and_evaluator_play_with_no_help_of_ours(game):
    spiel, rng = pyspiel.load_game(game), np.random.RandomState(0)
    state = list(states_of(spiel))[50]
    bot = ismcts.ISMCTSBot(spiel, mcts.RandomRolloutEvaluator(1, rng), 4.0, 10, random_state=rng)
    assert bot.step(state) in state.legal_actions()


def test_the_compiled_rollouts_agree_with_random_play(game):
    batch = advanced(Batch(game), 20)
    scores = advanced(batch.take([0] * 4000), 100).scores()
    margins = (4 * scores - scores.sum(axis=1, keepdims=True)) / 3
    found = openspiel._RandomRollouts(4000, key=0).evaluate(SpielState(pyspiel.load_game(game), deals_of(batch)))
    assert (abs(found - margins.mean(axis=0)) < 4 * margins.std(axis=0) * (2 / 4000) ** 0.5).all()


def test_ismcts_plays_legally_by_its_seed_and_the_keys_alone(game):
    view = in_every_phase({"game": game, "num_players": 3}, size=16, match=True).view()
    moves = Ismcts(seed=1, simulations=8).act(view)
    assert view.action_mask()[np.arange(16), moves].all()
    assert Ismcts(seed=1, simulations=8).act(view[::-1]).tolist() == moves[::-1].tolist()
    assert Ismcts(seed=2, simulations=8).act(view).tolist() != moves.tolist()


def test_ismcts_keeps_to_a_restriction_and_skips_finished_rows():
    batch = advanced(Batch(size=4), 100)
    batch.reset(rows=[0, 1, 2])
    no_cards = np.arange(56) >= 50
    assert no_cards[agents.restrict(Ismcts(simulations=8), no_cards).act(batch.view())[:3]].all()


def test_ismcts_beats_random_in_the_arena():
    assert evaluate("tindahan_env.openspiel:Ismcts:simulations=16", "random", num_players=3, deals=5).ci95[0] > 0


@pytest.mark.parametrize("setting", ["simulations=1", "rollouts=0", "uct_c=-1", "uct_c=wide", "uct_c=NaN"])
def test_ismcts_refuses_bad_settings(setting):
    with pytest.raises(InputError, match=f"{setting.partition('=')[0]} must be"):
        agents.load(f"tindahan_env.openspiel:Ismcts:{setting}")
