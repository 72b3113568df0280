import pytest

from tindahan_env import move_name, move_number

NUMBERED = {
    "tindahan": {"B1": 0, "D7": 16, "R10": 49, "trump:B": 50, "trump:M": 52, "seller": 55},
    "bastos": {"D7": 16, "raise:M": 52, "lower:B": 55, "lower:R": 59, "declare": 60, "decline": 61},
}


def test_moves_have_their_fixed_numbers(game):
    for name, number in NUMBERED[game].items():
        assert (move_number(name, game), move_name(number, game)) == (number, name)


@pytest.mark.parametrize(
    ("text", "name"), [("d7", "D7"), ("10r", "R10"), (" Durian 7 ", "D7"), ("TRUMP:mangosteen", "trump:M")]
)
def test_other_spellings(text, name):
    assert move_name(move_number(text)) == name


@pytest.mark.parametrize("text", ["B0", "B11", "declare", "", 7, None, ["B1"]])
def test_what_is_not_a_move_is_refused(text):
    with pytest.raises(ValueError, match="is not a move of tindahan"):
        move_number(text)


@pytest.mark.parametrize("number", [-1, 56, "B1"])
def test_what_is_not_an_action_is_refused(number):
    with pytest.raises(ValueError, match="from 0 to 55"):
        move_name(number)
