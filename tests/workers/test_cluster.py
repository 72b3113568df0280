"""Every Ray process here is started by these tests, on the loopback address, with its own folder and token."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from helpers import DATA, command, is_running, program, wait_until, without_timing
from tindahan_env import agents
from tindahan_env.agents.entrants import Lineup
from tindahan_env.core.setup import Setup
from tindahan_env.eval import compare, evaluate, study, tournament
from tindahan_env.support.signals import uninterrupted
from tindahan_env.train.run.start import train
from tindahan_env.train.settings import Settings
from tindahan_env.workers import file_bundle, pool, worker_loop

# On a node, it waits until both nodes are at work. Then the first call that finds the trap stays in it for good.
SPY = """
import os, time
from pathlib import Path

class Spy:
    def __init__(self, habit):
        self.highest = Path(habit).read_text() == "highest"

    def act(self, view):
        import choices
        if node := os.environ.get("SPY_NODE"):
            folder = Path(os.environ["SPY_FOLDER"])
            (folder / f"{node}-{os.getpid()}").touch()
            while not (any(folder.glob("one-*")) and any(folder.glob("two-*"))):
                time.sleep(0.02)
            try:
                (folder / "trap").rename(folder / f"caught-{os.getpid()}")
                time.sleep(600)
            except FileNotFoundError:
                pass
        return choices.choose(view.action_mask(), self.highest)
