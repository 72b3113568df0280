"""Deals from a separate, plain implementation of the rules."""

from helpers import FRUITS, GOLDEN, Deal
from tindahan_env import Batch, move_number


def test_every_seat_legal_set_and_score_matches(table, backend):
    records = [record for record in GOLDEN if (record["game"], record["players"]) == tuple(table.values())]
    assert len(records) > 20
    for record in records:
        batch = Batch(**table, rules=record["rules"], backend=backend)
        hands = [[move_number(card) for card in hand] for hand in record["hands"]]
        trump = [FRUITS.index(record["trump"])] if "trump" in record else None
        batch.reset(hands=[hands], leader=[record["leader"]], trump=trump)
        deal = Deal(batch)
        for move, seat, legal in zip(record["moves"], record["to_move"], record["legal"], strict=True):
            assert (batch.done[0], batch.to_move[0], deal.legal) == (False, seat, legal)
            deal.play(move)
        assert batch.done[0]
        assert deal.scores == record["scores"]
