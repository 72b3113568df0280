import json
import signal
import subprocess
import sys

import pytest

from helpers import command, is_running, program, wait_until
from tindahan_env.train.run.folder import TrainingFolder
from tindahan_env.train.run.start import train
from tindahan_env.train.settings import Settings

TRAIN = ["train", "--steps", 20_000, "--width", 16, "--depth", 1, "--deals", 32, "--threads", 1, "--eval-deals", 4]
TRAIN += ["--evals", 2, "--eval-against", "random"]


@pytest.fixture
def start():
    started = []

    def popen(arguments):
        def hear_ctrl_c():
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background shell has it ignored

        started.append(subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c))
        return started[-1]

    yield popen
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(
    ("number", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 1), (signal.SIGINT, 2), (signal.SIGTERM, 2)]
)
def test_no_child_outlives_the_command(start, tmp_path, number, workers):
    ids = tmp_path / "ids"
    process = start(command("eval", program("family", ids), "random", "--workers", workers))
    wait_until(lambda: ids.exists() and len(ids.read_text().split()) == 2 * workers)
    process.send_signal(number)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in errors) == (128 + number, False)
    wait_until(lambda: not any(is_running(int(pid)) for pid in ids.read_text().split()), seconds=2)


@pytest.mark.slow
def test_training_survives_ctrl_c_and_kill_9_unchanged(start, tmp_path):
    broken, whole = tmp_path / "broken", tmp_path / "whole"
    saving_often = (
        "import tindahan_env.train.run.loop as run, tindahan_env.cli as cli; run.SAVE_EVERY = 0.05; cli.main()"
    )

    def steps():
        return json.loads((broken / "progress.json").read_text())["steps"] if (broken / "progress.json").exists() else 0

    for number, flags in ((signal.SIGINT, []), (signal.SIGKILL, ["--resume"])):
        before = steps()
        process = start([sys.executable, "-c", saving_often, *map(str, TRAIN), "--out", broken, *flags])
        wait_until(lambda before=before: steps() > before)
        process.send_signal(number)
        _, errors = process.communicate(timeout=60)
        assert ("Stopped and saved" in errors) == (number == signal.SIGINT)
    assert steps() < 20_000
    settings = Settings.checked(TrainingFolder.settings_in(broken, ()))
    train(settings, broken, resume=True)
    train(settings, whole)
    assert (broken / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()
