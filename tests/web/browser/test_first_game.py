"""The form, the rules, the guided deal, and the example page for an exported opponent."""

import shutil

import pytest
from flask import Flask
from playwright.sync_api import expect

from helpers import DATA, ROOT
from tindahan_env import read_records
from tindahan_env.core.games import GAMES
from visits import moves, retype, served, settle, sit, visiting

pytestmark = pytest.mark.filterwarnings("ignore:.* was trained with")


def test_the_form_explains_every_option_and_keeps_its_choices(page):
    page.click("summary >> text=An opponent for each seat")
    page.click("summary >> text=House rules")
    page.select_option("[name=players]", "5")
    page.select_option("[name=seat]", "4")
    page.locator("#each-seat select").nth(3).select_option("Expert")
    page.locator("#each-seat select").first.select_option("<b>mine")
    retype(page.locator("#house-rules [data-rule=sellers] input"), 4)
    page.press("#house-rules [data-rule=sellers] input", "Tab")
    expect(page.locator("#lobby-caution")).to_be_visible()
    values = "fields => fields.map(field => field.value)"
    chosen = page.eval_on_selector_all("#lobby :is(select, [type=number])", values)
    for game in ("bastos", "tindahan"):
        page.check(f"[value={game}]")
        explained = page.locator("#house-rules [data-rule]:has(small:not(:empty))")
        assert explained.evaluate_all("all => all.map(one => one.dataset.rule)") == [
            one.name for one in GAMES[game].options
        ]
        assert page.locator("#each-seat select").first.input_value() == "<b>mine"
    page.select_option("[name=players]", "3")
    page.select_option("[name=players]", "5")
    assert page.eval_on_selector_all("#lobby :is(select, [type=number])", values) == chosen


def test_the_rules_are_those_of_the_form_and_then_of_the_table(page, game):
    page.check(f"[value={game}]")
    page.click("#lobby-rules")
    expect(page.locator("#rules")).to_contain_text("The aim is the most points")
    slots = page.locator(f"#rules [data-game={game}] :is([data-rule], [data-if])")
    named = set(slots.evaluate_all("all => all.map(one => one.dataset.rule ?? one.dataset.if)"))
    assert named == {option.name for option in GAMES[game].options}
    usual = page.locator("#rules").inner_text()
    page.click("#rules >> text=Close")
    rules, old, new = {
        "tindahan": ({"trick_points": 7, "abstain_bonus": False}, ["scores 2,", "Abstain, by"], ["scores 7,", "Ties:"]),
        "bastos": ({"start_value": -1, "trump_cost": 2}, ["starts at 0,"], ["at \u22121,", "fruit's value by 2."]),
    }[game]
    sit(page, game, rules, level="Expert")
    for where in ("#notice", "#cautions") if game == "tindahan" else ():  # seven points are past what it has met
        expect(page.locator(where)).to_contain_text("Expert has not practised")
    page.click("#open-rules")
    own = page.locator("#rules").inner_text()
    assert ([words in usual and words not in own for words in old], [words in own for words in new]) == (
        [True] * len(old),
        [True] * len(new),
    )


def test_the_marker_has_one_name_and_is_not_trump_on_a_fruit_that_is_not_in_play(page):
    sit(page, rules={"all_stalls": True}, players="3")
    expect(page.locator("#stage")).to_contain_text("Banana is trump")
    expect(page.locator("#actions")).to_have_text("Marker" * 4)
    page.click('[data-move="trump:R"]')
    expect(page.locator("[data-fruit=R] .star")).to_have_text("marker")
    expect(page.locator("#stage")).to_contain_text("No trump")
    assert "trump" not in page.locator("#market").aria_snapshot().lower()


@pytest.mark.slow
def test_a_guided_deal_teaches_and_suggests_a_move_at_every_turn(page, site, game):
    page.check(f"[value={game}]")
    page.click("#guided")
    lessons = []
    settle(page)
    while not page.locator("#sheet").is_visible():
        page.locator("#place .tag").wait_for()
        lessons += page.locator("#guide p").all_inner_texts()
        page.click(f'[data-move="{moves(page, "[data-move]:has(.tag)")[0]}"]')
        settle(page)
    assert (lessons[0].startswith("Score points by"), len(set(lessons)) >= 7) == (True, True)
    assert [lesson for lesson in lessons if "undefined" in lesson or "false" in lesson] == []
    assert len(next(read_records(site.file))["assisted"]) >= 10
    page.click("#sheet >> text=Next deal")
    expect(page.locator("#guide")).to_be_hidden()


def test_the_page_and_the_terminal_say_when_the_rules_are_being_compiled(page, site):
    held = []
    page.route(
        "**/api/tables", lambda route: held.append(route) if route.request.method == "POST" else route.continue_()
    )
    site.compiler.on_start(None)
    page.click("#sit")
    expect(page.locator("#delay")).to_be_visible()
    assert [page.inner_text("#delay")] == site.complaints
    held[0].continue_()
    settle(page)
    expect(page.locator("#delay")).to_be_hidden()


@pytest.mark.slow
@pytest.mark.skipif(not (ROOT / "examples/opponent/node_modules").exists(), reason="npm install has not been run")
def test_the_example_page_gets_a_move_from_an_exported_file(browser, tmp_path):
    for name in ("index.html", "opponent.js", "node_modules"):
        (tmp_path / name).symlink_to(ROOT / "examples" / "opponent" / name)
    shutil.copy(DATA / "v1" / "sampler.onnx", tmp_path / "opponent.onnx")
    app = Flask("example", static_folder=tmp_path, static_url_path="")
    app.get("/")(lambda: app.send_static_file("index.html"))
    with served(app) as address, visiting(browser, address) as page:
        page.click("#ask")
        expect(page.locator("#shares th")).to_have_text(["D2", "D9", "seller"])
        assert page.inner_text("#answer") in ("It plays D2.", "It plays D9.", "It plays seller.")
