"""At the table, and games that last."""

import signal

import pytest
from playwright.sync_api import expect

from tindahan_env import read_records
from visits import join, moves, numbers, play_first_move, serve_command, settle, sit, table_of, visiting


def check_the_score(page, site):
    record = list(read_records(site.file))[-1]
    assert numbers(page.locator("#sheet .total").first.locator("td")) == record["scores"]
    return record


def test_a_whole_deal_of_tindahan_by_mouse_with_a_hint_and_its_review(page, site):
    sit(page, players="3", level="Expert", seat="1")
    page.click("#hint")
    expect(page.locator("#place [data-lit] > .tag")).to_have_count(len(site.get(table_of(page)).json["legal"]))
    expect(page.locator("#advice")).to_contain_text("Compared with")
    made = []
    while legal := site.get(table_of(page)).json["legal"]:
        assert sorted(moves(page, "#place [data-lit]")) == sorted(legal)
        made.append(legal[-1 if len(made) % 2 else 0])
        page.click(f'[data-move="{made[-1]}"]')
        settle(page)
    record = check_the_score(page, site)
    assert (record["game"], record["agents"][1], record["assisted"]) == ("tindahan", "human", [1])
    assert record["agents"][0].startswith("pretrained")
    assert "seller" in made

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


def test_a_whole_deal_of_bastos_by_keyboard(page, site):
    expect(page.locator("#sit")).to_be_focused()
    page.focus("[value=tindahan]")
    page.keyboard.press("ArrowRight")
    page.select_option("[name=players]", "3")
    page.select_option("[name=length_of_play]", "match")
    page.press("#sit", "Enter")
    settle(page)
    while not page.locator("#sheet").is_visible():
        page.keyboard.press("ArrowLeft")
        assert moves(page, ":focus") == moves(page, "#place [data-lit]")[-1:]
        page.keyboard.press("Enter")
        settle(page)
    record = check_the_score(page, site)
    assert (record["game"], record["players"], record["agents"][0]) == ("bastos", 3, "human")
    page.keyboard.press("Enter")
    expect(page.locator("#stage")).to_contain_text("Deal 2 of 3")
    expect(page.locator(".laid .down")).to_have_count(2)


def test_undo_a_reload_a_double_click_and_a_second_tab(page, site):
    sit(page, level="<b>mine")
    expect(page.locator(".label").last).to_have_text("<b>mine")
    hand = moves(page, "#hand .card")
    assert page.locator("#hand .card").first.inner_text().split()[:2] == [hand[0][1:], hand[0][0]]
    page.locator("#hand .card").first.dblclick(delay=120)
    settle(page)
    assert site.get(table_of(page)).json["turn"] == 1
    before = page.locator("#board").inner_text()
    page.reload()
    settle(page)
    assert page.locator("#board").inner_text() == before

    other = page.context.new_page()
    other.goto(page.url.partition("#")[0])
    settle(other)
    other.keyboard.press("u")
    expect(other.locator("#hand .card")).to_have_count(10)
    page.locator("#place [data-lit]").first.dispatch_event("click")  # a real one would focus the tab, which catches up
    expect(page.locator("#hand .card")).to_have_count(10)
    assert (moves(page, "#hand .card"), site.get(table_of(page)).json["turn"]) == (hand, 2)


def test_moves_are_paced_a_late_hint_is_dropped_and_an_illegal_card_is_explained(visit):
    with visit(pace=750) as page:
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
            late = [{"move": moves(page, "#hand .card")[0], "value": 1, "error": 0}]
            held[0].fulfill(json={"turn": 0, "moves": late, "why": "It is late."})
        assert page.locator("#log p").count() > 4
        assert page.locator(".tag, #advice *").count() == 0
        page.select_option("#pace", "0")
        while not page.locator("#hand [aria-disabled]").count():
            play_first_move(page)
        page.locator("#hand [aria-disabled]").first.click(force=True)
        expect(page.locator("#notice")).to_contain_text("You cannot play")


def test_s_opens_the_score_from_the_menu_of_paces_and_the_open_sheet_follows_the_table(visit, site):
    with visit(pace=350) as page:
        join(page, state := site.sit())
        page.locator("#hand .card").first.click()
        page.press("#pace", "s")
        expect(page.locator("#sheet")).to_be_visible()
        settle(page)
        assert page.input_value("#pace") == "350"
        now = site.get(state).json["frames"][-1]["parts"]
        assert numbers(page.locator("#sheet .total td")) == list(map(sum, now)) != [-10] * 4


def test_a_new_game_keeps_the_old_one_and_download_gives_the_whole_match(page, site):
    state = site.sit(players=3, match=True)
    join(page, site.post(site.play(state), "next").json)
    play_first_move(page)
    before = page.locator("#board").inner_text()
    page.click("#open-lobby")
    sit(page, "bastos")
    page.click("#open-lobby")
    listed = page.locator("#unfinished li")
    expect(listed).to_contain_text(["Bastos for 4, a single deal against random", "Deal 2 of 3"])
    page.once("dialog", lambda question: question.accept())
    listed.first.get_by_text("Discard").click()
    expect(listed).to_have_count(1)
    listed.get_by_text("Go on").click()
    settle(page)
    assert page.locator("#board").inner_text() == before

    site.play(site.get(state).json)
    page.reload()
    with page.expect_download() as download:
        page.click("#actions >> text=Download")
    assert [record["deal"] for record in read_records(download.value.path())] == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_a_match_survives_kill_9_of_the_server(browser, tmp_path):
    with serve_command(tmp_path, "--port", 0, "--match", "--opponent", "mine=greedy") as (process, address):  # noqa: SIM117
        with visiting(browser, address) as page:
            sit(page)
            for _ in range(3):
                play_first_move(page)
            before = page.locator("#board").inner_text()
            process.kill()
            process.wait()
            page.locator("#place [data-lit]").first.click()
            expect(page.locator("#notice")).to_contain_text("The server does not answer")
            with serve_command(tmp_path, "--port", address.strip("/").rpartition(":")[2]) as (again, _):
                page.reload()
                settle(page)
                assert page.locator("#board").inner_text() == before
                play_first_move(page)
                again.send_signal(signal.SIGTERM)
                assert again.wait(60) == 0
