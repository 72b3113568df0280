"""A scenario for each rule and ruling, on both backends."""

from functools import partial

import numpy as np
import pytest

import helpers
from helpers import Deal
from tindahan_env import Batch


@pytest.fixture
def deal_with(backend):
    return partial(helpers.deal_with, game="bastos", backend=backend)


@pytest.mark.parametrize(("players", "fruits", "cards", "aside"), [(3, 4, 12, 0), (4, 5, 11, 1)])
def test_set_up(players, fruits, cards, aside, backend):
    deal = Deal(Batch("bastos", players, backend=backend))
    dealt = deal.batch.hands()[0].sum(axis=0).reshape(5, 10)
    assert dealt[:fruits, :9].sum() == dealt.sum() == 9 * fruits - aside
    assert (deal.hand_sizes, deal.values, deal.trump) == ([cards] * players, [0] * 5, None)


def test_cards_are_laid_in_turn_from_the_leader_and_turned_up_together(deal_with):
    deal = deal_with(["B1", "D1", "D2"], leader=1).play("D1 D2")
    assert (deal.seat, deal.moves[:3], deal.bastos, deal.values) == (0, [-2, -2, -1], [-1] * 3, [0] * 5)
    deal.play("B1")
    assert (deal.seat, deal.moves[:3], deal.bastos, deal.values) == (1, [10, 11, 0], [0, 1, 1], [1, 2, 0, 0, 0])
    assert deal.hand_sizes == [11, 11, 11]
    assert "D1" not in deal.legal.split()


def test_bastos_cards_raise_a_value_only_to_the_limit(deal_with):
    assert deal_with(["B1", "B2", "B3", "B4"]).play("B1 B2 B3 B4").values == [3, 0, 0, 0, 0]


def test_a_player_must_follow_even_with_their_bastos_fruit_which_never_wins(deal_with):
    deal = deal_with(["B1 D3", "D1 D9", "M1 D2"], lacking={1: "D"}).play("B1 D1 M1 D3")
    assert deal.legal == "D9"
    deal.play("D9 D2")
    assert (deal.tricks, deal.won[0]) == ([1, 0, 0], [0, 3, 0, 0, 0])


def test_leading_ones_bastos_forces_a_value_change_before_the_next_card(deal_with):
    deal = deal_with(["B1 B5", "B2", "B3"]).play("B1 B2 B3 B5")
    assert (deal.seat, deal.legal) == (0, "raise:D raise:M raise:P lower:B lower:D lower:M lower:P")
    deal.play("lower:M")
    assert (deal.seat, deal.values) == (1, [3, 0, -1, 0, 0])


def test_a_value_cannot_go_below_the_limit(deal_with):
    deal = deal_with(["B1 B5", "B2", "B3"], start_value=-2).play("B1 B2 B3 B5")
    assert deal.legal == "raise:B raise:D raise:M raise:P lower:B"


def off_fruit(deal_with, **rules):
    """Durian has been led; everyone's bastos is banana; seats 1 and 2 cannot follow."""
    holding = ["B1 D5 D6", "B2 M7 M8 B9", "B3 M2 P2", "B4 D9"]
    return deal_with(holding, lacking={1: "D", 2: "D"}, **rules).play("B1 B2 B3 B4 D5")


def test_a_declared_trump_counts_in_this_trick_and_stays(deal_with):
    deal = off_fruit(deal_with).play("M7")
    assert (deal.seat, deal.legal) == (1, "declare decline")
    deal.play("declare P2")
    assert deal.seat == 3  # there is a trump now, so seat 2 is not asked
    deal.play("D9")
    assert (deal.tricks, deal.trump, deal.seat) == ([0, 1, 0, 0], "M", 1)


def test_after_a_decline_another_may_declare_and_the_earlier_card_is_trump_too(deal_with):
    assert off_fruit(deal_with).play("M7 decline M2 declare D9").tricks == [0, 1, 0, 0]


def test_without_a_declaration_the_led_fruit_wins(deal_with):
    deal = off_fruit(deal_with).play("M7 decline M2 decline D9")
    assert (deal.tricks, deal.trump) == ([0, 0, 0, 1], None)


def test_nobodys_bastos_fruit_can_be_declared(deal_with):
    deal = deal_with(["B1 D5", "P1 B9", "M1"], lacking={1: "D"}).play("B1 P1 M1 D5 B9")
    assert (deal.seat, deal.trump) == (2, None)


@pytest.mark.parametrize(("cost", "value"), [(0, 0), (1, -1), (5, -2)])
def test_declaring_costs_the_fruit_value_down_to_the_limit(deal_with, cost, value):
    assert off_fruit(deal_with, trump_cost=cost).play("M7 declare").values[2] == value
    assert off_fruit(deal_with, trump_cost=cost).play("M7 decline").values[2] == 0


def test_when_all_who_followed_played_their_bastos_the_earliest_other_card_wins(deal_with):
    deal = deal_with(["B1 B9", "B2 B8", "D1 M1", "D2 M9"], lacking={2: "B", 3: "B"}).play("B1 B2 D1 D2")
    assert deal.play("B9 raise:P B8 M1 decline M9 decline").tricks == [0, 0, 1, 0]


def test_a_trick_of_nothing_but_bastos_is_discarded_and_the_same_player_leads(deal_with):
    deal = deal_with(["B1 B4", "B2 B5", "B3 B6"], leader=1).play("B2 B3 B1 B5 raise:D B6 B4")
    assert (deal.tricks, np.sum(deal.won), deal.seat, deal.hand_sizes) == ([0, 0, 0], 0, 1, [10, 10, 10])


def test_value_changes_and_declarations_happen_in_the_last_trick_too(backend):
    batch, rng, asked = Batch("bastos", 3, 600, backend=backend), np.random.default_rng(0), set()
    while not batch.done.all():
        view = batch.view()
        asked |= set(view.phase[(view.hand.sum(axis=1) == 0) & ~batch.done].tolist())
        may_decline = batch.action_mask()[:, 61]
        batch.step(np.where(may_decline, 61, helpers.random_moves(batch, rng)))
    assert asked == {2, 3}


def test_each_card_won_scores_its_fruits_final_value(backend):
    batch = helpers.advanced(Batch("bastos", 4, 100, backend=backend), 84)
    view = batch.view()
    assert (batch.scores() == (view.won * view.values[:, None]).sum(axis=2)).all()
    assert (view.won.sum(axis=2) == 4 * view.tricks).all()  # so the bastos cards score nothing
    assert batch.scores().min() < 0


@pytest.mark.parametrize(
    ("before", "move", "reason"),
    [
        ("", "raise:B", "only after a player leads their own bastos"),
        ("", "declare", "trump is declared only"),
        ("B1 B2 B3 B5", "D5", "must first raise or lower"),
        ("B1 B2 B3 B5", "raise:B", r"banana is at its limit of \+3"),
        ("B1 B2 B3 B5", "lower:R", "rambutan is not in this game"),
        ("B1 B2 B3 D5 M7", "M8", "must first declare mangosteen trump, or decline"),
    ],
)
def test_an_illegal_move_is_explained(before, move, reason):
    deal = helpers.deal_with(["B1 B5 D5", "B2 M7 M8", "B3"], "bastos", lacking={1: "D"}).play(before)
    with pytest.raises(ValueError, match=reason):
        deal.play(move)
