import copy
import pickle

import numpy as np
import pytest
from scipy.stats import chisquare

from helpers import advanced, random_moves
from tindahan_env import Batch, agents
from tindahan_env.core.rows import deals_of


def test_deal_k_depends_only_on_the_seed_and_k(game, backend):
    ten = Batch(game, size=10, seed=5).hands()
    batch = Batch(game, size=4, seed=5, backend=backend)
    batch.reset()
    assert (batch.hands() == ten[:4]).all()
    batch.reset()
    assert (batch.hands() == ten[4:8]).all()
    batch.reset(rows=[3, 1])
    assert (batch.hands() == ten[[4, 9, 6, 8]]).all()
    batch.reset(deals=[2, 2, 0, 7])
    assert (batch.hands() == ten[[2, 2, 0, 7]]).all()


def test_deals_played_without_a_first_reset_do_not_come_again():
    batch = advanced(Batch(size=2), 1)
    batch.reset()
    assert (batch.hands() == Batch(size=4).hands()[2:]).all()


def test_rows_and_neighbouring_seeds_get_distinct_deals_and_keys():
    batches = [Batch(size=500, seed=seed) for seed in range(4)]
    assert len({hand.tobytes() for batch in batches for hand in batch.hands()}) == 2000
    assert len({key for batch in batches for key in batch.view().keys}) == 2000


def test_every_card_goes_to_every_seat_equally_often(table):
    counts = Batch(**table, size=20_000).hands().sum(axis=0)
    counts = counts[:, counts.any(axis=0)]
    assert chisquare(counts.ravel()).pvalue > 0.01


def test_restarting_some_rows_leaves_the_others(game):
    batch = advanced(Batch(game, size=3), 9)
    before = batch.observe()
    batch.reset(rows=np.array([False, True, False]), leader=[2])
    assert (batch.observe()[[0, 2]] == before[[0, 2]]).all()
    assert (batch.to_move[1], batch.view().moves[1, 0]) == (2, -1)


def test_a_finished_row_ignores_its_action_and_is_paid_once(game, backend):
    batch = Batch(game, size=2, backend=backend)
    scores = agents.playout(batch, agents.load("random"))
    assert batch.rewards().any()
    batch.step([-7, 10**12])
    assert (batch.scores() == scores).all()
    assert not batch.rewards().any()
    assert not batch.action_mask().any()


def test_a_match_has_a_deal_for_each_player_and_the_lead_moves_on(table, backend):
    batch, rng = Batch(**table, match=True, backend=backend), np.random.default_rng(0)
    batch.reset(leader=1)
    fresh, starts, totals = Batch(**table).view(), [], 0
    while not batch.done[0]:
        view = batch.view()
        if view.moves[0, 0] == -1:
            starts.append((view.deal[0], view.seat[0], batch.hands().tobytes()))
            for name in ("trump", "tricks", "hand_sizes", "voids", *deals_of(batch).setup.game.view_arrays):
                assert (getattr(view, name) == getattr(fresh, name)).all(), name
            alone = Batch(**table)
            alone.reset(hands=np.nonzero(batch.hands())[2].reshape(1, batch.num_players, -1), leader=view.seat)
        moves = random_moves(batch, rng)
        batch.step(moves)
        alone.step(moves)
        totals += alone.scores()
    players = table["num_players"]
    assert [start[:2] for start in starts] == [(deal, (1 + deal) % players) for deal in range(players)]
    assert len({start[2] for start in starts}) == players
    assert (batch.scores() == totals).all()


def test_dense_rewards_come_with_each_trick(game):
    batch, rng, paid_early = Batch(game, size=50, reward="dense"), np.random.default_rng(0), 0
    while not batch.done.all():
        batch.step(random_moves(batch, rng))
        paid = batch.rewards().any(axis=1)
        assert (batch.view().trick[paid] == -1).all()
        paid_early += (paid & ~batch.done).sum()
    assert paid_early > 50 * 4


def test_ties_share_a_win_equally(game):
    batch, rng = Batch(game, size=300, reward="win"), np.random.default_rng(0)
    shares = sum(batch.step(random_moves(batch, rng)) or batch.rewards() for _ in range(140))
    assert {0, 0.5, 1} <= set(shares.ravel())
    assert np.allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda b: pickle.loads(pickle.dumps(b)), lambda b: b.take([0, 1])]
)
def test_a_copy_is_independent_and_in_the_same_position(game, duplicate):
    batch = advanced(Batch(game, size=2, match=True), 20)
    twin, before = duplicate(batch), batch.observe()
    advanced(twin, 100)
    assert (batch.observe() == before).all()
    assert (advanced(batch, 100).observe() == twin.observe()).all()


def test_take_repeats_rows():
    batch = Batch(size=3)
    assert (batch.take([2, 2, -3]).hands() == batch.hands()[[2, 2, 0]]).all()


def test_returned_arrays_and_views_are_never_overwritten(game):
    batch = advanced(Batch(game, size=4, reward="dense"), 12)
    view = batch.view()
    arrays = [batch.observe(), batch.action_mask(), batch.rewards(), batch.scores(), batch.done, batch.to_move]
    copies = [array.copy() for array in arrays]
    advanced(batch, 150).observe()
    assert all((array == before).all() for array, before in zip(arrays, copies, strict=True))
    assert (view.observe() == copies[0]).all()
    out = np.ones_like(copies[0])
    assert batch.observe(out=out) is out
    assert (out == batch.observe()).all()


