import json
from contextlib import closing

import numpy as np
import pytest

from helpers import is_running, program
from tindahan_env import Batch, agents, view_from_positions
from tindahan_env.agents.entrants import Entrant
from tindahan_env.agents.external.child_process import ChildProcess
from tindahan_env.agents.external.programs import WINDOW
from tindahan_env.eval import evaluate


class Twin:
    """Plays as tests/data/program.py does."""

    def act(self, view):
        return [np.flatnonzero(mask)[key % mask.sum()] for mask, key in zip(view.action_mask(), view.keys, strict=True)]


@pytest.mark.parametrize("match", [False, True])
def test_a_program_plays_like_its_twin_in_python_from_complete_positions(tmp_path, game, match):
    log = tmp_path / "a log; $HOME"
    margins = evaluate(program("log", log), "random", game, deals=2, match=match).margins
    assert (margins == evaluate(Twin(), "random", game, deals=2, match=match).margins).all()
    positions = [json.loads(line) for line in log.read_text().splitlines()]
    assert [position["id"] for position in positions] == list(range(len(positions)))
    assert ("totals" in positions[0]) == match
    view = view_from_positions(positions[::7])
    assert view.action_mask().sum(axis=1).tolist() == [len(position["legal"]) for position in positions[::7]]


def test_a_big_batch_and_a_talkative_bot_do_not_wedge_the_pipes(monkeypatch):
    backlog, answer = [], ChildProcess.answer
    monkeypatch.setattr(ChildProcess, "answer", lambda self, *time: backlog.append(self.unsent) or answer(self, *time))
    view = Batch(size=1500).view()
    with closing(agents.load(program("chatty"))) as bot:
        assert bot.act(view).tolist() == Twin().act(view)
    assert max(unsent.count(b"\n") for unsent in backlog) <= WINDOW


def test_the_move_clock_runs_from_the_last_answer_and_the_first_has_an_allowance():
    view = Batch(size=30).view()
    for name in (program("slow", 0.05), program("slow-start", 1.2)):
        with closing(agents.load(name, move_timeout=1)) as bot:
            assert bot.act(view).tolist() == Twin().act(view)


@pytest.mark.parametrize(
    ("habit", "message"),
    [
        ("crash", "exited with status 7"),
        ("orphan", "exited with status 7"),
        ("hang", "gave no answer in 1 seconds"),
        ("shout", "gave no answer in 1 seconds"),
        ("flood", "flooded its output"),
        ("nonsense", "answered 'hello'"),
        ("illegal", "chose an illegal move: player_1 cannot play R10"),
        ("wrong-id", "answered with id -1"),
    ],
)
def test_a_fault_names_the_bot_the_position_and_its_last_words(habit, message):
    bot = agents.load(program(habit), move_timeout=1)
    bot.act(Batch().view())
    pid = bot._copies[0]._process.pid
    with pytest.raises(ValueError, match=f"^mine {message}") as caught:
        evaluate(Entrant(bot, "mine"), "random", deals=40)
    position = json.loads(str(caught.value).partition("The position: ")[2].splitlines()[0])
    assert (position["seat"], position["seed"] % 40) == (1, 0)
    assert ("still here" if habit == "shout" else "my last words") in str(caught.value).partition("standard error:")[2]
    assert len(str(caught.value)) < 5000
    assert not is_running(pid)


def test_more_answers_than_questions_are_a_fault():
    move = json.dumps({"move": "trump:D"})
    with pytest.raises(ValueError, match="more lines than it was sent"):
        agents.load(f"exec:yes '{move}'").act(Batch().view())


def test_a_launcher_may_leave_the_work_to_its_child(tmp_path):
    (tmp_path / "start.sh").write_text(f"exec 3<&0\n{program('slow-start', 0.3).removeprefix('exec:')} <&3 &")
    view = Batch(size=3).view()
    with closing(agents.load(f"exec:sh {tmp_path}/start.sh")) as bot:
        assert bot.act(view).tolist() == bot.act(view).tolist() == Twin().act(view)


def seconds_given(bot, view):
    with pytest.raises(ValueError, match="gave no answer") as caught:
        bot.act(view)
    return float(str(caught.value).partition("no answer in ")[2].split()[0])


@pytest.mark.slow
def test_a_restart_does_not_get_the_whole_start_up_allowance_again():
    batch = Batch(size=400)
    batch.step(batch.action_mask().argmax(axis=1))
    trap = batch.view()[batch.view().keys % 40 == 0]
    bot = agents.load(program("hang"), move_timeout=0.2, startup_timeout=600)
    bot.act(Batch().view())
    assert seconds_given(bot, trap) == 0.2
    assert 1.2 <= seconds_given(bot, trap) < 60
    never_answers = agents.load(program("hang"), move_timeout=0.1, startup_timeout=1)
    assert [seconds_given(never_answers, trap) for _ in range(2)] == [1.1, 0.2]
