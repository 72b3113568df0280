"""What people type, in the one reader and in the functions that use it."""

import json
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import GOLDEN, without_timing
from tindahan_env import Batch, agents, batch_from_records, move_number, read_records, view_from_positions
from tindahan_env.agents.names import parse_name
from tindahan_env.eval import compare, evaluate, study, tournament
from tindahan_env.formats.positions import positions_of
from tindahan_env.support.reading import read_count, read_real, read_value
from tindahan_env.train.settings import Settings, read_settings


def full_width(text):
    return "".join("\u3000" if letter == " " else chr(ord(letter) + 0xFEE0) for letter in text)


@given(st.integers(0, 10**18))
def test_a_count_is_the_same_in_every_spelling(count):
    grouped = f"{count:,}"
    spellings = [str(count), grouped, f"{count:_}", grouped.replace(",", "\u202f"), full_width(grouped), f" {count}e0 "]
    assert {read_count(text) for text in spellings} == {count}


@pytest.mark.parametrize(("text", "count"), [("5e6", 5 * 10**6), ("10k", 10**4), ("2.5 M", 2_500_000), ("4.0", 4)])
def test_counts_may_be_shortened(text, count):
    assert read_count(text) == count


@pytest.mark.parametrize("text", ["", "k", "1,00", "1,5k", "2.000", "2.5", "1e-3", "10\u00b2", "inf", "1e9999", "0x10"])
def test_a_count_that_could_mean_something_else_is_not_guessed(text):
    assert read_count(text) is None


def test_a_real_number_takes_a_point_and_no_comma():
    texts = [".5", "5e-1", full_width("0.5"), "\u22120.5", "0,5", "1,500", "nan"]
    assert [read_real(text) for text in texts] == [0.5, 0.5, 0.5, -0.5, None, None, None]


def test_a_settings_value_is_a_number_where_it_plainly_is_one():
    values = {".5": 0.5, "5.": 5.0, "+3": 3, "1,000": 1000, "TRUE": True, "[1]": [1], '"7"': "7", "null": None}
    for text, value in (values | {word: word for word in ("on", "007", "5m", "a b")}).items():
        assert (read_value(text), type(read_value(text))) == (value, type(value))
    assert parse_name("bot:Bot:bonus=.5,Tries=1,000,deep=true").settings == {"bonus": 0.5, "Tries": 1000, "deep": True}


def test_built_in_names_and_their_settings_take_any_spelling():
    assert agents.load("Heuristic").name == agents.load(full_width("heuristic")).name == "heuristic-v1"
    assert agents.load("MonteCarlo-V1:Worlds=1k").name == "montecarlo-v1:worlds=1000"
    with pytest.raises(ValueError, match="worlds is given twice, as 2 and 3"):
        agents.load("montecarlo:worlds=2,Worlds=3")


def test_a_folder_keeps_its_name_from_a_built_in_in_capitals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Greedy").mkdir()
    assert parse_name("Greedy").paths == ["Greedy"]


def test_rules_take_any_spelling():
    typed = Batch("Tindahan", "3", rules={"Sellers": "6", "abstain-bonus": 0, "STALL_PRIZES": np.array([4, 1])})
    assert typed.rules == Batch(rules={"sellers": 6, "abstain_bonus": False, "stall_prizes": (4, 1)}).rules


def test_cards_may_be_full_width():
    assert [move_number(full_width(name)) for name in ("D10", "trump:M")] == [*map(move_number, ("D10", "trump:M"))]


def test_a_positions_keys_ignore_case_and_a_stray_one_names_the_nearest():
    batch = Batch(rules={"sellers": 6})
    batch.reset(trump=2)
    (position,) = positions_of(batch.view())
    with warnings.catch_warnings(action="error"):
        shouted = view_from_positions([{key.upper(): value for key, value in position.items()}])
    assert (shouted.observe() == batch.observe()).all()
    assert (view_from_positions([position | {"Notes": ["a close one"]}]).observe() == batch.observe()).all()
    with pytest.raises(ValueError, match=r"'trumps' means nothing in a position.*trump\b"):
        view_from_positions([position | {"trumps": "M"}])
    with pytest.raises(ValueError, match="seat is given twice"):
        view_from_positions([position | {"Seat": 1}])


