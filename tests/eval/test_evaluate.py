import hashlib
import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from helpers import DATA, ROOT, program, without_timing
from tindahan_env import Batch, agents, batch_from_records, read_records
from tindahan_env.agents.names import split_label
from tindahan_env.agents.protocols import is_slow
from tindahan_env.eval import compare, evaluate


@pytest.mark.parametrize("match", [False, True])
def test_an_agent_against_itself_comes_out_at_exactly_zero(table, match):
    result = evaluate("random", "random", **table, deals=30, match=match)
    assert (result.margin, result.ci95, result.margins.tolist()) == (0, (0, 0), [0] * 30)
    assert result.win_rate == pytest.approx(1 / table["num_players"])


def test_the_same_seed_gives_the_same_numbers_and_another_does_not(game):
    first, again, other = (evaluate("greedy", "random", game, deals=50, seed=seed) for seed in (4, 4, 5))
    assert without_timing(first.to_dict()) == without_timing(again.to_dict())
    assert first.margin != other.margin


@pytest.mark.parametrize("match", [False, True])
def test_the_figures_follow_from_the_records(tmp_path, game, match):
    result = evaluate("greedy", "random", game, 3, deals=20, seed=2, match=match, record=tmp_path / "deals.jsonl")
    records = list(read_records(tmp_path / "deals.jsonl"))
    episodes = records[:: 3 if match else 1]
    assert [record["agents"].index("greedy") for record in episodes] == [0, 1, 2] * 20
    assert (batch_from_records(episodes, upto=0).hands() == Batch(game, 3, 20, seed=2).hands().repeat(3, axis=0)).all()
    scores = np.array([record["scores"] for record in records]).reshape(20, 3, -1, 3).sum(axis=2)
    own = scores.diagonal(axis1=1, axis2=2)
    margins = (own - (scores.sum(axis=2) - own) / 2).mean(axis=1)
    best = scores.max(axis=2)
    assert result.margins == pytest.approx(margins)
    assert result.ci95 == pytest.approx(
        margins.mean() + np.array([-1, 1]) * 2.093 * margins.std(ddof=1) / 20**0.5, 1e-3
    )
    assert result.win_rate == pytest.approx(((own == best) / (scores == best[..., None]).sum(axis=2)).mean())
    assert sum(part["margin"] for part in result.to_dict()["parts"].values()) == pytest.approx(result.margin)


def test_the_breakdown_shows_what_an_agent_gave_up():
    bot = agents.load("greedy")
    parts = evaluate(agents.restrict(bot, np.arange(56) != 55), bot, deals=100).to_dict()["parts"]
    assert list(parts) == ["tricks", "stalls", "cards left", "bonus"]
    assert parts["stalls"]["ci95"][1] < 0 < parts["cards left"]["ci95"][0]


def test_a_result_holds_what_it_takes_to_repeat_it():
    model = DATA / "v1" / "run"
    result = evaluate(model, "heuristic", deals=4, seed=8).to_dict()
    digest = hashlib.sha256((model / "model.safetensors").read_bytes()).hexdigest()
    assert [(agent["name"], agent["sha256"]) for agent in result["agents"]] == [
        (str(model), {"model.safetensors": digest}),
        ("heuristic-v1", {}),
    ]
    assert (result["seed"], result["rules"], result["version"]) == (8, {}, 1)
    assert min(result["seconds_per_move"].values()) > 0


@pytest.mark.slow
def test_workers_give_the_same_numbers_and_records(tmp_path):
    live = agents.from_policy(lambda observations, masks: print("noise") or masks.argmax(axis=1))
    for pair in [(live, program("fair")), ("pretrained:level=3", f"{ROOT}/examples/rule_bot.py:RuleBot")]:
        one, two = (evaluate(*pair, deals=24, workers=count, record=tmp_path / str(count)) for count in (1, 2))
        assert without_timing(one.to_dict()) == without_timing(two.to_dict())
        assert (tmp_path / "1").read_text() == (tmp_path / "2").read_text()


def raises(observations, masks):
    return 1 / 0


