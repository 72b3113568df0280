import json
import shutil
import tomllib

import numpy as np
import pytest
from scipy import stats

from helpers import DATA, ROOT, TINY_RUN, weights
from tindahan_env.train import experiment
from tindahan_env.train.experiments import tasks
from tindahan_env.train.experiments.design import Design
from tindahan_env.train.experiments.summary import summarize_arms
from tindahan_env.train.run.checkpoint import TrainingProgress

SHARED = TINY_RUN | {"seeds": [3, 7], "steps": 1001, "width": 8, "depth": 0, "deals": 8}
DESIGN = SHARED | {"arms": {"usual": {}, "frozen": {"learning_rate": 0, "deals": 20}}}


def untimed(result):
    return {name: arm | {"seconds": 0} for name, arm in result.arms.items()}


def stop_after_one(done, most):
    if done == 1:
        raise KeyboardInterrupt


@pytest.mark.slow
def test_runs_are_measured_alike_and_resume_to_the_same_result_on_any_disk(tmp_path, monkeypatch):
    result = experiment(DESIGN, tmp_path / "whole")
    usual, frozen = result.arms.values()
    for run in (tmp_path / "whole" / "runs").glob("*/seed-*"):
        assert [point["steps"] for point in json.loads((run / "progress.json").read_text())["curve"]] == [0, 501, 1001]
    assert [point["margin"] for point in frozen["curve"]] == [usual["curve"][0]["margin"]] * 3
    assert frozen["difference"]["margin"] == pytest.approx(frozen["margin"] - usual["margin"])
    assert json.loads((result.path / "result.json").read_text()) == result.to_dict()
    assert "data:image/png" in (result.path / "report.html").read_text()

    monkeypatch.setattr("tindahan_env.train.experiments.running.save", lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        experiment(DESIGN, tmp_path / "broken", progress=stop_after_one)
    with pytest.raises(ValueError, match=r"has settings\.usual\.width 8, not 9"):
        experiment(DESIGN | {"width": 9}, tmp_path / "broken", resume=True)
    monkeypatch.setattr(tasks, "stamp", lambda _: ())  # as on a node that does not share the disk
    counts = []
    resumed = experiment(DESIGN, tmp_path / "broken", resume=True, progress=lambda done, _: counts.append(done))
    assert (counts, untimed(resumed)) == ([1, 2, 3, 4], untimed(result))
    assert weights(resumed.path / "runs/usual/seed-7") == weights(result.path / "runs/usual/seed-7")


def test_every_seed_is_measured_on_the_same_deals(tmp_path):
    arms = {"frozen": {"init": DATA / "v1" / "run", "learning_rate": 0, "depth": 1}}
    found = experiment(SHARED | {"steps": 2, "evals": 1, "arms": arms}, tmp_path).arms["frozen"]
    assert found["by_seed"][0] == found["by_seed"][1] != 0


def test_intervals_are_students_across_seeds_and_differences_are_paired():
    finals = {"a": [1.0, 2.0, 4.0], "b": [1.5, 2.7, 4.6]}

    def runs(margins, luck):
        """Two numbers of players, evaluated at the start and at the end."""
        for margin in margins:
            points = [{"steps": 9, "seconds": 1, "margin": margin + shift, "ci95": [-luck, luck]} for shift in (-1, 1)]
            yield TrainingProgress(curve=points * 2, evaluations=1, margins=[margin - luck, margin + luck])

    a, b = summarize_arms({arm: [*runs(margins, 0)] for arm, margins in finals.items()}, "margin").values()
    assert a["ci95"] == pytest.approx(stats.ttest_1samp(finals["a"], 0).confidence_interval())
    assert b["difference"]["ci95"] == pytest.approx(stats.ttest_rel(finals["b"], finals["a"]).confidence_interval())
    assert (a["difference"], summarize_arms({"a": [*runs([1.0], 0)]}, "margin")["a"]["ci95"]) == (None, None)
    agreeing, twin = summarize_arms({arm: [*runs([1.0, 1.0], 0.15)] for arm in "ab"}, "margin").values()
    assert (agreeing["ci95"], twin["difference"]["ci95"]) == (pytest.approx([0.85, 1.15]), [0, 0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"arms": {"a": {}, "b": {"widht": 3}}}, "In the arm b: Unknown setting 'widht'"),
        ({"arms": {"a": {}, "b": {"opponents": ["clever"]}}}, "In the arm b: Unknown agent"),
        ({"arms": {"a": {}, "b": {"network": "torch.nn:Identity"}}}, "In the arm b: .*with weights"),
        ({"arms": {"a": {}, "b": {"steps": 50}}}, "In the arm b: steps differs"),
        ({"arms": {"a": {"seed": 1}}}, "seed is set for each run"),
        ({"arms": {"a": {"minutes": 1}}}, "same steps, not minutes"),
        ({"arms": {"../a": {}}}, "cannot name an arm's folder"),
        ({"arms": {"a": {}, "A": {}}}, "letter case"),
        ({"arms": {"a": 3}}, "must be a table"),
        ({"arms": {}}, "needs arms"),
        ({"seeds": [1, 1]}, "different numbers"),
        ({"seeds": 600}, "up to 1,000 runs"),
        ({"seeds": range(10**12)}, "up to 1,000 runs"),
    ],
)
@pytest.mark.filterwarnings("ignore:.* is ignored")
def test_a_bad_design_stops_before_any_run_starts(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        experiment(DESIGN | change, tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_stored_experiments_resume(tmp_path, version):
    design, stored = DATA / "v1" / "experiment.toml", DATA / version / "experiment"
    assert Design.read(design).seeds == [0, 1]
    result = experiment(design, shutil.copytree(stored, tmp_path / "out"), resume=True)
    for name, arm in json.loads((stored / "result.json").read_text())["arms"].items():
        assert np.allclose(result.arms[name]["by_seed"], arm["by_seed"])


def test_an_experiment_of_an_earlier_release_goes_on_with_the_defaults_that_it_began_with(tmp_path):
    design = tomllib.loads((DATA / "v1" / "experiment.toml").read_text())
    for key in ("learning_rate", "entropy", "gae_lambda", "weight_decay"):
        del design[key]
    out = shutil.copytree(DATA / "v1" / "experiment", tmp_path / "out")
    shutil.rmtree(out / "runs" / "wide" / "seed-1")
    with pytest.raises(ValueError, match=r"entropy 0\.15, not 0\.3"):
        experiment(design | {"entropy": 0.3}, out, resume=True)
    experiment(design, out, resume=True)
    assert json.loads((out / "runs" / "wide" / "seed-1" / "run.json").read_text())["learning_rate"] == 0.007


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.* is ignored")
def test_workers_give_the_same_result(tmp_path):
    arms = {"usual": {"algo": "maskable-ppo"}, "own": {"network": f"{ROOT}/examples/own_network.py:Gru:width=8"}}
    here, there = (experiment(SHARED | {"arms": arms}, tmp_path / str(count), workers=count) for count in (1, 2))
    assert untimed(here) == untimed(there)
