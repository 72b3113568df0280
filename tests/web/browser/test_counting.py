"""The page counts as the command line does, keeps its place, and does what a press means."""

import json
import re

import pytest
from playwright.sync_api import expect

from sites import Site
from tindahan_env import read_records
from tindahan_env.eval import evaluate, review
from tindahan_env.formats.records import parse_record
from tindahan_env.play.frames import frames_of
from visits import join, moves, settle, tap

PHONES = [{"width": 320, "height": 568}, {"width": 568, "height": 320}]


def finish(page, site, **choices):
    state = site.play(site.sit(**choices))
    page.evaluate("id => location.hash = id", state["id"])
    page.locator("#actions >> text=Try again").wait_for()
    return state


def open_file(page, path):
    page.click("#lobby-records")
    page.set_input_files("#file", path)
    expect(page.locator("#library-title")).to_have_text(path.name)
    page.locator("#deals li").first.wait_for()


@pytest.fixture
def matches(tmp_path):
    evaluate("greedy", "random", num_players=3, deals=8, match=True, record=tmp_path / "matches.jsonl")
    return tmp_path / "matches.jsonl"


def test_the_error_rate_is_that_of_review_and_leaves_out_damage_and_mostly_assisted_deals(page, site):
    site.play(site.sit(players=3))
    helped = site.sit(players=3)
    for _ in range(5):
        site.post(helped, "hint")
        helped = site.play(helped, 1)
    site.play(helped)
    lost = review(site.file, agent="human", line=1).to_dict()["summary"]["human"]["lost"]
    site.file.write_text(f"{site.file.read_text()}{site.file.read_text()[:99]}\n")
    page.evaluate("location.hash = 'error-rate'")
    settle(page, "error-rate")
    expect(page.locator(".headline")).to_contain_text(
        f"You lose {lost:z.1f} points a deal".replace("-", "\N{MINUS SIGN}")
    )
    expect(page.locator(".headline")).to_contain_text("over 1 deal.")
    expect(page.locator("#error-rate-note")).to_contain_text("1 damaged line")


def test_a_second_try_is_valued_beside_the_first_and_undo_stops_there(page, site, harsh_review):
    record = finish(page, site)["record"]
    page.click("#actions >> text=Try again")
    page.click("text=Next move")
    expect(page.locator("#guide h2")).to_contain_text("costly move 2")
    expect(page.locator("#undo")).to_be_disabled()
    hand = moves(page, "#hand .card")
    first_try = record["moves"][[frame["to_move"] for frame in frames_of(parse_record(record), 0, "ABCD")].index(0, 1)]
    other = next(move for move in moves(page, "#place [data-lit]") if move != first_try)
    page.click(f'#place [data-move="{other}"]')
    expect(page.locator("#guide")).to_contain_text(re.compile(r"± \d+\.\d for .*\(this try\).*\(your first try\)"))
    page.click("#undo")
    settle(page)
    expect(page.locator("#undo")).to_be_disabled()
    assert moves(page, "#hand .card") == hand


def test_a_hint_in_a_match_has_95_percent_intervals_and_leaves_the_market_in_view(page, site):
    page.set_viewport_size(PHONES[0])
    join(page, state := site.sit(match=True))
    page.click("#hint")
    best = site.post(state, "hint").json["moves"][0]
    cells = page.locator("#advice tbody tr").first.locator("td")
    expect(cells.nth(0)).to_contain_text(f"± {1.96 * best['error']:.1f}")
    expect(cells.nth(1)).to_contain_text(f"± {196 * best['win_error']:.1f}")
    expect(page.locator("#market")).to_be_in_viewport(ratio=0.95)


def test_worst_first_finds_the_worst_deal_of_any_match_and_the_list_keeps_its_place(page, matches):
    margins = {
        line: 3 * record["scores"][record["agents"].index("greedy")] - sum(record["scores"])
        for line, record in enumerate(read_records(matches), 1)
    }
    open_file(page, matches)
    page.select_option("#agent", "greedy")
    settle(page, "library")
    page.select_option("#order", "worst")
    settle(page, "library")
    assert margins[int(page.locator("#deals .deal").first.get_attribute("data-line"))] == min(margins.values())
    page.locator("#deals .deal").last.click()
    page.click("#deal-after")
    expect(page.locator("#deal-before")).to_be_enabled()
    page.wait_for_function("line => history.state.before?.line === line", arg=sorted(margins, key=margins.get)[19])
    page.click("#leave-viewer")
    expect(page.locator("#deals .deal").first).to_be_focused()
    expect(page.locator("#page")).to_have_value("2")


