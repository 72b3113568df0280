"""`tindahan serve` in headless Chromium: the one in TINDAHAN_CHROMIUM, else one on the PATH, else Playwright's own."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import GOLDEN, command
from tindahan_env import read_records

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]
PATIENCE = 180_000  # milliseconds; a first move may compile
MARKUP = '<img src="x" onerror="document.title=1"><b id="planted">'
PHONE = {"width": 360, "height": 640}
expect.set_options(timeout=PATIENCE)


class Server(NamedTuple):
    address: str
    file: Path


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = os.environ.get("TINDAHAN_CHROMIUM")
        names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
        if not (path := path or next(filter(None, map(shutil.which, names)), None)):
            pytest.skip("no Chromium: install it, run `playwright install chromium`, or set TINDAHAN_CHROMIUM")
        with playwright.chromium.launch(executable_path=path, args=FLAGS) as launched:
            yield launched


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    arguments = command("serve", "--port", 0, "--seed", 3, "--opponent", "<b>mine=greedy")
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0], folder / "played.jsonl")
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
        finally:
            process.kill()


@contextmanager
def visiting(browser, server, pace=0, **settings):
    """A page that must raise no error, break no policy, and ask nothing of another site."""
    faults = []
    stored = {"origins": [{"origin": server.address[:-1], "localStorage": [{"name": "pace", "value": str(pace)}]}]}
    with browser.new_context(reduced_motion="reduce", storage_state=stored, **settings) as context:
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "status of 4" in line.text or faults.append(line.text))
        context.on("request", lambda request: request.url.startswith(server.address) or faults.append(request.url))
        page = context.new_page()
        page.goto(server.address)
        yield page
    assert faults == []


@pytest.fixture
def page(browser, server):
    with visiting(browser, server) as visited:
        yield visited


def settle(page):
    page.locator("#table[aria-busy=false]").wait_for()


def sit(page, game="tindahan", **choices):
    page.check(f"[value={game}]")
    for name, value in choices.items():
        page.select_option(f"[name={name}]", value)
    page.click("#sit")
    settle(page)


def moves(page, selector):
    return page.eval_on_selector_all(selector, "pieces => pieces.map(piece => piece.dataset.move)")


def state(page, server):
    return page.request.get(f"{server.address}api/tables/{page.url.partition('#')[2]}").json()


def check_the_score(page, server):
    record = list(read_records(server.file))[-1]
    shown = page.locator("#sheet .total").first.locator("td").all_inner_texts()
    assert [int(points.replace("\N{MINUS SIGN}", "-")) for points in shown] == record["scores"]
    return record


def test_a_whole_deal_of_tindahan_by_mouse_with_a_hint_and_its_review(page, server):
    sit(page, players="3", level="Expert", seat="1")
    page.click("#hint")
    expect(page.locator("#place [data-lit] > .tag")).to_have_count(len(state(page, server)["legal"]))
    made = []
    while legal := state(page, server)["legal"]:
        assert sorted(moves(page, "#place [data-lit]")) == sorted(legal)
        made.append(legal[-1 if len(made) % 2 else 0])
        page.click(f'[data-move="{made[-1]}"]')
        settle(page)
    record = check_the_score(page, server)
    assert (record["game"], record["agents"][1]) == ("tindahan", "human")
    assert record["agents"][0].startswith("pretrained")
    assert "seller" in made

    with page.expect_download() as download:
        page.click("#sheet >> text=Download")
    assert list(read_records(download.value.path())) == [record]
    page.click("#sheet >> text=Review")
    expect(page.locator("#verdicts")).to_contain_text("clearly cost points")
    page.click("#to-start")
    page.click("#on-one")
    expect(page.locator("#prompt")).to_contain_text("You chose")
    assert moves(page, "[data-move]:has(.tag:not([data-kind=best]))") == made[:1]
    page.check("#face-up")
    expect(page.locator(".held .down")).to_have_count(0)
    page.click("#leave-viewer")
    page.click("#actions >> text=Next deal")
    expect(page.locator("#hand .card")).to_have_count(10)


def test_a_whole_deal_of_bastos_by_keyboard_on_a_phone(browser, server):
    with visiting(browser, server, viewport=PHONE) as page:
        expect(page.locator("#sit")).to_be_focused()
        page.focus("[value=tindahan]")
        page.keyboard.press("ArrowRight")
        page.select_option("[name=players]", "3")
        page.select_option("[name=length_of_play]", "match")
        page.press("#sit", "Enter")
        settle(page)
        outside = """pieces => pieces.map(piece => piece.getBoundingClientRect())
            .filter(box => box.left < 0 || box.right > innerWidth || box.top < 0 || box.bottom > innerHeight).length"""
        while not page.locator("#sheet").is_visible():
            assert page.eval_on_selector_all("#place [data-move], .stall, .plate, .spot", outside) == 0
            page.keyboard.press("ArrowLeft")
            assert moves(page, ":focus") == moves(page, "#place [data-lit]")[-1:]
            page.keyboard.press("Enter")
            settle(page)
        record = check_the_score(page, server)
        assert (record["game"], record["players"], record["agents"][0]) == ("bastos", 3, "human")
        page.keyboard.press("Enter")
        expect(page.locator("#stage")).to_contain_text("Deal 2 of 3")
        expect(page.locator(".laid .down")).to_have_count(2)


def test_undo_a_reload_a_double_click_and_a_second_tab(page, server):
    sit(page)
    expect(page.locator(".label").last).to_have_text("<b>mine")
    hand = moves(page, "#hand .card")
    assert page.locator("#hand .card").first.inner_text().split()[:2] == [hand[0][1:], hand[0][0]]
    page.locator("#hand .card").first.dblclick(delay=120)
    settle(page)
    assert state(page, server)["turn"] == 1
    before = page.locator("main").inner_text()
    page.reload()
    settle(page)
    assert page.locator("main").inner_text() == before

    other = page.context.new_page()
    other.goto(server.address)
    settle(other)
    other.keyboard.press("u")
    expect(other.locator("#hand .card")).to_have_count(10)
    page.locator("#place [data-lit]").first.dispatch_event(
        "click"
    )  # a real click would focus the tab, which catches up
    expect(page.locator("#hand .card")).to_have_count(10)
    assert (moves(page, "#hand .card"), state(page, server)["turn"]) == (hand, 2)


def test_moves_are_paced_a_late_hint_is_dropped_and_an_illegal_card_is_explained(browser, server):
    with visiting(browser, server, pace=750) as page:
        page.clock.install()
        sit(page, "bastos", seat="1")
        held = []
        page.route("**/hint", lambda route: held.append(route))
        page.click("#hint")
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 600)
        page.locator("#hand .card").first.click()
        for lines in (2, 3):
            expect(page.locator("#log p")).to_have_count(lines)
            expect(page.locator("#place [data-lit]")).to_have_count(0)
            page.clock.run_for(750)
        page.clock.resume()
        settle(page)
        with page.expect_response("**/hint"):
            held[0].fulfill(
                json={"turn": 0, "moves": [{"move": moves(page, "#hand .card")[0], "value": 1, "error": 0}]}
            )
        assert page.locator("#log p").count() > 4
        assert page.locator(".tag, #advice *").count() == 0
        page.select_option("#pace", "0")
        while not page.locator("#hand [aria-disabled]").count():
            page.locator("#place [data-lit]").first.click()
            settle(page)
        page.locator("#hand [aria-disabled]").first.click(force=True)
        expect(page.locator("#notice")).to_contain_text("You cannot play")


def test_the_viewer_steps_through_a_file_and_shows_its_text_as_text(page, tmp_path):
    first, last = GOLDEN[0], GOLDEN[-1]
    lines = [first | {"agents": [MARKUP] * first["players"], "deal": MARKUP}, last, first | {"moves": [MARKUP]}]
    (file := tmp_path / "deals.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    expect(page.locator("#lobby")).to_be_visible()
    page.set_input_files("#file", file)
    expect(page.locator(".label").first).to_have_text(MARKUP)
    expect(page.locator("#notice")).to_contain_text(f"line 3, move 1: '{MARKUP[:30]}")
    assert page.locator("img, #planted").count() == 0
    assert sorted(moves(page, "#hand .card")) == sorted(first["hands"][0])
    page.keyboard.press("ArrowRight")
    expect(page.locator("#log p")).to_have_count(1)

    page.select_option("#deal", "1")
    expect(page.locator("#title")).to_have_text(last["game"].title())
    page.click("#to-end")
    assert [int(text.replace("\N{MINUS SIGN}", "-")) for text in page.locator(".points").all_inner_texts()] == last[
        "scores"
    ]
