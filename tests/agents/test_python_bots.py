"""Bots that users write in Python: `choose`, their neighbouring modules, and their own processes."""

import json
import sys
from contextlib import closing

import pytest

from helpers import ROOT, in_every_phase, program, without_timing
from tindahan_env import Batch, agents, move_name, view_from_positions
from tindahan_env.agents.entrants import Entrant
from tindahan_env.agents.external.child_process import Clocks
from tindahan_env.agents.external.faults import BotFault
from tindahan_env.agents.external.hosted import ROWS_ON_CREDIT
from tindahan_env.eval import evaluate, tournament

BOTS = """
import os, random, time

def choose(position, shift=0):
    return position["legal"][(position["seed"] + shift) % len(position["legal"])]

class Method:
    def choose(self, position):
        return {"id": position["id"], "move": choose(position).lower()}

def factory():
    return Method()

class Seeded:
    def __init__(self, seed):
        self.rng = random.Random(seed)
    def choose(self, position):
        print("thinking"), os.write(1, b"aloud\\n")
        return 1 / 0 if position["seed"] % 300 == 0 else self.rng.choice(position["legal"])

def unruly(position, trap):
    if position["id"] == 2:
        os._exit(3) if trap == "exit" else time.sleep(600)
    return choose(position)

class Batched:
    def __init__(self, trap):
        self.trap = trap
    def act(self, view):
        while self.trap in view.keys:
            pass
        return view.action_mask().argmax(axis=1)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "bots.py").write_text(BOTS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_choose_is_given_what_a_program_is_sent(folder, game):
    view, given = in_every_phase({"game": game}, size=30, match=True).view(), []
    with closing(agents.load(program("log", folder / "log"))) as outside:
        moves = outside.act(view)
    agents.restrict(lambda position: given.append(position) or position["legal"][0], view.action_mask()).act(view)
    assert given == view.positions() == [json.loads(line) for line in (folder / "log").read_text().splitlines()]
    for name in ("choose", "Method", "factory"):
        assert (agents.load(f"bots.py:{name}").act(view) == moves).all()
    assert (agents.load("bots.py:choose:shift=1").act(view) != moves).any()


def test_the_example_beats_random_in_both_games(game):
    assert evaluate(f"{ROOT}/examples/simple_bot.py:choose", "random", game, deals=150).ci95[0] > 0


@pytest.mark.parametrize(
    ("answer", "message"),
    [(lambda: 1 / 0, "raised ZeroDivisionError"), (lambda: None, "None is not a move"), (lambda: "seller", "illegal")],
)
def test_a_fault_of_choose_names_its_own_position(answer, message):
    view = Batch(size=5).view()
    with pytest.raises(BotFault, match=message) as caught:
        Entrant(lambda position: answer() if position["id"] == 3 else position["legal"][0]).load(0).act(view)
    assert caught.value.position["seed"] == view.keys[3]


def test_a_function_of_two_arguments_is_pointed_to_from_policy():
    with pytest.raises(ValueError, match="from_policy"):
        evaluate(lambda observations, masks: 0, "random")


def test_a_view_of_one_row_prints_as_its_table(game):
    view = Batch(game, size=2).view()
    hand = " ".join(move_name(card, game) for card in view.hand[1].nonzero()[0])
    assert f"> player_0  {hand}\n  player_1  ? ?" in str(view[1]) == str(view_from_positions(view.positions()[1]))
    assert str(view) == repr(view)


IMPORTS = {
    "at the top": "import strategy\ndef choose(position): return strategy.pick(position)",
    "in the move": "def choose(position):\n from strategy import pick\n return pick(position)",
    "by a pickle": "import pickle\ndef choose(position): return pickle.loads(b'cstrategy\\npick\\n.')(position)",
    "by its name": "import importlib\nchoose = importlib.import_module('strategy').pick",
}


def strategy(index):
    return {
        "strategy.py": "def pick(position):\n from parts import taste\n return position['legal'][taste.INDEX]",
        "parts/taste.py": f"INDEX = {index}",
    }


@pytest.mark.parametrize("how", IMPORTS)
def test_each_bot_has_its_own_neighbours(folder, how):
    for name, index in (("new", 0), ("old", -1)):
        write(folder / name, {"bot.py": IMPORTS[how], **strategy(index)})
    new, old = (agents.load(f"{name}/bot.py:choose") for name in ("new", "old"))
    view = Batch(size=3).view()
    for bot, index in [(new, 0), (old, -1)] * 2:
        assert [*map(move_name, bot.act(view))] == [position["legal"][index] for position in view.positions()]


def test_a_bot_neither_gets_nor_displaces_the_callers_module_of_the_same_name(folder, monkeypatch):
    write(folder, {"liking.py": "INDEX = 0", "old/liking.py": "INDEX = -1", "old/json.py": "1 / 0"})
    write(
        folder, {"old/bot.py": "def choose(position):\n import json, liking\n return position['legal'][liking.INDEX]"}
    )
    monkeypatch.syspath_prepend(folder)
    bot, view = agents.load("old/bot.py:choose"), Batch().view()
    for _ in range(2):  # before the caller has imported its own, and after
        assert move_name(bot.act(view)[0]) == view.positions()[0]["legal"][-1]
        assert __import__("liking").INDEX == 0
    del sys.modules["liking"]


def test_an_edited_neighbour_is_loaded_anew(folder):
    view, moves = Batch().view(), []
    for index in (0, 1):
        write(folder, {"bot.py": IMPORTS["at the top"], **strategy(index)})
        moves.append(move_name(agents.load("bot.py:choose").act(view)[0]))
    assert moves == view.positions()[0]["legal"][:2]


def test_the_fingerprint_covers_what_a_bot_imports_and_is_told_of(folder):
    bot = "import strategy\ndef choose(position, a, b): return strategy.pick(position)"
    write(folder, {"bot.py": bot, **strategy(0), "a/w.txt": "1", "b/w.txt": "2"})
    result = evaluate("bot.py:choose:a=a/w.txt,b=b/w.txt", "random", deals=2).to_dict()
    assert list(result["agents"][0]["sha256"]) == ["bot.py", "strategy.py", "taste.py", "w.txt", "b/w.txt"]
    outside = Entrant(f"exec:{sys.executable} bot.py")
    assert [path.name for path in outside.files(outside.load(0))][1:] == ["bot.py", "strategy.py", "taste.py"]


@pytest.mark.slow
def test_a_clock_changes_no_number_and_the_log_has_what_a_bot_prints(folder):
    field = {"../My bot": "bots.py:Seeded", "batched": f"{ROOT}/examples/rule_bot.py:RuleBot"}
    here, hosted = (
        tournament([Entrant(name, label, **how) for label, name in field.items()], deals=4, max_restarts=99).to_dict()
        for how in ({}, {"clocks": Clocks(60, 600), "log_folder": folder / "logs"})
    )
    assert here["faults"]
    assert without_timing(hosted) == without_timing(here)
    assert set((folder / "logs" / "my_bot.log").read_text().split()) == {"thinking", "aloud"}


@pytest.mark.parametrize(("trap", "message"), [("exit", "exited with status 3"), ("loop", "no answer in 0.5 seconds")])
def test_on_the_clock_a_loop_or_an_exit_is_the_bots_fault_alone(trap, message):
    view = Batch(size=4).view()
    with closing(Entrant(f"bots.py:unruly:trap={trap}", clocks=Clocks(0.5, 600)).load(0)) as bot:
        with pytest.raises(BotFault, match=message) as caught:
            bot.act(view)
        assert caught.value.row == 2


@pytest.mark.slow
def test_a_batch_that_runs_out_of_time_is_asked_again_row_by_row():
    view = Batch(size=ROWS_ON_CREDIT + 5).view()
    with closing(Entrant(f"bots.py:Batched:trap={view.keys[7]}", clocks=Clocks(0.2, 600)).load(0)) as bot:
        bot.act(view[0])
        with pytest.raises(BotFault, match="gave no answer") as caught:
            bot.act(view)
    assert caught.value.row == 7


def test_on_the_clock_a_bot_that_cannot_load_is_refused_at_once():
    with pytest.raises(ValueError, match="has no class Nobody"):
        Entrant("bots.py:Nobody", clocks=Clocks(1, 600)).load(0)
