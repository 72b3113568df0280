import json

import pytest

from helpers import DATA
from tindahan_env.eval import advise, review, study

POSITION, RECORDS = DATA / "v1" / "position.json", DATA / "v1" / "records.jsonl"
HAND = ["--hand", "B1 b6 durian 2, 9d M3 M4 M8 P5 P7 P10"]


def keys_in(document, path=""):
    """Every key at every depth, but for those that name cards."""
    if isinstance(document, list):
        return {key for item in document for key in keys_in(item, path)}
    items = document.items() if isinstance(document, dict) and not path.endswith("unseen") else ()
    return {path}.union(*(keys_in(value, f"{path}.{key}") for key, value in items))


def test_flags_and_a_file_from_windows_get_the_same_advice(tindahan, tmp_path):
    expected = advise(POSITION, worlds=4, seed=3)
    (tmp_path / "p.json").write_bytes(POSITION.read_text().lower().replace("\n", "\r\n").encode("utf-8-sig"))
    for given in ([*HAND, "--moves", "D4 seller"], ["p.json"]):
        assert json.loads(tindahan("advise --worlds 4 --seed 3 --json", given)[1]) == expected.to_dict()
    assert keys_in(json.loads((DATA / "v1" / "advice.json").read_text())) <= keys_in(expected.to_dict())
    _, out, _ = tindahan("advise p.json --worlds 4 --trump pineapple --leader 3 --seat 1")
    assert out.startswith("Tindahan, 4 players. You are player_1, and pineapple is trump.")


def test_review_prints_and_writes_what_python_gives(tindahan, tmp_path):
    expected = review(RECORDS, line=2, seat=1, worlds=4)
    status, out, _ = tindahan("review --line 2 --seat 1 --worlds 4 --json --html r.html", [RECORDS])
    assert (status, json.loads(out)) == (0, expected.to_dict())
    assert (tmp_path / "r.html").read_text() == expected.to_html()
    assert keys_in(json.loads((DATA / "v1" / "review.json").read_text())) <= keys_in(expected.to_dict())


def test_study_lists_its_questions_and_answers_one(tindahan, tmp_path):
    assert len(tindahan("study")[1].splitlines()) == 8
    status, out, _ = tindahan(
        "study hands --agent greedy --game bastos --players 3 --rule trump_cost=1 --deals 20 --out o --json"
    )
    expected = study("hands", "greedy", game="bastos", num_players=3, rules={"trump_cost": 1}, deals=20)
    assert (status, json.loads(out)) == (0, expected.to_dict())
    assert sorted(path.name for path in (tmp_path / "o").iterdir()) == [
        f"hands-bastos-3.{kind}" for kind in ("csv", "html", "png")
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["advise"], "There is no position"),
        (["advise missing.json"], "Cannot read missing.json"),
        (["advise", [RECORDS]], "is not one JSON position"),
        (["advise --moves D2", HAND], "Move 1 ('D2'): that card is still in the hand"),
        (["advise --game bastos", HAND], "P10, which is not in this game (bastos for 4 players)"),
        (["advise --worlds 1", HAND], "worlds must be"),
        (["review", [POSITION]], "Seat 2 has made no move to review"),
        (["review", [RECORDS, "--html", RECORDS]], "is one of the inputs"),
        (["study sellerz --out o"], "Choose from: seats, hands"),
        (["study marker --game bastos --out o"], "about tindahan only"),
        (["study seats --agent nobody --out o"], "Unknown agent"),
        (["study seats --deals 1"], "deals must be"),
        (["study seats --out", [POSITION]], "Cannot write in the folder"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(tindahan, tmp_path, arguments, message):
    status, out, errors = tindahan(*arguments)
    assert (status, out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in errors
    assert "Traceback" not in errors
