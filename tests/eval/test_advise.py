import json
import re

import numpy as np
import pytest

from helpers import DATA, advanced, deal_with, small_model
from tindahan_env import Batch, agents, move_name, move_number, view_from_positions
from tindahan_env.agents.neural.agent import NetworkAgent
from tindahan_env.core.games import GAMES
from tindahan_env.core.rows import deals_of
from tindahan_env.eval import advise
from tindahan_env.eval.analysis.reasons import reason

SAMPLE = json.loads((DATA / "v1" / "position.json").read_text())


def late(game, moves=30, **settings):
    return advanced(Batch(game, 4, seed=5, **settings), moves)


def test_every_legal_move_is_ranked_and_every_unseen_card_placed(game):
    view = late(game).view()
    advice = advise(view)
    assert sorted(move_number(choice.move, game) for choice in advice) == list(np.flatnonzero(view.action_mask()[0]))
    assert [choice.value for choice in advice] == sorted((choice.value for choice in advice), reverse=True)
    assert [choice.cost for choice in advice] == pytest.approx([advice[0].value - choice.value for choice in advice])

    cards = [move_number(card) for card in advice.unseen]
    chances, others = np.array(list(advice.unseen.values())), np.arange(4) != view.seat[0]
    assert cards == list(np.flatnonzero(view.unseen[0]))
    assert chances.sum(axis=0) == pytest.approx(view.hand_sizes[0] * others)
    assert view.voids[0].any()
    assert not chances[view.voids[0][:, np.array(cards) // 10].T].any()
    assert ("out of play" in str(advice)) == (game == "bastos")
    for choice in advice:
        assert tuple(choice.parts) == GAMES[game].score_parts
        assert (sum(choice.parts.values()), choice.win) == (pytest.approx(choice.value), None)


def test_touching_cards_get_one_value_and_no_gap_is_called_exact():
    hand = "B1 B6 D7 D8 M3 M4 M8 P5 P7 P10"
    advice = advise({"game": "tindahan", "players": 4, "hand": hand, "moves": "D4 seller"})
    by_move = {choice.move: choice for choice in advice}
    assert by_move.keys() == {"D7", "D8", "seller"}
    assert by_move["D7"].value == by_move["D8"].value != by_move["seller"].value
    assert [choice.cost_error > 0 for choice in advice] == [False, True, True]


@pytest.mark.parametrize("worlds", [None, 8])
def test_the_last_move_of_a_deal_has_its_exact_margin(worlds):
    batch, bot = Batch(seed=1), agents.load("greedy-v1")
    while not batch.done[0]:
        before = batch.take([0])
        batch.step(bot.act(batch.view()))
    advice, seat = advise(before.view(), worlds=worlds), before.to_move[0]
    assert len(advice) > 1
    for choice in advice:
        ended = before.take([0])
        ended.step([move_number(choice.move)])
        assert (choice.value, choice.error) == pytest.approx((ended.rewards()[0, seat], 0))
        tricks = ended.view().tricks[0] * ended.rules["trick_points"]
        assert choice.parts["tricks"] == pytest.approx(tricks[seat] - np.delete(tricks, seat).mean())


def test_a_quick_look_agrees_with_playing_to_the_end():
    view = deal_with(["D9", "D1 D10 B8 B9 B10 M10 P10", "D2", "D3"]).play("D9").batch.view()
    quick, full = ({choice.move: choice for choice in advise(view, worlds=worlds)} for worlds in (None, 32))
    assert quick["D10"].value > 4  # it is a very strong hand
    for move, choice in full.items():
        assert abs(quick[move].value - choice.value) < 1 + 3 * choice.error
    assert min(choice.error for choice in quick.values()) < min(choice.error for choice in full.values())


def test_under_a_house_rule_a_quick_look_scores_by_that_rule():
    pointless = {"trick_points": 0, "card_penalty": 0, "stall_prizes": (0, 0), "marker_prizes": (0, 0)}
    assert {choice.value for choice in advise(SAMPLE | {"rules": pointless})} == {0}


def test_the_unseen_cards_change_nothing_and_the_seed_does(game):
    batch = late(game)
    other = batch.view().sample_worlds(1, 0)
    deals_of(other).state["chance"] = deals_of(batch).state["chance"]
    assert (other.hands() != batch.hands()).any()
    first = advise(batch.view(), worlds=8).to_dict()
    assert advise(other.view(), worlds=8).to_dict() == first
    assert advise(batch.view().positions()[0], worlds=8).to_dict() == first
    assert advise(batch.view(), worlds=8, seed=1).to_dict()["unseen"] != first["unseen"]


@pytest.mark.parametrize(
    "typed",
    [
        {"hand": "B1 b6 durian 2 9D M3 m4 MANGOSTEEN 8 5 pineapples P7 10p", "moves": "4d Seller"},
        {"hand": "\ufeffP10,P7,P5;M8, M4,M3\r\nD9 D 2 B6 B1\r\n", "moves": "Durian 4,seller", "seat": None},
        {"hand": "B 1 6 D 2 9 M 3 4 8 P 5 7 10", "moves": "D4 s"},
        {"hand": "banana: 1, 6 / D2 9 / m 3 4 8\nP5 7 10", "moves": "Trick 1: Ann: D4, Bo: seller:D /"},
        {"hand": "B 1 6 2D 9D M 3 4 8 5P P 7 10 R"},
        {"moves": "1) Ann D4 Bo s\r\n"},
        {"moves": "1 D4\nseller"},
        {"moves": "P1: D4 P2: s"},
        {"moves": "p0: D4 p1: s:D"},
        {"moves": "E: D4, S: s"},
        {"start": {"trump": "banana"}, "game": "Tindahan", "seat": None},
    ],
)
def test_spelling_makes_no_difference(typed):
    assert view_from_positions(SAMPLE | typed).positions() == view_from_positions(SAMPLE).positions()


def test_typed_moves_that_name_a_fruit_and_face_down_cards():
    position = SAMPLE | {"moves": "trump mangosteen, D4", "seat": None}
    assert view_from_positions(position).positions()[0]["moves"] == ["trump:M", "D4"]
    deal = deal_with(["B3 B4", "D7", "D1"], "bastos").play("B3 D7")
    position = deal.batch.view().positions()[0] | {"seat": None}
    assert view_from_positions(position | {"moves": "?, ?"}).seat[0] == 2
    position = deal.play("D1 B4 lower:D").batch.view().positions()[0] | {"seat": None}
    assert (
        move_name(view_from_positions(position | {"moves": "b3 7d d1 4 banana Lower Durian"}).moves[0, 4], "bastos")
        == "lower:D"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hand": "B1 B6 kiwi 2"}, "^'kiwi' is not a card"),
        ({"hand": "1 6 B"}, "^'1' is not a card"),
        ({"hand": "B 1 6 D M 3"}, "^In '6 D', the rank may belong to the fruit before it or after it"),
        ({"lacks": {3: "D 9 10 M B"}}, "^In '10 M', the rank may belong"),
        ({"moves": "D4 seller:M"}, "Move 2 .* the led fruit, which is durian"),
        ({"moves": "D4 / s"}, "Move 2 .* written as a lead, but trick 1 has had 1 of its 4 turns"),
        ({"moves": "2. D4 s"}, "Move 1 .* written in trick 2, but this is trick 1"),
        ({"moves": "Ann: D4 Ann: s"}, "Move 2 .* written for 'Ann', but .* player_1 is to move"),
        ({"moves": "player_1: D4 player_2: s"}, "Move 1 .* written for player_1, but player_0 is to move"),
        ({"moves": "D11 D4"}, "^Move 1 .*'D11' is not a move"),
        ({"moves": "trump D4"}, "^Move 1 .*'trump' is not a move"),
        ({"moves": "D? s"}, r"Move 1 \('D\?'\) has no rank. It may be D1, D3, D4"),
        ({"holds": {3: "D4"}}, "player_3 cannot hold D4: player_0 played it at move 1"),
        ({"holds": {3: "D2"}}, "it is in your hand"),
        ({"holds": {3: "D1", 1: "D1"}}, "another fact rules out"),
        ({"holds": {3: "durian"}}, "is a whole fruit"),
        ({"holds": {3: "D 7 8 10 M"}}, "'m' is a whole fruit"),
        ({"holds": {2: "D1"}}, "Seat 2 is your own"),
        ({"lacks": {3: "B D M"}}, "No deal fits: player_3 must hold 10 cards"),
        ({"moves": "D4 M1", "holds": {1: "D1"}}, r"cannot hold D1: at move 2 \('M1'\) they had no durian"),
        ({"rules": {"card_penalty": 9}}, "card_penalty from 0 to 4, so it cannot judge .*`tindahan train"),
        ({"moves": "D4 sellr"}, r"^Move 2 \('sellr'\)"),
        ({"moves": "D4 9 durian"}, r"^Move 2 \('9 durian'\): that card is still in the hand"),
        ({"moves": "R4"}, r"not in this game \(tindahan for 4 players\)"),
        ({"moves": "D4 seller M1 D1 D3 seller"}, r"^Move 3 .*durian was led and they hold D2, D9"),
    ],
)
def test_an_impossible_position_is_refused_with_its_move_or_card(change, message):
    with pytest.raises(ValueError, match=message):
        advise(SAMPLE | {"seat": None} | change)


def test_a_view_must_be_one_live_row():
    with pytest.raises(ValueError, match="2 rows"):
        advise(Batch(size=2).view())
    agents.playout(batch := Batch(), agents.load("random"))
    with pytest.raises(ValueError, match="deal is over"):
        advise(batch.view())


@pytest.mark.parametrize(
    ("moves", "message"),
    [("? ? B1 B3 B4", 'Move 1 is "?", but it is not face down'), ("B1 ? D1", 'Move 2 is "?"'), ("?", "your own")],
)
def test_a_card_that_is_no_longer_hidden_must_be_named(moves, message):
    position = {"game": "bastos", "players": 3, "hand": "B2 B5 B9 D3 D4 D8 M2 M6 P1 P7 P9", "moves": moves}
    with pytest.raises(ValueError, match=re.escape(message)):
        advise(position | ({"seat": 0} if moves == "?" else {}))


def test_a_trump_at_the_top_counts_beside_a_start_and_must_have_a_stall():
    assert view_from_positions(SAMPLE | {"start": {"leader": 0}, "trump": "M"}).trump.tolist() == [2]
    with pytest.raises(ValueError, match="rambutan has no stall"):
        advise(SAMPLE | {"start": {"trump": "R"}})


def test_a_marker_on_a_fruit_that_is_not_in_play_makes_no_trump():
    advice = advise(SAMPLE | {"start": {"trump": "R"}, "rules": {"all_stalls": True}}, worlds=2)
    assert advice.to_dict()["trump"] is None
    assert "there is no trump" in str(advice)


def test_a_reason_names_the_largest_differences():
    seen = deals_of(view_from_positions(SAMPLE))
    seller, card = move_number("seller"), move_number("D2")
    assert reason(seen.setup, seen.state_of(0), seller, card, np.array([0.1, 2.1, -0.9, 0])) == (
        "Compared with D2, a seller on the durian stall gains at the stalls (+2.1), but strands more cards (-0.9)."
    )
    assert reason(seen.setup, seen.state_of(0), card, seller, np.zeros(4)).endswith("D2 comes out about the same.")


def test_the_text_leaves_out_cards_of_which_the_play_says_nothing():
    assert str(advise(Batch().view(), worlds=4)).count("says little about where the unseen cards are") == 1


def test_keys_ignore_letter_case_and_an_unknown_one_gets_the_nearest():
    typed = {key: SAMPLE[key] for key in ("game", "players", "hand", "moves")} | {"Trump": "M", "rule": {"sellers": 6}}
    with pytest.raises(ValueError, match=r"'rule' means nothing.*rules"):
        advise(typed)
    typed["notes"] = typed.pop("rule")
    assert advise(typed, worlds=2).to_dict()["trump"] == "mangosteen"


def test_any_network_can_judge_and_no_other_agent(game):
    view, model = late(game).view(), small_model(game)
    model.trained_on = (deals_of(view).setup,)
    own, usual = advise(view, worlds=8, judge=NetworkAgent(model, "mine")), advise(view, worlds=8)
    assert own.to_dict()["judge"] == "mine"
    assert {choice.move: choice.value for choice in own} != {choice.move: choice.value for choice in usual}
    with pytest.raises(ValueError, match="must be a network, and heuristic-v1 is not"):
        advise(view, judge="heuristic-v1")


def test_a_missed_rank_is_filled_in_where_all_that_fit_play_alike():
    position = {"game": "tindahan", "players": 4, "hand": "D 1 2 3 4 5 6 7 B 1 2 3"}
    missed, known = (view_from_positions(position | {"moves": moves}).positions() for moves in ("D10 D?", "D10 D8"))
    assert missed == known
    with pytest.raises(ValueError, match="It may be D8, D9, which play differently"):  # either may win the trick
        view_from_positions(position | {"moves": "D10 D? D?"})


def test_any_four_fruits_get_the_same_advice_in_their_own_names():
    typed = {"game": "tindahan", "players": 4, "hand": "B 1 6 D 2 9 M 3 4 8 P 5 7 10", "moves": "P4 s"}
    usual = advise(typed, worlds=4, holds={3: "P1"})
    theirs = advise(
        typed | {"hand": typed["hand"].replace("P", "R"), "moves": "P1: R4 P2: s"}, worlds=4, holds={3: "R1"}
    )
    assert {choice.move for choice in theirs} == {"R5", "R7", "R10", "seller"}
    assert str(theirs) == re.sub(r"P(?=\d)", "R", str(usual)).replace("pineapple", "rambutan")
    with pytest.raises(ValueError, match=r"Rambutan is not in this game .* Write pineapple \(P\)"):
        view_from_positions(typed | {"hand": typed["hand"].replace("P", "R"), "moves": "R4 s"})


@pytest.mark.parametrize("hand", ["B 1 6 7 M 3 4 8 R 1 5 7 10", "B 1 6 7 M 3 4 8 P 1 5 7 10"])
@pytest.mark.parametrize(
    "more", [{"trump": "P", "holds": {1: "R2"}}, {"start": {"trump": "R"}, "lacks": {2: "P2"}}, {"moves": "trump:R P2"}]
)
def test_a_fruit_of_the_table_counts_wherever_it_is_named(hand, more):
    advice = advise({"game": "tindahan", "players": 4, "hand": hand, "moves": ""} | more, worlds=2)
    assert {card[0] for card in advice.unseen} == {"B", "M", "P", "R"}


def test_facts_hold_in_every_world_and_named_opponents_are_reported():
    advice = advise(SAMPLE, worlds=4, holds={3: "D10 M9"}, lacks={"0": "P 1 2 9 mangosteen"}, opponents="heuristic")
    assert advice.unseen["D10"] == advice.unseen["M9"] == [0, 0, 0, 1]
    assert not any(chances[0] for card, chances in advice.unseen.items() if card[0] == "M" or card == "P9")
    assert advice.to_dict()["opponents"] == [{"heuristic-v1": 1}, {"heuristic-v1": 1}, {}, {"heuristic-v1": 1}]


def test_why_not_gives_the_gap_and_parts_that_sum_to_it():
    advice = advise(late("tindahan", 20).view())
    best, worst = advice[0], advice[-1]
    assert best.close
    assert [choice.close for choice in advice] == [choice.cost <= 1.96 * choice.cost_error + 1e-9 for choice in advice]
    assert sum(best.parts.values()) - sum(worst.parts.values()) == pytest.approx(worst.cost)
    assert f"{worst.cost:.2f} ± {1.96 * worst.cost_error:.2f} points behind {best.move}" in advice.why_not(
        worst.move.lower()
    )
    with pytest.raises(ValueError, match="R1 is not legal here"):
        advice.why_not("R1")


def test_a_position_file_may_keep_its_code_fence_and_a_slip_is_named_for_what_it_is(tmp_path):
    (file := tmp_path / "position.json").write_text(f"```json\n{json.dumps(SAMPLE)}\n```\n")
    assert advise(file, worlds=2).to_dict() == advise(SAMPLE, worlds=2).to_dict()
    file.write_text(" \n")
    with pytest.raises(ValueError, match="it is empty"):
        advise(file)
    with pytest.raises(ValueError, match=r"^Move 2 \('seller:x'\).* one of: seller, trump:B\.$"):
        advise(SAMPLE | {"moves": "D4 seller:X"})
