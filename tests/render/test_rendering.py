import re

import numpy as np

import tindahan_env
from helpers import deal_with, in_every_phase
from tindahan_env import move_name
from tindahan_env.core.rows import deals_of
from tindahan_env.render.picture import as_picture
from tindahan_env.render.scene import scene_of
from tindahan_env.render.text import as_text


def test_the_text_shows_the_last_move_and_the_trick_just_finished():
    deal = deal_with(["D4", "", "B1 M3", ""], lacking={2: "D"}).play("D4 seller B1 seller M3")
    assert as_text(scene_of(deals_of(deal.batch), 0)).splitlines()[-3:] == [
        "Last trick, won by player_2: player_0 D4, player_1 seller, player_2 B1, player_3 seller",
        "This trick: player_2 M3",
        "Last move: player_2 M3. player_3 to move.",
    ]


def test_a_rendering_names_no_card_that_the_seat_to_move_has_not_seen(table):
    batch = in_every_phase(table, size=28)
    for row, unseen in enumerate(batch.view().unseen):
        named = set(re.findall(r"\b[BDMPR]\d+\b", as_text(scene_of(deals_of(batch), row))))
        assert named
        assert not named & {move_name(card) for card in np.flatnonzero(unseen)}


def test_a_match_shows_the_trick_that_ended_the_last_deal(game):
    env = tindahan_env.env(game, match=True, render_mode="ansi")
    env.reset(seed=0)
    while "deal 2 of 4" not in env.render():
        env.step(env.last()[0]["action_mask"].argmax())
    assert "End of the last deal, won by" in env.render()


def test_the_picture_changes_with_every_move(game):
    batch = in_every_phase({"game": game}, size=1)
    frames = set()
    for _ in range(6):
        batch.step(batch.action_mask().argmax(axis=1))
        frames.add(as_picture(scene_of(deals_of(batch), 0)).tobytes())
    assert len(frames) == 6


def test_human_mode_prints_each_position(capsys):
    env = tindahan_env.env(render_mode="human")
    env.reset(seed=0)
    env.step(51)
    assert re.findall(r"trump: (\w+)", capsys.readouterr().out) == ["banana", "durian"]


def test_a_forfeit_turns_no_card_up():
    deal = deal_with(["B3", "D7", "D1"], "bastos").play("B3 D7")
    deals_of(deal.batch).abandon(np.array([0]))
    assert not re.search("B3|D7", as_text(scene_of(deals_of(deal.batch), 0)))
