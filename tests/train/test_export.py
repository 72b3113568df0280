import json
import shutil

import numpy as np
import pytest
import typer.main

from helpers import DATA, ROOT, TINY_RUN, advanced, in_every_phase
from tindahan_env import Batch, agents
from tindahan_env.cli import app
from tindahan_env.support import extras
from tindahan_env.support.errors import InputError
from tindahan_env.train import export
from tindahan_env.train.run.start import train
from tindahan_env.train.settings import Settings

RUN, SAMPLE = DATA / "v1" / "run", DATA / "v1" / "export.onnx"
SAMPLER = DATA / "v1" / "sampler.onnx"
TINY = TINY_RUN | {"width": 8, "depth": 1, "steps": 256}


def tindahan_export(*arguments):
    typer.main.get_command(app).main(["export", *map(str, arguments)], standalone_mode=False)


def opened(file):
    return export.onnxruntime.InferenceSession(file.read_bytes())  # from bytes, so it can lean on no other file


def assert_plays_like(file, model, **table):
    session, agent, batch = opened(file), agents.load(model), in_every_phase(table)
    live = batch.view(~batch.done)
    for view in (live, live[[3]]):
        inputs = {"observation": view.observe().astype(np.float32), "mask": view.action_mask().astype(np.float32)}
        moves, logits = session.run(["move", "logits"], inputs)
        assert moves.tolist() == agent.act(view).tolist() == logits.argmax(axis=1).tolist()
        assert (logits[~view.action_mask()] == -1e9).all()


@pytest.mark.slow
def test_pretrained_becomes_one_file_that_picks_the_same_moves(tmp_path, capsys):
    file = tmp_path / "bastos.onnx"
    tindahan_export("pretrained", "--game", "bastos", "--players", 3, "--onnx", file, "--json")
    assert list(tmp_path.iterdir()) == [file]
    assert_plays_like(file, "pretrained", game="bastos", num_players=3)
    report, metadata = json.loads(capsys.readouterr().out), opened(file).get_modelmeta().custom_metadata_map
    assert (report["bytes"], report["game"]) == (file.stat().st_size, "bastos")
    assert report["positions"] >= report["same_moves"] > 2000
    assert {"version": "1", "game": "bastos", "players": "3", "observation_version": "0"}.items() <= metadata.items()
    assert (metadata["model"], json.loads(metadata["moves"])[60]) == (agents.load("pretrained").name, "declare")
    assert bytes(ROOT) not in file.read_bytes()
    assert export.onnx.load(file).ir_version == 8


@pytest.mark.slow
def test_a_users_recurrent_network_becomes_a_file_that_takes_the_history(tmp_path):
    network = f"{ROOT}/examples/own_network.py:Gru:width=8,memory=4,window=2"
    train(Settings.checked(TINY | {"game": "bastos", "network": network}), tmp_path / "run")
    tindahan_export(tmp_path / "run", "--onnx", tmp_path / "gru.onnx", "--trust-code")
    session, view = opened(tmp_path / "gru.onnx"), advanced(Batch("bastos", size=9), 11).view()
    movers = np.where(view.movers < 0, -1, (view.movers - view.seat[:, None]) % 4)
    inputs = {"observation": view.observe(), "mask": view.action_mask(), "history": np.stack([view.moves, movers], 1)}
    (moves,) = session.run(["move"], {key: np.float32(rows) for key, rows in inputs.items()})
    assert moves.tolist() == agents.load(tmp_path / "run", trust_code=True).act(view).tolist()


@pytest.mark.slow
def test_a_network_that_torch_cannot_export_is_refused_with_the_cause(tmp_path, capfd):
    source, file, folder = (DATA / "v1" / "own_network" / "tiny.py").read_text(), tmp_path / "net.py", tmp_path / "run"
    file.write_text(source.replace("(observation)", "(observation if observation.any() else 2 * observation)"))
    train(Settings.checked(TINY_RUN | {"network": f"{file}:Tiny:width=2", "steps": 1}), folder)
    with pytest.raises(InputError, match=r"cannot export.*data-dependent"):
        tindahan_export(folder, "--onnx", tmp_path / "tiny.onnx", "--trust-code")
    assert (capfd.readouterr(), list(tmp_path.glob("*onnx*"))) == (("", ""), [])


def assert_samples_like(file, name, **table):
    """Over evenly spread draws each move gets its share, and no number at all gives an illegal move."""
    session, batch, count = opened(file), in_every_phase(table, size=12), 200
    view = batch.view(~batch.done)
    draws = [*(np.arange(count) + 0.5) / count, 0, 1, -1, 7, np.nan]
    inputs = {"observation": view.observe(), "mask": view.action_mask()}
    inputs = {key: rows.repeat(len(draws), axis=0) for key, rows in inputs.items()} | {"random": draws * len(view)}
    (moves,) = session.run(["move"], {key: np.float32(rows) for key, rows in inputs.items()})
    picked = np.eye(view.action_mask().shape[1], dtype=bool)[moves.reshape(len(view), -1)]
    assert (picked <= view.action_mask()[:, None]).all()
    assert picked[:, :count].mean(axis=1) == pytest.approx(agents.load(name).policy(view), abs=1.1 / count)


