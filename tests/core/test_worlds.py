"""Hidden cards stay hidden, and sampled worlds are uniform over the deals that fit."""

import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

from helpers import advanced, deal_with, in_every_phase
from tindahan_env import Batch, agents
from tindahan_env.core.rows import deals_of


def with_unseen_redealt(batch):
    """The true deals with other hidden cards, and another shuffle for the deals to come."""
    other, worlds = batch.take(slice(None)), batch.view().sample_worlds(1, np.random.default_rng(1))
    for field in ("hand", "moves", "shuffle"):
        deals_of(other).state[field] = deals_of(worlds).state[field]
    assert (other.hands() != batch.hands()).any(axis=(1, 2)).mean() > 0.6
    return other


def test_redealing_the_unseen_changes_not_one_byte_of_a_view(table, backend):
    batch = in_every_phase(table, backend=backend, match=True)
    other = with_unseen_redealt(batch)
    assert (other.observe() == batch.observe()).all()
    assert (other.action_mask() == batch.action_mask()).all()
    assert pickle.dumps(other.view()) == pickle.dumps(batch.view())


def test_a_waiting_seat_sees_nothing_of_the_others_cards(table):
    batch = in_every_phase(table)
    for seat in range(batch.num_players):
        other = batch.take(slice(None))
        piles = np.arange(deals_of(other).state["hand"].shape[1])
        deals_of(other).state["hand"][:, piles % 5 != seat] = deals_of(other).state["legal"] = 0
        deals_of(other).state["moves"] = 0
        assert (other.observe(seat=seat) == batch.observe(seat=seat)).all()


def test_keys_are_no_clue_to_the_cards_and_change_with_each_move(game):
    batch, other = Batch(game, size=50), Batch(game, size=50)
    other.reset(hands=np.nonzero(batch.hands()[::-1])[2].reshape(50, 4, -1))
    assert (other.view().keys == batch.view().keys).all()
    assert len({key for _ in range(20) for key in advanced(batch, 1).view().keys}) == 1000


def test_worlds_keep_what_the_seat_knows(table, backend):
    batch = in_every_phase(table, backend=backend)
    view, rows = batch.view(), np.repeat(np.arange(48), 20)
    worlds = view.sample_worlds(20, np.random.default_rng(0))
    hands = worlds.hands()
    assert (worlds.observe() == view.observe()[rows]).all()
    assert (worlds.action_mask() == view.action_mask()[rows]).all()
    assert (hands.sum(axis=2) == view.hand_sizes[rows]).all()
    assert (hands.sum(axis=1) <= (view.unseen | view.hand)[rows]).all()
    assert not (hands.reshape(960, -1, 5, 10).any(axis=3) & view.voids[rows]).any()
    agents.playout(worlds, agents.load("random"))
    assert worlds.done.all()


def test_worlds_follow_the_seed_and_not_the_true_cards(game):
    batch = in_every_phase({"game": game}, match=True)

    def sample(source, seed):
        return advanced(source.view().sample_worlds(3, np.random.default_rng(seed)), 90).hands()

    assert (sample(batch, 4) == sample(with_unseen_redealt(batch), 4)).all()
    assert (sample(batch, 4) != sample(batch, 5)).any()


def fitting_deals(view):
    """By brute force: every way to give each unseen card to another seat, or to set it aside."""
    cards, voids = np.flatnonzero(view.unseen[0]), view.voids[0]
    sizes = {seat: size for seat, size in enumerate(view.hand_sizes[0]) if seat != view.seat[0]}
    choices = [[seat for seat in sizes if not voids[seat, card // 10]] for card in cards]
    if len(cards) > sum(sizes.values()):
        choices = [[*seats, -1] for seats in choices]
    return cards, {way for way in product(*choices) if all(way.count(seat) == size for seat, size in sizes.items())}


def test_worlds_are_uniform_under_overlapping_voids(table):
    batch, checked = Batch(**table, size=300), 0
    while checked < 3:
        view = advanced(batch, 1).view()
        assert not batch.done.all()
        open_voids = view.voids & view.unseen.reshape(-1, 1, 5, 10).any(axis=3)
        open_voids[np.arange(300), view.seat] = False
        tangled = (open_voids.any(axis=2).sum(axis=1) >= 2) & (open_voids.any(axis=1).sum(axis=1) >= 2)
        for row in np.flatnonzero(tangled & (view.unseen.sum(axis=1) <= 9) & ~batch.done)[:4]:
            cards, deals = fitting_deals(view[row])
            if 3 <= len(deals) <= 500:
                hands = view[row].sample_worlds(60 * len(deals), checked).hands()[:, :, cards]
                counts = Counter(map(tuple, np.where(hands.any(axis=1), hands.argmax(axis=1), -1).tolist()))
                assert counts.keys() == deals
                assert chisquare(list(counts.values())).pvalue > 1e-3
                checked += 1


def test_placing_a_seller_shows_no_void():
    deal = deal_with(["D4", "", "", ""], lacking={1: "D", 2: "D"}).play("D4 seller")
    assert not np.any(deal.voids)
    assert deal.batch.view().sample_worlds(200, 0).hands()[:, 1, 10:20].any(axis=1).mean() > 0.7


def test_face_down_cards_and_the_card_set_aside_are_redealt():
    view = advanced(Batch("bastos", 4), 3).view()
    worlds, unseen = view.sample_worlds(6800, 0), np.flatnonzero(view.unseen[0])
    worlds.step(np.full(6800, view.hand[0].argmax()))
    laid = worlds.view().moves[:, :4]
    in_play = worlds.hands().any(axis=1)
    in_play[np.arange(6800)[:, None], laid] = True
    aside = unseen[in_play[:, unseen].argmin(axis=1)]
    for cards in (laid[:, 0], laid[:, 2], aside):
        assert set(cards) == set(unseen)
        assert chisquare(np.bincount(cards)[unseen]).pvalue > 1e-3


def test_a_view_slices_like_an_array_and_names_what_it_lacks():
    view = Batch(size=4).view()
    assert (view[[3, 1]].hand == view.hand[[3, 1]]).all()
    assert [len(view[0]), len(view[1:]), len(view[view.seat == 1]), len(list(view))] == [1, 3, 0, 4]
    with pytest.raises(AttributeError, match="own arrays: sellers"):
        _ = view.values
