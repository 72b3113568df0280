import numpy as np
import pytest
import torch

from tindahan_env.agents.neural.critic import other_hands
from tindahan_env.agents.neural.features.compiled import features_of, held_features
from tindahan_env.agents.neural.features.traced import OF_GAME, traced_features, traced_held_features
from tindahan_env.agents.neural.model import Architecture, Model
from tindahan_env.agents.neural.rule_ranges import is_within, rule_row, rule_rows, varied_deals, varied_table
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup

SETUPS = [
    ("tindahan", 3, {"all_stalls": True, "sellers": 2, "abstain_bonus": False}, False),
    ("tindahan", 4, {}, True),
    ("tindahan", 5, {"trick_points": 20, "card_penalty": 3, "stall_prizes": (1, 7), "ranks": 6}, False),
    ("bastos", 3, {"start_value": -2}, True),
    ("bastos", 4, {"trump_cost": 3}, False),
]


@pytest.mark.parametrize("table", SETUPS, ids=str)
def test_the_compiled_features_are_those_of_an_export_and_of_a_gpu(table):
    setup, rng = Setup.checked(*table), np.random.default_rng(0)
    deals = varied_deals(setup, 1, np.arange(24), OF_GAME[setup.name].RULE_RANGES, False, rng)
    steps = []
    while len(rows := deals.live()):
        steps.append((deals.observe(rows), rule_rows(deals, rows), other_hands(deals, rows, "cpu")))
        deals.advance(rows, deals.random_moves(0)[rows])
    seen, rules, hands = (torch.from_numpy(np.concatenate(column)) for column in zip(*steps, strict=True))
    compiled = features_of(seen, rules, setup)
    torch.testing.assert_close(compiled, traced_features(seen, rules, setup))
    torch.testing.assert_close(held_features(hands, compiled.places), traced_held_features(hands, compiled.places))


@pytest.mark.parametrize("game", OF_GAME)
def test_a_network_on_another_device_takes_nothing_through_the_cpu(game):
    """A tensor on the device `meta` has no numbers to copy back, and mixes with no other."""
    deals = Deals.dealt(Setup.checked(game, 4), 1, np.arange(3))
    model = Model(game, Architecture("relative", {"width": 8, "depth": 3, "reads_rules": True}))
    model.network.to("meta")
    logits, memo = model.forward(model.inputs(deals, deals.all_rows), deals.setup)
    values = model.value(memo, other_hands(deals, deals.all_rows, "meta"))
    assert (logits.shape, values.shape, values.is_meta) == (deals.masks().shape, (3,), True)


@pytest.mark.parametrize("all_alike", [False, True])
@pytest.mark.parametrize("game", OF_GAME)
def test_varied_rules_reach_both_ends_of_every_range(game, all_alike):
    setup, ranges, rng = Setup.checked(game, 4), OF_GAME[game].RULE_RANGES, np.random.default_rng(0)
    rows = []
    for _ in range(1000 if all_alike else 400):
        table = varied_table(setup, ranges, rng)
        deals = varied_deals(table, 0, np.arange(8), ranges, all_alike, rng)
        rows.append(rule_rows(deals, deals.all_rows))
        assert not all_alike or (rows[-1] == rule_row(deals.setup)).all()
        assert game != "tindahan" or (deals.by_seat("sellers_left")[:, 0] == deals.column("sellers")).all()
    rows = np.concatenate(rows)
    low, high = (np.hstack([ends[end] for ends in ranges.values()]) for end in (0, 1))
    assert (rows.min(axis=0) == low).all()
    assert (rows.max(axis=0) == high).all()
    assert 0.4 < (rows == rule_row(setup)).all(axis=1).mean() < 0.7
    assert not is_within(high + 1, low, high)