def test_long_labels_differ_a_match_has_both_its_dates_and_a_faulty_deal_is_stepped_over(page, matches):
    records = list(read_records(matches))[:3]
    for day, record in enumerate(records, 1):
        record |= {"agents": ["x" * 90 + "a", "x" * 90 + "b", "c"], "played_at": f"2020-01-0{day}T12:00:00+00:00"}
    records[1]["moves"] = records[1]["moves"][::-1]
    matches.write_text("".join(json.dumps(record) + "\n" for record in records))
    open_file(page, matches)
    expect(page.locator("#agent option")).to_have_count(4)
    expect(page.locator("#deals .about").first).to_contain_text(re.compile(r"Jan 1, 2020 to Jan 3, 2020"))
    page.locator("#deals .deal").first.click()
    page.click("#deal-after")
    expect(page.locator("#whereabouts")).to_contain_text("Line 3")


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # Playwright holds up no request in Firefox
def test_an_upload_goes_on_after_a_reload(page, matches):
    page.click("#lobby-records")
    page.route("**/api/files/*", lambda route: None if route.request.method == "POST" else route.continue_())
    with page.expect_request(lambda request: request.method == "POST" and "/files/" in request.url):
        page.set_input_files("#file", matches)
    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    expect(page.locator("#library-note")).to_have_text("72 deals")


def test_your_own_deal_names_the_difficulty(page, site):
    site.play(site.sit(opponents=["Expert"]))
    site.file.write_text(site.file.read_text().replace("pretrained-v5", "pretrained-v4"))
    page.click("#lobby-records")
    page.locator("#deals .deal").click()
    expect(page.locator("#seats .label").last).to_have_text("Expert")


def test_every_quick_press_of_undo_counts(page, site):
    join(page, site.play(first := site.sit(), 3))
    page.evaluate("[1, 2, 3].forEach((detail) => undo.dispatchEvent(new MouseEvent('click', { detail })))")
    expect(page.locator("#hand .card")).to_have_count(len(first["frames"][-1]["hands"][0]))


def test_a_game_that_is_discarded_elsewhere_stays_gone(page, site):
    join(page, state := site.play(site.sit(), 1))
    Site(file=site.file).client.delete(f"/api/tables/{state['id']}")
    page.locator("#place [data-lit]").first.click()
    expect(page.locator("#lobby-fault")).to_contain_text("discarded")
    assert site.unfinished()["games"] == []


def test_a_caution_is_worded_for_a_player_and_usual_house_rules_need_none(page, site):
    assert site.sit(opponents=["Expert"], rules={"card_penalty": 3})["cautions"] == []
    join(page, site.sit(opponents=["Expert"], rules={"card_penalty": 9}))
    expect(page.locator("#cautions")).to_have_text(
        "Expert has not practised at a table like this one, and may play worse."
    )


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # nor has it a touch screen there
def test_a_first_tap_on_a_stall_only_explains(visit, site):
    with visit(has_touch=True, is_mobile=True, viewport=PHONES[0]) as page:
        join(page, state := site.sit())
        box = page.locator(".stall[data-fruit=D]").bounding_box()
        tap(page, box["x"] + 20, box["y"] + 40)
        expect(page.locator("#prompt")).to_contain_text("Marker to durian? Tap the stall again")
        assert site.get(state).json["turn"] == 0
        tap(page, box["x"] + 20, box["y"] + 40)
        expect(page.locator("#stage")).to_contain_text("Durian is trump")


@pytest.mark.parametrize("size", PHONES, ids=["upright", "on its side"])
def test_on_a_phone_the_lobbys_fault_and_the_sheets_totals_are_in_view(page, site, size):
    page.set_viewport_size(size)
    page.evaluate("location.hash = 'f'.repeat(32)")
    expect(page.locator("#lobby-fault")).to_be_in_viewport(ratio=1)
    finish(page, site, players=5, match=True)
    page.click("#score")
    expect(page.locator("#sheet .total").last).to_be_in_viewport(ratio=0.95)
    expect(page.locator("#sheet-buttons .primary")).to_be_in_viewport(ratio=0.95)


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_close_stays_close_when_the_deal_ends_behind_the_sheet(visit, site):
    twin = Site(seed=3)
    count = len([one for one in twin.play(twin.sit())["log"] if one and one[0].startswith("You ")])
    with visit(pace=350) as page:
        join(page, site.play(site.sit(), count - 2))
        while not page.locator("#actions >> text=Next deal").count():
            page.locator("#hand [data-lit]").first.click()
            page.click("#score")
            settle(page)
            expect(page.locator("#sheet-buttons > *")).to_have_text(["Close"])
            page.click("#sheet-buttons >> text=Close")
