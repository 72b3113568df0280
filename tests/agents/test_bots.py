import hashlib
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import chisquare

from helpers import deal_with, in_every_phase
from tindahan_env import Batch, agents, move_name
from tindahan_env.agents.bots.loops import finisher
from tindahan_env.agents.bots.rule_bots import move_value_of, tuned_weights
from tindahan_env.core.rows import deals_of
from tindahan_env.eval import evaluate


def choice(bot, deal):
    return move_name(agents.load(bot).act(deal.batch.view())[0], deal.batch.game)


def test_each_rule_bot_beats_a_table_of_the_one_before(table):
    for weaker, stronger in pairwise(["random", "greedy", "heuristic"]):
        assert evaluate(stronger, weaker, **table, deals=100).ci95[0] > 0, stronger


@pytest.mark.slow
def test_montecarlo_beats_a_table_of_heuristics(table):
    assert evaluate("montecarlo", "heuristic", **table, deals=60 if table["game"] == "bastos" else 20).ci95[0] > 0


def test_the_heuristic_plays_alike_with_all_hands_in_reach(table):
    """In montecarlo's playouts it is handed whole deals, where it could cheat."""
    blind, sighted = Batch(**table, size=300), Batch(**table, size=300)
    agents.playout(blind, agents.load("heuristic"))
    weights = np.broadcast_to(tuned_weights(*table.values()), (300, table["num_players"]))
    finisher(move_value_of(table["game"], "heuristic"))(deals_of(sighted).state, weights)
    assert (sighted.view().moves == blind.view().moves).all()


@pytest.mark.parametrize("name", ["random", "greedy", "heuristic", "montecarlo:worlds=2", "pretrained:level=1"])
def test_a_move_does_not_depend_on_the_other_rows(game, name):
    batch = in_every_phase({"game": game}, size=80)
    view, bot, live = batch.view(), agents.load(name), np.flatnonzero(~batch.done)
    assert batch.done.any()
    assert bot.act(view)[live].tolist() == [bot.act(view[row])[0] for row in live]
    assert len(bot.act(view[:0])) == 0


def test_random_is_uniform_and_follows_its_seed():
    batch = Batch(size=13_000)
    batch.reset(hands=np.tile(np.arange(40).reshape(4, 10), (13_000, 1, 1)))
    moves = agents.load("random").act(batch.view())
    assert chisquare(np.bincount(moves)[batch.action_mask()[0, :54]]).pvalue > 0.01
    assert (moves != agents.load("random", seed=1).act(batch.view())).mean() > 0.9


def test_greedy_takes_the_stall_or_the_trick_whichever_pays_more():
    for prizes, move in (((5, 2), "seller"), ((1, 0), "D9")):
        deal = deal_with(["D4", "D2 D9", ""], lacking={1: "D"}, stall_prizes=prizes)
        assert choice("greedy", deal.play("D4")) == move


def test_the_heuristic_ducks_for_the_bonus_on_a_weak_hand_only_if_there_is_one():
    holding = ["D9", "D1 D2 D5 M1 M2 M3 P1 P2 P3 B1", "", ""]
    assert choice("heuristic", deal_with(holding).play("D9")) == "D5"
    assert choice("heuristic", deal_with(holding, abstain_bonus=False).play("D9")) == "seller"


def test_the_heuristic_moves_the_marker_to_its_long_fruit():
    assert choice("heuristic", deal_with(["M4 M5 M6 M7 M8 M9 M10 D5 D6 P7", "", "", ""])) == "trump:M"


@pytest.mark.parametrize(("value", "card"), [(2, "D9"), (-2, "D1")])
def test_in_bastos_the_heuristic_takes_a_trick_only_if_it_is_worth_having(value, card):
    deal = deal_with(["B1 D4", "B2 D5", "B3 D1 D9"], "bastos", lacking={2: "D"}, start_value=value)
    assert choice("heuristic", deal.play("B1 B2 B3 D4 D5")) == card


def test_in_bastos_the_heuristic_lays_its_short_fruit_and_raises_what_it_has_won():
    deal = deal_with(["B1 B2 D9 D8 D7 D6 M9 M8 M7 P9 P8 P7", "B3 D1", "B4 D2"], "bastos")
    assert choice("heuristic", deal) in ("B1", "B2")
    assert choice("heuristic", deal.play("B1 B3 B4 D9 D1 D2 B2")) == "raise:D"


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("random-v1", "9ec8280a390f5198"),
        ("greedy-v1", "9341f93f721d3ced"),
        ("heuristic-v1", "278b61ccf61582ac"),
        ("montecarlo-v1:worlds=4", "16ac2fd1f7dbcb6f"),
    ],
)
def test_released_bots_play_the_same_for_good(name, digest):
    played = hashlib.sha256()
    for game, players in [("tindahan", 3), ("tindahan", 4), ("tindahan", 5), ("bastos", 3), ("bastos", 4)]:
        batch = Batch(game, players, size=3 if ":" in name else 100)
        agents.playout(batch, agents.load(name))
        played.update(batch.view().moves.astype("i1").tobytes())
    assert played.hexdigest()[:16] == digest
