"""The library, the viewer, a second try and the error rate."""

import json

import pytest
from playwright.sync_api import expect

from helpers import GOLDEN
from tindahan_env import read_records
from tindahan_env.eval import evaluate
from visits import moves, numbers, retype, settle

MARKUP = '<img src="x" onerror="document.title=1"><b id="planted">'


def open_file(page, file):
    page.click("#lobby-records")
    settle(page, "library")
    page.set_input_files("#file", file)
    expect(page.locator("#library-title")).to_have_text(file.name)
    expect(page.locator("#sorting")).to_be_visible()


def expect_hand(page, hand):
    expect(page.locator(", ".join(f"#hand [data-move={card}]" for card in hand))).to_have_count(len(hand))


def test_records_opens_on_the_persons_deals_and_a_reload_or_back_keeps_the_review(page, site, harsh_review):
    match = site.play(site.sit(players=3, match=True))
    site.play(site.post(match, "next").json)
    site.play(site.sit(game="bastos", seat=2))
    records = list(read_records(site.file))
    page.click("#lobby-records")
    rows = page.locator("#deals li")
    expect(rows).to_contain_text(["Bastos", "2 of 3 deals · Tindahan match"])
    expect(rows.first).to_contain_text(records[2]["played_at"][:4])
    assert numbers(rows.first.locator(".scores > *")) == records[2]["scores"]
    rows.last.get_by_text("Deal 2").click()
    expect_hand(page, records[1]["hands"][0])
    expect(page.locator("#stage")).to_contain_text("Deal 2 of 3")
    page.click("text=Review your moves")
    expect(page.locator("#verdicts")).to_contain_text("your chance of winning the match went from")
    page.locator(".verdict").nth(2).click()
    before = page.locator("#board").inner_text()
    page.reload()
    expect(page.locator(".verdict[aria-current=true]")).to_be_visible()
    assert page.locator("#board").inner_text() == before
    page.click("#deal-before")
    expect_hand(page, records[0]["hands"][0])
    expect(page.locator(".verdict")).to_have_count(0)
    page.go_back()
    expect(page.locator(".verdict[aria-current=true]")).to_be_visible()
    assert page.locator("#board").inner_text() == before


def test_an_agent_is_followed_from_its_worst_deal_on_and_the_last_page_of_a_large_file_is_reached(page, tmp_path):
    evaluate("greedy", "random", deals=600, record=(file := tmp_path / "deals.jsonl"))
    records = list(read_records(file))
    assert file.stat().st_size > 1_200_000
    open_file(page, file)
    retype(page.locator("#page"), 120)
    page.press("#page", "Enter")
    page.click('[data-line="2400"]')
    expect_hand(page, records[-1]["hands"][0])
    page.go_back()
    expect(page.locator("#page")).to_have_value("120")

    def margin(record):
        return 4 * record["scores"][record["agents"].index("greedy")] - sum(record["scores"])

    worst = sorted(records, key=margin)[:3]
    page.select_option("#agent", "greedy")
    page.select_option("#order", "worst")
    expect(page.locator(".margin").first).to_contain_text(f"\N{MINUS SIGN}{-margin(worst[0]) / 3:.1f}")
    page.locator(".deal").first.click()
    for record in worst:
        expect_hand(page, record["hands"][seat := record["agents"].index("greedy")])
        expect(page.locator("#viewpoint")).to_have_value(str(seat))
        page.click("#deal-after")
    assert len({record["agents"].index("greedy") for record in worst}) > 1


