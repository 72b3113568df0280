import io
import json
import re
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tindahan_env import read_records
from tindahan_env.cli import main
from tindahan_env.play import hints
from tindahan_env.play.frames import frames_of
from tindahan_env.support import extras


@pytest.fixture
def tindahan(capsys, monkeypatch, tmp_path):
    """Runs the command in an empty folder. `typing` is lines, or a function from the last output to the next line."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda number, handler: signal.getsignal(number))
    monkeypatch.setattr(sys, "path", list(sys.path))
    real_input = input

    def run(flags, typing="", *more):
        printed = []

        def answer(_):
            printed.append(capsys.readouterr().out)
            return typing(printed[-1])

        monkeypatch.setattr("builtins.input", answer if callable(typing) else real_input)
        if not callable(typing):
            monkeypatch.setattr(sys, "stdin", io.StringIO(typing))
        monkeypatch.setattr(sys, "argv", ["tindahan", *flags.split(), *more])
        with pytest.raises(SystemExit) as caught:
            main()
        out, errors = capsys.readouterr()
        return caught.value.code, "".join(printed) + out, errors

    return run


def first_move(then):
    """A person who plays the first move listed, and between deals types these lines."""
    lines = iter(then)
    return lambda out: out.rpartition("Your moves: ")[2].split()[0].lower() if "Your moves" in out else next(lines)


def test_a_whole_match_is_played_scored_and_saved(tindahan, game):
    flags = f"play --game {game} --players 3 --seat 2 --match --seed 4 --opponent greedy --opponent me=random"
    status, out, _ = tindahan(flags, first_move(["", "next", "undo", "quit"]))
    records = list(read_records("played.jsonl"))
    assert (status, [record["agents"] for record in records]) == (0, [["greedy-v1", "random-v1", "human"]] * 3)
    totals = [sum(scores) for scores in zip(*(record["scores"] for record in records), strict=True)]
    assert out.rpartition("  match ")[2].split()[:3] == list(map(str, totals))
    assert f"{['player_0', 'player_1', 'You'][totals.index(max(totals))]} won the match." in out
    assert "its score stands" in out
    assert max(len(line) for line in out.splitlines() if "   " in line) <= 80, "columns must not wrap"


def test_mistakes_are_explained_and_asked_again(tindahan, tmp_path):
    typed = "dorian\n\x1b[2J\n\nseller\nreview\n  Marker to Mangosteen \r\nP8\nundo\nundo\nscore\n"
    status, out, _ = tindahan("play --seed 1 --opponent greedy", typed)
    for words in (
        "'dorian' is not a move of tindahan",
        "You cannot play seller: the leader plays a card or moves the marker.",
        "The deal is not over yet",
        "You cannot play P8: banana was led and you hold B3, B9.",
        "nothing to undo",
    ):
        assert re.search(rf"{words}.*\nYour moves: ", out), words
    assert "You moved the marker to mangosteen." in out
    assert out.count("Your moves: B3 B9 seller") == 2
    assert (status, "\x1b" in out, list(tmp_path.iterdir())) == (0, False, [])


def test_a_hint_ranks_the_legal_moves_and_a_review_follows_the_deal(tindahan, monkeypatch):
    monkeypatch.setattr(hints, "advise", partial(hints.advise, worlds=2))
    monkeypatch.setattr(hints, "review", partial(hints.review, worlds=2))
    out = tindahan("play --seed 1 --difficulty 1", "hint\n")[1]
    ranked = [line.split() for line in out.splitlines() if "+/-" in line]
    assert sorted(move for move, *_ in ranked) == sorted(out.partition("Your moves: ")[2].partition("(")[0].split())
    assert ranked == sorted(ranked, key=lambda row: -float(row[1]))
    assert "clearly cost points" in tindahan("play --seed 1 --players 3 --difficulty 2", first_move(["review", "q"]))[1]
    assert next(read_records("played.jsonl"))["agents"][1].endswith(":level=2")


def last_table(out):
    return out.rpartition("Tindahan, trump")[2].partition("(or hint")[0]


def for_a_while(turns, then=lambda: "quit"):
    """A person who plays the first move listed, deal after deal, and leaves after so many lines."""
    person, left = first_move([""] * turns), iter(range(turns))
    return lambda out: then() if next(left, None) is None else person(out)


def test_a_match_goes_on_at_the_same_move_however_the_program_ended(tindahan):
    def crash():
        raise SystemExit(9)

    left = tindahan("play --players 3 --match --opponent greedy", for_a_while(14, crash))[1]
    assert "deal 2 of 3" in last_table(left)
    out = tindahan("play --game bastos --opponent random", "games\nresume 2\nresume\n")[1]
    assert "Type resume to go on with an unfinished game: Tindahan for 3, a match against greedy. Deal 2 of 3" in out
    assert "from 1 to 1" in out
    assert (last_table(out), "--resume" in out) == (last_table(left), True)
    assert "won the match" in tindahan("play --resume --opponent random", first_move(["", "quit"]))[1]
    assert [record["deal"] for record in read_records("played.jsonl")] == [0, 1, 2]
    assert [path.name for path in Path().iterdir()] == ["played.jsonl"]


def test_a_costly_move_is_tried_again_and_the_try_is_not_recorded(tindahan, monkeypatch):
    def second_move_is_costly(record, seat):
        index = [place for place, frame in enumerate(frames_of(record, seat, "ABCD")) if frame["to_move"] == seat][1]
        move = record.document()["moves"][index]
        return [{"index": index, "move": move, "best": "seller", "marked": True, "why": "A reason."}]

    monkeypatch.setattr(hints, "verdicts", second_move_is_costly)
    out = tindahan("play --seed 1 --opponent greedy", first_move(["again", "", "quit"]))[1]
    first, _, second = out.partition("Costly move 1 of 1.")
    assert re.findall("Your hand: .*", second) == re.findall("Your hand: .*", first)[1:]
    assert "That is the same move as before. The expected margin is" in second
    assert "Back to your game." in second
    assert len(list(read_records("played.jsonl"))) == 1


def test_the_terminal_shows_no_hidden_card(tindahan, game):
    screens = []
    person = first_move(["quit"])
    tindahan(f"play --game {game} --seat 2 --opponent random --seed 6", lambda out: person(screens.append(out) or out))
    (record,) = read_records("played.jsonl")
    own, others = set(record["hands"][2]), {card for hand in record["hands"] for card in hand} - set(record["hands"][2])
    made = 0
    for screen in screens:
        made += len(
            re.findall(r"^  \w+ (played|laid|put|moved|raised|lowered|declared|declined) ", screen, re.MULTILINE)
        )
        words = set(screen.replace(",", " ").split())
        assert words & others <= set(record["moves"][: made if game == "tindahan" or made >= 4 else 0])
    assert made == len(record["moves"])
    assert own <= set(screens[0].split())


def test_without_a_seed_the_deals_are_new(tindahan):
    assert len({tindahan("play --opponent random")[1] for _ in range(3)}) > 1


def test_a_deal_that_cannot_be_saved_is_printed(tindahan, tmp_path):
    (tmp_path / "deals").mkdir()
    person = first_move(["quit"])

    def removing(out):
        if (tmp_path / "deals").exists():
            (tmp_path / "deals").rmdir()
        return person(out)

    out = tindahan("play --opponent random --record deals/mine.jsonl", removing)[1]
    assert json.loads(out.partition("Here is its record:\n")[2].splitlines()[0])["agents"][0] == "human"


def test_rule_bots_need_no_networks_and_a_hint_names_the_extra(tmp_path):
    blocked = "import sys; sys.modules.update(torch=None, safetensors=None); from tindahan_env.cli import main; main()"
    flags = ["play", "--seed", "1", "--opponent", "heuristic"]
    done = subprocess.run(
        [sys.executable, "-c", blocked, *flags], input="hint\nB3\n", cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"(?s)tindahan-env\[train\].*You played banana 3", done.stdout)


def test_a_bots_fault_ends_the_game(tindahan):
    status, _, errors = tindahan("play --seat 1 --opponent", "", "exec:true")
    assert (status, "before it answered" in errors) == (2, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("play --seat 4", "With 4 players, --seat must be a whole number from 0 to 3"),
        ("play --resume", "There is no unfinished game beside played.jsonl"),
        ("play --difficulty 7", "from 1 to 6"),
        ("play --difficulty 2 --opponent random", "Give one of them"),
        ("play --opponent random --opponent greedy", "one opponent for all seats, or 3"),
        ("play --record none/mine.jsonl", "Cannot write none/mine.jsonl"),
        ("play --record .", "is a folder"),
        ("serve --port 70000", "--port must be a whole number from 0 to 65,535"),
        ("serve --port 0 --opponent Easy=random", "Two opponents are called Easy"),
        ("serve --game bastos --players 5", "from 3 to 4"),
    ],
)
def test_bad_flags_are_refused(tindahan, flags, message):
    status, out, errors = tindahan(flags)
    assert (status, out) == (2, "")
    assert message in errors


def test_serve_names_a_taken_port_and_a_missing_extra(tindahan, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --port" in tindahan(f"serve --port {taken.getsockname()[1]}")[2]
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert "[web]" in tindahan("serve")[2]