@pytest.mark.parametrize(
    ("policy", "message", "workers"),
    [
        (raises, "raised ZeroDivisionError", 1),
        (lambda observations, masks: sys.exit(), "raised SystemExit", 1),
        (lambda *_: agents.playout(Batch(size=99), agents.from_policy(raises)), "raised BotFault", 1),
        (lambda observations, masks: masks.argmin(axis=1), "chose an illegal move", 2),
        (lambda observations, masks: [0], "gave a bad answer: its actions must have shape", 1),
    ],
)
def test_a_fault_stops_the_run_and_keeps_an_older_record_file(tmp_path, policy, message, workers):
    evaluate("greedy", "random", deals=2, record=tmp_path / "deals.jsonl")
    older = (tmp_path / "deals.jsonl").read_text()
    with pytest.raises(ValueError, match=f"(?s){message}.*The position"):
        evaluate(agents.from_policy(policy), "random", deals=8, workers=workers, record=tmp_path / "deals.jsonl")
    assert [path.read_text() for path in tmp_path.iterdir()] == [older]


@pytest.mark.parametrize("match", [False, True])
def test_compare_reaches_each_verdict(game, match):
    terms = {"game": game, "match": match, "min_deals": 60}
    assert compare("greedy", "random", **terms).verdict == "better"
    assert compare("random", "greedy", against="random", **terms).verdict == "not better"
    alike = compare("greedy", "greedy", against="random", **terms)
    assert (alike.verdict, alike.margin, alike.deals) == ("not better", 0, 500)
    unclear = compare(agents.load("random", seed=1), "random", **terms, max_deals=70)
    assert (unclear.verdict, unclear.deals) == ("undecided", 70)


@pytest.mark.parametrize(("by", "deals"), [("margin", 750), ("win", 400)])
def test_the_gate_passes_an_unchanged_or_better_bot_and_stops_a_worse_one(by, deals):
    unchanged = compare("greedy", "greedy", no_worse=True, by=by)
    assert (unchanged.verdict, unchanged.deals) == ("no worse", deals)
    assert compare("heuristic", "greedy", no_worse=True, by=by).verdict == "no worse"
    assert compare("greedy", "heuristic", no_worse=True, by=by).verdict == "worse"


def test_by_win_tests_the_wins_and_not_the_points():
    test = {"min_deals": 50, "max_deals": 50}
    found = compare("heuristic", "greedy", by="win", min_margin=0.9, **test).to_dict()
    assert (found["verdict"], compare("heuristic", "greedy", min_margin=0.9, **test).verdict) == (
        "not better",
        "better",
    )
    assert found["win_gain"] == pytest.approx(found["new"]["win_rate"] - found["old"]["win_rate"])


@pytest.mark.parametrize("match", [False, True])
def test_the_style_follows_from_the_records(tmp_path, game, match):
    result = evaluate("heuristic", "random", game, deals=40, match=match, record=tmp_path / "r")
    records, counted = list(read_records(tmp_path / "r")), Counter()
    ends = batch_from_records(
        [{k: v for k, v in one.items() if k not in ("totals", "deal", "match")} for one in records]
    ).view()
    for row, record in enumerate(records):
        seat = record["agents"].index("heuristic")
        own = Counter(
            move.partition(":")[0] for move, by in zip(record["moves"], ends.movers[row], strict=False) if by == seat
        )
        counted += own + Counter(abstentions=int(not own["seller"] and not ends.tricks[row, seat]))
    names = {"tindahan": ["seller", "trump", "abstentions"], "bastos": ["declare", "raise", "lower"]}[game]
    style = result.to_dict()["style"]["heuristic"]
    assert list(style.values()) == pytest.approx([counted[name] / len(records) for name in names])
    assert all(style.values())


@pytest.mark.parametrize("match", [False, True])
def test_records_of_an_agent_against_itself_say_how_to_get_distinct_deals(tmp_path, match):
    result = evaluate("random", "random", deals=3, match=match, record=tmp_path / "r")
    assert "4 copies of each deal. Those in which random has seat 0" in result.to_dict()["notes"][0]
    records = list(read_records(tmp_path / "r"))
    distinct = [tuple(record["moves"]) for record in records if record["agents"][0] == "random"]
    assert Counter(tuple(record["moves"]) for record in records) == dict.fromkeys(distinct, 4)
    assert len(distinct) == len(records) / 4


