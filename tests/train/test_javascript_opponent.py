"""examples/opponent under Node. Running a file also needs `npm install` in that folder."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from helpers import DATA, ROOT, TABLES
from tindahan_env import Batch, agents, move_number, view_from_positions
from tindahan_env.formats.positions import positions_of

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
VECTORS = [json.loads(line) for line in (ROOT / "docs" / "vectors.jsonl").read_text().splitlines()]
OPENING = VECTORS[0]["position"]


def answers(positions, *file, draws=None):
    """The module is given no more than a game knows without any rules: the set-up, the hand and the moves."""
    lines = [
        {"position": {key: one[key] for key in one.keys() - {"legal", "seats", "now", "seed"}}, "random": draw}
        for one, draw in zip(positions, draws or [0] * len(positions), strict=True)
    ]
    text = "\n".join(map(json.dumps, lines))
    done = subprocess.run(["node", DATA / "ask_opponent.mjs", *file], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_module_gives_the_stored_vectors():
    expected = [{key: vector[key] for key in ("observation", "mask")} for vector in VECTORS]
    assert answers([vector["position"] for vector in VECTORS]) == expected


def test_the_module_gives_every_observation_of_whole_deals_and_matches():
    varied = {
        "tindahan": {"all_stalls": True, "sellers": 2, "ranks": 6, "trick_points": 20},
        "bastos": {"start_value": 2, "trump_cost": 2},
    }
    positions, expected, bot = [], [], agents.load("random")
    for game, players in TABLES:
        for batch in (Batch(game, players, 4, seed=4), Batch(game, players, 1, 5, varied[game], match=True)):
            while not batch.done.all():
                view = batch.view(~batch.done)
                positions += positions_of(view)
                rows = zip(view.observe().tolist(), view.action_mask().tolist(), strict=True)
                expected += [{"observation": observation, "mask": mask} for observation, mask in rows]
                batch.step(bot.act(batch.view()))
    assert answers(positions) == expected


def test_a_position_that_cannot_be_is_refused_in_words():
    mistakes = {
        "no chess for 3": {"game": "chess"},
        "b3 is not a move": {"moves": ["b3"]},
        "Seat 0 is to move, not seat 1": {"seat": 1},
        "holds 10 cards, not 9": {"hand": OPENING["hand"][1:]},
        "R1 cannot be in the hand": {"hand": ["R1", *OPENING["hand"][1:]]},
    }
    for words, answer in zip(mistakes, answers([OPENING | change for change in mistakes.values()]), strict=True):
        assert words in answer["error"]


@pytest.mark.skipif(not (ROOT / "examples/opponent/node_modules").exists(), reason="npm install has not been run")
@pytest.mark.parametrize(("file", "temperature"), [("export.onnx", 0), ("sampler.onnx", 2)])
def test_the_module_turns_the_vectors_positions_into_the_networks_moves(file, temperature):
    positions = [one["position"] for one in VECTORS if one["position"]["game"] == "tindahan"]
    positions = [one for one in positions if one["players"] == 4 and not one["rules"]] * 10
    draws, agent = np.random.default_rng(0).random(len(positions)).tolist(), agents.load(DATA / "v1" / "run")
    chosen = [move_number(answer["move"]) for answer in answers(positions, DATA / "v1" / file, draws=draws)]
    chances = [agent.policy(view_from_positions([one]), temperature)[0] for one in positions]
    assert chosen == [np.searchsorted(row.cumsum(), draw) for row, draw in zip(chances, draws, strict=True)]
    assert len(set(chosen)) > 1
