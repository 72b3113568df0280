import copy
import warnings
from itertools import pairwise

import numpy as np
import pytest

from helpers import ROOT, advanced, in_every_phase
from tindahan_env import Batch, agents
from tindahan_env.agents.neural.model_files import read_model, save_model
from tindahan_env.agents.search.candidates import without_equivalent_cards
from tindahan_env.agents.search.kinds import NetworkKind
from tindahan_env.agents.search.table import Table
from tindahan_env.core.batch import as_batch
from tindahan_env.core.rows import deals_of
from tindahan_env.eval import evaluate


def test_pretrained_beats_the_heuristic_at_every_table(table):
    with warnings.catch_warnings(action="error"):
        assert evaluate("pretrained", "heuristic", **table, deals=100).ci95[0] > 0


def test_a_judges_own_move_is_the_one_that_it_plays_even_where_playouts_are_in_bfloat16(monkeypatch, game):
    monkeypatch.setattr("tindahan_env.agents.neural.model.has_fast_bfloat16", lambda _: True)
    network, view = agents.load("pretrained"), advanced(Batch(game, size=1000), 5).view()
    assert Table(network, deals_of(view), 0, 8).logits().argmax(axis=1).tolist() == network.act(view).tolist()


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
        _, trial = next(Table(network, deals_of(view), 0, 8, [network]).trials("test", view.action_mask(), 2, 3))
        return (trial.guesses != trial.margins).any()

    shipped = agents.load("pretrained")
    assert differs_from_playing_on(shipped)
    assert differs_from_playing_on(shipped, match=True)
    assert differs_from_playing_on(shipped, rules={"trick_points": 4})
    model = read_model(shipped.files[0])
    save_model(tmp_path / "blind.safetensors", model, {"algo": "maskable-ppo"})
    assert not differs_from_playing_on(agents.load(tmp_path / "blind.safetensors"))


def test_search_reads_the_table_and_moves_alike_whatever_the_scale_of_its_networks_logits(tmp_path, game):
    view, shipped = in_every_phase({"game": game}, size=24).view(), agents.load("pretrained")
    model = copy.copy(shipped.model_for(deals_of(view).setup))
    for weight in model.network.head.parameters():
        weight.data *= 8
    save_model(tmp_path / "sharp.safetensors", model, {})
    tables = [Table(one, deals_of(view), 0, 8) for one in (shipped, agents.load(tmp_path / "sharp.safetensors"))]
    assert tables[0].beliefs(15).chances == pytest.approx(tables[1].beliefs(15).chances)
    moves = agents.load(f"search:worlds=8,model={tmp_path / 'sharp.safetensors'}").act(view)
    assert moves.tolist() == agents.load("search:worlds=8").act(view).tolist() != shipped.act(view).tolist()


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
    table = Table(bot, deals_of(view), 0, 64)
    weighed = np.array([(table.worlds("test", row, 32)[0].hands() & truth[row]).sum() / 32 for row in range(24)])
    uniform = (view.sample_worlds(200, 0).hands().reshape(24, 200, 4, 50) & truth[:, None]).sum(axis=(2, 3))
    gains = weighed - uniform.mean(axis=1)
    assert gains.mean() > 2 * gains.std() / 24**0.5


def test_in_fitted_worlds_the_face_down_cards_are_those_that_the_network_would_lay():
    batch, bot = advanced(Batch("bastos", size=3, match=True), 2), agents.load("pretrained")
    view = batch.view()
    worlds, _ = Table(bot, deals_of(view), 0, 8, [bot]).worlds("test", 1, 8)
    assert (worlds.seen_by().observe() == view.observe()[1]).all()
    replay = as_batch(worlds.rewound())
    for laid in worlds.column("moves").T[:2]:
        assert (bot.act(replay.view()) == laid).all()
        replay.step(laid)


