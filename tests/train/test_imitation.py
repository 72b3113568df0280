import json

import numpy as np
import pytest

from helpers import TINY_RUN, stop_halfway, weights
from tindahan_env import agents, batch_from_records, read_records
from tindahan_env.agents.neural.model import Model
from tindahan_env.eval import evaluate
from tindahan_env.train import train

TINY = TINY_RUN | {"algo": "imitation", "width": 16, "depth": 1}


@pytest.fixture
def records(tmp_path, game):
    evaluate("greedy", "random", game, 3, 60, record=tmp_path / "deals.jsonl")
    return tmp_path / "deals.jsonl"


def test_a_clone_makes_its_agents_moves_resumes_exactly_and_starts_a_run(tmp_path, records, game):
    asked = TINY | {"records": records, "imitate": "greedy", "steps": 12_000}
    clone = train(tmp_path / "clone", **asked)
    evaluate("greedy", "random", game, 3, 40, seed=1, record=tmp_path / "fresh.jsonl")
    view = batch_from_records(read_records(tmp_path / "fresh.jsonl"), upto=4).view()
    theirs = np.arange(len(view)), agents.load("greedy").act(view)
    assert agents.load(clone).policy(view)[theirs].mean() > agents.load("random").policy(view)[theirs].mean() + 0.2

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", progress=stop_halfway, **asked)
    assert weights(train(tmp_path / "broken", resume=True).path) == weights(clone.path)
    tuned = train(tmp_path / "tuned", init=clone, game=game, players=3, **TINY_RUN | {"steps": 1})
    assert json.loads((tuned.path / "run.json").read_text())["width"] == 16

    records.write_text(records.read_text().partition("\n")[2])
    with pytest.raises(ValueError, match="has records_sha256"):
        train(clone.path, resume=True)


@pytest.mark.parametrize("game", ["tindahan"])
def test_deals_of_other_tables_are_left_out_only_by_choice(tmp_path, records):
    evaluate("greedy", "random", "bastos", 4, 2, record=tmp_path / "more.jsonl")
    records.write_text(records.read_text() + (tmp_path / "more.jsonl").read_text())
    with pytest.raises(ValueError, match="several tables: 180 of Tindahan, 3 players; 8 of Bastos, 4 players"):
        train(tmp_path / "run", records=records, **TINY)
    run = train(tmp_path / "run", records=records, game="bastos", **TINY | {"steps": 1})
    assert run.curve[0]["players"] == 4


@pytest.mark.parametrize("game", ["tindahan"])
def test_bad_input_leaves_no_folder(tmp_path, records):
    (tmp_path / "empty.jsonl").touch()
    for given, message in [
        ({"imitate": "gredy"}, "has the agent 'gredy'. Their labels: greedy, random"),
        ({"players": 5}, "holds no deal of players 5"),
        ({"game": "bastos"}, "holds no deal of game bastos"),
        ({"records": tmp_path / "empty.jsonl"}, "holds no deal"),
        ({"records": tmp_path / "none.jsonl"}, "Cannot read"),
        ({"records": None}, "Name a file of them with --records"),
        ({"algo": "selfplay"}, "records is not a setting of selfplay.*--algo imitation"),
        ({"opponents": ["greedy"]}, "opponents is not a setting of imitation"),
    ]:
        with pytest.raises(ValueError, match=message):
            train(tmp_path / "run", **TINY | {"records": records} | given)
        assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("algo", ["selfplay", "imitation"])
def test_the_player_counts_take_turns_at_every_gradient_step(tmp_path, monkeypatch, algo):
    for players in (3, 5):
        evaluate("greedy", "random", "tindahan", players, 10, record=tmp_path / f"{players}.jsonl")
    (both := tmp_path / "both.jsonl").write_text("".join((tmp_path / f"{n}.jsonl").read_text() for n in (3, 5)))
    counts, outputs = [], Model.outputs

    def counting(model, inputs, setup, hands):
        counts.append(setup.players)
        return outputs(model, inputs, setup, hands)

    monkeypatch.setattr(Model, "outputs", counting)
    asked = TINY | {"algo": algo, "players": "3,5", "steps": 1} | ({"records": both} if algo == "imitation" else {})
    train(tmp_path / "run", **asked)
    assert counts[:6] == [3, 5] * 3
