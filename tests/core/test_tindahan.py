"""A scenario for each rule and ruling, on both backends."""

from functools import partial

import numpy as np
import pytest

import helpers
from helpers import FRUITS, Deal
from tindahan_env import Batch
from tindahan_env.core.rows import deals_of


@pytest.fixture
def deal_with(backend):
    return partial(helpers.deal_with, backend=backend)


def whole_fruits(deal_with, **rules):
    """Seat 0 holds all the bananas, seat 1 the durians and seat 2 the mangosteens."""
    return deal_with([" ".join(f"{fruit}{rank}" for rank in range(1, 11)) for fruit in "BDM"], **rules)


@pytest.fixture
def final_parts(backend):
    """The points by part and seat, for a deal of four players that ended so."""

    def score(stalls=None, tricks=(1, 1, 1, 1), cards=(0, 0, 0, 0), marker="P", **rules):
        batch = Batch(rules=rules, backend=backend)
        deal = deals_of(batch).state.view(np.recarray)[0]
        deal.over, deal.trump, deal.tricks[:4], deal.hand_size[:4] = 1, FRUITS.index(marker), tricks, cards
        for fruit, sellers in (stalls or {}).items():
            deal.stalls[FRUITS.index(fruit)] = int.from_bytes(bytes(sellers), "little")
            deal.sellers_left[:4] -= np.array(sellers, np.int8)
        parts = deals_of(batch).score_parts()[0]
        named = dict(zip(("tricks", "stalls", "cards", "bonus"), parts.T.tolist(), strict=True))
        return {**named, "total": parts.sum(axis=1).tolist()}

    return score


@pytest.mark.parametrize("players", [3, 4, 5])
def test_set_up_takes_the_first_fruits_with_banana_trump_and_seat_0_to_lead(players, backend):
    deal = Deal(Batch(num_players=players, backend=backend))
    assert deal.batch.hands()[0].sum(axis=0).tolist() == [1] * 10 * players + [0] * 10 * (5 - players)
    assert (deal.hand_sizes, deal.sellers_left) == ([10] * players, [9] * players)
    assert (deal.trump, deal.seat) == ("B", 0)


def test_the_leader_plays_any_card_or_moves_the_marker_to_another_stall(deal_with):
    assert whole_fruits(deal_with, trump="D").legal == "B1 B2 B3 B4 B5 B6 B7 B8 B9 B10 trump:B trump:M"


def test_a_marker_move_costs_the_leaders_card_and_the_next_player_must_play_one(deal_with):
    deal = whole_fruits(deal_with).play("trump:M")
    assert deal.legal == "D1 D2 D3 D4 D5 D6 D7 D8 D9 D10"
    deal.play("D10")
    assert deal.legal.endswith("M10 seller")
    deal.play("M1")
    assert (deal.tricks, deal.hand_sizes) == ([0, 0, 1], [10, 9, 9])  # the new trump counted at once


def test_a_player_follows_the_led_fruit_or_places_a_seller_on_its_stall(deal_with):
    deal = deal_with(["D4", "D2 D9", "", ""], lacking={1: "D"}).play("D4")
    assert deal.legal == "D2 D9 seller"
    assert deal.play("seller").sellers[1] == [0, 1, 0, 0, 0]


def test_a_player_without_the_led_fruit_plays_anything_or_a_seller(deal_with):
    assert whole_fruits(deal_with).play("B1").legal == "D1 D2 D3 D4 D5 D6 D7 D8 D9 D10 seller"


def test_with_no_seller_left_a_player_must_play_a_card(deal_with):
    deal = whole_fruits(deal_with, sellers=1).play("B1 seller M1 B2")
    assert "seller" not in deal.legal
    assert "seller" in deal.play("D1").legal


def test_lowest_trump_beats_the_led_fruit(deal_with):
    deal = deal_with(["D4", "D7", "B1", "P8"], lacking={2: "D", 3: "D"}, trump="B").play("D4 D7 B1 P8")
    assert (deal.tricks, deal.seat) == ([0, 0, 1, 0], 2)


def test_the_higher_of_two_trumps_wins(deal_with):
    assert deal_with(["D4", "B3", "B2"], lacking={1: "D", 2: "D"}).play("D4 B3 B2").tricks == [0, 1, 0]


def test_without_trumps_the_highest_of_the_led_fruit_wins(deal_with):
    assert deal_with(["D4", "D7", "M10"], lacking={2: "D"}).play("D4 D7 M10").tricks == [0, 1, 0]


def test_a_lone_card_wins(deal_with):
    assert whole_fruits(deal_with, leader=1).play("D1 seller seller").tricks == [0, 1, 0]


