import json
import re
import threading
from functools import partial
from itertools import pairwise

import numpy as np
import pytest

from helpers import DATA, GOLDEN
from tindahan_env import Batch, agents, read_records
from tindahan_env.agents.entrants import Entrant
from tindahan_env.agents.external.faults import BotFault
from tindahan_env.core.setup import Setup
from tindahan_env.formats.record_files import append_record, check_appendable
from tindahan_env.formats.records import parse_record
from tindahan_env.play.frames import frames_of
from tindahan_env.play.game_in_progress import GameInProgress
from tindahan_env.play.opponents import Opponent, of_difficulty
from tindahan_env.play.practice import Practice
from tindahan_env.render.scene import scene_of
from tindahan_env.support.errors import InputError

NAMES = "ABCDE"


def sit(game="tindahan", num_players=4, seat=0, against=("random",), match=False):
    opponents = [Opponent(Entrant(agent), 0) for agent in against]
    return GameInProgress(Setup.checked(game, num_players, None, match), seat, opponents, 1, NAMES)


def finish(ongoing):
    while ongoing.legal:
        ongoing.play(ongoing.legal[-1])
    return ongoing


def test_a_match_is_the_seeds_match_and_each_deal_has_a_record(table):
    players = table["num_players"]
    ongoing = finish(sit(**table, seat=1, match=True))
    for _ in range(players - 1):
        assert not ongoing.winners
        ongoing.next_deal()
        finish(ongoing)

    records, batch = [record.document() for record in ongoing.records], Batch(**table, seed=1, match=True)
    for deal, record in enumerate(records):
        assert (record["deal"], record["leader"], record["totals"]) == (deal, deal, batch.scores()[0].tolist())
        assert record["agents"][:3] == ["random-v1", "human", "random-v1"]
        for move in parse_record(record).moves:
            batch.step([move])
    totals = batch.scores()[0]
    assert batch.done[0]
    assert ongoing.record.trump == parse_record(records[-1]).trump
    assert ongoing.sheet == [record["scores"] for record in records]
    assert ongoing.winners == np.flatnonzero(totals == totals.max()).tolist()
    assert [sum(parts) for parts in ongoing.frames[-1]["parts"]] == records[-1]["scores"]
    ongoing.next_deal()
    assert (ongoing.sheet, ongoing.deal, finish(ongoing).record.extras["match"]) == ([], 0, 1)


def test_single_deals_differ_and_pass_the_first_lead_on():
    ongoing = finish(sit())
    first = ongoing.record
    ongoing.next_deal()
    assert (first.leader, finish(ongoing).record.leader) == (0, 1)
    assert first.hands != ongoing.record.hands


def test_opponents_sit_clockwise_from_the_person():
    ongoing = finish(sit(num_players=3, seat=1, against=("greedy", "random")))
    assert ongoing.record.extras["agents"] == ["random-v1", "human", "greedy-v1"]


def test_undo_goes_back_move_by_move_and_the_same_moves_get_the_same_replies(game):
    ongoing, history = sit(game, seat=2), []
    for _ in range(6):
        history.append(ongoing.frames)
        ongoing.play(ongoing.legal[-1])
    for frames in reversed(history):
        ongoing.undo()
        assert ongoing.frames == frames
    with pytest.raises(InputError, match="nothing to undo"):
        ongoing.undo()
    assert finish(ongoing).record.moves == finish(sit(game, seat=2)).record.moves
    with pytest.raises(InputError, match="its score stands"):
        ongoing.undo()


def test_a_record_names_the_decisions_that_had_a_hint_or_an_undo():
    ongoing, places = sit(), []
    for turn in range(5):
        places.append(len(ongoing.frames) - 1)
        if turn == 1:
            ongoing.view_for_a_hint()
        ongoing.play(ongoing.legal[-1])
    ongoing.undo()
    ongoing.undo()
    assert finish(ongoing).record.extras["assisted"] == [places[1], places[3], places[4]]
    ongoing.next_deal()
    assert finish(ongoing).record.extras["assisted"] == []


