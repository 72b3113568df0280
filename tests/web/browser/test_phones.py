"""The table on small screens, held either way."""

import pytest
from playwright.sync_api import expect

from visits import join, moves, settle, tap

UPRIGHT = [(320, 568), (360, 640), (390, 720), (430, 932)]
ON_ITS_SIDE = [(568, 320), (667, 375), (932, 430)]
TABLES = [{"game": "tindahan", "players": 5}, {"game": "bastos", "players": 3}]  # the most seats, and the most cards

# Whichever card has the focus, the corners and the middle of every rank must belong to the rank's own card.
COVERED_RANKS = """cards => cards.flatMap(focused => {
    focused.focus({preventScroll: true});
    return cards.filter(card => {
        const box = card.querySelector(".index b").getBoundingClientRect();
        const points = [[0.1, 0.3], [0.9, 0.3], [0.5, 0.5], [0.1, 0.9], [0.9, 0.9]];
        const at = ([x, y]) => document.elementFromPoint(box.x + x * box.width, box.y + y * box.height);
        return points.some(point => !card.contains(at(point)));
    }).map(card => card.dataset.move);
})"""
SMALL_TEXT = """() => [...document.body.querySelectorAll("*")].filter(element =>
    element.checkVisibility() && [...element.childNodes].some(node => node.nodeType === 3 && node.data.trim())
    && parseFloat(getComputedStyle(element).fontSize) < 11).map(element => element.outerHTML)"""
OUT_OF_VIEW = """pieces => pieces.filter(piece => {
    const box = piece.getBoundingClientRect();
    return !box.width || box.left < 0 || box.right > innerWidth + 1 || box.top < 0 || box.bottom > innerHeight + 1;
}).map(piece => piece.outerHTML.slice(0, 60))"""
OVERLAPS = """labels => labels.flatMap((one, place) => labels.slice(0, place).filter(other => {
    const [a, b] = [one, other].map(label => label.getBoundingClientRect());
    return Math.min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top) > 2;
}).map(other => [one.textContent, other.textContent]))"""


def resize(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))


def check_the_text_and_the_width(page):
    assert page.evaluate(SMALL_TEXT) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("choices", TABLES, ids=lambda choices: choices["game"])
def test_every_rank_is_uncovered_and_the_market_hand_and_trick_number_are_in_view(page, site, choices):
    fresh = site.sit(**choices, match=True)
    for state in (fresh, site.play(site.sit(**choices, seat=2, match=True), 4)):
        join(page, state)
        for size in [*UPRIGHT, *ON_ITS_SIDE, (1280, 720)]:
            resize(page, size)
            page.evaluate("scrollTo(0, 0)")
            assert page.eval_on_selector_all("#place [data-move], .stall, .plate, .spot", OUT_OF_VIEW) == [], size
            assert page.eval_on_selector_all("#hand .card", COVERED_RANKS) == [], size
            assert page.eval_on_selector_all(".star b, .price, .facts, .spot > .card", OVERLAPS) == [], size
            check_the_text_and_the_width(page)
            page.evaluate("scrollTo(0, 9999)")
            assert page.eval_on_selector_all("#stage", OUT_OF_VIEW) == [], size
    expect(page.locator("#stage")).to_contain_text(f"Deal 1 of {choices['players']} · Trick")


@pytest.mark.slow
@pytest.mark.parametrize("size", UPRIGHT, ids=lambda size: size[0])
def test_a_tap_on_a_cards_rank_plays_that_card(visit, site, size):
    with visit(has_touch=True) as page:
        resize(page, size)
        join(page, state := site.sit(**TABLES[1]))
        hand = moves(page, "#hand .card")
        for place, card in enumerate(hand):
            page.locator("#hand .card").nth(place - 1).evaluate("card => card.focus({preventScroll: true})")
            box = page.locator(f"#hand [data-move={card}] .index b").bounding_box()
            tap(page, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            expect(page.locator("#hand .card")).to_have_count(len(hand) - 1)
            settle(page)
            assert site.get(state).json["frames"][-1]["laid"][0] == card
            page.keyboard.press("u")
            expect(page.locator("#hand .card")).to_have_count(len(hand))


def test_a_reviews_progress_and_position_come_into_view_and_no_screen_has_small_text(page, site, harsh_review):
    resize(page, UPRIGHT[0])
    expect(page.locator("#lobby")).to_be_visible()
    check_the_text_and_the_width(page)
    page.evaluate("id => location.hash = id", site.play(site.sit(**TABLES[0]))["id"])
    page.click("#score")
    check_the_text_and_the_width(page)
    held = []
    page.route("**/review", lambda route: held.append(route))
    page.click("#sheet >> text=Review")
    expect(page.locator("#verdicts .waiting")).to_be_in_viewport(ratio=0.9)
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    for _ in range(2):
        expect(page.locator("#prompt")).to_contain_text("You chose")
        assert page.eval_on_selector_all("#prompt, #hand .card, #on-one, #stage", OUT_OF_VIEW) == []
        page.locator(".verdict").nth(4).click()
    page.check("#face-up")
    expect(page.locator(".held .down")).to_have_count(0)
    check_the_text_and_the_width(page)
    page.click("#open-records")
    settle(page, "library")
    check_the_text_and_the_width(page)
