import warnings
from itertools import pairwise

import numpy as np
import pytest

from helpers import ROOT, advanced, in_every_phase
from tindahan_env import Batch, agents
from tindahan_env.agents.neural.model_files import read_model, save_model
from tindahan_env.agents.search.candidates import without_equivalent_cards
from tindahan_env.agents.search.playouts import Playouts
from tindahan_env.agents.search.table import Table
from tindahan_env.core.batch import as_batch
from tindahan_env.core.rows import deals_of
from tindahan_env.eval import evaluate


def test_pretrained_beats_the_heuristic_at_every_table(table):
    with warnings.catch_warnings(action="error"):
        assert evaluate("pretrained", "heuristic", **table, deals=100).ci95[0] > 0


def test_each_level_beats_the_one_before(game):
    for weaker, stronger in pairwise(f"pretrained:level={level}" for level in range(1, 6)):
        assert evaluate(stronger, weaker, game, 3, deals=150).ci95[0] > 0, stronger


def test_pretrained_plays_a_deal_of_a_match_as_it_would_alone(game):
    batch, bot = advanced(Batch(game, size=20, match=True), 100), agents.load("pretrained")
    alone = batch.view()
    deals_of(alone).state["totals"], deals_of(alone).state["deals"], deals_of(alone).state["deal"] = 0, 1, 0
    assert (alone.observe() != batch.observe()).any()
    assert (bot.act(alone) == bot.act(batch.view())).all()


def test_the_weights_are_small():
    assert 0 < sum(path.stat().st_size for path in (ROOT / "agents" / "weights").iterdir()) < 12_000_000


def test_search_values_each_legal_move_and_repeats(game):
    batch = in_every_phase({"game": game}, size=90, match=True).take([0, 2, 9, 30, 89])
    values, errors = agents.load("search:worlds=8").values(batch.view())
    assert (np.isfinite(values) == batch.action_mask()).all()
    assert (np.isfinite(errors) == batch.action_mask()).all()
    assert np.nanmin(errors[0]) > 0
    assert np.array_equal(values, agents.load("search:worlds=8").values(batch.view())[0], equal_nan=True)
    assert not np.array_equal(values, agents.load("search:worlds=8", 1).values(batch.view())[0], equal_nan=True)


def test_search_asks_the_critic_only_where_it_has_learnt_the_game(tmp_path):
    def differs_from_playing_on(network, **terms):
        view = Batch(size=1, **terms).view()
        table = Table(network, deals_of(view), 2, 0)
        quick, whole = (next(table.trials("test", view.action_mask(), 2, quick)).margins for quick in (True, False))
        return (quick != whole).any()

    shipped = agents.load("pretrained")
    assert differs_from_playing_on(shipped)
    assert differs_from_playing_on(shipped, match=True)
    assert not differs_from_playing_on(shipped, rules={"trick_points": 5})
    model = read_model(shipped.files[0])
    save_model(tmp_path / "blind.safetensors", model, {"algo": "maskable-ppo"})
    assert not differs_from_playing_on(agents.load(tmp_path / "blind.safetensors"))


def test_the_value_of_a_last_move_is_its_true_margin():
    batch, rng = Batch("bastos", 3), np.random.default_rng(0)
    while not (after := advanced(batch.take([0]), 1, rng)).done[0]:
        batch = after
    values, errors = agents.load("search:worlds=4").values(batch.view())
    move = [move for move in after.view().moves[0] if move >= 0][-1]
    assert (values[0, move], errors[0, move]) == pytest.approx((after.rewards()[0, batch.to_move[0]], 0))


def test_weighing_worlds_by_the_moves_made_finds_the_true_cards_more_often(game):
    batch, bot = Batch(game, size=24), agents.load("pretrained")
    for _ in range(22):
        batch.step(bot.act(batch.view()))
    view, truth = batch.view(), batch.hands()
    worlds, owners, weights = Table(bot, deals_of(view), 32, 0).worlds("test", np.arange(24), 32)
    assert np.allclose(np.bincount(owners, weights), 1)
    weighed = np.bincount(owners, weights * (worlds.hands() & truth[owners]).sum(axis=(1, 2)))
    uniform = (view.sample_worlds(200, 0).hands().reshape(24, 200, 4, 50) & truth[:, None]).sum(axis=(2, 3))
    gains = weighed - uniform.mean(axis=1)
    assert gains.mean() > 2 * gains.std() / 24**0.5


def test_in_fitted_worlds_the_face_down_cards_are_those_that_the_network_would_lay():
    batch, bot = advanced(Batch("bastos", size=3, match=True), 2), agents.load("pretrained")
    view = batch.view()
    worlds, owners, _ = Table(bot, deals_of(view), 8, 0).worlds("test", np.arange(3), 8)
    assert (worlds.seen_by().observe() == view.observe()[owners]).all()
    replay = as_batch(worlds.rewound())
    for laid in worlds.column("moves").T[:2]:
        assert (bot.act(replay.view()) == laid).all()
        replay.step(laid)


def test_equal_positions_go_through_the_network_once_and_get_the_same_logits(game, monkeypatch):
    monkeypatch.setattr("tindahan_env.agents.neural.model.has_fast_bfloat16", lambda _: False)
    deals, guide = deals_of(advanced(Batch(game, size=3), 9)), agents.load("pretrained")
    model, rows, sizes = guide.model_for(deals.setup), np.array([2, 0, 2, 1, 0, 2]), []
    model.network.register_forward_pre_hook(lambda _, inputs: sizes.append(int(inputs[0].any(1).sum())))
    merged, (plain, _) = Playouts(guide).logits(deals, rows), model.infer(model.inputs(deals, rows), deals.setup)
    assert sizes == [3, 6]
    assert merged[deals.masks(rows)] == pytest.approx(plain.numpy()[deals.masks(rows)], abs=1e-3)


def test_search_merges_two_cards_only_if_no_card_in_play_ranks_between_them(game):
    view = in_every_phase({"game": game}, size=90).view()
    legal = view.action_mask()
    logits = np.where(legal, np.random.default_rng(0).normal(size=legal.shape), -1e9).astype(np.float32)
    kept = legal & np.isfinite(without_equivalent_cards(view, logits))
    assert (kept != legal).any()
    for row, move in np.argwhere(legal):
        in_play = {*np.flatnonzero(view.unseen[row]), *view.trick[row]}
        rivals = [card for card in np.flatnonzero(legal[row, :50]) if card // 10 == move // 10]
        equals = [card for card in rivals if in_play.isdisjoint(range(min(card, move), max(card, move)))]
        assert kept[row, move] == all(logits[row, card] <= logits[row, move] for card in equals)
