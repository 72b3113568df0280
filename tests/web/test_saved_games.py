import json
import shutil

import pytest

from helpers import DATA, ROOT
from sites import Site
from tindahan_env import agents, read_records
from tindahan_env.agents.entrants import Entrant
from tindahan_env.play import kept_game
from tindahan_env.support import limits

SAMPLE = DATA / "v1" / "saved_game.json"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "played.jsonl"


def with_sample(file, **changes):
    (folder := file.with_suffix(".games")).mkdir(exist_ok=True)
    (folder / "sample.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | changes))
    return {"id": "sample", "turn": 0}


def test_a_match_is_at_the_same_move_after_every_restart(game, file):
    site = Site(file=file)
    state = site.sit(game=game, players=3, seat=1, match=True)
    while not state["winners"]:
        state = site.play(state, 7) if state["legal"] else site.post(state, "next").json
        before, site = site.get(state).json, Site(file=file, seed=1)
        assert site.get(state).json == before
        assert [one["id"] for one in site.unfinished()["games"]] == ([] if state["winners"] else [state["id"]])
    downloaded = [json.loads(line) for line in site.get(state, "/records").text.splitlines()]
    assert downloaded == list(read_records(file))
    assert [record["scores"] for record in downloaded] == state["sheet"]
    assert state["record"] == downloaded[2]
    site.sit()
    assert len(list(file.with_suffix(".games").iterdir())) == 1, "a game that is over makes room"


def test_hints_and_undo_are_remembered_across_a_restart(file, quick_coach):
    site = Site(file=file)
    state = site.play(site.post(site.play(site.sit(), 1), "undo").json, 1)
    place = len(state["log"]) + len(state["frames"]) - 1
    site.post(state, "hint")
    Site(file=file).play(state)
    assert next(read_records(file))["assisted"] == [0, place]


@pytest.mark.parametrize("is_written", [False, True])
def test_a_crash_as_a_deal_ends_leaves_its_record_exactly_once(file, monkeypatch, is_written):
    def crash(*arguments, append=kept_game.append_record):
        if is_written:
            append(*arguments)
        raise KeyboardInterrupt

    state = (site := Site(file=file)).sit()
    with monkeypatch.context() as patch:
        patch.setattr(kept_game, "append_record", crash)
        with pytest.raises(KeyboardInterrupt):
            site.play(state)
    (site := Site(file=file)).sit()
    assert site.get(state).json["winners"]
    assert len(list(read_records(file))) == 1


def test_a_game_that_cannot_be_saved_says_so_goes_on_and_is_saved_when_it_can_be(tmp_path):
    site = Site(file=tmp_path / "removed" / "played.jsonl")
    state = site.sit(match=True)
    assert state["unsaved"].startswith("This game could not be saved")
    assert (state := site.play(state))["unsaved"].startswith("This deal was not saved. Cannot write")
    site.file.parent.mkdir()
    assert site.post(state, "next").json["unsaved"] is None
    assert [record["scores"] for record in read_records(site.file)] == state["sheet"]


def test_two_programs_at_one_game_never_undo_each_others_moves(file):
    one, other = Site(file=file), Site(file=file)
    state = other.get(one.sit()).json
    later = one.play(state, 2)
    assert other.post(state, "move", move=state["legal"][0]).status_code == 409
    assert other.play(later, 1)["turn"] == one.get(state).json["turn"] == 3


def test_more_games_than_fit_in_memory_wait_on_disk_up_to_a_limit(file, monkeypatch):
    monkeypatch.setattr(limits, "TABLES", 2)
    monkeypatch.setattr(limits, "SAVED_GAMES", 4)
    site = Site(file=file)
    states = [site.sit() for _ in range(4)]
    assert [site.get(state).json for state in states] == states
    assert "Finish or discard one" in site.sit()["error"]
    site.client.delete(f"/api/tables/{states[0]['id']}")
    assert (site.get(states[0]).status_code, "id" in site.sit()) == (404, True)


def test_the_stored_sample_opens_and_its_keys_are_documented(file):
    state = Site(file=file).get(with_sample(file)).json
    expected = json.loads((DATA / "v1" / "saved_game_state.json").read_text())
    assert {key: state[key] for key in expected} == expected
    page = (ROOT / "docs" / "formats.md").read_text().partition("## Saved games")[2]
    assert [key for key in json.loads(SAMPLE.read_text()) if f"`{key}`" not in page] == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "Upgrade"),
        ({"seat": 7}, "The seat, with 3 players, must be"),
        ({"deals": [], "recorded": 0}, "$.deals"),
        ({"deals": [{"moves": ["seller"], "assisted": []}]}, "against the rules"),
        ({"deals": [{"moves": [], "assisted": []}] * 2}, "not over yet"),
        ({"opponents": [{"label": "mine", "built_in": None}]}, "the same --opponent"),
    ],
)
def test_a_faulty_saved_game_is_refused_in_words_and_left_as_it_is(file, changes, message):
    state, path = with_sample(file, **changes), file.with_suffix(".games") / "sample.json"
    before = path.read_bytes()
    (site := Site(file=file)).sit()
    assert message in site.get(state).json["error"]
    assert path.read_bytes() == before


def test_a_damaged_file_is_named_beside_the_other_games(file):
    with_sample(file)
    (file.with_suffix(".games") / "cut.json").write_bytes(SAMPLE.read_bytes()[:99])
    listed = Site(file=file).unfinished()
    assert ([game["id"] for game in listed["games"]], "cut.json" in listed["faults"][0]) == (["sample"], True)


def test_a_saved_game_starts_no_program_and_goes_on_against_the_persons_own_bot(file, tmp_path):
    (bot := tmp_path / "bot.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for name in (f"{bot}:Bot", f"exec:touch {tmp_path / 'ran'}", f"search:model={bot}:choose"):
        state = with_sample(file, opponents=[{"label": "mine", "built_in": name}])
        assert "pass --trust-code" in Site(file=file).get(state).json["error"]
    assert not (tmp_path / "ran").exists()
    assert (
        Site(file=file, more=[Entrant(agents.load("greedy"), "mine")])
        .get(with_sample(file, opponents=[{"label": "mine", "built_in": None}]))
        .json["legal"]
    )


def test_a_tables_name_is_never_a_path(file, tmp_path):
    with_sample(file)
    shutil.copy(SAMPLE, tmp_path / "outside.json")
    site = Site(file=file)
    for name in ("..%2Foutside", "..%5Coutside", "*", "sample.json"):
        assert site.client.get(f"/api/tables/{name}").status_code == 404
        site.client.delete(f"/api/tables/{name}")
    assert sorted(path.name for path in tmp_path.rglob("*.json")) == ["outside.json", "sample.json"]
