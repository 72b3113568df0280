"""The observation as a game developer would compute it: from the games' pages, with none of the package's code."""

import json
import re
from functools import cache

import numpy as np
import pytest

from helpers import ROOT, TABLES
from tindahan_env import Batch, agents, observation_layout, view_from_positions
from tindahan_env.core.rows import deals_of
from tindahan_env.formats.positions import positions_of

VECTORS = [json.loads(line) for line in (ROOT / "docs" / "vectors.jsonl").read_text().splitlines()]
FRUITS = "BDMPR"
PHASES = ["lay", "play", "change value", "declare"]


@cache
def layout_on_page(game):
    """The observation's size, a fruit block's size, and each part's offset."""
    page = (ROOT / "docs" / f"{game}.md").read_text()
    size, block = map(int, re.search(r"(\d+) numbers at every player count: a block of (\d+)", page).groups())
    page = (ROOT / "docs" / "tindahan.md").read_text() + page  # which has the parts that the games share
    return (
        size,
        block,
        {name: int(offset) for name, offset in re.findall(r"^\| `(\w+)` \| (\d+) \| \d+ \|", page, re.M)},
    )


def is_card(move):
    return move[0] in FRUITS


def rank(card):
    return int(card[1:])


def beats(card, best, trump, led):
    if best[0] not in (trump, led):
        return card[0] in (trump, led)
    return rank(card) > rank(best) if card[0] == best[0] else card[0] == trump


def mask_of(position):
    others = {
        "tindahan": [*(f"trump:{fruit}" for fruit in FRUITS), "seller"],
        "bastos": [*(f"{way}:{fruit}" for way in ("raise", "lower") for fruit in FRUITS), "declare", "decline"],
    }
    actions = [f"{fruit}{number}" for fruit in FRUITS for number in range(1, 11)] + others[position["game"]]
    return [int(action in position["legal"]) for action in actions]


def observation_of(position):
    """`now` stands for the state that the developer's own rules keep."""
    size, block, offsets = layout_on_page(position["game"])
    numbers, now, players, me = [0] * size, position["now"], position["players"], position["seat"]
    is_bastos = position["game"] == "bastos"
    fruits = FRUITS[: players + is_bastos]

    def put(part, index=0, value=1, fruit=None):
        numbers[(5 if fruit is None else FRUITS.index(fruit)) * block + offsets[part] + index] = int(value)

    def place(seat):
        return (seat - me) % players

    def put_card(part, card, start=0):
        put(part, start + rank(card) - 1, fruit=card[0])

    moves = list(zip(position["seats"], position["moves"], strict=True))
    laid = dict(moves[:players]) if is_bastos else {}
    turns = [(seat, move) for seat, move in moves[len(laid) :] if is_card(move) or not is_bastos]
    for start in range(0, len(turns), players):
        cards = [(seat, move) for seat, move in turns[start : start + players] if is_card(move)]
        for seat, card in cards:
            put_card("played", card, 10 * place(seat))
            if card[0] != (led := cards[0][1][0]):
                put("void", place(seat), fruit=led)

    trump, led, bastos = now["trump"], now["led"], now.get("bastos", [None] * players)
    trick = {(now["leader"] + turn) % players: move for turn, move in enumerate(now["trick"])}
    best = heading = None
    for seat, card in trick.items():
        if is_card(card):
            put_card("trick", card)
            if card[0] != bastos[seat] and (best is None or beats(card, best, trump, led)):
                best, heading = card, seat
    for card in (f"{fruit}{number}" for fruit in fruits for number in range(1, 10 if is_bastos else 11)):
        if card not in position["moves"] and card[0] != bastos[me] and (best is None or beats(card, best, trump, led)):
            put_card("winning", card)
    for card in position["hand"]:
        put_card("hand", card)
    for fruit in FRUITS:
        for part, value in {"in_play": fruit in fruits, "trump": fruit == trump, "led": fruit == led}.items():
            put(part, value=value, fruit=fruit)

    totals = position.get("totals", [0] * players)
    put("deals_left", value=players - 1 - position["deal"] if "deal" in position else 0)
    for seat in range(players):
        parts = {"seated": 1, "to_move": seat == me, "leader": seat == now["leader"], "heading": seat == heading}
        parts |= {"hand_sizes": now["hand_sizes"][seat], "tricks": now["tricks"][seat]}
        parts["match_lead"] = max(-127, min(127, totals[seat] - totals[me]))
        if is_bastos:
            parts["face_down"] = seat in laid and now["phase"] == "lay"
        else:
            parts |= {"sellers_left": now["sellers_left"][seat], "placed_seller": trick.get(seat) == "seller"}
            parts["abstaining"] = now["tricks"][seat] == 0 and not any(now["sellers"][seat])
        for part, value in parts.items():
            put(part, place(seat), value)
        by_fruit = "won" if is_bastos else "sellers"
        for fruit, count in zip(FRUITS, now[by_fruit][seat], strict=True):
            put(by_fruit, place(seat), count, fruit)

    if is_bastos:
        put("phase", PHASES.index(now["phase"]))
        for fruit, value in zip(FRUITS, now["values"], strict=True):
            put("value", value=value, fruit=fruit)
        for seat, card in laid.items():
            if card != "?":
                put_card("laid", card)
                put("bastos", place(seat), fruit=card[0])
    else:
        put("marker_moved", value=trick.get(now["leader"], "").startswith("trump:"))
        for fruit in FRUITS if position["rules"].get("all_stalls") else fruits:
            put("stall", fruit=fruit)
    return numbers


def test_the_package_gives_the_stored_vectors():
    for vector in VECTORS:
        view = view_from_positions([vector["position"]])
        assert view.observe()[0].tolist() == vector["observation"]
        assert view.action_mask()[0].tolist() == vector["mask"]
        assert vector["position"] == {key: positions_of(view)[0][key] for key in vector["position"]}
        assert vector["observation_version"] == deals_of(view).setup.game.layout.version


def test_the_pages_give_the_stored_vectors():
    for vector in VECTORS:
        assert observation_of(vector["position"]) == vector["observation"]
        assert mask_of(vector["position"]) == vector["mask"]


def test_the_vectors_cover_every_table_and_part(game):
    own = [vector for vector in VECTORS if vector["position"]["game"] == game]
    assert {(game, vector["position"]["players"]) for vector in own} == {t for t in TABLES if t[0] == game}
    used = np.any([vector["observation"] for vector in own], axis=0)
    parts = observation_layout(game)
    assert {name.split(".")[-1] for name in parts if used[parts[name]].any()} == {name.split(".")[-1] for name in parts}


@pytest.mark.parametrize("varied", [False, True])
def test_the_pages_give_every_observation_of_whole_deals(table, varied):
    rules = {
        "tindahan": {"all_stalls": True, "sellers": 3, "abstain_bonus": False, "trick_points": 20},
        "bastos": {"start_value": -1, "trump_cost": 2},
    }
    settings = {"size": 2, "match": True, "rules": rules[table["game"]]} if varied else {"size": 10}
    batch, bot = Batch(**table, **settings, seed=4), agents.load("random")
    while not batch.done.all():
        view = batch.view(~batch.done)
        positions = positions_of(view)
        assert [observation_of(position) for position in positions] == view.observe().tolist()
        assert [mask_of(position) for position in positions] == view.action_mask().tolist()
        batch.step(bot.act(batch.view()))
