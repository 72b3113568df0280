import json
import shutil

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import DATA, TINY_RUN, small_model, weights
from tindahan_env import Batch, agents
from tindahan_env.agents.bots.rule_bots import Coach
from tindahan_env.agents.neural.contract import POINTS
from tindahan_env.agents.neural.model_files import read_model
from tindahan_env.agents.neural.tensor_files import read_tensors, write_tensors
from tindahan_env.core.rows import deals_of
from tindahan_env.eval import evaluate
from tindahan_env.train.run.folder import TrainingFolder
from tindahan_env.train.run.start import train
from tindahan_env.train.selfplay.rollout import Coaching, advantages_of, collect
from tindahan_env.train.selfplay.tasks import Rollout
from tindahan_env.train.settings import Settings, read_settings


def settings(**given):
    return Settings.checked(TINY_RUN | ({} if "init" in given else {"width": 16, "depth": 1}) | given)


def stop_halfway(fraction, progress):
    if fraction > 0.45:
        raise KeyboardInterrupt


@pytest.mark.parametrize("algo", ["selfplay", pytest.param("maskable-ppo", marks=pytest.mark.slow)])
def test_a_short_run_learns_to_beat_random_and_leaves_a_full_folder(tmp_path, game, algo, pictures):
    given = {"opponents": ["random"], "minibatch": 256, "learning_rate": 0.003} if algo == "maskable-ppo" else {}
    progress = train(settings(algo=algo, game=game, seed=5, steps=60_000, deals=64, width=32, **given), tmp_path)
    assert evaluate(tmp_path, "random", game, deals=300).ci95[0] > 0.5
    terms = json.loads((tmp_path / "run.json").read_text())
    assert (terms["version"], terms["seed"], terms["algo"], terms["libraries"]["numpy"]) == (2, 5, algo, np.__version__)
    logs = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.value for event in logs.Scalars("eval/margin")] == pytest.approx(
        [p["margin"] for p in progress.curve]
    )
    assert (len(progress.curve), len(logs.Scalars("train/value_loss"))) == (2, progress.iterations)
    assert all(0 <= event.value < 1 for event in logs.Scalars("train/approx_kl"))
    assert 0 < logs.Scalars("train/explained_variance")[-1].value < 1
    assert (tmp_path / "learning_curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"game": "bastos", "players": "3,4", "threads": 2},
        {"learn_share": 0.4, "weight_decay": 0.1, "vary_rules": True, "init": "pretrained"},
        pytest.param(
            {"match": True, "deals": 8, "opponents": ["random", "greedy"], "self_share": 0.5}, marks=pytest.mark.slow
        ),
    ],
    ids=["alone", "mixed counts", "as for a long run", "matches against bots"],
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, given, monkeypatch):
    asked = settings(**given, steps=8000)
    train(asked, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(asked, tmp_path / "broken", watch=stop_halfway)
    assert weights(tmp_path / "broken") != weights(tmp_path / "whole")
    train(Settings.checked(TrainingFolder.settings_in(tmp_path / "broken", ())), tmp_path / "broken", resume=True)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_maskable_ppo_resumes_too(tmp_path):
    asked = settings(algo="maskable-ppo", opponents=["random"])
    with pytest.raises(KeyboardInterrupt):
        train(asked, tmp_path, watch=stop_halfway)
    starts = []
    train(asked, tmp_path, resume=True, watch=lambda fraction, progress: starts.append(progress.steps))
    assert (starts[0], starts[-1]) == (2048, 4096)


@pytest.mark.parametrize(("version", "network"), [("v1", "fruit"), ("v2", "relative"), ("v3", "fruit")])
def test_the_stored_runs_resume(tmp_path, version, network):
    out, starts = shutil.copytree(DATA / version / "run", tmp_path / "run"), []
    stopped_at = json.loads((out / "progress.json").read_text())["steps"]
    with pytest.raises(ValueError, match="has epochs 1, not 2"):  # a setting that is newer than the run
        train(Settings.checked(TrainingFolder.settings_in(out, ()) | {"epochs": 2}), out, True)
    train(
        Settings.checked(TrainingFolder.settings_in(out, ())), out, True, watch=lambda _, way: starts.append(way.steps)
    )
    assert 0 < starts[0] == stopped_at < 4000 <= starts[-1]
    assert read_model(out / "model.safetensors").architecture.type == network


def test_a_run_starts_from_a_model(tmp_path):
    train(settings(init="pretrained", learning_rate=0, steps=1), tmp_path)
    assert not evaluate(tmp_path, "pretrained", deals=10).margins.any()


def test_a_folder_is_locked_while_in_use_and_never_overwritten(tmp_path):
    def try_again(fraction, progress):
        with pytest.raises(ValueError, match="is in use"):
            train(settings(steps=1), tmp_path, resume=True)

    train(settings(steps=1), tmp_path, watch=try_again)
    before = weights(tmp_path)
    with pytest.raises(ValueError, match="already holds a run"):
        train(settings(steps=1), tmp_path)
    with pytest.raises(ValueError, match=rf"has entropy {Settings.entropy}, not 0\.5"):
        train(settings(steps=1, entropy=0.5), tmp_path, resume=True)
    with pytest.raises(ValueError, match="not an empty folder"):
        train(settings(), tmp_path / "tensorboard")
    assert weights(tmp_path) == before


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"algo": "dqn"}, "selfplay, maskable-ppo"),
        ({"minutes": 1}, "not both"),
        ({"steps": 0}, "above 0"),
        ({"players": "4,6"}, "from 3 to 5, not 6"),
        ({"players": "four"}, "whole number"),
        ({"players": "3,4", "algo": "maskable-ppo"}, "one number of players"),
        ({"learn_share": 0.5, "algo": "maskable-ppo"}, "learn_share is not a setting of maskable-ppo"),
        ({"vary_rules": True, "network": "fruit"}, "Only the relative network has inputs for the rules"),
        ({"learn_share": 0}, "from 0.01 to 1"),
        ({"entropy": float("nan")}, "entropy must be a number"),
        ({"network": "deep"}, "relative, fruit"),
        ({"widht": 3}, "Unknown setting 'widht'"),
        ({"opponents": ["clever"]}, "Unknown agent"),
        ({"opponents": [str(DATA / "v1" / "run")], "game": "bastos"}, "a model for tindahan"),
        ({"init": "greedy"}, "not one of our networks"),
        ({"reward": "dense"}, "margin, score, win"),
        ({"league": 0.5, "snapshots": 0}, "--snapshots 2 or more"),
        ({"width": 2048, "depth": 32, "deals": 65536, "minibatch": 4096}, r"about \d\d GB of memory.*Lower --width"),
        ({"device": "cuda:99"}, "no device 'cuda:99'"),
    ],
)
def test_bad_settings_leave_no_folder(tmp_path, given, message):
    with pytest.raises(ValueError, match=message):
        train(settings(**given), tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_stored_settings_file_of_version_1_opens_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "run.toml").write_text((DATA / "v1" / "settings.toml").read_text(), encoding, newline="\r\n")
    found = Settings.checked(read_settings(tmp_path / "run.toml"))
    assert (found.players, found.minutes, found.learning_rate, found.rules) == ((3, 4), 10, 0.004, {"sellers": 6})


