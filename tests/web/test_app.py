import copy
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

from helpers import GOLDEN
from sites import SEATING, Site
from tindahan_env import agents, move_number
from tindahan_env.core.cardplay.cards import CARD_NAMES, SEATS, members
from tindahan_env.formats.records import parse_record
from tindahan_env.play import hints
from tindahan_env.play.frames import frame_of
from tindahan_env.support import limits
from tindahan_env.web import tables
from tindahan_env.web.app import LARGEST_REQUEST

CARD = re.compile(r"\b(?:([BDMPR])|([bdmpr])(?:anana|urian|angosteen|ineapple|ambutan) )(\d+)\b")


def cards_in(reply):
    text = json.dumps({key: value for key, value in reply.items() if key != "id"})
    return {(letter or word.upper()) + rank for letter, word, rank in CARD.findall(text)}


def may_see(record, seat, moves_made):
    """Worked out from the finished record alone."""
    still_face_down = record["game"] == "bastos" and moves_made < record["players"]
    return {*record["hands"][seat], *([] if still_face_down else record["moves"][:moves_made])}


def redealt(ongoing, moment, rng):
    """The same moment, with the hidden cards shuffled among their places and another key behind the deals."""
    batch = moment.deals.take()
    deal = batch.state.view(np.recarray)[0]
    own = int(np.bitwise_or.reduce(deal.hand[ongoing.seat :: SEATS]))
    hidden = rng.permutation(members(int(deal.deck) & ~int(deal.shown) & ~own)).tolist()
    for pile in range(len(deal.hand)):
        if pile % SEATS != ongoing.seat:
            deal.hand[pile] = sum(1 << hidden.pop() for _ in range(deal.hand_size[pile]))
    deal.shuffle = rng.integers(2**62)
    batch.set_hands(batch.column("hand"))
    return moment._replace(deals=batch, frame=frame_of(batch, ongoing.seat, ongoing.names))


def questions(site, state, cards):
    """The reply to everything that can be asked in mid-deal without changing it."""
    replies = [site.get(state), site.get(state, "/records")]
    replies += [*(site.post(state, s) for s in ("hint", "next"))]
    assert [reply.status_code for reply in replies] == [200, 400, 200, 400]
    refusals = [site.post(state, "move", move=card).json["error"].replace(card, "it", 1) for card in cards]
    return [*(reply.json for reply in replies), {"refusals": refusals}]


def test_no_reply_holds_a_hidden_card_or_depends_on_one(table, site, quick_coach):
    rng, seat = np.random.default_rng(0), table["num_players"] - 2
    state = site.sit(game=table["game"], players=table["num_players"], seat=seat, match=True)
    held = site.tables[state["id"]]
    ongoing = held._game.ongoing
    for deal in range(2):
        heard = []  # each reply, and each of its frames, with how many moves were made by then
        for turn in count():
            made = len(state["log"]) + len(state["frames"]) - 1
            assert (record := state.pop("record")) is None or not state["legal"]
            heard += [(made, state), *enumerate(state["frames"], len(state["log"]))]
            if not state["legal"]:
                break
            if deal == 0 and turn in (0, 9):
                wrong = rng.choice([card for card in CARD_NAMES if card not in state["legal"]], 6).tolist()
                replies = questions(site, state, wrong)
                heard += [(made, reply) for reply in replies]
                held._game.ongoing, held._hint = copy.copy(ongoing), None
                held._game.ongoing._moments = [*ongoing._moments[:-1], redealt(ongoing, ongoing._moments[-1], rng)]
                assert questions(site, state, wrong) == replies
                held._game.ongoing = ongoing
            state = site.post(state, "undo" if turn in (1, 8) else "move", move=state["legal"][-1]).json
        assert [redealt(ongoing, moment, rng).frame for moment in ongoing._moments] == ongoing.frames
        for moves_made, reply in heard:
            assert cards_in(reply) <= may_see(record, seat, moves_made)
            assert not re.search(r"(?<![\w.])\d{5}", json.dumps(reply | {"id": ""})), "a seed or a key"
        assert set(record["hands"][seat]) <= cards_in(heard[0][1])
        state = site.post(state, "next").json


def test_a_second_table_does_not_show_the_hands_of_the_first(site):
    hands = [site.sit()["frames"][0]["hands"][0] for _ in range(3)]
    assert len(set(map(tuple, hands))) == 3
    assert Site().sit(seed=1)["frames"][0]["hands"][0] == hands[0]


def test_an_opponents_fault_is_told_to_the_terminal_and_not_to_the_page():
    site = Site(agents.from_policy(lambda _, masks: [move_number("R1")]))
    state = site.sit()
    reply = site.post(state, "move", move=state["legal"][0])
    assert (reply.status_code, cards_in(reply.json)) == (502, set())
    assert '"hand"' in site.complaints[0]
    assert site.get(state).json == state


def test_of_several_copies_of_a_move_only_one_is_made(site):
    state = site.sit()
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: site.post(state, "move", move=state["legal"][0]), range(4)))
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409]


