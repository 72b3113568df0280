import json

import numpy as np
import pytest

from helpers import DATA, deal_with, in_every_phase
from tindahan_env import move_name, view_from_positions

SAMPLE = json.loads((DATA / "v1" / "position.json").read_text())


@pytest.mark.parametrize("match", [False, True])
def test_a_view_survives_the_trip_through_json(table, match):
    batch = in_every_phase(table, size=80, match=match)
    view = batch.view(~batch.done)
    back = view_from_positions(json.loads(json.dumps(view.positions())))
    for name in ("seat", "hand", "moves", "movers", "keys", "totals", "voids", "unseen"):
        assert (getattr(back, name) == getattr(view, name)).all(), name
    assert (back.observe() == view.observe()).all()
    assert (back.action_mask() == view.action_mask()).all()


def test_the_stored_position_of_version_1_opens():
    view = view_from_positions([SAMPLE])
    assert [move_name(move) for move in np.flatnonzero(view.action_mask()[0])] == ["D2", "D9", "seller"]
    assert SAMPLE.items() <= view.positions()[0].items()


def test_an_outside_bot_is_told_how_things_stand():
    position = view_from_positions([SAMPLE]).positions()[0]
    assert (position["seats"], position["legal"]) == ([0, 1], ["D2", "D9", "seller"])
    assert position["now"] == {
        "trump": "B",
        "led": "D",
        "leader": 0,
        "trick": ["D4", "seller"],
        "tricks": [0, 0, 0, 0],
        "hand_sizes": [9, 10, 10, 10],
        "sellers": [[0] * 5, [0, 1, 0, 0, 0], [0] * 5, [0] * 5],
        "sellers_left": [9, 8, 9, 9],
        "voids": [[]] * 4,
        "unseen": [
            f"{f}{rank}" for f in "BDMP" for rank in range(1, 11) if f"{f}{rank}" not in [*SAMPLE["hand"], "D4"]
        ],
    }


def test_face_down_cards_are_question_marks_until_all_are_turned_up():
    deal = deal_with(["B3", "D7", "D1"], "bastos").play("B3 D7")
    position = deal.batch.view().positions()[0]
    assert (position["moves"], position["start"], position["now"]["bastos"]) == (["?", "?"], {"leader": 0}, [None] * 3)
    position = deal.play("D1").batch.view().positions()[0]
    assert (position["moves"], position["now"]["bastos"]) == (["B3", "D7", "D1"], ["B", "D", "D"])
    with pytest.raises(ValueError, match=r'Move 2 is "\?", but it is not face down'):
        view_from_positions([position | {"moves": ["B3", "?", "D1"]}])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"seat": 1}, "seat 2 is to move"),
        ({"moves": ["D2", "seller"]}, r"Move 1 \('D2'\): that card is still in the hand"),
        ({"moves": ["D4", "D4"]}, "Move 2 .*played before"),
        ({"moves": ["R4", "seller"]}, "not in this game"),
        ({"moves": ["seller", "D4"]}, "Move 1 .*the leader plays a card"),
        ({"moves": ["D4", "M1", "seller", "seller", "D5", "D6"]}, "Move 6 .*failed to follow durian earlier"),
        ({"moves": ["D4", "seller", "M1"]}, "durian was led and they hold D2, D9"),
        ({"hand": ["B1"]}, "must have 10"),
        ({"moves": ["?", "seller"]}, "not face down"),
        ({"hand": ["B1"] * 10}, "B1 twice"),
        ({"start": []}, "must be an object"),
        ({"moves": 4}, "must be a list"),
    ],
)
def test_an_impossible_position_is_refused(change, message):
    with pytest.raises(ValueError, match=f"Position 2: .*{message}"):
        view_from_positions([SAMPLE, SAMPLE | change])


def test_voids_that_leave_no_deal_are_refused():
    hand = ["B2", "B3", "B4", "B5", "B6", "B7", "B8", "B9", "B10"]
    position = {"game": "tindahan", "players": 3, "seat": 0, "hand": hand, "moves": ["D10", "M1", "M2"]}
    with pytest.raises(ValueError, match="No deal fits: player_1 and player_2 must hold 18 cards"):
        view_from_positions([position])