def test_a_record_may_have_keys_of_its_own_but_a_slip_is_named():
    record = next(record for record in GOLDEN if record["game"] == "tindahan" and not record["rules"])
    with warnings.catch_warnings(action="error"):
        titled = batch_from_records([{key.title(): value for key, value in record.items()} | {"note": "a good one"}])
    assert titled.scores().tolist() == [record["scores"]]
    with pytest.warns(UserWarning, match="'agent' is taken as your own.*\"agents\""):
        batch_from_records([record | {"agent": "me"}])
    slipped = {key.replace("rules", "rule"): value for key, value in record.items()}
    with pytest.raises(ValueError, match=r"'rule' means nothing in a record.*rules"):
        batch_from_records([slipped])


def test_a_file_of_settings_takes_any_spelling(tmp_path):
    text = 'Steps = 5e6\nGame = "Bastos"\ndeals = "1,000"\nLearning-Rate = 1e-3\n[Rules]\nTrump_Cost = 1'
    (tmp_path / "run.toml").write_text(text)
    plain = {"steps": 5_000_000, "game": "bastos", "deals": 1000, "learning_rate": 0.001, "rules": {"trump_cost": 1}}
    assert Settings.checked(read_settings(tmp_path / "run.toml")) == Settings.checked(plain)


@pytest.mark.parametrize(
    "measure",
    [
        lambda n, x, **given: evaluate("greedy", "random", deals=n(4), **given),
        lambda n, x, **given: compare("greedy", "random", min_margin=x(0.5), max_deals=n(4), min_deals=n(2), **given),
        lambda n, x, **given: tournament(["greedy", "random"], deals=n(4), max_restarts=n(1), **given),
        lambda n, x, **given: study("seats", agent="greedy", deals=n(4), **given),
    ],
    ids=["evaluate", "compare", "tournament", "study"],
)
def test_numpys_numbers_give_the_same_plain_result(measure):
    def result(n, x):
        given = {"num_players": n(3), "seed": n(1), "workers": n(1), "rules": {"sellers": n(6)}}
        return json.dumps(without_timing(measure(n, x, **given).to_dict()))

    assert result(np.int16, np.float32) == result(int, float)


def test_every_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "book.txt").write_text("0")
    source = "class Bot:\n def __init__(self, book): open(book).close()\n"
    (tmp_path / "homely.py").write_text(source + " def act(self, view): return view.action_mask().argmax(1)")
    tournament(["~/homely.py:Bot:book=~/book.txt", "random"], deals=2, out="~/field", record="~/deals.jsonl")
    study("seats", agent="random", deals=2, out="~/studies")
    assert next(read_records("~/deals.jsonl"))["game"] == "tindahan"
    assert [(tmp_path / name).exists() for name in ("field", "studies", "~")] == [True, True, False]


def test_a_records_numbers_may_be_as_a_spreadsheet_writes_them_and_a_repeated_key_is_named(tmp_path):
    record, path = GOLDEN[0], tmp_path / "deals.jsonl"
    lines = [json.dumps(record | {"scores": [*map(spell, record["scores"])]}) for spell in (int, float, str)]
    path.write_text("\n".join([*lines, lines[0].replace("{", '{"leader": 9, ', 1)]))
    records = read_records(path)
    assert next(records) == next(records) == next(records)
    with pytest.raises(ValueError, match="line 4: The key leader is given twice, as 9 and"):
        next(records)
    path.write_text(json.dumps([record], indent=2))
    with pytest.raises(ValueError, match="line 1: it starts a JSON list"):
        next(read_records(path))