"""
CHOICES = "def choose(mask, highest):\n    return 55 - mask[:, ::-1].argmax(1) if highest else mask.argmax(1)\n"


@pytest.fixture
def spy(tmp_path, monkeypatch):
    """A bot of three files, named from the working directory."""
    (folder := tmp_path / "bots").mkdir()
    for name, text in {"spy.py": SPY, "choices.py": CHOICES, "habit.txt": "highest"}.items():
        (folder / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield f"bots/spy.py:Spy:habit={folder}/habit.txt"
    sys.modules.pop("choices", None)


@pytest.fixture
def own_ray(monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as folder:  # short, since sockets go in it
        monkeypatch.setenv("RAY_TMPDIR", folder)
        yield Path(folder)


@pytest.fixture
def cluster(own_ray):
    from ray.cluster_utils import Cluster

    from tindahan_env.workers.cluster import on_loopback

    nodes = Cluster()
    try:
        for name in ("one", "two"):
            with uninterrupted(), on_loopback(), patch.dict(os.environ, SPY_NODE=name, SPY_FOLDER=str(own_ray)):
                nodes.add_node(
                    include_dashboard=False, no_monitor=True, include_log_monitor=False, resources={"TPU": 0}
                )
        assert nodes.address.startswith("127.0.0.1:")
        yield nodes
    finally:
        nodes.shutdown()


@contextmanager
def killing(folder, levels_up):
    """Kill the process that the spy's trap holds in mid-task, or one of its ancestors.

    Gives a progress callback, which sets the trap once some work is done.
    """

    def watch(done, _):
        if done and not is_set:
            is_set.append(True)
            (folder / "trap").touch()

    def kill():
        from ray.thirdparty_files import psutil

        wait_until(lambda: any(folder.glob("caught-*")))
        caught = psutil.Process(int(next(folder.glob("caught-*")).name.removeprefix("caught-")))
        [caught, *caught.parents()][levels_up].kill()

    for path in folder.glob("*-*"):
        path.unlink()
    is_set = []
    with ThreadPoolExecutor() as threads, pytest.warns(UserWarning, match="played again"):  # noqa: PT031
        killed = threads.submit(kill)
        yield watch
        killed.result()
    by_node = [[int(path.name[4:]) for path in folder.glob(f"{node}-*")] for node in ("one", "two")]
    assert all(by_node)
    wait_until(lambda: not any(is_running(pid) for pids in by_node for pid in pids), seconds=10)


@contextmanager
def files_change_once_sent(folder):
    """So that the nodes hold other files under the same names, as after a forgotten `git pull`."""

    def greeting(*arguments):
        message = worker_loop.greeting(*arguments)
        (folder / "habit.txt").write_text("lowest")
        (folder / "choices.py").write_text(CHOICES.replace("if highest", "if False"))
        return message

    with patch.object(pool, "greeting", greeting):
        yield


@pytest.mark.slow
def test_two_nodes(cluster, own_ray, spy, tmp_path, subtests):
    """One test, so that one process starts the cluster once."""
    import ray

    address, handler = cluster.address, signal.getsignal(signal.SIGTERM)

    with subtests.test("self-play gives the same weights after a worker is killed"):
        tiny = {"width": 16, "depth": 1, "deals": 516, "steps": 16000, "threads": 1, "evals": 1, "eval_deals": 2}
        settings = Settings.checked(tiny | {"opponents": [spy], "self_share": 0.5, "eval_against": "random"})
        here = train(settings, tmp_path / "here", workers=1)
        with killing(own_ray, 0) as watch:
            there = train(settings, tmp_path / "there", watch=watch, ray=address)
        assert (there.steps, there.iterations) == (here.steps, here.iterations)
        assert len({(tmp_path / run / "model.safetensors").read_bytes() for run in ("here", "there")}) == 1

    with subtests.test("a tournament is sent its files, and loses nothing when Ray's worker is killed"):
        here = tournament([spy, "random"], deals=40, record="here.jsonl")
        rays_worker = 3  # above the bot's copy are its host, our worker and Ray's
        with killing(own_ray, rays_worker) as watch, files_change_once_sent(tmp_path / "bots"):
            there = tournament([spy, "random"], deals=40, record="there.jsonl", progress=watch, ray=address)
        assert without_timing(there.to_dict()) == without_timing(here.to_dict())
        assert Path("there.jsonl").read_text() == Path("here.jsonl").read_text()
        assert (ray.is_initialized(), signal.getsignal(signal.SIGTERM)) == (False, handler)

    with subtests.test("the command prints one document, with the same numbers"):
        arguments = command("eval", program("fair"), "random", "--deals", 2, "--json", "--ray", "auto")
        done = subprocess.run(arguments, capture_output=True, env=os.environ | {"RAY_ADDRESS": address}, check=True)
        here = evaluate(program("fair"), "random", deals=2)
        assert without_timing(json.loads(done.stdout)) == without_timing(here.to_dict())

    with pool.ray_session(address, 1) as session:  # as if the caller had called ray.init
        with subtests.test("a live agent plays in the caller's session, which is left open with its CPUs free"):
            live = agents.from_policy(lambda observations, masks: masks.argmax(axis=1))
            here, there = (compare(live, "random", min_deals=50, max_deals=50, ray=where) for where in (None, "local"))
            assert without_timing(there.to_dict()) == without_timing(here.to_dict())
            wait_until(lambda: ray.available_resources().get("CPU") == 2, seconds=30)

        with subtests.test("a study gives the same figures"):
            here, there = (study("sellers", "heuristic", deals=60, ray=where) for where in (None, address))
            assert here.rows
            assert there.to_dict() == here.to_dict()

        with subtests.test("a head that falls silent ends the run, before Ray would end the process"):
            hasty = patch.multiple("tindahan_env.workers.cluster", ANSWER_SECONDS=0.1, PATIENCE=0.3)
            with hasty, socket.socket() as held:
                held.bind(("127.0.0.1", 0))
                session._head = f"127.0.0.1:{held.getsockname()[1]}"
                with pytest.raises(ValueError, match="stopped answering"):
                    wait_until(session.check, seconds=10)


@pytest.mark.slow
def test_a_local_cluster_stays_on_loopback_and_ctrl_c_ends_all_of_it(own_ray, tmp_path):
    from ray.thirdparty_files import psutil

    ids = tmp_path / "ids"
    arguments = command(
        "eval", program("family", ids), "random", "--ray", "local", "--deals", 2, "--workers", 2, "--json"
    )
    hear_ctrl_c = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **hear_ctrl_c) as process:
        try:
            wait_until(lambda: process.poll() is not None or (ids.exists() and len(ids.read_text().split()) == 2))
            assert process.poll() is None, process.stderr.read()
            family = psutil.Process(process.pid).children(recursive=True)
            ends, words = set(), []
            for one in (psutil.Process(process.pid), *family):
                with suppress(psutil.NoSuchProcess):
                    ends |= {end.ip for line in one.net_connections() for end in (line.laddr, line.raddr) if end}
                    words += [Path(word).name for word in one.cmdline()]
            assert {end.removeprefix("::ffff:") for end in ends} == {"127.0.0.1"}
            assert ("raylet" in words, "dashboard.py" in words) == (True, False)  # the latter asks cloud metadata
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[0], process.returncode) == (b"", 130)
    assert {int(pid) for pid in ids.read_text().split()} < {one.pid for one in family}
    wait_until(lambda: not any(is_running(one.pid) for one in family), seconds=10)


@pytest.mark.parametrize(("listens", "reason"), [(False, "connection refused"), (True, "timed out")])
def test_an_address_that_does_not_answer_is_refused_before_anything_is_written(own_ray, tmp_path, listens, reason):
    with socket.socket() as held, patch("tindahan_env.workers.cluster.ANSWER_SECONDS", 0.2):
        held.bind(("127.0.0.1", 0))
        if listens:
            held.listen()
        address = f"127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(ValueError, match=f"No Ray cluster answers at {address}: {reason}"):
            tournament(["random", "random"], out=tmp_path / "run", ray=address)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("address", ["", "Local", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:99999", "ray://:1", True])
def test_an_address_that_cannot_be_read(own_ray, address):
    with pytest.raises(ValueError, match="HOST:PORT"):
        evaluate("random", "random", ray=address)


def test_without_ray_the_install_command_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(ValueError, match=r'pip install "tindahan-env\[ray\]"'):
        evaluate("random", "random", ray="local")


def load_without(folder, *names):
    """The agents' hashes here, and on a node that lacks `folder`."""
    with closing(Lineup(names, Setup.checked("tindahan", 4, None, False), 0)) as lineup, ExitStack() as stack:
        message = worker_loop.greeting(lineup, for_cluster=True)
        shutil.rmtree(folder)
        return [[one["sha256"] for one in field.identities] for field in (lineup, worker_loop._load(message, stack))]


