import copy

import pytest
import torch

from helpers import ROOT, TINY_RUN, in_every_phase, stop_halfway
from tindahan_env import agents
from tindahan_env.agents.neural.critic import other_hands
from tindahan_env.core.rows import deals_of
from tindahan_env.eval import evaluate
from tindahan_env.train import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
EXAMPLES = ROOT / "examples"


def test_a_network_gives_the_same_logits_and_values_as_on_the_cpu(table):
    deals = deals_of(in_every_phase(table))
    here, rows = agents.load("pretrained").model_for(deals.setup), deals.live()
    there = copy.copy(here)
    there.network.to("cuda")
    outputs = []
    for model in (here, there):
        logits, memo = model.forward(model.inputs(deals, rows), deals.setup)
        outputs.append((logits, model.value(memo, other_hands(deals, rows, model.device))))
    torch.testing.assert_close(*outputs, check_device=False, atol=1e-3, rtol=1e-3)


def test_self_play_learns(tmp_path, game):
    run = train(tmp_path, game=game, device="cuda", **TINY_RUN | {"steps": 60_000, "deals": 64})
    assert evaluate(run, "random", game, deals=300).ci95[0] > 0.5


@pytest.mark.parametrize(
    "given",
    [
        {"init": "pretrained", "vary_rules": True},
        {"match": True, "deals": 8, "opponents": ["greedy", "pretrained"], "league": 0.3},
        {"network": "fruit", "players": "3,5"},
        {"network": f"{EXAMPLES / 'own_network.py'}:Gru"},
        {"method": f"{EXAMPLES / 'magnet.py'}:Magnet"},
        {"rules": {"ranks": 2}, "players": 3, "metric": "nash_conv", "steps": 600},
        {"algo": "maskable-ppo"},
        {"algo": "imitation"},
        {"workers": 2},
    ],
    ids=lambda given: str(next(iter(given.items())))[-40:],
)
@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda")], ids="-".join)
def test_a_run_goes_on_on_the_other_device(tmp_path, given, devices):
    if given.get("algo") == "imitation":
        evaluate("greedy", "random", deals=40, record=tmp_path / "deals.jsonl")
        given = given | {"records": tmp_path / "deals.jsonl"}
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "run", device=devices[0], progress=stop_halfway, **TINY_RUN | given)
    run = train(tmp_path / "run", resume=True, device=devices[1], trust_code=True, workers=given.get("workers"))
    assert run.curve[-1]["steps"] >= (TINY_RUN | given)["steps"]
