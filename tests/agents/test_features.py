"""What the default network works out from an observation agrees with the rules."""

import numpy as np
import pytest
import torch

from helpers import deal_with, in_every_phase
from tindahan_env.agents.neural.features import bastos, features_of, tindahan
from tindahan_env.agents.neural.features.parts import Parts
from tindahan_env.core.rows import deals_of

HOUSE_RULES = {
    "trick_points": 3,
    "card_penalty": 2,
    "stall_prizes": (7, 4),
    "marker_prizes": (11, 1),
    "all_stalls": True,
}


def seen(batch):
    return torch.from_numpy(batch.observe()).float(), deals_of(batch).setup


@pytest.mark.parametrize("has_house_rules", [False, True])
def test_the_score_as_it_stands_is_the_rules_own(table, has_house_rules):
    is_tindahan, players = table["game"] == "tindahan", table["num_players"]
    rules = (HOUSE_RULES if is_tindahan else {"start_value": -1}) if has_house_rules else {}
    batch = in_every_phase(table, rules=rules)
    batch = batch.take(~batch.done)
    observation, setup = seen(batch)
    found = (tindahan if is_tindahan else bastos).features(Parts.of(observation, setup), setup).scores[:players].T
    seats = (batch.to_move[:, None] + np.arange(players)) % players
    assert found.tolist() == np.take_along_axis(deals_of(batch).score_parts().sum(axis=2), seats, axis=1).tolist()


def test_a_card_moves_up_a_place_when_a_higher_one_has_gone_but_not_while_it_is_in_the_trick():
    deal = deal_with(["D10 D7", "D9", "D1"]).play("D10 D9")
    assert features_of(*seen(deal.batch)).places[:, 1, 0].tolist() == [9, 8, 7, 6, 5, 4, 3, 2, 1, 0]
    assert features_of(*seen(deal.play("D1").batch)).places[:, 1, 0].tolist() == [10, 6, 5, 4, 3, 2, 1, 0, 10, 10]
