import re

import numpy as np
import pytest

from helpers import GOLDEN
from tindahan_env import Batch, batch_from_records, move_name, read_records
from tindahan_env.agents.search.table import Table
from tindahan_env.agents.search.trials import Trial
from tindahan_env.core.rows import deals_of
from tindahan_env.eval import evaluate, review
from tindahan_env.eval.analysis.move_costs import SeatReview
from tindahan_env.eval.reports.review_text import mistake_of
from tindahan_env.formats.records import parse_record


@pytest.fixture(scope="module", params=["tindahan", "bastos"])
def reviewed(request, tmp_path_factory):
    """A deal of random moves, and the review of one seat."""
    path = tmp_path_factory.mktemp("records") / "deals.jsonl"
    evaluate("random", "random", request.param, 3, deals=2, record=path)
    record = next(read_records(path)) | {"agents": ["<script>", "b", "c"]}
    return record, review([record], seat=0, worlds=64)


def test_each_choice_of_the_seat_is_judged_and_bad_ones_are_marked(reviewed):
    record, result = reviewed
    steps = batch_from_records([record] * len(record["moves"]), upto=np.arange(len(record["moves"])))
    entries = result.to_dict()["deals"][0]["moves"]
    choices = np.flatnonzero((steps.to_move == 0) & (steps.action_mask().sum(axis=1) > 1))
    assert [(entry["index"], entry["move"]) for entry in entries] == [(k, record["moves"][k]) for k in choices]
    for entry in entries:
        legal = [move_name(move, record["game"]) for move in np.flatnonzero(steps.action_mask()[entry["index"]])]
        assert entry["best"] in legal
        assert (entry["cost"] > 0) == (entry["best"] != entry["move"])
    assert result.marked
    assert result.marked[0]["cost"] == max(entry["cost"] for entry in entries if entry["marked"])


def test_the_text_and_the_page_show_the_better_move(reviewed):
    _, result = reviewed
    page, words = result.to_html(), "chose {move}; {best} is better by {cost:.1f}".format(**result.marked[0])
    assert words in str(result)
    assert words in page
    assert result.marked[0]["why"].startswith("Compared with")
    assert result.marked[0]["why"] in str(result)
    assert result.marked[0]["why"] in page
    assert "&lt;script&gt;" in page
    assert not any(outside in page for outside in ("<script", "http", "src="))


def test_the_page_has_a_move_of_every_seat_in_trick_1_and_the_face_down_cards_apart(reviewed):
    record, result = reviewed
    rows = dict(re.findall(r"<tr><td>(face down|trick \d+)</td><td>(.*?)</td>", result.to_html(), re.DOTALL))
    laid = 3 if record["game"] == "bastos" else 0
    assert re.findall(r'class="move[^>]*>([^<]+)', rows.get("face down", "")) == record["moves"][:laid]
    assert re.findall(r'class="move[^>]*>([^<]+)', rows["trick 1"])[:3] == record["moves"][laid : laid + 3]


def test_cards_that_the_seat_had_not_seen_change_nothing():
    """Two deals that differ only in what seat 0 never sees before its last choice: the others' leftover cards."""
    fitting = [one for one in GOLDEN if one["game"] == "tindahan" and swapped(one) and not one["rules"]]
    record = min(fitting, key=lambda one: len(one["moves"]))
    first, second = (review([one], seat=0, worlds=4).to_dict()["deals"] for one in (record, swapped(record)))
    assert swapped(record)["hands"] != record["hands"]
    assert any(entry["cost"] for entry in first[0]["moves"])
    assert first == second


def swapped(record):
    left = [[card for card in hand if card not in record["moves"]] for hand in record["hands"]]
    for one in left[1]:
        for other in (card for card in left[2] if card[0] == one[0]):
            swap = {one: other, other: one}
            return record | {"hands": [[swap.get(card, card) for card in hand] for hand in record["hands"]]}
    return {}


class NoisyTable(Table):
    """Every move is worth 0, but for the first card, which loses `loss`. Its own move is the last card."""

    def __init__(self, seen, loss):
        self.seen, self.loss, self.rng = seen, loss, np.random.default_rng(0)

    def logits(self):
        return self.seen.masks() * (np.arange(56) < 50) * np.arange(56)

    def trials(self, purpose, tried, counts, foresight=None, to_end=True):
        for row in np.flatnonzero(tried.any(axis=1)):
            margins = self.rng.normal(0, 3, (tried.shape[1], np.broadcast_to(counts, len(tried))[row]))
            margins[self.seen.masks()[row].argmax()] -= self.loss
            margins = margins[tried[row]]
            yield (
                row,
                Trial(np.flatnonzero(tried[row]), margins, margins, margins[:, :, None] * [1, 0, 0, 0], 0 * margins),
            )


@pytest.mark.parametrize("is_quick", [False, True])
@pytest.mark.parametrize(("loss", "least", "most"), [(0, 0, 0.02), (3, 0.93, 1)])
def test_noise_is_not_marked_and_a_real_cost_is_not_inflated(is_quick, loss, least, most):
    seen = deals_of(Batch(size=400).view())
    found = SeatReview(table := NoisyTable(seen, loss), seen.all_rows, seen.masks().argmax(axis=1))
    found.measure_losses()
    found.quickly(64) if is_quick else found.thoroughly(table, 64)
    assert least <= np.mean([entry["marked"] for entry in found.entries]) <= most
    assert np.mean([entry["cost"] for entry in found.entries]) == pytest.approx(loss, abs=0.3)
    assert np.mean([entry["lost"] for entry in found.entries]) == pytest.approx(loss, abs=0.12)


@pytest.mark.parametrize(
    ("records", "settings", "message"),
    [
        ([], {}, "no record"),
        (7, {}, "takes the path"),
        (GOLDEN[:1], {"line": 2}, "no record on line 2"),
        (GOLDEN[:1], {"seat": 5}, "seat must be"),
        ([GOLDEN[0], GOLDEN[0] | {"moves": ["B1", "B1"]}], {}, "Record 2, move"),
    ],
)
def test_bad_input_is_refused(records, settings, message):
    with pytest.raises(ValueError, match=message):
        review(records, **settings)


def test_one_line_is_judged_whatever_follows_it():
    found = review([GOLDEN[0], {"game": "cut off"}], line=1, seat=0, worlds=2)
    assert [deal["line"] for deal in found.to_dict()["deals"]] == [1]


@pytest.mark.parametrize(("marker", "trump"), [("D", "durian"), ("R", "none")])
def test_a_mistake_names_no_trump_while_the_marker_is_on_a_fruit_that_is_not_in_play(tmp_path, marker, trump):
    evaluate("random", "random", deals=2, rules={"all_stalls": True}, record=tmp_path / "deals.jsonl")
    record = parse_record(next(read_records(tmp_path / "deals.jsonl")) | {"trump": marker})
    assert mistake_of(dict.fromkeys(("index", "seat", "move", "best", "cost", "error"), 0), record).trump == trump


def test_a_deal_loses_the_same_alone_among_others_and_with_any_worlds():
    records = [one for one in GOLDEN if (one["game"], one["players"], one["rules"]) == ("tindahan", 3, {})][:2]
    reviews = review(records[0], seat=0, worlds=2), review(records[0], seat=0, worlds=8), review(records, seat=0)
    losses = [[move["lost"] for move in one.to_dict()["deals"][0]["moves"]] for one in reviews]
    assert any(losses[0])
    assert losses[0] == losses[1] == losses[2]
