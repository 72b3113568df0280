import hashlib

import numpy as np
import pytest

from helpers import advanced, deal_with, in_every_phase
from tindahan_env import Batch, observation_layout


def parts(deal, seat):
    seen = deal.batch.observe(seat=seat)[0]
    return {name: seen[span].tolist() for name, span in observation_layout(deal.batch.game).items()}


def ranks(flags):
    return (np.flatnonzero(flags) + 1).tolist()


def test_tindahan_parts_start_from_the_observers_seat():
    deal = deal_with(["D4", "", "P8", "D2 D9"], lacking={2: "D", 3: "D"}).play("D4 seller P8")
    seen = parts(deal, 3)
    assert (ranks(seen["durian.hand"]), ranks(seen["durian.trick"])) == ([2, 9], [4])
    assert (ranks(seen["durian.played"]), ranks(seen["pineapple.played"])) == ([10 + 4], [30 + 8])
    assert ranks(seen["durian.winning"]) == [5, 6, 7, 8, 9, 10]
    assert (seen["banana.winning"], seen["pineapple.winning"]) == ([1] * 10, [0] * 10)
    assert (seen["durian.void"], seen["durian.sellers"]) == ([0, 0, 0, 1, 0], [0, 0, 1, 0, 0])
    assert (seen["banana.trump"], seen["durian.led"], seen["rambutan.in_play"]) == ([1], [1], [0])
    assert (seen["to_move"], seen["leader"], seen["heading"]) == ([1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 1, 0, 0, 0])
    assert (seen["hand_sizes"], seen["sellers_left"]) == ([10, 9, 10, 9, 0], [9, 9, 8, 9, 0])
    assert (seen["placed_seller"], seen["abstaining"]) == ([0, 0, 1, 0, 0], [1, 1, 0, 1, 0])


def test_in_bastos_a_seat_sees_only_its_own_face_down_card():
    deal = deal_with(["B3", "D7", "D1"], "bastos").play("B3 D7")
    seen = parts(deal, 1)
    assert (ranks(seen["durian.laid"]), ranks(seen["banana.laid"]), seen["face_down"]) == ([7], [], [1, 0, 1, 0, 0])
    assert (seen["durian.bastos"], seen["banana.bastos"], seen["phase"]) == ([1, 0, 0, 0, 0], [0] * 5, [1, 0, 0, 0])
    seen = parts(deal.play("D1"), 1)
    assert (ranks(seen["durian.laid"]), seen["banana.bastos"], seen["durian.value"]) == ([1, 7], [0, 0, 1, 0, 0], [2])
    assert seen["durian.winning"] == [0] * 10


def test_a_match_shows_the_standing(game):
    batch = Batch(game, 3, match=True)
    while batch.view().deal[0] == 0:
        advanced(batch, 1)
    seen, layout, totals = batch.observe(seat=1)[0], observation_layout(game), batch.scores()[0]
    assert seen[layout["match_lead"]].tolist() == [0, totals[2] - totals[1], totals[0] - totals[1], 0, 0]
    assert seen[layout["deals_left"]] == 1


@pytest.mark.parametrize(("game", "digest"), [("tindahan", "1e053707b7837d97"), ("bastos", "03f96d39b532175c")])
def test_version_0_never_changes(game, digest):
    """The deals of a seed, the observations and the keys: models and published results rest on them."""
    batch = in_every_phase({"game": game, "num_players": 4}, size=90, match=True)
    seen = batch.observe().tobytes() + batch.action_mask().tobytes() + batch.view().keys.astype("<i8").tobytes()
    assert hashlib.sha256(seen).hexdigest()[:16] == digest