def test_compare_seats_both_bots_alike_against_the_field():
    result = compare("heuristic", "greedy", "random", min_deals=100, max_deals=100)
    new, old = (evaluate(bot, "random", deals=100).margin for bot in ("heuristic", "greedy"))
    assert result.margin == pytest.approx(new - old)


@pytest.mark.parametrize(
    ("text", "label", "name"),
    [
        ("greedy", None, "greedy"),
        ("mc=montecarlo:worlds=8", "mc", "montecarlo:worlds=8"),
        ("montecarlo:worlds=8", None, "montecarlo:worlds=8"),
        ("exec:bot --depth=3", None, "exec:bot --depth=3"),
        ("v2=exec:bot --as=random", "v2", "exec:bot --as=random"),
        ("=1+1=greedy", "=1+1", "greedy"),
        ("</b>=greedy", "</b>", "greedy"),
        (
            f"mine={ROOT}/examples/rule_bot.py:RuleBot:seller_bonus=1",
            "mine",
            f"{ROOT}/examples/rule_bot.py:RuleBot:seller_bonus=1",
        ),
        ("missing.py:Bot:depth=3", None, "missing.py:Bot:depth=3"),
        ("mine=clever", "mine", "clever"),
        ("runs/lr=0.1", None, "runs/lr=0.1"),
    ],
)
def test_labels(text, label, name):
    assert split_label(text) == (label, name)


SEEDED = """
import numpy as np
class Bot:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
    def act(self, view):
        return (view.action_mask() * (1 + self.rng.random((len(view), 56)))).argmax(axis=1)
"""


def test_a_class_with_a_generator_of_its_own_repeats_with_any_workers(tmp_path):
    (tmp_path / "bot.py").write_text(SEEDED)
    one, two = (evaluate(f"{tmp_path}/bot.py:Bot", "greedy", deals=16, workers=count) for count in (1, 2))
    assert (one.margins == two.margins).all()


def test_editing_a_bot_in_mid_run_changes_neither_the_run_nor_its_hash(tmp_path):
    file = tmp_path / "bot.py"
    file.write_text(SEEDED)
    result = evaluate(f"{file}:Bot", "greedy", deals=4, progress=lambda *_: file.write_text("def ("))
    assert result.to_dict()["agents"][0]["sha256"] == {"bot.py": hashlib.sha256(SEEDED.encode()).hexdigest()}


def test_a_record_is_written_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "deals.jsonl")
    evaluate("random", "random", deals=2, record=tmp_path / "link")
    assert ((tmp_path / "link").is_symlink(), len(list(read_records(tmp_path / "deals.jsonl")))) == (True, 8)


def test_no_wins_in_a_few_deals_is_not_proof_of_none():
    result = evaluate("random", "heuristic", deals=5).to_dict()
    assert result["win_rate_ci95"] == pytest.approx([0, 0.522], abs=1e-3)


class Counting:
    def __init__(self, inner):
        self.inner, self.rows = agents.load(inner), []
        self.is_slow = is_slow(self.inner)

    def act(self, view):
        self.rows.append(len(view))
        return self.inner.act(view)


@pytest.mark.parametrize(
    ("inner", "opponent", "rows"),
    [
        ("greedy", "random", 32),
        (DATA / "v1" / "run", f"{ROOT}/examples/rule_bot.py:RuleBot", 32),
        ("pretrained", SimpleNamespace(act=agents.load("random").act), 2),
        ("greedy", f"{ROOT}/examples/simple_bot.py:choose", 2),
        ("montecarlo:worlds=1", "random", 8),  # it waits until it is to move at all four tables of a deal
    ],
)
def test_batches_are_large_unless_an_agent_may_be_slow(inner, opponent, rows):
    evaluate(agent := Counting(inner), opponent, deals=32)
    assert agent.rows[0] == rows


def test_compare_counts_and_records_only_the_deals_up_to_its_verdict(tmp_path):
    result = compare(new := Counting("greedy"), "random", min_deals=50, record=tmp_path / "deals.jsonl")
    assert result.deals < new.rows[0] == 200
    assert [record["deal"] for record in read_records(tmp_path / "deals.jsonl")] == [*np.repeat(range(result.deals), 8)]