def test_a_second_try_starts_before_each_costly_move_and_says_how_it_went():
    first = finish(sit(seat=1))
    places = [place for place, frame in enumerate(first.frames) if frame["to_move"] == 1][:3]
    verdicts = [
        {
            "index": place,
            "move": first.frames[place + 1]["move"],
            "best": first.frames[place + 1]["move"],
            "marked": place != places[1],
            "why": ".",
        }
        for place in places
    ]
    again = partial(Practice, first.record, 1, list(first.opponents.values()), NAMES, verdicts)
    practice = again()
    assert (practice.frames, practice.feedback()) == (first.frames[: places[0] + 1], None)
    practice = again(places[2])
    assert (practice.frames, practice.record) == (first.frames[: places[2] + 1], None)
    practice.play(verdicts[2]["move"])
    assert re.fullmatch(r"That is .* The expected margin is .* ± .* \(this try\)\. \.", practice.feedback())
    practice.undo()
    assert not practice.can_undo
    with pytest.raises(InputError, match="marks no move"):
        again(places[1])


def test_the_marker_on_a_fruit_that_is_not_in_play_makes_no_trump():
    setup = Setup.checked("tindahan", 3, {"all_stalls": True})
    for fruit, is_trump in (("M", True), ("P", False)):
        ongoing = GameInProgress(setup, 0, [Opponent(Entrant("random"), 0)], 1, NAMES)
        frame = ongoing.play(f"trump:{fruit}")[0]
        assert (frame["trump"], frame["has_trump"]) == (fruit, is_trump)
        assert scene_of(ongoing._moments[1].deals, 0).title.endswith("mangosteen" if is_trump else "none")


def test_an_opponents_fault_changes_nothing():
    faults = [True]

    def flaky(_, masks):
        return [99] if faults and faults.pop() else masks.argmax(axis=1)

    ongoing = sit(against=[agents.from_policy(flaky)])
    before = ongoing.frames
    with pytest.raises(BotFault):
        ongoing.play("B3")
    assert ongoing.frames == before
    assert ongoing.play("B3")[0]["said"] == ["You played banana 3."]


def test_the_difficulties_are_the_levels_and_then_search():
    assert [of_difficulty(level).source for level in range(1, 7)] == [
        *(f"pretrained:level={level}" for level in range(1, 6)),
        "search",
    ]


def test_frames_tell_every_move_and_the_stalls_add_up():
    verbs = set()
    for golden in GOLDEN[::9]:
        frames = frames_of(parse_record(golden), None, NAMES)
        assert [frame["move"] for frame in frames] == [None, *golden["moves"]]
        assert [sum(parts) for parts in frames[-1]["parts"]] == golden["scores"]
        for before, frame in pairwise(frames):
            verbs.add(frame["said"][0].split()[1])
            if frame["move"] == "seller":
                fruit = np.subtract(frame["pieces"]["sellers"], before["pieces"]["sellers"]).sum(axis=0).argmax()
                assert frame["said"][0].split()[-2][0].upper() == "BDMPR"[fruit]
            if golden["game"] == "tindahan":
                assert [sum(prizes) for prizes in frame["pieces"]["prizes"]] == [parts[1] for parts in frame["parts"]]
        assert sum(" won trick " in line for frame in frames for line in frame["said"]) >= sum(frames[-1]["tricks"]) > 0
    assert verbs == {"played", "laid", "put", "moved", "raised", "lowered", "declared", "declined"}


def test_records_from_several_threads_join_a_file_that_lacks_its_last_line_end(tmp_path):
    file, record = tmp_path / "played.jsonl", parse_record(GOLDEN[0])
    file.write_text(json.dumps(GOLDEN[1]))
    check_appendable(file)
    threads = [threading.Thread(target=append_record, args=(file, record)) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [one["moves"] for one in read_records(file)] == [GOLDEN[1]["moves"], *[GOLDEN[0]["moves"]] * 8]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"my notes\n", "only to a file of records"),
        ((DATA / "v1" / "records.jsonl").read_bytes()[:40], "cut off"),
        (json.dumps(GOLDEN[0]).encode("utf-16"), "is UTF-16"),
    ],
    ids=["notes", "cut off", "utf-16"],
)
def test_deals_are_not_added_to_a_file_where_they_would_be_lost(tmp_path, content, message):
    (file := tmp_path / "played.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=message):
        check_appendable(file)
    assert file.read_bytes() == content