def test_a_files_text_stays_text_and_a_failed_load_puts_no_review_on_other_cards(page, tmp_path, harsh_review):
    first, last = GOLDEN[0], GOLDEN[-1]
    lines = [first | {"agents": [MARKUP] * first["players"], "deal": MARKUP}, first | {"moves": [MARKUP]}, last]
    (file := tmp_path / "deals.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    open_file(page, file)
    expect(page.locator("#deals")).to_contain_text(MARKUP)
    page.click('[data-line="1"]')
    expect(page.locator(".label").first).to_have_text(MARKUP)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#log p")).to_have_count(1)
    page.click("#leave-viewer")
    page.click('[data-line="2"]')
    expect(page.locator("#notice")).to_contain_text(f"Line 2: move 1: '{MARKUP[:30]}")
    page.click('[data-line="1"]')
    assert page.locator("img, #planted").count() == 0
    page.click("#verdicts button")
    expect(page.locator(".verdict").first).to_contain_text(first["moves"][0][1:])
    page.click("#to-start")
    expect_hand(page, first["hands"][0])

    page.click("#leave-viewer")
    page.route("**/frames", lambda route: route.abort(), times=1)
    page.click('[data-line="3"]')
    expect(page.locator("#notice")).to_contain_text("does not answer")
    assert page.locator(".verdict, #verdicts button, #hand .card").count() == 0
    page.reload()
    expect(page.locator("#title")).to_have_text(last["game"].title())
    page.click("#to-end")
    assert numbers(page.locator(".points")) == last["scores"]


def test_stepping_through_a_review_shows_the_end_of_every_trick(page, tmp_path, harsh_review):
    (file := tmp_path / "deal.jsonl").write_text(json.dumps(GOLDEN[1]))
    open_file(page, file)
    page.click(".deal")
    page.click("#verdicts button")
    page.locator(".verdict").first.wait_for()
    page.click("#to-start")
    prompts = page.evaluate("""() => Array.from({length: Number(moment.max)}, () => {
        document.getElementById("on-one").click();
        return document.getElementById("prompt").textContent;
    })""")
    endings = page.locator("#log .outcome").all_inner_texts()
    assert any(ending.startswith("Cebu") for ending in endings[:-1]), "the reviewed seat wins one, and leads next"
    assert [ending for ending in endings if not any(ending in prompt for prompt in prompts)] == []


def test_try_again_puts_the_person_back_before_each_costly_move(page, site, harsh_review):
    state = site.sit(seat=1)
    hands = []
    while state["legal"]:
        hands.append(state["frames"][-1]["hands"][1])
        state = site.play(state, 1)
    saved = site.file.read_bytes()
    page.evaluate("id => location.hash = id", state["id"])
    page.click("#actions >> text=Try again")
    for place in range(2):
        expect(page.locator("#guide h2")).to_contain_text(f"costly move {place + 1} of {len(hands)}")
        settle(page)
        assert moves(page, "#hand .card") == hands[place]
        assert page.locator(".held .card:not(.down), .tag").count() == 0
        page.locator("#place [data-lit]").first.click()
        expect(page.locator("#guide")).to_contain_text("Reason")
        page.click("#guide >> text=Next move")
    page.click("#guide >> text=Done")
    expect(page.locator(".verdict").first).to_contain_text("Reason 1.")
    assert site.file.read_bytes() == saved


@pytest.mark.slow
def test_a_hint_in_a_match_gives_the_chance_of_winning_and_the_error_rate_leaves_it_out(page, site):
    for _ in range(2):
        site.play(site.sit(players=3))
    page.evaluate("id => location.hash = id", (state := site.sit(players=3, match=True))["id"])
    page.click("#hint")
    expect(page.locator("#advice thead")).to_contain_text("Wins the match")
    expect(page.locator(".tag[data-kind=best]")).to_contain_text("%")
    site.play(state)
    page.click("#open-records")
    page.click("#open-error-rate")
    settle(page, "error-rate")
    expect(page.locator(".headline")).to_contain_text("over 3 deals")
    expect(page.locator("#error-rate-note")).to_contain_text("1 decision made with a hint")
    expect(page.locator(".chart")).to_contain_text("Beginner")
    assert (page.locator(".chart circle").count(), page.locator(".chart .level").count()) == (3, 5)
    assert {"Lead", "Marker"} < set(page.locator("#error-rate tbody th").all_inner_texts())