def test_the_trick_in_which_a_hand_empties_is_completed_and_counts(deal_with):
    deal = whole_fruits(deal_with).play("B1 seller seller")
    deal.play(" ".join(f"B{rank} D{rank} M{rank}" for rank in range(2, 10)) + " B10 D10")
    assert not deal.batch.done[0]
    deal.play("M10")
    assert deal.batch.done[0]
    assert deal.scores == [20, (6 + 3) // 2 - 1, (6 + 3) // 2 - 1]


def test_tricks_score_and_cards_left_cost(final_parts):
    assert final_parts(tricks=(4, 3, 2, 1), cards=(0, 1, 2, 5))["total"] == [8, 5, 2, -3]


@pytest.mark.parametrize(
    ("sellers", "plain", "with_marker"),
    [
        pytest.param((3, 2, 1, 0), [5, 2, 0, 0], [6, 3, 0, 0], id="most and second"),
        pytest.param((2, 2, 1, 0), [3, 3, 0, 0], [4, 4, 0, 0], id="a tie for most shares both, and nobody is second"),
        pytest.param((1, 1, 1, 0), [2, 2, 2, 0], [3, 3, 3, 0], id="three tie for most"),
        pytest.param((1, 1, 1, 1), [1, 1, 1, 1], [2, 2, 2, 2], id="all tie"),
        pytest.param((3, 1, 1, 0), [5, 1, 1, 0], [6, 1, 1, 0], id="a tie for second shares it"),
        pytest.param((3, 1, 1, 1), [5, 0, 0, 0], [6, 1, 1, 1], id="three tie for second"),
        pytest.param((0, 1, 0, 0), [0, 5, 0, 0], [0, 6, 0, 0], id="alone takes the first prize only"),
        pytest.param((0, 0, 0, 0), [0, 0, 0, 0], [0, 0, 0, 0], id="no seller gets nothing"),
    ],
)
def test_stall_prizes(final_parts, sellers, plain, with_marker):
    assert final_parts({"D": sellers})["stalls"] == plain
    assert final_parts({"D": sellers}, marker="D")["stalls"] == with_marker


def test_the_bonus_replaces_the_abstainers_score_with_the_best_net_score(final_parts):
    assert final_parts({"D": (0, 0, 1, 0)}, tricks=(0, 6, 4, 0), cards=(1, 0, 3, 0))["total"] == [12, 12, 10, 12]


def test_the_bonus_looks_only_at_players_who_did_not_abstain(final_parts):
    assert final_parts(tricks=(0, 0, 1, 1), cards=(0, 1, 5, 6))["total"] == [-3, -3, -3, -4]


def test_one_seller_spoils_the_bonus(final_parts):
    assert final_parts({"D": (1, 2, 3, 0)}, tricks=(0, 5, 5, 1))["total"][0] == 0


def test_moving_the_marker_does_not_spoil_the_bonus(deal_with):
    moves = "trump:D D1 M1 " + " ".join(f"D{rank} M{rank} B{rank}" for rank in range(2, 11))
    assert whole_fruits(deal_with).play(moves).scores == [20, 20, 20]
    assert whole_fruits(deal_with, abstain_bonus=False).play(moves).scores == [-1, 20, 0]


def test_with_all_stalls_the_marker_may_stand_where_nothing_is_trump(deal_with):
    deal = whole_fruits(deal_with, all_stalls=True)
    assert deal.legal.endswith("trump:D trump:M trump:P trump:R")
    assert deal.play("trump:R D1 M10 D2 M9 B10").tricks == [0, 2, 0]


def test_house_rules_change_the_points(final_parts):
    rules = {"trick_points": 3, "card_penalty": 2, "stall_prizes": (9, 4), "marker_prizes": (20, 11)}
    parts = final_parts({"B": (2, 1, 0, 0), "P": (0, 0, 1, 2)}, tricks=(1, 2, 3, 4), cards=(3, 2, 1, 0), **rules)
    assert (parts["tricks"], parts["cards"], parts["stalls"]) == ([3, 6, 9, 12], [-6, -4, -2, 0], [9, 4, 11, 20])


def test_with_two_ranks_each_hand_has_two_cards_and_a_deal_two_tricks(deal_with):
    deal = deal_with(["B1 D2", "B2 M1", "D1 M2"], ranks=2)
    assert deal.legal == "B1 D2 trump:D trump:M"
    assert deal.play("D2 M1 D1 B1 B2 M2").scores == [2, 2, 2]
    with pytest.raises(ValueError, match="hold B3, which"):
        deal_with(["B1 B3", "B2 M1", "D1 M2"], ranks=2)


def test_the_longest_deal_fits(backend):
    """Every leader moves the marker, and everyone holds on to their cards for as long as they can."""
    batch, rng = Batch(num_players=5, size=200, rules={"sellers": 15}, backend=backend), np.random.default_rng(0)
    while not batch.done.all():
        batch.step((batch.action_mask() * (1 + rng.random((200, 56)) + (np.arange(56) >= 50))).argmax(axis=1))
    assert 130 <= (batch.view().moves >= 0).sum(axis=1).max() <= 155


@pytest.mark.parametrize(
    ("before", "move", "reason"),
    [
        ("", "D2", "they do not hold it"),
        ("", "seller", "the leader plays a card or moves the marker"),
        ("", "trump:B", "the marker is on banana already"),
        ("", "trump:R", "rambutan has no stall"),
        ("D4", "trump:M", "only the leader"),
        ("trump:M", "seller", "after a marker move"),
        ("D4", "P8", "player_1 cannot play P8: durian was led and they hold D2, D9. Legal moves: D2, D9, seller."),
        ("D4 seller seller seller D5", "seller", "they have none left"),
    ],
)
def test_an_illegal_move_is_explained(before, move, reason):
    deal = helpers.deal_with(["D4 D5", "D2 D9 P8", "", ""], lacking={1: "D"}, sellers=1).play(before)
    with pytest.raises(ValueError, match=reason):
        deal.play(move)
