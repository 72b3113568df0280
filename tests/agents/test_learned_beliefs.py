import numpy as np
import pytest

from helpers import advanced, in_every_phase
from tindahan_env import Batch, agents
from tindahan_env.agents.neural.belief_network import LENGTHS, PastMoves
from tindahan_env.agents.search.learned_beliefs import learned_beliefs, worlds_by_swaps
from tindahan_env.agents.search.playouts import Playouts
from tindahan_env.core.rows import deals_of

LOGITS = Playouts(agents.load("pretrained")).logits


def beliefs_for(deals):
    return learned_beliefs(agents.load("pretrained-v4"), deals.setup)


def test_past_moves_show_nothing_of_the_hands(table):
    batch = advanced(Batch(**table, size=10), 20)
    other_hands = deals_of(batch.view()).worlds(1, batch.view().keys)
    assert (other_hands.hands() != batch.hands()).any()
    true, other = PastMoves.of(deals_of(batch)), PastMoves.of(other_hands)
    assert len(true.moves) == 10 * 20
    assert all(np.array_equal(*pair) for pair in zip(true, other, strict=True))


def test_swaps_draw_each_world_as_often_as_its_effects_say(table):
    players = table["num_players"]
    view, count = advanced(Batch(**table, size=2), 7 * players).view(), 2000
    seen, effects = deals_of(view), np.random.default_rng(0).normal(0, 0.4, (2, players + 1, 5, 10 + LENGTHS))
    effects[:, players] = 0
    assert view.voids.any()

    def scored(worlds):
        dealt = worlds.rewound().hands().reshape(2, -1, players, 5, 10)
        for_lengths = np.take_along_axis(effects[:, None, :players, :, 10:], dealt.sum(4, keepdims=True), axis=4)
        return (dealt * effects[:, None, :players, :, :10]).sum((2, 3, 4)) + for_lengths.sum((2, 3, 4))

    swapped, estimates = worlds_by_swaps(seen, count, view.keys, effects)
    assert estimates == pytest.approx(scored(swapped))
    uniform = seen.worlds(10 * count, view.keys)
    weights, hands = np.exp(scored(uniform)), uniform.hands().reshape(2, 10 * count, -1)
    expected = np.einsum("rw,rwc->rc", weights / weights.sum(axis=1, keepdims=True), hands)
    assert np.abs(hands.mean(axis=1) - expected).max() > 0.15
    assert swapped.hands().reshape(2, count, -1).mean(axis=1) == pytest.approx(expected, abs=0.06)


def test_learned_worlds_fit_all_that_the_seat_has_seen(table):
    batch = in_every_phase(table, size=90, match=True)
    view = batch.view(np.flatnonzero(~batch.done))
    worlds, owners, weights = beliefs_for(deals_of(view)).likely_worlds(deals_of(view), 4, view.keys, LOGITS)
    assert np.allclose(np.bincount(owners, weights), 1)
    assert (worlds.seen_by().observe() == view.observe()[owners]).all()
    assert (worlds.hands().sum(axis=2) == view.hand_sizes[owners]).all()
    assert worlds.hands().sum(axis=1).max() == 1
    assert not (worlds.hands() & view.voids[owners].repeat(10, axis=2)).any()
