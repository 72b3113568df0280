"""Search and advice in a match, where the aim is the highest total."""

import numpy as np
import pytest

from tindahan_env import Batch, agents, move_name, view_from_positions
from tindahan_env.agents.search.matches import win_chances
from tindahan_env.eval import advise

JUDGE = "pretrained-v4"
TRAILING = {
    "hand": "B6",
    "moves": "P3 seller P10 P4 P1 P7 B5 P2 M1 M10 B2 seller trump:P B1 seller B9 D7 D10 seller seller P9 seller seller "
    "seller D1 seller seller D8 D9 P5 seller seller B3 seller seller B10 M3 P6 seller seller",
    "totals": [30, 30, 29, 30],
}
LEADING = {
    "hand": "B6 M8 P8",
    "moves": "B2 seller seller B9 B1 B7 seller B10 D5 seller seller D7 M1 seller seller M4 B8 seller seller D3 M10 M2 "
    "seller seller B3 B5 P3 P1 M6 seller seller B4 P5 P10 seller seller D10 D1 seller seller",
    "totals": [30, 31, 30, 30],
}
LAST_DEAL = {"game": "tindahan", "players": 4, "deal": 3}


@pytest.mark.parametrize(
    ("position", "for_points", "to_win", "gambles"), [(TRAILING, "B6", "trump:B", True), (LEADING, "P8", "B6", False)]
)
def test_a_trailing_seat_gambles_and_a_leading_seat_plays_safe(position, for_points, to_win, gambles):
    view = view_from_positions(LAST_DEAL | position)
    search = f"search:worlds=200,model={JUDGE}"
    chosen = [agents.load(search + goal).act(view)[0] for goal in (",goal=points", ",goal=win", "")]
    assert [move_name(move) for move in chosen] in ([for_points, to_win, to_win], ["M8", to_win, to_win])

    advice = advise(LAST_DEAL | position, worlds=600, judge=JUDGE)
    best, other = advice[0], next(choice for choice in advice if choice.move == for_points)
    assert best.move == to_win
    assert best.value < other.value
    assert best.win > other.win + 3 * other.win_cost_error > other.win
    assert (best.error > other.error) == gambles  # in the same worlds, so the errors are as the spreads
    assert "wins the match more often" in advice.why


@pytest.mark.parametrize(("totals", "win"), [("30 90 30 30", 1), ("90 30 90 90", 0)])
def test_a_decided_match_is_played_for_the_margin(totals, win):
    advice = advise(LAST_DEAL | LEADING, totals=totals, worlds=64, judge=JUDGE)
    assert {choice.win for choice in advice} == {win}
    assert [choice.value for choice in advice] == sorted((choice.value for choice in advice), reverse=True)
    assert "as good as decided" in str(advice)
    view = view_from_positions(LAST_DEAL | LEADING | {"totals": totals})
    assert {move_name(agents.load(f"search:model={JUDGE}").act(view)[0]), advice[0].move} <= {"M8", "P8"}


def test_the_totals_count_before_the_last_deal_too(game):
    position = Batch(game, 3, seed=2).view().positions()[0]
    behind, ahead = (advise(position, totals=[own, 20, 20], deal=1, worlds=24, judge=JUDGE)[0] for own in (14, 26))
    assert 0 < behind.win < ahead.win - 0.15 < 0.85
    assert ahead.win_error > 0


def test_the_deals_to_come_turn_with_the_lead():
    leader_gains_3 = np.array([[3, 0, 0]])
    totals = np.array([[0, 0, 0], [4, 0, 0], [3, 0, 0]])
    assert win_chances(totals, 1, 2, leader_gains_3).tolist() == [[0, 0, 1], [1, 0, 0], [0.5, 0, 0.5]]
    assert win_chances(totals[:1], 2, 2, leader_gains_3).tolist() == [[0.5, 0, 0.5]]
