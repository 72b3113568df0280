"""A review from one hand and the public moves."""

import json
import re

import pytest

from helpers import DATA, GOLDEN
from tindahan_env import batch_from_records
from tindahan_env.eval import review
from tindahan_env.formats.seat_deals import seat_deal
from tindahan_env.render.picture import FRUIT_COLOURS

SAMPLE = json.loads((DATA / "v1" / "position.json").read_text())


def as_seen(record, seat, upto=None):
    """With the hand as it was dealt."""
    start = {key: record[key] for key in ("leader", "trump") if record.get(key) is not None}
    table = {key: record[key] for key in ("game", "players", "rules")}
    return table | start | {"hand": record["hands"][seat], "moves": record["moves"][:upto]}


def test_the_seat_and_the_scores_follow_from_any_hand_of_a_finished_deal():
    for record in GOLDEN[::3]:
        for seat in range(record["players"]):
            found, filled = seat_deal(as_seen(record, seat))
            assert (found, filled.scores) == (seat, record["scores"])


@pytest.mark.parametrize("upto", [None, 22])
def test_one_hand_gets_the_review_that_the_whole_record_gives(game, upto):
    record = next(one for one in GOLDEN if (one["game"], one["players"], one["rules"]) == (game, 3, {}))
    dealt = as_seen(record, 1, upto)
    now = dealt | {"seat": 1, "hand": [card for card in dealt["hand"] if card not in dealt["moves"]]}
    first, second = (review(one, worlds=16).to_dict()["deals"][0] for one in (dealt, now))
    assert first == second
    assert (first["seats"], first["scores"]) == ([1], None if upto else record["scores"])
    if not upto:
        assert first["moves"] == review(record, seat=1, worlds=16).to_dict()["deals"][0]["moves"]
    else:
        steps = batch_from_records([record] * upto, upto=range(upto))
        assert len(first["moves"]) == ((steps.to_move == 1) & (steps.action_mask().sum(axis=1) > 1)).sum()


@pytest.mark.parametrize("table", [("tindahan", 4, {}), ("bastos", 3, {})])
def test_a_table_with_other_fruits_gets_the_same_review_in_its_own_names(table):
    def renamed(text):
        return re.sub(r"P(?=\d)|(?<=[:\"])P\b|(?<=move )P\b", "R", text).replace("pineapple", "rambutan")

    record = next(one for one in GOLDEN if (one["game"], one["players"], one["rules"]) == table)
    seen = as_seen(record, 1)
    usual, theirs = (review(one, worlds=64) for one in (seen, json.loads(renamed(json.dumps(seen)))))
    assert str(theirs) != str(usual)
    assert (str(theirs), json.dumps(theirs.to_dict())) == (renamed(str(usual)), renamed(json.dumps(usual.to_dict())))
    page, usual_page = (found.to_html().partition("</style>")[2] for found in (theirs, usual))
    assert page == renamed(usual_page).replace(*FRUIT_COLOURS[3:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"moves": "D4 seller D8 D1", "seat": 2}, r"Move 3 \('D8'\)"),
        ({"moves": "D4 seller D9 D2"}, r"Move 4 \('D2'\).* it is in the hand dealt"),
        ({"moves": "D4 seller M3 D1"}, r"Move 3 \('M3'\)"),
        ({"moves": "R4 seller R5 R4", "hand": "B1 B6 D2 D9 M3 M4 M8 R5 R7 R10"}, r"Move 4 \('R4'\)"),
        ({"moves": "D4 seller D9 D4"}, r"Move 4 \('D4'\)"),
        ({"moves": "D4 seller D9 D1", "hand": "B1 B6 D2 D9"}, "has 4 cards, but 10 were dealt"),
        ({"moves": "D4 seller D9 D1", "hand": "B1 B6"}, "has 2 cards, but after these moves"),
        ({"moves": "D4 seller D9 D1", "hand": "B1 B6 D2 M3 M4 M8 P5 P7 P10"}, "seat 0 or 2 or 3. Give your seat"),
    ],
)
def test_an_impossible_or_unclear_deal_is_refused_by_name_and_number(change, message):
    with pytest.raises(ValueError, match=message):
        review(**{"hand": SAMPLE["hand"]} | change)
