import numpy as np
import pytest
import torch

from tindahan_env.agents.neural.features.compiled import features_of
from tindahan_env.agents.neural.features.traced import OF_GAME, traced_features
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
def test_the_compiled_features_are_those_that_an_export_traces(table):
    deals = Deals.dealt(Setup.checked(*table), 1, np.arange(12))
    seen = []
    while len(rows := deals.live()):
        seen.append(deals.observe(rows))
        deals.advance(rows, deals.random_moves(0)[rows])
    seen = torch.from_numpy(np.concatenate(seen))
    rules = torch.from_numpy(rule_row(deals.setup)).repeat(len(seen), 1)
    twins = zip(features_of(seen, rules, deals.setup), traced_features(seen.float(), deals.setup), strict=True)
    for compiled, traced in twins:
        torch.testing.assert_close(compiled, traced)


@pytest.mark.parametrize("game", OF_GAME)
def test_varied_rules_reach_both_ends_of_every_range_and_spare_the_rows_that_may_not_vary(game):
    setup, ranges, rng = Setup.checked(game, 4), OF_GAME[game].RULE_RANGES, np.random.default_rng(0)
    rows = []
    for _ in range(400):
        table = varied_table(setup, ranges, rng)
        deals = varied_deals(table, 0, np.arange(8), ranges, np.arange(8) > 0, rng)
        rows.append(rule_rows(deals, deals.all_rows))
        assert (rows[-1][0] == rule_row(table)).all()
        assert game != "tindahan" or (deals.by_seat("sellers_left")[:, 0] == deals.column("sellers")).all()
    rows = np.concatenate(rows)
    low, high = (np.hstack([ends[end] for ends in ranges.values()]) for end in (0, 1))
    assert (rows.min(axis=0) == low).all()
    assert (rows.max(axis=0) == high).all()
    assert 0.4 < (rows == rule_row(setup)).all(axis=1).mean() < 0.7
    assert not is_within(high + 1, low, high)
