import json

import pytest
import torch

from helpers import ROOT, TINY_RUN, stop_halfway, weights
from tindahan_env.eval import exploitability
from tindahan_env.train import experiment, train

MAGNET = f"{ROOT}/examples/magnet.py:Magnet"
SMALL = {"players": 3, "rules": {"ranks": 2, "sellers": 1}}


class Watcher:
    def loss(self, batch, usual):
        rows = len(batch.actions)
        assert batch.logits.shape == batch.masks.shape == (rows, 56)
        assert torch.allclose(batch.log_probs, batch.logits.log_softmax(1)[range(rows), batch.actions])
        assert (
            batch.old_log_probs.shape == batch.advantages.shape == batch.values.shape == batch.returns.shape == (rows,)
        )
        return usual


class Stopper:
    def after_update(self, run):
        run.log("share", run.share)
        if run.steps:
            run.stop()


def test_a_method_that_changes_nothing_trains_the_same_model(tmp_path):
    assert weights(train(tmp_path / "a", **TINY_RUN).path) == weights(
        train(tmp_path / "b", method=Watcher, **TINY_RUN).path
    )


def test_the_magnet_changes_the_model_is_logged_and_resumes_exactly(tmp_path):
    terms = TINY_RUN | {"method": f"{MAGNET}:rate=0.1", "epochs": 2}
    whole = train(tmp_path / "whole", **terms)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "cut", **terms, progress=stop_halfway)
    with pytest.raises(ValueError, match=r"names the class .*magnet\.py.*--trust-code"):
        train(tmp_path / "cut", resume=True)
    assert weights(train(tmp_path / "cut", resume=True, trust_code=True).path) == weights(whole.path)
    assert weights(whole.path) != weights(train(tmp_path / "plain", **TINY_RUN, epochs=2).path)
    assert b"train/kl" in next((whole.path / "tensorboard").iterdir()).read_bytes()


def test_a_method_can_stop_the_run(tmp_path):
    run = train(tmp_path, method=Stopper, **TINY_RUN | {"steps": 10**6})
    assert run.curve[-1]["steps"] < 4000
    assert train(tmp_path, resume=True).curve == run.curve


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({}, "has neither loss"),
        ({"loss": lambda self, batch, usual: batch.values}, "must give one number"),
        ({"after_update": lambda self, run: 1 / 0}, r"after_update failed with ZeroDivisionError"),
        ({"loss": Watcher.loss, "state_dict": lambda self: {}}, "needs both"),
        ({"loss": Watcher.loss, "state_dict": lambda self: {"a": self}, "load_state_dict": print}, "must give a dict"),
    ],
)
def test_a_faulty_method_is_explained(tmp_path, methods, message):
    with pytest.raises(ValueError, match=message):
        train(tmp_path, method=type("Faulty", (), methods | {"__qualname__": "<locals>.Faulty"}), **TINY_RUN)


def test_an_experiment_crosses_a_grid_and_compares_by_nash_conv(tmp_path):
    design = TINY_RUN | SMALL | {"steps": 600, "evals": 1, "seeds": 1, "metric": "nash_conv"}
    found = experiment(design | {"grid": {"clip": [0.1, 0.3]}, "arms": {"magnet": {"method": MAGNET}}}, tmp_path)
    assert list(found.arms) == ["magnet,clip=0.1", "magnet,clip=0.3"]
    assert found.to_dict()["settings"] == {"magnet,clip=0.1": {"clip": 0.1}, "magnet,clip=0.3": {"clip": 0.3}}
    run = tmp_path / "runs" / "magnet,clip=0.3" / "seed-0"
    exact = exploitability(f"{run}:temperature=1", num_players=3, rules=SMALL["rules"])
    assert found.arms["magnet,clip=0.3"]["nash_conv"] == pytest.approx(exact.nash_conv, abs=1e-3)
    heading, *rows = (tmp_path / "curves.csv").read_text("utf-8-sig").splitlines()
    assert ({"arm", "seed", "steps", "nash_conv"} <= {*heading.split(",")}, len(rows)) == (True, 4)
    assert "<svg" in (tmp_path / "curves.svg").read_text()
    assert json.loads((tmp_path / "result.json").read_text())["metric"] == "nash_conv"