def test_advantages_follow_each_seats_own_decisions():
    row = np.array([0])
    turns = [(row, np.array([seat]), np.array([value])) for seat, value in [(0, 1.0), (1, -2.0), (0, 3.0), (0, 4.0)]]
    advantages = advantages_of(turns, np.array([[10.0, -10.0]]), gae_lambda=0.5)
    assert np.concatenate(advantages).tolist() == [(3 - 1) + 0.5 * 4, -10 + 2, (4 - 3) + 0.5 * 6, 10 - 4]


def test_a_rollout_holds_the_learners_seat_alone_with_its_own_margin(game):
    batch, seating = Batch(game), np.array([[0, 0, -1, 0]])
    experience = collect(
        deals_of(batch), small_model(game, 8, 0), seating, [agents.load("random")], None, 1.0, np.random.default_rng(0)
    )
    view = batch.view()
    own_moves = iter(view.moves[0, view.movers[0] == 2].tolist())
    assert all(move in own_moves for move in experience.actions.tolist())
    assert np.allclose(experience.returns * POINTS, deals_of(batch).total_rewards()[0, 2], atol=1e-4)


def test_a_rollout_in_blocks_equals_one_made_at_once(monkeypatch):
    def rollout():
        seating, rng = np.full((100, 4), -1), np.random.default_rng(0)
        return collect(deals_of(Batch(size=100)), small_model("tindahan", 8, 1), seating, [], None, 0.5, rng)

    at_once = rollout()
    monkeypatch.setattr("tindahan_env.agents.neural.model.BLOCK", 7)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)  # with many, one block would hold every row
    torch.testing.assert_close(rollout(), at_once)