@pytest.mark.parametrize("bad", ["masked", -1, 62, 64, 2**62])
def test_one_illegal_action_names_its_row_and_moves_no_row(game, backend, bad):
    batch = Batch(game, size=3, backend=backend)
    before, moves = deals_of(batch).state.tobytes(), batch.action_mask().argmax(axis=1)
    moves[2] = batch.action_mask()[2].argmin() if bad == "masked" else bad
    with pytest.raises(ValueError, match=r"Row 2: player_0 cannot .* Legal moves"):
        batch.step(moves)
    assert deals_of(batch).state.tobytes() == before


def test_a_deal_takes_under_a_kilobyte(game):
    assert deals_of(Batch(game)).state.itemsize < 1000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_players": 2}, "from 3 to 5, not 2"),
        ({"num_players": 4.5}, "whole number"),
        ({"game": "bastos", "num_players": 5}, "players in bastos must be a whole number from 3 to 4"),
        ({"game": "hearts"}, "Choose from: tindahan, bastos"),
        ({"size": 0}, "size"),
        ({"seed": -1}, "seed"),
        ({"reward": "points"}, "margin, score, win, dense"),
        ({"backend": "jax"}, "numba, numpy"),
        ({"match": "maybe"}, "true or false"),
        ({"rules": ["sellers"]}, "must be a dict"),
        ({"rules": {"seller": 3}}, "Unknown tindahan rule 'seller'"),
        ({"rules": {"sellers": 16}}, "from 1 to 15"),
        ({"rules": {"sellers": True}}, "whole number"),
        ({"rules": {"stall_prizes": 5}}, "2 numbers"),
        ({"rules": {"stall_prizes": (21, 2)}}, "from 0 to 20"),
        ({"rules": {"trump_cost": 1}}, "trump_cost is a rule of bastos"),
        ({"game": "bastos", "rules": {"sellers": 3}}, "sellers is a rule of tindahan"),
        ({"game": "bastos", "rules": {"start_value": 4}}, "from -2 to 3"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Batch(**settings)


def hands_with(card):
    return [[[card, *range(1, 10)], list(range(10, 20)), list(range(20, 30))]] * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.step([0]), r"shape \(2,\)"),
        (lambda b: b.step([0.0, 1.0]), "whole numbers"),
        (lambda b: b.step([True, False]), "whole numbers"),
        (lambda b: b.step(["B1", "B2"]), "whole numbers"),
        (lambda b: b.step([[1], [1, 2]]), "rectangular"),
        (lambda b: b.step(None), "whole numbers"),
        (lambda b: b.reset(hands=hands_with(1)), "B2 more than once. Not dealt: B1"),
        (lambda b: b.reset(hands=hands_with(45)), "R6, which tindahan for 3 players does not use"),
        (lambda b: b.reset(hands=hands_with(64)), "from 0 to 49"),
        (lambda b: b.reset(hands=np.zeros((2, 3, 9), int)), r"shape \(2, 3, 10\)"),
        (lambda b: b.reset(leader=3), "leader must be from 0 to 2"),
        (lambda b: b.reset(trump=[0, 3]), "trump .* from 0 to 2"),
        (lambda b: b.reset(deals=[-1, 0]), "deals"),
        (lambda b: b.reset(rows=[0, 0]), "twice"),
        (lambda b: b.reset(rows=[2]), "rows"),
        (lambda b: b.take([True]), "mask of rows"),
        (lambda b: b.view([-3]), "rows"),
        (lambda b: b.observe(seat=3), "seat"),
        (lambda b: b.observe(out=np.zeros((2, 5), np.int8)), "out must be"),
        (lambda b: b.observe(out=b.observe().astype(np.float32)), "out must be"),
        (lambda b: b.view().sample_worlds(0, 1), "count"),
        (lambda b: b.view().sample_worlds(1, None), "rng"),
    ],
)
def test_bad_calls_are_refused_and_change_nothing(call, message):
    batch, twin = (advanced(Batch(num_players=3, size=2), 3) for _ in range(2))
    with pytest.raises(ValueError, match=message):
        call(batch)
    assert deals_of(batch).state.tobytes() == deals_of(twin).state.tobytes()
    batch.reset(), twin.reset()
    assert (batch.hands() == twin.hands()).all()


def test_bastos_takes_no_first_trump():
    with pytest.raises(ValueError, match="bastos starts without a trump"):
        Batch("bastos").reset(trump=0)


def test_a_copy_or_a_pickle_of_a_batch_is_independent_and_deals_on_alike():
    batch = advanced(Batch(size=3, seed=4), 5)
    twins, before = [copy.copy(batch), copy.deepcopy(batch), pickle.loads(pickle.dumps(batch))], batch.observe()
    for twin in twins:
        assert (twin.observe() == before).all()
        advanced(twin, 1).reset()
    assert (batch.observe() == before).all()
    batch.reset()
    assert all((twin.hands() == batch.hands()).all() for twin in twins)


def test_no_seat_is_shown_the_legal_moves_of_another(table):
    deals = deals_of(advanced(Batch(**table, size=20), 7))
    for seat in range(table["num_players"]):
        seen, is_turn = deals.seen_by(seat=seat), deals.to_move() == seat
        assert (seen.masks() == deals.masks() & is_turn[:, None]).all()
        assert (seen.hands().any(axis=2) == (np.arange(table["num_players"]) == seat)).all()