@pytest.mark.slow
def test_a_level_becomes_a_file_that_samples_as_the_level_does(tmp_path, capsys):
    tindahan_export("pretrained:level=2", "--onnx", file := tmp_path / "easy.onnx")
    assert "It samples at temperature" in capsys.readouterr().out
    assert_samples_like(file, "pretrained:level=2", game="tindahan", num_players=4)
    metadata = opened(file).get_modelmeta().custom_metadata_map
    assert (metadata["kind"], metadata["model"]) == ("sampler", agents.load("pretrained:level=2").name)
    assert export.onnx.load(file).ir_version == 8


def test_the_stored_sampler_samples_like_its_model_and_one_that_does_not_is_not_written(tmp_path, monkeypatch):
    assert_samples_like(SAMPLER, f"{RUN}:temperature=2", game="tindahan", num_players=4)
    monkeypatch.setattr(export, "_as_onnx", lambda *_: SAMPLER.read_bytes())
    with pytest.raises(InputError, match="plays differently"):
        tindahan_export(f"{RUN}:temperature=0.01", "--onnx", tmp_path / "cold.onnx")


@pytest.mark.slow
def test_a_maskable_ppo_run_is_exported_for_the_table_that_it_was_trained_on(tmp_path, capsys):
    run, file, rules = tmp_path / "run", tmp_path / "run.onnx", {"all_stalls": True}
    train(
        Settings.checked(TINY | {"algo": "maskable-ppo", "players": "3", "rules": rules, "opponents": ["random"]}), run
    )
    tindahan_export(run, "--onnx", file)
    assert "tindahan for 3 players" in capsys.readouterr().out
    assert_plays_like(file, run, game="tindahan", num_players=3, rules=rules)
    assert json.loads(opened(file).get_modelmeta().custom_metadata_map["rules"]) == rules


@pytest.mark.slow
def test_a_file_for_a_table_that_the_model_never_saw_comes_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="was trained with card_penalty=1, 4 players, and may play worse"):
        tindahan_export(RUN, "--players", 3, "--rule", "card_penalty=3", "--onnx", tmp_path / "other.onnx")
    assert_plays_like(tmp_path / "other.onnx", RUN, game="tindahan", num_players=3, rules={"card_penalty": 3})


def test_the_stored_file_plays_like_its_model_and_has_the_documented_metadata():
    assert_plays_like(SAMPLE, RUN, game="tindahan", num_players=4)
    page, keys = (ROOT / "docs" / "export.md").read_text(), opened(SAMPLER).get_modelmeta().custom_metadata_map
    assert keys.keys() - opened(SAMPLE).get_modelmeta().custom_metadata_map.keys() == {"temperature"}
    assert [key for key in keys if f"`{key}`" not in page] == []


def test_a_file_that_plays_differently_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_as_onnx", lambda *_: SAMPLE.read_bytes())
    (file := tmp_path / "old.onnx").write_bytes(SAMPLER.read_bytes())
    with pytest.raises(InputError, match="plays differently"):
        tindahan_export("pretrained", "--onnx", file)
    assert file.read_bytes() == SAMPLER.read_bytes()
    tindahan_export(RUN / "model.safetensors", "--onnx", file)
    assert file.read_bytes() == SAMPLE.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["heuristic"], "not one of our networks"),
        (["exec:true"], "not one of our networks"),
        (["model.zip"], "not one of our networks"),
        (["runs/none"], "no model or run folder"),
        (["search"], "not one of our networks"),
        (["pretrained:level=6"], "from 1 to 5"),
        (["pretrained", "--game", "bastos", "--players", 5], "from 3 to 4"),
        (["pretrained", "--game", "chess"], "Unknown game"),
        (["pretrained", "--rule", "trump_cost=1"], "a rule of bastos"),
        ([RUN, "--game", "bastos"], "a model for tindahan, not bastos"),
        ([RUN, "--onnx", "no/folder/x.onnx"], "Cannot write"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        tindahan_export("--onnx", "x.onnx", *arguments)
    assert list(tmp_path.iterdir()) == []


def test_a_model_of_several_player_counts_needs_one_named(tmp_path):
    train(Settings.checked(TINY | {"players": "3,5"}), tmp_path)
    with pytest.raises(InputError, match=r"3 or 5 players.*--players"):
        tindahan_export(tmp_path, "--onnx", tmp_path / "x.onnx")


def test_only_an_earlier_export_is_replaced(tmp_path):
    model = shutil.copy(RUN / "model.safetensors", tmp_path / "weights")
    with pytest.raises(InputError, match="would be lost"):
        tindahan_export(model, "--onnx", model)
    (records := tmp_path / "keep.jsonl").write_text("{}")
    with pytest.raises(InputError, match="would be lost"):
        tindahan_export(model, "--onnx", records)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(InputError, match=r"pip install .*\[onnx\]"):
        tindahan_export("pretrained", "--onnx", "x.onnx")
