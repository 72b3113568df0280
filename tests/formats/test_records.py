import json
import tracemalloc

import numpy as np
import pytest

from helpers import DATA, GOLDEN
from tindahan_env import agents, batch_from_records, decisions_from_records, move_name, read_records
from tindahan_env.eval import evaluate
from tindahan_env.formats.records import parse_record
from tindahan_env.render.story import story_of

THREE = [GOLDEN[0], GOLDEN[-1], GOLDEN[1]]
CLEAN = "".join(json.dumps(record) + "\n" for record in THREE)


def read(tmp_path, content):
    path = tmp_path / "deals.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_records(path))


def test_the_golden_file_is_a_file_of_records():
    for record, golden in zip(read_records(DATA / "golden.jsonl"), GOLDEN, strict=True):
        assert record == {"version": 1, **{key: golden[key] for key in golden.keys() - {"to_move", "legal"}}}


def test_the_stored_records_of_version_1_open_whole():
    path = DATA / "v1" / "records.jsonl"
    assert list(read_records(path)) == [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n", "\n \n\n"),
        CLEAN.lower(),
        CLEAN.rstrip(),
        CLEAN.encode("utf-16"),
    ],
    ids=["byte-order mark", "CRLF", "blank lines", "lower case", "no last newline", "UTF-16"],
)
def test_untidy_files_read_like_clean_ones(tmp_path, content):
    assert read(tmp_path, content) == read(tmp_path, CLEAN)


def changed(**fields):
    return json.dumps(GOLDEN[0] | fields) + "\n"


MOVES = GOLDEN[0]["moves"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (changed(moves=[*MOVES[:4], "B2", *MOVES[5:]]), ", move 5: player_2 cannot play B2: mangosteen was led"),
        (changed(moves=[*MOVES[:4], "B22"]), ", move 5: 'B22' is not a move"),
        (changed(moves=MOVES[:-1]), ", move 39 is missing"),
        (changed(moves=MOVES * 9), ", move 40: the deal was over"),
        (changed(scores=[10, 14, 18]), r", move 39 ends the deal with scores \[10, 14, 17\], not \[10, 14, 18\]"),
        (changed(scores=[10, 14]), ': "scores" must be 3 whole numbers'),
        (changed(version=2), ": This record has version 2.*Upgrade"),
        (changed(hands=[GOLDEN[0]["hands"][0]] * 3), ": The hands hold B1 more than once"),
        (changed().partition('"M4", "seller"')[0], ": it is cut off after move 3"),
        ('{"game": "tindahan"}\n', ': "players" is missing'),
        ("[1, 2]\n", ": it starts a JSON list"),
        ("hello\n", ": it is not one JSON record"),
        ('{"a":' * 100_000 + "\n", ": it is not one JSON record"),
        ("x" * 1_000_001, ": it is over 1,000,000 bytes"),
    ],
    ids=range(14),
)
def test_a_fault_is_reported_with_its_line_after_the_records_before_it(tmp_path, line, message):
    path, good = tmp_path / "deals.jsonl", []
    path.write_text(CLEAN + "\n" + line + (changed(scores=[0, 0, 0]) if line.endswith("\n") else ""))
    with pytest.raises(ValueError, match=f"deals.jsonl, line 5{message}"):
        good.extend(read_records(path))
    assert len(good) == 3


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(tmp_path):
    peaks = []
    for count in (1, 600, 1800):
        path = tmp_path / f"{count}.jsonl"
        path.write_text(changed() * count)
        peaks.append(
            peak_memory(lambda path=path: sum(1 for _ in decisions_from_records(read_records(path), details=True)))
        )
    assert peaks[2] < 1.25 * peaks[1]


def test_an_overlong_line_is_refused_without_reading_it_all(tmp_path):
    path = tmp_path / "long.jsonl"
    path.write_text("x" * 40_000_000)

    def refuse():
        with pytest.raises(ValueError, match="over 1,000,000 bytes"):
            next(read_records(path))

    assert peak_memory(refuse) < 8_000_000


def test_a_batch_from_records_stops_where_it_is_told(game):
    records = [record for record in GOLDEN if (record["game"], record["players"], record["rules"]) == (game, 4, {})]
    assert batch_from_records(records).scores().tolist() == [record["scores"] for record in records]
    batch = batch_from_records(records, upto=9)
    legal = [" ".join(move_name(move, game) for move in np.flatnonzero(mask)) for mask in batch.action_mask()]
    assert legal == [record["legal"][9] for record in records]
    with pytest.raises(ValueError, match="Record 2 has another game"):
        batch_from_records(THREE)


@pytest.mark.parametrize("match", [False, True])
def test_imitation_arrays_are_what_the_agent_saw_and_did(tmp_path, game, match):
    seen = set()

    def teacher(observations, masks):
        moves = masks.argmax(axis=1)
        seen.update(zip(map(bytes, observations), map(bytes, masks), moves.tolist(), strict=True))
        return moves

    evaluate(agents.from_policy(teacher), "random", game, deals=3, match=match, record=tmp_path / "deals.jsonl")
    ((observations, masks, moves),) = decisions_from_records(read_records(tmp_path / "deals.jsonl"), agent="teacher")
    assert set(zip(map(bytes, observations), map(bytes, masks), moves.tolist(), strict=True)) == seen


def test_details_say_whose_each_move_was_and_how_the_deal_ended_for_them():
    records = [record | {"agents": list("abcde")[: record["players"]]} for record in GOLDEN[::12]]
    found = []
    for _, _, actions, details in decisions_from_records(records, "b", details=True):
        assert {len(column) for column in details.values()} == {len(actions)}
        found += [dict(zip(details, row, strict=True)) for row in zip(*details.values(), strict=True)]
    for number, record in enumerate(records):
        rows, scores = [row for row in found if row["record"] == number], record["scores"]
        movers = batch_from_records([record]).view().movers[0]
        assert [row["index"] for row in rows] == [index for index, seat in enumerate(movers) if seat == 1]
        assert [row["move"] for row in rows] == [record["moves"][row["index"]] for row in rows]
        assert [row["last"] for row in rows] == [False] * (len(rows) - 1) + [True]
        margin = scores[1] - (sum(scores) - scores[1]) / (len(scores) - 1)
        outcome = (1, scores[1], margin, (scores[1] == max(scores)) / scores.count(max(scores)))
        assert all([row[key] for key in ("seat", "score", "margin", "win")] == pytest.approx(outcome) for row in rows)
    assert {row["agent"] for row in found} == {"b"}
    assert {("card", "B1"), ("seller", "seller"), ("trump", "trump:D")} <= {(row["kind"], row["move"]) for row in found}


def test_a_mistyped_agent_is_an_error_before_any_rows_come():
    with pytest.raises(ValueError, match=r"has the agent 'A'\. Their labels: a, b, c\."):
        next(decisions_from_records([GOLDEN[0] | {"agents": ["a", "b", "c"]}] * 300, agent="A"))


def test_a_story_tells_each_trick_and_the_points():
    tindahan, bastos = story_of(parse_record(GOLDEN[0])), story_of(parse_record(GOLDEN[-1]))
    assert "Trick  1: player_0 M1, player_1 M6, player_2 seller. Won by player_1." in tindahan
    assert "Trick 13: player_2 B10, player_0 B8, player_1 D8. Won by player_2." in tindahan
    assert "player_2 scores 17: tricks +" in tindahan
    assert bastos.count("Opening:") == 1
    assert bastos.count("Won by") == 10