def test_the_coach_bars_sellers_on_weak_hands_in_the_rows_that_it_is_given():
    bonuses = []
    for barred_rows in (0, 200):
        batch, coaching = Batch(num_players=5, size=200), Coaching(Coach(0), barred_rows)
        seen = collect(
            deals_of(batch),
            small_model("tindahan", 8, 0),
            np.full((200, 5), -1),
            [],
            coaching,
            1.0,
            np.random.default_rng(0),
        )
        assert seen.masks[seen.avoided_moves == 55, 55].unique().tolist() == [not barred_rows]
        bonuses.append((deals_of(batch).score_parts()[:, :, 3] > 0).sum())
    assert bonuses[1] > 2 * bonuses[0] + 5


def test_a_run_that_lost_its_checkpoint_keeps_its_model(tmp_path):
    train(settings(steps=1), tmp_path)
    before = weights(tmp_path)
    (tmp_path / "checkpoint.safetensors").unlink()
    with pytest.raises(ValueError, match="has lost its checkpoint"):
        train(settings(steps=1), tmp_path, resume=True)
    assert weights(tmp_path) == before


@pytest.mark.parametrize("damaged", ["network/head.bias", "0/0/mean"])
def test_a_checkpoint_with_an_infinity_is_refused(tmp_path, damaged):
    train(settings(steps=1), tmp_path)
    tensors, about = read_tensors(tmp_path / "checkpoint.safetensors", "checkpoint", 3)
    tensors[damaged][0] = torch.inf
    write_tensors(tmp_path / "checkpoint.safetensors", tensors, dict(about))
    with pytest.raises(ValueError, match="some of its numbers are infinite"):
        train(settings(steps=1), tmp_path, resume=True)


def test_a_run_resumes_after_the_model_that_it_started_from_is_gone(tmp_path):
    source, out = shutil.copytree(DATA / "v1" / "run", tmp_path / "source"), tmp_path / "run"
    with pytest.raises(KeyboardInterrupt):
        train(settings(init=str(source)), out, watch=stop_halfway)
    shutil.rmtree(source)
    stored = Settings.checked(TrainingFolder.settings_in(out, ()))
    assert (stored.width, train(stored, out, resume=True).steps >= 4000) == (8, True)


def test_a_run_that_diverges_says_so_and_saves_no_ruined_weights(tmp_path):
    with pytest.raises(ValueError, match="Training diverged"):
        train(settings(deals=8, width=32, depth=16, learning_rate=1, minibatch=64, evals=1), tmp_path)
    assert not (tmp_path / "model.safetensors").exists()


@pytest.mark.slow
def test_a_run_goes_on_with_other_workers_and_ends_alike(tmp_path):
    asked = settings(game="bastos", players="3,4", deals=260, minibatch=2048, steps=32_000)
    train(asked, tmp_path / "whole", workers=1)
    with pytest.raises(KeyboardInterrupt):
        train(asked, tmp_path / "broken", watch=stop_halfway, workers=1)
    assert weights(tmp_path / "broken") != weights(tmp_path / "whole")
    train(asked, tmp_path / "broken", resume=True, workers=2)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    with pytest.raises(ValueError, match="are for self-play"):
        train(settings(algo="maskable-ppo"), tmp_path / "other", workers=2)


def test_the_tasks_of_an_iteration_hold_each_deal_once_and_bar_the_same_rows():
    seating, setup = np.arange(600 * 4).reshape(600, 4), deals_of(Batch()).setup
    tasks = Rollout(settings(), setup, small_model("tindahan", 16, 1), [], 1200, seating, 250).tasks()
    deals = [(task.first_deal + row, row < task.barred_rows) for task in tasks for row in range(len(task.seating))]
    assert (len(tasks), deals) == (2, [(1200 + row, row < 250) for row in range(600)])
    assert (np.concatenate([task.seating for task in tasks]) == seating).all()
