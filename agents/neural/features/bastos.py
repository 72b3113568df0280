"""Bastos's features: each fruit's value and who has a stake in it, and what the trick is worth."""

from tindahan_env.agents.neural.features.parts import GameFeatures, Parts, one_hot
from tindahan_env.core.games.bastos.rules import LEAST_VALUE, MOST_VALUE
from tindahan_env.core.setup import Setup


def features(parts: Parts, setup: Setup) -> GameFeatures:
    fruit, overall = parts.fruit, parts.overall
    bastos, value, won = fruit["bastos"], fruit["value"], fruit["won"]
    stake = won[:1] - won[1:].sum(0) / (setup.players - 1)  # the margin that a step up in the fruit's value brings
    trick_worth = (fruit["trick"].sum(0) * value[0]).sum(0)
    return GameFeatures(
        fruit=[
            bastos,
            bastos.amax(0, keepdim=True),
            won / 3,
            stake / 3,
            value / 2,
            one_hot(value[0], LEAST_VALUE, MOST_VALUE),
        ],
        overall=[overall["phase"], overall["face_down"], trick_worth[None] / 3, one_hot(trick_worth, -3, 8)],
        scores=(won * value).sum(1),
        set_aside=fruit["laid"],
    )