def test_after_undo_a_request_for_the_same_position_is_still_stale(site):
    state = site.sit()
    undone = site.post(site.post(state, "move", move=state["legal"][0]).json, "undo").json
    assert undone == state | {"turn": 2}
    assert [site.post(state, step, move=state["legal"][0]).status_code for step in ("move", "hint")] == [409, 409]


def test_a_move_does_not_wait_for_a_hint_and_the_hint_names_its_own_turn(site, monkeypatch):
    begun, released = threading.Event(), threading.Event()

    def slow(view):
        begun.set()
        assert released.wait(60)
        return {"moves": int(view.hand.sum())}

    monkeypatch.setattr(hints, "hint", slow)
    state = site.sit()
    with ThreadPoolExecutor(1) as pool:
        hint = pool.submit(site.post, state, "hint")
        assert begun.wait(60)
        later = site.post(state, "move", move=state["legal"][0]).json
        released.set()
    assert hint.result().json == {"turn": 0, "moves": 10}
    assert site.post(later, "hint").json == {"turn": 1, "moves": 9}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8765", "Origin": "http://127.0.0.1:8765", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "example.com"}, 400),
        ({"Host": "127.0.0.1.example.com", "Origin": "http://127.0.0.1.example.com"}, 400),
        ({"Origin": "http://example.com"}, 403),
        ({"Origin": "http://localhost:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_the_pages_own_host_and_origin_are_served(site, headers, status):
    assert site.client.post("/api/tables", json=SEATING, headers=headers).status_code == status
    assert len(site.tables._tables) == (status == 200)
    for path in ("/api/menu", "/static/main.js"):
        with site.client.get(path, headers=headers) as reply:
            assert reply.status_code == status
            assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")


def test_requests_are_bounded_and_must_be_json(site):
    assert site.client.post("/api/tables", json=SEATING | {"more": "x" * LARGEST_REQUEST}).status_code == 413
    piece = {"data": b"\n" * (limits.FILE_BYTES + 1), "content_type": "application/octet-stream"}
    assert site.client.post("/api/files/any", **piece).status_code == 413
    assert site.client.post("/api/tables", data=json.dumps(SEATING), content_type="text/plain").status_code == 415
    for body in (b"", b"[1]", b"\xff", b"[" * 9000):
        reply = site.client.post("/api/tables", data=body, content_type="application/json")
        assert reply.json == {"error": "The request must be a JSON object."}


def test_tables_that_are_not_saved_are_bounded_and_only_an_abandoned_one_makes_room(site):
    first, second, third, *_ = [site.sit() for _ in range(limits.TABLES)]
    assert "tables are in use" in site.sit()["error"]
    site.tables[second["id"]].used -= tables.ABANDONED_AFTER
    assert "id" in site.sit()
    assert [site.get(one).status_code for one in (first, second)] == [200, 404]
    site.client.delete(f"/api/tables/{third['id']}")
    assert "id" in site.sit()


def test_opponents_come_only_from_the_list(site, tmp_path):
    (bot := tmp_path / "bot.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for name in ("greedy", f"{bot}:Bot", f"exec:touch {tmp_path / 'ran'}", str(tmp_path), "random:x=1"):
        assert site.sit(opponents=[name])["error"].endswith("Choose from: random.")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("odd", [None, -1, 1.5, 10**30, "", "x", [[]], {"x": 1}])
def test_odd_values_are_refused_in_words(site, odd):
    state, viewing = site.sit(), {"record": GOLDEN[0], "seat": 0}
    replies = [site.client.post("/api/tables", json=SEATING | {key: odd}) for key in (*SEATING, "match")]
    replies += [site.post(state, "move", move=odd), site.post(state | {"turn": odd}, "move", move=state["legal"][0])]
    replies += [
        site.client.post(f"/api/records/{route}", json=viewing | {key: odd})
        for route in ("frames", "review")
        for key in viewing
    ]
    assert all(reply.status_code in (400, 409) and reply.json["error"] for reply in replies)
    assert site.get(state).json == state


def test_a_record_is_shown_face_up_or_from_a_seat_and_reviewed(site, quick_coach):
    golden = next(one for one in GOLDEN if one["game"] == "bastos" and not one["rules"])
    asked = {"record": golden, "seat": 1}
    face_up, from_seat = (
        site.client.post("/api/records/frames", json=asked | {"face_up": up}).json for up in (True, False)
    )
    assert cards_in(face_up["frames"][0]) == {card for hand in golden["hands"] for card in hand}
    assert cards_in(from_seat["frames"][0]) == set(golden["hands"][1])
    verdicts = site.client.post("/api/records/review", json=asked).json["verdicts"]
    assert {face_up["frames"][one["index"]]["to_move"] for one in verdicts} == {1}
    assert [move_number(one["move"], golden["game"]) for one in verdicts] == [
        parse_record(golden).moves[one["index"]] for one in verdicts
    ]