def test_equal_positions_go_through_the_network_once_and_get_its_own_moves(game, monkeypatch):
    batch, guide = advanced(Batch(game, size=3), 9), agents.load("pretrained")
    model, rows, sizes = guide.model_for(deals_of(batch).setup), np.array([2, 0, 2, 1, 0, 2]), []
    infer = model.frozen()
    monkeypatch.setattr(model, "frozen", lambda: lambda *given: sizes.append(len(given[0].rules)) or infer(*given))
    assert NetworkKind(model).moves(deals_of(batch), rows).tolist() == guide.act(batch.view())[rows].tolist()
    assert sizes == [3]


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


@pytest.mark.parametrize("name", ["pretrained-v5", "heuristic-v1", "greedy-v1"])
def test_the_moves_so_far_tell_who_sits_at_the_table(game, name):
    batch, bot = Batch(game, size=8, rules={"tindahan": {"card_penalty": 2}, "bastos": {}}[game]), agents.load(name)
    for _ in range(26):
        batch.step(bot.act(batch.view()))
    table = Table(agents.load("pretrained"), deals_of(batch.view()), 0, 48)
    others = [np.delete(table.beliefs(row).kind_chances, batch.to_move[row], axis=0) for row in range(8)]
    assert np.mean(others, axis=(0, 1))[table.kind_names.index(name)] > 0.7


def test_a_bot_that_only_resembles_a_kind_is_a_stranger_and_is_played_on_by_several():
    tuned = "seller_bonus=-0.9,trick=0.8,decay=0.3,safe=1.0"  # its moves are most like those of `heuristic`
    batch, bot = Batch(size=16), agents.load(f"{ROOT / 'examples' / 'rule_bot.py'}:RuleBot:{tuned}")
    for _ in range(26):
        batch.step(bot.act(batch.view()))
    table = Table(agents.load("pretrained"), deals_of(batch.view()), 0, 24)
    others = [np.delete(table.worlds("test", row, 20)[1], batch.to_move[row], axis=1) for row in range(16)]
    assert (np.bincount(np.ravel(others)) / np.size(others)).max() < 0.5
    assert np.mean([table.beliefs(row).guided_share for row in range(16)]) > 0.5


def test_opponents_that_are_named_sit_clockwise_and_play_the_worlds():
    view, told = advanced(Batch(), 2).view(), [agents.load(name) for name in ("greedy", "random", "pretrained")]
    table = Table(agents.load("pretrained"), deals_of(view), 0, 8, told)
    _, seating = table.worlds("test", 0, 5)
    assert view.seat[0] == 2
    assert {tuple(table.kind_names[kind] for kind in row) for row in seating} == {
        ("random-v1", "pretrained-v5", "pretrained-v5", "greedy-v1")
    }


@pytest.mark.parametrize(
    "opponent", ["heuristic-v1", "pretrained-v5:level=2", f"{ROOT}/examples/rule_bot.py:RuleBot:trick=2,safe=1"]
)
def test_search_can_be_told_of_any_agent(opponent):
    search, view = agents.load(f"search:worlds=4,opponents={opponent}"), advanced(Batch(size=2), 25).view()
    assert search.name == f"search-v6:worlds=4,opponents={opponent}"
    assert view.action_mask()[[0, 1], search.act(view)].all()


def test_search_refuses_rules_that_its_network_never_met_and_a_result_of_the_network_says_so():
    far = {"rules": {"trick_points": 9}, "deals": 2}
    with pytest.raises(ValueError, match=r"trick_points from 0 to 4.*--init pretrained-v5 .*--rule=trick_points=9"):
        evaluate("search", "random", **far)
    assert "was trained with trick_points from 0 to 4" in evaluate("pretrained", "random", **far).to_dict()["notes"][0]


@pytest.mark.parametrize("rules", [{"card_penalty": 3}, {"stall_prizes": (0, 0)}, {"sellers": 2, "trick_points": 4}])
def test_pretrained_beats_the_heuristic_under_house_rules(rules):
    result = evaluate("pretrained", "heuristic", rules=rules, deals=150)
    assert result.ci95[0] > 0
    assert not any("was trained" in note for note in result.to_dict()["notes"])
