"""Hardware, memory, and settings that do not go together."""

import json

import pytest
import torch

from helpers import TINY_RUN, stop_halfway
from tindahan_env.support.trust import trusting
from tindahan_env.train import train
from tindahan_env.train.resolving import resolve
from tindahan_env.train.settings import Settings, read_settings

TINY = TINY_RUN | {"width": 8, "depth": 1, "steps": 1}


def test_a_run_from_another_machine_resumes_on_this_ones_device_and_threads(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, progress=stop_halfway, **TINY | {"steps": 2000})
    file = tmp_path / "run.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"device": "cuda:99", "threads": 64}))
    with pytest.raises(ValueError, match="Use --device cpu"):
        train(tmp_path, resume=True)
    assert train(tmp_path, resume=True, device="cpu", threads=1).curve[-1]["steps"] >= 2000


@pytest.mark.parametrize(
    "given",
    [
        {"algo": "maskable-ppo", "coach": 5},
        {"algo": "maskable-ppo", "coach": Settings.coach},
        {"game": "bastos", "coach": 5},
        {"self_share": 0.5},
        {"network": "net.py:Net", "width": 5},
    ],
)
def test_a_setting_that_would_be_ignored_gets_a_warning_once(tmp_path, given, recwarn):
    (tmp_path / "run.json").write_text(json.dumps(resolve(given).document() | {"version": 2}))
    with trusting(code=True):
        resolve({}, resumed=tmp_path)
    assert [str(one.message).partition(":")[0] for one in recwarn] == [f"--{[*given][-1].replace('_', '-')} is ignored"]


def test_a_zip_cannot_start_a_run_however_it_is_trusted(tmp_path):
    (tmp_path / "m.zip").touch()
    with pytest.raises(ValueError, match="is not one of our networks"):
        train(tmp_path / "run", init=tmp_path / "m.zip", trust_pickle=True, **TINY)


@pytest.mark.parametrize(
    "large",
    [
        {"deals": 65536, "match": True},
        {"deals": 65536, "match": True, "device": "auto"},
        {"deals": 16384, "threads": 32, "steps": 2_000_000},
    ],
)
def test_a_run_that_is_too_large_for_this_machine_is_refused(tmp_path, monkeypatch, large):
    monkeypatch.setattr("tindahan_env.train.run.memory._machine_bytes", lambda: 8e9)
    monkeypatch.setattr("os.cpu_count", lambda: 32)
    for gpu in (torch.cuda, torch.backends.mps):
        monkeypatch.setattr(gpu, "is_available", lambda: False)
    with pytest.raises(ValueError, match=r"this machine has 8\.0 GB\. Lower --deals, --threads"):
        train(tmp_path / "run", **TINY | large)


def test_maskable_ppo_leaves_no_minibatch_of_one_row(tmp_path):
    run = train(tmp_path, algo="maskable-ppo", opponents="random", **TINY | {"deals": 16, "minibatch": 255})
    assert run.curve[-1]["steps"] == 256


@pytest.mark.parametrize("algo", ["selfplay", "maskable-ppo"])
def test_our_precision_does_not_cover_a_users_bot(tmp_path, monkeypatch, algo):
    (tmp_path / "bot.py").write_text(
        "import torch\n"
        "class Bot:\n"
        "    def act(self, view):\n"
        "        assert not torch.is_autocast_enabled('cpu')\n"
        "        return view.action_mask().argmax(axis=1)\n"
    )
    monkeypatch.setattr("tindahan_env.agents.neural.model.has_fast_bfloat16", lambda _: True)
    assert train(tmp_path / "run", algo=algo, opponents=f"{tmp_path}/bot.py:Bot", **TINY | {"deals": 2}).curve


def test_a_no_break_space_in_toml_is_a_space_except_in_text(tmp_path):
    (tmp_path / "a.toml").write_text('minutes\xa0=\xa02\nimitate = "my\xa0bot"\n', "utf-8")
    assert read_settings(tmp_path / "a.toml") == {"minutes": 2, "imitate": "my\xa0bot"}