@pytest.mark.filterwarnings("ignore:.*was trained with")
def test_models_are_sent_under_every_spelling(spy, tmp_path):
    run = shutil.copytree(DATA / "v1" / "run", tmp_path / "bots" / "a run")
    names = [run, "bots/a run", f"../{tmp_path.name}/bots/a run/model.safetensors", f"search:worlds=2,model={run}"]
    here, there = load_without(tmp_path / "bots", *names)
    assert there == here == [{"model.safetensors": here[0]["model.safetensors"]}] * 4


def test_what_cannot_be_sent_is_refused(spy, tmp_path):
    with pytest.raises(ValueError, match=r"does not see this run's files.*is a program"):
        load_without(tmp_path / "bots", f"exec:{sys.executable} bots/spy.py")
    (tmp_path / "data").mkdir()
    (tmp_path / "bot.py").write_text("class Bot:\n    def __init__(self, books): ...\n    def act(self, view): ...")
    with pytest.raises(ValueError, match="names the whole folder data"):
        load_without(tmp_path / "data", "bot.py:Bot:books=data")


@pytest.mark.parametrize("name", ["tindahan-env", "torch"])
def test_another_release_on_a_node_is_refused(tmp_path, name):
    drivers = patch.object(worker_loop, "release", return_value=file_bundle.release() | {name: "0.0.1"})
    with drivers, pytest.raises(ValueError, match=rf"has {name} .*, and this run has 0\.0\.1\. Install"):
        load_without(tmp_path, "random")


def test_workers_that_keep_dying_end_the_run():
    with (
        patch("tindahan_env.workers.process._START", "raise SystemExit(9)"),
        pytest.warns(UserWarning, match="played again"),
        pytest.raises(ValueError, match="status 9, and so did others"),
    ):
        evaluate("random", "random", workers=2)
