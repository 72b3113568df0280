"""The docs, the examples, the public names and the installed package."""

import re
import runpy
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
import typer.main

import reference
from helpers import ROOT, run_python
from tindahan_env import Batch, agents
from tindahan_env.cli import app
from tindahan_env.core.games import GAMES
from tindahan_env.eval import evaluate

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run_example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    return runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_in_the_docs_runs_and_prints(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "docs"}
    for block in blocks(page, "python"):
        exec(block, names)
    assert capsys.readouterr().out


def test_the_commands_in_the_docs_parse():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    calls = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("tindahan ")]
    assert {name for name, *_ in calls} == set(COMMANDS)
    for name, *arguments in calls:
        COMMANDS[name].make_context(name, arguments)


def test_links_in_the_docs_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text())]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_each_games_page_gives_its_observation_and_options(game):
    page, layout = (ROOT / "docs" / f"{game}.md").read_text(), GAMES[game].layout
    if game != "tindahan":  # whose page has the parts that all games share
        page += (ROOT / "docs" / "tindahan.md").read_text()
    for parts, starts in ((layout.fruit_parts, layout.in_fruit), (layout.overall_parts, layout.in_overall)):
        for part, start in zip(parts, starts, strict=True):
            assert f"| `{part.name}` | {start} | {part.size} | {part.low} to {part.high} | {part.meaning} |" in page
    assert all(f"`{option.name}`" in page for option in GAMES[game].options)


def test_the_reference_page_holds_the_public_surface_in_place():
    assert reference.page() == reference.PAGE.read_text()


@pytest.mark.slow
def test_the_demo_takes_a_new_folder_and_prints_a_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs" / "demo-1").mkdir(parents=True)
    run_example("demo.py", monkeypatch, "--minutes", "0.001", "--deals", "4")
    out = capsys.readouterr().out
    assert re.findall(r"^(\w+) +[+-]\S+ +\S+ to ", out, re.MULTILINE)[:3] == ["random", "greedy", "heuristic"]
    assert "tindahan eval runs/demo-2 heuristic" in out


@pytest.mark.slow
def test_the_stock_maskable_ppo_example_learns(monkeypatch, capsys):
    run_example("maskable_ppo.py", monkeypatch, "100000")
    assert float(re.search(r"against random: (\S+)", capsys.readouterr().out)[1]) > 1


@pytest.mark.slow
def test_the_own_network_example_learns(tmp_path, monkeypatch):
    agent = run_example("own_network.py", monkeypatch, "60000", str(tmp_path))["agent"]
    assert evaluate(agent, "random", deals=100).ci95[0] > 1


@pytest.mark.slow
def test_the_batch_loop_example_learns(monkeypatch):
    assert evaluate(run_example("batch_loop.py", monkeypatch, "10")["agent"], "random", deals=100).ci95[0] > 1


def test_the_rule_bot_example_beats_greedy():
    assert evaluate(f"{ROOT}/examples/rule_bot.py:RuleBot", "greedy", deals=300).ci95[0] > 0


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_the_javascript_example_beats_random(game):
    assert evaluate(f"exec:node {shlex.quote(str(ROOT))}/examples/bot.js", "random", game, deals=100).ci95[0] > 0


INSTALLED = """
import pkgutil, importlib, tindahan_env
from tindahan_env import Batch, agents
for module in pkgutil.walk_packages(tindahan_env.__path__, "tindahan_env."):
    if not module.name.endswith("__main__"):
        assert "installed" in importlib.import_module(module.name).__file__, module.name
print(agents.playout(Batch(size=3, backend="numpy"), agents.load("pretrained")).tolist(), Batch().to_move)
"""


@pytest.mark.slow
def test_a_wheel_built_from_a_git_url_holds_everything_and_runs_elsewhere(tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "runs", "tests", "node_modules")
    shutil.copytree(ROOT, source, ignore=unwanted)
    for step in (
        "init -q",
        "add -A",
        "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test",
    ):
        subprocess.run(["git", *step.split()], cwd=source, check=True)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", target, f"git+{source.as_uri()}"], check=True)

    def files(folder):
        found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(folder) for path in found}

    inside = {name / path for name in ("agents", "eval", "train") for path in files(source / name)}
    assert files(target / "tindahan_env") == files(source / "tindahan_env") | inside
    at_the_top = {path.name for path in target.iterdir() if path.suffix != ".dist-info"} - {"__pycache__"}
    assert at_the_top == {"bin", "tindahan_env", "tindahan_launcher.py"}
    scores = agents.playout(Batch(size=3), agents.load("pretrained")).tolist()
    assert run_python(INSTALLED, tmp_path, PYTHONPATH=str(target)) == f"{scores} [0]"


def test_ctrl_c_while_the_package_is_imported_ends_the_command_quietly(tmp_path):
    (tmp_path / "gymnasium.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)")
    start = "import signal, tindahan_launcher\nsignal.signal(2, signal.default_int_handler)\ntindahan_launcher.main()"
    done = subprocess.run([sys.executable, "-c", start], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, "")
