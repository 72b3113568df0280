import json

import numpy as np
import pytest

from helpers import GOLDEN
from sites import Site
from tindahan_env import read_records
from tindahan_env.eval import evaluate
from tindahan_env.support import limits
from tindahan_env.web.library import PAGE


def uploaded(site, content, piece=5000):
    """Gives a function that asks about the file."""
    name = site.client.post("/api/files", json={}).json["id"]
    for start in range(0, len(content), piece):
        data = content[start : start + piece]
        reply = site.client.post(f"/api/files/{name}", data=data, content_type="application/octet-stream")
        assert reply.status_code == 200, reply.json
    return lambda line=None, **query: (
        site.client.get(f"/api/files/{name}{f'/{line}' if line else ''}", query_string=query).json
    )


def all_rows(ask, **query):
    return [row for page in range(ask(**query)["pages"]) for row in ask(**query, page=page + 1)["rows"]]


def test_an_agents_deals_are_listed_worst_first_and_followed_from_seat_to_seat(site, tmp_path):
    evaluate("greedy", "random", num_players=3, deals=9, record=(file := tmp_path / "deals.jsonl"))
    records, ask, query = list(read_records(file)), uploaded(site, file.read_bytes()), {"agent": "greedy"}
    seats = [record["agents"].index("greedy") for record in records]
    margins = [r["scores"][seat] - np.delete(r["scores"], seat).mean() for r, seat in zip(records, seats, strict=True)]
    worst_first = [{"line": place + 1, "seat": seats[place]} for place in np.argsort(margins, kind="stable").tolist()]
    rows = all_rows(ask, **query, order="worst")
    assert (len(rows) > PAGE, set(ask()["agents"])) == (True, {"greedy", "random"})
    assert [{"line": row["deals"][0]["line"], "seat": row["seat"]} for row in rows] == worst_first
    assert [row["margin"] for row in rows] == sorted(margins)

    followed = [worst_first[0]]
    while (reply := ask(**followed[-1], **query, order="worst"))["after"]:
        assert reply["record"]["moves"] == records[followed[-1]["line"] - 1]["moves"]
        followed.append(reply["after"])
    assert (followed, reply["before"]) == (worst_first, worst_first[-2])
    assert len(all_rows(ask, agent="random")) == 2 * len(records)
    assert "no such deal" in ask(1, **query, seat=seats[0] + 1)["error"]


def test_matches_are_rows_even_where_their_deals_are_mixed(tmp_path):
    site = Site(file=tmp_path / "played.jsonl")
    assert site.client.get("/api/files/own").json["rows"] == []
    states = [site.play(site.sit(players=3, match=True)) for _ in range(2)]
    site.play(site.sit(players=3, seat=2))
    states = [site.play(site.post(state, "next").json) for state in reversed(states)]
    rows = site.client.get("/api/files/own?agent=human&order=newest").json["rows"]
    assert [([deal["line"] for deal in row["deals"]], row["match"], row["seat"]) for row in rows] == [
        ([1, 5], True, 0),
        ([2, 4], True, 0),
        ([3], False, 2),
    ]
    assert rows[0]["totals"] == np.sum(states[1]["sheet"], axis=0).tolist()
    assert rows[0]["deals"][-1]["played_at"] == list(read_records(site.file))[-1]["played_at"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_faulty_lines_are_named_and_the_deals_around_them_open(site, encoding):
    named = GOLDEN[0] | {"agents": ["\u58f2" * 9000] * GOLDEN[0]["players"]}
    lines = [json.dumps(named, ensure_ascii=False), "", "notes", json.dumps(GOLDEN[1] | {"moves": ["B1", "B1"]})]
    lines += [json.dumps(GOLDEN[2] | {"scores": [10**400] * GOLDEN[2]["players"]})]
    lines += [json.dumps({key.title(): value for key, value in GOLDEN[-1].items()})]
    ask = uploaded(site, "\r\n".join(lines).encode(encoding), piece=33_333)
    listed = ask()
    assert [row["deals"][0]["line"] for row in listed["rows"]] == [1, 4, 6]
    assert listed["fault"].startswith("Line 3: it is not one JSON record")
    assert listed["fault"].endswith("2 lines are left out.")
    assert ask(4)["error"].startswith("Line 4: move ")
    assert ask(6)["record"]["moves"] == GOLDEN[-1]["moves"]
    assert site.client.post("/api/records/frames", json={"record": ask(1)["record"], "seat": 0}).status_code == 200


def test_a_file_of_another_kind_or_past_the_limit_is_given_up_on(site, monkeypatch):
    assert "the rest of the file was not read" in uploaded(site, b"\xff,1\n" * 5000)()["fault"]
    ask = uploaded(site, b"")
    assert (ask()["deals"], "Unknown order" in ask(order="x")["error"], "page must" in ask(page=0)["error"]) == (
        0,
        1,
        1,
    )
    for _ in range(4):
        uploaded(site, b"")
    assert "Choose it again" in ask()["error"]
    monkeypatch.setattr(limits, "LIBRARY_BYTES", 2_000_000)
    with pytest.raises(AssertionError, match="over 2 MB"):
        uploaded(site, b"\n" * 2_000_001, limits.FILE_BYTES)
